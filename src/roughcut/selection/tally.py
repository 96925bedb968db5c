"""All that the search may ask of the rows.

Every answer is whole numbers that add up over any partition of the rows, so no order of rows, threads or
machines changes it.
"""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass

import numpy as np

from roughcut.engine import records as record
from roughcut.engine.blocks import Blocks
from roughcut.parallel import run, spans, task_count
from roughcut.selection import tally_kernels as kernels
from roughcut.selection.holdout import Holdout
from roughcut.selection.outcomes import Outcomes
from roughcut.selection.row_bins import BinMaps, row_bins

OPINIONS = 4  # The ferns' and the additive model's, each as it is and sharpened.
PLAIN_ADDITIVE = 2
_SHARES_A_TILE = 1 << 14


def squared_weight(table: Blocks) -> int:
    weights, rows = np.unique(record.weights_of(table.compact().heads), return_counts=True)
    return sum(weight**2 * count for weight, count in zip(weights.tolist(), rows.tolist(), strict=True))


def code_counts(table: Blocks, outcomes: Outcomes, holdout: Holdout, field: int) -> np.ndarray:
    """Weights by part, the table's finest code and class."""
    table = table.compact().with_fields([field])
    records = table.records
    shape = holdout.parts, int(record.field_sizes(table.layout)[0]), outcomes.class_count
    parts = 0 if holdout.part_of_row is None else holdout.part_of_row[record.rows_of(records)]
    codes, classes = (
        record.codes_of(records, table.layout, 0),
        outcomes.classes[record.classes_of(records)],
    )
    counts = np.bincount(
        (parts * shape[1] + codes) * shape[2] + classes, record.weights_of(records), np.prod(shape)
    )
    return counts.astype(np.int64).reshape(shape)


@dataclass(frozen=True)
class Models:
    """Two models for each part, as tables whose entries add up to what `tally_kernels.opine` takes."""

    ferns: np.ndarray  # By part, fern and leaf.
    additive: np.ndarray  # By part, place in `columns` and bin.
    columns: np.ndarray
    baseline: np.ndarray  # By part and output: the shares that no column gives.
    beside: np.ndarray  # The places of the columns that the ferns do not ask about…
    beside_ferns: np.ndarray  # …and by part, those and bin, the effects that are added to the ferns.


@dataclass(frozen=True)
class Tile:
    """Some rows, with what the models make of them."""

    summed: np.ndarray  # For the ferns and then the additive model, as `tally_kernels.opine` takes it.
    actual: np.ndarray  # The shares, by output and row.
    baseline: np.ndarray
    output_factors: np.ndarray
    factors: np.ndarray  # How much each row's class counts.
    weights: np.ndarray

    def vectors(self, left_out: bool = True) -> np.ndarray:
        """The opinions and last the actual shares, by output and row, less the baseline."""
        vectors = np.empty((OPINIONS + 1, *self.actual.shape))
        taken_out = self.actual if left_out else np.zeros_like(self.actual)
        for model, summed in enumerate(self.summed):
            kernels.opine(summed, taken_out, self.output_factors, vectors[2 * model : 2 * model + 2])
        vectors[OPINIONS] = self.actual
        vectors -= self.baseline[:, np.newaxis]
        return vectors


class PartTally:
    """The rows of one part: their outcomes, weights and fine bins, and their leaves in some ferns."""

    def __init__(self, table: Blocks, outcomes: Outcomes, maps: BinMaps) -> None:
        held = record.classes_of(table.heads)
        self.size, self.outcomes, self.weights = table.size, outcomes, record.weights_of(table.heads)
        self.classes = outcomes.classes.astype(np.uint8)[held]
        self.outputs = outcomes.outputs.astype(np.uint8)[held]
        self.shares = outcomes.shares.astype(np.int32)[held]
        self.leaves = np.zeros((1, self.size), np.uint16)
        self.bins = row_bins(table, maps)

    def placed(self, columns: np.ndarray, bits: np.ndarray) -> "PartTally":
        placed = copy(self)  # On a worker, other tasks share this one.
        placed.leaves = np.zeros((len(bits), self.size), np.uint16)
        pieces = spans(self.size, task_count(placed.leaves.size * len(columns)))
        bins = self.bins.of(columns)
        run(kernels.place, [(bins, bits, placed.leaves, a, b) for a, b in pieces])
        return placed

    def portions(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each row's output and what it adds there; for a measurement, also what it adds to output 0."""
        if not self.outcomes.is_measurement:
            return [(self.outputs, self.weights)]
        rest = self.outcomes.full_share - self.shares
        return [
            (self.outputs, self.weights * self.shares),
            (np.zeros_like(self.outputs), self.weights * rest),
        ]

    def by_bin(
        self,
        cells: np.ndarray,
        kinds: np.ndarray,
        weights: np.ndarray,
        columns: np.ndarray,
        shape: tuple[int, ...],
    ) -> np.ndarray:
        """Weights by column and then by `shape`: cell, bin and kind. `cells` and `kinds` are each row's."""
        _, width, kind_count = shape
        sums = np.zeros((len(columns), int(np.prod(shape))), np.int64)
        slots = cells.astype(np.uint32) * np.uint32(width * kind_count) + kinds
        self.bins.add_up(slots, weights, kind_count, columns, sums)
        return sums.reshape(len(columns), *shape)

    def tile(self, models: Models, part: int, rows: slice) -> Tile:
        factors, outputs = self.outcomes.factors, self.outputs[rows]
        shares = self.shares[rows] / self.outcomes.full_share
        actual = (outputs == np.arange(len(factors), dtype=np.uint8)[:, np.newaxis]) * shares
        actual[0] += 1 - shares
        entries = np.ascontiguousarray(self.bins.of(models.columns, rows), np.uint16)
        summed = np.zeros((2, len(outputs), len(factors) + 1))
        kernels.look_up(np.ascontiguousarray(self.leaves[:, rows]), models.ferns[part], summed[0])
        kernels.look_up(entries[models.beside], models.beside_ferns[part], summed[0])
        kernels.look_up(entries, models.additive[part], summed[1])
        return Tile(summed, actual, models.baseline[part], factors, factors.take(outputs), self.weights[rows])


class Tally:
    """A share of the table's rows, by part. `width` is always at least the columns' numbers of bins."""

    def __init__(self, table: Blocks, outcomes: Outcomes, holdout: Holdout, maps: BinMaps) -> None:
        table = table.compact()
        by_part = [table]
        if holdout.part_of_row is not None:
            parts = holdout.part_of_row[table.rows()]
            by_part = [table.holding(table.heads[parts == part]) for part in range(holdout.parts)]
        self._outcomes, self._tested = outcomes, holdout.tested
        self._parts = [PartTally(rows, outcomes, maps) for rows in by_part]

    def __sizeof__(self) -> int:
        return sum(part.bins.nbytes + part.leaves.nbytes + 14 * part.size for part in self._parts)

    def placed(self, columns: np.ndarray, bits: np.ndarray) -> "Tally":
        """The rows in new ferns, which are given as for `tally_kernels.place`."""
        placed = copy(self)
        placed._parts = [part.placed(columns, bits) for part in self._parts]
        return placed

    def leaf_sums(self, depth: int) -> np.ndarray:
        """Weighted shares by part, fern, leaf and output."""
        ferns = len(self._parts[0].leaves)
        sums = np.zeros((len(self._parts), ferns, 1 << depth, len(self._outcomes.factors)), np.int64)
        for part, part_sums in zip(self._parts, sums, strict=True):
            pieces = spans(ferns, task_count(2 * part.leaves.size))
            for portion in part.portions():
                run(kernels.add_by_leaf, [(part.leaves[a:b], *portion, part_sums[a:b]) for a, b in pieces])
        return sums

    def bin_sums(self, columns: np.ndarray, width: int) -> np.ndarray:
        """Weighted shares by part, column, bin and output."""
        shape = 1, width, len(self._outcomes.factors)

        def of_part(part: PartTally) -> np.ndarray:
            one_cell = np.zeros(part.size, np.uint8)
            return np.sum(
                [part.by_bin(one_cell, *portion, columns, shape) for portion in part.portions()], axis=0
            )

        return np.array([of_part(part)[:, 0] for part in self._parts])

    def cell_counts(self, fern: int, cells: np.ndarray, columns: np.ndarray, width: int) -> np.ndarray:
        """Weights by column, cell, bin and class. `cells` has the cell of each of the fern's leaves."""
        shape, cells = (int(cells.max()) + 1, width, self._outcomes.class_count), cells.astype(np.uint32)
        first, *others = (
            part.by_bin(cells.take(part.leaves[fern]), part.classes, part.weights, columns, shape)
            for part in self._parts
        )
        return sum(others, first)

    def crossed(self, anchor: int, anchor_width: int, columns: np.ndarray, width: int) -> np.ndarray:
        """Weights by part, column, the anchor column's bin and the column's bin."""
        shape = anchor_width, width, 1
        by_part = [
            part.by_bin(
                part.bins.of(np.array([anchor]))[0], np.zeros(1, np.uint8), part.weights, columns, shape
            )
            for part in self._parts
        ]
        return np.array(by_part)[..., 0]

    def over_tiles(self, models: Models, measure: Callable[[Tile], np.ndarray]) -> np.ndarray:
        """For each tested part, the sum of a measure over its rows. They must be in the models' ferns."""

        def of_rows(part: int, start: int, stop: int) -> np.ndarray:
            pieces = spans(stop - start, -(-(stop - start) * len(self._outcomes.factors) // _SHARES_A_TILE))
            first, *others = (
                measure(self._parts[part].tile(models, part, slice(start + a, start + b))) for a, b in pieces
            )
            return sum(others, first)

        def of_part(part: int) -> np.ndarray:
            size, terms = self._parts[part].size, models.ferns.shape[1] + len(models.columns)
            pieces = spans(size, task_count(size * (terms + 8) * len(self._outcomes.factors)))
            return np.sum(run(of_rows, [(part, a, b) for a, b in pieces]), axis=0)

        return np.array([of_part(part) for part in self._tested])


def inner_products(tile: Tile) -> np.ndarray:
    return kernels.products(tile.vectors(), tile.factors, tile.weights)
