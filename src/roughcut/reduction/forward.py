"""The forward search: add the best-ranked column until the requirement is met."""

from collections.abc import Collection, Sequence

import numpy as np

from roughcut import progress
from roughcut.engine.criterion import TIE
from roughcut.engine.protocol import BlocksLike
from roughcut.engine.records import NOTHING
from roughcut.engine.requirements import Requirement


def forward(
    requirement: Requirement,
    loss: int,
    blocks: BlocksLike,
    candidates: np.ndarray,
    start: Sequence[int] = (),
    first: Collection[int] = (),
) -> list[int]:
    """`start`, which leaves `blocks` undecided, and then the candidates in the order they are added.

    Those in `first` come before any other.
    """
    order, undecided_at_first = list(start), blocks.size
    pending = sorted(set(first).difference(order))
    others = np.delete(candidates, np.isin(candidates, taken)) if (taken := order + pending) else candidates
    while not requirement.met(blocks):
        progress.report(f"Choosing column {len(order) + 1}", 1 - blocks.size / undecided_at_first)
        if len(pending) == 1:
            best = pending.pop()
        else:
            blocks = blocks.by_class()
            best = _best(loss, blocks, np.array(pending) if pending else others)
            if pending:
                pending.remove(best)
            else:
                others = others[others != best]
        order.append(best)
        blocks = blocks.refine([best])
    return order


def _best(loss: int, blocks: BlocksLike, candidates: np.ndarray) -> int:
    losses = blocks.losses(np.concatenate([candidates, [NOTHING]]), loss)
    now, losses = losses[-1], losses[:-1]
    tied = candidates[losses <= losses.min() + TIE * now]
    if losses.min() >= now * (1 - 2 * TIE):
        # Nothing gains, as with the first column of an exclusive-or. One that splits a block may gain later.
        tied = tied[blocks.splits(tied)]
    return int(tied[0])
