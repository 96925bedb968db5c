"""The forward search: add the best-ranked column until the requirement is met."""

from collections.abc import Callable, Collection, Sequence

import numpy as np

from roughcut import progress
from roughcut.engine.criterion import TIE
from roughcut.engine.protocol import BlocksLike
from roughcut.engine.records import NOTHING
from roughcut.engine.requirements import Goal, Requirement, U


def forward(
    requirement: Requirement,
    loss: int,
    blocks: BlocksLike,
    candidates: np.ndarray,
    start: Sequence[int] = (),
    first: Collection[int] = (),
) -> list[int]:
    """`add_columns`, ranking the candidates by the loss of the blocks that they would leave."""

    def with_best(blocks: BlocksLike, offered: np.ndarray) -> tuple[int, BlocksLike]:
        best = int(offered[0])
        if len(offered) > 1:
            blocks = blocks.by_class()
            best = _best(loss, blocks, offered)
        return best, blocks.refine([best])

    return add_columns(requirement, with_best, blocks, candidates, start, first)


def add_columns(
    goal: Goal[U],
    with_best: Callable[[U, np.ndarray], tuple[int, U]],
    blocks: U,
    candidates: np.ndarray,
    start: Sequence[int] = (),
    first: Collection[int] = (),
) -> list[int]:
    """`start`, which leaves `blocks` undecided, and then the candidates in the order they are added.

    Those in `first` come before any other. `with_best` picks one of some columns, and says what it leaves.
    """
    order, undecided_at_first = list(start), blocks.size
    pending = sorted(set(first).difference(order))
    others = np.delete(candidates, np.isin(candidates, taken)) if (taken := order + pending) else candidates
    while not goal.met(blocks):
        progress.report(f"Choosing column {len(order) + 1}", 1 - blocks.size / undecided_at_first)
        best, blocks = with_best(blocks, np.array(pending) if pending else others)
        if pending:
            pending.remove(best)
        else:
            others = others[others != best]
        order.append(best)
    return order


def _best(loss: int, blocks: BlocksLike, candidates: np.ndarray) -> int:
    losses = blocks.losses(np.concatenate([candidates, [NOTHING]]), loss)
    now, losses = losses[-1], losses[:-1]
    tied = candidates[losses <= losses.min() + TIE * now]
    if losses.min() >= now * (1 - 2 * TIE):
        # Nothing gains, as with the first column of an exclusive-or. One that splits a block may gain later.
        tied = tied[blocks.splits(tied)]
    return int(tied[0])
