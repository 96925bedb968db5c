"""A loose test for a number or a date in any spelling, to tell a row of names from a row of data."""

import re
from collections.abc import Iterable

Rows = list[list[str]]

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_FIGURE = re.compile(
    r"(?i)(?:[<>≤≥]=? ?)?[-+−(]?[$€£¥]? ?-?[.,]?\d[\d.,'\s/:年月日-]*"
    r"(?:e[-+]?\d+|t[\d:.+z-]+|[+z][\d:]*|[ap]m(?: [a-z]{3,4}[-+\d:]*)?)?[%€)]?"
    rf"|(?:\d\d?[ -])?{_MONTH}[ -](?:\d\d?,? )?\d\d(?:\d\d)?"
).fullmatch


def is_figure(cell: str) -> bool:
    return cell.replace(".", "", 1).isdecimal() or _FIGURE(cell) is not None  # The first test is far cheaper.


def cells_at(position: int, rows: Iterable[list[str]]) -> set[str]:
    return {row[position] for row in rows if len(row) > position and row[position]}


def has_word_over_figures(row: list[str], below: Rows) -> bool:
    """If so, the row cannot be data."""
    columns = ((cell, cells_at(position, below)) for position, cell in enumerate(row))
    return any(
        cell and not is_figure(cell) and cells and all(map(is_figure, cells)) for cell, cells in columns
    )
