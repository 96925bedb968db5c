"""One pool of the sets of fields on which rows differ. It gives the edges of the keys and of every target."""

from functools import cached_property

import numpy as np

from roughcut.engine.records import NOTHING, codes_of
from roughcut.enumeration.conflicts import MOST_EDGES, Conflicts
from roughcut.enumeration.edges import by_size, minimal_edges
from roughcut.parallel import kernel, unsigned
from roughcut.profiling.raw import DistinctRows

# A table is short if all its pairs of rows take no more words than this, and no more comparisons of cells.
_MOST_WORDS, _MOST_CELLS = 1 << 20, 1 << 28
# Otherwise so many rows are compared with their next few in sorted order, and checks find the other edges.
_SAMPLED_ROWS, _NEIGHBOURS, _FIRST_EDGES = 1 << 12, 4, 1 << 10


class DifferencePool:
    def __init__(self, table: DistinctRows) -> None:
        self._table = table
        records, width = table.whole.records, len(table.sizes)
        pairs, words = len(records) * (len(records) - 1) // 2, -(-width // 64)
        self._every_pair = pairs * words <= _MOST_WORDS and pairs * width <= _MOST_CELLS
        reach = len(records) if self._every_pair else _NEIGHBOURS
        if len(records) > _SAMPLED_ROWS:  # Short runs of neighbours, from all over the table.
            run = 8 * _NEIGHBOURS
            starts = np.linspace(0, len(records) - run, _SAMPLED_ROWS // run).astype(np.int64)
            records = records[np.unique(starts[:, np.newaxis] + np.arange(run))]
        codes = np.ascontiguousarray(codes_of(records, table.whole.layout, np.arange(width)).T, np.int32)
        partners = np.minimum(np.arange(len(records)), reach)
        halves = np.zeros((partners.sum(), 2 * words), np.uint32)
        _compare(codes, np.flatnonzero(table.sizes > 1), reach, halves)
        self._differences = halves.view(np.int64)  # Those of near rows come first.

    def for_keys(self) -> Conflicts:
        """It uses up the pool. A first pass before sorting leaves little to sort."""
        edges, every_edge = minimal_edges(self._differences, 4 * MOST_EDGES)
        edges, complete = self._minimal(by_size(edges))
        return Conflicts(
            self._table.twins, np.arange(len(self._table.sizes)), (edges, complete and every_edge)
        )

    @cached_property
    def _sorted(self) -> np.ndarray:
        if self._differences.shape[1] > 1:
            return by_size(self._differences)
        words = np.sort(self._differences, axis=0)  # With few fields, most differences come many times.
        return by_size(words.compress(np.diff(words[:, 0], prepend=0), axis=0))

    def for_target(self, target: int) -> Conflicts:
        """Its edges are the differences that hold the target, less the target."""
        bit = _bit(target, self._differences.shape[1])
        edges = self._sorted.compress(self._sorted[:, target // 64] & bit[target // 64], axis=0)
        edges ^= bit
        undecided = self._table.labelled_by(target).with_fields(all_but(target, len(self._table.sizes)))
        return Conflicts(undecided, np.arange(len(self._table.sizes)), self._minimal(edges))

    def learn(self, target: int, conflicts: Conflicts) -> None:
        """Keep what the search for one target found, for the next."""
        if not self._every_pair:
            found = conflicts.edges | _bit(target, self._differences.shape[1])
            self._sorted = by_size(np.concatenate([self._sorted, found]))

    def _minimal(self, edges: np.ndarray) -> tuple[np.ndarray, bool]:
        edges, every_edge = minimal_edges(edges, MOST_EDGES if self._every_pair else _FIRST_EDGES)
        return edges, self._every_pair and every_edge


def all_but(target: int, width: int) -> np.ndarray:
    """Every field under its own number, with a constant in place of the target."""
    return np.where(np.arange(width) == target, NOTHING, np.arange(width))


def _bit(field: int, words: int) -> np.ndarray:
    return (np.arange(words) == field // 64).astype(np.int64) << field % 64


@kernel
def _compare(
    codes: np.ndarray,  # Fields × rows, so that one instruction compares many rows.
    varying: np.ndarray,  # The fields that are not constant.
    reach: int,  # Rows that lie further apart are not compared.
    halves: np.ndarray,  # Pairs × half words: receives the bit set of the fields on which each pair differs.
) -> None:
    rows, first = codes.shape[1], 0
    differing = np.empty((halves.shape[1], rows), np.uint32)
    for distance in range(1, min(reach + 1, rows)):
        pairs = unsigned(rows - distance)
        for half in range(len(differing)):
            for row in range(pairs):
                differing[half, row] = 0
        for field in varying:
            half, bit = field // 32, np.uint32(1 << field % 32)
            for row in range(pairs):
                same = codes[field, row] == codes[field, row + unsigned(distance)]
                differing[half, row] |= np.uint32(0) if same else bit
        for half in range(len(differing)):
            for row in range(pairs):
                halves[unsigned(first) + row, half] = differing[half, row]
        first += rows - distance
