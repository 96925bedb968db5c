"""Values as words, and the same value under two types: 39 in a table and "39" in a file."""

import re
from collections.abc import Sequence
from datetime import datetime, time
from typing import Any

import numpy as np

from roughcut.errors import RoughcutError
from roughcut.frames.column import Column, Kind, Value, inferred, plain_value, text_column
from roughcut.numerals import parse_number

MISSING, UNSEEN = "(missing)", "(unseen)"

_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}([ T].*)?")


def spell(value: Value) -> str:
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat(" ")
    return MISSING if value is None else str(value)


def unspell(value: Value) -> Value:
    """The number, date or truth value that a text spells, else the value itself."""
    if not isinstance(value, str):
        return value
    if (number := parse_number(value)) is not None:
        return plain_value(number)
    try:
        if _DATE.fullmatch(value):
            return plain_value(datetime.fromisoformat(value))
    except ValueError:
        return value
    return {"true": True, "false": False}.get(value.lower(), value)


def unique_labels(labels: Sequence[str]) -> list[str]:
    """The labels, with primes on any that repeats an earlier one."""
    if len(set(labels)) == len(labels):
        return list(labels)
    taken: dict[str, None] = {}
    for label in labels:
        while label in taken:
            label += "′"
        taken[label] = None
    return list(taken)


def find_values(values: Sequence[Value], known: Sequence[Value], loosely_cased: bool = False) -> list[int]:
    """Each value's index among the known ones, or -1. Two texts match only if they are the same text."""
    exact = dict(zip(known, range(len(known)), strict=True))
    found = [exact.get(value, -1) for value in values]
    if -1 not in found:
        return found
    retyped: dict[Any, int] = {}
    if set(map(type, values)) != {str} and any(issubclass(kind, str) for kind in set(map(type, known))):
        retyped = _unambiguous([unspell(value) for value in known])
    recased: dict[Any, int] = {}
    if loosely_cased and not case_has_meaning(known):
        recased = {_folded(value): place for place, value in enumerate(known)}
    for place, value in enumerate(values):
        if found[place] < 0 and isinstance(value, str):
            found[place] = exact.get(unspell(value), recased.get(value.casefold(), -1))
        elif found[place] < 0:
            found[place] = exact.get(spell(value), retyped.get(value, -1))
    return found


def case_has_meaning(known: Sequence[Value]) -> bool:
    """It has where both `Aa` and `AA` are known."""
    return len(set(map(_folded, known))) < len(known)


def _folded(value: Value) -> Value:
    return value.casefold() if isinstance(value, str) else value


def _unambiguous(keys: Sequence[Any]) -> dict[Any, int]:
    index: dict[Any, int] = {}
    for place, key in enumerate(keys):
        index[key] = -1 if key in index else place
    return {key: place for key, place in index.items() if place >= 0}


def as_kind(column: Column, kind: Kind, name: str) -> Column:
    """The column as numbers or dates, or an error that names a value which is none."""
    if column.kind == kind:
        return column
    values, codes = column.distinct()
    if not values:
        return Column(kind, np.zeros(len(column), np.int64), np.ones(len(column), bool))
    typed = [unspell(value) for value in values]
    for value in typed:
        if not isinstance(value, datetime if kind == "date" else int | float):
            raise RoughcutError(f"Column {name!r} should hold {kind}s, but it holds {spell(value)!r}.")
    if kind == "number":
        typed = [value + 0 for value in typed]  # type: ignore[operator]
    converted = inferred(text_column(codes, typed))
    return converted if converted.kind == kind else Column(kind, np.array([*typed, np.nan], float)[codes])
