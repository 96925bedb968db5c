"""Columns that are encoded many at a time must come out as each does by itself."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import roughcut as rc
from roughcut.frames.adapting import as_source
from roughcut.scales import learning
from roughcut.table.encoder import Encoder
from roughcut.table.encoding import encode_table
from roughcut.table.options import TableOptions
from tests.tables import answer

KINDS = {"array": np.asarray, "pandas": pd.DataFrame, "polars": pl.DataFrame}


def skewed(rows, columns, classes=4):
    rng = np.random.default_rng(0)
    X = rng.random((rows, columns)) ** 3 * rng.integers(2, 13, columns)
    return X.astype(np.int64), rng.integers(0, classes, rows)


def odd_floats(X):
    cells = np.array([0.0, -0.0, np.nan, 0.7, np.inf, -np.inf, 3, 1e30, 2.5, -1, 8, 9])[X]
    cells[1:, 0] = np.nan
    return cells


VARIANTS = {
    "small": lambda X: X - 3,
    "bytes": lambda X: (X + 240).astype(np.uint8),
    "far apart": lambda X: X + 1000 * np.arange(X.shape[1]),
    "spread out": lambda X: X * 20,
    "huge": lambda X: X.astype(np.uint64) * np.uint64(2**60 + 1),
    "late outlier": lambda X: np.vstack([X[1:], X[:1] + 10**6]),
    "row numbers": lambda X: np.column_stack([X * 999, 2**62 + np.arange(len(X))[::-1]]),
    "distinct": lambda X: X + np.random.default_rng(1).random(X.shape),
    "whole floats": lambda X: X.astype(float),
    "odd floats": odd_floats,
    "narrow floats": lambda X: odd_floats(X).astype(np.float32),
}


def one_at_a_time(monkeypatch):
    monkeypatch.setattr(
        Encoder, "_number_jobs", lambda self, group: [lambda at=at: self._single(at) for at in group]
    )


def contents(data, y, scales, weights=None):
    table = encode_table(as_source(data), y, TableOptions(scales=scales, categorical=["y"]), weights)
    catalog = pickle.loads(pickle.dumps(table.catalog))
    columns = [
        (name, catalog.ladder(at), table.codes(at).tolist(), table.original(at).distinct()[0])
        for at, name in enumerate(catalog.names)
    ]
    return columns, table.set_aside, table.whole.layout.tolist(), catalog.binned.tolist()


@pytest.mark.parametrize("scales", ["none", "ladder"])
@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("classes", [3, 200])
def test_batches_equal_single_columns(scales, variant, classes, monkeypatch):
    monkeypatch.setattr(learning, "_COUNTERS_A_BATCH", 40)
    X, y = skewed(300, 9, classes)
    tables = [kind(VARIANTS[variant](X)) for kind in KINDS.values()]
    batched = [contents(table, y, scales) for table in tables]
    one_at_a_time(monkeypatch)
    assert batched == [contents(table, y, scales) for table in tables]


@pytest.mark.parametrize("scales", ["none", "ladder"])
@pytest.mark.parametrize("factor", [1, 1000, 2**58 + 1])
def test_whole_numbers_with_gaps_in_batches_equal_single_columns(scales, factor, monkeypatch):
    X, y = skewed(300, 9)
    frame = pd.DataFrame(X * factor, dtype="Int64").mask(X == 2).add_prefix("x")
    frame["narrow"], frame["empty"] = pd.array(X[:, 0], "Int8"), pd.array([None] * len(y), "Int64")
    frame.loc[::5, "narrow"], y = None, np.where(X[:, 1] == 2, np.nan, y)
    tables = [frame, pl.from_pandas(frame)]
    assert [source.number_types()[0] is None for source in map(as_source, tables)] == [factor > 2**53] * 2
    batched = [contents(table, y, scales) for table in tables]
    one_at_a_time(monkeypatch)
    assert batched == [contents(table, y, scales) for table in tables]


@pytest.mark.slow
@pytest.mark.parametrize("scales", ["none", "ladder", "auto"])
def test_batches_change_no_answer(scales, monkeypatch):
    monkeypatch.setattr(learning, "_COUNTERS_A_BATCH", 500)
    X, y = skewed(60, 100)
    batched = answer(rc.reduce(X, y, scales=scales))
    one_at_a_time(monkeypatch)
    assert batched == answer(rc.reduce(X, y, scales=scales))


@pytest.mark.slow
@pytest.mark.parametrize("scales", ["none", "ladder"])
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("factor", [1, 1000, 0.3])
def test_a_wide_table_has_no_job_for_each_column(scales, kind, factor, monkeypatch):
    X, y = skewed(40, 8_000)
    source = as_source(KINDS[kind](X * factor))
    monkeypatch.delattr(type(source), "column")
    table = encode_table(source, y, TableOptions(scales=scales))
    assert len({batch for batch, _ in table.catalog.entries}) < 10


def test_a_batch_may_hold_an_empty_column(monkeypatch):
    X, y = np.array([[np.nan, 0.5], [np.nan, 1.5]]), [0, 1]
    batched = contents(X, y, "none")
    one_at_a_time(monkeypatch)
    assert batched == contents(X, y, "none")


def test_polars_takes_no_name_for_a_pattern():
    source = as_source(pl.DataFrame({"^a.*$": [1], "ab": [2], "*": [3], "": [4]}))
    assert source.matrix([0, 2, 3]).tolist() == [[1, 3, 4]]


@pytest.mark.parametrize("scales", ["none", "ladder", "quantile"])
@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("weighted", [False, True])
def test_sparse_columns_equal_dense_ones(scales, variant, weighted, by_entries):
    rng = np.random.default_rng(2)
    X, y = skewed(300, 9)
    X = VARIANTS[variant](X)
    X[rng.random(X.shape) < np.linspace(1, 0, X.shape[1])] = 0  # From an empty column to a full one.
    X[:, 3] = np.where(np.isfinite(X[:, 3]), X[:, 3], 0)
    weights = rng.integers(0, 4, len(y)) if weighted else None
    assert contents(sparse.csr_array(X), y, scales, weights) == contents(X, y, scales, weights)


@pytest.mark.parametrize("scales", ["none", "ladder"])
def test_repeated_entries_add_up_and_stored_zeros_are_zeros(scales, by_entries):
    matrix = sparse.csc_array(([1, 2, 0, 4, -4, -1], [0, 0, 1, 2, 2, 0], [0, 3, 6]), (4, 2))
    y = [0, 1, 0, 1]
    assert contents(matrix, y, scales) == contents(matrix.toarray(), y, scales)
    assert matrix.nnz == 6
