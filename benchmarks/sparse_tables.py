"""Time and memory on sparse matrices: python -m benchmarks sparse_tables

Five columns are common, and the class is whether a row has any of them, with 10% noise. `reduce` must also
part the noisy rows, which takes hundreds of the rare columns.
"""

from functools import partial

import numpy as np
from scipy import sparse

import roughcut as rc
from benchmarks.measuring import header, row, seconds, time_and_memory

VALUES = {
    "ones": lambda rng, count: np.ones(count),
    "counts": lambda rng, count: rng.geometric(0.6, count),
    "floats": lambda rng, count: rng.random(count),
}


def table(values, rows, columns, entries):
    rng, common = np.random.default_rng(0), rows
    places = np.append(rng.integers(0, columns, entries - common), rng.integers(0, 5, common))
    X = sparse.coo_array(
        (VALUES[values](rng, entries), (rng.integers(0, rows, entries), places)), (rows, columns)
    )
    X = X.tocsr()
    return X, (X[:, :5].sum(axis=1) > 0) ^ (rng.random(rows) < 0.1)


def measured(search, X, y):
    results = []
    taken, memory = time_and_memory(lambda: results.append(search(X, y)))
    return seconds(taken), f"{memory / X.nnz:.0f}", len(results[0].columns)


def main():
    figures = "bytes an entry", "columns"
    header("entries", "shape", "`select`", *figures, "`reduce`", *figures)
    make = partial(table, rows=20_000, columns=50_000, entries=1_000_000)
    for search in (rc.select, rc.reduce):
        search(*table("floats", 20_000, 2_000, 50_000))  # Loads the kernels.
    cases = [(values, make(values)) for values in VALUES]
    for values, (X, y) in [*cases, ("ones", table("ones", 10_000, 25_000, 500_000))]:
        shape = "{:,} × {:,}".format(*X.shape)
        row(f"{X.nnz:,} {values}", shape, *measured(rc.select, X, y), *measured(rc.reduce, X, y))


if __name__ == "__main__":
    main()
