"""Answers to "tick all that apply", such as `1,3` and `1,10`, which look like numbers with decimal commas."""

import re
from collections.abc import Collection
from typing import Literal

import polars as pl

from roughcut.errors import RoughcutError
from roughcut.files.grid import Grid, quoted
from roughcut.files.options import ReadOptions, option

_TICKS = r"^(?:0|[1-9][0-9]?)(?:[,;] ?[1-9][0-9]?)*$"
_are_ticks = re.compile(_TICKS).fullmatch


def could_be_lists(cells: Collection[str]) -> bool:
    """Whether all are choices up to 99, and none is a pair like `3,1` or `0,5`, which no form writes."""
    pairs = (
        cell.split(",") for cell in cells if cell.count(",") == 1 and " " not in cell and ";" not in cell
    )
    return all(map(_are_ticks, cells)) and all(0 < int(left) < int(right) for left, right in pairs)


def verdict(cells: Collection[str], grid: Grid, options: ReadOptions) -> Literal["lists", "either"] | None:
    """What a column's distinct cells are. None for numbers, and for anything else."""
    if not could_be_lists(cells):
        return None
    if any(re.search(",.*,|[; ]", cell) for cell in cells):
        return "lists"
    pairs = [cell.split(",") for cell in cells if "," in cell]
    if not pairs or options.decimal == ",":
        return None
    singles, seconds = {cell for cell in cells if "," not in cell}, {second for _, second in pairs}
    # A program that writes `1,10` as a number writes `1,30`, not `1,3`.
    zero_ended = any(second.endswith("0") for second in seconds) and any(
        len(second) == 1 for second in seconds
    )
    if zero_ended or options.decimal == "." or (grid.decimal_marks == {"."} and grid.separator != ";"):
        return "lists"
    # A box that is ticked second is also ticked first, or alone. Halves are too common a number to doubt.
    recurring = seconds & (singles | {first for first, _ in pairs})
    if grid.separator == "," and "," not in grid.shown:
        return "either" if singles or recurring else None
    return "either" if len(recurring) * 2 >= len(seconds) and recurring != {"5"} else None


def find_tick_boxes(grid: Grid, keys: list[str], options: ReadOptions) -> list[str]:
    """Those of these columns of text that hold lists of choices."""
    cell = pl.col("cell").str.strip_chars()
    found = []
    for batch in grid.batches(grid.starting_with(keys, _TICKS, options.gaps)):
        cells = grid.stack(batch).filter(cell.str.contains("[,;]").any().over("column"))
        distinct = cells.filter(~cell.is_in(options.gaps)).group_by("column").agg(cell.unique())
        for position, values in distinct.sort("column").iter_rows():
            kind = verdict(values, grid, options)
            if kind == "either" and grid.role(str(position), options) == "any":
                example = min(value for value in values if "," in value)
                raise RoughcutError(
                    f"In the column {quoted(grid.names[str(position)])}, {quoted(example)} could be a list "
                    "of ticked boxes or a number with a decimal comma. For lists, name the column in "
                    f"{option('categorical')}; for numbers, give ',' as the {option('decimal')}."
                )
            found += [str(position)] if kind else []
    grid.note_columns("Read as text, since the cells list ticked boxes", found)
    return found
