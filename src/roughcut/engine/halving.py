"""Which fields are needed, given all the others? By halving, that takes O(m log m) splits and not O(m²)."""

from collections.abc import Iterator

import numpy as np

from roughcut.engine.protocol import Pair, Undecided
from roughcut.engine.requirements import Goal, U


def needed(
    requirement: Goal[U], blocks: U, fields: np.ndarray, if_spare: np.ndarray
) -> Iterator[tuple[int, U]]:
    """Go through `fields` in order, and yield each index without which the requirement is not met.

    Each index comes with the blocks under all the other fields. `fields` is changed in place, and later
    tests see the changes: a field that is not needed becomes its entry of `if_spare`, and the caller may
    replace the field that was just yielded.
    """

    def visit(blocks: U, start: int, stop: int) -> Iterator[tuple[int, U]]:
        """`blocks` are split by every field outside fields[start:stop]."""
        if requirement.met(blocks):
            fields[start:stop] = if_spare[start:stop]
        elif stop - start == 1:
            yield start, blocks
        else:
            middle = (start + stop) // 2
            yield from visit(blocks.refine(fields[middle:stop]), start, middle)
            yield from visit(blocks.refine(fields[start:middle]), middle, stop)

    return visit(blocks, 0, len(fields)) if len(fields) else iter(())


def core_of(requirement: Goal[U], blocks: U, fields: np.ndarray) -> dict[int, Pair]:
    """The fields that the others cannot do without, each with two rows that only it tells apart."""
    return {int(fields[index]): witness(rest) for index, rest in needed(requirement, blocks, fields, fields)}


def witness(undecided: Undecided) -> Pair:
    pair = undecided.conflict()
    assert pair is not None
    return pair
