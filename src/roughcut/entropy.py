"""x log₂ x, of which every entropy here is made: n rows with nⱼ in class j hold f(n) − Σ f(nⱼ) bits."""

import math

import numpy as np

from roughcut.parallel import inlined, unsigned


def x_log_x_of(counts: np.ndarray) -> np.ndarray:
    return counts * np.log2(np.where(counts > 0, counts, 1))


# Kernels take this as an argument: Numba would copy a global array into each of them.
X_LOG_X = x_log_x_of(np.arange(4096))


@inlined
def computed_x_log_x(count: float) -> float:
    return count * math.log2(count) if count > 0 else 0.0


@inlined
def x_log_x(count: float, table: np.ndarray) -> float:
    """For kernels. Whole numbers below the length of `table`, which may be `X_LOG_X`, are looked up."""
    whole = np.int64(count)
    if whole == count and 0 <= whole < len(table):
        return table[unsigned(whole)]
    return computed_x_log_x(count)
