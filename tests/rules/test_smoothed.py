"""Smoothed rules find what is there, and nothing else."""

from math import lgamma, log

import numpy as np
import pandas as pd
import pytest

import roughcut as rc
from roughcut.estimators import RuleClassifier
from roughcut.rules.learning.surprise import ClassEntries, move


def test_the_loss_is_the_dirichlet_marginal_in_any_order():
    rng = np.random.default_rng(0)
    priors = np.array([0.7, 0.2, 0.1])
    entries = ClassEntries(rng.integers(0, 3, 40), rng.choice([1.0, 1.0, 2.5], 40), priors)
    owners, mixes = rng.integers(0, 2, 40), np.zeros((2, 4))
    expected = 0.0
    for rule in range(2):
        mix = np.bincount(entries.classes[owners == rule], entries.rows[owners == rule], 3)
        expected += lgamma(1 + mix.sum()) - sum(map(lgamma, priors + mix)) + sum(map(lgamma, priors))
    assert move(entries, rng.permutation(40), owners, mixes, 1.0) == pytest.approx(expected / log(2))
    assert move(entries, rng.permutation(40), owners, mixes, -1.0) == pytest.approx(-expected / log(2))
    assert np.allclose(mixes, 0)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rows", "shares"), [(100, [0.5, 0.5]), (600, [0.3, 0.3, 0.4]), (3000, [0.5, 0.5]), (3000, [0.97, 0.03])]
)
def test_random_labels_give_no_rule(rows, shares):
    with_rules = 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame(rng.random((rows, 19))).add_prefix("x").assign(t=rng.integers(0, 30, rows))
        model = RuleClassifier(categorical="t").fit(X, rng.choice(len(shares), rows, p=shares))
        with_rules += len(model.result_.rules()) > 0
    assert with_rules <= 2


def risky(rows=4000):
    rng = np.random.default_rng(0)
    X = rng.random((rows, 5))
    return X, rng.random(rows) < np.where(X[:, 0] > 0.7, 0.2, 0.02)


@pytest.mark.parametrize("task", ["rules", "select"])
def test_a_rule_that_changes_only_the_probability_counts(task):
    X, y = risky()
    model = RuleClassifier(task).fit(X, y)
    risk = model.predict_proba(X)[:, 1]
    assert not model.predict(X).any() and len(model.result_.rules()) == 1
    assert risk[X[:, 0] > 0.75] == pytest.approx(0.2, abs=0.03)
    assert risk[X[:, 0] < 0.65] == pytest.approx(0.02, abs=0.01)


def test_class_weight_moves_the_decision_and_not_the_probabilities():
    X, y = risky()
    plain, balanced = RuleClassifier().fit(X, y), RuleClassifier(class_weight="balanced").fit(X, y)
    assert np.array_equal(plain.predict_proba(X), balanced.predict_proba(X))
    assert np.array_equal(balanced.predict(X), plain.predict_proba(X)[:, 1] > y.mean())


@pytest.mark.parametrize("task", ["rules", "select"])
@pytest.mark.parametrize(
    ("start", "width"), [(20, 2), (0, 0.5), (3, 0.3), (35, 10), (47, 0.4), (80, 0.3), (98, 1)]
)
def test_a_pure_pocket_is_found_anywhere(task, start, width):
    X = np.random.default_rng(0).random((5000, 4)) * 100
    pocket = (X[:, 0] > start) & (X[:, 0] < start + width)
    y = (X[:, 0] > 50) ^ pocket
    assert (RuleClassifier(task).fit(X, y).predict(X) == y)[pocket].mean() > 0.9


@pytest.mark.parametrize("start", [7, 30, 64, 91])
def test_a_pocket_that_no_single_cut_would_find_gets_its_cuts(start):
    X = np.random.default_rng(0).random((20_000, 2)) * 100
    y = (X[:, 0] > 50) ^ ((X[:, 0] > start) & (X[:, 0] < start + 0.03))
    assert (RuleClassifier().fit(X, y).predict(X) == y).all()
    assert len(RuleClassifier(bins=4).fit(X, y).result_.ladders["x0"].cuts) == 3


def test_special_codes_get_their_rules(shared):
    frame = pd.read_csv(shared / "awkward" / "special-codes.csv")
    X, special = frame[["balance"]], frame["balance"] <= -999
    assert (RuleClassifier("select").fit(X, frame["risk"]).predict(X) == frame["risk"])[special].all()


def policy(rows=3000):
    rng = np.random.default_rng(0)
    log = pd.DataFrame(rng.integers(0, 8, (rows, 3)), columns=["a", "b", "c"])
    log["job"] = rng.choice(["clerk", "cook", "none"], rows)
    good = (log.a >= 3) & (log.b >= 2) & (log.c < 6) & (log.job != "none")
    return log.assign(y=np.where(good, "approve", "refer"))


def test_a_class_is_left_to_otherwise_where_that_halves_the_list(tmp_path):
    log = policy()
    rc.reduce(log).save(tmp_path / "model.json")
    result = rc.load(tmp_path / "model.json")
    assert result.rules()["then"].to_list() == ["approve", *["refer"] * 4]
    why = result.explain(log)
    assert (why["prediction"] == log.y).all() and (why["probability"] == 1).all()
    assert set(why["because"][log.y == "refer"]) == {"otherwise refer"}
    assert "1 rule and &#34;otherwise refer&#34;" in result.to_html()
    assert result.to_sql().count("WHEN") == 1  # A fallback that repeats the rule is left out.


def test_a_new_category_or_gap_goes_past_otherwise_to_the_fallbacks():
    result = rc.reduce(policy())
    new = pd.DataFrame({"a": [0, 0, None], "b": 5, "c": 0, "job": ["cook", "pilot", "cook"]})
    with pytest.warns(rc.RoughcutWarning):
        numbers = result.explain(new)["rule"].to_numpy()
    assert result.rules(fallbacks=True)["kind"].gather(numbers - 1).to_list() == [
        "otherwise",
        "default",
        "default",
    ]
