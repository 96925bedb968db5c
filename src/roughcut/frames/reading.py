"""How a table's cells were read. A model keeps this, so that every later table is read the same way."""

import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from msgspec import Struct, field

from roughcut.frames.column import Column, Value, inferred, text_column
from roughcut.frames.sources import Coded, Source
from roughcut.numerals import parse_number, read_numeral
from roughcut.parallel import spans

FILE_MARKS = ("", "?")  # What every file's reader takes for missing.
_CELLS_A_BATCH = 1 << 22  # A matrix may be a copy, and of a sparse table a far larger one.


class Reading(Struct, frozen=True, kw_only=True):
    from_file: bool = False  # Then blanks round a text do not count, nor does its case unless asked.
    conventions: dict[str, str] = field(default_factory=dict)  # Each column's decimal mark or order of dates.
    spellings: dict[str, dict[str, str]] = field(default_factory=dict)  # By column: as written → as kept.
    durations: list[str] = field(default_factory=list)  # The durations and times of day, held as seconds.
    labels: dict[str, str] = field(
        default_factory=dict
    )  # What a file says that a column is, such as a question.

    @classmethod
    def of(cls, source: Source) -> "Reading":
        read = source.file_table
        if read is None:
            return cls(durations=source.durations())
        return cls(
            from_file=True,
            conventions=dict(read.conventions),
            spellings={name: dict(merged) for name, merged in read.spellings.items()},
            durations=source.durations(),
            labels=dict(read.labels),
        )

    def restricted(self, names: Sequence[str]) -> "Reading":
        """Without the cells and texts of other columns. All conventions stay: they show a new locale."""
        return Reading(
            from_file=self.from_file,
            conventions=self.conventions,
            spellings={name: self.spellings[name] for name in names if name in self.spellings},
            durations=[name for name in names if name in self.durations],
            labels={name: self.labels[name] for name in names if name in self.labels},
        )

    def applied(self, name: str, column: Column, marks: Sequence[str], known: Collection[Value]) -> Column:
        """A column of any table, as if it had come the way that the training table did.

        The `known` values are those of the training table, which a typed file may have left untidy.
        """
        if self.from_file and column.kind == "text":
            merged, comma = self.spellings.get(name, {}), self.conventions.get(name) == ","

            def tidied(text: str) -> str:
                text = unicodedata.normalize("NFC", text.strip())
                numeral = read_numeral(text) if comma and text not in marks else None
                return (numeral and numeral.by_comma) or merged.get(text, text)

            texts = [
                tidied(value) if isinstance(value, str) and value not in known else value
                for value in column.categories
            ]
            column, marks = (
                replace(column, categories=texts),
                [*marks, *(mark for mark in FILE_MARKS if mark not in known)],
            )
        return without_marks(column, marks)


def numbers_among(marks: Sequence[str]) -> list[int | float]:
    return [number for number in map(parse_number, marks) if number is not None]


def without_marks(column: Column, marks: Sequence[str]) -> Column:
    """The column with missing values in place of these marks, whether it holds them as text or as numbers."""
    if not marks or column.kind == "date":
        return column
    numbers = numbers_among(marks)
    if column.kind == "number":
        if not (marked := np.isin(column.data, numbers)).any():
            return column
        if column.data.dtype.kind == "f":
            return replace(column, data=np.where(marked, np.nan, column.data))
        return replace(column, gaps=marked | column.missing())
    absent = {*marks, *numbers}
    values = [
        None if value in absent and not isinstance(value, bool) else value for value in column.categories
    ]
    # The None at the end has repeated values merged, even if all the others are text.
    cleaned = text_column(column.data, [*values, None], column.ordered)
    return replace(cleaned, loosely_cased=column.loosely_cased)


class WithoutMarks(Source):
    """A frame or array in which some values mean "missing", as they would in a file."""

    def __init__(self, source: Source, marks: Sequence[str]) -> None:
        self._source, self._marks = source, marks
        self.native, self.names, self.rows = source.native, source.names, source.rows
        self.is_array, self.may_change, self.file_table = (
            source.is_array,
            source.may_change,
            source.file_table,
        )
        self.loosely_cased = source.loosely_cased
        self.declared_target, self.declared_ignored = source.declared_target, source.declared_ignored

    def column(self, position: int) -> Column:
        column = self._source.column(position)
        cleaned = without_marks(column, self._marks)
        # Numbers may have been text only because of a mark such as "n/a" among them.
        mixed = column.kind == "text" and len(set(map(type, column.categories))) > 1
        return inferred(cleaned) if mixed else cleaned

    def number_types(self) -> Sequence[Any]:
        """A column that holds a mark has to be taken by itself."""
        types, numbers = list(self._source.number_types()), numbers_among(self._marks)
        for dtype in set(types) - {None} if numbers else ():
            positions = [position for position, other in enumerate(types) if other == dtype]
            for a, b in spans(len(positions), self.rows * len(positions) // _CELLS_A_BATCH):
                marked = np.isin(self.matrix(positions[a:b]), numbers).any(axis=0)
                for position in np.compress(marked, positions[a:b]):
                    types[position] = None
        return types

    def matrix(self, positions: Sequence[int], rows: slice = slice(None)) -> np.ndarray:
        return self._source.matrix(positions, rows)

    def sparse(self, positions: Sequence[int]) -> Any:
        return self._source.sparse(positions)

    def text_types(self, positions: Sequence[int]) -> Sequence[Any]:
        return self._source.text_types(positions)

    def texts(self, positions: Sequence[int]) -> Column | None:
        stacked = self._source.texts(positions)
        return stacked and without_marks(stacked, self._marks)

    def durations(self) -> list[str]:
        return self._source.durations()

    def take(self, rows: np.ndarray) -> "WithoutMarks":
        return WithoutMarks(self._source.take(rows), self._marks)

    def select(self, positions: Sequence[int]) -> Any:
        return self._source.select(positions)

    def like(self, columns: Mapping[str, Coded], carried: Sequence[int] = ()) -> Any:
        return self._source.like(columns, carried)
