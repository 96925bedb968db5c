"""Blocks whose records have no fields. A record's row number leads to its codes in `SparseCells`."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from roughcut.engine import records as record
from roughcut.engine.blocks import Blocks
from roughcut.engine.protocol import KEEP_UNDECIDED, Fields, Maps
from roughcut.engine.scoring import PAIRS
from roughcut.engine.sparse import kernels
from roughcut.engine.sparse.cells import SparseCells
from roughcut.engine.words import with_words, without_words
from roughcut.entropy import X_LOG_X
from roughcut.parallel import run, spans, task_count

_NO_FIELDS = record.select_fields()
_ENTRY_COST = 8  # Scoring an entry costs about as much as scoring this many cells of records.


class SparseBlocks(Blocks):
    """What is not overridden still works: `records` packs all the fields, at a cost for every cell."""

    def __init__(self, bare: Blocks, cells: SparseCells, layout: np.ndarray) -> None:
        self._bare, self.cells, self.layout = bare.compact(), cells, layout
        self.bounds, self.size, self.in_class_order = self._bare.bounds, bare.size, False

    @classmethod
    def of(cls, heads: np.ndarray, cells: SparseCells, sizes: np.ndarray) -> "SparseBlocks":
        """One block of these records, with fields of so many codes."""
        return cls(Blocks.whole(heads, _NO_FIELDS), cells, record.lay_out(sizes))

    @property
    def heads(self) -> np.ndarray:
        return self._bare.records

    @cached_property
    def records(self) -> np.ndarray:  # type: ignore[override]
        records = np.zeros((len(self.heads), record.width_of(self.layout)), np.int64)
        self.cells.of_rows(self.rows()).pack(records, self.layout[: record.LABEL])
        records[:, : record.HEAD] = self.heads
        return records

    def holding(self, heads: np.ndarray, bounds: np.ndarray | None = None) -> "SparseBlocks":
        return SparseBlocks(self._bare.holding(heads, bounds), self.cells, self.layout)

    def only(self, chosen: np.ndarray | slice) -> "SparseBlocks":
        return SparseBlocks(self._bare.only(chosen), self.cells, self.layout)

    def refine(self, fields: Fields, keep: int = KEEP_UNDECIDED) -> "SparseBlocks":
        return self.refine_by(self.cells, fields, keep) if self.size else self

    def refine_by(self, cells: SparseCells, fields: Fields, keep: int) -> "SparseBlocks":
        """By columns of any cells of the same rows."""
        fields, bare = np.asarray(fields, np.int64), self._bare
        groups = np.zeros(cells.row_count, np.int64)
        kernels.group_rows(cells.starts, cells.rows, cells.codes, fields[fields >= 0], groups)
        split = with_words(bare, [groups[bare.rows()]]).refine([0, *fields[fields < 0]], keep)
        return SparseBlocks(without_words(split, bare), self.cells, self.layout)

    def by_class(self) -> "SparseBlocks":
        return self  # Entries are scored in any order.

    def losses(self, fields: Fields, measure: int) -> np.ndarray:
        return float(self.loss(measure)) + self._changes(fields, measure)[0]

    def splits(self, fields: Fields) -> np.ndarray:
        return self._changes(fields, PAIRS)[1]

    def _changes(self, fields: Fields, measure: int) -> tuple[np.ndarray, np.ndarray]:
        fields, cells, bare = np.asarray(fields, np.int64), self.cells, self._bare
        counts, blocks = bare.class_counts(), np.repeat(np.arange(len(bare.bounds)), bare.sizes())
        keys = counts.by_entry(np.arange(len(bare.bounds))) << 32 | counts.classes
        own = keys.searchsorted(blocks << 32 | record.classes_of(bare.records))
        by_row = np.full((cells.row_count, 3), -1, np.int64)
        by_row[bare.rows()] = np.column_stack([blocks, own, record.weights_of(bare.records)])

        entries, columns = (cells.starts, cells.rows, cells.codes), fields[fields >= 0]
        given = by_row, counts.starts, counts.weights.astype(np.float64), measure, X_LOG_X
        pieces = spans(len(columns), task_count(_ENTRY_COST * len(cells.rows)))
        found = run(kernels.loss_changes, [(*entries, columns[a:b], *given) for a, b in pieces])
        changes, splits = np.zeros(len(fields)), np.zeros(len(fields), bool)
        changes[fields >= 0], splits[fields >= 0] = map(np.concatenate, zip(*found, strict=True))
        return changes, splits

    def with_fields(self, fields: Fields) -> "SparseBlocks":
        fields = np.asarray(fields, np.int64)
        layout = record.lay_out(record.field_sizes(self.layout)[fields])
        return SparseBlocks(self._bare, self.cells.of_columns(fields), layout)

    def recode(self, maps: Maps) -> Blocks:
        narrow = self.with_fields([field for field, _ in maps])
        return Blocks.recode(narrow, [(place, codes) for place, (_, codes) in enumerate(maps)])

    def rows_at(self, rows: Sequence[int], fields: Fields) -> tuple[np.ndarray, np.ndarray]:
        return Blocks.rows_at(self.with_fields(fields), rows, range(len(fields)))

    def with_codes(self, codes: Iterable[np.ndarray], sizes: Sequence[int]) -> "SparseBlocks":
        """Of a whole table, whose records are its rows in order."""
        more = [SparseCells.of_matrix(column[:, np.newaxis]) for column in codes]
        layout = record.lay_out(np.array([*record.field_sizes(self.layout), *sizes], np.int64))
        return SparseBlocks(self._bare, SparseCells.side_by_side([self.cells, *more]), layout)

    def commonest_counts(self, fields: Fields) -> np.ndarray:
        return self.with_fields(fields).cells.commonest_counts()
