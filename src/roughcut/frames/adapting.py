"""Choose the adapter for what a user hands over. A library is imported only if the table comes from it."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from roughcut.errors import RoughcutError, needs_memory
from roughcut.frames.column import Column, from_array
from roughcut.frames.from_arrays import ArraySource
from roughcut.frames.sources import Source, library_of


def as_source(data: Any) -> Source:
    """A frame in memory, an array, a sparse matrix, a mapping of columns or a list of rows."""
    if isinstance(data, Source):
        return data
    if type(data) is np.ndarray:
        return ArraySource(data)
    if (sparse := sys.modules.get("scipy.sparse")) and sparse.issparse(data):
        return ArraySource(data.tocsc())
    library = library_of(data)
    if library == "dask":
        raise needs_memory("This")
    if library == "pandas":
        from roughcut.frames.from_pandas import PandasSource

        return PandasSource(data)
    if library in ("polars", "pyarrow") or isinstance(data, Mapping):
        from roughcut.frames.from_polars import PolarsSource

        return PolarsSource(data)
    return ArraySource(_as_array(data))


def by_position(source: Source, names: Sequence[str], target: str | None) -> Source:
    """An array with the names of an earlier table, whose width it must have, with or without the target."""
    if not source.is_array:
        return source
    for fitting in (names, [name for name in names if name != target]):
        if len(fitting) == len(source.names):
            return ArraySource(source.native, fitting)
    raise RoughcutError(f"The array has {len(source.names):,} columns, but the table had {len(fitting):,}.")


def as_column(data: Any) -> tuple[str | None, Column]:
    """A series, a one-column table or a sequence, with its name if it has one."""
    if isinstance(data, Column):
        return None, data
    if library_of(data):
        source = as_source(data)
        if len(source.names) == 1:
            unnamed = getattr(data, "ndim", 2) == 1 and getattr(data, "name", None) is None
            return None if unnamed else source.names[0] or None, source.column(0)
    else:
        array = _as_array(data)
        if array.ndim == 1 or array.shape[1:] == (1,):
            return None, from_array(array.reshape(-1))
    raise RoughcutError("The target must be a column's name, or one value for each row.")


def _as_array(data: Any) -> np.ndarray:
    if np.ma.isMaskedArray(data):
        return np.where(np.ma.getmaskarray(data), None, data.data.astype(object))  # type: ignore[call-overload]
    # NumPy would turn a list that mixes numbers and text into text.
    return np.asarray(data, dtype=None if hasattr(data, "__array__") else object)
