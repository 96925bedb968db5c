"""Many columns of numbers at a time, each on one scale: its values."""

from functools import partial

import numpy as np

from roughcut.frames.column import python_values
from roughcut.scales.encoded import Encoded, Scaled, scaled_values
from roughcut.scales.ladders import GroupLadder
from roughcut.scales.sorting import sort_rows


def encode_numbers(matrix: np.ndarray) -> Encoded:
    """What `encode_values` gives for each column of the matrix, in which NaN is missing."""
    order, ascending = sort_rows(matrix.T)
    is_new = np.ones(ascending.shape, bool)
    np.not_equal(ascending[:, 1:], ascending[:, :-1], out=is_new[:, 1:])
    if ascending.dtype.kind == "f":
        is_new[:, 1:] &= ~np.isnan(ascending[:, :-1])  # NaNs come last, and share a code.
    ranks = is_new.cumsum(axis=1, dtype=np.int32) - 1
    sizes = ranks[:, -1].astype(np.int64) + 1
    codes = np.empty(ranks.shape, np.uint8 if sizes.max() <= 256 else np.int32)
    np.put_along_axis(codes, order, ranks, axis=1)
    scaled = partial(scaled_numbers, ascending[is_new], sizes.cumsum())
    return Encoded(codes.T, sizes, np.ones_like(sizes), np.zeros(len(sizes), bool), scaled)


def scaled_numbers(distinct: np.ndarray, ends: np.ndarray, column: int) -> Scaled:
    """`distinct` has each column's values in turn, ascending, and `ends` says where they end."""
    numbers = distinct[ends[column - 1] if column else 0 : ends[column]]
    missing = bool(np.isnan(numbers[-1]))
    values = python_values("number", numbers[: len(numbers) - missing])
    return scaled_values(GroupLadder.of("number", values, missing))
