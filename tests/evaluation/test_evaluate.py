import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, balanced_accuracy_score
from sklearn.model_selection import GroupKFold, KFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import roughcut as rc
from roughcut.evaluation.folds import ranks_of, splits_of
from roughcut.frames.column import from_array
from tests.cli.test_commands import WINE, document, run
from tests.selection.planted import random_labels


@pytest.fixture(scope="module")
def wine():
    return pd.read_csv(WINE)


@pytest.mark.slow
@pytest.mark.parametrize("task", ["select", "reduce"])
def test_it_equals_the_loop_written_out(wine, task):
    cv, judge = KFold(3, shuffle=True, random_state=0), KNeighborsClassifier()
    found = rc.evaluate(wine, task=task, classifier=judge, best_prefix=False, cv=cv)
    for fold, (train, test) in enumerate(cv.split(wine)):
        train, test = wine.iloc[train], wine.iloc[test]
        kept = getattr(rc, task)(train).columns
        assert found.column_counts[fold] == len(kept) and set(kept) <= set(found.chosen)
        for scores, names in ((found.kept, kept), (found.all_columns, wine.columns[:-1])):
            answers = (
                make_pipeline(StandardScaler(), judge).fit(train[names], train.cultivar).predict(test[names])
            )
            assert scores.accuracy.folds[fold] == pytest.approx(accuracy_score(test.cultivar, answers))
            balanced = balanced_accuracy_score(test.cultivar, answers)
            assert scores.balanced_accuracy.folds[fold] == pytest.approx(balanced)
        assert found.guessing.accuracy.folds[fold] == (test.cultivar == train.cultivar.mode()[0]).mean()
    assert found.kept.accuracy.sd == pytest.approx(np.std(found.kept.accuracy.folds, ddof=1))
    assert sum(found.chosen.values()) == pytest.approx(np.mean(found.column_counts))
    assert pickle.loads(pickle.dumps(found)) == found


@pytest.mark.slow
def test_columns_forced_out_of_random_labels_score_as_chance():
    found = rc.evaluate(*random_labels(200, 500, 0), n_columns=3, classifier="knn")
    assert max(found.kept.accuracy.mean, found.at_scales.accuracy.mean) < 0.58


@pytest.mark.slow
def test_row_order_and_the_kind_of_frame_change_nothing(wine):
    shuffled = pl.from_pandas(wine.sample(frac=1, random_state=0))
    assert rc.evaluate(shuffled, classifier="tree", folds=3) == rc.evaluate(wine, classifier="tree", folds=3)


def test_groups_stop_a_person_from_being_recognised():
    rng = np.random.default_rng(0)
    people = np.arange(60).repeat(10)
    frame = pd.DataFrame(
        {"height": rng.random(60)[people], "person": people, "y": rng.integers(0, 2, 60)[people]}
    )
    options = {"classifier": "tree", "n_columns": 1}
    assert rc.evaluate(frame, ignore="person", **options).kept.accuracy.mean > 0.95
    for cv in (None, GroupKFold(4)):
        grouped = rc.evaluate(frame, groups="person", cv=cv, **options)
        assert grouped.kept.accuracy.mean < 0.7 and grouped.candidates == 1


@pytest.mark.parametrize("seed", range(5))
def test_folds_by_group_and_by_time(seed):
    rng = np.random.default_rng(seed)
    values = np.concatenate([np.arange(6), rng.geometric(0.6, 80)])
    state = rc.DecisionSystem(values[:, None], rng.integers(0, 3, len(values))).table
    _, splits = splits_of(state, 4, ranks_of("groups", from_array(values)), None)
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(len(values)))
    assert all(len(test) and not set(values[train]) & set(values[test]) for train, test in splits)
    _, splits = splits_of(state, 4, None, ranks_of("groups", from_array(values)))
    assert len(splits) == 4 and all(values[train].max() < values[test].min() for train, test in splits)


@pytest.mark.parametrize("classifier", ["bayes", "svm", LogisticRegression()])
def test_an_untidy_table(classifier):
    rng = np.random.default_rng(0)
    size = rng.random(300)
    frame = pd.DataFrame(
        {
            "user_id": range(300),
            "size": np.where(rng.random(300) < 0.05, np.nan, size),
            "far": np.where(rng.random(300) < 0.05, np.inf, rng.random(300) * 1e300),
            "town": [*rng.choice(["a", "b", None], 299), "once"],
            "day": pd.date_range("2024-01-01", periods=300),
            "price": np.where(rng.random(300) < 0.05, np.nan, size * 10),
        }
    )
    costs = dict.fromkeys(frame, 1) | {"size": [1, 1, 2, 2]}
    found = rc.evaluate(
        frame, target_bins=2, classifier=classifier, time="day", folds=2, class_weight="balanced", costs=costs
    )
    assert (
        list(found.set_aside) == ["user_id"] and found.rows == frame.price.count() and found.candidates == 3
    )
    assert found.chosen == {"size": 1} and found.at_scales.accuracy.mean > 0.85


def test_given_folds_count_the_rows_as_given():
    X, y = np.arange(8.0)[:, None], [None, "a", "a", "b", "a", "b", "b", "b"]
    weights = [1, 1, 1, 1, 3, 1, 1, 1]
    found = rc.evaluate(X, y, cv=[([0, 1, 2, 3], [4, 5, 6, 7])], classifier="tree", sample_weight=weights)
    assert found.guessing.accuracy.folds == [0.5]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"task": "selct"}, "Did you mean 'select'"),
        ({"method": "vppe"}, "option of the task 'reduce'"),
        ({"best_prefix": True}, "option of the task 'reduce'"),
        ({"task": "reduce", "n_columns": 2}, "option of the task 'select'"),
        ({"folds": 1}, "at least 2"),
        ({"folds": 500}, "need 500 rows"),
        ({"folds": 2, "cv": 2}, "not both"),
        ({"groups": "hue", "time": "ash"}, "not both"),
        ({"groups": [1, 2]}, "one value for each"),
        ({"groups": [1, None] * 89}, "no value in 89"),
        ({"groups": [1, 2] * 89}, "need 5 groups"),
        ({"time": ["x", "y"] * 89}, "should hold dates"),
        ({"time": "ash", "cv": KFold()}, "no use"),
        ({"cv": GroupKFold()}, "could not split"),
        ({"cv": [([0, 1], [1, 2])]}, "rows that it is trained on"),
        ({"classifier": "forrest"}, "Did you mean 'forest'"),
    ],
)
def test_bad_options(wine, options, message):
    with pytest.raises(rc.RoughcutError, match=message):
        rc.evaluate(wine, **options)


def test_the_select_command(wine, tmp_path):
    (tmp_path / "costs.csv").write_text("".join(f"{name},2\n" for name in wine.columns[:-1]))
    options = "--n-columns", 2, "--class-weight", "class_1=3", "--costs", tmp_path / "costs.csv"
    found = document("select", WINE, *options)
    assert found["columns"] == rc.select(wine, n_columns=2, class_weight={"class_1": 3}).columns
    assert found["cost"] == 4
    assert "chosen to predict 'cultivar'" in run("select", WINE).stdout
    assert "CLASS=WEIGHT" in run("select", WINE, "--class-weight", "x", status=2).stderr


@pytest.mark.slow
def test_the_evaluate_command(wine, tmp_path):
    options = WINE, "--classifier", "tree", "--folds", 2, "--groups", "ash"
    expected = rc.evaluate(wine, classifier="tree", folds=2, groups="ash")
    assert document("evaluate", *options) == json.loads(json.dumps(expected.to_dict()))
    assert document("evaluate", *options, "--save", tmp_path / "model.json") == expected.to_dict()
    model = rc.load(tmp_path / "model.json")
    assert model.evaluation == expected and model.columns == rc.select(wine, groups="ash").columns
    text = run("evaluate", *options, "--task", "reduce", "--tolerance", 0.1).stdout
    assert "balanced accuracy" in text and "best prefix" in text
