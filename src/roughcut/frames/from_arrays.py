"""Columns of a NumPy array or a sparse matrix."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from roughcut.errors import RoughcutError
from roughcut.frames.column import Column, from_array, holds_durations
from roughcut.frames.sources import Coded, Source, as_slice, only_text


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

    def sparse(self, positions: Sequence[int]) -> Any:
        if isinstance(self.native, np.ndarray):
            return None
        matrix = self.native[:, as_slice(positions)].tocsc(copy=True)
        matrix.sum_duplicates()
        return matrix

    def text_types(self, positions: Sequence[int]) -> Sequence[Any]:
        return ["text" if self.native.dtype.kind in "bOU" else None] * len(positions)

    def texts(self, positions: Sequence[int]) -> Column | None:
        cells = self.matrix(positions).ravel("F")
        return only_text(from_array(cells)) if cells.dtype == object else from_array(cells)

    def durations(self) -> list[str]:
        if self.native.dtype.kind not in "mO":
            return []
        return [name for name, cells in zip(self.names, self.native.T, strict=True) if holds_durations(cells)]

    def take(self, rows: np.ndarray) -> "ArraySource":
        return ArraySource(self.native[rows], self.names)

    def select(self, positions: Sequence[int]) -> Any:
        return self.native[:, list(positions)]

    def like(self, columns: Mapping[str, Coded], carried: Sequence[int] = ()) -> np.ndarray:
        parts = [self.matrix([position])[:, 0].astype(object) for position in carried]
        parts += [
            codes if values is None else np.array(values, object)[codes] for codes, values in columns.values()
        ]
        return (
            np.array(parts, np.result_type(np.int32, *{part.dtype for part in parts})).T
            if parts
            else np.empty((self.rows, 0), np.int32)
        )
