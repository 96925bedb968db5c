"""The time that rules take to learn on a noisy table, which is most of what `save` and the report take.

python -m benchmarks.rules_speed
"""

import time

import numpy as np

import roughcut as rc
from benchmarks.measuring import header, row, seconds

SEARCHES = {
    "select": rc.select,
    "reduce": rc.reduce,
    'reduce, scales="ladder"': lambda X, y: rc.reduce(X, y, scales="ladder"),
}


def main() -> None:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100_000, 20))
    y = X[:, :5].sum(axis=1) + 1.5 * rng.normal(size=len(X)) > 0
    header("100,000 × 20, after", "columns", "rules", "coverage", "time")
    for name, search in SEARCHES.items():
        search(X[:500], y[:500]).rules()  # Loads the kernels.
        result, started = search(X, y), time.perf_counter()
        rules, taken = result.rules(), time.perf_counter() - started
        row(name, len(result.columns), f"{len(rules):,}", f"{result.coverage:.0%}", seconds(taken))


if __name__ == "__main__":
    main()
