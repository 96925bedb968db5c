"""`select` against fast-select's mRMR for 10 columns, and against fitting a 100-tree forest.

    uv run --with fast-select==0.3.0 python -m benchmarks.select_speed [--scale 1] [--repeats 3]

Everything may use every core. Each is run once on a small table first, so no compiling is timed.
"""

import argparse
from collections.abc import Callable
from itertools import product
from timeit import repeat
from typing import Any

import numpy as np
from fast_select import mRMR
from sklearn.ensemble import RandomForestClassifier

import roughcut as rc
from tests.tables import synthetic

CONTENDERS: dict[str, Callable[[np.ndarray, np.ndarray], Any]] = {
    "select, 10 columns": lambda X, y: rc.select(X, y, n_columns=10),
    "select, stopping by itself": rc.select,
    "mRMR, 10 columns": lambda X, y: mRMR(10, backend="cpu").fit(X, y),
    "100-tree forest": lambda X, y: RandomForestClassifier(100, n_jobs=-1, random_state=0).fit(X, y),
}


def graded(rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """The same cells, with a class that rises with a weighted sum of ten of them: every step has a gain."""
    X, _ = synthetic(rows, columns)
    total = X[:, :10] @ np.arange(5, 15) + np.random.default_rng(1).normal(0, 5, rows)
    return X, np.searchsorted(np.quantile(total, [1 / 3, 2 / 3]), total)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="a factor on each table's longer side")
    parser.add_argument("--repeats", type=int, default=3, help="the best of this many runs counts")
    parser.add_argument("--tall", action="store_true", help="leave out the wide tables")
    given = parser.parse_args()
    for contender in CONTENDERS.values():
        contender(*synthetic(2_000, 20))
    print("| table | run | seconds | times as long as select for 10 columns |\n| --- | --- | --- | --- |")
    shapes = (int(100_000 * given.scale), 50), (200, int(10_000 * given.scale))
    for (rows, columns), kind in product(shapes[:1] if given.tall else shapes, (synthetic, graded)):
        table = kind(rows, columns)
        seconds = {
            name: min(repeat(lambda run=run, table=table: run(*table), number=1, repeat=given.repeats))
            for name, run in CONTENDERS.items()
        }
        for name, own in seconds.items():
            ratio = own / seconds["select, 10 columns"]
            print(f"| {rows:,} × {columns:,}, {kind.__name__} | {name} | {own:.3f} | {ratio:.1f} |")


if __name__ == "__main__":
    main()
