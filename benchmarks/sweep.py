"""Look for cliffs, where a table twice the size costs over three times as much: python -m benchmarks sweep

Rows, columns, values and classes are doubled in turn, for each verb and kind of input. Costs are CPU time on
one thread. To sweep a part, name it: python -m benchmarks.sweep columns polars keys
"""

import sys
import time
import warnings
from itertools import product

import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse

import roughcut as rc
from benchmarks.measuring import header, row, seconds, times

CLIFF = 3
NOISE = 0.002  # Seconds. A smaller rise is no cliff.
LONGEST = 0.4  # Seconds. A series ends with the first step that takes longer, but has at least two.

BASE = {"rows": 150, "columns": 20, "values": 12, "classes": 4}
# For each size that is doubled: its first step, its last, and how the other sizes differ from the base.
SWEEPS = {
    "rows": (250, 256_000, {}),
    "columns": (125, 32_000, {}),
    "values": (2, 4_096, {"columns": 100}),
    "classes": (2, 256, {"rows": 1_000}),
}
KINDS = {
    "array": np.asarray,
    "floats": lambda X: X + 0.5,
    "sparse": sparse.csr_array,
    "pandas": pd.DataFrame,
    "nullable": lambda X: pd.DataFrame(np.where(X == 1, np.nan, X)).astype("Int64"),
    "text": lambda X: pd.DataFrame(np.array([f"v{code}" for code in range(X.max() + 1)], object)[X]),
    "polars": pl.DataFrame,
}
OPTIONS = {"categorical": "y", "threads": 1}  # Or very many classes would be taken for a measurement.
VERBS = {
    "auto": lambda X, y: rc.reduce(X, y, **OPTIONS),
    "none": lambda X, y: rc.reduce(X, y, scales="none", **OPTIONS),
    "ladder": lambda X, y: rc.reduce(X, y, scales="ladder", **OPTIONS),
    "uniform": lambda X, y: rc.reduce(X, y, scales="uniform", **OPTIONS),
    "select": lambda X, y: rc.select(X, y, **OPTIONS),
    "shortest": lambda X, y: rc.shortest(X, y, scales="none", time_limit=0.01, **OPTIONS),
    "keys": lambda X, _: list(rc.keys(X, limit=1, threads=1)),
}


def skewed(rows, columns, values, classes):
    """Columns of 2 to `values` whole numbers, the low ones commonest. The first three decide the class."""
    rng = np.random.default_rng(0)
    sizes = rng.integers(2, values + 1, columns)
    sizes[:3] = values
    X = (rng.random((rows, columns)) ** 3 * sizes).astype(np.int64)
    levels = X[:, :3] * 12 // values
    return X, np.unique(levels @ [1, 12, 144], return_inverse=True)[1] % classes


def cpu_time(verb, X, y):
    started = time.process_time()
    VERBS[verb](X, y)
    return time.process_time() - started


def is_cliff(before, after):
    return after > max(CLIFF * before, before + NOISE)


def series(size, verb, kind):
    """The cost of each step. One that looks like a cliff is run again, since it may have compiled."""
    step, last, others = SWEEPS[size]
    costs, before = {}, 0.0
    while step <= last and (before <= LONGEST or len(costs) < 2):
        X, y = skewed(**BASE | others | {size: step})
        table = KINDS[kind](X)
        if not costs:
            cpu_time(verb, KINDS[kind](X[:30, :5]), y[:30])  # For the imports and the kernels.
        cost = cpu_time(verb, table, y)
        for _ in range(2):
            if costs and is_cliff(before, cost):
                cost = min(cost, cpu_time(verb, table, y))
        costs[step], before, step = cost, cost, 2 * step
    return costs


def main(words):
    if unknown := set(words) - {*SWEEPS, *VERBS, *KINDS}:
        sys.exit(f"There is no {min(unknown)!r}. Choose from: {', '.join([*SWEEPS, *VERBS, *KINDS])}.")
    parts = ([name for name in names if name in words] or names for names in (SWEEPS, VERBS, KINDS))
    header("doubled", "verb", "input", "from", "to", "steepest step", "cliffs")
    total = 0
    for size, verb, kind in product(*parts):
        if (size, verb) == ("classes", "keys"):  # Keys have no target.
            continue
        costs = series(size, verb, kind)
        rises = {step: cost / costs[step // 2] for step, cost in costs.items() if step // 2 in costs}
        cliffs = [f"{at:,} ({times(rises[at])})" for at in rises if is_cliff(costs[at // 2], costs[at])]
        ends = (f"{step:,}: {seconds(costs[step])}" for step in (min(costs), max(costs)))
        row(size, verb, kind, *ends, times(max(rises.values())), ", ".join(cliffs))
        total += len(cliffs)
    print(f"\nCliffs: {total}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(sys.argv[1:])
