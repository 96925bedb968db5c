"""The sums, the models and the statistics against their twins."""

import numpy as np
import pytest
from scipy.stats import chi2, hypergeom

from roughcut.api.select_inputs import prepared
from roughcut.engine.blocks import Blocks
from roughcut.parallel import using_threads
from roughcut.selection.additive import AdditiveFit, Crossings
from roughcut.selection.chance import CUTS_TRIED, cut_surprise, deviances, surprise
from roughcut.selection.grouping import Effect, merged_levels
from roughcut.selection.leaves import SHRINKAGE, cells_of, estimates_of
from roughcut.selection.pairs import bundles, counted_against
from roughcut.selection.sample import Sample
from roughcut.selection.tally import Models, Tally, code_counts, inner_products, squared_weight
from roughcut.selection.tally_kernels import PRECISION
from tests.selection import naive_select as naive

DEPTH, COLUMNS = 4, np.array([0, 2, 3])
BITS = np.bitwise_and(*np.random.default_rng(0).integers(0, 1 << DEPTH, (2, 3, 3, 5))).astype(np.uint16)


class Case:
    """A weighted table of categories, and the same as arrays with its rows repeated."""

    def __init__(self, rows, measured=False, periods=False):
        rng = np.random.default_rng(0)
        X, weights = rng.integers(0, [2, 3, 5, 5, 4], (rows, 5)), rng.integers(1, 4, rows)
        y, time = (X[:, 1] * X[:, 0] + X[:, 2] // 3 + rng.integers(0, 2, rows)) % 3, rng.integers(0, 3, rows)
        kind = "measurement" if measured else "classes"
        given = prepared(X, y, {"scales": "none"}, weights, kind, time if periods else None, None)
        self.records = given.measured.by_level if measured else given.table.whole
        self.sample = Sample(given.table, np.array([1, 2.5, 0.5]), given.measured, given.holdout)
        self.X, self.y, self.time = (values.repeat(weights, axis=0) for values in (X, y, time))
        self.shares = np.column_stack([1 - self.y / 2, self.y / 2]) if measured else np.eye(3)[self.y]

    def tally(self, rows=slice(None)):
        table = Blocks.whole(self.records.records[rows].copy(), self.records.layout)
        return Tally(table, self.sample.outcomes, self.sample.holdout, {}).placed(COLUMNS, BITS)

    def fit(self):
        """On COLUMNS, with its design matrix."""
        fit, crossings = AdditiveFit.empty(self.sample), Crossings(self.sample)
        for column in COLUMNS.tolist():
            fit = fit.plus(column, crossings.residuals(fit))
        features = [fit.features_of(column)[self.X[:, column]] for column in fit.columns]
        return fit, np.column_stack([np.ones(len(self.X)), *features])

    def models(self):
        sums, holdout = self.tally().leaf_sums(DEPTH), self.sample.holdout
        ferns = [
            estimates_of(part, self.sample.outcomes.full_share * 1.0, holdout.leaves_one_out)
            for part in holdout.training(sums)
        ]
        tables, constants = self.fit()[0].tables()
        beside, baseline = tables[:, 1:2] * np.float32(len(BITS)), np.tile(self.sample.prior, (len(sums), 1))
        tables[:, 0, :, :-1] += constants[:, np.newaxis]
        return Models(np.array(ferns), tables, COLUMNS, baseline, np.array([1]), beside)


@pytest.mark.parametrize("measured", [False, True])
def test_sums_and_opinions_are_those_of_the_definition(measured, tiny_tasks):
    case = Case(70, measured)
    X, shares, factors, models = case.X, case.shares, case.sample.outcomes.factors, case.models()
    with using_threads(3):
        by_cell = case.tally().cell_counts(1, np.arange(1 << DEPTH) % 3, np.arange(5), 5)
        [products] = case.tally().over_tiles(models, inner_products) / PRECISION
    leaves = np.bitwise_or.reduce([BITS[:, place, X[:, column]] for place, column in enumerate(COLUMNS)])
    for row, kind in enumerate(case.y):
        by_cell[range(5), leaves[1, row] % 3, X[row], kind] -= 1
    assert not by_cell.any()

    by_ferns = [
        [naive.estimate_without(row, fern, shares, DEPTH, SHRINKAGE) for fern in leaves]
        for row in range(len(X))
    ]
    summed = sum(table[X[:, column]] for table, column in zip(models.additive[0], COLUMNS, strict=True))
    additive = (summed[:, :-1] - summed[:, -1:] * shares).clip(0)
    beside = models.additive[0, 1, X[:, COLUMNS[1]]]
    with_ferns = (np.mean(by_ferns, axis=1) + beside[:, :-1] - beside[:, -1:] * shares).clip(0)
    opinions = [(model * factors) ** power for model in (with_ferns, additive) for power in (1, 3)]
    vectors = np.array([*(opinion / opinion.sum(axis=1, keepdims=True) for opinion in opinions), shares])
    vectors -= case.sample.prior
    assert products == pytest.approx(np.einsum("aro,bro,r->ab", vectors, vectors, shares @ factors), rel=1e-4)


@pytest.mark.parametrize(("measured", "periods"), [(False, False), (True, True)])
def test_every_answer_adds_up_over_any_partitioning(measured, periods):
    case = Case(70, measured, periods)
    pieces, models = np.split(np.random.default_rng(1).permutation(70), [0, 1, 30]), case.models()
    for ask in (
        lambda tally: tally.leaf_sums(DEPTH),
        lambda tally: tally.bin_sums(COLUMNS, 5),
        lambda tally: tally.cell_counts(2, np.arange(1 << DEPTH) // 4, COLUMNS, 5),
        lambda tally: tally.crossed(1, 3, COLUMNS, 5),
        lambda tally: tally.over_tiles(models, inner_products),
    ):
        assert np.array_equal(sum(ask(case.tally(rows)) for rows in pieces), ask(case.tally()))
    tables = [Blocks.whole(case.records.records[rows].copy(), case.records.layout) for rows in pieces]
    for ask in (
        squared_weight,
        lambda table: code_counts(table, case.sample.outcomes, case.sample.holdout, 3),
    ):
        assert np.array_equal(sum(map(ask, tables)), ask(case.records))


@pytest.mark.parametrize("measured", [False, True])
def test_the_additive_model_is_ridge_regression(measured):
    case = Case(300, measured)
    fit, design = case.fit()
    assert fit.coefficients == pytest.approx(naive.ridge(design, case.shares, slice(None)), abs=1e-6)
    errors = case.shares - design @ fit.coefficients
    by_bin = np.eye(5)[case.X[:, 4]].T @ errors
    assert Crossings(case.sample).residuals(fit).sums[4] == pytest.approx(by_bin, abs=1e-5)
    # The leverages are approximate, so the loss with each row left out is compared with that of true refits.
    rows = np.arange(len(design))
    refitted = np.array([design[row] @ naive.ridge(design, case.shares, rows != row) for row in rows])
    leverages = sum(
        table[case.X[:, column], -1] for table, column in zip(fit.tables()[0][0], COLUMNS, strict=True)
    )
    left_out = errors / (1 - 1 / len(rows) - leverages[:, np.newaxis])
    optimism = [(found**2).sum() - (errors**2).sum() for found in (left_out, case.shares - refitted)]
    assert optimism[0] == pytest.approx(optimism[1], rel=0.05)


def test_a_period_is_predicted_from_those_before_it():
    case = Case(300, periods=True)
    fit, design = case.fit()
    for period in (1, 2):
        by_part, constants = fit.tables()
        tables = zip(by_part[period], COLUMNS, strict=True)
        summed = sum(table[case.X[:, column]] for table, column in tables)
        assert summed[:, :-1] + constants[period] == pytest.approx(
            design @ naive.ridge(design, case.shares, case.time < period), abs=1e-5
        )
        assert not summed[:, -1].any()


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


def test_the_best_cut_is_judged_by_fishers_test():
    counts = np.array([[[90, 10], [80, 12], [30, 25]], [[35, 0], [0, 5], [0, 0]]])
    chances = hypergeom.sf(24, 247, 47, 55) * 2 * CUTS_TRIED, hypergeom.sf(4, 40, 5, 5) * 2
    assert cut_surprise(counts) == pytest.approx(-np.log(chances), abs=0.05)


def test_cells_are_whole_subtrees_and_few():
    counts = np.random.default_rng(0).poisson([3, 2], (64, 2))
    counts[:32, 1] = 0
    cells = cells_of(counts, 6, 0.0)
    assert cells.max() + 1 == 6 and len(set(cells[:32])) == 1  # Rows of one class need no more cells.
    for cell in range(6):
        leaves = np.flatnonzero(cells == cell)
        assert np.ptp(leaves) + 1 == len(leaves) and leaves[0] % len(leaves) == 0


def test_bins_are_joined_until_each_pays_its_toll():
    effect = Effect(np.full(5, 100.0), 100 * np.array([[0], [0.1], [2], [0.25], [1]]), toll=10)
    levels, scale = merged_levels([effect], 5, 0)
    assert [level.tolist() for level in levels[scale - 1 : scale + 1]] == [[0, 0, 1, 0, 2], [0, 0, 1, 2, 3]]
    levels, scale = merged_levels([effect], 5, 4)
    assert levels[scale - 1].tolist() == [0, 0, 1, 2, 3] and levels[0].tolist() == [0, 0, 1, 1, 2]


@pytest.mark.parametrize(("rows", "passes"), [(100, 3), (10_000, 1)])
def test_anchors_that_share_a_pass_get_their_own_counts(rows, passes):
    case, anchors = Case(rows), {2: np.array([0, 1, 1, 2, 0]), 0: np.arange(2), 4: np.arange(4)}
    runs = list(bundles(case.sample, anchors))
    found = [crossing for bundle in runs for crossing in counted_against(case.sample, bundle, np.arange(5))]
    assert len(runs) == passes and [anchor for anchor, _, _ in found] == [2, 0, 4]
    for anchor, batch, counts in found:
        expected = np.zeros_like(counts)
        for column in batch:
            np.add.at(expected[column], (anchors[anchor][case.X[:, anchor]], case.X[:, column], case.y), 1)
        assert np.array_equal(counts, expected)
