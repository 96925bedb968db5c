"""What `reduce` makes of tables whose answer is known."""

from datetime import datetime

import numpy as np
import pandas as pd
import pytest

import roughcut as rc
from roughcut.splits import routes
from tests.splits import planted
from tests.splits.naive_splits import Checker
from tests.tables import read_shared


@pytest.mark.slow
@pytest.mark.parametrize("name", planted.RULES)
def test_a_planted_rule_comes_back_as_its_splits(name):
    frame, truth = planted.RULES[name](0)
    assert planted.splits_by_column(rc.reduce(frame)) == truth


@pytest.mark.slow
@pytest.mark.parametrize("long", [False, True])
def test_the_loan_policy_comes_back_with_its_own_thresholds(shared, long, monkeypatch):
    if long:
        monkeypatch.setattr(routes, "WHOLE_CELLS", 0)
    log = planted.log(shared, "loans", 0)
    result = rc.reduce(log, effort=0.5)
    assert planted.splits_by_column(result) == planted.POLICIES["loans"]
    labels = {name: set(column) for name, column in result.transform(log).items()}
    assert labels["score"] == {"< 580", "580–659", "660–719", "≥ 720"}
    assert labels["dti"] == {"≤ 0.36", "> 0.36 to ≤ 0.43", "> 0.43 to ≤ 0.5", "> 0.5"}
    assert labels["amount"] == {"≤ 25000", "25001–50000", "> 50000"}
    assert result.scales["income"].cuts == [40_000]
    assert ["retired", "salaried"] in result.scales["employment"].groups.values()


def test_wine_takes_six_cuts_on_three_columns_or_five_on_more(shared):
    wine = read_shared(shared, "wine")
    result = rc.reduce(wine)
    assert (len(result.columns), result.splits, result.size) == (3, 6, 18)
    assert str(result).startswith("3 of 13 columns, with 6 splits, decide 'class' in all 178 rows.\n")
    assert rc.reduce(wine, fewest="splits").splits == 5
    narrow = rc.reduce(wine, max_columns=2)
    assert narrow.exact and len(narrow.columns) == 2


def test_parity_is_exact_and_said_to_be_memorised():
    x = np.arange(100)
    result = rc.reduce(x[:, np.newaxis], x % 2)
    assert result.scales["x0"].cuts[:3] == [1, 2, 3] and result.splits == 99
    assert list(result.predict(x[:, np.newaxis])) == list(x % 2)
    assert "memorises" in " ".join(str(result).split("\n\n")[0].split())


def test_postcodes_are_grouped_by_the_region_that_they_decide():
    rng = np.random.default_rng(0)
    codes, regions = rng.integers(0, 300, 3_000), rng.permutation(300) % 40
    frame = pd.DataFrame(rng.random((3_000, 5))).assign(
        postcode=codes.astype(str), y=regions[codes].astype(str)
    )
    assert planted.splits_by_column(rc.reduce(frame)) == {"postcode": 39}


@pytest.mark.parametrize(
    ("noise", "options"), [(0.15, {"tolerance": 0.2}), (0.05, {"method": "vppe", "beta": 0.8})]
)
def test_one_noisy_threshold_is_one_cut_if_noise_is_allowed_for(noise, options):
    rng = np.random.default_rng(0)
    x = rng.random((2_000, 1))
    result = rc.reduce(x, (x[:, 0] > 0.37) ^ (rng.random(2_000) < noise), **options)
    assert result.scales["x0"].cuts == [pytest.approx(0.37, abs=0.01)]
    assert "binned" in str(result).split("\n\n")[0]


@pytest.mark.parametrize(
    ("values", "cut", "labels"),
    [
        ([12.5, 38_211.0, 40_350.5, 90_000.0], 40_000, ["< 40000", "≥ 40000"]),
        ([0.1, 0.5, 0.503, 0.9], np.nextafter(0.5, 1), ["≤ 0.5", "> 0.5"]),
        ([0, 0, 1, 1], 1, ["< 1", "≥ 1"]),
        ([1.0, 7.5, np.inf, np.inf], 10, ["< 10", "≥ 10"]),
        ([-np.inf, -np.inf, 7.5, 8.0], 4, ["< 4", "≥ 4"]),
        ([2**60, 2**60 + 1, 2**60 + 2, 2**60 + 3], 2**60 + 2, None),
        (
            pd.to_datetime(["2020-03-04", "2020-11-30", "2021-02-17", "2021-06-01"]),
            datetime(2021, 1, 1),
            None,
        ),
    ],
)
def test_a_cut_lies_on_the_roundest_number(values, cut, labels):
    frame = pd.DataFrame({"x": values, "y": [*"aabb"]})
    result = rc.reduce(frame)
    assert result.scales["x"].cuts == [cut]
    assert list(result.predict(frame)) == [*"aabb"]
    assert labels is None or list(dict.fromkeys(result.transform(frame)["x"])) == labels


def test_a_cut_slides_past_rows_that_another_column_decides():
    frame = pd.DataFrame({"x": [12, 93, 97, 104, 108, 131], "kind": [*"pqqqqp"], "y": [*"accccb"]})
    assert rc.reduce(frame, keep="kind").scales["x"].cuts == [100]


def threshold_rows(seed, rows, low=0.0, high=1.0):
    frame = pd.DataFrame(np.random.default_rng(seed).uniform(low, high, (rows, 4)), columns=[*"abcd"])
    return frame.assign(y=((frame.a > 0.3) & (frame.b < 0.7)) ^ (frame.a > 1.5))


@pytest.mark.parametrize("tolerance", [0, 0.05])
def test_an_update_keeps_the_old_cuts_and_adds_one_beyond_their_range(tolerance):
    old = threshold_rows(0, 1_000)
    start = rc.reduce(old, tolerance=tolerance)
    assert rc.reduce(old, start=start).scales == start.scales
    frame = pd.concat([old, threshold_rows(1, 400, 1, 2)], ignore_index=True)
    updated = rc.reduce(frame, start=start)
    assert updated.scales["b"] == start.scales["b"]
    assert updated.scales["a"].cuts == [*start.scales["a"].cuts, pytest.approx(1.5, abs=0.02)]
    assert (updated.changes.added, updated.changes.rescaled) == ([], {"a": [1, 1]})
    if not tolerance:
        Checker(frame).check(updated)


def test_an_update_moves_a_cut_that_new_rows_contradict():
    frame = threshold_rows(0, 5_000)
    start = rc.reduce(frame[:40])
    assert planted.splits_by_column(rc.reduce(frame, start=start)) == {"a": 1, "b": 1}


def test_a_new_category_joins_a_group_and_moves_nothing():
    frame = pd.DataFrame({"colour": [*"rgbkw"], "y": [0, 0, 1, 1, 0]})
    updated = rc.reduce(frame, start=rc.reduce(frame[:4]))
    assert sorted(updated.scales["colour"].groups.values()) == [["b", "k"], ["g", "r", "w"]]
    assert not updated.changes.rescaled
    assert rc.reduce(frame.assign(y=[0, 1, 1, 1, 0]), start=updated).changes.rescaled == {"colour": [1, 1]}


def test_a_start_made_with_weights_asks_for_them_again():
    frame, weights = threshold_rows(0, 50), np.arange(50) % 3 + 1
    start = rc.reduce(frame, sample_weight=weights)
    with pytest.raises(rc.RoughcutError, match="Give the weights again"):
        rc.reduce(frame, start=start)
    assert rc.reduce(frame, start=start, sample_weight=weights).scales == start.scales


def test_the_options_of_the_search_are_saved_and_inherited(tmp_path):
    frame = threshold_rows(0, 50)
    result = rc.reduce(frame, fewest="splits", max_columns=3, effort=0.5)
    result.save(tmp_path / "model.json")
    loaded = rc.load(tmp_path / "model.json")
    assert loaded.scales["a"].witnesses == result.scales["a"].witnesses
    options = rc.reduce(frame, start=loaded).options
    assert (options.fewest, options.max_columns, options.effort) == ("splits", 3, 0.5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fewest": "cuts"}, "fewest"),
        ({"effort": -1}, "effort must be"),
        ({"effort": float("nan")}, "effort must be"),
        ({"max_columns": 0}, "max_columns must be"),
        ({"max_columns": 1, "keep": ["a", "b"]}, "keep names 2 columns"),
        ({"max_columns": 2, "scales": "ladder"}, "places its own cuts"),
        ({"effort": 2, "prune": False}, "places its own cuts"),
    ],
)
def test_options_that_cannot_be_honoured_are_refused(options, message):
    with pytest.raises(rc.RoughcutError, match=message):
        rc.reduce(threshold_rows(0, 20), **options)


def test_witnesses_of_a_start_count_only_if_they_are_real():
    frame = threshold_rows(0, 300)
    start = rc.reduce(frame)
    assert sorted(start.columns) == ["a", "b"]
    updated = rc.reduce(frame.assign(y=frame.a >= start.scales["a"].cuts[0]), start=start)
    assert (updated.columns, updated.changes.removed) == (["a"], ["b"])


def test_the_terminal_counts_splits_and_spells_short_groups_out():
    frame = pd.DataFrame({"odor": [*"acfmpsyn"], "size": range(8), "y": [0, 1, 1, 1, 1, 1, 1, 0]})
    text = str(rc.reduce(frame))
    assert "a, n | c, f, m, p, s, y" in text and " splits " in text and " core " not in text


@pytest.mark.parametrize("long", [False, True])
def test_postcodes_that_are_numbers_beat_memorising_the_rows(long, monkeypatch):
    if long:
        monkeypatch.setattr(routes, "WHOLE_CELLS", 0)
    rng = np.random.default_rng(0)
    codes, regions = rng.integers(0, 300, 10_000), rng.integers(0, 5, 300)
    frame = pd.DataFrame(rng.random((10_000, 6))).assign(postcode=10_000 + 7 * codes, y=regions[codes])
    result = rc.reduce(frame, effort=0.2)
    assert planted.splits_by_column(result) == {"postcode": np.count_nonzero(np.diff(regions))}
