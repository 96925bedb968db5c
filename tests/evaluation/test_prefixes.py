import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_score
from sklearn.tree import DecisionTreeClassifier

import roughcut as rc
from tests.tables import answer, positions, scales_of, twin_of


@pytest.fixture
def noisy():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(0, 8, (150, 6)), columns=list("abcdef"))
    frame["y"] = np.where(rng.random(150) < 0.15, rng.integers(0, 2, 150), frame.a > 3)
    frame.loc[0, "y"] = 2  # A class of one row.
    return frame


@pytest.mark.slow
@pytest.mark.parametrize("classifier", ["knn", "tree", "svm", "bayes", "forest"])
def test_the_best_prefix_is_kept_whatever_the_row_order(noisy, classifier):
    result = rc.reduce(noisy, classifier=classifier, cv=2)
    scores = result.prefixes.scores
    assert len(scores) == len(result.order)
    assert result.columns == result.order[: scores.index(max(scores)) + 1]
    assert result.prefixes.baseline < max(scores)
    again = rc.reduce(noisy.sort_values("y"), classifier=classifier, cv=2)
    assert (answer(again), again.prefixes) == (answer(result), result.prefixes)


@pytest.mark.parametrize("method", ["adas", "vppe", "positive-region", "entropy"])
def test_scales_keep_the_value_of_the_prefix(noisy, method):
    system = rc.DecisionSystem(noisy)
    result, twin = rc.reduce(system, method=method, classifier="tree"), twin_of(system, noisy, method)
    columns = positions(system, result.columns)
    assert not result.exact and not result.witnesses
    assert scales_of(system, result) == twin.coarsen(columns, twin.keeps_value_of(columns))


def test_any_classifier_splitter_and_scoring(noisy):
    noisy, tree, folds = noisy[1:], DecisionTreeClassifier(random_state=0), KFold(3)
    result = rc.reduce(noisy, classifier=tree, cv=folds, scoring="balanced_accuracy")
    expected = cross_val_score(tree, noisy[result.order[:1]], noisy.y, cv=folds, scoring="balanced_accuracy")
    assert result.prefixes.scores[0] == pytest.approx(expected.mean())


def test_text_is_one_hot_and_not_ranked():
    frame = pd.DataFrame({"colour": list("abcd") * 15, "y": [0, 1, 0, 1] * 15})
    assert rc.reduce(frame, classifier=LogisticRegression()).prefixes.scores == [1]


def test_a_start_from_a_file_asks_for_its_classifier_again(noisy, tmp_path):
    first = rc.reduce(noisy, classifier=LogisticRegression(), cv=2)
    assert rc.reduce(noisy, start=first).prefixes.classifier == "LogisticRegression"
    first.save(tmp_path / "model.json")
    with pytest.raises(rc.RoughcutError, match="LogisticRegression"):
        rc.reduce(noisy, start=rc.load(tmp_path / "model.json"))
