"""Columns that name rows. An exact reduct loves them, and they say nothing about any other row."""

import re
from collections.abc import Sequence

import numpy as np

from roughcut.frames.column import Column

FEWEST_ROWS, FEW_WORDS = 30, 20

# `id`, `user_id`, `User ID`, `userId` and `userID`, but not `paid` or `GRID`.
_NAMED_ID = re.compile(r"(?:(?<![^\W\d_])[iI][dD]|(?<=[a-z])I[dD]|(?<=[A-Z])Id)[\W_]*$")


def is_named_id(name: str) -> bool:
    return _NAMED_ID.search(name) is not None


def text_reason(values: int, rows: int) -> str | None:
    if values > FEW_WORDS and rows < 4 * values:
        return f"text with {values:,} values in {rows:,} rows, as names, notes and codes have"
    return None


def are_whole(numbers: np.ndarray) -> bool:
    return numbers.dtype.kind != "f" or bool((np.isfinite(numbers) & (numbers == np.rint(numbers))).all())


def could_be_a_run(lowest: float, highest: float, rows: int) -> bool:
    return rows >= FEWEST_ROWS and int(highest) - int(lowest) == rows - 1


def whole_number_reason(name: str, consecutive: bool) -> str | None:
    if consecutive:
        return "consecutive whole numbers with no repeats, as row numbers are"
    return "whole numbers under a name that ends in 'id'" if is_named_id(name) else None


def reason_to_set_aside(name: str, column: Column, rows: int | None = None) -> str | None:
    """`rows` is how many have a value, if the column lists its values without repeating each as often."""
    if column.kind == "date" or (column.kind == "text" and len(column.categories) <= FEW_WORDS):
        return None
    present = column.data[~column.missing()]
    rows = len(present) if rows is None else rows
    if column.kind == "text":
        return text_reason(int(np.count_nonzero(np.bincount(present))), rows)
    if not (rows and are_whole(present)):
        return None
    spanned = could_be_a_run(present.min(), present.max(), rows)
    return whole_number_reason(name, spanned and len(np.unique(present)) == rows)


def suspects(names: Sequence[str], head: np.ndarray) -> list[int]:
    """The columns of numbers that their names or first rows leave under suspicion."""
    ordered = np.sort(head[:FEWEST_ROWS], axis=0)
    possible = ~(ordered[1:] == ordered[:-1]).any(axis=0)
    if ordered.dtype.kind == "f":
        possible &= ~(np.floor(ordered) < ordered).any(axis=0)
    named = [place for place, name in enumerate(names) if "id" in name.lower() and is_named_id(name)]
    return sorted({*np.flatnonzero(possible).tolist(), *named})
