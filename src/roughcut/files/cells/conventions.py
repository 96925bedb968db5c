"""Which decimal mark, and which order of day and month, holds where a column's own cells do not tell.

A table records what it was read with, as `FileTable.conventions`, so that a model can read later files alike.
"""

import re
from collections.abc import Mapping

from roughcut.files.cells.tick_boxes import verdict
from roughcut.files.grid import Grid
from roughcut.files.options import SEPARATOR_NAMES, ReadOptions

SEPARATOR_KEY = ""  # No column has this name.
_DECIMAL = r"(?m)^[-+]?(?:0?[M]\d+|\d+[M](?:\d\d?|\d{4,})|\d{4,}[M]\d+)%?$"
_ORDERS = {"day": "day{}month", "month": "month{}day"}


def note_decimal_marks(grid: Grid, sample: Mapping[str, set[str]], options: ReadOptions) -> None:
    """Note the marks that the first cells of each column use where they cannot be separating thousands."""
    # A file differs from an earlier one only if a column that had a convention now shows another.
    keys = [key for key in sample if not options.conventions or grid.names[key] in options.conventions]
    text = "\n".join(set[str]().union(*(sample[key] for key in keys)))
    grid.shown |= options.shown_elsewhere | ({"."} if _shows(".", text) else set())
    if _shows(",", text):
        gaps = options.gaps
        numbers = (sample[key] for key in keys if not verdict(sample[key] - gaps, grid, options))
        grid.shown |= {","} if any(_shows(",", "\n".join(cells)) for cells in numbers) else set()


def _shows(mark: str, lines: str) -> bool:
    return mark in lines and re.search(_DECIMAL.replace("M", mark), lines) is not None


def assumed_mark(grid: Grid, options: ReadOptions, written: str = ".", key: str | None = None) -> str | None:
    """The decimal mark of a column whose own numbers, such as `1.234`, do not tell. None if nothing does.

    `written` is the mark that those numbers have. The user decides, or else an earlier file, the other
    columns, and last the separator.
    """
    marks, separator = grid.decimal_marks, grid.separator
    if options.decimal:
        return options.decimal
    if marks <= options.earlier and (earlier := _earlier(grid, options, key, {".", ","})):
        # Another separator means another program or locale, in which the other mark may well be decimal.
        if earlier == written or options.conventions.get(SEPARATOR_KEY) == _separator_name(grid):
            return earlier
        if (written, separator) == (",", ";") and not marks:
            return ","
    if written == "." and separator in (",", None):
        # In a sheet, the text `1.234` beside the text `2,5` may be either.
        return None if separator is None and marks == {","} else "."
    if marks:
        return min(marks) if len(marks) == 1 else None
    # Semicolons come from countries where `1.234` is over a thousand.
    return "." if separator == "," or (written == "." and separator != ";") else None


def assumed_order(grid: Grid, options: ReadOptions, divider: str, key: str) -> str | None:
    """What comes first, "day" or "month", in a column of dates such as 01/02/2024. None if nothing tells."""
    shown = grid.shown & _ORDERS.keys()
    spelled = {order_in_words(first, divider): first for first in _ORDERS}
    earlier = _earlier(grid, options, key, set(spelled))
    if earlier and all(any(word.startswith(first) for word in options.earlier) for first in shown):
        return spelled[earlier]
    if divider == ".":
        return "day"
    return min(shown) if len(shown) == 1 else None


def order_in_words(first: str, divider: str) -> str:
    return _ORDERS[first].format(divider)


def _earlier(grid: Grid, options: ReadOptions, key: str | None, choices: set[str]) -> str | None:
    """The choice that this column had in the earlier file, or else the only one that any column had."""
    if key is not None and (choice := options.conventions.get(grid.names[key])) in choices:
        return choice
    used = choices & options.earlier
    return min(used) if len(used) == 1 else None


def conventions_of(grid: Grid, options: ReadOptions) -> dict[str, str]:
    """By name, for the columns that were read as numbers or dates."""
    conventions = {
        grid.names[key]: convention
        for key, dtype in zip(grid.frame.columns, grid.frame.dtypes, strict=True)
        if (convention := grid.conventions.get(key, options.decimal))
        and (dtype.is_numeric() if convention in (".", ",") else dtype.is_temporal())
    }
    return conventions and {SEPARATOR_KEY: _separator_name(grid)} | conventions


def _separator_name(grid: Grid) -> str:
    return SEPARATOR_NAMES.get(grid.separator or "", "other")
