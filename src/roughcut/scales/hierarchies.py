"""Ladders that users bring: ARX's tables of values, nested cuts, and orders of categories."""

import math
import os
from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import pairwise
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from roughcut.errors import RoughcutError
from roughcut.frames.adapting import as_source
from roughcut.frames.column import Column, Kind, Value, plain_value, to_microseconds
from roughcut.frames.sources import library_of
from roughcut.scales.ladders import CutLadder, Grouping, GroupLadder, Ladder
from roughcut.scales.spelling import MISSING, find_values, spell, unique_labels, unspell

Path = Sequence[Value]


class Hierarchy(Struct, frozen=True, omit_defaults=True):
    """A user's hierarchy as plain data, so that a model holds it and needs no file."""

    rows: list[list[str | None]] = []
    cuts: list[list[int | float]] | None = None  # Coarsest first.


def read_hierarchy(name: str, given: Any) -> Hierarchy:
    if isinstance(given, Hierarchy):
        return given
    if isinstance(given, str | os.PathLike):
        from roughcut.files.reading import read_cells

        rows: list[Any] = read_cells(given)
    elif library_of(given) or isinstance(given, np.ndarray):
        source = as_source(given)
        rows = list(zip(*(_cells(source.column(at)) for at in range(len(source.names))), strict=True))
    else:
        try:
            rows = [[plain_value(cell) for cell in row] for row in given if not isinstance(row, str)]
        except TypeError:
            rows = []
        if rows and not any(isinstance(cell, str | None) for row in rows for cell in row):
            return Hierarchy(cuts=_nested_cuts(name, rows))
    if not rows:
        raise RoughcutError(
            f"The hierarchy of {name!r} must be a file or a frame with a row for each value, "
            "or lists of cuts such as [[40], [20, 40, 60]]."
        )
    return Hierarchy([[None if cell is None else spell(cell) for cell in row] for row in rows])


def _cells(column: Column) -> list[Value]:
    values, codes = column.distinct()
    values.append(None)
    return [values[code] for code in codes.tolist()]


def as_cuts(values: Iterable[Any], owner: str) -> list[int | float]:
    """Finite numbers or dates as ascending cuts."""
    cuts: list[int | float] = []
    for value in map(unspell, map(plain_value, values)):
        if isinstance(value, datetime):
            cuts.append(to_microseconds(value))
        elif isinstance(value, int | float) and math.isfinite(value):
            cuts.append(value)
        else:
            raise RoughcutError(f"The cuts of {owner} must be finite numbers or dates, not {value!r}.")
    return sorted(set(cuts))


def _nested_cuts(name: str, levels: list[list[Any]]) -> list[list[int | float]]:
    cuts = [as_cuts(level, repr(name)) for level in levels]
    for level, (coarse, fine) in enumerate(pairwise(cuts), 1):
        if lost := sorted(set(coarse) - set(fine)):
            raise RoughcutError(
                f"The cuts of {name!r} do not nest: {lost[0]} is in list {level} but not in the next. "
                "Give the coarsest list first, and repeat its cuts in each finer one."
            )
    return cuts


def ladder_of(name: str, hierarchy: Hierarchy, column: Column) -> Ladder:
    """The hierarchy as this column's ladder, with its values in the column's own type and spelling."""
    if hierarchy.cuts is not None:
        if column.kind == "text":
            raise RoughcutError(f"Column {name!r} holds text, so its hierarchy must list values, not cuts.")
        depth_of: dict[int | float, int] = {}
        for cuts in hierarchy.cuts:
            depth = max(depth_of.values(), default=0) + 1
            depth_of = {cut: depth_of.get(cut, depth) for cut in cuts}
        return CutLadder(column.kind, list(depth_of), list(depth_of.values()), missing=False)

    values, _ = column.distinct()
    leaves = list(dict.fromkeys(row[0] for row in hierarchy.rows if row[0] is not None))
    as_in_column: dict[Value, Value] = {
        leaf: leaf if column.kind == "text" else unspell(leaf) for leaf in leaves
    }
    for value, found in zip(values, find_values(values, leaves, column.loosely_cased), strict=True):
        if found >= 0:
            as_in_column[leaves[found]] = value
    listed = set(as_in_column.values())
    if lacking := [value for value in values if value not in listed]:
        raise RoughcutError(f"The hierarchy of {name!r} lacks the value {spell(lacking[0])!r}.")
    if "?" not in values:
        as_in_column["?"] = None
    height = max(_length(row) for row in hierarchy.rows)
    for row in hierarchy.rows:
        if len(row) < height or None in row[1:height]:
            raise RoughcutError(
                f"In the hierarchy of {name!r}, the row of {spell(row[0])!r} has an empty level. "
                f"Each row needs {height} cells; repeat a value to carry it up."
            )
    return ladder_of_paths(
        name, column.kind, [(as_in_column.get(row[0]), *row[1:height]) for row in hierarchy.rows]
    )


def _length(row: list[str | None]) -> int:
    return max((place + 1 for place, cell in enumerate(row) if cell is not None), default=1)


def distinct_rows(columns: Sequence[Column]) -> list[Column]:
    """Each combination of values once, in order, leaving out those whose first is missing."""
    present = np.flatnonzero(~columns[0].missing())
    keys = np.zeros(len(present), np.int64)
    for part in columns:
        values, codes = part.take(present).distinct()
        keys = np.unique(keys * (len(values) + 1) + codes + 1, return_inverse=True)[1]
    examples = present[np.unique(keys, return_index=True)[1]]
    return [part.take(examples) for part in columns]


def ladder_of_columns(
    name: str, column: Column, coarser: Sequence[Column], before: GroupLadder | None = None
) -> GroupLadder:
    """The ladder that other columns of the table spell out, finest first, added to that of earlier rows."""
    cells = zip(*map(_cells, distinct_rows([column, *coarser])), strict=True)
    paths: list[Path] = [(value, *map(spell, ancestors)) for value, *ancestors in cells]
    if before is None:
        return ladder_of_paths(name, column.kind, paths)
    ancestry = [[level.labels[code] for code in level.codes] for level in reversed(before.levels[:-1])]
    ancestry += [[label] * len(before.values) for label in before.roots]
    return ladder_of_paths(name, before.kind, [*zip(before.values, *ancestry, strict=False), *paths])


def ladder_of_paths(name: str, kind: Kind, paths: Sequence[Path]) -> GroupLadder:
    """Each path is a value and then its ancestors. A path from None gives missing values a parent."""
    height = len(paths[0]) if paths else 1
    for level in range(height - 1):
        parents: dict[Value, Value] = {}
        for path in paths:
            if parents.setdefault(path[level], path[level + 1]) != path[level + 1]:
                raise RoughcutError(
                    f"In the hierarchy of {name!r}, {spell(path[level])!r} has two parents: "
                    f"{spell(parents[path[level]])!r} and {spell(path[level + 1])!r}."
                )
    by_value = {path[0]: path for path in paths}
    of_missing = by_value.pop(None, None)
    levels: list[Grouping] = []
    roots: list[str] = []
    for level in reversed(range(height)):
        groups: dict[Value, int] = {}
        codes = [groups.setdefault(path[level], len(groups)) for path in by_value.values()]
        codes.append(groups.get(of_missing[level], len(groups)) if of_missing else len(groups))
        if len(groups) > 1 or level == 0:  # A level of one value is the same as dropping the column.
            levels.append(Grouping(unique_labels([*map(spell, groups), MISSING]), codes))
        else:
            roots[:0] = map(spell, groups)
    return replace(GroupLadder.of(kind, list(by_value), False, levels), roots=roots)


def in_order(name: str, column: Column, order: Sequence[Value]) -> Column:
    """The column as ordered categories."""
    values, codes = column.distinct()
    found = find_values(values, order, column.loosely_cased)
    as_in_column = {place: value for value, place in zip(values, found, strict=True) if place >= 0}
    for value, place in zip(values, found, strict=True):
        if as_in_column.get(place) != value:
            raise RoughcutError(f"The order given for {name!r} lacks the value {spell(value)!r}.")
    categories = [as_in_column.get(place, value) for place, value in enumerate(order)]
    return Column("text", np.array([*found, -1], np.int32)[codes], categories=categories, ordered=True)
