"""Columns of a polars frame, or of what polars can adopt: Arrow tables and mappings."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from roughcut.errors import RoughcutError
from roughcut.frames.column import Column, from_array, plain_value, text_column
from roughcut.frames.from_arrow import coded_columns, from_arrow, unwrapped
from roughcut.frames.sources import (
    EXACT_IN_FLOATS,
    SHORT_TABLE,
    Coded,
    Source,
    library_of,
    refuse_repeats,
    widened,
)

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
        # The columns that polars holds as plain values though they are categories, each with its order.
        self._categories = dict(getattr(data, "categories", {})) if isinstance(data, pl.DataFrame) else {}
        if isinstance(data, Mapping):
            given = {
                str(name): column.dtype for name, column in data.items() if library_of(column) == "pandas"
            }
            self._categories = {
                name: list(dtype.categories) if dtype.ordered else None
                for name, dtype in given.items()
                if dtype == "category"
            }
        elif library_of(data) == "pyarrow" and hasattr(data, "schema"):
            self._categories = coded_columns(data)
            # pandas stores its index after the columns, where it would become the target.
            index = (data.schema.pandas_metadata or {}).get("index_columns", ())
            self.declared_ignored = [name for name in self.names if name in index]
            self.declared_target = next((name for name in reversed(self.names) if name not in index), None)

    def column(self, position: int) -> Column:
        series = self.frame.to_series(position)
        column = self._converted(series)
        return (
            _as_declared(column, self._categories[series.name]) if series.name in self._categories else column
        )

    def _converted(self, series: pl.Series) -> Column:
        series = unwrapped(series.alias("cells"))  # polars takes a name like `^a$` for a pattern.
        dtype = series.dtype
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

    @cached_property
    def _declared(self) -> set[int]:
        return {position for position, name in enumerate(self.frame.columns) if name in self._categories}

    def number_types(self) -> Sequence[Any]:
        nulls = self.frame.null_count().row(0) if self.names else ()
        types: list[Any] = [
            type(dtype) if type(dtype) in _IN_NUMPY and (not gaps or dtype.is_float()) else None
            for dtype, gaps in zip(self._dtypes, nulls, strict=True)
        ]
        for position, dtype in enumerate(self._dtypes if self.rows <= SHORT_TABLE else ()):
            if 0 < nulls[position] < self.rows and dtype.is_integer() and type(dtype) in _IN_NUMPY:
                series: Any = self.frame.to_series(position)
                if max(abs(series.min()), abs(series.max())) < EXACT_IN_FLOATS:
                    types[position] = type(dtype), "with gaps"
        for position in self._declared:
            types[position] = None
        return types

    def matrix(self, positions: Sequence[int], rows: slice = slice(None)) -> np.ndarray:
        # Unlike `select`, this takes no name for a pattern, and makes no series for each column.
        frame = self.frame[[self.names[position] for position in positions]]
        return (frame if rows == slice(None) else frame[rows]).to_numpy()

    def text_types(self, positions: Sequence[int]) -> Sequence[Any]:
        types = list(map(type, self._dtypes))
        return [
            None if position in self._declared else _AS_TEXT.get(types[position]) for position in positions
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


def _as_declared(column: Column, order: list[object] | None) -> Column:
    """As categories. Values that the order does not list come after those that it does, ascending."""
    column = column if column.kind == "text" else column.as_text()
    if order is None:
        return column
    values, codes = column.distinct()
    ranks = {value: rank for rank, value in enumerate(dict.fromkeys([*map(plain_value, order), *values]))}
    return text_column(
        np.array([*(ranks[value] for value in values), -1], np.int32)[codes], list(ranks), True
    )


def _with_nulls(cells: Any) -> Any:
    """Among Python's objects, polars would take NaN for the text `NaN`, and refuse pandas' NA."""
    holds_objects = isinstance(cells, list | tuple) or (
        isinstance(cells, np.ndarray) and cells.dtype == object
    )
    if not holds_objects or len(set(map(type, cells)) - {type(None)}) < 2:
        return cells
    return [None if plain_value(cell) is None else cell for cell in cells]


def as_polars(data: Any) -> pl.DataFrame:
    if isinstance(data, pl.DataFrame):
        return data
    if isinstance(data, pl.Series):
        return data.to_frame()
    if isinstance(data, Mapping):
        if len({len(column) for column in data.values()}) > 1:
            raise RoughcutError("The columns differ in length.")
        return pl.DataFrame({str(name): _with_nulls(column) for name, column in data.items()}, strict=False)
    if not hasattr(data, "schema"):
        return pl.Series("", data).to_frame()
    refuse_repeats(data.schema.names)
    return from_arrow(data)
