"""Sort columns of numbers, and say where each value came from."""

import numpy as np


def sort_rows(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`argsort` and `sort` of each row of the matrix. NaN comes last."""
    matrix = np.ascontiguousarray(matrix, np.float64 if matrix.dtype.kind == "f" else None)
    order = matrix.argsort(axis=1, kind="stable" if matrix.itemsize <= 2 else None)
    return order, np.take_along_axis(matrix, order, axis=1)
