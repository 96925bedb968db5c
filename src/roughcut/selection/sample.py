"""The table as the search sees it: counts of classes by atoms, and never a row."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from roughcut.engine.records import field_sizes
from roughcut.selection.fine_bins import MOST_VIEWS, Atoms, atoms_of
from roughcut.selection.tally import Tallies, Tally, code_counts, squared_weight
from roughcut.table.encoded_table import EncodedTable

MOST_CLASSES = 64
_COUNTS_A_BATCH = 1 << 21


@dataclass(frozen=True)
class Context:
    """Cells to count within: the cell of each leaf of one of the ferns that the rows are in."""

    fern: int
    cells: np.ndarray


class Sample:
    def __init__(self, table: EncodedTable, class_factors: np.ndarray) -> None:
        weights = table.target.class_weights
        groups = _class_groups(len(weights))
        self._catalog, self._table, self._groups = table.catalog, table.whole, groups
        self.class_weights = np.bincount(groups, weights)
        self.class_factors = np.bincount(groups, weights * class_factors) / self.class_weights.clip(1)
        # Whole weights are repeated rows. Any others say only how much each row counts: Kish's sample size.
        self.unit = (
            1.0 if table.target.unit == 1 else table.whole.over_rows(squared_weight) / int(weights.sum())
        )
        self.rows = float(weights.sum() / self.unit)

        sizes = field_sizes(table.whole.layout).tolist()
        self.candidates = table.varying_columns()
        self.atoms: list[Atoms] = [
            atoms_of(table, column, size, self.code_counts) for column, size in enumerate(sizes)
        ]
        maps = {column: own.of_code for column, own in enumerate(self.atoms) if own.size < sizes[column]}
        self.tally = Tallies(table.whole.resident(Tally, groups, maps))
        self.sizes = np.array([own.size for own in self.atoms], np.int64)
        self.views = np.full((len(sizes), MOST_VIEWS, self.sizes.max(initial=1)), -1, np.int32)
        for column, own in enumerate(self.atoms):
            self.views[column, : len(own.views)] = 0
            self.views[column, : len(own.views), : own.size] = own.views

    def in_order(self, column: int) -> int:
        """How many of a column's atoms lie in order: none, all, or all but the one for missing values."""
        own = self.atoms[column]
        return own.size - self._catalog.ladder(column).missing if own.ordered else 0

    def as_rows(self, weights: np.ndarray) -> np.ndarray:
        return weights if self.unit == 1 else np.rint(weights / self.unit).astype(np.int64)

    def code_counts(self, column: int) -> np.ndarray:
        """Rows by finest code and class."""
        return self.as_rows(self._table.over_rows(code_counts, self._groups, column))

    def weights(self, context: Context, columns: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Batches of the columns, each with its weights by column, cell, atom and class."""
        each = (
            (int(context.cells.max()) + 1) * int(self.sizes[columns].max(initial=1)) * len(self.class_weights)
        )
        step = max(_COUNTS_A_BATCH // each, 1)
        for start in range(0, len(columns), step):
            batch = columns[start : start + step]
            yield (
                batch,
                self.tally.cell_counts(context.fern, context.cells, batch, int(self.sizes[batch].max())),
            )

    def column_counts(self, context: Context, column: int) -> np.ndarray:
        """Rows by cell, atom and class."""
        return self.as_rows(next(self.weights(context, np.array([column])))[1][0])


def _class_groups(count: int) -> np.ndarray:
    """Too many classes are dealt into groups. What tells classes apart tells random groups of them apart."""
    if count <= MOST_CLASSES:
        return np.arange(count)
    return np.random.RandomState(0).permutation(count) % MOST_CLASSES
