"""Parquet and Arrow, whose columns come typed."""

import base64
import io
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from importlib.util import find_spec
from typing import Any

import msgspec
import numpy as np
import polars as pl

from roughcut.errors import RoughcutError
from roughcut.files.grid import Grid, quoted
from roughcut.files.limits import check_memory, check_shape
from roughcut.files.options import INFERRED, MAY_BE_NUMBERS, ReadOptions, option
from roughcut.frames.from_arrow import coded_columns, from_arrow, needs_adapting, unwrapped

KINDS = ("Parquet", "Arrow", "Arrow stream")

_ERRORS = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError)
_WHOLE = {pl.Int8, pl.Int16, pl.Int32, pl.Int64, pl.UInt8, pl.UInt16, pl.UInt32}
_CALENDAR = -719_162, 2_932_896  # The years 1 to 9999, in days from 1970.
# The least that a cell takes, if not 4 bytes. Its code will take one more.
_BYTES: dict[type, int] = {pl.Boolean: 0, pl.Int8: 1, pl.UInt8: 1, pl.Int16: 2, pl.UInt16: 2}


class _PandasColumn(msgspec.Struct):
    field_name: str | None = None
    pandas_type: str = ""
    metadata: dict[str, object] | None = None


class PandasNote(msgspec.Struct):
    index_columns: list[object] = []
    columns: list[_PandasColumn] = []

    def categories(self) -> dict[str, list[object] | None]:
        """Parquet stores categories that are not text as plain values, so any order becomes ascending."""
        return {
            str(column.field_name): [] if (column.metadata or {}).get("ordered") else None
            for column in self.columns
            if column.pandas_type == "categorical"
        }


def read_columnar(data: bytes, kind: str, options: ReadOptions) -> Grid:
    has_pyarrow = find_spec("pyarrow") is not None
    try:
        scan = pl.scan_parquet(io.BytesIO(data)) if kind == "Parquet" else None
        table = (
            _by_pyarrow(data, kind)
            if has_pyarrow and (scan is None or _may_need_pyarrow(data, scan))
            else None
        )
        if table is not None:
            frame = from_arrow(table)
        elif scan is not None:
            row_bytes = sum(1 + _BYTES.get(type(dtype), 4) for dtype in scan.collect_schema().dtypes())
            check_memory(scan.select(pl.len()).collect().item() * row_bytes)
            frame = scan.collect()
        else:
            frame = (pl.read_ipc if kind == "Arrow" else pl.read_ipc_stream)(io.BytesIO(data))
    except _ERRORS as error:
        cause = str(error).partition("\n")[0]
        other = "" if has_pyarrow else " Or else it holds a type that is read only if pyarrow is installed."
        raise RoughcutError(f"The {kind} file is damaged or cut short ({cause}).{other}") from error
    # Arrow has the note at the start of the file, and Parquet at the end.
    footer = int.from_bytes(data[-8:-4], "little") + 8
    note = pandas_note(data[-footer:] if kind == "Parquet" else data[: 2**24])
    grid = grid_of(frame, kind, options, note=note, categories={} if table is None else coded_columns(table))
    if not has_pyarrow and b'"ordered": true' in data:
        grid.notes.append("The file orders some categories; install pyarrow to keep that order.")
    return grid


def _may_need_pyarrow(data: bytes, scan: pl.LazyFrame) -> bool:
    """It takes longer to import than most files take to read, so plain Parquet does without."""
    with suppress(*_ERRORS, ValueError):
        schema = base64.b64decode(pl.read_parquet_metadata(io.BytesIO(data)).get("ARROW:schema", ""))
        if not re.search(rb":\d\d\0", schema):  # At a zone such as +05:30, polars panics aloud.
            return not {pl.Categorical, pl.Decimal}.isdisjoint(map(type, scan.collect_schema().dtypes()))
    return True


def _by_pyarrow(data: bytes, kind: str) -> Any:
    """An Arrow table, or None if polars reads all the file's types as they are."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    open_file = {"Parquet": pq.ParquetFile, "Arrow": pa.ipc.open_file}.get(kind, pa.ipc.open_stream)
    try:
        reader = open_file(pa.BufferReader(data))
        schema = reader.schema_arrow if kind == "Parquet" else reader.schema
        if not any(map(needs_adapting, schema.types)):
            return None
        if kind == "Parquet":
            check_memory(reader.metadata.num_rows * len(schema) * 2)
        table = reader.read() if kind == "Parquet" else reader.read_all()
        table.validate(full=True)
        return table
    except (pa.ArrowException, UnicodeError, TypeError) as error:
        raise OSError(str(error)) from error


def pandas_note(data: bytes) -> PandasNote:
    """What pandas says of a frame that it wrote, from bytes that may hold that."""
    with suppress(ValueError, RecursionError):
        text = data[data.index(b'{"index_columns": [') :].decode(errors="replace")
        return msgspec.convert(json.JSONDecoder().raw_decode(text)[0], PandasNote)
    return PandasNote()


def grid_of(
    frame: pl.DataFrame,
    kind: str,
    options: ReadOptions,
    *,
    note: PandasNote | None = None,
    categories: Mapping[str, list[object] | None] | None = None,
    whole_floats: bool = False,
) -> Grid:
    """A grid of typed columns.

    Args:
        note: It names the index, which comes first and is ignored, or goes if it had no name.
        categories: As in `FileTable`.
        whole_floats: Whether the format stores whole numbers as floats too.
    """
    index = [name for name in note.index_columns if isinstance(name, str)] if note else []
    categories = (note.categories() if note else {}) | dict(categories or {})
    check_shape(0, frame.width)
    columns = dict(zip(frame.columns, frame.get_columns(), strict=True))
    names = [name for name in columns if not name.startswith(("__index_level_", "__null_dask_index"))]
    names.sort(key=lambda name: name not in index)
    grid = Grid.named(names)
    grid.facts.append(kind)
    grid.line_word, grid.lines = "row", np.arange(frame.height) + 1
    grid.declared = dict.fromkeys(grid.names, "text")  # Only the columns of strings consult this.
    converted = []
    for key, name in zip(grid.names, names, strict=True):
        column = columns[name].alias(key)  # polars would take a name like `^a$` for a pattern.
        if name in index:
            grid.ignore(key, "Ignored the index that pandas stored")
        if name in categories and column.dtype not in (pl.String, pl.Categorical, pl.Enum):
            grid.categories[key] = categories[name]
        if whole_floats and column.dtype == pl.Float64 and _are_whole(column.to_numpy()):
            column = column.cast(pl.Int64, strict=False)
        converted.append(_convert(column, grid.names[key], options))
    grid.frame = pl.DataFrame(converted)
    return grid


def _are_whole(numbers: np.ndarray) -> bool:
    return bool((np.isnan(numbers) | ((numbers == np.rint(numbers)) & (abs(numbers) < 2.0**53))).all())


def _days(moments: pl.Series) -> pl.Series:
    """By arithmetic, since polars panics at a date that no calendar has, such as a database's `infinity`."""
    ticks = {"ms": 86_400 * 10**3, "us": 86_400 * 10**6, "ns": 86_400 * 10**9}
    return moments.to_physical() // ticks.get(getattr(moments.dtype, "time_unit", ""), 1)


def _convert(column: pl.Series, name: str, options: ReadOptions) -> pl.Series:
    """The column in one of the few types that the rest expects, or as text if its role calls for that."""
    dtype, role = column.dtype, options.role(name)
    if type(dtype) in _WHOLE and role in MAY_BE_NUMBERS:  # First, for the sake of wide tables.
        return column.cast(pl.Int64) if options.widens and type(dtype) is not pl.Int64 else column
    if isinstance(dtype, pl.Extension):
        return _convert(unwrapped(column), name, options)
    if dtype.is_nested() or dtype in (pl.Binary, pl.Object):
        if role not in ("exact", "tolerant"):
            raise RoughcutError(
                f"The column {quoted(name)} holds {dtype} values, which are not single numbers, dates "
                f"or text. Leave it out with {option('ignore')}."
            )
        return pl.Series(
            column.name, [None if cell is None else str(cell) for cell in column.to_list()], pl.String
        )
    if dtype in (pl.Duration, pl.Time) and role in MAY_BE_NUMBERS:
        return column
    if dtype == pl.Duration:
        column = column.dt.total_microseconds() / 1e6
    elif dtype.is_integer() or (isinstance(dtype, pl.Decimal) and not dtype.scale):
        whole = column.cast(pl.Int64, strict=False)
        too_large = column if dtype == pl.UInt64 else column.cast(pl.String)
        column = whole if whole.null_count() == column.null_count() else too_large
    elif dtype.is_float():
        # A narrow float stands for the decimal that it prints as: a plain cast would make 0.58 0.579999983.
        widen = dtype != pl.Float64 and options.widens
        column = (column.cast(pl.String).cast(pl.Float64) if widen else column).fill_nan(None)
    elif dtype.is_numeric():
        column = column.cast(pl.Float64)
    elif dtype in (pl.Categorical, pl.Time, pl.Null):
        return column.cast(pl.String)
    elif dtype in (pl.Date, pl.Datetime) and (beyond := ~_days(column).is_between(*_CALENDAR)).any():
        if role not in ("exact", "tolerant"):
            row = beyond.arg_true()[0] + 1
            raise RoughcutError(f"On row {row}, {quoted(name)} has a date outside the years 1 to 9999.")
        column = column.set(beyond.fill_null(False), None)
    elif dtype == pl.Enum and options.missing:
        column = column.set(column.cast(pl.String).is_in(options.missing), None)
    found = "number" if column.dtype.is_numeric() else "date" if column.dtype.is_temporal() else "text"
    keeps_type = role in (*INFERRED, found) and not (role == "text" and dtype == pl.Boolean)
    return column if keeps_type else column.cast(pl.String)
