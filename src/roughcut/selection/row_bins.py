"""Each row's fine bin in each column: a byte for every cell, or of a sparse table only its entries."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from roughcut.engine import records as record
from roughcut.engine.blocks import Blocks
from roughcut.engine.sparse.blocks import SparseBlocks
from roughcut.parallel import run, spans, task_count
from roughcut.selection import tally_kernels as kernels

# Some columns' fine bin for each code. In the others, the codes are the fine bins.
BinMaps = Mapping[int, np.ndarray]


def row_bins(table: Blocks, maps: BinMaps) -> "DenseBins | SparseBins":
    """Of compact blocks."""
    return SparseBins(table, maps) if isinstance(table, SparseBlocks) else DenseBins(table, maps)


class DenseBins:
    def __init__(self, table: Blocks, maps: BinMaps) -> None:
        records, fields = table.records, table.layout[: record.LABEL]
        self._bins = np.empty((len(fields), table.size), np.uint8)
        pieces = spans(table.size, task_count(self._bins.size))
        run(kernels.unpack, [(records, fields, self._bins, a, b) for a, b in pieces])
        for field, bin_of_code in maps.items():
            self._bins[field] = bin_of_code[record.codes_of(records, table.layout, field)]
        self.nbytes = self._bins.nbytes

    def of(self, columns: np.ndarray, rows: slice = slice(None)) -> np.ndarray:
        """Columns × rows."""
        return self._bins[columns, rows]

    def add_up(
        self, slots: np.ndarray, weights: np.ndarray, stride: int, columns: np.ndarray, sums: np.ndarray
    ) -> None:
        """Add each row's weight to `sums[place, slots[row] + stride × its bin in columns[place]]`."""
        pieces = spans(len(columns), task_count(len(columns) * len(slots)))
        run(
            kernels.add_by_bin,
            [(self._bins, slots, weights, stride, columns[a:b], sums[a:b]) for a, b in pieces],
        )


class SparseBins:
    """The methods are those of `DenseBins`."""

    def __init__(self, table: SparseBlocks, maps: BinMaps) -> None:
        cells = table.cells.of_rows(table.rows())
        usual, bins = cells.usual.copy(), cells.codes.copy()
        for column, bin_of_code in maps.items():
            entries = slice(cells.starts[column], cells.starts[column + 1])
            usual[column], bins[entries] = bin_of_code[usual[column]], bin_of_code[bins[entries]]
        self._cells = replace(cells, usual=usual, codes=bins)
        self.nbytes = 2 * bins.nbytes

    def of(self, columns: np.ndarray, rows: slice = slice(None)) -> np.ndarray:
        cells = self._cells.of_columns(columns)
        start, stop, _ = rows.indices(cells.row_count)
        bins = np.repeat(cells.usual.astype(np.uint8)[:, np.newaxis], stop - start, axis=1)
        inside = (start <= cells.rows) & (cells.rows < stop)
        bins[cells.columns()[inside], cells.rows[inside] - start] = cells.codes[inside]
        return bins

    def add_up(
        self, slots: np.ndarray, weights: np.ndarray, stride: int, columns: np.ndarray, sums: np.ndarray
    ) -> None:
        cells, totals = self._cells, np.zeros(sums.shape[1], np.int64)
        np.add.at(totals, slots, weights)
        given = cells.usual, cells.starts, cells.rows, cells.codes, slots, weights, totals, stride
        pieces = spans(
            len(columns), task_count(sums.size + 4 * len(cells.rows) * len(columns) // len(cells.usual))
        )
        run(kernels.add_entries_by_bin, [(*given, columns[a:b], sums[a:b]) for a, b in pieces])
