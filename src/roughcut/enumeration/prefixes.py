"""Checks of many sets of steps that come in the order of a tree, so that each starts much as the last did.

`Blocks.refine` moves whole records and hashes any fields. Most checks add one field to a few small blocks,
for which row numbers and a counter for each code are several times as fast.
"""

import numpy as np

from roughcut.engine.blocks import Blocks
from roughcut.engine.records import LABEL_MASK, MASK, SHIFT, WORD, field_sizes
from roughcut.enumeration.edges import pair_count
from roughcut.parallel import kernel, signed, unsigned

# For each level: the step that led to it, its number of blocks, and its pairs of rows that share a block.
_STEP, _BLOCKS, _PAIRS = range(3)
# For each code in the block at hand: its rows, its latest label, whether it has two, and its next place.
_COUNT, _LABEL, _MIXED, _PLACE = range(4)


class PrefixSearch:
    """The blocks that each prefix of the last set leaves undecided. Level n is for its first n steps."""

    def __init__(self, undecided: Blocks) -> None:
        self._blocks = blocks = undecided.compact()
        self.depth = 0  # The size of the last set.
        self._levels = np.array([[-1, len(blocks.bounds), pair_count(blocks)]], np.int64)
        self._rows = np.arange(blocks.size, dtype=np.int32)[np.newaxis]
        self._starts = np.zeros((1, blocks.size + 1), np.int32)
        self._starts[0, 1 : len(blocks.bounds) + 1] = blocks.bounds[:, 1]
        self._by_code = np.zeros((field_sizes(blocks.layout).max(initial=1), 4), np.int32)

    def first_failure(self, steps: np.ndarray, sizes: np.ndarray) -> tuple[int, int]:
        """The place of the first set that leaves a block, or else the number of sets; and the work done."""
        if (wanted := sizes.max() + 1) > len(self._levels):
            self._levels, self._rows, self._starts = (
                _lengthened(array, 2 * wanted) for array in (self._levels, self._rows, self._starts)
            )
        table, state = (self._blocks.records, self._blocks.layout), (self._levels, self._rows, self._starts)
        place, self.depth, work = _first_failure(*table, steps, sizes, self.depth, *state, self._by_code)
        return place, work

    def pairs(self) -> list[int]:
        """For each level."""
        return self._levels[: self.depth + 1, _PAIRS].tolist()

    def blocks(self, level: int) -> Blocks:
        starts = self._starts[level, : self._levels[level, _BLOCKS] + 1].astype(np.int64)
        records = self._blocks.records.take(self._rows[level, : starts[-1]], axis=0)
        return Blocks(records, self._blocks.layout, np.column_stack([starts[:-1], starts[1:]]), len(records))


def _lengthened(array: np.ndarray, length: int) -> np.ndarray:
    """Deep levels are nearly empty, and memory that is never written to costs nothing."""
    longer = np.zeros((length, array.shape[1]), array.dtype)
    longer[: len(array)] = array
    return longer


@kernel
def _first_failure(
    records: np.ndarray,  # With `layout`: those of `Blocks`.
    layout: np.ndarray,
    steps: np.ndarray,  # Sets end to end.
    sizes: np.ndarray,
    depth: int,  # The last level that is filled in.
    levels: np.ndarray,  # Levels × (_STEP, _BLOCKS, _PAIRS).
    rows: np.ndarray,  # Levels × places: indices of records, block by block.
    starts: np.ndarray,  # Levels × blocks: each block's first place in `rows`, and then the end of the last.
    by_code: np.ndarray,  # Codes × (_COUNT, _LABEL, _MIXED, _PLACE). The counts are zero before and after.
) -> tuple[int, int, int]:
    """Returns the place of the first set that fails, the new `depth`, and the rows that were split."""
    first, work = 0, 0
    for candidate in range(len(sizes)):
        shared = 0
        while shared < min(depth, sizes[candidate]) and levels[shared + 1, _STEP] == steps[first + shared]:
            shared += 1
        depth = sizes[candidate]
        for level in range(unsigned(shared), unsigned(depth)):
            step, below = steps[unsigned(first) + level], level + unsigned(1)
            word, shift, mask = unsigned(layout[step, WORD]), layout[step, SHIFT], layout[step, MASK]
            blocks = pairs = filled = 0
            for block in range(unsigned(levels[level, _BLOCKS])):
                places = range(unsigned(starts[level, block]), unsigned(starts[level, block + unsigned(1)]))
                any_mixed = 0
                for place in places:
                    row = unsigned(rows[level, place])
                    code, label = unsigned(records[row, word] >> shift & mask), records[row, 1] & LABEL_MASK
                    count = by_code[code, _COUNT]
                    mixed = (count > 0) & ((by_code[code, _MIXED] > 0) | (by_code[code, _LABEL] != label))
                    by_code[code, _COUNT], by_code[code, _LABEL], by_code[code, _MIXED] = (
                        count + 1,
                        label,
                        mixed,
                    )
                    any_mixed |= mixed
                for place in places:
                    row = unsigned(rows[level, place])
                    code = unsigned(records[row, word] >> shift & mask)
                    count, by_code[code, _COUNT] = signed(by_code[code, _COUNT]), 0
                    if any_mixed and by_code[code, _MIXED]:
                        if count:  # The first row of a new block.
                            by_code[code, _PLACE] = filled
                            blocks, pairs, filled = (
                                blocks + 1,
                                pairs + count * (count - 1) // 2,
                                filled + count,
                            )
                            starts[below, unsigned(blocks)] = filled
                        rows[below, unsigned(by_code[code, _PLACE])] = row
                        by_code[code, _PLACE] += 1
            levels[below, _STEP], levels[below, _BLOCKS], levels[below, _PAIRS] = step, blocks, pairs
            work += starts[level, levels[level, _BLOCKS]] + 8
        if levels[depth, _BLOCKS]:
            return candidate, depth, work
        first += depth
    return len(sizes), depth, work
