"""The forward search: add the best-ranked column until the goal is met."""

from collections.abc import Collection, Sequence

import numpy as np

from roughcut import progress
from roughcut.engine.blocks import Blocks
from roughcut.engine.goal import TIE, Goal
from roughcut.engine.records import NOTHING
from roughcut.system.state import State


def forward(state: State, goal: Goal, start: Sequence[int], first: Collection[int]) -> list[int]:
    """`start`, and then the columns in the order they are added. Those in `first` come before any other."""
    order = list(start)
    blocks = state.undecided(goal, order) if order else goal.root
    pending = sorted(set(first).difference(order))
    free = np.zeros(len(state.catalog.names), bool)
    free[state.varying_columns()] = True
    free[[*order, *pending]] = False
    while not goal.met(blocks):
        progress.report(f"Choosing column {len(order) + 1}", 1 - blocks.size / state.table.size)
        if len(pending) == 1:
            best = pending.pop()
        else:
            blocks = blocks.by_class()
            best = _best(goal, blocks, np.array(pending) if pending else free.nonzero()[0])
            if pending:
                pending.remove(best)
        free[best] = False
        order.append(best)
        blocks = blocks.refine([best])
    return order


def _best(goal: Goal, blocks: Blocks, candidates: np.ndarray) -> int:
    losses = blocks.losses(np.concatenate([candidates, [NOTHING]]), goal.measure)
    now, losses = losses[-1], losses[:-1]
    tied = candidates[losses <= losses.min() + TIE * now]
    if losses.min() >= now * (1 - 2 * TIE):
        # Nothing gains, as with the first column of an exclusive-or. One that splits a block may gain later.
        tied = tied[blocks.splits(tied)]
    return int(tied[0])
