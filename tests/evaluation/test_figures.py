"""The figures of the saved model, against scikit-learn's on a loop written out."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import metrics
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GroupKFold, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import roughcut as rc
from tests.cli.test_commands import WINE, run

pytestmark = pytest.mark.filterwarnings("ignore:In '.*row:roughcut.RoughcutWarning")
CV = KFold(2, shuffle=True, random_state=0)


def loans(labels=("bad", "good"), rows=400):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(0, 6, (rows, 3)), columns=list("abc"))
    bad = rng.random(rows) < np.where(frame.a > 3, 0.6, 0.05)
    return frame.assign(y=np.where(bad, *labels))


@pytest.mark.parametrize("task", ["select", "reduce", "shortest"])
def test_the_model_is_the_one_that_would_be_saved(task):
    frame, f2 = loans(), metrics.make_scorer(metrics.fbeta_score, beta=2, pos_label="bad")
    found = rc.evaluate(frame, task=task, cv=CV, classifier="tree", best_prefix=False, scoring=f2)
    truths, answers = [], []
    for fold, (train, test) in enumerate(CV.split(frame)):
        result, y = getattr(rc, task)(frame.iloc[train]), frame.y.iloc[test]
        predicted, shares = result.predict(frame.iloc[test]), result.predict_proba(frame.iloc[test])
        expected = {
            "accuracy": metrics.accuracy_score(y, predicted),
            "auc": metrics.roc_auc_score(y == "bad", shares[:, 0]),
            "average_precision": metrics.average_precision_score(y == "bad", shares[:, 0]),
            "log_loss": metrics.log_loss(y, shares),
            "scoring": metrics.fbeta_score(y, predicted, beta=2, pos_label="bad"),
        }
        assert {name: getattr(found.model, name).folds[fold] for name in expected} == pytest.approx(expected)
        truths, answers = [*truths, *y], [*answers, *predicted]
    assert found.model.recall["bad"] == metrics.recall_score(truths, answers, pos_label="bad")
    assert found.model.precision["good"] == metrics.precision_score(truths, answers, pos_label="good")
    assert found.model.confusion["bad"]["good"] == metrics.confusion_matrix(truths, answers)[0, 1]
    assert found.guessing.auc.mean == 0.5 and "with an AUC of" in str(found)


def test_a_measurement_gets_errors_in_its_own_units():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.random((400, 3)), columns=list("abc"))
    frame["y"] = 100 * frame.a + rng.normal(0, 5, 400)
    found = rc.evaluate(frame, cv=CV, classifier=LinearRegression(), scoring="neg_max_error")
    for fold, (train, test) in enumerate(CV.split(frame)):
        y, predicted = frame.y.iloc[test], rc.select(frame.iloc[train]).predict(frame.iloc[test])
        assert found.model.r2.folds[fold] == pytest.approx(metrics.r2_score(y, predicted))
        assert found.model.rmse.folds[fold] == pytest.approx(metrics.root_mean_squared_error(y, predicted))
        assert found.model.mae.folds[fold] == pytest.approx(metrics.mean_absolute_error(y, predicted))
        assert found.model.scoring.folds[fold] == pytest.approx(-metrics.max_error(y, predicted))
    assert found.kept.rmse.mean == pytest.approx(5, abs=0.6) and found.model.accuracy is None
    assert "with an R² of" in str(found)
    with pytest.raises(rc.RoughcutError, match="regressor, since the target is a measurement"):
        rc.evaluate(frame, classifier=LogisticRegression())


@pytest.mark.slow
@pytest.mark.parametrize("columns", ["floats", "bits"])
def test_copies_of_coin_flips_score_as_chance(columns):
    rng = np.random.default_rng(0)
    X = rng.random((150, 5)) if columns == "floats" else rng.integers(0, 2, (150, 12))
    rows = rng.permutation(np.arange(150).repeat(5))
    found = rc.evaluate(
        X[rows], rng.integers(0, 2, 150)[rows], task="reduce", classifier="tree", best_prefix=False
    )
    assert "copies" in found.splitting
    assert max(found.model.accuracy.mean, found.all_columns.accuracy.mean) < 0.65


def test_rows_that_agree_by_chance_are_not_copies():
    frame = loans().assign(again=lambda frame: frame.a * 2)
    for names in (["a", "b", "c"], ["a", "again"]):
        assert rc.evaluate(frame[names], frame.y, classifier="tree", folds=2).splitting == "stratified"


def test_scikit_learn_gets_the_labels():
    numbered, worded = loans((1, 2)), loans()
    of_bad = metrics.make_scorer(metrics.f1_score, pos_label="bad")
    options = {"classifier": "tree", "cv": CV}
    assert (
        rc.reduce(numbered, scoring="f1", **options).prefixes.scores
        == rc.reduce(worded, scoring=of_bad, **options).prefixes.scores
    )
    found = rc.evaluate(numbered, cv=CV, classifier=LogisticRegression(class_weight={1: 20}))
    assert found.all_columns.recall["1"] > 0.9 > found.all_columns.recall["2"]


def test_weights_reach_a_pipeline_and_knn_says_that_it_has_none():
    frame = loans()
    options = {"cv": CV, "sample_weight": np.where(frame.y == "bad", 20, 1)}
    found = rc.evaluate(frame, classifier=make_pipeline(StandardScaler(), LogisticRegression()), **options)
    assert found.all_columns.recall["bad"] > 0.9
    with pytest.warns(rc.RoughcutWarning, match="KNeighborsClassifier takes no weights"):
        rc.evaluate(frame, classifier="knn", **options)


def test_the_folds_and_scorers_of_a_prefix():
    frame = loans()
    gappy = pd.concat([frame[:50].assign(y=None), frame])
    shifted = [(train + 50, test + 50) for train, test in CV.split(frame)]
    expected = rc.reduce(frame, classifier="tree", cv=CV).prefixes.scores
    assert rc.reduce(gappy, classifier="tree", cv=shifted).prefixes.scores == expected
    plain = {"classifier": "tree", "cv": CV, "scoring": lambda model, X, y: model.score(X, y)}
    assert rc.reduce(frame, **plain).prefixes.scores == expected
    with pytest.warns(rc.RoughcutWarning, match="no parameter sample_weight"):
        rc.reduce(frame, sample_weight=1 + frame.b, **plain)
    with pytest.raises(rc.RoughcutError, match=r"cv.split\(X, y, groups\)"):
        rc.reduce(frame, classifier="tree", cv=GroupKFold(3))
    with pytest.raises(rc.RoughcutError, match="make_scorer"):
        rc.reduce(frame, classifier="tree", scoring=metrics.accuracy_score)


@pytest.mark.slow
def test_several_methods_share_their_folds(tmp_path):
    wine, options = pd.read_csv(WINE), {"classifier": "tree", "best_prefix": False, "folds": 2}
    found = rc.evaluate(wine, method=["adas", "vppe", "fuzzy"], beta=0.9, radius=0.3, **options)
    assert found["vppe"] == rc.evaluate(wine, task="reduce", method="vppe", beta=0.9, **options)
    assert found["fuzzy"] == rc.evaluate(wine, task="reduce", method="fuzzy", radius=0.3, **options)
    table = found.table()
    assert table["method"].to_list() == ["adas", "vppe", "fuzzy", "all columns"]
    assert table["accuracy_sd"][2] == found["fuzzy"].kept.accuracy.sd and (table["seconds"][:3] > 0).all()
    command = "evaluate", WINE, "--method", "adas,vppe", "--method", "fuzzy", "--beta", 0.9, "--radius", 0.3
    command += "--classifier", "tree", "--no-best-prefix", "--folds", 2
    assert "all columns" in run(*command, "--out", tmp_path / "t.csv").stdout
    assert pl.read_csv(tmp_path / "t.csv")["accuracy"].to_list() == table["accuracy"].to_list()
    assert list(json.loads(run(*command, "--json").stdout)["evaluations"]) == list(found)
    with pytest.raises(rc.RoughcutError, match="None of these methods has radius"):
        rc.evaluate(wine, method=["adas", "vppe"], radius=0.3)
