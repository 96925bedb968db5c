"""`select` against fast-select's mRMR, and against recursive elimination by LightGBM's gains.

    uv run --with fast-select==0.3.0,lightgbm python -m benchmarks.select_speed [--scale 1] [--wide]

Everything may use every core, and is run once on a small table first, so no compiling is timed. Elimination
drops one column a round until ten are left, and is timed once. `--wide` times 200 × 10,000 instead, where
mRMR takes 40 s.
"""

import argparse
from functools import partial
from timeit import timeit

import numpy as np
import pandas as pd
from fast_select import mRMR

import roughcut as rc
from benchmarks.measuring import best_time, header, row, seconds, times
from benchmarks.select_rivals import elimination_order
from tests.tables import synthetic

KEPT = 10


def measured(rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """The synthetic table's cells, with a weighted sum of ten of them: every step has a gain."""
    X, _ = synthetic(rows, columns)
    return X, X[:, :10] @ np.arange(5, 15) + np.random.default_rng(1).normal(0, 5, rows)


def graded(rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    X, total = measured(rows, columns)
    return X, in_thirds(total)


def in_thirds(y: np.ndarray) -> np.ndarray:
    """mRMR takes only classes."""
    return np.searchsorted(np.quantile(y, [1 / 3, 2 / 3]), y) if y.dtype.kind == "f" else y


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="a factor on each table's longer side")
    parser.add_argument("--wide", action="store_true")
    given = parser.parse_args()
    shape = (200, int(10_000 * given.scale)) if given.wide else (int(100_000 * given.scale), 50)
    mRMR(KEPT, backend="cpu").fit(*synthetic(2_000, 20))
    header("table", "select, 10 columns", "stopping by itself", "mRMR", "÷ select", "elimination", "÷ select")
    for kind in (synthetic, graded, measured):
        X, y = kind(*shape)
        ten, free = best_time(partial(rc.select, X, y, n_columns=KEPT)), best_time(partial(rc.select, X, y))
        by_mrmr = partial(mRMR(KEPT, backend="cpu").fit, X, in_thirds(y))
        rivals = [timeit(by_mrmr, number=1) if given.wide else best_time(by_mrmr)]
        if not given.wide and kind is not synthetic:
            rivals.append(timeit(partial(elimination_order, pd.DataFrame(X), y, KEPT, n_jobs=-1), number=1))
        cells = [cell for taken in rivals for cell in (seconds(taken), times(taken / ten))]
        row("{:,} × {:,}, {}".format(*shape, kind.__name__), seconds(ten), seconds(free), *cells)

    rng = np.random.default_rng(0)
    X = rng.normal(size=(1_000, 400))
    y = X[:, :5].sum(axis=1) + rng.normal(size=len(X)) > 0
    header("1,000 × 400 floats, n_columns=200", "time")
    row("select", seconds(best_time(lambda: rc.select(X, y, n_columns=200), least=1)))
    row("and its path", seconds(best_time(lambda: rc.select(X, y, n_columns=200).path, least=1)))


if __name__ == "__main__":
    main()
