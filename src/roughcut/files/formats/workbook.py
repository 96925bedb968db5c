"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from roughcut.errors import RoughcutError, unknown
from roughcut.files.cells.conventions import note_decimal_marks
from roughcut.files.formats.dialect import SAMPLE_ROWS
from roughcut.files.grid import Grid, keys_for, listing, quoted
from roughcut.files.layout.header import find_layout
from roughcut.files.layout.trimming import keep_table_rows
from roughcut.files.limits import MAX_EXPANDED_CELLS, check_shape, check_unpacked
from roughcut.files.options import ReadOptions, option

if TYPE_CHECKING:
    from fastexcel import ExcelReader, ExcelSheet

ZIP, OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)


def read_workbook(data: bytes, options: ReadOptions) -> Grid:
    name, sheet_names, cells = load_cells(data, options.sheet)
    skipped = min(options.skip_rows or 0, cells.height)
    cells = cells.slice(skipped)
    filled = cells.select(pl.any_horizontal(pl.all().is_not_null())).to_series().to_numpy()
    lines = np.arange(cells.height) + skipped + 1
    start = int(filled.argmax()) if filled.any() else 0
    sample = [[cell or "" for cell in row] for row in cells.slice(start, SAMPLE_ROWS).rows()]
    layout = find_layout(sample, lines[start : start + SAMPLE_ROWS].tolist(), options, "row")
    grid = layout.grid
    grid.frame, grid.lines = cells, lines
    note_decimal_marks(
        grid, dict(zip(grid.names, zip(*sample[layout.start :], strict=True), strict=False)), options
    )
    below = np.arange(cells.height) >= start + layout.start
    keep_table_rows(grid, filled & below, ~filled & below, options)
    grid.facts.insert(0, f"workbook, sheet {quoted(name)}")
    if options.sheet is None and (others := [other for other in sheet_names if other != name]):
        grid.notes.append(f"The workbook also has {listing(others)}; choose with {option('sheet')}.")
    return grid


def load_cells(data: bytes, wanted: str | int | None) -> tuple[str, list[str], pl.DataFrame]:
    """A sheet's name, the names of all sheets, and its cells as trimmed text from row 1 on."""
    import fastexcel

    try:
        if data.startswith(ZIP):
            _check_size(data)
        book = fastexcel.read_excel(data)
        sheet = _choose_sheet(book, wanted)
        if not sheet.width:
            raise RoughcutError(
                f"The sheet {quoted(sheet.name)} is empty. Choose one with {option('sheet')}."
            )
        numbers = book.load_sheet(sheet.name, header_row=None, skip_rows=0, dtypes="float")
        return sheet.name, book.sheet_names, _exact_text(sheet.to_polars(), numbers.to_polars())
    except RoughcutError:
        raise
    except (fastexcel.FastExcelError, pl.exceptions.PanicException, *_ZIP_ERRORS) as error:
        cause = str(error).partition("\n")[0]
        raise RoughcutError(f"It is not a workbook, or is damaged or has a password ({cause}).") from error


def _choose_sheet(book: "ExcelReader", wanted: str | int | None) -> "ExcelSheet":
    def load(name: str) -> "ExcelSheet":
        return book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")

    names = book.sheet_names
    if not names:
        raise RoughcutError("The workbook has no sheets.")
    if wanted is None:
        # A cover note or a hidden lookup list often comes before the table.
        visible = (sheet for sheet in map(load, names) if sheet.visible == "visible")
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


def _exact_text(text: pl.DataFrame, numbers: pl.DataFrame) -> pl.DataFrame:
    """fastexcel rounds a number to nine places when it gives it as text, so those come from a second load."""
    cell, number = pl.col("text"), pl.col("number")
    rounded = cell.cast(pl.Float64, strict=False) != number
    # Dates carry a time of day, and times of day carry Excel's day zero.
    shown = cell.str.strip_chars().str.replace(r"^1899-12-3[01] |^(\d{4}-\d\d-\d\d) 00:00:00$", "${1}")
    stacked = pl.DataFrame(
        {"text": pl.concat(text.get_columns()), "number": pl.concat(numbers.get_columns())}
    )
    cells = stacked.select(pl.when(rounded).then(number.cast(pl.String)).when(shown != "").then(shown))
    column, height = cells.to_series(), text.height
    return pl.DataFrame({key: column.slice(int(key) * height, height) for key in keys_for(text.width)})


def _check_size(data: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_unpacked(sum(member.file_size for member in archive.infolist()))
        for name in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                with archive.open(name) as member:
                    _check_span(iter(lambda: member.read(2**20), b""))


def _check_span(blocks: Iterator[bytes]) -> None:
    """One stray cell in a far corner makes the library allocate the whole rectangle."""
    rows = columns = 0
    for index, block in enumerate(blocks):
        stated = re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', block) if index == 0 else None
        if stated and _column_number(stated[1]) * int(stated[2]) <= MAX_EXPANDED_CELLS:
            return
        # Formatting alone stretches the stated size, so only cells with contents count.
        if cells := re.findall(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^>/]*>', block):
            rows = max(rows, int(cells[-1][1]))
            columns = max(columns, *map(_column_number, {letters for letters, _ in cells}))
            check_shape(rows, columns)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
