"""The table as the search sees it: sums by fine bin, and never a row."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from roughcut.engine.protocol import Resident
from roughcut.engine.records import field_sizes
from roughcut.selection import outcomes
from roughcut.selection.fine_bins import MOST_VIEWS, FineBins, fine_bins_of
from roughcut.selection.holdout import EACH_ROW, Holdout
from roughcut.selection.tally import Tally, code_counts, squared_weight
from roughcut.table.encoded_table import EncodedTable
from roughcut.table.measurement import Measured

_COUNTS_A_BATCH = 1 << 21


@dataclass(frozen=True)
class Context:
    """Cells to count within: the cell of each leaf of one of the ferns that some tallies' rows are in."""

    tallies: Resident
    fern: int
    cells: np.ndarray


class Sample:
    def __init__(
        self,
        table: EncodedTable,
        class_factors: np.ndarray,
        measured: Measured | None = None,
        holdout: Holdout = EACH_ROW,
    ) -> None:
        weights, self.holdout, self._catalog = table.target.class_weights, holdout, table.catalog
        if measured:
            self._records, self.outcomes = measured.by_level, outcomes.of_measurement(measured.measurement)
        else:
            self._records, self.outcomes = table.whole, outcomes.of_classes(weights, class_factors)
        # The weight of one row. Whole weights are repeated rows. Any others say only how much each row
        # counts, and the table is then worth Kish's effective sample size.
        self.unit = (
            1.0 if table.target.unit == 1 else table.whole.over_rows(squared_weight) / int(weights.sum())
        )
        self.rows = float(weights.sum() / self.unit)
        self.squares = (
            self.outcomes.squares(measured.measurement.levels.weights if measured else weights) / self.unit
        )
        self.freedom = max(len(self.outcomes.factors) - 1, 1)  # The shares add up to 1.

        code_sizes = field_sizes(table.whole.layout).tolist()
        self.candidates = table.varying_columns()
        self.bins = [
            fine_bins_of(table, column, size, self.code_counts, holdout)
            for column, size in enumerate(code_sizes)
        ]
        maps = {
            column: bins.of_code for column, bins in enumerate(self.bins) if bins.size < code_sizes[column]
        }
        self.tallies = self._records.resident(Tally, self.outcomes, holdout, maps)
        self.whole = Context(self.tallies, 0, np.zeros(1, np.int64))  # All rows in one cell.
        self.sizes = np.array([bins.size for bins in self.bins], np.int64)
        self.in_order = np.array([bins.in_order for bins in self.bins], np.int64)
        self.width = int(self.sizes.max(initial=1))
        self.views = np.full((len(code_sizes), MOST_VIEWS, self.width), -1, np.int32)
        for column, bins in enumerate(self.bins):
            self.views[column, : len(bins.views)] = 0
            self.views[column, : len(bins.views), : bins.size] = bins.views

    @cached_property
    def part_sums(self) -> np.ndarray:
        """The rows' shares, added up by part, column, bin and output."""
        sums = self.tallies.total(Tally.bin_sums, np.arange(len(self.sizes)), self.width)
        return sums / (self.unit * self.outcomes.full_share)

    @cached_property
    def sums(self) -> np.ndarray:
        """The same for all parts together."""
        return self.part_sums.sum(axis=0)

    @cached_property
    def bin_rows(self) -> np.ndarray:
        """Rows by column and bin."""
        return self.sums.sum(axis=2)

    @cached_property
    def part_totals(self) -> np.ndarray:
        """The rows' shares, added up by part and output."""
        sums = self.tallies.total(Tally.leaf_sums, 0)[:, 0, 0]
        return sums / (self.unit * self.outcomes.full_share)

    @cached_property
    def prior(self) -> np.ndarray:
        """Each output's share of the table."""
        return self.part_totals.sum(axis=0) / self.rows

    @cached_property
    def class_counts(self) -> np.ndarray:
        """Rows by column, bin and class."""
        weights = self.tallies.total(
            Tally.cell_counts, 0, self.whole.cells, np.arange(len(self.sizes)), self.width
        )
        return self.as_rows(weights[:, 0])

    def bins_of(self, column: int) -> FineBins:
        """`bins[column]`, checked for missing values. That is too slow to do for every column."""
        bins = self.bins[column]
        return replace(bins, in_order=bins.in_order and bins.size - self._catalog.ladder(column).missing)

    def as_rows(self, weights: np.ndarray) -> np.ndarray:
        """Whole numbers, as tests of chance need them."""
        return weights if self.unit == 1 else np.rint(weights / self.unit).astype(np.int64)

    def code_counts(self, column: int) -> np.ndarray:
        """Weights in rows, by part, the table's finest code and class."""
        return self.as_rows(self._records.over_rows(code_counts, self.outcomes, self.holdout, column))

    def batches(self, columns: np.ndarray, counts_a_bin: int) -> Iterator[tuple[np.ndarray, int]]:
        """The columns in runs whose counts fit in memory, each with its largest number of bins."""
        step = max(_COUNTS_A_BATCH // (counts_a_bin * int(self.sizes[columns].max(initial=1))), 1)
        for start in range(0, len(columns), step):
            yield columns[start : start + step], int(self.sizes[columns[start : start + step]].max())

    def cell_weights(self, context: Context, columns: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Batches of the columns, each with its weights by column, cell, bin and class."""
        for batch, width in self.batches(columns, (int(context.cells.max()) + 1) * self.outcomes.class_count):
            yield batch, context.tallies.total(Tally.cell_counts, context.fern, context.cells, batch, width)

    def cell_counts(self, context: Context, column: int) -> np.ndarray:
        """Rows by cell, bin and class."""
        return self.as_rows(next(self.cell_weights(context, np.array([column])))[1][0])

    def crossed(self, anchor: int, columns: np.ndarray) -> np.ndarray:
        """Rows by part, column, the anchor column's bin and the column's bin."""
        return (
            self.tallies.total(Tally.crossed, anchor, int(self.sizes[anchor]), columns, self.width)
            / self.unit
        )
