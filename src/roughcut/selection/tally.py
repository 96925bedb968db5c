"""All that `select` may do with rows.

Each function either changes per-row state from small arguments, or returns numbers that add up over any
partitioning of the rows. Sums are whole numbers, so no order of rows, threads or machines changes them.
"""

from collections.abc import Mapping
from copy import copy
from typing import Any

import numpy as np

from roughcut.engine import records as record
from roughcut.engine.blocks import Blocks
from roughcut.engine.protocol import Resident
from roughcut.parallel import run, spans, task_count
from roughcut.selection import tally_kernels as kernels


def squared_weight(table: Blocks) -> int:
    weights, rows = np.unique(record.weights_of(table.compact().records), return_counts=True)
    return sum(weight**2 * count for weight, count in zip(weights.tolist(), rows.tolist(), strict=True))


def code_counts(table: Blocks, class_groups: np.ndarray, field: int) -> np.ndarray:
    """Weights by finest code and class. `class_groups` maps the table's classes to those that are counted."""
    records, class_count = table.compact().records, int(class_groups.max()) + 1
    slots = (
        record.codes_of(records, table.layout, field) * class_count + class_groups[record.classes_of(records)]
    )
    counts = np.bincount(slots, record.weights_of(records), table.layout[field, record.SIZE] * class_count)
    return counts.astype(np.int64).reshape(-1, class_count)


class Tally:
    """Each row's class, weight and *atoms* (one byte a column), and its leaf in each of several *ferns*.

    A fern is a partition by a few yes-or-no questions, the same for every row; the answers spell the leaf.
    """

    def __init__(self, table: Blocks, class_groups: np.ndarray, maps: Mapping[int, np.ndarray]) -> None:
        """`maps` give some fields an atom for each finest code. In the others, the codes are the atoms."""
        records, fields = table.compact().records, table.layout[: record.LABEL]
        self._classes = class_groups.astype(np.uint8)[record.classes_of(records)]
        self._weights = record.weights_of(records)
        self._class_count = int(class_groups.max()) + 1
        self._leaves, self._depth = np.zeros((1, table.size), np.uint16), 0
        self._atoms = np.empty((len(fields), table.size), np.uint8)
        pieces = spans(table.size, task_count(self._atoms.size))
        run(kernels.unpack, [(records, fields, self._atoms, a, b) for a, b in pieces])
        for field, atoms in maps.items():
            self._atoms[field] = atoms[record.codes_of(records, table.layout, field)]

    def __sizeof__(self) -> int:
        return sum(part.nbytes for part in (self._classes, self._weights, self._leaves, self._atoms))

    def place(self, columns: np.ndarray, bits: np.ndarray, depth: int) -> None:
        """Put the rows into new ferns. `bits[fern, column, atom]` is what an atom adds to the leaf."""
        self._leaves, self._depth = np.zeros((len(bits), len(self._classes)), np.uint16), depth
        pieces = spans(len(self._classes), task_count(self._leaves.size * len(columns)))
        run(kernels.place, [(self._atoms, columns, bits, self._leaves, a, b) for a, b in pieces])

    def leaf_counts(self) -> np.ndarray:
        """Weights by fern, leaf and class."""
        counts = np.zeros((len(self._leaves), 1 << self._depth, self._class_count), np.int64)
        pieces = spans(len(counts), task_count(2 * self._leaves.size))
        tasks = [(self._leaves[a:b], self._classes, self._weights, counts[a:b]) for a, b in pieces]
        run(kernels.count_leaves, tasks)
        return counts

    def cell_counts(self, fern: int, cells: np.ndarray, columns: np.ndarray, width: int) -> np.ndarray:
        """Weights by column, cell, atom and class. `cells` has the cell of each of the fern's leaves."""
        counts = np.zeros((len(columns), int(cells.max()) + 1, width, self._class_count), np.int64)
        starts = (cells * (width * self._class_count)).astype(np.uint32)
        rows = self._atoms, self._leaves[fern], self._classes, self._weights
        flat = counts.reshape(len(columns), -1)
        pieces = spans(len(columns), task_count(len(columns) * len(self._classes)))
        tasks = [(*rows, starts, self._class_count, columns[a:b], flat[a:b]) for a, b in pieces]
        run(kernels.count_cells, tasks)
        return counts

    def losses(self, estimates: np.ndarray, class_factors: np.ndarray) -> np.ndarray:
        """Brier losses in units of 1 / PRECISION, by power and class. A row is judged by the mean of its
        leaves' estimates, times the class factors, raised to the power 1, 2 and 4 and scaled to add up to 1.

        `estimates[fern, leaf]` has a share for each class, and then the part of it that a row owes to itself.
        """
        rows = self._leaves, self._classes, self._weights
        pieces = spans(len(self._classes), task_count(self._leaves.size * (8 + self._class_count)))
        parts = run(kernels.add_losses, [(*rows, estimates, class_factors, a, b) for a, b in pieces])
        return np.sum(parts, axis=0)


class Tallies:
    """A `Tally` of each share of the rows, wherever they are. Their answers are added up."""

    def __init__(self, tallies: Resident) -> None:
        self._unplaced = self._placed = tallies

    def place(self, *arguments: Any) -> None:
        self._placed = self._unplaced.derived(_placed, *arguments)

    def leaf_counts(self) -> np.ndarray:
        return self._placed.total(Tally.leaf_counts)

    def cell_counts(self, *arguments: Any) -> np.ndarray:
        return self._placed.total(Tally.cell_counts, *arguments)

    def losses(self, *arguments: Any) -> np.ndarray:
        return self._placed.total(Tally.losses, *arguments)


def _placed(tally: Tally, *arguments: Any) -> Tally:
    placed = copy(tally)  # On a worker, other tasks share it.
    placed.place(*arguments)
    return placed
