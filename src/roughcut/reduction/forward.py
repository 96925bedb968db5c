"""The forward search: add the best-ranked column until the goal is met."""

from collections.abc import Collection, Sequence

import numpy as np

from roughcut import progress
from roughcut.engine.blocks import Blocks
from roughcut.engine.criterion import TIE, Criterion
from roughcut.engine.records import NOTHING
from roughcut.table.encoded_table import EncodedTable


def forward(
    table: EncodedTable, criterion: Criterion, start: Sequence[int], first: Collection[int]
) -> list[int]:
    """`start`, and then the columns in the order they are added. Those in `first` come before any other."""
    order = list(start)
    blocks = table.undecided(criterion, order) if order else criterion.root
    pending = sorted(set(first).difference(order))
    free = np.zeros(len(table.catalog.names), bool)
    free[table.varying_columns()] = True
    free[[*order, *pending]] = False
    while not criterion.met(blocks):
        progress.report(f"Choosing column {len(order) + 1}", 1 - blocks.size / table.whole.size)
        if len(pending) == 1:
            best = pending.pop()
        else:
            blocks = blocks.by_class()
            best = _best(criterion, blocks, np.array(pending) if pending else free.nonzero()[0])
            if pending:
                pending.remove(best)
        free[best] = False
        order.append(best)
        blocks = blocks.refine([best])
    return order


def _best(criterion: Criterion, blocks: Blocks, candidates: np.ndarray) -> int:
    losses = blocks.losses(np.concatenate([candidates, [NOTHING]]), criterion.measure)
    now, losses = losses[-1], losses[:-1]
    tied = candidates[losses <= losses.min() + TIE * now]
    if losses.min() >= now * (1 - 2 * TIE):
        # Nothing gains, as with the first column of an exclusive-or. One that splits a block may gain later.
        tied = tied[blocks.splits(tied)]
    return int(tied[0])
