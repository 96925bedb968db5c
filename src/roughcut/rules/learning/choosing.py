"""Let smoothed rules choose their own columns, as a tree does.

Rules are learned on all columns. The columns that they name are kept, each at the coarsest scale that can
still state their conditions, and this is repeated on those until nothing changes.
"""

import numpy as np

from roughcut.rules.learning.assembling import Assembler
from roughcut.rules.slots import BlockCounts, slots_at
from roughcut.scales.ladders import Ladder
from roughcut.table.encoded_table import EncodedTable, Scales


def rule_columns(table: EncodedTable, keep: list[int], most: int) -> Scales:
    """`most` caps the rules."""
    factors, candidates = np.ones(len(table.target.classes)), len(table.catalog.names)
    scales, ladder = table.finest([*keep, *table.varying_columns().tolist()]), table.catalog.ladder
    while True:
        columns = list(scales)
        slots = slots_at([(ladder(column), scale) for column, scale in scales.items()], candidates)
        counts = BlockCounts.of(table.whole, table.maps(scales.items()), len(factors))
        rules = Assembler(slots, counts, factors, table.target.unit).rules(False, most)
        needed, decided = dict.fromkeys(keep, 1), dict.fromkeys(keep, np.inf)
        for rule in rules:
            owners = slots.columns[rule.conditions]
            for place in dict.fromkeys(owners.tolist()):
                column = columns[place]
                decided[column] = decided.get(column, 0) + rule.decides
                if (least := needed.setdefault(column, 1)) < scales[column]:
                    codes = rule.conditions[owners == place] - slots.starts[place]
                    needed[column] = max(least, _coarsest(ladder(column), scales[column], codes))
        if needed == scales:
            return scales
        scales = {column: needed[column] for column in sorted(needed, key=lambda column: -decided[column])}


def _coarsest(ladder: Ladder, scale: int, codes: np.ndarray) -> int:
    """The coarsest scale none of whose bins lies partly among these codes of `scale`."""
    inside = np.isin(ladder.parents(scale), codes)
    for coarser in range(1, scale):
        parents = ladder.parents(coarser)
        if not np.isin(parents[inside], parents[~inside]).any():
            return coarser
    return scale
