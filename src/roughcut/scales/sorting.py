"""Sort columns of numbers, and say where each value came from."""

import numpy as np

_LONG = 1 << 14
_TILE = 1 << 12


def in_columns(matrix: np.ndarray, columns: list[int] | slice = slice(None)) -> np.ndarray:
    """`asfortranarray` of some columns, which would read a tall matrix once for each of them."""
    if matrix.flags.f_contiguous:
        return matrix[:, columns]
    out = np.empty((len(matrix), matrix[:0, columns].shape[1]), matrix.dtype, "F")
    for start in range(0, len(matrix), _TILE):
        out[start : start + _TILE] = matrix[start : start + _TILE, columns]
    return out


def sort_rows(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`argsort` and `sort` of each row of the matrix. NaN comes last."""
    matrix = np.ascontiguousarray(matrix, np.float64 if matrix.dtype.kind == "f" else None)
    if matrix.shape[1] < _LONG or matrix.itemsize <= 2 or matrix.dtype == np.uint64:
        order = matrix.argsort(axis=1, kind="stable" if matrix.itemsize <= 2 else None)
        return order, np.take_along_axis(matrix, order, axis=1)
    order, values = np.empty(matrix.shape, np.int64), np.empty_like(matrix)
    for row in zip(matrix, order, values, strict=True):
        _sort_long(*row)
    return order, values


def _sort_long(numbers: np.ndarray, order: np.ndarray, values: np.ndarray) -> None:
    """`sort` is several times as fast as `argsort`, so each number's last bits make way for its position."""
    bits = (len(numbers) - 1).bit_length()
    if numbers.dtype.kind == "f":
        order[:] = numbers.view(np.int64)
        order ^= order >> 63 & np.iinfo(np.int64).max  # As whole numbers, negative floats run backwards.
        order[np.isnan(numbers)] = np.iinfo(np.int64).max
    else:
        order[:] = numbers
        order <<= min(bits, 63 - max(int(numbers.max()), ~int(numbers.min())).bit_length())
    order &= -1 << bits
    positions = np.arange(len(numbers))
    order |= positions
    order.sort()
    order &= (1 << bits) - 1
    numbers.take(order, out=values, mode="clip")
    if (values[1:] < values[:-1]).any():  # Some differ only in those bits. A merge sort finds little to do.
        repair = values.argsort(kind="stable")
        moved = np.flatnonzero(repair != positions)
        order[moved], values[moved] = order[repair[moved]], values[repair[moved]]
