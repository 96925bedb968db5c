"""The edges that a sufficient set must hit, learned from the table as the search goes.

A *step* is a column at one of its scales. Each set of steps that hits the edges known so far is checked on
the table, and if it fails, the rows that it leaves together give more edges.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from roughcut.engine.blocks import Blocks
from roughcut.engine.protocol import KEEP_UNDECIDED
from roughcut.engine.requirements import Requirement, Tolerance
from roughcut.engine.splitting import key_masks, split
from roughcut.enumeration.edges import as_bit_sets, minimal_edges, pair_count, sample_edges
from roughcut.parallel import kernel
from roughcut.table.encoded_table import EncodedTable, Scales

# A table with this few conflicts left is sampled in full, and its candidates then need no check.
_FULL_SAMPLE_PAIRS, _FULL_SAMPLE_CELLS, MOST_EDGES = 1 << 19, 1 << 26, 1 << 14
_SAMPLE_PAIRS, _SAMPLE_EDGES = 1 << 12, 1 << 6

CALL = 1 << 10  # Work is counted in records split. A call from Python costs about as much as this many.

Batch: TypeAlias = tuple[np.ndarray, np.ndarray]  # Sets of steps end to end, and their sizes.


class Conflicts:
    """`undecided` has a field for each step, and `owners` each step's column. Steps must part all its labels.

    `known` gives edges to start from, and whether there are no others.
    """

    checks_batches = True

    def __init__(
        self, undecided: Blocks, owners: np.ndarray, known: tuple[np.ndarray, bool] | None = None
    ) -> None:
        self.undecided, self.owners = undecided, owners
        self.work = 0  # Of all the searches on these conflicts.
        self._last: list[int] = []  # The set that was checked last.
        self._path = [(0, undecided)]  # Lengths of its prefixes, each with the blocks that it leaves.
        self.edges, self.complete = known or self._first_edges()

    def _first_edges(self) -> tuple[np.ndarray, bool]:
        pairs = pair_count(self.undecided)
        few = pairs <= _FULL_SAMPLE_PAIRS and pairs * len(self.owners) <= _FULL_SAMPLE_CELLS
        edges, every_pair = sample_edges(self.undecided, pairs if few else _SAMPLE_PAIRS)
        edges, every_edge = minimal_edges(edges, MOST_EDGES if few else _SAMPLE_EDGES)
        return edges, every_pair and every_edge

    def missed_by(self, chosen: Sequence[int]) -> np.ndarray | None:
        """New edges, of which these steps miss some; None if they are sufficient."""
        edges = None if self.complete else self._edges_beyond(chosen)
        if edges is not None:
            self.edges = np.concatenate([self.edges, edges])
            self.work += 8 * CALL
        return edges

    def first_failure(self, steps: np.ndarray, sizes: np.ndarray) -> int:
        """The place of the first set in a batch that is not sufficient, or else the number of sets."""
        first, last = steps[: sizes[0]].tolist(), steps[len(steps) - sizes[-1] :].tolist()
        shared = _common_length(first, last)  # In the order of a tree, all sets between start so too.
        blocks = self._left_by(first[:shared])
        place, work = _first_failure(
            blocks.records, blocks.bounds, blocks.size, blocks.layout, steps, sizes, shared
        )
        self.work += work
        return place

    def _edges_beyond(self, chosen: Sequence[int]) -> np.ndarray | None:
        blocks = self._left_by(chosen)
        if blocks.decided:
            return None
        found = [minimal_edges(sample_edges(blocks, _SAMPLE_PAIRS)[0], _SAMPLE_EDGES)[0]]
        # The next candidates start as this one does, so they must part the rows that its first steps do not.
        for _, blocks in self._path[:-1]:
            if blocks.size <= _SAMPLE_PAIRS and (pairs := pair_count(blocks)) <= _SAMPLE_PAIRS:
                edges = np.concatenate([found[0], self.edges, sample_edges(blocks, pairs)[0]])
                found.append(minimal_edges(edges, _SAMPLE_EDGES, len(found[0]) + len(self.edges))[0])
                self.work += pairs * (1 + len(self.owners) // 8)
                break
        return np.concatenate(found)

    def _left_by(self, chosen: Sequence[int]) -> Blocks:
        """Candidates come in the order of a tree, so most of the last check still holds.

        The last steps change most often, so blocks are kept after half the steps, half the rest, and so on.
        """
        shared, self._last = _common_length(chosen, self._last), list(chosen)
        self._path = [(length, blocks) for length, blocks in self._path if length <= shared]
        length, blocks = self._path[-1]
        while length < len(chosen):
            steps = chosen[length : length + max(1, (len(chosen) - length) // 2)]
            length, blocks = length + len(steps), self._refined(blocks, steps)
            self._path.append((length, blocks))
        return blocks

    def _refined(self, blocks: Blocks, steps: Sequence[int]) -> Blocks:
        self.work += CALL + blocks.size
        return blocks.refine(steps)


class Tolerated(Conflicts):
    """Steps are sufficient if the blocks that they leave are `met`, by any error that splitting cannot raise.

    One pair of rows proves nothing here. So a set that fails is grown until any further step would do, and
    the steps outside it are the edge. `sample` may give some of the rows, on which a set can fail sooner.
    """

    checks_batches = False

    def __init__(
        self,
        undecided: Blocks,
        owners: np.ndarray,
        met: Callable[[Blocks], bool],
        sample: Callable[[Sequence[int]], Blocks | None] = lambda _: None,
    ) -> None:
        super().__init__(undecided, owners, (as_bit_sets(np.zeros((0, len(owners)), bool)), False))
        self._met, self._sample = met, sample

    def _edges_beyond(self, chosen: Sequence[int]) -> np.ndarray | None:
        sample = self._sample(chosen)
        if sample is None or self._met(blocks := self._refined(sample, chosen)):
            blocks = self._left_by(chosen)
            if self._met(blocks):
                return None
        outside = np.ones(len(self.owners), bool)
        outside[list(chosen)] = False
        # Steps are listed with the likeliest to finish the job first, so the others make a larger set.
        for step in np.flatnonzero(outside)[::-1].tolist():
            if not self._met(finer := self._refined(blocks, [step])):
                blocks, outside[step] = finer, False
        return as_bit_sets(outside[np.newaxis])


def conflicts_of(
    table: EncodedTable, requirement: Requirement, floor: Scales, steps: Sequence[tuple[int, int]]
) -> Conflicts:
    """Those of the rows that the scales `floor` leave undecided, for the (column, scale) `steps` to part."""
    items = requirement.root
    assert isinstance(items, Blocks)  # The exact searches refuse a table on a cluster.
    # Sorted, rows lie near others like them, which gives small edges whatever the order of the table.
    ordered = items.recode(table.maps([*steps, *floor.items()])).in_content_order()
    fields = range(len(steps) + len(floor))
    undecided = ordered.refine(fields[len(steps) :]).with_fields(fields[: len(steps)])
    owners = np.array([column for column, _ in steps], np.int64)
    if isinstance(requirement, Tolerance):
        return Tolerated(undecided, owners, requirement.met)
    return Conflicts(undecided, owners)


def _common_length(one: Sequence[int], other: Sequence[int]) -> int:
    shortest = min(len(one), len(other))
    return next((place for place in range(shortest) if one[place] != other[place]), shortest)


@kernel
def _first_failure(
    records: np.ndarray,  # With `bounds`, `size` and `layout`: the blocks that the `shared` steps leave.
    bounds: np.ndarray,
    size: int,
    layout: np.ndarray,
    steps: np.ndarray,  # With `sizes`: a `Batch`.
    sizes: np.ndarray,
    shared: int,  # So many first steps are the same in every set.
) -> tuple[int, int]:
    """`Conflicts.first_failure`, and the work that it took."""
    path = [(records, bounds, size)]  # The blocks after `shared` steps of the last set, after one more, …
    start, previous, work = 0, 0, 0
    for place in range(len(sizes)):
        depth = shared
        while depth - shared + 1 < len(path) and steps[start + depth] == steps[previous + depth]:
            depth += 1
        while len(path) > depth - shared + 1:
            path.pop()
        for at in range(start + depth, start + sizes[place]):
            records, bounds, size = path[-1]
            work += size + CALL // 16
            masks, shift, key_count = key_masks(layout, steps[at : at + 1], records.shape[1])
            out = np.empty((size, records.shape[1]), np.int64)
            bounds, size = split(
                records, bounds, masks, shift, key_count, np.int64(KEEP_UNDECIDED), out, np.int64(0)
            )
            path.append((out, bounds, size))
        if path[-1][2]:
            return place, work
        previous, start = start, start + sizes[place]
    return len(sizes), work
