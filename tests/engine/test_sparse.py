"""A sparse matrix is searched by its entries, and has the answers of the dense one."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse

import roughcut as rc
from roughcut.engine.protocol import KEEP_ALL, KEEP_TWINS, KEEP_UNDECIDED
from roughcut.engine.records import NOTHING
from roughcut.engine.scoring import ENTROPY, GINI, PAIRS
from roughcut.engine.sparse.blocks import SparseBlocks
from roughcut.estimators import RuleClassifier
from roughcut.frames.adapting import as_source
from roughcut.table.encoding import encode_table
from roughcut.table.options import TableOptions
from tests.tables import answer

pytestmark = pytest.mark.slow


def table(seed, rows=300, columns=12):
    """Some rows repeat, some columns are mostly not zero, and odd seeds have too many values for a ladder."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns)).round(2 if seed % 2 else 0)
    X[rng.random(X.shape) > np.geomspace(0.03, 0.9 if seed % 3 else 0.3, columns)] = 0
    if seed % 4 == 3:
        X[::7, 2] = np.nan
    X = X[rng.integers(0, rows, rows)]
    y = (X[:, -1] > 0) + (X[:, -2] < 0) * 1
    return X, np.where(rng.random(rows) < 0.1, rng.integers(0, 3, rows), y), rng.integers(1, 4, rows)


def listed(blocks):
    return sorted(sorted(part.tolist()) for part in np.split(blocks.rows(), blocks.sizes().cumsum())[:-1])


@pytest.mark.parametrize("seed", range(6))
def test_blocks_and_losses_equal_those_of_records(seed, by_entries):
    X, y, weights = table(seed)
    by_entry, dense = (
        encode_table(as_source(data), y, TableOptions(), weights).whole for data in (sparse.csr_array(X), X)
    )
    assert isinstance(by_entry, SparseBlocks) and not isinstance(dense, SparseBlocks)
    assert np.array_equal(by_entry.records, dense.records)
    fields = np.arange(X.shape[1])
    assert np.array_equal(by_entry.commonest_counts(fields), dense.commonest_counts(fields))
    for given in ([NOTHING], [0], [1, 5, 9], fields):
        for keep in (KEEP_ALL, KEEP_TWINS, KEEP_UNDECIDED):
            one, other = by_entry.refine(given, keep), dense.refine(given, keep)
            assert listed(one) == listed(other)
            assert np.array_equal(one.splits(fields), other.splits(fields))
            for measure in (GINI, ENTROPY, PAIRS):
                assert one.losses(fields, measure) == pytest.approx(other.losses(fields, measure), rel=1e-13)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"scales": "none"},
        {"scales": "ladder", "method": "entropy"},
        {"method": "vppe", "beta": 0.7},
        {"method": "positive-region"},
        {"tolerance": 0.2},
        {"max_columns": 3, "keep": "x1"},
        {"missing": ["2"]},
    ],
)
def test_reduce_has_the_answer_and_the_rules_of_the_dense_table(seed, options, by_entries):
    X, y, weights = table(seed)
    one, other = (rc.reduce(data, y, sample_weight=weights, **options) for data in (sparse.csr_array(X), X))
    assert answer(one) == answer(other)
    assert one.rules().equals(other.rules())
    assert str(one) == str(other)
    assert answer(rc.reduce(sparse.csr_array(X), y, sample_weight=weights, start=one)) == answer(
        rc.reduce(X, y, sample_weight=weights, start=other)
    )


@pytest.mark.parametrize("rows", [300, 9_000])
def test_a_narrow_sparse_table_takes_the_usual_search_for_cuts(rows, by_entries, monkeypatch):
    monkeypatch.setattr("roughcut.splits.routes.is_mostly_constant", lambda *_: False)
    monkeypatch.setattr("roughcut.splits.routes.WHOLE_CELLS", 1)
    monkeypatch.setattr("roughcut.splits.routes.WHOLE_ROWS", 3_000)
    X, y, _ = table(1, rows)
    assert answer(rc.reduce(sparse.csr_array(X), y, effort=0.1)) == answer(rc.reduce(X, y, effort=0.1))


@pytest.mark.parametrize(
    "job",
    [
        lambda X, y: list(rc.reducts(X, y, limit=3)),
        lambda X, y: list(rc.reducts(X, y, limit=3, scales="ladder", tolerance=0.1)),
        lambda X, y: answer(rc.shortest(X, y)),
        lambda X, y: answer(rc.reduce(X, y, classifier="tree")),
        lambda X, y: rc.reduce(X, y, method="incomplete").columns,
        lambda X, y: rc.reduce(X, y, method="neighbourhood").columns,
        lambda X, y: [member.columns for member in rc.bireducts(X, y, count=3)],
        lambda X, y: rc.evaluate(X, y, folds=2, classifier="tree"),
        lambda X, y: RuleClassifier().fit(X, y).predict(X).tolist(),
    ],
)
def test_the_other_verbs_pack_the_records_and_give_the_same(job, by_entries):
    X, y, _ = table(1, 120, 7)
    assert job(sparse.csr_array(X), y) == job(X, y)


@pytest.mark.parametrize("seed", range(4))
def test_a_mostly_constant_table_is_reduced_exactly_and_with_nothing_to_spare(seed, by_entries):
    rng = np.random.default_rng(seed)
    X = rng.random((400, 4)) * (rng.integers(0, 4, (400, 1)) == np.arange(4))  # Only raw values decide.
    y = rng.integers(0, 2, 400)
    result = rc.reduce(sparse.csr_array(X), y)
    cuts = [(int(name[1:]), cut) for name, scale in result.scales.items() for cut in scale.cuts]
    sides = np.array([X[:, column] >= cut for column, cut in cuts]).T

    def decide(sides):
        return len(np.unique(np.column_stack([sides, y]), axis=0)) == len(np.unique(sides, axis=0))

    assert result.exact and decide(sides)
    assert not any(decide(np.delete(sides, cut, axis=1)) for cut in range(0, len(cuts), 9))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", ["classes", "groups", "measurement"])
def test_select_has_the_model_of_the_dense_table(seed, kind, by_entries):
    X, y, _ = table(seed, rows=600)
    options = {"groups": np.arange(len(y)) % 9} if kind == "groups" else {}
    y = y + X[:, -1] + np.linspace(0, 1, len(y)) if kind == "measurement" else y
    one, other = (rc.select(data, y, **options) for data in (sparse.csr_array(X), X))
    assert one.columns and one.__getstate__() == other.__getstate__()


@pytest.mark.parametrize("search", [rc.select, rc.reduce])
def test_memory_grows_with_the_entries_and_not_with_the_cells(search):
    def peak(rows):
        rng = np.random.default_rng(0)
        places = rng.integers(0, rows, 60_000), np.append(rng.integers(0, 6_000, 59_000), [0] * 1_000)
        X = sparse.coo_array((rng.random(60_000), places), (rows, 6_000)).tocsc()
        y = X[:, [0]].toarray()[:, 0] > 0
        tracemalloc.start()
        result, peak = search(X, y), tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert result.columns == ["x0"]
        return peak

    peak(5_000)  # Loading the kernels takes memory too.
    assert peak(40_000) < 1.5 * peak(5_000)
