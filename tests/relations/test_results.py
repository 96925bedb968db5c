"""The four methods as their users meet them: published answers, options, results, models and commands."""

import json
import pickle
from datetime import date
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.stats import spearmanr
from typer.testing import CliRunner

import roughcut as rc
from roughcut.cli import application

RAW = ["neighbourhood", "fuzzy", "dominance"]


@pytest.fixture(scope="module")
def graded():
    """Three grades, which rise with `merit` and fall with `faults`. The rest is noise."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(0, 5, (200, 4)), columns=["noise", "merit", "faults", "more noise"])
    grades = np.array(["low", "mid", "high"])[np.digitize(frame["merit"] - frame["faults"], [-1, 2])]
    return frame.assign(grade=pd.Categorical(grades, ["low", "mid", "high"], ordered=True))


@pytest.mark.slow
def test_kryszkiewiczs_cars_have_the_reduct_size_and_speed():
    cars = pl.DataFrame(
        [
            ["high", "high", "full", "low", "good"],
            ["low", None, "full", "low", "good"],
            [None, None, "compact", "high", "poor"],
            ["high", None, "full", "high", "good"],
            [None, None, "full", "high", "excellent"],
            ["low", "high", "full", None, "good"],
        ],
        ["price", "mileage", "size", "speed", "class"],
        orient="row",
    )
    result = rc.reduce(cars, method="incomplete")
    assert sorted(result.columns) == result.core == ["size", "speed"]  # A sufficient core is the only reduct.
    assert result.exact


@pytest.mark.parametrize(
    ("method", "radius", "order"),
    [
        ("neighbourhood", None, [12, 9, 6, 4, 10, 0]),
        ("fuzzy", None, [12, 9, 6, 11, 0]),
        ("fuzzy", 1, [12, 9, 6, 0, 10, 4, 1, 7, 11, 8, 2, 5]),
    ],
)
def test_the_known_orders_on_wine(shared, method, radius, order):
    wine = rc.read_table(shared / "tables" / "wine.csv")
    assert rc.reduce(wine, method=method, radius=radius).order == [wine.columns[at] for at in order]


@pytest.mark.parametrize("method", ["incomplete", *RAW])
def test_a_planted_answer_is_found_and_survives_saving(graded, method, tmp_path):
    result = rc.reduce(graded, method=method)
    assert sorted(result.columns) == ["faults", "merit"]
    result.save(tmp_path / "model.json")
    for copy in (rc.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(result))):
        assert copy == result
        assert (str(copy), copy.to_dict(), copy.to_html()) == (
            str(result),
            result.to_dict(),
            result.to_html(),
        )


@pytest.mark.parametrize("method", RAW)
def test_a_result_without_bins_gives_values_and_says_what_it_lacks(graded, method):
    result = rc.reduce(graded, method=method)
    pd.testing.assert_frame_equal(result.transform(graded), graded[result.columns])
    row = result.witnesses["merit"][0]
    assert f"row {row} ({graded['grade'][row]}): {graded['merit'][row]}" in result.to_html()
    lacking = [result.rules, result.to_sql, lambda: result.predict(graded), lambda: result.limit_rules(3)]
    for job in [*lacking, lambda: result.transform(graded, "codes"), lambda: result.to_sql(output="bins")]:
        with pytest.raises(rc.RoughcutError, match="learns no bins"):
            job()


def test_rows_are_alone_by_their_values_and_not_by_bins():
    X = np.append(np.arange(98), [0, 0])[:, np.newaxis]
    assert rc.reduce(X, X[:, 0] > 50, method="fuzzy").alone == 0.97


def test_incomplete_predicts(graded):
    assert rc.reduce(graded, method="incomplete").predict(graded).tolist() == graded["grade"].tolist()


def test_directions_are_inferred_from_rank_correlation_and_printed(graded):
    result = rc.reduce(graded, method="dominance", directions={"merit": "up"})
    for name, direction in result.directions.items():
        assert (direction == "up") == (spearmanr(graded[name], graded["grade"].cat.codes)[0] > 0)
    assert len(result.directions) == 4
    assert "faults down" in str(result)
    assert "merit up," not in str(result)


def test_a_named_direction_outranks_a_pattern(graded):
    result = rc.reduce(graded, method="dominance", directions={"faults": "down", "*": "up"})
    assert [name for name, way in result.directions.items() if way == "down"] == ["faults"]
    assert "Inferred" not in str(result)


def test_the_order_of_the_classes_is_the_targets_or_that_of_ordinal(graded):
    plain = graded.assign(grade=graded["grade"].astype(str))
    with pytest.raises(rc.RoughcutError, match="have no order"):
        rc.reduce(plain, method="dominance")
    backwards = rc.reduce(plain, method="dominance", ordinal={"grade": ["high", "mid", "low"]})
    assert (backwards.directions["merit"], backwards.score) == ("down", 1)
    numbers = graded.assign(grade=graded["grade"].cat.codes * 5).sort_values("grade", ascending=False)
    grown = rc.DecisionSystem(numbers[:100]).add_rows(numbers[100:])  # The lowest class comes last.
    assert rc.reduce(grown, method="dominance").class_order == ["0", "5", "10"]


@pytest.mark.parametrize("scales", ["auto", "none"])
def test_ordered_text_truth_values_and_dates_have_directions(scales):
    frame = pl.DataFrame(
        {
            "size": pl.Series(["S", "M", "L", "S", "S"], dtype=pl.Enum(["S", "M", "L"])),
            "broken": [False, False, False, True, False],
            "made": [date(2020, 1, 1)] * 4 + [date(2024, 1, 1)],
            "price": [2, 3, 4, 1, 3],
        }
    )
    result = rc.reduce(frame, method="dominance", scales=scales)
    assert (result.directions, result.score) == ({"size": "up", "broken": "down", "made": "up"}, 1)


@pytest.mark.parametrize(
    "cells",
    [
        [-1.7e308, -1.6e308, 1.6e308, 1.7e308],
        [2**62, 2**62 + 1, 2**62 + 99, 2**62 + 100],
        [-(2**63), -(2**63) + 5, 2**63 - 5, 2**63 - 1],
        [0.0, 1.0, np.inf, np.inf],
        [-np.inf, -np.inf, np.nan, np.nan],
    ],
)
def test_extreme_numbers_keep_their_gaps(cells):
    assert rc.reduce(np.array(cells)[:, np.newaxis], [0, 0, 1, 1], method="fuzzy").score == 1


def test_a_classifier_chooses_a_prefix_on_the_values():
    rng = np.random.default_rng(0)
    X = rng.random((120, 4))
    y = X[:, 2] > 0.37
    result = rc.reduce(X, y, method="fuzzy", classifier="tree", scales="quantile", bins=2)
    assert (result.columns, result.exact) == (["x2"], False)
    assert result.prefixes.scores[0] > 0.97  # Two bins, cut at the median, would score about 0.87.


def test_the_selector_and_evaluate_take_the_methods(graded):
    from roughcut.estimators import ReductSelector

    X, y = graded.drop(columns="grade"), graded["grade"]
    selector = ReductSelector("neighbourhood", radius=0.1).fit(X, y)
    assert selector.get_feature_names_out().tolist() == ["merit", "faults"]
    evaluation = rc.evaluate(
        graded, task="reduce", method="dominance", directions={"faults": "down"}, classifier="tree", folds=2
    )
    assert evaluation.chosen == {"merit": 1, "faults": 1}
    assert evaluation.at_scales is None


def test_a_table_of_identifiers_is_told_so():
    with pytest.raises(rc.RoughcutError, match="was set aside"):
        rc.reduce({"id": [f"a{row}" for row in range(200)], "y": [0, 1] * 100}, method="fuzzy")


def test_a_dask_frame_is_refused_before_any_work(graded):
    frame = pytest.importorskip("dask.dataframe").from_pandas(graded, npartitions=2)
    for job in (partial(rc.reduce, method="fuzzy"), rc.bireducts):
        with pytest.raises(rc.RoughcutError, match="needs the table in memory"):
            job(frame)


def test_one_class_needs_no_column(graded):
    assert rc.reduce(graded.assign(grade="low"), method="fuzzy").columns == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"radius": 0.1}, "'adas' has no radius"),
        ({"method": "dominance", "radius": 0.1}, "has no radius"),
        ({"method": "fuzzy", "directions": {}}, "has no directions"),
        ({"method": "fuzzy", "beta": 0.8}, "has no β"),
        ({"method": "fuzzy", "radius": 0}, "radius must be"),
        ({"method": "fuzzy", "radius": float("nan")}, "radius must be"),
        ({"method": "neighbourhood", "radius": 5}, "no better than none.*smaller radius"),
        ({"method": "neighborhood"}, "Did you mean 'neighbourhood'"),
        ({"method": "dominance", "directions": {"merit": "left"}}, "must be 'up' or 'down'"),
        ({"method": "dominance", "directions": ["merit"]}, "must map"),
        ({"method": "dominance", "directions": {"merits": "up"}}, "Did you mean 'merit'"),
        ({"method": "dominance", "directions": {"merit": "up"}, "categorical": "merit"}, "has no order"),
    ],
)
def test_bad_options_get_one_clear_error(graded, options, message):
    with pytest.raises(rc.RoughcutError, match=message):
        rc.reduce(graded, **options)


def test_what_has_no_meaning_says_so(graded):
    with pytest.raises(rc.RoughcutError, match="has no updates"):
        rc.reduce(graded, start=rc.reduce(graded, method="fuzzy"))
    with pytest.raises(rc.RoughcutError, match="is for reduce"):
        rc.shortest(graded, method="fuzzy")


def test_a_table_that_would_take_hours_is_refused():
    X = np.random.default_rng(0).integers(0, 2, (200_000, 41), dtype=np.uint8)
    with pytest.raises(
        rc.RoughcutError, match=r"could take hours\. Give it a sample of at most 150,000 rows"
    ):
        rc.reduce(X, method="fuzzy")


def test_the_commands(graded, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    graded.to_csv("table.csv", index=False)

    def run(line):
        return CliRunner().invoke(application(), line.split())

    line = "reduce table.csv --method dominance --ordinal grade=low,mid,high --direction faults=down"
    shown = json.loads(run(f"{line} --save model.json --report page.html --json").stdout)
    assert (shown["directions"]["faults"], shown["class_order"]) == ("down", ["low", "mid", "high"])
    assert run("apply model.json table.csv").stdout == graded[shown["columns"]].to_csv(index=False)
    assert "learns no bins" in run("predict model.json table.csv").stderr
    assert json.loads(run("reduce table.csv --method fuzzy --radius 0.5 --json").stdout)["radius"] == 0.5
