"""Write a table as CSV, Parquet or xlsx."""

import gzip
import io
import os
import sys
import traceback
from datetime import date, datetime
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, Final

import polars as pl

from roughcut.errors import RoughcutError
from roughcut.files.atomic import atomic_path
from roughcut.files.formulas import guard
from roughcut.files.grid import keys_for, keys_of_type

_SEPARATORS = {".csv": ",", ".tsv": "\t", ".csv.gz": ",", ".tsv.gz": "\t"}
SUFFIXES = (*_SEPARATORS, ".parquet", ".xlsx")
_XLSX_ROWS, _XLSX_COLUMNS, _XLSX_CELL_LENGTH, _XLSX_DIGITS = 1_048_575, 16_384, 32_767, 15


def write_table(frame: pl.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write in the format that the suffix names, whole or not at all. `"-"` is CSV on standard output."""
    if path == "-":
        text = _write_csv(frame, None, ",")
        sys.stdout.flush()
        if hasattr(sys.stdout, "buffer"):
            sys.stdout.buffer.write(text.encode())
        else:
            sys.stdout.write(text)  # A notebook's output takes only text.
        sys.stdout.flush()
        return
    suffix = suffix_of(path)
    with atomic_path(path) as temporary, temporary.open("wb") as file:
        if suffix in (".csv", ".tsv"):
            _write_csv(frame, file, _SEPARATORS[suffix])
        elif suffix.endswith(".gz"):
            file.write(gzip.compress(_write_csv(frame, None, _SEPARATORS[suffix]).encode(), 6, mtime=0))
        else:
            # These are packed in memory, since their libraries each report a full disk in a way of their own.
            packed = io.BytesIO()
            frame.write_parquet(packed) if suffix == ".parquet" else _write_xlsx(frame, packed)
            file.write(packed.getbuffer())


def suffix_of(path: str | os.PathLike[str]) -> str:
    for suffix in SUFFIXES:
        if Path(path).name.lower().endswith(suffix):
            return suffix
    raise RoughcutError(f"Cannot write {path}: its name should end in one of {', '.join(SUFFIXES)}.")


def _flat_cells(frame: pl.DataFrame) -> pl.DataFrame:
    """Keyed by position, with categories as text and durations in seconds."""
    if nested := [name for name, dtype in frame.schema.items() if dtype.is_nested() or dtype == pl.Binary]:
        raise RoughcutError(f"The column {nested[0]!r} does not hold single values. Write Parquet instead.")
    cells = frame.clone()
    cells.columns = keys_for(frame.width)
    categories = keys_of_type(cells, pl.Categorical) + keys_of_type(cells, pl.Enum)
    seconds = pl.col(pl.Duration).dt.total_microseconds() / 1e6
    return cells.cast(dict.fromkeys(categories, pl.String)).with_columns(seconds)


def _write_csv(frame: pl.DataFrame, file: IO[bytes] | None, separator: str) -> str:
    """Without a file, the text is returned."""
    cells = _flat_cells(frame).with_columns(guard(pl.col(pl.String)))
    names = pl.select(guard(pl.lit(pl.Series(frame.columns, dtype=pl.String)))).to_series()
    # Double quotes tell a reader that apostrophes, blanks and other separators are part of the values.
    confusing = r"^'|[;|\t]" if frame.width > 1 else r"^'|[,;|\s]"
    text = [names, *cells.select(pl.col(pl.String)).get_columns()]
    quote_text = any(column.str.contains(confusing).any() for column in text)
    cells.columns = names.to_list()
    missing = "?" if frame.width == 1 else ""  # An empty line would not count as a row.
    style: Final = "non_numeric" if quote_text else "necessary"
    return cells.write_csv(file, separator=separator, quote_style=style, null_value=missing) or ""


def _write_xlsx(frame: pl.DataFrame, file: IO[bytes]) -> None:
    """polars' `write_excel` rounds long whole numbers, and writes nothing if names differ only in case."""
    import xlsxwriter

    # A narrow float is written as the decimal that it prints as.
    cells = _flat_cells(frame).with_columns(pl.col(pl.Float32, pl.Float16).cast(pl.String).cast(pl.Float64))
    lengths = [column.str.len_chars().max() or 0 for column in cells.select(pl.col(pl.String)).get_columns()]
    sizes: list[tuple[Any, int, str]] = [
        (frame.height, _XLSX_ROWS, "rows"),
        (frame.width, _XLSX_COLUMNS, "columns"),
        (max([0, *lengths, *map(len, frame.columns)]), _XLSX_CELL_LENGTH, "characters in a cell"),
    ]
    for size, limit, what in sizes:
        if size > limit:
            raise RoughcutError(
                f"An xlsx sheet holds {limit:,} {what}, and this table has {size:,}. Write CSV or Parquet."
            )
    settings = {"constant_memory": True, "use_zip64": True}
    try:
        # The rows wait in temporary files, which the library would leave behind after an error.
        with TemporaryDirectory() as folder, xlsxwriter.Workbook(file, settings | {"tmpdir": folder}) as book:
            sheet = book.add_worksheet()
            formats: dict[type, Any] = {
                date: book.add_format({"num_format": "yyyy-mm-dd"}),
                datetime: book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
            }
            sheet.set_column(0, max(0, frame.width - 1), 18)
            sheet.freeze_panes(1, 0)
            for column, name in enumerate(frame.columns):
                sheet.write_string(0, column, name)
            for row, values in enumerate(cells.iter_rows(), 1):
                for column, value in enumerate(values):
                    _write_cell(sheet, row, column, value, formats)
    except xlsxwriter.exceptions.FileCreateError as error:
        cause = error.args[0]
        traceback.clear_frames(cause.__traceback__)  # Closes its archive now, while the file is still open.
        raise cause from None


def _needs_text(moment: date) -> bool:
    """Excel has no time zones, and nothing finer than milliseconds."""
    return isinstance(moment, datetime) and (moment.tzinfo is not None or moment.microsecond % 1000 > 0)


def _write_cell(sheet: Any, row: int, column: int, value: object, formats: dict[type, Any]) -> None:
    """A string cell never runs. What Excel cannot hold exactly is written as a string too."""
    if value is None or value != value:
        return
    if isinstance(value, bool):
        sheet.write_boolean(row, column, value)
    elif isinstance(value, int | float) and abs(value) < (
        10**_XLSX_DIGITS if isinstance(value, int) else inf
    ):
        sheet.write_number(row, column, value)
    elif isinstance(value, date) and value.year > 1900 and not _needs_text(value):
        sheet.write_datetime(row, column, value, formats[type(value)])
    else:
        sheet.write_string(row, column, str(value))
