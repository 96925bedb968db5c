"""The engine and the statistics against their twins."""

import numpy as np
import pytest
from scipy.stats import chi2

import roughcut as rc
from roughcut.engine.blocks import Blocks
from roughcut.parallel import using_threads
from roughcut.selection.additive import Additive
from roughcut.selection.chance import deviances, surprise
from roughcut.selection.crossing import bundles, crossed
from roughcut.selection.ferns import Ferns
from roughcut.selection.grouping import merged_levels
from roughcut.selection.leaves import cells_of, estimates_of
from roughcut.selection.sample import Sample
from roughcut.selection.tally import Tally, code_counts, squared_weight
from roughcut.selection.tally_kernels import PRECISION
from tests.selection import naive_select as naive

DEPTH, COLUMNS = 4, np.array([0, 2, 3])


def placed(seed, rows=slice(None)):
    """Some rows of a weighted table in three random ferns, and the table as arrays with rows repeated."""
    rng = np.random.default_rng(seed)
    X, y, weights = rng.integers(0, [2, 3, 5, 5, 4], (70, 5)), rng.integers(0, 3, 70), rng.integers(1, 4, 70)
    table = rc.DecisionSystem(X, y, sample_weight=weights, scales="none").table.whole
    table = Blocks.whole(table.records[rows].copy(), table.layout)
    tally = Tally(table, np.arange(3), {3: np.array([0, 1, 0, 2, 2])})
    X[:, 3] = np.array([0, 1, 0, 2, 2])[X[:, 3]]
    bits = (rng.integers(0, 1 << DEPTH, (3, 3, 5)) & rng.integers(0, 1 << DEPTH, (3, 3, 5))).astype(np.uint16)
    tally.place(COLUMNS, bits, DEPTH)
    X, y = X.repeat(weights, axis=0), y.repeat(weights)
    leaves = [np.bitwise_or.reduce([fern[at, X[:, own]] for at, own in enumerate(COLUMNS)]) for fern in bits]
    return tally, X, y, np.array(leaves, np.int64), table


@pytest.mark.parametrize("seed", range(4))
def test_counts_and_losses_are_those_of_the_definition(seed, tiny_tasks):
    with using_threads(3):
        tally, X, y, leaves, _ = placed(seed)
        cells, factors = np.arange(1 << DEPTH) % 3, np.array([1, 2.5, 0.5])
        by_leaf, by_cell = tally.leaf_counts(), tally.cell_counts(1, cells, np.arange(5), 5)
        losses = tally.losses(estimates_of(by_leaf, 1.0, 4.0), factors) / PRECISION
    assert losses == pytest.approx(naive.brier_losses(leaves, y, DEPTH, factors, 4.0), rel=1e-4)
    for row, own in enumerate(y):
        by_leaf[range(3), leaves[:, row], own] -= 1
        by_cell[range(5), cells[leaves[1, row]], X[row], own] -= 1
    assert not by_leaf.any() and not by_cell.any()


def test_every_answer_adds_up_over_any_partitioning():
    whole = placed(0)[0]
    shuffled = np.random.default_rng(1).permutation(70)
    parts = [placed(0, rows)[0] for rows in np.split(shuffled, [0, 1, 30])]
    estimates = estimates_of(whole.leaf_counts(), 1.0, 4.0)
    for ask in (
        Tally.leaf_counts,
        lambda tally: tally.cell_counts(2, np.arange(1 << DEPTH) // 4, COLUMNS, 5),
        lambda tally: tally.losses(estimates, np.ones(3)),
    ):
        assert np.array_equal(sum(map(ask, parts)), ask(whole))
    tables = [placed(0, rows)[-1] for rows in np.split(shuffled, [0, 1, 30])]
    for ask in (squared_weight, lambda table: code_counts(table, np.arange(3), 3)):
        assert np.array_equal(sum(map(ask, tables)), ask(placed(0)[-1]))


@pytest.mark.parametrize("mean_count", [0.1, 1, 4, 60])
def test_deviance_and_its_mean_by_chance(mean_count):
    counts = np.random.default_rng(0).poisson(mean_count * np.array([2, 1, 0.1]), (3, 4, 6, 3))
    views = np.array([[[0, 0, 1, 1, 0, 2], [0, 1, 2, 3, 4, 5]]] * 3, np.int32)
    seen, by_chance = deviances(counts, views)
    for column, view in np.ndindex(3, 2):
        tables = [np.eye(6, dtype=int)[views[column, view]].T @ cell for cell in counts[column]]
        assert seen[column, view] == pytest.approx(sum(map(naive.deviance, tables)), abs=1e-8)
        assert by_chance[column, view] == pytest.approx(sum(map(naive.mean_deviance, tables)), rel=0.02)


@pytest.mark.parametrize("freedom", [1, 3, 20, 500])
def test_surprise_is_the_tail_of_chi_squared(freedom):
    chances = np.array([1e-2, 1e-4, 1e-8])
    found = surprise(chi2.isf(chances, freedom), np.full(3, float(freedom)))
    assert found == pytest.approx(-np.log(chances), abs=0.5)


def test_cells_are_whole_subtrees_and_few():
    counts = np.random.default_rng(0).poisson([3, 2], (64, 2))
    counts[:32, 1] = 0
    cells = cells_of(counts, 6, 0.0)
    assert cells.max() + 1 == 6 and len(set(cells[:32])) == 1  # Rows of one class need no more cells.
    for cell in range(6):
        leaves = np.flatnonzero(cells == cell)
        assert np.ptp(leaves) + 1 == len(leaves) and leaves[0] % len(leaves) == 0


@pytest.mark.parametrize("in_order", [0, 4])
def test_the_first_merge_loses_least(in_order):
    counts = np.random.default_rng(in_order).poisson(5, (3, 4, 2))

    def kept(a, b):
        bins = np.where(np.arange(4) == b, a, np.arange(4))
        return sum(naive.deviance(np.eye(4, dtype=int)[bins].T @ cell) for cell in counts)

    a, b = max(
        ((a, b) for b in range(4) for a in range(b) if not in_order or b == a + 1),
        key=lambda pair: kept(*pair),
    )
    two, three, four = merged_levels(counts, in_order)
    assert three[a] == three[b] and two[a] == two[b] and [max(own) for own in (two, three, four)] == [1, 2, 3]


def ferns_on_categories(rows):
    rng = np.random.default_rng(0)
    X = rng.integers(0, [2, 3, 5, 4, 2], (rows, 5))
    X[:, 4] |= X[:, 0]
    y = (X[:, 1] * X[:, 4] + rng.integers(0, 2, rows)) % 3
    return Ferns(Sample(rc.DecisionSystem(X, y, scales="none").table, np.ones(3))), X, y


@pytest.mark.parametrize(("rows", "passes"), [(200, 3), (20_000, 1)])
def test_anchors_that_share_a_pass_get_their_own_counts(rows, passes):
    ferns, X, y = ferns_on_categories(rows)
    anchors = {2: np.array([0, 1, 1, 2, 0]), 0: np.arange(2), 3: np.arange(4)}
    runs = list(bundles(ferns, anchors))
    found = [own for bundle in runs for own in crossed(ferns, bundle, np.arange(5))]
    assert len(runs) == passes and [own[0] for own in found] == [2, 0, 3]
    for anchor, batch, counts in found:
        expected = np.zeros_like(counts)
        for column in batch:
            np.add.at(expected[column], (anchors[anchor][X[:, anchor]], X[:, column], y), 1)
        assert np.array_equal(counts, expected)


def test_additive_gains_are_those_of_ridge_regression():
    ferns, X, y = ferns_on_categories(3_000)

    def loss(columns):
        design = np.hstack([np.eye(X[:, column].max() + 1)[X[:, column]] for column in columns])
        design, classes = design - design.mean(axis=0), np.eye(3)[y] - np.eye(3)[y].mean(axis=0)
        solver = np.linalg.solve(design.T @ design + 2 * np.eye(design.shape[1]), design.T)
        penalised = np.vdot(classes, classes - design @ (solver @ classes)) / len(y)
        return penalised * (1 + 2 * np.trace(solver @ design) / len(y))

    expected = [loss([0, 1]) - loss([0, 1, column]) for column in (4, 2)]
    assert Additive(ferns).gains([0, 1], [4, 2]) == pytest.approx(expected)
