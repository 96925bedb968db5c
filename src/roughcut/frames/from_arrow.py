"""Arrow tables as polars frames, with the types that polars refuses or would change."""

from typing import Any

import polars as pl

from roughcut.errors import RoughcutError

# Some of these would make polars panic.
_NOT_READ = ("month_day_nano_interval", "list_view", "large_list_view", "sparse_union", "dense_union")


def needs_adapting(kind: Any) -> bool:
    """Whether polars cannot take a column of this Arrow type as it is."""
    has_offset = (getattr(kind, "tz", None) or "").startswith(("+", "-"))
    is_ordered = getattr(kind, "ordered", False) and holds_text(kind)
    return has_offset or is_ordered or str(kind).startswith(("decimal256", "run_end_encoded", *_NOT_READ))


def holds_text(dictionary: Any) -> bool:
    return str(dictionary.value_type) in ("string", "large_string", "string_view")


def in_one_piece(column: Any) -> Any:
    return column.combine_chunks() if hasattr(column, "chunks") else column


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
    if pa.types.is_dictionary(kind):  # polars forgets that it is ordered.
        levels = pl.Series("", in_one_piece(column).dictionary).drop_nulls().unique(maintain_order=True)
        return pl.Series("", column).cast(pl.String).cast(pl.Enum(levels))
    raise RoughcutError(f"The column {name!r} has the Arrow type {kind}, which roughcut does not read.")
