"""One column of any table, in the three kinds that roughcut tells apart."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, Literal

import numpy as np

from roughcut.frames.decimals import as_doubles

Kind = Literal["number", "date", "text"]
Value = str | int | float | bool | datetime | None

_EPOCH = datetime(1970, 1, 1)
_MICROSECOND = timedelta(microseconds=1)


@dataclass(frozen=True)
class Column:
    kind: Kind
    data: np.ndarray  # Numbers; microseconds since 1970; or indices into `categories`, -1 for missing.
    gaps: np.ndarray | None = None  # Where whole numbers and dates are missing. Floats use NaN.
    categories: Sequence[Any] = ()
    ordered: bool = False
    loosely_cased: bool = False  # From a file, where `Yes` and `yes` are one value.

    def __len__(self) -> int:
        return len(self.data)

    def missing(self) -> np.ndarray:
        if self.kind == "text":
            return self.data < 0
        if self.data.dtype.kind == "f":
            return np.isnan(self.data)
        return np.zeros(len(self), bool) if self.gaps is None else self.gaps

    def take(self, rows: np.ndarray | slice) -> "Column":
        return replace(self, data=self.data[rows], gaps=None if self.gaps is None else self.gaps[rows])

    def distinct(self) -> tuple[list[Value], np.ndarray]:
        """The values that occur, ascending, and each row's index among them (-1 for missing)."""
        if self.kind == "text":
            used = np.zeros(len(self.categories) + 1, bool)
            used[self.data] = True
            order = np.flatnonzero(used[:-1]).tolist()
            if not self.ordered:
                plain = len(set(map(type, self.categories))) <= 1
                keys = self.categories if plain else [_sort_key(value) for value in self.categories]
                order.sort(key=keys.__getitem__)
            ranks = np.full(len(used), -1, np.int32)
            ranks[order] = np.arange(len(order))
            return [self.categories[index] for index in order], ranks.take(self.data)
        numbers, codes = self._ranked_numbers()
        return python_values(self.kind, numbers), codes

    def ranks(self) -> np.ndarray:
        """The indices of `distinct`, without a Python object for each number."""
        return self.distinct()[1] if self.kind == "text" else self._ranked_numbers()[1]

    def _ranked_numbers(self) -> tuple[np.ndarray, np.ndarray]:
        missing = self.missing()
        if not missing.any():
            return _rank(self.data)
        codes = np.full(len(self), -1, np.int32)
        numbers, codes[~missing] = _rank(self.data[~missing])
        return numbers, codes

    def as_text(self) -> "Column":
        values, codes = self.distinct()
        return Column("text", codes, categories=values)


def _rank(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if numbers.dtype.kind in "iu" and len(numbers):
        lowest = int(numbers.min())
        if (span := int(numbers.max()) - lowest) <= max(len(numbers), 256) and abs(lowest) < 1 << 62:
            offsets = np.subtract(numbers, lowest, dtype=np.int64)
            used = np.zeros(span + 1, bool)
            used[offsets] = True
            return np.flatnonzero(used) + lowest, (used.cumsum(dtype=np.int32) - 1).take(offsets)
    values, codes = np.unique(numbers, return_inverse=True)
    return values, codes.astype(np.int32)


def _sort_key(value: Any) -> tuple[int, Any]:
    return (2, value) if isinstance(value, str) else (1, value) if isinstance(value, datetime) else (0, value)


def python_values(kind: Kind, numbers: np.ndarray) -> list[Any]:
    """Whole numbers come back as ints, since pandas turns them into floats when one is missing."""
    if kind == "date":
        return [to_datetime(number) for number in numbers.tolist()]
    return [_whole(number) for number in numbers.tolist()] if numbers.dtype.kind == "f" else numbers.tolist()


def are_whole(numbers: np.ndarray) -> bool:
    if numbers.dtype.kind != "f":
        return True
    # The first few settle it for nearly every measurement.
    return all((np.isfinite(part) & (part == np.rint(part))).all() for part in (numbers[:64], numbers))


def _whole(number: float) -> int | float:
    return int(number) if abs(number) < 1 << 63 and number.is_integer() else number


def to_datetime(microseconds: int) -> datetime:
    return _EPOCH + timedelta(microseconds=microseconds)


def to_microseconds(moment: datetime) -> int:
    return (moment - _EPOCH) // _MICROSECOND


def plain_value(value: Any) -> Value:
    """Any cell as text, a number, a truth value, a time in UTC or None."""
    if type(value) is str:
        return value
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = value.astype(f"{value.dtype.kind}8[us]")
    if isinstance(value, np.float16 | np.float32):
        value = float(str(value))
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, int):
        return value
    if isinstance(value, float | Decimal):
        if math.isnan(value):
            return None
        return int(value) if math.fabs(value) < 1 << 63 and value == int(value) else float(value)
    if isinstance(value, datetime):
        value = value.astimezone(UTC) if value.tzinfo else value
        return datetime.combine(value.date(), value.time())
    if isinstance(value, date):
        return datetime.combine(value, time())
    if isinstance(value, time):
        value = datetime.combine(_EPOCH, value, None) - _EPOCH
    return _whole(value.total_seconds()) if isinstance(value, timedelta) else str(value)


def text_column(codes: np.ndarray, categories: Sequence[Any], ordered: bool = False) -> Column:
    """A column of categories, which are made plain; that may merge some, or show one to be missing."""
    if set(map(type, categories)) <= {str}:
        return Column("text", codes, categories=categories, ordered=ordered)
    index: dict[Value, int] = {}
    plain = map(plain_value, categories)
    merged = [-1 if value is None else index.setdefault(value, len(index)) for value in plain]
    return Column("text", np.array([*merged, -1], np.int32)[codes], categories=list(index), ordered=ordered)


def inferred(column: Column) -> Column:
    """A text column as numbers or dates, if that is what all its categories are."""
    types = set(map(type, column.categories))
    values = column.categories
    if types == {datetime}:
        moments = np.array([*map(to_microseconds, values), 0], np.int64)
        return Column("date", moments[column.data], column.missing())
    if types == {int} and (numbers := np.array([*values, 0])).dtype.kind in "iu":
        return Column("number", numbers[column.data], column.missing())
    if types == {int, float} or types == {float}:
        return Column("number", np.array([*values, np.nan], np.float64)[column.data])
    return column


def holds_durations(array: Any) -> bool:
    """Whether a 1-D array holds durations or times of day."""
    if array.dtype.kind != "O":
        return array.dtype.kind == "m"
    first = next((cell for cell in array if plain_value(cell) is not None), None)
    return isinstance(first, time | timedelta)


def from_array(array: np.ndarray) -> Column:
    kind = array.dtype.kind
    if kind in "iu":
        return Column("number", array)
    if kind == "f":
        return Column("number", as_doubles(array))
    if kind == "b":
        return Column("text", array.astype(np.int32), categories=[False, True])
    if kind == "M":
        return Column("date", array.astype("M8[us]").view(np.int64), np.isnat(array))
    if kind == "m":
        return Column("number", array / np.timedelta64(1, "s"))
    index: dict[Any, int] = {}
    try:
        codes = [index.setdefault(cell, len(index)) for cell in array.tolist()]
    except TypeError:  # A cell is a list or the like.
        return from_array(np.array([plain_value(cell) for cell in array], object))
    return inferred(text_column(np.array(codes, np.int32), list(index)))


def stacked(top: Column, bottom: Column) -> Column:
    """One column above another of its kind."""
    if top.kind == "text":
        index = {value: code for code, value in enumerate(top.categories)}
        codes = np.array([*(index.setdefault(value, len(index)) for value in bottom.categories), -1])
        data = np.concatenate([top.data, codes[bottom.data]])
        return Column("text", data, categories=list(index), ordered=top.ordered)
    data, gaps = np.concatenate([top.data, bottom.data]), np.concatenate([top.missing(), bottom.missing()])
    if data.dtype.kind == "f":
        return Column(top.kind, np.where(gaps, np.nan, data))
    return Column(top.kind, data, gaps if gaps.any() else None)
