"""Columns as finest codes. Their ladders are spelled out only on request: a wide table keeps few of them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from typing import Any, Literal

import numpy as np
from msgspec.structs import replace

from roughcut.frames.column import Column, Kind, are_whole, stacked
from roughcut.scales.ladders import CutLadder, GroupLadder, Ladder


@dataclass(frozen=True)
class LazyCuts:
    """What is known of a `CutLadder` before its cuts are rounded, which is slow for thousands of columns."""

    kind: Literal["number", "date"]
    missing: bool
    depths: np.ndarray
    make: Callable[[], CutLadder]


@dataclass(frozen=True)
class Scaled:
    """A column's ladder, and the way back from its codes to its values."""

    outline: Ladder | LazyCuts
    by_code: Column | None = None  # If each finest code stands for one value: those values.
    pieces: tuple[Column, ...] = ()  # Otherwise each row's value, in one piece for each batch of rows added.
    ends: tuple[Any, Any] | None = None  # What `extent` gives, if the values are not in memory.
    expand: Callable[[], Column] | None = None  # Each row's value, if `pieces` have only those that occur.

    @cached_property
    def ladder(self) -> Ladder:
        ladder = self.outline.make() if isinstance(self.outline, LazyCuts) else self.outline
        if isinstance(ladder, CutLadder) and ladder.kind == "number" and (numbers := self._numbers()):
            return replace(ladder, whole=all(map(are_whole, numbers)))
        return ladder

    def extent(self) -> tuple[Any, Any] | None:
        """The least and the greatest finite value of a column that is cut, if it has any."""
        if isinstance(self.outline, GroupLadder):
            return None
        finite = [found for numbers in self._numbers() if len(found := numbers[np.isfinite(numbers)])]
        if not finite:
            return self.ends
        return min(found.min().item() for found in finite), max(found.max().item() for found in finite)

    def _numbers(self) -> list[np.ndarray]:
        columns = self.pieces if self.by_code is None else [self.by_code]
        return [column.data[~column.missing()] for column in columns]

    @property
    def ordered(self) -> bool:
        return not isinstance(self.outline, GroupLadder) or self.outline.ordered

    def original(self, codes: Callable[[], np.ndarray]) -> Column:
        if self.by_code is not None:
            return self.by_code.take(codes())
        return self.expand() if self.expand else reduce(stacked, self.pieces)


@dataclass(frozen=True)
class Encoded:
    """One or more columns."""

    codes: np.ndarray  # Rows × columns; bytes where they fit.
    sizes: np.ndarray  # How many codes each has.
    heights: np.ndarray
    binned: np.ndarray  # Whether some of its codes stand for several values.
    scaled: Callable[[int], Scaled]  # From a column's place here. No lambda: systems get pickled.

    @classmethod
    def one(
        cls, codes: np.ndarray, size: int, height: int, binned: bool, scaled: Callable[[int], Scaled]
    ) -> "Encoded":
        codes = codes.astype(np.uint8 if size <= 256 else np.int32, copy=False)[:, np.newaxis]
        return cls(codes, np.array([max(size, 1)]), np.array([height]), np.array([binned]), scaled)


def _constant(scaled: Scaled, _: int) -> Scaled:
    return scaled


def values_column(ladder: GroupLadder) -> Column:
    codes = np.arange(len(ladder.values) + 1)
    codes[-1] = -1
    return Column("text", codes, categories=ladder.values, ordered=ladder.ordered)


def encode_values(column: Column) -> Encoded:
    """One scale: the column's values."""
    values, codes = column.distinct()
    missing = bool(len(codes) and codes.min() < 0)
    if missing:
        codes[codes < 0] = len(values)
    scaled = partial(_scaled_values, column.kind, values, missing, column.ordered)
    return Encoded.one(codes, len(values) + missing, 1, False, scaled)


def _scaled_values(kind: Kind, values: list, missing: bool, ordered: bool, _: int = 0) -> Scaled:
    """The ladder has no use for an order, but the column that comes back from it keeps one."""
    ladder = GroupLadder.of(kind, values, missing)
    return Scaled(ladder, by_code=values_column(replace(ladder, ordered=ordered)))


def scaled_values(ladder: GroupLadder) -> Scaled:
    return Scaled(ladder, by_code=values_column(ladder))


def encode_with(ladder: Ladder, column: Column, name: str) -> Encoded | None:
    """The column on a ladder that exists already; None if it has a category that the ladder lacks."""
    codes = ladder.encode(column, name)
    if codes.min() < 0:
        return None
    ladder = replace(ladder, missing=bool(column.missing().any()))
    if isinstance(ladder, GroupLadder) and ladder.size - ladder.missing == len(ladder.values):
        scaled = scaled_values(ladder)
    else:
        scaled = Scaled(ladder, pieces=(column.take(np.arange(len(column))),))
    return Encoded.one(codes, ladder.size, ladder.height, scaled.by_code is None, partial(_constant, scaled))
