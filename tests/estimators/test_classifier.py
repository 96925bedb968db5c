import numpy as np
import pandas as pd
import pytest
from sklearn.utils import estimator_checks

import roughcut as rc
from roughcut.estimators import RuleClassifier


@pytest.mark.slow
@estimator_checks.parametrize_with_checks(
    [RuleClassifier(), RuleClassifier("select"), RuleClassifier("reduce")]
)
def test_estimator_checks(estimator, check):
    if estimator.task == "reduce" and "class_weight" in check.func.__name__:
        with pytest.raises(rc.RoughcutError, match="class_weight is an option of"):
            check(estimator)
    else:
        check(estimator)


def test_the_rules_choose_their_columns_and_scales():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(0, 10, (2000, 8)), columns=list("abcdefgh"))
    result = RuleClassifier(keep="h").fit(X, (X.c >= 4) & (X.e < 6)).result_
    assert {name: scale.scale for name, scale in result.scales.items()} == {"h": 1, "c": 1, "e": 1}
    assert result.rules()["if"].to_list() in (["c ≥ 4 and e < 6"], ["e < 6 and c ≥ 4"])


def test_feature_names_are_checked():
    estimator_checks.check_dataframe_column_names_consistency("RuleClassifier", RuleClassifier())


def test_frames_with_text_and_classes_in_an_order_of_their_own():
    X = pd.DataFrame({"colour": ["red", "green", None] * 20, "size": np.arange(60.0) % 7})
    y = pd.Series(
        pd.Categorical(["low", "mid", "high"] * 20, ["low", "mid", "high"], ordered=True), name="risk"
    )
    model = RuleClassifier().fit(X, y)
    assert model.classes_.tolist() == ["high", "low", "mid"] and model.result_.target == "risk"
    assert (
        model.predict(X).tolist()
        == y.tolist()
        == model.classes_[model.predict_proba(X).argmax(axis=1)].tolist()
    )
    assert model.result_.rules(fallbacks=True)["then"].gather(model.apply(X)).to_list() == y.tolist()
    assert len(RuleClassifier("reduce", max_rules=1).fit(X, y).result_.rules()) == 1


def test_class_weight_finds_a_rare_class():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 4, (4000, 3))
    y = rng.random(4000) < np.where(X[:, 0] == 3, 0.2, 0.005)
    assert not RuleClassifier().fit(X, y).predict(X).any()
    assert (RuleClassifier(class_weight="balanced").fit(X, y).predict(X) == (X[:, 0] == 3)).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [({"task": "selct"}, "Did you mean"), ({"beta": 0.9}, "task='reduce'"), ({"max_rules": 0}, "max_rules")],
)
def test_bad_options(options, message):
    with pytest.raises(rc.RoughcutError, match=message):
        RuleClassifier(**options).fit([[0], [1]], [0, 1])
