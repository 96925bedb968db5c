"""Columns that name rows. An exact reduct loves them, and they say nothing about any other row."""

import re

import numpy as np

from roughcut.frames.column import Column, are_whole

FEWEST_ROWS, FEW_WORDS = 30, 20

# `id`, `user_id`, `User ID`, `userId` and `userID`, but not `paid` or `GRID`.
_NAMED_ID = re.compile(r"(?:(?<![^\W\d_])[iI][dD]|(?<=[a-z])I[dD]|(?<=[A-Z])Id)[\W_]*$")


def is_named_id(name: str) -> bool:
    return "id" in name.lower() and _NAMED_ID.search(name) is not None  # The first test is far cheaper.


def is_code(name: str, column: Column) -> bool:
    """Whole numbers under a name like `plan_id` have no order, so they are categories, as text is."""
    return column.kind == "number" and is_named_id(name) and are_whole(column.data[~column.missing()])


def _too_many(values: int, rows: int) -> bool:
    return values > FEW_WORDS and rows < 4 * values


def text_reason(values: int, rows: int) -> str | None:
    if _too_many(values, rows):
        return f"text with {values:,} values in {rows:,} rows, as names, notes and codes have"
    return None


def could_be_a_run(lowest: float, highest: float, rows: int) -> bool:
    return rows >= FEWEST_ROWS and int(highest) - int(lowest) == rows - 1


def whole_number_reason(name: str, values: int, rows: int, spans_rows: bool) -> str | None:
    """`spans_rows` is what `could_be_a_run` says of the column."""
    if spans_rows and values == rows:
        return "consecutive whole numbers with no repeats, as row numbers are"
    if is_named_id(name) and _too_many(values, rows):
        return f"{values:,} whole numbers in {rows:,} rows, under a name that ends in 'id'"
    return None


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
    if not (spanned or is_named_id(name)):
        return None
    return whole_number_reason(name, len(np.unique(present)), rows, spanned)


def suspects(head: np.ndarray) -> list[int]:
    """The columns of numbers whose first rows could be row numbers."""
    ordered = np.sort(head[:FEWEST_ROWS], axis=0)
    possible = ~(ordered[1:] == ordered[:-1]).any(axis=0)
    if ordered.dtype.kind == "f":
        possible &= ~(np.floor(ordered) < ordered).any(axis=0)
    return np.flatnonzero(possible).tolist()
