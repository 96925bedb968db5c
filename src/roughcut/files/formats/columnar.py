"""Parquet and Arrow, whose columns come typed."""

import io
from importlib.util import find_spec

import numpy as np
import polars as pl

from roughcut.errors import RoughcutError
from roughcut.files.grid import Grid, quoted
from roughcut.files.limits import check_memory, check_shape
from roughcut.files.options import ReadOptions, Role, option
from roughcut.frames.from_polars import as_polars

FORMATS = {b"PAR1": "Parquet", b"ARROW1": "Arrow", b"\xff\xff\xff\xff": "Arrow stream"}
_WHOLE = {pl.Int8, pl.Int16, pl.Int32, pl.Int64, pl.UInt8, pl.UInt16, pl.UInt32}
# The least that a cell takes, if not 4 bytes. Its code will take one more.
_BYTES: dict[type, int] = {pl.Boolean: 0, pl.Int8: 1, pl.UInt8: 1, pl.Int16: 2, pl.UInt16: 2}


def read_columnar(data: bytes, options: ReadOptions) -> Grid:
    kind = next(kind for magic, kind in FORMATS.items() if data.startswith(magic))
    try:
        if kind == "Parquet":
            scan = pl.scan_parquet(io.BytesIO(data))
            row_bytes = sum(1 + _BYTES.get(type(dtype), 4) for dtype in scan.collect_schema().dtypes())
            check_memory(scan.select(pl.len()).collect().item() * row_bytes)
            frame = scan.collect()
        else:
            frame = (pl.read_ipc if kind == "Arrow" else pl.read_ipc_stream)(io.BytesIO(data))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = str(error).partition("\n")[0]
        raise RoughcutError(f"The {kind} file is damaged or cut short ({cause}).") from error
    if pl.Categorical not in set(map(type, frame.dtypes)):
        return grid_of(frame, kind, options)
    if find_spec("pyarrow"):
        return grid_of(frame.with_columns(*_ordered_columns(data, kind)), kind, options)
    grid = grid_of(frame, kind, options)
    if b'"ordered": true' in data:
        grid.notes.append("The file orders some categories; install pyarrow to keep that order.")
    return grid


def grid_of(frame: pl.DataFrame, kind: str, options: ReadOptions) -> Grid:
    check_shape(0, frame.width)
    columns = [column for column in frame.get_columns() if not column.name.startswith("__index_level_")]
    grid = Grid.named([column.name for column in columns])
    grid.facts.append(kind)
    grid.line_word, grid.lines = "row", np.arange(frame.height) + 1
    grid.declared = dict.fromkeys(grid.names, "text")  # Only the columns of strings consult this.
    keyed = zip(grid.names.items(), columns, strict=True)
    grid.frame = pl.DataFrame(
        [_convert(column, options.role(name), options.widens).alias(key) for (key, name), column in keyed]
    )
    return grid


def _ordered_columns(data: bytes, kind: str) -> list[pl.Series]:
    """polars keeps the order of its own enums, but not that of other writers' ordered dictionaries."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    open_file = {"Parquet": pq.ParquetFile, "Arrow": pa.ipc.open_file}.get(kind, pa.ipc.open_stream)
    reader = open_file(pa.BufferReader(data))
    schema = reader.schema_arrow if kind == "Parquet" else reader.schema
    names = [field.name for field in schema if getattr(field.type, "ordered", False)]
    return as_polars(
        reader.read(names) if kind == "Parquet" else reader.read_all().select(names)
    ).get_columns()


def _convert(column: pl.Series, role: Role, widen: bool) -> pl.Series:
    """The column in one of the few types that the rest expects, or as text if its role calls for that."""
    dtype = column.dtype
    if type(dtype) in _WHOLE and role in ("any", "lenient", "number"):  # First, for the sake of wide tables.
        return column.cast(pl.Int64) if widen and type(dtype) is not pl.Int64 else column
    if dtype.is_nested() or dtype in (pl.Binary, pl.Object):
        if role != "exact":
            raise RoughcutError(
                f"The column {quoted(column.name)} holds {dtype} values, which are not single numbers, dates "
                f"or text. Leave it out with {option('ignore')}."
            )
        return pl.Series([None if cell is None else str(cell) for cell in column.to_list()], dtype=pl.String)
    if dtype == pl.Duration:
        column = column.dt.total_microseconds() / 1e6
    elif dtype.is_integer() or (isinstance(dtype, pl.Decimal) and not dtype.scale):
        whole = column.cast(pl.Int64, strict=False)
        column = whole if whole.null_count() == column.null_count() else column.cast(pl.String)
    elif dtype.is_numeric():
        column = column.cast(pl.Float64).fill_nan(None)
    elif dtype in (pl.Categorical, pl.Time, pl.Null):
        return column.cast(pl.String)
    found = "number" if column.dtype.is_numeric() else "date" if column.dtype.is_temporal() else "text"
    keeps_type = role in ("any", "lenient", found) and not (role == "text" and dtype == pl.Boolean)
    return column if keeps_type else column.cast(pl.String)
