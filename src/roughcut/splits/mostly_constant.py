"""Splits for a large, wide table in which each column has one value in nearly all rows.

The search for splits holds every cell, and here each of its steps would part only a few rows. So the columns
come from the search on ladders, which can read just the other cells. The route depends on the table's
contents, and not on how they are stored.
"""

from collections.abc import Callable, Sequence

import numpy as np

from roughcut.engine.blocks import Blocks
from roughcut.engine.sparse import cells
from roughcut.parallel import spans
from roughcut.scales.ladders import CutLadder
from roughcut.splits.problem import Wishes
from roughcut.splits.raw_table import RawTable, Splitting, Splittings
from roughcut.table.values import MemoryValues, to_words

# The answer of the column search on the table's ladders, if it starts from these columns.
OnLadders = Callable[[Sequence[int]], Splittings]

_BATCHES = 64


def is_mostly_constant(raw: RawTable, searched_rows: int) -> bool:
    """`searched_rows` is how many of its rows the search for splits would hold."""
    whole, columns = raw.table.whole, len(raw.sizes)
    if searched_rows * columns < cells.FEWEST_CELLS or not isinstance(whole, Blocks):
        return False
    entries = 0
    for first, stop in spans(columns, _BATCHES):  # Any other table is known after a few.
        entries += int((whole.size - whole.commonest_counts(np.arange(first, stop))).sum())
        if entries * cells.CELLS_AN_ENTRY > whole.size * columns:
            return False
    return True


def sufficient(raw: RawTable, wishes: Wishes, splittings: Splittings) -> Splittings:
    """The ladders' splits, and cuts between the values of any rows that those leave undecided."""
    if not isinstance(raw.values, MemoryValues) or wishes.bins:
        return splittings
    left, splittings = raw.criterion.root.refine(list(splittings)), dict(splittings)
    assert isinstance(left, Blocks)
    left = left.compact()
    for column in raw.values.deciding(left):
        if column in splittings or len(splittings) != wishes.max_columns:
            splittings[column] = _finest(raw, column, left)
    return splittings


def _finest(raw: RawTable, column: int, rows: Blocks) -> Splitting:
    splitting = raw.on_ladder(column, int(raw.table.catalog.heights[column]))
    if column not in raw.types or not isinstance(splitting, CutLadder):
        return splitting
    [values], dtype = raw.read(rows, [column]), raw.types[column]
    marks = np.unique(to_words(values, dtype).view(dtype)[~values.missing()])
    ruler = raw.ruler(column, marks, splitting)
    return raw.cut_ladder(
        column, sorted({*splitting.cuts, *map(ruler.cut, range(len(marks) - 1), range(1, len(marks)))})
    )
