"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from dataclasses import dataclass
from datetime import date, time, timedelta
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from roughcut.errors import RoughcutError, unknown
from roughcut.files.cells.clocks import spell_duration
from roughcut.files.cells.conventions import note_decimal_marks
from roughcut.files.formats.dialect import SAMPLE_ROWS
from roughcut.files.formats.sheet_scan import scan_archive
from roughcut.files.grid import VERBATIM, Grid, keys_for, listing, quoted
from roughcut.files.layout.header import find_layout
from roughcut.files.layout.trimming import keep_table_rows
from roughcut.files.options import ReadOptions, option

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook


@dataclass
class Sheet:
    name: str
    others: list[str]  # The names of the workbook's other sheets.
    cells: pl.DataFrame  # As trimmed text, from row 1 on. A stored fraction is marked as verbatim.
    durations: set[str]  # The keys of the columns that hold some.
    notes: list[str]

    def rows(self, start: int = 0, count: int | None = None) -> list[list[str]]:
        return [
            [(cell or "").lstrip(VERBATIM) for cell in row] for row in self.cells.slice(start, count).rows()
        ]


def read_workbook(data: bytes, kind: str, options: ReadOptions) -> Grid:
    sheet = load_sheet(data, options.sheet)
    cells, rows = sheet.cells, np.arange(sheet.cells.height)
    filled = cells.select(pl.any_horizontal(pl.all().is_not_null())).to_series().to_numpy()
    filled = filled & (rows >= (options.skip_rows or 0))
    top = int(filled.argmax()) if filled.any() else cells.height
    lines = list(range(top + 1, top + 1 + SAMPLE_ROWS))
    grid, start = find_layout(sheet.rows(top, SAMPLE_ROWS), lines, options, "row")
    grid.frame, grid.lines = cells, rows + 1
    typed_in = cells.slice(top + start, SAMPLE_ROWS)  # Stored numbers are marked, so they show nothing.
    note_decimal_marks(grid, {column.name: set(column.drop_nulls()) for column in typed_in}, options)
    below = rows >= top + start
    keep_table_rows(grid, filled & below, ~filled & below, options)
    grid.facts.insert(0, f"{kind}, sheet {quoted(sheet.name)}")
    grid.notes += sheet.notes
    grid.durations = sheet.durations
    if options.sheet is None and sheet.others:
        grid.notes.append(f"The workbook also has {listing(sheet.others)}; choose with {option('sheet')}.")
    return grid


def load_sheet(data: bytes, wanted: str | int | None) -> Sheet:
    import python_calamine

    try:
        is_zip = data.startswith(b"PK")
        uncalculated = scan_archive(data) if is_zip else {}
        is_ods = is_zip and "content.xml" in zipfile.ZipFile(io.BytesIO(data)).namelist()
        book = python_calamine.load_workbook(io.BytesIO(data))
        sheet = _choose_sheet(book, wanted, merged=not is_ods)
        if sheet.start is None:
            raise RoughcutError(
                f"The sheet {quoted(sheet.name)} is empty. Choose one with {option('sheet')}."
            )
        rows = sheet.to_python(empty_as_none=True)
    except (RoughcutError, KeyboardInterrupt, MemoryError):
        raise
    except BaseException as error:  # A panic in the library is no `Exception`.
        cause = str(error).partition("\n")[0]
        if cause.startswith("Cell limit"):
            raise RoughcutError(
                f"A sheet is too large, or has a stray cell in a far corner. {cause}."
            ) from error
        raise RoughcutError(f"It is not a workbook, or is damaged or has a password ({cause}).") from error
    notes = []
    if not is_ods and (merged := _fill_merged(rows, sheet)):
        notes.append(
            f"Each cell of a merged range was given its value ({merged:,} range{'s' * (merged > 1)})."
        )
    if formulas := uncalculated.get(sheet.name):
        notes.append(
            f"Formulas with no stored value were read as missing: {listing(formulas)}. To calculate them, "
            "open the workbook in a spreadsheet program and save it."
        )
    frame, durations = _as_text([[None] * len(rows[0])] * sheet.start[0] + rows, is_ods)
    return Sheet(
        sheet.name, [name for name in book.sheet_names if name != sheet.name], frame, durations, notes
    )


def _choose_sheet(book: "CalamineWorkbook", wanted: str | int | None, merged: bool) -> "CalamineSheet":
    """`merged` asks for the ranges of merged cells, which the library cannot tell for ODS."""
    from python_calamine import SheetVisibleEnum

    def load(name: str) -> "CalamineSheet":
        return book.get_sheet_by_name(name, load_merged_cells=merged)

    names = book.sheet_names
    if not names:
        raise RoughcutError("The workbook has no sheets.")
    if wanted is None:
        # A cover note or a hidden lookup list often comes before the table.
        visible = (
            load(about.name) for about in book.sheets_metadata if about.visible == SheetVisibleEnum.Visible
        )
        return next((sheet for sheet in visible if min(sheet.width, sheet.height) > 1), None) or load(
            names[0]
        )
    by_position = dict(zip(map(str, range(1, len(names) + 1)), names, strict=True))
    by_name = dict(zip(names, names, strict=True))
    # A sheet may be named "2". The text "2" then means that one, and the number 2 the second.
    sheets = by_position | by_name if isinstance(wanted, str) else by_name | by_position
    if str(wanted) in sheets:
        return load(sheets[str(wanted)])
    raise unknown("sheet", wanted, names)


def _fill_merged(rows: list[list[Any]], sheet: "CalamineSheet") -> int:
    """Copy each merged range's value to all its cells, and count the ranges."""
    first_row, first_column = sheet.start or (0, 0)
    filled, room = 0, len(rows) * len(rows[0])
    counts = [len(row) - row.count(None) for row in rows] if sheet.merged_cell_ranges else []
    header = next((index for index, count in enumerate(counts) if count * 2 > len(rows[0])), 0)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges:
        top, bottom, left = top - first_row, bottom - first_row + 1, left - first_column
        right = min(right - first_column + 1, len(rows[0]))
        if not (0 <= top < len(rows) and 0 <= left < right) or (value := rows[top][left]) is None:
            continue
        if right - left > 1 and (top < header or counts[top] == 1):
            continue  # A title or a footnote, which must not come to look like a row of the table.
        for row in rows[top:bottom]:
            row[left:right] = [value] * (right - left)
            room -= right - left
        if room < 0:
            raise RoughcutError("Its merged cells overlap, so it is damaged.")
        filled += 1
    return filled


def _ods_duration(cell: object) -> object:
    """The library gives a time of 24 hours or more as ODS writes it."""
    if isinstance(cell, str) and (found := re.fullmatch(r"(-?)PT(\d{1,9})H(\d\d?)M(\d\d?(?:\.\d+)?)S", cell)):
        length = timedelta(hours=int(found[2]), minutes=int(found[3]), seconds=float(found[4]))
        return -length if found[1] else length
    return cell


def _as_text(rows: list[list[Any]], is_ods: bool) -> tuple[pl.DataFrame, set[str]]:
    """The cells as `Sheet` holds them, and the keys of the columns with durations."""
    height, width = len(rows), len(rows[0])
    cells = list(chain.from_iterable(rows))
    # Most cells are numbers, which polars spells many times faster than Python does.
    places = [place for place, cell in enumerate(cells) if cell is not None and type(cell) is not float]
    others = [_ods_duration(cells[place]) if is_ods else cells[place] for place in places]
    for place in places:
        cells[place] = None
    number = pl.lit(pl.Series(cells, dtype=pl.Float64))
    whole = pl.when(number == number.round(), number.abs() < 2.0**53).then(number).cast(pl.Int64)
    text = pl.select(pl.coalesce(whole.cast(pl.String), VERBATIM + number.cast(pl.String))).to_series()
    if places:
        text = text.scatter(places, pl.Series(list(map(_text, others)), dtype=pl.String))
    by_column = text.gather(np.arange(height * width).reshape(height, width).T.ravel())
    frame = pl.DataFrame({key: by_column.slice(int(key) * height, height) for key in keys_for(width)})
    return frame, {
        str(place % width) for place, cell in zip(places, others, strict=True) if type(cell) is timedelta
    }


def _text(cell: object) -> str | None:
    if isinstance(cell, str):
        return cell.strip() or None
    if isinstance(cell, timedelta):
        return spell_duration(cell)
    if isinstance(cell, date | time):
        return str(cell).removesuffix(" 00:00:00")
    return str(cell).lower()
