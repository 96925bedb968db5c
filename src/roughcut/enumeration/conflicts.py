"""The edges that a sufficient set must hit, learned from the table a few pairs of rows at a time.

A *step* is a column at one of its scales. Each set of steps that hits the edges known so far is checked on
the table, and if it fails, the rows that it leaves together give more edges.
"""

import time
from collections.abc import Iterator, Sequence

import numpy as np

from roughcut.engine.blocks import Blocks
from roughcut.engine.requirements import Requirement
from roughcut.enumeration.edges import sample_edges
from roughcut.enumeration.hitting import HittingSets
from roughcut.table.encoded_table import EncodedTable, Scales

# A table with this few conflicts left is sampled in full, and its candidates then need no check.
_FULL_SAMPLE_PAIRS, _FULL_SAMPLE_CELLS, _FULL_SAMPLE_EDGES = 1 << 19, 1 << 26, 1 << 14
_SAMPLE_PAIRS, _SAMPLE_EDGES = 1 << 12, 1 << 6
_VISITS = 1 << 14  # The nodes of the search between two looks at the clock.

Batch = tuple[np.ndarray, np.ndarray]  # Sets of steps end to end, and their sizes.


class Conflicts:
    """The rows that the scales `floor` leave undecided, and the (column, scale) `steps` to part them."""

    def __init__(
        self, table: EncodedTable, requirement: Requirement, floor: Scales, steps: Sequence[tuple[int, int]]
    ) -> None:
        self.owners = np.array([column for column, _ in steps], np.int64)
        items = requirement.root
        assert isinstance(items, Blocks)  # The exact searches refuse a table on a cluster.
        # Sorted, rows lie near others like them, which gives small edges whatever the order of the table.
        ordered = items.recode(table.maps([*steps, *floor.items()])).in_content_order()
        fields = range(len(steps) + len(floor))
        self.undecided = ordered.refine(fields[len(steps) :]).with_fields(fields[: len(steps)])
        self._path: list[tuple[int, Blocks]] = []  # The last set checked: each step, and what it left.
        sizes = self.undecided.sizes()
        pairs = int((sizes * (sizes - 1) // 2).sum())
        if pairs <= _FULL_SAMPLE_PAIRS and pairs * len(steps) <= _FULL_SAMPLE_CELLS:
            self.edges, self.complete = sample_edges(self.undecided, pairs, _FULL_SAMPLE_EDGES)
        else:
            self.edges, self.complete = sample_edges(self.undecided, _SAMPLE_PAIRS, _SAMPLE_EDGES)

    def missed_by(self, chosen: Sequence[int]) -> np.ndarray | None:
        """New edges that these steps do not hit; None if they are sufficient."""
        if self.complete:
            return None
        shared = 0  # Candidates come in the order of a tree, so most of the last check still holds.
        while shared < min(len(chosen), len(self._path)) and self._path[shared][0] == chosen[shared]:
            shared += 1
        del self._path[shared:]
        blocks = self._path[-1][1] if self._path else self.undecided
        for step in chosen[shared:]:
            blocks = blocks.refine([step])
            self._path.append((step, blocks))
        if blocks.decided:
            return None
        edges, _ = sample_edges(blocks, _SAMPLE_PAIRS, _SAMPLE_EDGES)
        self.edges = np.concatenate([self.edges, edges])
        return edges


class Search(HittingSets):
    """The minimal sufficient sets of steps."""

    def __init__(self, conflicts: Conflicts, costs: np.ndarray) -> None:
        super().__init__(conflicts.edges, conflicts.owners, costs)
        self._conflicts = conflicts

    def advance(self, ceiling: float, most: int) -> Batch:
        """Search a little, for up to `most` sets that cost less than `ceiling`. It may fall between calls."""
        steps, sizes = self.search(ceiling, most if self._conflicts.complete else 1, _VISITS)
        if len(sizes) and (edges := self._conflicts.missed_by(steps.tolist())) is not None:
            self.add(edges)
            return steps[:0], sizes[:0]
        return steps, sizes


def minimal_sets(conflicts: Conflicts, most_steps: float, time_limit: float) -> Iterator[Batch | None]:
    """The sets in batches, small at first so that one comes soon. None comes last if time ran out."""
    search, batch = Search(conflicts, np.ones(len(conflicts.owners))), 16
    while most_steps >= 0 and not search.finished:
        if time_limit <= 0:
            yield None
            return
        started = time.monotonic()
        steps, sizes = search.advance(most_steps + 0.5, batch)
        time_limit -= time.monotonic() - started  # What the reader does between batches is not counted.
        if len(sizes):
            batch = min(2 * batch, _VISITS)
            yield steps, sizes
