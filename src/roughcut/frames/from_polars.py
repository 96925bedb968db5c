"""Columns of a polars frame, or of what polars can adopt: Arrow tables and mappings."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from roughcut.errors import RoughcutError
from roughcut.frames.column import Column, from_array, text_column
from roughcut.frames.from_arrow import from_arrow, holds_text, in_one_piece
from roughcut.frames.sources import Coded, Source, library_of, refuse_repeats, widened

_FEW_ROWS = 2_000
_IN_NUMPY = {
    *(pl.Int8, pl.Int16, pl.Int32, pl.Int64, pl.UInt8, pl.UInt16, pl.UInt32, pl.UInt64),
    *(pl.Float32, pl.Float64),
}
_AS_TEXT: dict[type, str] = {pl.String: "text", pl.Categorical: "categories", pl.Boolean: "truths"}


class PolarsSource(Source):
    may_change = False

    def __init__(self, data: Any) -> None:
        self.native = data.collect() if isinstance(data, pl.LazyFrame) else data
        self.frame = as_polars(self.native)
        self.names = self.frame.columns
        self.rows = self.frame.height
        # What `read_table` learned from the file.
        self.declared_target = getattr(data, "target", None)
        self.declared_ignored = getattr(data, "ignored", ())
        self.loosely_cased = bool(getattr(data, "description", None))
        self.file_table = data if self.loosely_cased else None
        self._categories: dict[int, Column] = {}
        if library_of(data) == "pyarrow" and hasattr(data, "schema"):
            self._categories = _coded_values(data)
            # pandas stores its index after the columns, where it would become the target.
            index = (data.schema.pandas_metadata or {}).get("index_columns", ())
            self.declared_ignored = [name for name in self.names if name in index]
            self.declared_target = next((name for name in reversed(self.names) if name not in index), None)

    def column(self, position: int) -> Column:
        if position in self._categories:
            return self._categories[position]
        return self._converted(self.frame.to_series(position))

    def _converted(self, series: pl.Series) -> Column:
        dtype, series = series.dtype, series.alias("cells")  # polars takes a name like `^a$` for a pattern.
        if dtype == pl.Enum:
            return text_column(_codes(series), series.dtype.categories.to_list(), ordered=True)  # type: ignore[attr-defined]
        if dtype in (pl.String, pl.Categorical):
            return replace(_as_categories(series.cast(pl.String)), loosely_cased=self.loosely_cased)
        if dtype == pl.Boolean:
            return Column("text", _codes(series), categories=[False, True])
        if dtype in (pl.Date, pl.Datetime):
            moments = series.dt.epoch("us")
            return Column("date", moments.fill_null(0).to_numpy(), moments.is_null().to_numpy())
        if dtype.is_integer() and type(dtype) in _IN_NUMPY and series.has_nulls():
            return Column("number", series.fill_null(0).to_numpy(), series.is_null().to_numpy())
        if type(dtype) in _IN_NUMPY or dtype == pl.Duration:
            return from_array(series.to_numpy())
        return from_array(np.fromiter(series.to_list(), object, len(series)))

    @cached_property
    def _dtypes(self) -> list[pl.DataType]:
        return self.frame.dtypes

    def number_types(self) -> Sequence[Any]:
        nulls = self.frame.null_count().row(0) if self.names else ()
        types = [
            type(dtype) if type(dtype) in _IN_NUMPY and (not gaps or dtype.is_float()) else None
            for dtype, gaps in zip(self._dtypes, nulls, strict=True)
        ]
        for position in self._categories:
            types[position] = None
        return types

    def matrix(self, positions: Sequence[int], rows: slice = slice(None)) -> np.ndarray:
        frame = pl.DataFrame([self.frame.to_series(position) for position in positions])
        return (frame if rows == slice(None) else frame[rows]).to_numpy()

    def text_types(self, positions: Sequence[int]) -> Sequence[Any]:
        types = list(map(type, self._dtypes))
        return [
            None if position in self._categories else _AS_TEXT.get(types[position]) for position in positions
        ]

    def texts(self, positions: Sequence[int]) -> Column:
        columns = [self.frame.to_series(position) for position in positions]
        if columns[0].dtype == pl.Categorical:
            columns = [column.cast(pl.String) for column in columns]
        return self._converted(pl.concat(columns))

    def durations(self) -> list[str]:
        return [
            name
            for name, dtype in zip(self.names, self._dtypes, strict=True)
            if type(dtype) in (pl.Duration, pl.Time)
        ]

    def take(self, rows: np.ndarray) -> "PolarsSource":
        taken = copy(self)
        taken.frame, taken.rows = self.frame[rows], len(rows)
        taken._categories = {position: own.take(rows) for position, own in self._categories.items()}
        return taken

    def select(self, positions: Sequence[int]) -> Any:
        if library_of(self.native) == "pyarrow":
            return self.native.select(list(positions))
        return pl.DataFrame([self.frame.to_series(position) for position in positions])

    def like(self, columns: Mapping[str, Coded], carried: Sequence[int] = ()) -> Any:
        frame = pl.DataFrame(
            [
                pl.Series(name, widened(codes))
                if values is None
                else pl.Series(name, values, strict=False).gather(codes)
                for name, (codes, values) in columns.items()
            ]
        )
        if library_of(self.native) != "pyarrow":
            return pl.DataFrame([*map(self.frame.to_series, carried), *frame]) if carried else frame
        table = frame.to_arrow()
        for position in reversed(carried):
            table = table.add_column(0, self.native.schema[position], self.native.column(position))
        return table


def _codes(series: pl.Series) -> np.ndarray:
    codes = series.to_physical().cast(pl.Int32)
    return (codes.fill_null(-1) if codes.has_nulls() else codes).to_numpy()


def _as_categories(text: pl.Series) -> Column:
    if len(text) < _FEW_ROWS:  # Each call into polars costs as much as a thousand cells do in Python.
        index: dict[str | None, int] = {None: -1}
        codes = np.array([index.setdefault(cell, len(index) - 1) for cell in text.to_list()], np.int32)
        return text_column(codes, list(index)[1:])
    categories = pl.Categories.random()  # Of its own, so that the codes count from 0.
    coded = text.cast(pl.Categorical(categories))
    return text_column(_codes(coded), categories.to_series().to_list())


def _coded_values(table: Any) -> dict[int, Column]:
    """Arrow's dictionaries of other things than text, which polars turns into plain values."""
    columns = {}
    for position, field in enumerate(table.schema):
        if hasattr(field.type, "index_type") and not holds_text(field.type):
            coded = in_one_piece(table[field.name])
            codes = coded.indices.cast("int32").fill_null(-1).to_numpy()
            columns[position] = text_column(codes, coded.dictionary.to_pylist(), field.type.ordered)
    return columns


def as_polars(data: Any) -> pl.DataFrame:
    if isinstance(data, pl.DataFrame):
        return data
    if isinstance(data, pl.Series):
        return data.to_frame()
    if isinstance(data, Mapping):
        if len({len(column) for column in data.values()}) > 1:
            raise RoughcutError("The columns differ in length.")
        return pl.DataFrame({str(name): column for name, column in data.items()}, strict=False)
    if not hasattr(data, "schema"):
        return pl.Series("", data).to_frame()
    refuse_repeats(data.schema.names)
    return from_arrow(data)
