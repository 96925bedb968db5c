"""Columns of a pandas frame. The index is never looked at: rows pair up by position."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from roughcut.tables.column import Column, from_array, inferred, text_column
from roughcut.tables.sources import Coded, Source, as_slice, only_text, refuse_repeats, widened


class PandasSource(Source):
    def __init__(self, frame: Any) -> None:
        self.native = frame if isinstance(frame, pd.DataFrame) else pd.Series(frame).to_frame()
        self.names = [str(name) for name in self.native.columns.tolist()]
        self.rows = len(frame)
        self._labels = self.native.columns
        refuse_repeats(self.names)

    def column(self, position: int) -> Column:
        series = self.native[self._labels[position]]
        dtype = series.dtype
        if isinstance(dtype, pd.CategoricalDtype):
            return text_column(series.array.codes, dtype.categories.tolist(), bool(dtype.ordered))
        if isinstance(dtype, np.dtype) and dtype.kind != "O":
            return from_array(series.to_numpy())
        if dtype.kind in "iu":
            numbers = series.to_numpy(f"{dtype.kind}8", na_value=0)
            return Column("number", numbers, series.isna().to_numpy())
        if dtype.kind == "f":
            return Column("number", series.to_numpy(np.float64, na_value=np.nan))
        if isinstance(dtype, pd.DatetimeTZDtype):
            return from_array(series.dt.tz_convert(None).to_numpy())
        try:
            codes, categories = series.array.factorize()
        except (TypeError, NotImplementedError):  # Its cells are lists or the like.
            return from_array(series.to_numpy(object))
        return inferred(text_column(codes, categories.tolist()))

    @cached_property
    def _dtypes(self) -> list[Any]:
        return self.native.dtypes.tolist()

    def number_types(self) -> Sequence[Any]:
        return [
            dtype.char if isinstance(dtype, np.dtype) and dtype.kind in "iuf" else None
            for dtype in self._dtypes
        ]

    def matrix(self, positions: Sequence[int], rows: slice = slice(None)) -> np.ndarray:
        return self.native.iloc[rows, as_slice(positions)].to_numpy()

    @cached_property
    def _arrays(self) -> list[Any]:
        """A series for each column, as the public ways give, would take longer than a wide table's search."""
        return list(self.native._iter_column_arrays())

    def text_types(self, positions: Sequence[int]) -> Sequence[Any]:
        return [_text_type(self._dtypes[position]) for position in positions]

    def texts(self, positions: Sequence[int]) -> Column | None:
        arrays = [self._arrays[position] for position in positions]
        if not isinstance(arrays[0], pd.Categorical):
            return _stacked(arrays)
        categories = [array.dtype.categories.array for array in arrays]
        if (words := _stacked(categories, of_categories=True)) is None:
            return None
        codes = np.array([array.codes for array in arrays])
        firsts = np.cumsum([0, *map(len, categories[:-1])])[:, np.newaxis]
        return replace(words, data=np.append(words.data, -1)[np.where(codes < 0, -1, codes + firsts).ravel()])

    def take(self, rows: np.ndarray) -> "PandasSource":
        return PandasSource(self.native.iloc[rows])

    def select(self, positions: Sequence[int]) -> pd.DataFrame:
        return self.native.iloc[:, list(positions)]

    def like(self, columns: Mapping[str, Coded]) -> pd.DataFrame:
        parts = {
            self._labels[self.positions[name]] if name in self.positions else name: (
                widened(codes) if values is None else pd.Series(values).array.take(codes)
            )
            for name, (codes, values) in columns.items()
        }
        return pd.DataFrame(parts, index=self.native.index, copy=False)


def _text_type(dtype: Any) -> Any:
    if type(dtype) is pd.StringDtype:
        return dtype.storage + "NA" * (dtype.na_value is pd.NA)
    if isinstance(dtype, pd.CategoricalDtype):
        return None if dtype.ordered else ("category", dtype.categories.dtype)
    return dtype.char if isinstance(dtype, np.dtype) and dtype.kind in "bO" else None


def _stacked(arrays: Sequence[Any], of_categories: bool = False) -> Column | None:
    """Arrays of one dtype, end to end, as text."""
    whole = (
        np.concatenate(arrays) if isinstance(arrays[0], np.ndarray) else arrays[0]._concat_same_type(arrays)
    )
    if whole.dtype.kind == "b" and not of_categories:
        return from_array(whole)
    try:
        codes, words = pd.factorize(whole) if isinstance(whole, np.ndarray) else whole.factorize()
    except TypeError:  # Its cells are lists or the like.
        return None
    stacked = text_column(codes, words.tolist())
    return only_text(stacked) if whole.dtype.kind == "O" else stacked
