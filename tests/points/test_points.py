import json
import pickle

import numpy as np
import polars as pl
import pytest
from scipy.special import expit, softmax
from sklearn.utils import estimator_checks
from typer.testing import CliRunner

import roughcut as rc
from roughcut.cli import application
from roughcut.estimators import PointsClassifier, PointsRegressor
from tests.points.cases import KINDS, fitted, loans
from tests.selection.planted import flipped, noise, planted

pytestmark = pytest.mark.filterwarnings("ignore::roughcut.errors.RoughcutWarning")


def added_up(result, table, card, frame):
    """Each row's points, by looking them up in the table as a person would."""
    labels, codes = result.transform(frame), result.transform(frame, "codes")
    total = np.full(len(frame), table.filter(term="base")["points"].item(), float)
    for column, label, points in table.filter(term="bin").select("column", "bin", "points").rows():
        total += points * (labels[column] == label).to_numpy()
    for rule, points in zip(card.rules, table.filter(term="rule")["points"], strict=True):
        total += points * np.all(
            [np.isin(codes[name], allowed) for name, allowed in rule.when.items()], axis=0
        )
    return total


@pytest.mark.parametrize("kind", KINDS)
def test_the_table_adds_up_to_the_predictions(kind):
    result, (frame, _) = fitted(kind), loans(kind, 1)
    assert result.model == "points" and set(result.columns) == {"debt", "income", "home"}
    tables = result.points().partition_by("class") if kind == "three classes" else [result.points()]
    cards = result.parts.scorecard.cards
    scores = np.array([added_up(result, *pair, frame) for pair in zip(tables, cards, strict=True)])
    if kind == "measurement":
        assert result.predict(frame) == pytest.approx(scores[0])
        return
    shares = softmax(scores.T, axis=1) if len(scores) > 1 else expit([scores[0], -scores[0]]).T
    assert result.predict_proba(frame) == pytest.approx(shares)
    assert (result.predict(frame) == result.class_values[shares.argmax(axis=1)]).all()


def test_the_table_has_each_bins_rows_rate_and_evidence():
    result, (frame, _) = fitted("two classes"), loans("two classes")
    bad, labels = (frame["y"] == "bad").to_numpy(), result.transform(frame)
    assert result.event == "bad"
    for _, column, label, rows, rate, evidence, _ in result.points().filter(term="bin").rows():
        inside = (labels[column] == label).to_numpy()
        assert (rows, rate) == (inside.sum(), pytest.approx(bad[inside].mean()))
        assert evidence == pytest.approx(np.log(inside[bad].mean() / inside[~bad].mean()))
    assert any("home" in rule and "debt" in rule for rule in result.points().filter(term="rule")["bin"])


def test_probabilities_are_near_the_truth_and_class_weight_moves_only_the_decision():
    (frame, _), (new, risk) = loans("two classes"), loans("two classes", 1)
    plain, weighted = fitted("two classes"), rc.select(frame, class_weight={"bad": 4}, model="points")
    for result, threshold in ((plain, 1 / 2), (weighted, 1 / 5)):
        bad = result.predict_proba(new)[:, 0]
        assert abs(bad - expit(risk)).mean() < 0.04
        assert ((result.predict(new) == "bad") == (bad > threshold)).all()
    calibration = plain.held_out.calibration
    assert len(calibration) == 10 and all(abs(bin_.predicted - bin_.observed) < 0.1 for bin_ in calibration)


def test_whole_points_are_on_the_usual_scale():
    result, (frame, _) = fitted("two classes"), loans("two classes", 1)
    table, shares = result.points(base_score=500, pdo=40, base_odds=10), result.predict_proba(frame)
    scores = added_up(result, table, result.parts.scorecard.cards[0], frame)
    assert table["points"].dtype == pl.Int64
    assert scores == pytest.approx(500 + 40 * np.log2(shares[:, 1] / shares[:, 0] / 10), abs=3)


@pytest.mark.parametrize("measured", [False, True])
def test_monotone_holds_for_every_row(measured):
    rng, frame = noise(3_000, 2)
    latent = (
        2 * frame.n0
        + np.sin(12 * frame.n0)
        + 3 * (frame.n0 > 0.5) * (frame.n1 - 0.3)
        + rng.logistic(size=3_000) / 2
    )
    y = latent if measured else latent > 1.5

    def least_rise(**options):
        result = rc.select(frame, y, **options)
        grids = [{"n0": np.linspace(0, 1, 99), "n1": np.full(99, other)} for other in (0.1, 0.9)]
        return min(
            np.diff(result.predict(grid) if measured else result.predict_proba(grid)[:, 1]).min()
            for grid in grids
        )

    assert least_rise(model="points") < 0 == least_rise(monotone={"n0": "up"})


def test_auto_takes_rules_where_they_tie_and_points_where_they_are_better():
    X, y, _ = planted("a or (b and c)", 0, columns=6)
    assert (rc.select(X, y).model, fitted("two classes").model) == ("rules", "points")
    losses = fitted("two classes").held_out.losses
    assert losses["points"] < losses["rules"] < losses["guessing"]
    assert len(fitted("two classes").rules()) and len(rc.select(X, y).points()) > 6


@pytest.mark.parametrize("model", ["auto", "points"])
def test_a_risk_that_never_changes_the_class_changes_the_probability(model):
    rng, frame = noise(5_000, 3)
    result = rc.select(frame, rng.random(5_000) < np.where(frame.n0 > 0.7, 0.2, 0.02), model=model)
    assert result.predict_proba({"n0": [0.3, 0.9]})[:, 1] == pytest.approx([0.02, 0.2], rel=0.25)


def test_points_can_hold_an_exclusive_or_and_noise_gets_none():
    rng, frame = noise(2_000, 4)
    truth = (frame.n0 > 0.5) ^ (frame.n1 > 0.5)
    assert (rc.select(frame, flipped(rng, truth), model="points").predict(frame) == truth).mean() > 0.98
    coin = rng.random(2_000) < 0.3
    forced = rc.select(frame, coin, n_columns=4, model="points")
    assert forced.points().filter(term="rule").is_empty()
    assert forced.predict_proba(frame)[:, 1] == pytest.approx(coin.mean(), abs=0.06)


@pytest.mark.parametrize("kind", KINDS)
def test_explain_names_the_bins_that_moved_a_row_most(kind):
    rows = pl.DataFrame({"id": [7, 8], "debt": [2.5, 0.0], "income": [None, 0.0], "home": ["rent", "boat"]})
    result = fitted(kind)
    explained = result.explain(rows, carry="id")
    assert explained["prediction"].to_list() == result.predict(rows).tolist()
    assert explained["rule"].to_list() == [None, None] and explained["id"].to_list() == [7, 8]
    first, second = explained["because"]
    sizes = [abs(float(part.rsplit("(", 1)[1][:-1].replace(",", ""))) for part in first.split("; ")]
    assert "debt" in first and len(sizes) == 3 and sizes == sorted(sizes, reverse=True)
    assert "home" not in second  # A category never seen gets no points.


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_a_saved_model_is_the_same_in_any_row_order(kind, tmp_path):
    result, (frame, _) = fitted(kind), loans(kind)
    result.save(tmp_path / "model.json")
    for other in (
        rc.load(tmp_path / "model.json"),
        pickle.loads(pickle.dumps(result)),
        rc.select(frame.reverse()),
    ):
        assert (other.model, other.held_out) == (result.model, result.held_out)
        assert other.points().equals(result.points()) and other.explain(frame).equals(result.explain(frame))


@pytest.mark.parametrize(
    "damage",
    [
        lambda model: model.update(points=None),
        lambda model: model["points"].update(event=2),
        lambda model: model["points"]["cards"][0]["bins"]["debt"].pop(),
        lambda model: model["points"]["cards"][0]["rules"][0].update(when={"debt": [99]}),
        lambda model: model["path"]["steps"].pop(0),
    ],
)
def test_damaged_points_are_refused(damage, tmp_path):
    fitted("two classes").save(path := tmp_path / "model.json")
    damage(model := json.loads(path.read_bytes()))
    path.write_text(json.dumps(model))
    with pytest.raises(rc.RoughcutError, match="is damaged"):
        rc.load(path)


@pytest.mark.parametrize(
    ("kind", "call", "message"),
    [
        ("two classes", lambda frame, _: rc.select(frame, model="point"), "Did you mean 'points'"),
        ("two classes", lambda frame, _: rc.select(frame, monotone={"debt": 1}), "'up' or 'down'"),
        ("two classes", lambda frame, _: rc.select(frame, monotone={"home": "up"}), "no order"),
        (
            "two classes",
            lambda frame, _: rc.select(frame, monotone={"debt": "up"}, model="rules"),
            "needs points",
        ),
        ("two classes", lambda _, result: result.points(pdo=0), "above 0"),
        ("two classes", lambda frame, _: rc.reduce(frame.head(50)).points(), "only rules"),
        ("three classes", lambda frame, _: rc.select(frame, monotone={"debt": "up"}), "two classes"),
        ("measurement", lambda frame, _: rc.select(frame, model="rules"), "needs points"),
        ("measurement", lambda frame, result: result.predict_proba(frame), "no classes"),
        ("measurement", lambda _, result: result.points(whole=True), "two classes"),
    ],
)
def test_bad_requests(kind, call, message):
    with pytest.raises(rc.RoughcutError, match=message):
        call(loans(kind)[0], fitted(kind))


@pytest.mark.slow
def test_the_commands(tmp_path, monkeypatch):
    def run(line):
        done = CliRunner().invoke(application(), line.split())
        assert done.exit_code == 0, done.output
        return done.stdout

    monkeypatch.chdir(tmp_path)
    loans("two classes")[0].write_csv("loans.csv")
    run("select loans.csv --monotone debt=up --save model.json")
    result = rc.load("model.json")
    assert result.options.monotone == {"debt": "up"}
    assert "log-odds of 'y' being 'bad'" in run("points model.json")
    assert json.loads(run("points model.json --pdo 30 --json"))["points"] == result.points(pdo=30).to_dicts()
    assert run("points model.json --sql --output probability --of bad").strip() == result.to_sql(
        output="probability", of="bad"
    )
    assert pl.read_csv(run("predict model.json loans.csv").encode())["rule"].is_null().all()


@pytest.mark.slow
@estimator_checks.parametrize_with_checks([PointsClassifier(), PointsRegressor()])
def test_estimator_checks(estimator, check):
    check(estimator)
