"""Delimited text: polars parses it, as numbers wherever the first rows suggest numbers."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from roughcut.errors import RoughcutError
from roughcut.files.cells.conventions import assumed_mark, note_decimal_marks
from roughcut.files.cells.numbers import has_plain_mark
from roughcut.files.cells.tick_boxes import could_be_lists
from roughcut.files.formats.csv_scan import Records, scan_records
from roughcut.files.formats.dialect import Dialect, find_dialect, sample_of, split_rows, standardise
from roughcut.files.grid import Grid, keys_for
from roughcut.files.layout.figures import Rows
from roughcut.files.layout.header import find_layout, is_comment
from roughcut.files.layout.trimming import is_blank, keep_table_rows
from roughcut.files.limits import check_shape
from roughcut.files.options import BLANKS, ReadOptions, option

_WIDE = 256
_INTEGERS = re.compile(r"(?:[-+]?(?:0|[1-9][0-9]{0,17})\n)+").fullmatch
_DECIMALS = {
    mark: re.compile(rf"(?:[-+]?(?:[0-9]{{1,18}}(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][-+]?[0-9]+)?\n)+")
    for mark in ".,"
}


def open_text(data: bytes, options: ReadOptions) -> tuple[bytes, Dialect, int]:
    """The text past skipped lines and Excel's `sep=` line, its dialect, and the line where it starts."""
    separator, skipped = options.separator, 0
    if hint := re.match(rb'"?sep=([\t -/:-@|~^])"?[,;\t]*\n', data, re.IGNORECASE):
        separator, skipped = separator or ReadOptions(separator=hint[1].decode()).separator, 1
    skipped = max(skipped, options.skip_rows or 0)
    if skipped:
        parts = data.split(b"\n", min(skipped, len(data)))
        data = parts[-1] if len(parts) > skipped else b""
    if data[:1].isspace() and (blank := re.match(rb"(?: *\n)+", data)):
        data, skipped = data[blank.end() :], skipped + blank[0].count(b"\n")
    return data, find_dialect(sample_of(data), separator), skipped + 1


def read_delimited(data: bytes, options: ReadOptions, *, named_tab: bool) -> Grid:
    data, dialect, first_line = open_text(data, options)
    rows, lines = split_rows(sample_of(data), dialect, first_line)
    grid, start = find_layout(rows, lines, options, named_tab=named_tab)
    start_line = lines[start]
    grid.facts.insert(0, dialect.description)
    grid.separator = dialect.separator
    offset = 0
    for _ in range(start_line - first_line):
        offset = data.find(b"\n", offset) + 1 or len(data)
    if offset == len(data):
        return grid
    parser = _plan(grid, rows[start:], dialect.standard_separator, options)
    parsed = None
    if dialect.separator != BLANKS and dialect.quote == '"':
        parsed = parser.parse(memoryview(data)[offset:])
    parsed = parsed or parser.parse(memoryview(standardise(data[offset:], dialect, start_line)))
    if parsed is None:
        raise RoughcutError(f"Its rows cannot be told apart. Check its quotes and the {option('separator')}.")
    body, grid.frame, records = parsed
    grid.lines = records.lines + start_line
    filled, empty = _kinds_of_rows(grid, body, records, parser.separator)
    parser.reread_doubtful(grid, body, records, filled)
    keep_table_rows(grid, filled, empty, options)
    _check_widths(grid, body, records, start_line, dialect, options)
    return grid


@dataclass
class _Parser:
    """The arguments for polars that the first rows suggest."""

    separator: str
    schema: dict[str, type[pl.DataType]]
    null_values: list[str] | dict[str, str]
    decimal_comma: bool
    strict: bool  # Whether a null is known to be a missing cell, and not one that failed to parse.

    def parse(self, rows: memoryview) -> tuple[bytes, pl.DataFrame, Records] | None:
        """The bytes as polars saw them, their cells and their records. None unless quotes are strict CSV."""
        # Our own header tells polars the width, whatever the first row looks like.
        header = self.separator.join(self.schema).encode()
        body = b"".join((header, b"\n", rows, b"" if rows[-1:] == b"\n" else b"\n"))
        if len(self.schema) > _WIDE:
            check_shape(body.count(b"\n"), len(self.schema), stored_cells=len(body))
        with ThreadPoolExecutor(1) as pool:
            scan = pool.submit(scan_records, body, self.separator, find_points=self.decimal_comma)
            if b'"' in body and scan.result() is None:
                return None  # polars would print a warning about these quotes.
            frame = self._read_typed(body)
            records = scan.result()
        if frame is None or records is None or frame.height != len(records.ends):
            return None
        return body, frame, records

    def _read(self, body: bytes, **arguments: Any) -> pl.DataFrame:
        return pl.read_csv(body, separator=self.separator, truncate_ragged_lines=True, **arguments)

    def _read_typed(self, body: bytes) -> pl.DataFrame | None:
        typing = {"schema": self.schema, "null_values": self.null_values or None}
        try:
            return self._read(body, **typing, decimal_comma=self.decimal_comma, ignore_errors=not self.strict)
        except pl.exceptions.PolarsError:
            if not self.strict:
                return None
            self.strict = False
            return self._read_typed(body)

    def reread_doubtful(self, grid: Grid, body: bytes, records: Records, kept: np.ndarray) -> None:
        """Turn back into text the columns of numbers where a later row may belie the first ones."""
        nulls = np.array(grid.frame.null_count().row(0))
        if not kept.all():
            nulls -= grid.frame.filter(pl.Series(~kept)).null_count().row(0)
        failed = set() if self.strict else set(np.flatnonzero(nulls).tolist())
        types = list(self.schema.values())
        codes = {
            position for position, dtype in enumerate(types) if dtype is not pl.Float64
        } & records.zero_led
        doubtful = [at for at in sorted(failed | codes | records.pointed) if at < len(types)]
        if doubtful := [position for position in doubtful if types[position] is not pl.String]:
            grid.replace(self._read(body, columns=doubtful, infer_schema=False).get_columns())


def _plan(grid: Grid, sample: Rows, separator: str, options: ReadOptions) -> _Parser:
    """Each column is parsed as numbers if it has nothing else in the sample, and otherwise as text."""
    width = len(grid.names)
    sample = [row for row in sample if len(row) >= width and any(row)]
    columns = {key: set[str]() for key in keys_for(width)}
    columns.update(zip(keys_for(width), map(set, zip(*sample, strict=False)), strict=False))
    note_decimal_marks(grid, columns, options)
    mark, gaps = assumed_mark(grid, options), options.gaps
    seen = set[str]().union(*columns.values())
    schema: dict[str, type[pl.DataType]] = dict.fromkeys(columns, pl.String)
    gap_marks = {}
    for key, cells in columns.items():
        if not cells or grid.role(key, options) in ("text", "exact", "date"):
            continue
        values = "\n".join(cells - gaps) + "\n"
        if _INTEGERS(values):
            # A later number that is too large fails to parse, and its column is then read again.
            small = not options.widens and max(map(len, cells)) == 1
            schema[key] = pl.Int8 if small else pl.Int64
        elif mark and mark != separator and mark in values and _DECIMALS[mark].fullmatch(values):
            # These need a look at how each cell is written.
            is_doubtful = grid.role(key, options) == "category" or (
                mark == "," and could_be_lists(cells - gaps)
            )
            if is_doubtful or not has_plain_mark(grid, key, options):
                continue
            schema[key], grid.conventions[key] = pl.Float64, mark
        else:
            continue
        if found := cells & gaps:
            gap_marks[key] = max(found)
    # Looking for marks slows polars by half, so it looks only for those seen. Others are found on rereading.
    null_values: list[str] | dict[str, str] = [gap for gap in options.missing_marks if gap and gap in seen]
    if not set(gap_marks.values()) <= set(options.missing_marks):
        # `NA` may be a real value among text, so it is given column by column.
        null_values = {key: gap_marks.get(key) or "?" for key in schema}
    decimal_comma = mark == "," and pl.Float64 in schema.values()
    return _Parser(separator, schema, null_values, decimal_comma, strict=bool(gap_marks))


def _record(body: bytes, records: Records, index: int) -> str:
    start = records.ends[index - 1] if index else body.index(b"\n")
    return body[start + 1 : records.ends[index]].decode()


def _kinds_of_rows(
    grid: Grid, body: bytes, records: Records, separator: str
) -> tuple[np.ndarray, np.ndarray]:
    """Which rows hold data, and which have all their cells but nothing in them.

    Comments and blank lines are neither. A row of `?` is data, which is why the bytes are consulted.
    """
    first, last = grid.frame.to_series(0), grid.frame.to_series(-1)
    short = records.widths < grid.frame.width
    filled = np.ones(grid.frame.height, bool)
    for index in np.flatnonzero(short | (is_blank(first) & is_blank(last))).tolist():
        text = _record(body, records, index)
        has_text = bool(text.replace(separator, "").replace('""', "").strip())
        filled[index] = has_text and not (short[index] and is_comment([text]))
    return filled, ~filled & ~short


def _check_widths(
    grid: Grid, body: bytes, records: Records, start_line: int, dialect: Dialect, options: ReadOptions
) -> None:
    """Refuse a row with too few or too many cells, unless the difference is in empty or unnamed ones."""
    width, separator = grid.frame.width, dialect.standard_separator
    uneven = np.flatnonzero(records.widths > width if options.pad_rows else records.widths != width)
    for index in uneven[np.isin(records.lines[uneven] + start_line, grid.lines)].tolist():
        found = int(records.widths[index])
        if found > width:
            text = _record(body, records, index)
            if text.endswith(separator * (found - width)):
                continue
            if not any(split_rows(text, Dialect(separator))[0][0][width:]):
                continue
            remedy = "Put quotes round a value that holds the separator"
        elif grid.headings and not any(grid.headings[found:]):
            continue
        else:
            remedy = "If its last cells are missing, use --pad-rows (pad_rows=True)"
        raise RoughcutError(
            f"Line {records.lines[index] + start_line} has {found} cell{'s' * (found > 1)} where the table "
            f"has {width}. {remedy}. If the file is not {dialect.description}, give the "
            f"{option('separator')}; if the table starts lower down, use {option('skip_rows')}."
        )
