"""Columns of a pandas frame. The index is never looked at: rows pair up by position."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from roughcut.frames.column import Column, from_array, holds_durations, inferred, text_column
from roughcut.frames.sources import (
    EXACT_IN_FLOATS,
    SHORT_TABLE,
    Coded,
    Source,
    as_slice,
    only_text,
    refuse_repeats,
    widened,
)

_HEAD_CELLS = 256


class PandasSource(Source):
    def __init__(self, frame: Any) -> None:
        self.native = frame if isinstance(frame, pd.DataFrame) else pd.Series(frame).to_frame()
        self.names = [str(name) for name in self.native.columns.tolist()]
        self.rows = len(frame)
        self._labels = self.native.columns
        refuse_repeats(self.names)

    def column(self, position: int) -> Column:
        series = self.native[self._labels[position]]
        if hasattr(getattr(series.dtype, "pyarrow_dtype", None), "index_type"):  # An Arrow dictionary.
            series = series.array.__arrow_array__().to_pandas()
        dtype = series.dtype
        if isinstance(dtype, pd.CategoricalDtype):
            return text_column(series.array.codes, dtype.categories.tolist(), bool(dtype.ordered))
        if isinstance(dtype, np.dtype) and dtype.kind != "O":
            return from_array(series.to_numpy())
        if dtype.kind in "iu":
            numbers = series.to_numpy(f"{dtype.kind}8", na_value=0)
            return Column("number", numbers, series.isna().to_numpy())
        if dtype.kind == "f":
            return from_array(
                series.to_numpy(
                    dtype.numpy_dtype if hasattr(dtype, "numpy_dtype") else float, na_value=np.nan
                )
            )
        if isinstance(dtype, pd.DatetimeTZDtype):
            return from_array(series.dt.tz_convert(None).to_numpy())
        try:
            codes, categories = _factorized([series.array])
        except (TypeError, NotImplementedError):  # Its cells are lists or the like.
            return from_array(series.to_numpy(object))
        return inferred(text_column(codes, categories))

    @cached_property
    def _dtypes(self) -> list[Any]:
        return self.native.dtypes.tolist()

    @cached_property
    def _as_floats(self) -> dict[int, np.ndarray]:
        """The columns of pandas' own types of numbers, which may have gaps but are not empty."""
        floats = {
            position: self._arrays[position].to_numpy(np.float64, na_value=np.nan)
            for position, dtype in enumerate(self._dtypes if self.rows <= SHORT_TABLE else ())
            if not isinstance(dtype, np.dtype) and (dtype.kind in "iu" or isinstance(dtype, pd.Float64Dtype))
        }
        return {
            at: numbers
            for at, numbers in floats.items()
            if np.fmax.reduce(abs(numbers), initial=np.nan) < EXACT_IN_FLOATS
        }

    def number_types(self) -> Sequence[Any]:
        types: list[Any] = [
            dtype.char if isinstance(dtype, np.dtype) and dtype.kind in "iuf" else None
            for dtype in self._dtypes
        ]
        for position in self._as_floats:
            types[position] = "with gaps"
        return types

    def matrix(self, positions: Sequence[int], rows: slice = slice(None)) -> np.ndarray:
        if positions[0] in self._as_floats:
            return np.array([self._as_floats[position][rows] for position in positions]).T
        return self.native.iloc[rows, as_slice(positions)].to_numpy()

    @cached_property
    def _arrays(self) -> list[Any]:
        """A series for each column, as the public ways give, would take longer than a wide table's search."""
        return list(self.native._iter_column_arrays())

    def text_types(self, positions: Sequence[int]) -> Sequence[Any]:
        return [_text_type(self._dtypes[position]) for position in positions]

    def texts(self, positions: Sequence[int]) -> Column | None:
        arrays = [self._arrays[position] for position in positions]
        if arrays[0].dtype.kind == "b":
            return from_array(np.concatenate(arrays))
        if not isinstance(arrays[0], pd.Categorical):
            return _stacked(arrays)
        categories = [array.dtype.categories.array for array in arrays]
        if (words := _stacked(categories)) is None:
            return None
        codes = np.array([array.codes for array in arrays])
        firsts = np.cumsum([0, *map(len, categories[:-1])])[:, np.newaxis]
        return replace(words, data=np.append(words.data, -1)[np.where(codes < 0, -1, codes + firsts).ravel()])

    def durations(self) -> list[str]:
        plain = (pd.StringDtype, pd.CategoricalDtype)
        suspects = [
            at for at, dtype in enumerate(self._dtypes) if dtype.kind in "mO" and not isinstance(dtype, plain)
        ]
        return [self.names[at] for at in suspects if holds_durations(self._arrays[at])]

    def take(self, rows: np.ndarray) -> "PandasSource":
        taken = PandasSource(self.native.iloc[rows])
        taken._as_floats = {position: numbers[rows] for position, numbers in self._as_floats.items()}
        return taken

    def select(self, positions: Sequence[int]) -> pd.DataFrame:
        return self.native.iloc[:, list(positions)]

    def like(self, columns: Mapping[str, Coded], carried: Sequence[int] = ()) -> pd.DataFrame:
        parts = {
            self._labels[self.positions[name]] if name in self.positions else name: (
                widened(codes) if values is None else pd.Series(values).array.take(codes)
            )
            for name, (codes, values) in columns.items()
        }
        parts = {self._labels[position]: self.native.iloc[:, position].array for position in carried} | parts
        return pd.DataFrame(parts, index=self.native.index, copy=False)


def _text_type(dtype: Any) -> Any:
    if type(dtype) is pd.StringDtype:
        return dtype.storage + "NA" * (dtype.na_value is pd.NA)
    if isinstance(dtype, pd.CategoricalDtype):
        values = dtype.categories.dtype
        return None if dtype.ordered else ("category", _text_type(values) or values)
    return dtype.char if isinstance(dtype, np.dtype) and dtype.kind in "bO" else None


def _factorized(arrays: Sequence[Any]) -> tuple[np.ndarray, list[Any]]:
    """Arrays of one dtype, end to end: each cell's index among the distinct values, and those values."""
    if not isinstance(arrays[0], np.ndarray | pd.arrays.NumpyExtensionArray):
        codes, values = arrays[0]._concat_same_type(arrays).factorize()
        return codes, values.tolist()
    # The None is for pandas 2, which among strings alone compares each only up to its first NUL.
    cells = np.concatenate([*map(np.asarray, arrays), [None]])
    if len(set(map(id, cells[:_HEAD_CELLS]))) > _HEAD_CELLS // 2:
        codes, values = pd.factorize(cells)
        return codes[:-1], values.tolist()
    # Readers make one object of each word, and addresses are told apart many times faster than strings.
    objects, addresses = pd.factorize(np.frombuffer(cells.tobytes(), np.intp), size_hint=_HEAD_CELLS)
    examples = np.empty(len(addresses), np.intp)
    examples[objects] = np.arange(len(cells))
    codes, values = pd.factorize(cells[examples])
    return codes.astype(np.int32).take(objects[:-1]), values.tolist()


def _stacked(arrays: Sequence[Any]) -> Column | None:
    try:
        stacked = text_column(*_factorized(arrays))
    except TypeError:  # Its cells are lists or the like.
        return None
    return only_text(stacked) if arrays[0].dtype.kind == "O" else stacked
