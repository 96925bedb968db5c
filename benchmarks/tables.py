"""The tables that are timed. Each is (X, y)."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

import roughcut as rc
from tests.tables import synthetic as synthetic

SHARED = Path(os.environ.get("ROUGHCUT_DATA", Path(__file__).parents[2] / "shared" / "data"))


def public_file(name):
    found = list((SHARED / "tables").glob(f"{name}.csv*"))
    if not found:
        raise SystemExit(f"This benchmark needs the public table {name!r} in {SHARED / 'tables'}.")
    return found[0]


def public(name):
    return rc.read_table(public_file(name))


def public_codes(name):
    """A public table as arrays of whole numbers."""
    frame = public(name).to_pandas()
    codes = np.column_stack(
        [pd.factorize(cells, sort=True, use_na_sentinel=False)[0] for _, cells in frame.items()]
    )
    return np.ascontiguousarray(codes[:, :-1]), codes[:, -1].copy()


def floats(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    return X, (X[:, 0] + X[:, 1] * X[:, 2] + rng.normal(size=rows) > 0).astype(np.int64)


def skewed(rows, columns):
    """Columns of 2 to 12 values, in which the lowest are the commonest."""
    rng = np.random.default_rng(0)
    X = (rng.random((rows, columns)) ** 2 * rng.integers(2, 13, columns)).astype(np.int64)
    return X, rng.integers(0, 3, rows)


def four_levels(rows, columns):
    X = np.random.default_rng(0).integers(0, 16, (rows, columns), dtype=np.uint8)
    return X, (X[:, :4].astype(np.int64) @ np.arange(1, 5) // 9 + (np.arange(rows) % 20 == 0)) % 3


def many_classes(rows, columns):
    X, _ = synthetic(rows, columns)
    return X, X[:, :6].astype(np.int64) @ 4 ** np.arange(6) % 1000


def many_values(rows, columns):
    """A fifth of the columns have 100,000 values. Under scales="none" each value stays apart."""
    X, y = synthetic(rows, columns)
    X = X.astype(np.int32)
    X[:, 4::5] = np.random.default_rng(1).integers(0, 100_000, X[:, 4::5].shape)
    return X, y


def mostly_duplicates(rows, columns):
    X, y = synthetic(rows // 50, columns)
    picked = np.random.default_rng(1).integers(0, len(y), rows)
    return X[picked], y[picked]


def inconsistent(rows, columns):
    """Each distinct row occurs about four times, and a third of all classes are drawn at random."""
    rng = np.random.default_rng(1)
    X, y = synthetic(rows // 4, columns)
    picked = rng.integers(0, len(y), rows)
    return X[picked], np.where(rng.random(rows) < 1 / 3, rng.integers(0, 3, rows), y[picked])


def large_core(rows, columns):
    """Ten times the columns asked for, of which the first 200 each tell one pair of rows apart."""
    X, y = synthetic(rows, 10 * columns)
    X[-200:], y[-200:] = X[:200], (y[:200] + 1) % 3
    X[np.arange(rows - 200, rows), np.arange(200)] ^= 1
    return X, y
