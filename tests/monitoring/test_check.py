import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import roughcut as rc
from tests.cli.test_commands import document, run


def loans(seed, rows=3000, noise=0.0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "income": rng.lognormal(10.8, 0.5, rows).round(),
            "job": rng.choice(["salaried", "self", "none"], rows, p=[0.7, 0.2, 0.1]),
            "idle": rng.random(rows),
        }
    )
    approved = ((frame.income >= 20_000) & (frame.job != "none")) ^ (rng.random(rows) < noise)
    return frame.assign(decision=np.where(approved, "approve", "reject"))


@pytest.fixture(scope="module")
def policy():
    return rc.reduce(loans(0))


@pytest.mark.slow
@pytest.mark.parametrize("rows", [5, 30, 3000])
def test_rows_like_the_old_ones_have_not_moved(policy, rows):
    verdicts = [
        column.verdict
        for seed in range(1, 151)
        for column in policy.check(loans(seed, rows)).columns.values()
    ]
    assert verdicts.count("stable") >= 0.97 * len(verdicts)  # The test behind a verdict errs once in 100.


def test_the_training_rows_themselves(policy):
    found = policy.check(loans(0))
    assert found.psi == pytest.approx(0, abs=1e-12) and found.broken == []
    assert all(mix.then == mix.now for mix in (*found.columns.values(), found.predictions))
    assert found.figures["accuracy"] == 1


@pytest.mark.parametrize("factor", [1000, 1 / 1000])
def test_income_in_another_unit_stands_out(policy, factor):
    """Nearly all incomes were above the cut already, so the bins alone would hardly show a rise."""
    new = loans(1)
    found = policy.check(new.assign(income=new.income * factor))
    assert found.headline() == "In 3,000 new rows, 1 of 2 columns has moved: income."
    assert found.columns["income"].psi > 5 and found.columns["income"].out_of_range == (factor > 1)


def test_the_index_and_the_shares_follow_their_definitions(policy):
    new = loans(1, 20_000).assign(job=np.repeat(["salaried", "none"], [12_000, 8000]))
    job = policy.check(new).columns["job"]
    then = {label: rows / 3000 for label, rows in zip(job.bins, job.then, strict=True)}
    now = {label: 0.4 if label == "none" else 0.6 for label in then}
    assert job.psi == pytest.approx(
        sum((now[at] - then[at]) * math.log(now[at] / then[at]) for at in now), rel=0.01
    )
    job = policy.check(new.assign(job=np.repeat(["self", "student", None], [10_000, 8000, 2000]))).columns[
        "job"
    ]
    assert (job.unseen, job.blank, job.out_of_range, job.verdict) == (0.4, 0.1, 0, "moved")


def test_rows_that_break_a_certain_rule_are_listed(policy):
    new = pd.DataFrame({"income": [50_000, 50_000, 50_000, 5000], "job": ["self", "none", "self", "self"]})
    found = policy.check(new.assign(decision=["Approve", "approve", None, "defer"]))
    assert [(one.row, one.expected, one.found) for one in found.broken] == [
        (1, "reject", "approve"),
        (3, "reject", "defer"),
    ]
    assert all(policy.rules()["then"][one.rule - 1] == "reject" for one in found.broken)
    assert (found.labelled, found.figures["accuracy"]) == (3, pytest.approx(1 / 3))
    assert policy.check(new).figures == {} and "cannot be scored" in str(policy.check(new))


@pytest.mark.parametrize("model", ["points", "rules"])
def test_the_figures_are_scikit_learns(model):
    result, new = rc.select(loans(0, noise=0.1), model=model), loans(1, noise=0.1)
    found, shares = result.check(new.drop(columns="decision"), new.decision), result.predict_proba(new)
    assert found.figures["accuracy"] == pytest.approx(
        metrics.accuracy_score(new.decision, result.predict(new))
    )
    assert found.figures["auc"] == pytest.approx(metrics.roc_auc_score(new.decision, shares[:, 1]))
    assert found.figures["log_loss"] == pytest.approx(metrics.log_loss(new.decision, shares))
    itself = result.check(loans(0, noise=0.1)).predictions
    assert itself.then == pytest.approx(itself.now)


def test_a_measurement_and_a_target_that_was_cut():
    old, new = (loans(seed).assign(decision=lambda frame: frame.income / 7.1) for seed in (0, 1))
    result = rc.select(old)
    found = result.check(new)
    assert found.figures["r2"] == pytest.approx(metrics.r2_score(new.decision, result.predict(new)))
    assert found.mean_prediction == pytest.approx([old.decision.mean()] * 2, rel=0.05)
    assert rc.reduce(old, target_cuts=[5000, 9000]).check(new).figures["accuracy"] > 0.99


def test_a_model_of_format_1_gives_what_it_can():
    result = rc.load(Path(__file__).parents[1] / "results" / "format-1" / "select.json")
    found = result.check(pd.DataFrame({"calls": [9000] * 60, "plan": ["basic", "gold"] * 30}))
    assert sum(found.columns["calls"].then) == result.rows and found.columns["calls"].out_of_range == 0
    assert (found.columns["calls"].verdict, found.columns["plan"].verdict) == ("moved", "stable")


def test_the_command(policy, tmp_path):
    model, table, page = (tmp_path / name for name in ("model.json", "new.csv", "check.html"))
    policy.save(model)
    new = loans(1).assign(job="<b>boss</b>")
    new.to_csv(table, index=False)
    assert document("check", model, table) == json.loads(json.dumps(policy.check(new).to_dict()))
    assert (
        "(unseen): 0% → 100%"
        in run("check", model, table, "--fail-above", 0.25, "--report", page, status=1).stdout
    )
    assert "1 of 2 columns has moved: job" in page.read_text("utf-8")
    loans(1).to_csv(table, index=False)
    assert "no column has moved" in run("check", model, table, "--fail-above", 0.25).stdout
    assert "is an input" in run("check", model, table, "--report", table, status=2).stderr
