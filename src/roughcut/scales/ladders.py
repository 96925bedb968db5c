"""A column's nested scales. Scale 1 is the coarsest.

At every scale the codes count from 0, the last one means "missing", and -1 means "never seen".
These classes are also the model file's format for ladders.
"""

import math
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from itertools import pairwise, starmap
from typing import Any, Literal, NamedTuple

import numpy as np
from msgspec import Struct, field
from msgspec.structs import astuple

from roughcut.frames.column import Column, Kind, Value, plain_value, to_datetime
from roughcut.scales.spelling import MISSING, as_kind, find_values, spell, unique_labels

UNSEEN_CODE = -1


class Scale(Struct, omit_defaults=True, eq=False):
    """One step of a ladder. Numbers and dates have `cuts`, other columns have `groups`."""

    scale: int
    of: int
    cuts: list[Any] | None = None
    groups: dict[str, list[Any]] | None = None
    witnesses: list[list[int]] | None = (
        None  # For each cut that a search placed, two rows that only it parts.
    )

    def __eq__(self, other: object) -> bool:
        """Witnesses are proof of a scale and no part of it: other rows would serve as well."""
        return isinstance(other, Scale) and astuple(self)[:4] == astuple(other)[:4]


class Bound(NamedTuple):
    """A cut as it is written."""

    value: Any
    upper: bool  # True if the value itself lies below the cut: `≤ value` and `> value`.

    @property
    def below(self) -> str:
        return f"{'≤' if self.upper else '<'} {spell(self.value)}"

    @property
    def above(self) -> str:
        return f"{'>' if self.upper else '≥'} {spell(self.value)}"


def just_above(kind: Kind, value: int | float) -> int | float:
    """The cut for which `value` is the last number, or microsecond, below."""
    return (
        int(value) + 1
        if kind == "date" or (abs(value) >= 2**52 and type(value) is int)
        else math.nextafter(value, math.inf)
    )


class CutLadder(Struct, frozen=True, dict=True, tag="cuts"):
    """Bins of numbers or dates. A bin includes its lower end."""

    kind: Literal["number", "date"]
    cuts: list[int | float]  # Ascending; dates are microseconds since 1970.
    depths: list[int]  # The coarsest scale that has each cut.
    missing: bool  # Whether the table had missing values.
    whole: bool = False  # Whether it had only whole numbers, so that a bin can be called `4` or `1–3`.
    upper: list[int | float] = field(default_factory=list)  # The cuts that come from `just_above`.

    @cached_property
    def height(self) -> int:
        return max(self.depths, default=1)

    @property
    def size(self) -> int:
        """The number of finest codes that the table can have used."""
        return len(self.cuts) + 1 + self.missing

    def check(self) -> None:
        if not all(map(math.isfinite, self.cuts)) or any(a >= b for a, b in pairwise(self.cuts)):
            raise ValueError("its cuts do not ascend")
        if len(self.depths) != len(self.cuts) or sorted(set(self.depths)) != [
            *range(1, len(set(self.depths)) + 1)
        ]:
            raise ValueError("its depths do not fit its cuts")

    def cuts_at(self, scale: int) -> list[Any]:
        cuts = [cut for cut, depth in zip(self.cuts, self.depths, strict=True) if depth <= scale]
        return [to_datetime(int(cut)) for cut in cuts] if self.kind == "date" else cuts

    def parents(self, scale: int) -> np.ndarray:
        """Each finest code's code at this scale."""
        codes = [0]
        for depth in self.depths:
            codes.append(codes[-1] + (depth <= scale))
        return np.array([*codes, codes[-1] + 1], np.int64)

    def bounds_at(self, scale: int) -> list[Bound]:
        bounds, upper = [], set(self.upper)
        for cut in (cut for cut, depth in zip(self.cuts, self.depths, strict=True) if depth <= scale):
            value: Any = cut
            if cut in upper:
                value = cut - 1 if isinstance(cut, int) else plain_value(math.nextafter(cut, -math.inf))
            bounds.append(Bound(to_datetime(int(value)) if self.kind == "date" else value, cut in upper))
        return bounds

    def whole_range(self, low: Bound, high: Bound) -> tuple[int, int] | None:
        """The first and last number between two cuts, if the column holds whole numbers and any fits."""
        if not self.whole or self.kind == "date":
            return None
        first, stop = (
            math.floor(end.value) + 1 if end.upper else math.ceil(end.value) for end in (low, high)
        )
        return (first, stop - 1) if first < stop else None

    def labels(self, scale: int) -> list[str]:
        if not (bounds := self.bounds_at(scale)):
            return [f"any {self.kind}", MISSING]
        return [bounds[0].below, *starmap(self._between, pairwise(bounds)), bounds[-1].above, MISSING]

    def _between(self, low: Bound, high: Bound) -> str:
        if low.value == high.value:
            return spell(low.value)
        if ends := self.whole_range(low, high):
            return (
                str(ends[0])
                if ends[0] == ends[1]
                else ("{}–{}" if ends[0] >= 0 else "{} to {}").format(*ends)
            )
        return f"{low.above.removeprefix('≥ ')} to {high.below}"

    def describe(self, scale: int) -> Scale:
        return Scale(scale, self.height, cuts=self.cuts_at(scale))

    def encode(self, column: Column, name: str, dtype: type = np.int32) -> np.ndarray:
        """The column's finest codes."""
        column = as_kind(column, self.kind, name)
        data = np.ascontiguousarray(column.data)
        below, thresholds = self._thresholds(data.dtype)
        if len(thresholds) > 32:
            codes: np.ndarray = np.searchsorted(thresholds, data, side="right").astype(dtype) + below
        else:  # A few comparisons vectorise, and a binary search does not.
            passed = np.zeros(len(data), np.int8)
            for threshold in thresholds:
                passed += (data >= threshold).view(np.int8)
            codes = np.add(passed, below, dtype=dtype)
        if column.gaps is not None or data.dtype.kind == "f":
            codes[column.missing()] = len(self.cuts) + 1
        return codes

    def _thresholds(self, dtype: np.dtype) -> tuple[int, np.ndarray]:
        """The least number of this type that reaches each cut, after the count of cuts that all reach."""
        if dtype.kind == "f":
            rounded = [cut if float(cut) >= cut else math.nextafter(cut, math.inf) for cut in self.cuts]
            return 0, np.array(rounded, np.float64)
        whole, limits = [math.ceil(cut) for cut in self.cuts], np.iinfo(dtype)
        inside = [cut for cut in whole if limits.min < cut <= limits.max]
        return sum(cut <= limits.min for cut in whole), np.array(inside, dtype)


class Spelled(Struct, frozen=True):
    """A value that JSON has no type for."""

    type: Literal["date", "number"]
    text: str


Stored = str | bool | int | float | Spelled


def to_stored(value: Any) -> Stored:
    if isinstance(value, datetime):
        return Spelled("date", spell(value))
    return Spelled("number", spell(value)) if isinstance(value, float) and math.isinf(value) else value


def from_stored(value: Stored) -> Value:
    if not isinstance(value, Spelled):
        return value
    return datetime.fromisoformat(value.text) if value.type == "date" else float(value.text)


def _are_plain(values: Sequence[Any]) -> bool:
    """Whether they are stored and spelled as they are, which saves a call for each of very many."""
    return set(map(type, values)) <= {str, int, bool}


class Grouping(Struct, frozen=True):
    """One scale of a `GroupLadder`. Both lists end with the entry for missing values."""

    labels: list[str]
    codes: list[int]  # For each value.


class GroupLadder(Struct, frozen=True, dict=True, tag="groups", rename={"stored": "values"}):
    """Groups of categories."""

    kind: Kind  # Of the column, which may be numbers that are taken as categories.
    stored: list[Stored]
    levels: list[Grouping]  # Coarsest first. None at all means one scale: the values.
    missing: bool
    ordered: bool = False
    roots: list[str] = field(
        default_factory=list
    )  # A hierarchy's levels of one value, which new rows may split.

    @classmethod
    def of(
        cls,
        kind: Kind,
        values: Sequence[Value],
        missing: bool,
        levels: Sequence[Grouping] = (),
        ordered: bool = False,
    ) -> "GroupLadder":
        stored: list[Any] = list(values if _are_plain(values) else map(to_stored, values))
        return cls(kind, stored, list(levels), missing, ordered)

    @cached_property
    def values(self) -> list[Value]:
        stored: list[Any] = self.stored
        return list(stored if _are_plain(stored) else map(from_stored, stored))

    @cached_property
    def groupings(self) -> list[Grouping]:
        if self.levels:
            return self.levels
        labels = unique_labels([*map(str if _are_plain(self.values) else spell, self.values), MISSING])
        return [Grouping(labels, list(range(len(labels))))]

    @property
    def height(self) -> int:
        return max(len(self.levels), 1)

    @property
    def size(self) -> int:
        return (len(self.levels[-1].labels) - 1 if self.levels else len(self.stored)) + self.missing

    def check(self) -> None:
        if len(set(self.values)) < len(self.values):
            raise ValueError("a value repeats")
        for level in self.levels:
            if len(level.codes) != len(self.values) + 1 or len(set(level.labels)) < len(level.labels):
                raise ValueError("a level does not fit its values")
            if not all(0 <= code < len(level.labels) for code in level.codes):
                raise ValueError("a code has no label")
        for coarse, fine in pairwise(self.levels):
            if len(set(zip(fine.codes, coarse.codes, strict=True))) > len(set(fine.codes)):
                raise ValueError("its levels do not nest")

    def parents(self, scale: int) -> np.ndarray:
        if not self.levels:
            return np.arange(len(self.stored) + 1)
        parents = np.zeros(len(self.levels[-1].labels), np.int64)
        parents[self.levels[-1].codes] = self.levels[scale - 1].codes
        return parents

    def labels(self, scale: int) -> list[str]:
        return self.groupings[scale - 1].labels

    def describe(self, scale: int) -> Scale:
        level = self.groupings[scale - 1]
        values = [*self.values, None] if self.missing else self.values
        groups: dict[str, list[Value]] = {}
        for value, code in zip(values, level.codes, strict=False):
            groups.setdefault(level.labels[code], []).append(value)
        return Scale(scale, self.height, groups=groups)

    def find(self, column: Column) -> np.ndarray:
        """Each row's index in `values`: one past the last if it is missing, -1 if it was never seen."""
        if column.kind == "text":
            values, codes = column.categories, column.data
        else:
            values, codes = column.distinct()
        found = find_values(values, self.values, column.loosely_cased)
        return np.array([*found, len(self.stored)], np.int32).take(codes)

    def encode(self, column: Column, name: str) -> np.ndarray:
        found = self.find(column)
        return np.array([*self.levels[-1].codes, UNSEEN_CODE], np.int32).take(found) if self.levels else found


Ladder = CutLadder | GroupLadder


def codes_at(ladder: Ladder, finest: np.ndarray, scale: int) -> np.ndarray:
    """Finest codes as codes of this scale."""
    if scale == ladder.height:
        return finest
    return np.append(ladder.parents(scale), UNSEEN_CODE).astype(np.int32).take(finest)


def used_labels(ladder: Ladder, scale: int) -> list[str]:
    """The labels of a scale, with the one for missing values only if the table had some."""
    labels = ladder.labels(scale)
    return labels[: int(ladder.parents(scale)[: max(ladder.size, 1)].max()) + 1]


def ordered_ladder(values: Sequence[Value], ranks: CutLadder) -> GroupLadder:
    """The ladder of ordered categories, from that of their ranks."""
    levels = []
    for scale in range(1, ranks.height + 1):
        edges = [0, *ranks.cuts_at(scale), len(values)]
        labels = [
            spell(values[a]) if b - a == 1 else f"{spell(values[a])} to {spell(values[b - 1])}"
            for a, b in pairwise(edges)
        ]
        codes = np.repeat(np.arange(len(labels)), np.diff(edges)).tolist()
        levels.append(Grouping(unique_labels([*labels, MISSING]), [*codes, len(labels)]))
    return GroupLadder.of("text", values, ranks.missing, levels, ordered=True)
