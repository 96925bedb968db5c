"""What people and programs put round a table: totals, footnotes, repeated headers, an index."""

import re

import numpy as np
import polars as pl
from numpy.typing import NDArray

from roughcut.errors import RoughcutError
from roughcut.files.grid import VERBATIM, Grid, listing, quoted
from roughcut.files.layout.figures import is_figure
from roughcut.files.options import ReadOptions, option

_FOOTER_ROWS = 10
_TOTAL = re.compile(r"(?i)(?:(?:grand )?totals?|sum|summe|gesamt|合计|总计):?").fullmatch
_FOOTNOTE = re.compile(r"(?i)(?:sources?|notes?):|[*#]+ |\(\d+ rows?\b").match
_INDEX_HEADING = re.compile(r"|Unnamed: 0(?:\.\d+)?").fullmatch


def is_blank(column: pl.Series) -> NDArray[np.bool_]:
    text = column.dtype == pl.String
    return ((column.str.strip_chars() == "").fill_null(True) if text else column.is_null()).to_numpy()


def _text(cell: object) -> str:
    return "" if cell is None else str(cell).strip().lstrip(VERBATIM)


def _cells(grid: Grid, row: int) -> list[str]:
    return list(map(_text, grid.frame.row(row)))


def keep_table_rows(
    grid: Grid, filled: NDArray[np.bool_], empty: NDArray[np.bool_], options: ReadOptions
) -> None:
    """Keep the `filled` rows above any footer and, on request, the `empty` ones that lie within the table."""
    frame, lines = grid.frame, grid.lines
    grid.keep_rows(filled)
    _drop_footer(grid)
    if options.keep_empty_rows and empty.any():
        # Spreadsheets pad a table with empty rows, so those after the last filled one do not count.
        end = grid.lines[-1] if len(grid.lines) and not options.continues else np.inf
        kept = np.isin(lines, grid.lines) | (empty & (lines < end))
        grid.frame, grid.lines = frame, lines
        grid.keep_rows(kept)


def _drop_footer(grid: Grid) -> None:
    """Drop footnotes, and a last row of totals, which would otherwise count as one more case."""
    height = end = grid.frame.height
    if grid.frame.width < 2:
        return
    for row in range(height - 1, max(0, height - _FOOTER_ROWS), -1):
        label, *others = [cell for cell in _cells(grid, row) if cell] or [""]
        if others:
            sums_up = _TOTAL(label) and end == row + 1 and all(map(is_figure, others))
            if sums_up and _is_unique(grid, row, label):
                end = row
            break
        follows_gap = grid.lines[row] > grid.lines[row - 1] + 1 and grid.frame.width > 2
        if _FOOTNOTE(label) or _TOTAL(label) or (follows_gap and " " in label):
            end = row
    if end < height:
        label = next(filter(None, _cells(grid, end)))
        grid.notes.append(f"Skipped {grid.place(end)} and below as a total or a footnote ({quoted(label)}).")
        grid.keep_rows(np.arange(height) < end)


def _is_unique(grid: Grid, row: int, label: str) -> bool:
    column = grid.frame.to_series(_cells(grid, row).index(label))
    return (column.str.strip_chars() == label).sum() == 1


def drop_repeated_headers(grid: Grid) -> None:
    """Files joined end to end repeat their header."""
    if not grid.headings or grid.frame.width < 2:
        return
    repeats = np.ones(grid.frame.height, bool)
    for position, heading in enumerate(grid.headings):
        if heading and repeats.any():
            column = grid.frame.to_series(position)
            if column.dtype != pl.String:
                return
            repeats &= (column.str.strip_chars("\ufeff ") == heading).fill_null(False).to_numpy()
    # Where the same words are values in other rows too, the row is data.
    if repeats.any() and any(grid.headings) and not _names_are_values(grid, repeats):
        first = grid.place(int(repeats.argmax()))
        grid.notes.append(f"Skipped the header where it repeats, first on {first}.")
        grid.keep_rows(~repeats)


def _names_are_values(grid: Grid, repeats: NDArray[np.bool_]) -> bool:
    others = grid.frame.filter(pl.Series(~repeats)).get_columns()
    pairs = zip(others, grid.headings or (), strict=True)
    return any(heading and (column == heading).any() for column, heading in pairs)


def check_second_header(grid: Grid, options: ReadOptions) -> None:
    """A row of units under the names would turn every column of numbers into text."""
    if not grid.headings or grid.declared or grid.frame.height < 4:
        return
    gaps, rows = options.gaps, grid.frame.head(6)
    over_figures = {}
    for column in rows.iter_columns():
        cell, *below = map(_text, column.to_list())
        if cell not in gaps and grid.role(column.name, options) == "any" and all(map(is_figure, below)):
            if is_figure(cell):
                return
            over_figures[column.name] = cell
    if len(over_figures) > 1 and all(
        (grid.frame[key] == cell).sum() == 1 for key, cell in over_figures.items()
    ):
        remedy = f"delete it, or make it the header with {option('skip_rows')}"
        # Samples in columns have their names above them, and the names of the variables down the side.
        side = grid.frame.to_series(0)
        if side[0] and not options.transpose and side.name not in over_figures and side.is_unique().all():
            remedy = (
                f"if they are the classes of samples in columns, use {option('transpose')}; else {remedy}"
            )
        raise RoughcutError(
            f"{grid.place(0).capitalize()} looks like units or a second header: "
            f"{listing(list(over_figures.values()))}. {remedy[0].upper()}{remedy[1:]}."
        )


def drop_unnamed_columns(grid: Grid, options: ReadOptions) -> None:
    """Drop the empty ones and a numbering of the rows; row names stay, but are ignored."""
    headings = grid.headings or [""] * grid.frame.width
    dropped, first = [], True
    for column, heading in zip(grid.frame.get_columns(), headings, strict=True):
        key = column.name
        if not _INDEX_HEADING(heading) or grid.names[key] in options.expected_names:
            first = False
        elif is_blank(column).all():
            dropped.append(key)
        elif first and grid.headings and any(headings[int(key) + 1 :]):
            numbers = column.cast(pl.Int64, strict=False) if column.dtype != pl.Float64 else None
            if numbers is not None and not numbers.null_count() and _numbers_rows(numbers):
                dropped.append(key)
                grid.notes.append("Dropped the unnamed first column, which numbers the rows.")
            elif column.dtype == pl.String and column.n_unique() == len(column):
                grid.ignore(key, "Ignored the unnamed first column, which names the rows")
    if dropped:
        grid.frame = grid.frame.drop(dropped)


def _numbers_rows(numbers: pl.Series) -> bool:
    """An index is distinct, or counts up afresh for each of several frames that were joined."""
    return numbers.n_unique() == len(numbers) or (numbers.diff() == 1).sum() > 0.8 * len(numbers)
