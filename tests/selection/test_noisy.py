"""Rare events, short wide tables, bins that a person would accept, and the path."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import roughcut as rc
from tests.selection.planted import WEAK_EFFECTS, flipped, markers, noise, weak_effects
from tests.tables import read_shared

SIX = {f"x{column}" for column in range(6)}


@pytest.mark.parametrize(("rate", "least"), [(0.5, 6), (0.05, 6), (0.01, 5)])
def test_weak_effects_are_found_at_any_event_rate(rate, least):
    kept = set(rc.select(*weak_effects(rate, 0)).columns)
    assert len(kept & SIX) >= least and len(kept - SIX) <= 1


def test_balancing_the_classes_loses_no_weak_effect():
    assert set(rc.select(*weak_effects(0.05, 0), class_weight="balanced").columns) == SIX


@pytest.mark.slow
def test_a_short_wide_table_gives_markers_for_most_classes():
    marked = {int(name[1:]) // 10 for name in rc.select(*markers(0)).columns}
    assert len(marked) >= 6 and max(marked) < 8


def test_a_group_holds_categories_of_like_effect():
    """Size explains most of how districts differ, which must not let rich and poor share a group."""
    rng, frame = noise(3_000, 2)
    district, wealth = rng.integers(0, 25, len(frame)), rng.permutation(np.linspace(-1, 1, 25))
    frame["district"] = [f"d{code}" for code in district]
    frame["size"] = wealth[district] + rng.normal(0, 0.4, len(frame))
    price = frame["size"] + rng.normal(0, 0.25, 25)[district] + rng.normal(0, 0.2, len(frame))
    groups = rc.select(frame, price).transform(frame, "codes").district
    explained = [price.groupby(by).transform("mean").var() for by in (groups, district)]
    assert explained[0] > 0.9 * explained[1] and groups.nunique() < 16


def test_edible_and_poisonous_smells_stay_apart(shared):
    frame = read_shared(shared, "mushroom")
    result = rc.select(frame)
    poisonous = frame.iloc[:, -1].eq(frame.iloc[0, -1]).groupby(frame.odor).mean()
    assert all(np.ptp(poisonous[smells]) < 0.1 for smells in result.scales["odor"].groups.values())


@pytest.mark.parametrize("measured", [False, True])
def test_a_special_code_gets_a_bin_if_it_differs_from_its_neighbours(measured):
    rng = np.random.default_rng(0)
    score, coded = rng.normal(size=5_000), rng.random(5_000) < 0.02
    latent = np.where(coded, 1, score) + rng.logistic(size=5_000)
    result = rc.select({"score": np.where(coded, -999, score)}, latent if measured else latent > 0)
    assert -999 < result.scales["score"].cuts[0] <= score[~coded].min()


def test_the_path_scores_as_new_rows_do():
    X, y = weak_effects(0.1, 1)
    result = rc.select(X, y)
    path, (new_X, new_y) = result.path, weak_effects(0.1, 2)
    assert (path.metric, path.kept, path.steps[0].score, path.steps[0].gain) == ("AUC", 6, 0.5, 0)
    for count, step in enumerate(path.steps[1:7], 1):
        used = [int(name[1:]) for name in result.columns[:count]]
        assert step.score == pytest.approx(
            roc_auc_score(new_y, new_X[:, used] @ WEAK_EFFECTS[used]), abs=0.02
        )
        assert 0.003 < step.spread < 0.01
    assert "no column" in str(result) and "score so far" not in str(result)


@pytest.mark.parametrize("rows", [300, 5_000, 60_000])
@pytest.mark.parametrize("kind", ["flag", "step", "categories"])
def test_leaving_a_row_out_does_not_break_its_ties_against_it(kind, rows):
    rng = np.random.default_rng(0)
    x = rng.random(rows)
    y = rng.random(rows) < 0.05 + 0.35 * (x < 0.3)
    column = {"flag": x < 0.3, "step": x, "categories": (x * 10).astype(int).astype(str)}[kind]
    step = rc.select({"x": column}, y).path.steps[1]
    assert step.score == pytest.approx(roc_auc_score(y, x < 0.3), abs=2 * step.spread)


def test_categories_that_differ_only_by_luck_share_a_group():
    counts = []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        work = rng.choice(["none", "freelance", "retired", "salaried"], 3_000)
        y = rng.random(3_000) < np.where(work < "r", 0.3, 0.15)
        counts.append(len(rc.select({"work": work}, y).scales["work"].groups))
    assert counts.count(2) >= 9


def test_only_a_column_that_says_the_same_could_stand_in():
    rng, frame = noise(3_000, 3)
    frame["twin"] = frame.n0 + rng.normal(0, 0.03, len(frame))
    path = rc.select(frame, 1.2 * frame.n0 + frame.n1 + rng.normal(0, 0.3, len(frame))).path
    [twin] = {"n0", "twin"} - {path.steps[1].column}
    assert {rival.column: rival.stands_in for rival in path.steps[1].runners_up} == {twin: True, "n1": False}
    assert not any(rival.stands_in for rival in path.steps[2].runners_up)


def test_it_says_why_it_stopped():
    rng, frame = noise(4_000, 4)
    y = 10 * frame.n0 + 0.6 * frame.n1 + rng.normal(0, 0.5, len(frame))

    def outcome(table=frame, target=y, **options):
        result = rc.select(table, target, **options)
        assert ("chance" in result.path.stopped) == (result.path.reason == "chance")
        return len(result.columns), result.path.reason

    assert outcome() == (1, "tolerance")
    assert outcome(tolerance=0) == (2, "chance")
    assert outcome(max_columns=1) == (1, "limit")
    assert outcome(n_columns=3) == (3, "count")
    assert outcome(frame[["n0"]]) == (1, "exhausted")
    assert outcome(target=frame.n0 > 0.5) == (1, "perfect")
    assert [step.column for step in rc.select(frame, y).path.steps] == [None, "n0", "n1"]


def dated(rows=6_000):
    rng, frame = noise(rows, 3)
    days = rng.integers(0, 360, rows)
    frame["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")
    return rng, frame, days


def test_a_date_is_kept_only_if_it_helps_on_later_rows():
    rng, frame, days = dated()
    stormy = np.isin(days // 4, rng.choice(90, 12, replace=False))
    storms = rc.select(frame, rng.random(len(frame)) < 0.05 + 0.2 * frame.n0 + 0.6 * stormy)
    assert storms.columns == ["n0"] and "later rows: day" in storms.path.stopped
    for age in (days / 360, days < 200):
        assert rc.select(frame, rng.random(len(frame)) < 0.2 + 0.3 * age).columns == ["day"]


@pytest.mark.parametrize("measured", [False, True])
def test_with_time_a_column_must_hold_in_later_periods(measured):
    rng, frame, days = dated()
    latent = frame.n0 + 2 * (frame.n1 - 0.5) * (days < 180) + rng.normal(0, 0.5, len(frame))
    y = latent if measured else latent > 0.5
    assert {"n0", "n1"} <= set(rc.select(frame, y).columns)
    result = rc.select(frame, y, time="day")
    assert result.columns == ["n0"] and "later periods: n1" in result.path.stopped
    shuffled = frame.sample(frac=1, random_state=0)
    again = rc.select(shuffled.drop(columns="day"), y[shuffled.index], time=shuffled.day)
    assert again.path == result.path


def test_with_groups_what_only_tells_the_groups_apart_is_left_out():
    rng, frame = noise(4_000, 3)
    clinic = rng.integers(0, 60, len(frame))
    frame["clinic"], frame["town"] = clinic, [f"town {code}" for code in clinic]
    for name in ("altitude", "beds", "founded"):
        frame[name] = rng.normal(size=60)[clinic]
    y = rng.normal(0, 1, 60)[clinic] + 3 * frame.n0 + rng.logistic(size=len(frame)) > 1.5
    assert len(rc.select(frame, y, ignore="clinic").columns) > 1
    result = rc.select(frame, y, groups="clinic")
    assert result.columns == ["n0"] and result.path.tested_on == "other groups"
    both = flipped(rng, (frame.n1 > 0.5) ^ (frame.n2 > 0.5))
    assert set(rc.select(frame, both, groups="clinic").columns) == {"n1", "n2"}
