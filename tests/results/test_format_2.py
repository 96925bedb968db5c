"""Release 0.2.0 wrote format-2/ from examples/. Never write it again: every release must open it."""

import pickle
from pathlib import Path

import pandas as pd
import pytest

import roughcut as rc

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")

SAMPLES = Path(__file__).parent / "format-2"
EXAMPLES = Path(__file__).parents[2] / "examples"
RISKS = [0.19954493, 0.45208672]  # Of the first two loans.
ALCOHOL = [13.8848152, 12.3130969]  # Of these wines.
WINES = pd.read_csv(EXAMPLES / "wine.csv").iloc[[0, 70]]
LOANS = pd.read_csv(EXAMPLES / "defaults.csv").head(2)


def test_searched_cuts():
    result, log = rc.load(SAMPLES / "reduce.json"), pd.read_csv(EXAMPLES / "decisions.csv")
    assert (result.scales["score"].cuts, result.size, result.options.missing) == ([600, 700], 24, ["-999"])
    assert result.predict(log).tolist() == log["decision"].tolist()
    assert result.check(log).psi == pytest.approx(0)


def test_points():
    result = rc.load(SAMPLES / "points.json")
    assert result.predict_proba(LOANS)[:, 1] == pytest.approx(RISKS)
    assert result.points(whole=True)["points"][1] == -30 and result.path.steps[-1].column == "work"
    assert rc.load(SAMPLES / "measurement.json").predict(WINES) == pytest.approx(ALCOHOL)


def test_an_answer_without_bins():
    result = rc.load(SAMPLES / "fuzzy.json")
    assert result.transform(WINES)["proline"].tolist() == WINES["proline"].tolist()


def test_estimators():
    classifier, regressor = (
        pickle.loads((SAMPLES / f"Points{kind}.pickle").read_bytes()) for kind in ("Classifier", "Regressor")
    )
    assert classifier.predict_proba(LOANS.drop(columns="defaulted"))[:, 1] == pytest.approx(RISKS)
    assert regressor.predict(WINES.drop(columns="alcohol")) == pytest.approx(ALCOHOL)


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("*.json")), ids=lambda path: path.stem)
def test_nothing_is_lost_on_the_way(path, tmp_path):
    result = rc.load(path)
    result.save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_bytes() == path.read_bytes()
    assert result.columns[0] in str(result) and result.columns[0] in result.to_html()
