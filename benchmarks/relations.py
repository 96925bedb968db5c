"""The relation methods and bireducts, on one thread: python -m benchmarks relations"""

from functools import partial

import numpy as np
import polars as pl

import roughcut as rc
from benchmarks import relations_peers as peers
from benchmarks import tables
from benchmarks.measuring import best_time, header, row, seconds, time_and_memory, times

METHODS = ["incomplete", "neighbourhood", "fuzzy", "dominance"]
MEMBERS, TOLERANCE = 100, 0.05


def numbers(name):
    """A public table's values, with its classes numbered, which gives dominance an order."""
    frame = tables.public(name).to_pandas()
    return frame.iloc[:, :-1].to_numpy(float), np.unique(frame.iloc[:, -1].astype(str), return_inverse=True)[
        1
    ]


def beside_frfs():
    """FRFS is asked for as many columns as roughcut keeps."""
    header("table", "columns", "fuzzy-rough-learn's `FRFS`", '`reduce(method="fuzzy")`', "ratio")
    for name in ("wdbc", "vehicle"):
        X, y = numbers(name)
        job = partial(rc.reduce, X, y, method="fuzzy", threads=1)
        ours, count = best_time(job), len(job().columns)
        theirs, their_columns = peers.run_peer(peers.frfs, X, y, count)
        row(
            name, f"{count} (peer {len(their_columns)})", seconds(theirs), seconds(ours), times(theirs / ours)
        )


def described(X, y, members):
    """The mean number of columns, the mean % of rows, and the % of members that decide their rows."""
    figures = []
    for columns, rows in members:
        frame = pl.DataFrame(X[rows][:, columns], orient="row").with_columns(y=y[rows])
        decided = frame.n_unique() == frame.n_unique(frame.columns[:-1])
        figures.append([len(columns), 100 * len(rows) / len(X), 100 * decided])
    return np.mean(figures, axis=0)


def beside_scikit_rough():
    header("table", "candidates", "scikit-rough", "`bireducts`", "ratio", "columns", "% of rows", "% valid")
    for name in ("kr-vs-kp", "splice", "mushroom", "nursery", "letter"):
        X, y = tables.public_codes(name)
        for candidates in (-(-X.shape[1] // 3), X.shape[1]):  # roughcut's default, and the peer's.
            options = {"count": MEMBERS, "tolerance": TOLERANCE, "candidates": candidates}
            job = partial(rc.bireducts, X, y, **options, scales="none", threads=1)
            ours = best_time(job)
            theirs, their_members = peers.run_peer(peers.bireducts, X, y, *options.values())
            members = [([int(name[1:]) for name in member.columns], member.rows) for member in job()]
            means = zip(described(X, y, members), described(X, y, their_members), strict=True)
            sizes = [f"{mean:,.4g} (peer {their_mean:,.4g})" for mean, their_mean in means]
            label = f"{name}, {len(X):,} × {X.shape[1]}"
            row(label, candidates, seconds(theirs), seconds(ours), times(theirs / ours), *sizes)


def larger_tables():
    header("table", *METHODS)
    cases = [(name, *numbers(name)) for name in ("magic", "satimage")]
    cases += [("noisy normal numbers", *tables.floats(rows, 10)) for rows in (20_000, 40_000)]
    for name, X, y in cases:
        cells = []
        for method in METHODS:
            rc.reduce(X[::50], y[::50], method=method, threads=1)
            taken, memory = time_and_memory(partial(rc.reduce, X, y, method=method, threads=1))
            cells.append(f"{seconds(taken)}, {memory / 1e6:.0f} MB")
        row(f"{name}, {len(X):,} × {X.shape[1]}", *cells)


if __name__ == "__main__":
    beside_frfs()
    beside_scikit_rough()
    larger_tables()
