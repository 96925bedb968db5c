"""The first release wrote the pickles in format-1/. Never write them again: every release must open them.

Their table's outcome is "leaves" for a basic or trial plan with 5 calls or more.
"""

import pickle
from pathlib import Path

import pandas as pd
import pytest
from sklearn.base import clone

# A pickle remembers scikit-learn's version, and any other version warns of that.
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")

NEW = pd.DataFrame(
    {
        "calls": [0, 8, 8, 9],
        "idle": [1, 1, 2, 3],
        "plan": ["basic", "basic", "gold", "trial"],
        "weight": [2.5, 3, 4, 19],
    }
)
OUTCOMES = ["stays", "leaves", "stays", "leaves"]


def stored(name):
    return pickle.loads((Path(__file__).parent / "format-1" / f"{name}.pickle").read_bytes())


def test_a_result_with_its_evaluation():
    result = stored("Result")
    assert result.predict(NEW).tolist() == OUTCOMES
    assert result.evaluation.kept.accuracy.mean == 1 and result.evaluation.chosen == {"plan": 1, "calls": 1}
    assert "75.8%" in str(result) and "75.8%" in result.to_html()


def test_a_reduct_selector():
    assert stored("ReductSelector").transform(NEW).to_dict("list") == {
        "calls": [0, 1, 1, 1],
        "plan": [0, 0, 1, 3],
    }


def test_a_predictive_selector():
    selector = stored("PredictiveSelector")
    assert selector.transform(NEW).equals(NEW[["calls", "plan"]])
    assert selector.result_.scales["plan"].groups["basic, trial"] == ["basic", "trial"]


def test_a_rule_classifier():
    model = stored("RuleClassifier")
    assert model.predict(NEW).tolist() == OUTCOMES and model.apply(NEW).tolist() == [1, 0, 1, 0]
    assert model.predict_proba(NEW)[:2, 0] == pytest.approx([0.0007976973684210527, 0.9922704081632654])


@pytest.mark.parametrize("name", ["ReductSelector", "PredictiveSelector", "RuleClassifier"])
def test_an_estimator_has_every_parameter_and_can_be_fitted_again(name):
    table = pd.concat([NEW] * 30, ignore_index=True)
    assert clone(stored(name)).fit(table, OUTCOMES * 30).result_.predict(NEW).tolist() == OUTCOMES


@pytest.mark.parametrize("name", ["ReductSelector", "PredictiveSelector", "RuleClassifier"])
def test_what_was_auto_is_now_ladder(name):
    model = stored(name)
    assert model.scales == model.result_.options.scales == "ladder"
    assert pickle.loads(pickle.dumps(clone(model).set_params(scales="auto"))).scales == "auto"
