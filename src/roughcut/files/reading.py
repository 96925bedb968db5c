"""Tell a file's format from its first bytes, and take it through the steps that make a table."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import polars as pl

from roughcut.errors import RoughcutError
from roughcut.files.cells.column_types import type_columns
from roughcut.files.cells.conventions import conventions_of
from roughcut.files.forks import refuse_broken_fork
from roughcut.files.formats import arff, columnar, delimited, records, rses, statistics, workbook
from roughcut.files.formats.dialect import split_rows
from roughcut.files.formats.signatures import binary_format, text_format
from roughcut.files.grid import Grid, quoted, shape_in_words
from roughcut.files.layout import trimming
from roughcut.files.layout.transposing import transposed
from roughcut.files.options import ColumnType, ReadOptions, option
from roughcut.files.source import first_word_outside_ascii, read_bytes, to_utf8
from roughcut.files.table import FileTable

# An adapter takes a file's bytes, the name of its format and the options. Delimited text has its own way.
_ADAPTERS = {
    "workbook": workbook.read_workbook,
    **dict.fromkeys(columnar.KINDS, columnar.read_columnar),
    **dict.fromkeys(statistics.READERS, statistics.read_statistics),
    "ARFF": arff.read_arff,
    **dict.fromkeys(("Rseslib", "RSES"), rses.read_rses),
    **dict.fromkeys(("JSON", "JSON Lines"), records.read_json),
    "LIBSVM": records.read_libsvm,
}


def read_table(
    source: str | os.PathLike[str],
    *,
    sheet: str | int | None = None,
    header: bool | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    day_first: bool | None = None,
    skip_rows: int | None = None,
    pad_rows: bool = False,
    transpose: bool = False,
    missing: Sequence[str] = (),
    case_sensitive: bool = False,
    categorical: Sequence[str] | bool = (),
    ignore: Sequence[str] = (),
    types: Mapping[str, ColumnType] | None = None,
    columns: Sequence[str] | None = None,
    compact: bool = False,
    keep_empty_rows: bool = False,
    conventions: Mapping[str, str] | None = None,
) -> FileTable:
    """Read delimited text, a workbook, Parquet, Arrow, SPSS, Stata, SAS, ARFF, JSON Lines and the like.

    An ordinary file needs no options; an ambiguous one raises a `RoughcutError` that names the one to give.

    Args:
        source: The file's path, or `"-"` for standard input.
        sheet: A sheet's name, or its position from 1.
        header: Whether the first row holds names. Without them, the columns are `x0`, `x1`, and so on.
        separator: One character, `"tab"`, or `"blanks"` for runs of spaces and tabs.
        encoding: Any of Python's text encodings.
        decimal: The decimal mark, `"."` or `","`.
        day_first: Whether 01/02/2024 is in February.
        skip_rows: The number of lines above the table.
        pad_rows: Fill short rows with missing values.
        transpose: The file has a column for each sample, and the names run down its first column.
        missing: More cells that mean "missing", in every column.
        case_sensitive: Keep `Yes` and `yes` apart.
        categorical: Columns of categories, or True for all. They are text if they mix numbers and words, or
            if a number would not be kept as it is written, such as `1.10`.
        ignore: Columns to keep as text, whatever they hold.
        types: `"text"`, `"number"` or `"date"` for the columns whose type is known.
        columns: The only columns needed. The others are treated as in `ignore`.
        compact: Let small whole numbers have narrow types. That is faster, but sums can overflow.
        keep_empty_rows: Keep the rows within the table whose cells are all empty, as rows of missing values.
        conventions: Those of an earlier table. Its decimal marks and orders of day and month then hold
            wherever this file does not plainly differ.

    Returns:
        A polars frame that also says how it was read and what the file declared: see `FileTable`.
    """
    options = ReadOptions.of(**{name: value for name, value in locals().items() if name != "source"})
    with naming(source) as name:
        grid = read_grid(read_bytes(source), name, options)
        if grid.frame.is_empty():
            raise RoughcutError("It has no rows of data.")
        return typed_table(grid, name, options)


def read_cells(source: str | os.PathLike[str]) -> list[list[str | None]]:
    """The trimmed cells of a small file with no header, as text. Empty rows are dropped."""
    with naming(source):
        data = read_bytes(source)
        rows: Sequence[Sequence[str | None]]
        if binary_format(data) == "workbook":
            rows = workbook.load_sheet(data, None).rows()
        else:
            text, dialect, first_line = delimited.open_text(to_utf8(data, None)[0], ReadOptions())
            rows, _ = split_rows(text.decode(), dialect, first_line, strict=True)
    return [[cell or None for cell in row] for row in rows if any(row)]


@contextmanager
def naming(source: str | os.PathLike[str]) -> Iterator[str]:
    """Start on a file, and put its name before any message about it."""
    if not isinstance(source, str | os.PathLike):
        raise RoughcutError(f"A file is given by its path, not by a {type(source).__name__}.")
    refuse_broken_fork()
    try:
        yield "standard input" if source == "-" else Path(source).name
    except RoughcutError as error:
        raise RoughcutError(f"{'Standard input' if source == '-' else source}: {error}") from error.__cause__


def read_grid(data: bytes, name: str, options: ReadOptions) -> Grid:
    """The table's cells, without what stands round it."""
    if not options.transpose:
        return _trim(_read_format(data, name, options), options)
    # The first line is kept whole as the headings, and nothing is typed until it lies in its column.
    grid = _read_format(
        data, name, replace(options, header=True, columns=frozenset(), types={}, conventions={})
    )
    return grid if grid.frame.is_empty() else _trim(transposed(grid, options.header is not False), options)


def _read_format(data: bytes, name: str, options: ReadOptions) -> Grid:
    kind = binary_format(data)
    if options.sheet is not None and kind != "workbook":
        raise RoughcutError(f"It is not a workbook, so {option('sheet')} does not apply.")
    if kind:
        return _ADAPTERS[kind](data, kind, options)
    data, encoding = to_utf8(data, options.encoding)
    kind = text_format(data)
    if kind == "delimited" or (options.separator and kind in ("LIBSVM", "JSON Lines")):
        named_tab = name.lower().removesuffix(".gz").endswith(".tab")
        grid = delimited.read_delimited(data, options, named_tab=named_tab)
    else:
        grid = _ADAPTERS[kind](data, kind, options)
    grid.facts.insert(1, encoding)
    if not (options.encoding or encoding.upper().startswith("UTF")) and (
        word := first_word_outside_ascii(data)
    ):
        grid.notes.append(
            f"The guess of {encoding} gives {quoted(word)}. If that is garbled, "
            f"give the {option('encoding')}."
        )
    return grid


def _trim(grid: Grid, options: ReadOptions) -> Grid:
    """Only where people laid the table out: other formats declare their columns."""
    if not grid.frame.is_empty() and not grid.declared:
        trimming.drop_repeated_headers(grid)
        trimming.check_second_header(grid, options)
        trimming.drop_unnamed_columns(grid, options)
    return grid


def typed_table(grid: Grid, name: str, options: ReadOptions) -> FileTable:
    """Give the cells their meaning, and the columns their names."""
    for key in grid.ignored:  # A stray word in a column that is not used need not stop the reading.
        if grid.declared.get(key) == "any":
            grid.declared[key] = "tolerant"
    grid.shown |= options.shown_elsewhere
    type_columns(grid, replace(options, missing=options.missing | grid.missing))
    table = FileTable(grid.frame)
    table.columns = [grid.names[key] for key in grid.frame.columns]
    table.target = None if grid.target is None else grid.names[grid.target]
    table.ignored = tuple(grid.names[key] for key in sorted(set(grid.ignored), key=int))
    marks = {options.decimal} if options.decimal else grid.decimal_marks
    facts = grid.facts + ["decimal commas"] * ("," in marks and pl.Float64 in table.dtypes)
    table.description = f"{name}: {shape_in_words(*table.shape)}; {', '.join(facts)}"
    table.labels = {grid.names[key]: label for key, label in grid.labels.items() if key in grid.frame}
    table.categories = {grid.names[key]: order for key, order in grid.categories.items()}
    table.conventions, table.spellings = conventions_of(grid, options), grid.spellings
    table.notes, table.missing = tuple(grid.notes), tuple(sorted(options.missing))
    return table
