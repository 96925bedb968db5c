"""A table's codes as each column's *usual* code, and an *entry* for every cell that has another."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from roughcut.engine.records import SHIFT, WORD

# A table counts as sparse if it has this many cells in all, and this many for each entry.
FEWEST_CELLS, CELLS_AN_ENTRY = 1 << 23, 32


@dataclass(frozen=True)
class SparseCells:
    """The entries lie by column, and within a column by code."""

    row_count: int
    usual: np.ndarray  # By column.
    starts: np.ndarray  # Each column's first entry, and then the number of entries.
    rows: np.ndarray
    codes: np.ndarray

    @classmethod
    def of(
        cls, row_count: int, usual: np.ndarray, rows: np.ndarray, columns: np.ndarray, codes: np.ndarray
    ) -> "SparseCells":
        """From some cells in any order. Those that are not listed have the usual code."""
        order = np.flatnonzero(codes != usual[columns])
        order = order[np.lexsort([codes[order], columns[order]])]
        starts = columns[order].searchsorted(np.arange(len(usual) + 1))
        return cls(
            row_count, usual.astype(np.int64), starts, *np.array([rows[order], codes[order]], np.int32)
        )

    @classmethod
    def of_matrix(cls, codes: np.ndarray) -> "SparseCells":
        """From rows × columns."""
        usual = np.array([np.bincount(column).argmax() for column in codes.T], np.int64)
        rows, columns = (codes != usual).nonzero()
        return cls.of(len(codes), usual, rows, columns, codes[rows, columns])

    @classmethod
    def side_by_side(cls, parts: Sequence["SparseCells"]) -> "SparseCells":
        usual, rows, codes = (
            np.concatenate([getattr(part, name) for part in parts]) for name in ("usual", "rows", "codes")
        )
        starts = np.concatenate([[0], *(np.diff(part.starts) for part in parts)]).cumsum()
        return cls(parts[0].row_count, usual, starts, rows, codes)

    def columns(self) -> np.ndarray:
        """That of each entry."""
        return np.repeat(np.arange(len(self.usual)), np.diff(self.starts))

    def of_columns(self, columns: np.ndarray) -> "SparseCells":
        lengths = self.starts[columns + 1] - self.starts[columns]
        starts = np.append(0, lengths.cumsum())
        entries = np.arange(starts[-1]) + np.repeat(self.starts[columns] - starts[:-1], lengths)
        return SparseCells(
            self.row_count, self.usual[columns], starts, self.rows[entries], self.codes[entries]
        )

    def of_rows(self, rows: np.ndarray) -> "SparseCells":
        """These different rows, numbered anew from 0."""
        places = np.full(self.row_count, -1, np.int32)
        places[rows] = np.arange(len(rows))
        places = places[self.rows]
        entries = np.flatnonzero(places >= 0)
        starts = entries.searchsorted(self.starts)
        return SparseCells(len(rows), self.usual, starts, places[entries], self.codes[entries])

    def commonest_counts(self) -> np.ndarray:
        """For each column, the rows that have its commonest code, which need not be the usual one."""
        columns, most = self.columns(), self.row_count - np.diff(self.starts)
        firsts = np.flatnonzero(np.diff(columns << 32 | self.codes, prepend=-1))
        np.maximum.at(most, columns[firsts], np.diff(firsts, append=len(columns)))
        return most

    def pack(self, records: np.ndarray, fields: np.ndarray) -> None:
        """Write the codes into empty fields of one record for each row."""
        words, shifts, columns = fields[:, WORD], fields[:, SHIFT], self.columns()
        usual_record = np.zeros(records.shape[1], np.int64)
        np.bitwise_or.at(usual_record, words, self.usual << shifts)
        if len(filled := np.flatnonzero(usual_record)):
            span = slice(filled[0], filled[-1] + 1)
            records[:, span] |= usual_record[span]
        changes = (self.codes ^ self.usual[columns]) << shifts[columns]
        np.bitwise_xor.at(records, (self.rows, words[columns]), changes)
