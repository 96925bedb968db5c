"""Parquet and Arrow, whose columns come typed."""

import io
from importlib.util import find_spec

import numpy as np
import polars as pl

from roughcut.errors import RoughcutError
from roughcut.files.grid import Grid, quoted
from roughcut.files.limits import check_memory, check_shape
from roughcut.files.options import ReadOptions, Role, option

FORMATS = {b"PAR1": "Parquet", b"ARROW1": "Arrow", b"\xff\xff\xff\xff": "Arrow stream"}
_WHOLE = {pl.Int8, pl.Int16, pl.Int32, pl.Int64, pl.UInt8, pl.UInt16, pl.UInt32}
_BYTES: dict[type, int] = {pl.Boolean: 0, pl.Int8: 1, pl.UInt8: 1, pl.Int16: 2, pl.UInt16: 2}


def read_columnar(data: bytes, options: ReadOptions) -> Grid:
    kind = next(kind for magic, kind in FORMATS.items() if data.startswith(magic))
    try:
        if kind == "Parquet":
            scan = pl.scan_parquet(io.BytesIO(data))
            check_memory(
                scan.select(pl.len()).collect().item()
                * sum(map(_bytes_a_cell, scan.collect_schema().dtypes()))
            )
            frame = scan.collect()
        else:
            frame = (pl.read_ipc if kind == "Arrow" else pl.read_ipc_stream)(io.BytesIO(data))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = str(error).partition("\n")[0]
        raise RoughcutError(f"The {kind} file is damaged or cut short ({cause}).") from error
    return grid_of(frame, kind, options, data)


def _bytes_a_cell(dtype: pl.DataType) -> int:
    """At the least, with the cell's code."""
    return 1 + _BYTES.get(type(dtype), 4)


def grid_of(frame: pl.DataFrame, kind: str, options: ReadOptions, data: bytes = b"") -> Grid:
    """`data` is the file, if the frame may have lost an order that it declares."""
    check_shape(0, frame.width)
    columns = [column for column in frame.get_columns() if not column.name.startswith("__index_level_")]
    grid = Grid.named([column.name for column in columns])
    grid.facts.append(kind)
    grid.line_word, grid.lines = "row", np.arange(frame.height) + 1
    orders = (
        _declared_orders(data, kind, grid) if data and pl.Categorical in set(map(type, frame.dtypes)) else {}
    )
    converted = []
    for key, column in zip(grid.names, columns, strict=True):
        grid.declared[key] = "text"
        if column.name in orders:
            column = column.cast(pl.String).cast(pl.Enum(orders[column.name]))
        converted.append(_convert(column, options.role(grid.names[key]), options.widens).alias(key))
    grid.frame = pl.DataFrame(converted)
    return grid


def _declared_orders(data: bytes, kind: str, grid: Grid) -> dict[str, list[str]]:
    """polars keeps the order of its own enums, but not that of other writers' ordered dictionaries."""
    if not find_spec("pyarrow"):
        if b'"ordered": true' in data:
            grid.notes.append("The file orders some categories; install pyarrow to keep that order.")
        return {}
    import pyarrow as pa
    import pyarrow.parquet as pq

    source = pa.BufferReader(data)
    if kind == "Parquet":
        reader = pq.ParquetFile(source)
        schema = reader.schema_arrow
    else:
        reader = (pa.ipc.open_file if kind == "Arrow" else pa.ipc.open_stream)(source)
        schema = reader.schema
    names = [field.name for field in schema if getattr(field.type, "ordered", False)]
    if not names:
        return {}
    table = reader.read(names) if kind == "Parquet" else reader.read_all()
    return {name: table[name].combine_chunks().dictionary.cast(pa.string()).to_pylist() for name in names}


def _convert(column: pl.Series, role: Role, widen: bool) -> pl.Series:
    dtype = column.dtype
    if type(dtype) in _WHOLE and role in ("any", "lenient", "number"):  # Each test below takes microseconds.
        return column.cast(pl.Int64) if widen and type(dtype) is not pl.Int64 else column
    if dtype.is_nested() or dtype in (pl.Binary, pl.Object):
        if role != "exact":
            raise RoughcutError(
                f"The column {quoted(column.name)} holds {dtype} values, which are not single numbers, dates "
                f"or text. Leave it out with {option('ignore')}."
            )
        return pl.Series(
            [None if value is None else str(value) for value in column.to_list()], dtype=pl.String
        )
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
