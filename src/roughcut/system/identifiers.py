"""Columns that name rows. An exact reduct loves them, and they say nothing about any other row."""

import re
from collections.abc import Sequence

import numpy as np

from roughcut.tables.column import Column

FEWEST_ROWS = 30

# `id`, `user_id`, `User ID`, `userId` and `userID`, but not `paid` or `GRID`.
_NAMED_ID = re.compile(r"(?:(?<![^\W\d_])[iI][dD]|(?<=[a-z])I[dD]|(?<=[A-Z])Id)[\W_]*$")


def is_named_id(name: str) -> bool:
    return _NAMED_ID.search(name) is not None


def text_reason(values: int, rows: int) -> str | None:
    if values > 20 and rows < 4 * values:
        return f"text with {values:,} values in {rows:,} rows, as names, notes and codes have"
    return None


def number_reason(name: str, whole: bool, consecutive: bool) -> str | None:
    if whole and consecutive:
        return "consecutive whole numbers with no repeats, as row numbers are"
    return "whole numbers under a name that ends in 'id'" if whole and is_named_id(name) else None


def reason_to_set_aside(name: str, column: Column) -> str | None:
    if column.kind == "date" or (column.kind == "text" and len(column.categories) <= 20):
        return None
    present = column.data[~column.missing()]
    if column.kind == "text":
        return text_reason(int(np.count_nonzero(np.bincount(present))), len(present))
    if not len(present):
        return None
    whole = present.dtype.kind != "f" or bool((np.isfinite(present) & (present == np.rint(present))).all())
    spanned = (
        len(present) >= FEWEST_ROWS and whole and int(present.max()) - int(present.min()) == len(present) - 1
    )
    return number_reason(name, whole, spanned and len(np.unique(present)) == len(present))


def suspects(names: Sequence[str], head: np.ndarray) -> list[int]:
    """The columns of numbers that their names or first rows leave under suspicion."""
    ordered = np.sort(head[:FEWEST_ROWS], axis=0)
    possible = ~(ordered[1:] == ordered[:-1]).any(axis=0)
    if ordered.dtype.kind == "f":
        possible &= ~(np.floor(ordered) < ordered).any(axis=0)
    named = [place for place, name in enumerate(names) if "id" in name.lower() and is_named_id(name)]
    return sorted({*np.flatnonzero(possible).tolist(), *named})
