"""Which fields are needed, given all the others? By halving, that takes O(m log m) splits and not O(m²)."""

from collections.abc import Iterator

import numpy as np

from roughcut.engine.blocks import Blocks, Pair
from roughcut.engine.criterion import Criterion


def needed(
    criterion: Criterion, blocks: Blocks, fields: np.ndarray, if_spare: np.ndarray
) -> Iterator[tuple[int, Blocks]]:
    """Go through `fields` in order, and yield each index without which the goal is not met.

    With it come the blocks under all the other fields. A field that is not needed is replaced, in place, by
    its entry of `if_spare`; the caller may replace the one that was just yielded. Later fields see both.
    """

    def visit(blocks: Blocks, start: int, stop: int) -> Iterator[tuple[int, Blocks]]:
        if criterion.met(blocks):
            fields[start:stop] = if_spare[start:stop]
        elif stop - start == 1:
            yield start, blocks
        else:
            middle = (start + stop) // 2
            yield from visit(blocks.refine(fields[middle:stop]), start, middle)
            yield from visit(blocks.refine(fields[start:middle]), middle, stop)

    return visit(blocks, 0, len(fields)) if len(fields) else iter(())


def core_of(criterion: Criterion, blocks: Blocks, fields: np.ndarray) -> dict[int, Pair]:
    """The fields that the others cannot do without, each with two rows that only it tells apart."""
    return {int(fields[index]): witness(rest) for index, rest in needed(criterion, blocks, fields, fields)}


def witness(undecided: Blocks) -> Pair:
    pair = undecided.conflict()
    assert pair is not None
    return pair
