"""Columns of a pandas frame. The index is never looked at: rows pair up by position."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from roughcut.tables.column import Column, from_array, inferred, text_column
from roughcut.tables.sources import Coded, Source, as_slice, refuse_repeats


class PandasSource(Source):
    def __init__(self, frame: Any) -> None:
        self.native = frame if isinstance(frame, pd.DataFrame) else frame.to_frame()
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

    def number_types(self) -> Sequence[Any]:
        return [
            dtype.char if isinstance(dtype, np.dtype) and dtype.kind in "iuf" else None
            for dtype in self.native.dtypes.tolist()
        ]

    def matrix(self, positions: Sequence[int], rows: slice = slice(None)) -> np.ndarray:
        return self.native.iloc[rows, as_slice(positions)].to_numpy()

    def take(self, rows: np.ndarray) -> "PandasSource":
        return PandasSource(self.native.iloc[rows])

    def select(self, positions: Sequence[int]) -> pd.DataFrame:
        return self.native.iloc[:, list(positions)]

    def like(self, columns: Mapping[str, Coded]) -> pd.DataFrame:
        parts = {
            self._labels[self.positions[name]] if name in self.positions else name: (
                codes if values is None else pd.Series(values).array.take(codes)
            )
            for name, (codes, values) in columns.items()
        }
        return pd.DataFrame(parts, index=self.native.index, copy=False)
