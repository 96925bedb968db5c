"""The edges that a sufficient set must hit, learned from the table as the search goes.

A *step* is a column at one of its scales. Each set of steps that hits the edges known so far is checked on
the table, and if it fails, the rows that it leaves together give more edges.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TypeAlias

import numpy as np

from roughcut.engine.blocks import Blocks
from roughcut.engine.requirements import Requirement, Tolerance
from roughcut.enumeration.edges import as_bit_sets, minimal_edges, pair_count, sample_edges
from roughcut.enumeration.prefixes import PrefixSearch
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

    @cached_property
    def _prefixes(self) -> PrefixSearch:
        return PrefixSearch(self.undecided)

    def first_failure(self, steps: np.ndarray, sizes: np.ndarray) -> int:
        """The place of the first set in a batch that is not sufficient, or else the number of sets."""
        place, work = self._prefixes.first_failure(steps, sizes)
        self.work += CALL + work
        return place

    def _edges_beyond(self, chosen: Sequence[int]) -> np.ndarray | None:
        if self.first_failure(np.array(chosen, np.int64), np.array([len(chosen)])) == 1:
            return None
        pairs = self._prefixes.pairs()
        missed, _ = sample_edges(self._prefixes.blocks(len(chosen)), min(pairs[-1], _SAMPLE_PAIRS))
        missed, _ = minimal_edges(missed, _SAMPLE_EDGES)
        # The next candidates start as this one does, so they must part the rows that its first steps do not.
        level = sum(count > _SAMPLE_PAIRS for count in pairs)
        if level >= len(chosen):
            return missed
        self.work += pairs[level] * (1 + len(self.owners) // 8)
        nearby, _ = sample_edges(self._prefixes.blocks(level), pairs[level])
        known = len(missed) + len(self.edges)
        nearby, _ = minimal_edges(np.concatenate([missed, self.edges, nearby]), _SAMPLE_EDGES, known)
        return np.concatenate([missed, nearby])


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
        self._path: list[tuple[int, Blocks]] = []  # The last set checked: each step, and what it left.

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

    def _left_by(self, chosen: Sequence[int]) -> Blocks:
        """Candidates come in the order of a tree, so most of the last check still holds."""
        while [step for step, _ in self._path] != list(chosen[: len(self._path)]):
            self._path.pop()
        blocks = self._path[-1][1] if self._path else self.undecided
        for step in chosen[len(self._path) :]:
            blocks = self._refined(blocks, [step])
            self._path.append((step, blocks))
        return blocks

    def _refined(self, blocks: Blocks, steps: Sequence[int]) -> Blocks:
        self.work += CALL + blocks.size
        return blocks.refine(steps)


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
