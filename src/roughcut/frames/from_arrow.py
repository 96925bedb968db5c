"""Arrow tables as polars frames, with the types that polars refuses or would change."""

import json
from typing import Any

import polars as pl

from roughcut.errors import RoughcutError

# Some of these would make polars panic.
_NOT_READ = ("month_day_nano_interval", "list_view", "large_list_view", "sparse_union", "dense_union")


def needs_adapting(kind: Any) -> bool:
    """Whether polars cannot take a column of this Arrow type as it is."""
    has_offset = (getattr(kind, "tz", None) or "").startswith(("+", "-"))
    is_coded = hasattr(kind, "index_type") and (kind.ordered or not _holds_text(kind))
    return has_offset or is_coded or str(kind).startswith(("decimal256", "run_end_encoded", *_NOT_READ))


def coded_columns(table: Any) -> dict[str, list[object] | None]:
    """The dictionaries that do not hold text, which polars makes plain, each with its order if it has one."""
    return {
        field.name: _levels(column).to_list() if field.type.ordered else None
        for field, column in zip(table.schema, table.columns, strict=True)
        if hasattr(field.type, "index_type") and not _holds_text(field.type)
    }


def unwrapped(column: pl.Series) -> pl.Series:
    """pandas' periods and intervals as the text that pandas shows, and other extensions as stored."""
    if not isinstance(kind := column.dtype, pl.Extension):
        return column
    stored = column.alias("cells").ext.storage()
    if kind.ext_name() not in ("pandas.period", "pandas.interval"):
        return stored.alias(column.name)
    try:
        import pandas as pd
    except ImportError:
        raise RoughcutError(f"A column has the type {kind.ext_name()}. Install pandas to read it.") from None
    about = json.loads(kind.ext_metadata() or "{}")

    def text(cell: Any) -> str:
        if isinstance(cell, dict):
            return str(pd.Interval(cell["left"], cell["right"], about["closed"]))
        return str(pd.Period(ordinal=cell, freq=about["freq"]))

    return pl.Series(
        column.name, [None if cell is None else text(cell) for cell in stored.to_list()], pl.String
    )


def _holds_text(dictionary: Any) -> bool:
    return str(dictionary.value_type) in ("string", "large_string", "string_view")


def _levels(column: Any) -> pl.Series:
    whole = column.combine_chunks() if hasattr(column, "chunks") else column
    return unwrapped(pl.Series("", whole.dictionary)).drop_nulls().unique(maintain_order=True)


def from_arrow(table: Any) -> pl.DataFrame:
    if not any(map(needs_adapting, table.schema.types)):
        return pl.DataFrame(table)
    return pl.DataFrame(
        [
            _adapted(column, name).alias(name)
            for name, column in zip(table.schema.names, table.columns, strict=True)
        ]
    )


def _adapted(column: Any, name: str) -> pl.Series:
    import pyarrow as pa
    import pyarrow.compute as pc

    kind = column.type
    if not needs_adapting(kind):
        return pl.Series("", column)
    if pa.types.is_run_end_encoded(kind):
        return _adapted(pc.run_end_decode(column), name)
    if pa.types.is_timestamp(kind):
        return pl.Series("", column.cast(pa.timestamp(kind.unit, "UTC")))
    if pa.types.is_decimal(kind):
        text = pl.Series("", column.cast(pa.string()))
        whole = text.cast(pl.Int64, strict=False)
        return (
            text.cast(pl.Float64)
            if kind.scale
            else whole
            if whole.null_count() == text.null_count()
            else text
        )
    if pa.types.is_dictionary(kind):
        whole = column.combine_chunks() if hasattr(column, "chunks") else column
        cells = unwrapped(_adapted(whole.dictionary, name)).gather(
            pl.Series("", whole.indices).cast(pl.Int64)
        )
        # polars forgets that a dictionary is ordered.
        return cells.cast(pl.Enum(_levels(whole))) if kind.ordered and cells.dtype == pl.String else cells
    raise RoughcutError(f"The column {name!r} has the Arrow type {kind}, which roughcut does not read.")
