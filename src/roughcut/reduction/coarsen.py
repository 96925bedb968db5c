"""Make each column as coarse as the goal allows."""

from collections.abc import Mapping, Sequence

import numpy as np

from roughcut.engine.blocks import Blocks, Pair
from roughcut.engine.criterion import Criterion
from roughcut.engine.halving import needed, witness
from roughcut.table.encoded_table import EncodedTable, Scales
from roughcut.updating.evidence import still_witnessed


class _ScaleFields:
    """One field for each scale of each column that has several."""

    def __init__(self, table: EncodedTable, criterion: Criterion, finest: Scales) -> None:
        self.table, self.criterion = table, criterion
        self.finest = {column: height for column, height in finest.items() if height > 1}
        self.flat = [column for column in finest if column not in self.finest]
        steps = [(column, scale) for column, height in self.finest.items() for scale in range(1, height + 1)]
        self.field = {step: field for field, step in enumerate(steps)}

    def undecided(self, scales: Scales) -> Blocks:
        """The blocks under these scales and the other columns, with those fields."""
        blocks = self.table.proofs.root_for(self.criterion, dict.fromkeys(self.flat, 1) | scales)
        # Those at their finest need no new fields, and go first so that fewer records get any.
        plain = self.flat + [column for column, scale in scales.items() if scale == self.finest[column]]
        blocks = blocks.refine(plain) if plain else blocks
        if blocks.decided:
            return blocks
        return blocks.recode(self.table.maps(self.field)).refine(self.fields(scales))

    def fields(self, scales: Scales) -> np.ndarray:
        return np.array([self.field[step] for step in scales.items()], np.int64)

    def bisect(self, blocks: Blocks, lower: Scales, upper: Scales) -> Scales:
        while True:
            middle = {column: (lower[column] + upper[column] + 1) // 2 for column in upper}
            if middle == upper:
                return upper
            if self.criterion.met(blocks.refine(self.fields(middle))):
                upper = middle
            else:
                lower = middle

    def lower_each(self, blocks: Blocks, floor: Scales, upper: Scales) -> tuple[Scales, dict[int, Pair]]:
        """Lower the columns in turn. `blocks` are already split by `floor`, below which none goes."""
        movable = {column: scale for column, scale in upper.items() if scale > floor[column]}
        columns, fields = list(movable), self.fields(movable)
        scales, witnesses = dict(floor), {}
        for index, rest in needed(
            self.criterion, blocks, fields, self.fields({c: floor[c] for c in columns})
        ):
            column, scale = columns[index], upper[columns[index]]
            while scale - 1 > floor[column]:
                if not self.criterion.met(coarser := rest.refine([self.field[column, scale - 1]])):
                    rest = coarser
                    break
                scale -= 1
            scales[column], witnesses[column] = scale, witness(rest)
            fields[index] = self.field[column, scale]
        return scales, witnesses


def coarsen(
    table: EncodedTable,
    criterion: Criterion,
    columns: Sequence[int],
    start: Scales | None = None,
    pairs: Mapping[int, Pair] | None = None,
) -> tuple[Scales, dict[int, Pair]]:
    """Scales for columns that meet the goal at their finest, and a witness for each scale above 1.

    From `start`, scales move only as far as they must, and `pairs` that are still witnesses save a test.
    """
    finest = table.finest(columns)
    if max(finest.values(), default=1) == 1:
        return finest, {}
    ladders = _ScaleFields(table, criterion, finest)
    floor = dict.fromkeys(ladders.finest, 1)
    witnesses: dict[int, Pair] = {}
    if start is None:
        blocks = ladders.undecided(floor)
        upper = ladders.bisect(blocks, floor, ladders.finest)
    else:
        old = {column: min(start.get(column, 1), height) for column, height in ladders.finest.items()}
        upper, raised = ladders.lower_each(ladders.undecided(old), old, ladders.finest)
        witnesses = still_witnessed(table, criterion, finest | upper, pairs or {}) | raised
        witnesses = {
            column: pair for column, pair in witnesses.items() if column in upper and upper[column] > 1
        }
        floor |= {column: upper[column] for column in witnesses}
        if floor == upper:
            return finest | upper, witnesses
        blocks = ladders.undecided(floor)
    scales, found = ladders.lower_each(blocks, floor, upper)
    return finest | scales, witnesses | found
