"""The sums and the fit against their twins."""

from itertools import combinations

import numpy as np
import pytest
from scipy.linalg import block_diag
from scipy.optimize import minimize
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

from roughcut.points.fitting import RULE_SPREAD, fitted_cards
from roughcut.points.interactions import paying
from roughcut.points.losses import LogLoss
from roughcut.points.smoothing import shape_of, sharp_or_smooth
from roughcut.points.terms import Bins

SIZES = [4, 3, 2]


def random_bins(rng, rows, directions=(0, 0, 0)):
    return Bins(rng.integers(0, SIZES, (rows, 3)).T.astype(np.int32), SIZES, [4, 0, 2], list(directions))


def design(bins, rules):
    one_hot = [np.eye(size)[codes] for size, codes in zip(bins.sizes, bins.codes, strict=True)]
    met = [np.all([np.isin(bins.codes[column], codes) for column, codes in rule], axis=0) for rule in rules]
    return np.column_stack([np.ones(bins.codes.shape[1]), *one_hot, *met])


def test_sums_by_term_are_products_with_the_design_matrix():
    rng, rules = np.random.default_rng(0), [((0, (1, 2)), (2, (0,))), ((1, (0,)), (2, (1,)))]
    bins, values, points = random_bins(rng, 60), rng.normal(size=60), rng.normal(size=12)
    terms, matrix = bins.terms(rules), design(bins, rules)
    assert terms.scores(points) == pytest.approx(matrix @ points)
    assert terms.sums(values) == pytest.approx(values @ matrix)
    assert terms.pair_sums(values) == pytest.approx((matrix.T * values) @ matrix)


@pytest.mark.parametrize(("class_count", "direction"), [(2, 0), (2, 1), (3, 0)])
def test_the_points_minimise_the_penalised_log_loss(class_count, direction):
    rng = np.random.default_rng(0)
    bins, rows = random_bins(rng, 1_500, (direction, 0, 0)), rng.integers(1, 3, 1_500).astype(float)
    latent = np.array([0, 1, 0.4, 2])[bins.codes[0]] + 2 * (bins.codes[1] == 1) * bins.codes[2]
    classes = np.digitize(latent + rng.logistic(size=1_500), [1, 2.5][: class_count - 1])
    cards = fitted_cards(bins, LogLoss(classes, rows, class_count))
    assert any(card.rules for card in cards)
    bases = [block_diag([[100]], *card.priors, RULE_SPREAD * np.eye(len(card.rules))) for card in cards]
    features = [design(bins, card.rules) @ basis for card, basis in zip(cards, bases, strict=True)]
    edges = np.cumsum([basis.shape[1] for basis in bases])

    def log_shares(scores):
        scores = np.array([0 * scores[0], *scores] if class_count == 2 else scores)
        return scores - logsumexp(scores, axis=0)

    def scores_of(coefficients):
        return [matrix @ part for matrix, part in zip(features, np.split(coefficients, edges), strict=False)]

    def objective(coefficients):
        return (
            coefficients @ coefficients / 2
            - rows @ log_shares(scores_of(coefficients))[classes, range(1_500)]
        )

    rising = [{"type": "ineq", "fun": lambda found: np.diff((bases[0] @ found)[1:5])}] * direction
    best = minimize(objective, np.zeros(edges[-1]), method="SLSQP", constraints=rising).x
    found = log_shares([card.terms.scores(card.points) for card in cards])
    assert np.exp(found) == pytest.approx(np.exp(log_shares(scores_of(best))), abs=0.02)


@pytest.mark.parametrize("in_order", [0, 7, 8])
def test_a_shapes_evidence_is_its_bayes_factor(in_order):
    rng = np.random.default_rng(0)
    weights = rng.integers(20, 200, 8).astype(float)
    sums = weights * np.sin(np.arange(8)) / 2 + rng.normal(0, np.sqrt(weights))
    shape = shape_of(weights, sums[:, np.newaxis], in_order)
    scaled = np.sqrt(weights)[:, np.newaxis] * shape.features
    with_effect, without = (multivariate_normal(cov=np.eye(8) + extra) for extra in (scaled @ scaled.T, 0))
    scores = sums / np.sqrt(weights)
    assert shape.evidence == pytest.approx(2 * (with_effect.logpdf(scores) - without.logpdf(scores)))


def test_a_shape_has_only_the_detail_that_its_bins_support():
    weights, places = np.full(16, 100.0), np.linspace(-1, 1, 16)[:, np.newaxis]
    counts = [
        sharp_or_smooth(weights, 100 * effect, 16, 1).features.shape[1]
        for effect in (places / 10, places > 0.5, 5 * places**2)
    ]
    assert counts == [1, 1, 15]


def test_stepwise_selection_finds_the_rules_that_pay_best():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 8)) + rng.normal(size=(200, 1))
    matrix, pulls = X.T @ X + np.eye(8), X.T @ (X @ [1, 1, 0, 0.6, 0, 0.1, -0.5, 0] + rng.normal(size=200))

    def profit(rules):
        kept = [0, 1, *(2 + rule for rule in rules)]
        return pulls[kept] @ np.linalg.solve(matrix[np.ix_(kept, kept)], pulls[kept]) - 12 * len(rules)

    best = max((rules for count in range(7) for rules in combinations(range(6), count)), key=profit)
    assert tuple(paying(matrix, pulls, np.full(6, 12.0), held=1)) == best == (1, 4)
