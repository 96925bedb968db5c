"""The raw values behind a table's binned columns, and the granules and the core that they make.

A column's ladder codes are as good as its raw values unless it is binned.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from roughcut.engine.blocks import Blocks
from roughcut.engine.criterion import Criterion
from roughcut.engine.granules import Granules, MemoryGranules
from roughcut.engine.halving import core_of, needed
from roughcut.engine.protocol import KEEP_TWINS, KEEP_UNDECIDED, Fields, Pair
from roughcut.engine.records import NOTHING, field_sizes, rows_of, varying_fields
from roughcut.engine.sparse.blocks import SparseBlocks
from roughcut.engine.words import with_codes, with_words, without_words
from roughcut.frames.column import Column
from roughcut.scales.encoded import LazyCuts
from roughcut.scales.ladders import CutLadder, GroupLadder, Ladder

_WORDS_AT_ONCE = 4

# From a share of the records and some columns: each column's values for those records.
Reader = Callable[[Blocks, Sequence[int]], Iterator[Column]]


class RawValues(Protocol):
    """In memory the values stay where the user has them. On Dask each record carries its own."""

    @property
    def types(self) -> Mapping[int, np.dtype]:
        """The columns whose codes hide their values, each with the 64-bit type that holds those exactly."""

    @property
    def granules(self) -> Granules:
        """Those of the raw values. The first fields of their table are the encoded table's."""

    @property
    def read(self) -> Reader:
        """For the records of those granules. Ordered text comes as its ranks."""

    def mixed_weight(self) -> int:
        """That of the rows in granules of several classes."""

    def core(self, criterion: Criterion) -> dict[int, Pair]:
        """The columns that all the others, at their raw values, cannot do without."""

    def granules_of(self, remade: Callable[[Blocks], Blocks]) -> Granules:
        """The same granules, with other codes in the encoded table's fields."""


def as_numbers(column: Column, ladder: Ladder | LazyCuts) -> Column:
    """A column of a table as what is cut: itself, or its ranks if it is ordered text."""
    if not isinstance(ladder, GroupLadder):
        return column
    ranks = ladder.find(column)
    return Column("number", ranks, ranks == len(ladder.values))


def exact_type(column: Column) -> np.dtype:
    """Floats wherever they are exact, so that it does not matter how a frame stores whole numbers."""
    data = column.data
    if data.dtype.kind == "f" or not len(data) or max(int(data.max()), -int(data.min())) < 2**53:
        return np.dtype(np.float64)
    return np.dtype(np.uint64 if data.dtype.kind == "u" else np.int64)


def to_words(column: Column, dtype: np.dtype) -> np.ndarray:
    """Words that are equal where the values are. Viewed as `dtype` they sort as those do, missing last."""
    if dtype.kind == "f":
        # No finite cut lies above the greatest float, so infinity counts as that. Adding 0 turns -0 into 0.
        values = np.minimum(column.data, np.finfo(np.float64).max, dtype=np.float64) + 0.0
    else:
        with np.errstate(invalid="ignore"):
            values = np.minimum(column.data.astype(dtype), _missing(dtype) - 1)
    if column.gaps is not None or column.data.dtype.kind == "f":
        values[column.missing()] = _missing(dtype)
    return values.view(np.int64)


def from_words(words: np.ndarray, dtype: np.dtype, kind: str) -> Column:
    values = np.ascontiguousarray(words).view(dtype)
    return Column(kind, values, None if dtype.kind == "f" else values == _missing(dtype))  # type: ignore[arg-type]


def _missing(dtype: np.dtype) -> float:
    return np.nan if dtype.kind == "f" else np.iinfo(dtype).max


def encoded_anew(ladders: Mapping[int, Ladder], read: Reader, share: Blocks) -> Blocks:
    """The records with these columns' fields on other ladders."""
    fields = np.arange(len(field_sizes(share.layout)))
    fields[list(ladders)] = len(fields) + np.arange(len(ladders))
    codes = map(_codes, ladders.values(), read(share, list(ladders)))
    add = SparseBlocks.with_codes if isinstance(share, SparseBlocks) else with_codes
    return add(share, codes, [ladder.size for ladder in ladders.values()]).with_fields(fields)  # type: ignore[arg-type]


def _codes(ladder: Ladder, numbers: Column) -> np.ndarray:
    if isinstance(ladder, CutLadder):
        return ladder.encode(numbers, "")
    return np.array(ladder.groupings[-1].codes)[
        np.where(numbers.missing(), -1, numbers.data).astype(np.int64)
    ]


class MemoryValues:
    """Values are looked at only for rows that agree on the ladders' codes, which are usually few."""

    def __init__(
        self, binned: MemoryGranules, values_of: Callable[[int], Column], types: Mapping[int, np.dtype]
    ) -> None:
        self._binned, self._values_of, self.types = binned, values_of, types

    def read(self, share: Blocks, columns: Sequence[int]) -> Iterator[Column]:
        rows = rows_of(share.heads)
        return (self._values_of(column).take(rows) for column in columns)

    def refine(self, blocks: Blocks, columns: Fields, keep: int = KEEP_UNDECIDED) -> Blocks:
        """Split every block by these columns' raw values."""
        return self._by_values(blocks.refine(columns, keep), np.asarray(columns).tolist(), keep)

    def _by_values(self, blocks: Blocks, columns: Sequence[int], keep: int) -> Blocks:
        hidden = [column for column in columns if column in self.types] if blocks.size else []
        for first in range(0, len(hidden), _WORDS_AT_ONCE):
            if not (blocks := blocks.compact()).size:
                break
            batch = hidden[first : first + _WORDS_AT_ONCE]
            wider = with_words(
                blocks, [*map(to_words, self.read(blocks, batch), (self.types[at] for at in batch))]
            )
            words = len(self._binned.fields) + np.arange(len(batch))
            blocks = without_words(wider.refine(words, keep), blocks)
        return blocks

    @cached_property
    def granules(self) -> MemoryGranules:
        binned = self._binned
        if not self.types:
            return binned
        twins = self._by_values(binned.twins, list(self.types), KEEP_TWINS)
        return MemoryGranules(binned.table, binned.class_count, twins=twins)

    def mixed_weight(self) -> int:
        mixed = self._by_values(self._binned.mixed, list(self.types), KEEP_UNDECIDED)
        return int(mixed.class_weights(self._binned.class_count).sum())

    def core(self, criterion: Criterion) -> dict[int, Pair]:
        root = _ByValue(criterion.root, self)  # type: ignore[arg-type]
        return core_of(root, root, self._varying())

    def deciding(self, blocks: Blocks) -> list[int]:
        """Columns whose raw values decide these blocks, with none to spare."""
        root, columns = _ByValue(blocks, self), self._varying()
        return [int(columns[at]) for at, _ in needed(root, root, columns, np.full(len(columns), NOTHING))]

    def _varying(self) -> np.ndarray:
        return np.union1d(varying_fields(self._binned.table.layout), list(self.types)).astype(np.int64)

    def granules_of(self, remade: Callable[[Blocks], Blocks]) -> MemoryGranules:
        old, table = self.granules, remade(self._binned.table)
        twins = table.holding(table.heads.take(old.twins.rows(), axis=0), old.twins.bounds)
        return MemoryGranules(table, old.class_count, old.totals, twins)


@dataclass(frozen=True)
class _ByValue:
    """Blocks, and the goal of deciding them, with each field standing for its column's raw values."""

    blocks: Blocks
    values: MemoryValues

    @property
    def size(self) -> int:
        return self.blocks.size

    @property
    def root(self) -> "_ByValue":
        return self

    def met(self, blocks: "_ByValue") -> bool:
        return not blocks.size

    def conflict(self) -> Pair | None:
        return self.blocks.conflict()

    def refine(self, columns: Fields) -> "_ByValue":
        return _ByValue(self.values.refine(self.blocks, columns), self.values)
