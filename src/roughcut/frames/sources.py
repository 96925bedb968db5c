"""Arrays and frames behind one interface: named columns, and plain numbers many columns at a time."""

import sys
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from roughcut.errors import RoughcutError, unknown
from roughcut.frames.column import Column, from_array

# Numbers, and the values that they index (-1 is the last) unless they stand for themselves.
Coded = tuple[np.ndarray, Sequence[Any] | None]


class Source(ABC):
    native: Any
    names: list[str]
    rows: int
    is_array = False  # Its names are made up, so none of its columns is set aside.
    on_cluster = False  # Its rows are on Dask's workers.
    may_change = True  # Its owner can write to it later.
    loosely_cased = False  # It was read from a file.
    declared_target: str | None = None
    declared_ignored: Sequence[str] = ()

    @abstractmethod
    def column(self, position: int) -> Column: ...

    @abstractmethod
    def number_types(self) -> Sequence[Any]:
        """For each column that `matrix` can give, a key that columns of its dtype share; else None."""

    @abstractmethod
    def matrix(self, positions: Sequence[int], rows: slice = slice(None)) -> np.ndarray:
        """Columns of one number type, rows × columns."""

    @abstractmethod
    def text_types(self, positions: Sequence[int]) -> Sequence[Any]:
        """For each of these columns that may be unordered text, a key that those of its dtype share."""

    @abstractmethod
    def texts(self, positions: Sequence[int]) -> Column | None:
        """Columns of one text type, end to end. None if some turn out to hold something else."""

    @abstractmethod
    def take(self, rows: np.ndarray) -> "Source": ...

    @abstractmethod
    def select(self, positions: Sequence[int]) -> Any:
        """These columns unchanged, as the kind of table that was given."""

    @abstractmethod
    def like(self, columns: Mapping[str, Coded]) -> Any:
        """New columns for the same rows, as the kind of table that was given."""

    @cached_property
    def positions(self) -> dict[str, int]:
        return dict(zip(self.names, range(len(self.names)), strict=True))

    def position(self, name: object) -> int:
        if str(name) not in self.positions:
            raise unknown("column", name, self.names)
        return self.positions[str(name)]


def widened(numbers: np.ndarray) -> np.ndarray:
    """Codes are kept narrow for speed, but a user's sums of them must not overflow."""
    return numbers.astype(np.result_type(np.int32, numbers), copy=False)


def as_slice(positions: Sequence[int]) -> slice | list[int]:
    """Ascending positions as a slice where they can be one, so that nothing is copied."""
    if positions[-1] - positions[0] == len(positions) - 1:
        return slice(positions[0], positions[-1] + 1)
    return list(positions)


def only_text(stacked: Column) -> Column | None:
    """Columns of objects, if all are strings. Otherwise each has to find its own kind."""
    return stacked if stacked.kind == "text" and set(map(type, stacked.categories)) <= {str} else None


def refuse_repeats(names: Sequence[str]) -> None:
    if len(set(names)) < len(names):
        name, times = Counter(names).most_common(1)[0]
        raise RoughcutError(f"{times} columns are named {name!r}. Give each column a name of its own.")


class ArraySource(Source):
    is_array = True

    def __init__(self, array: Any, names: Sequence[str] | None = None) -> None:
        if array.ndim != 2:
            raise RoughcutError(
                f"A table has rows and columns, but this array has the shape {array.shape}. "
                "Reshape your data: array.reshape(-1, 1) makes one column."
            )
        self.native = array
        self.rows = array.shape[0]
        self.names = list(names or [f"x{position}" for position in range(array.shape[1])])

    def column(self, position: int) -> Column:
        return from_array(self.matrix([position])[:, 0])

    def number_types(self) -> Sequence[Any]:
        return ["number" if self.native.dtype.kind in "iuf" else None] * len(self.names)

    def matrix(self, positions: Sequence[int], rows: slice = slice(None)) -> np.ndarray:
        cells = self.native[rows, as_slice(positions)]
        return cells if isinstance(cells, np.ndarray) else cells.toarray()

    def text_types(self, positions: Sequence[int]) -> Sequence[Any]:
        return ["text" if self.native.dtype.kind in "bOU" else None] * len(positions)

    def texts(self, positions: Sequence[int]) -> Column | None:
        cells = self.matrix(positions).ravel("F")
        return only_text(from_array(cells)) if cells.dtype == object else from_array(cells)

    def take(self, rows: np.ndarray) -> "ArraySource":
        return ArraySource(self.native[rows], self.names)

    def select(self, positions: Sequence[int]) -> Any:
        return self.native[:, list(positions)]

    def like(self, columns: Mapping[str, Coded]) -> np.ndarray:
        parts = [
            codes if values is None else np.array(values, object)[codes] for codes, values in columns.values()
        ]
        return (
            np.array(parts, np.result_type(np.int32, *{part.dtype for part in parts})).T
            if parts
            else np.empty((self.rows, 0), np.int32)
        )


def library_of(data: object) -> str:
    """The top-level package that defines this object's class or a base of it, among those known here."""
    packages = (kind.__module__.partition(".")[0] for kind in type(data).__mro__)
    return next((name for name in packages if name in ("pandas", "polars", "pyarrow", "dask")), "")


def as_source(data: Any) -> Source:
    """A frame, an array, a sparse matrix, a mapping of columns or a list of rows."""
    if isinstance(data, Source):
        return data
    if type(data) is np.ndarray:
        return ArraySource(data)
    if (sparse := sys.modules.get("scipy.sparse")) and sparse.issparse(data):
        return ArraySource(data.tocsc())
    library = library_of(data)
    if library == "dask":
        from roughcut.cluster.frames import DaskSource

        return DaskSource(data)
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
