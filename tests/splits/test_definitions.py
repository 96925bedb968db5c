"""Answers of `reduce` under scales="auto", against the definitions."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import roughcut as rc
from tests.splits.naive_splits import Checker, mixed_frame, small_frame, without
from tests.tables import answer

EXACT_METHODS = ["adas", "entropy", "vppe", "positive-region"]


@pytest.fixture(params=["short", "long"])
def either_route(request):
    if request.param == "long":
        request.getfixturevalue("long_route")


def reduced_and_checked(seed, **more):
    frame, options = mixed_frame(seed)
    method = EXACT_METHODS[seed % 4]
    checker = Checker(frame, method, options=options)
    if checker.twin.degenerate:
        with pytest.raises(rc.RoughcutError, match="nothing is left to tell apart"):
            rc.reduce(frame, method=method, **options)
        return
    keep = list(frame.columns[-2:-1]) if seed % 5 == 0 else []
    options |= {"method": method, "keep": keep, "effort": 0.05 * (seed % 3), **more}
    result = rc.reduce(frame, **options)
    checker.check(result, keep)
    assert result.core == checker.core()
    assert result.score == pytest.approx(float(checker.twin.score(checker.twin.finest())))
    assert result.steps[-1:] == pytest.approx([result.full_score] * bool(result.columns))
    assert answer(rc.reduce(frame.sample(frac=1, random_state=seed), threads=3, **options)) == answer(result)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(100))
def test_an_answer_is_sufficient_irreducible_and_proved_in_any_row_order(seed):
    reduced_and_checked(seed, fewest="splits" if seed % 7 == 0 else "size")


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(100, 160))
def test_so_is_the_answer_for_a_long_table(seed, long_route):
    reduced_and_checked(seed)


@pytest.mark.slow
def test_the_size_of_a_small_table_is_the_least():
    frames = map(small_frame, range(20))
    assert [rc.reduce(frame).size - Checker(frame).least_size() for frame in frames] == [0] * 20


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_weights_are_the_same_as_repeated_rows(seed):
    frame, options = mixed_frame(seed)
    weights = np.random.default_rng(seed).integers(1, 4, len(frame))
    options |= {"effort": 0.05, "tolerance": 0.2 * (seed % 2)}
    repeated = rc.reduce(frame.loc[frame.index.repeat(weights)], **options)
    assert answer(rc.reduce(frame, sample_weight=weights, **options)) == answer(repeated)


def test_the_kind_of_frame_does_not_matter(either_route):
    rng = np.random.default_rng(0)
    numbers = rng.integers(0, 90, (3, 200)).tolist()
    columns = {"a": [None, *numbers[0][1:]], "b": numbers[1], "c": numbers[2], "y": rng.integers(0, 2, 200)}
    results = [rc.reduce(library.DataFrame(columns), effort=0.05) for library in (pd, pl)]
    assert answer(results[0]) == answer(results[1])


@pytest.mark.parametrize("seed", range(25))
def test_caps_are_kept_and_exact_says_whether_they_cost_anything(seed, either_route):
    frame, options = mixed_frame(seed)
    caps = [{"max_columns": 1}, {"bins": 2}, {"max_columns": 2, "bins": 3}][seed % 3]
    result, checker = rc.reduce(frame, effort=0.05, **options, **caps), Checker(frame, options=options)
    assert len(result.columns) <= caps.get("max_columns", 99)
    assert all(len(scale.cuts or ()) < caps.get("bins", 99) for scale in result.scales.values())
    assert result.exact == checker.sufficient(checker.bins(result))
    if result.exact:
        checker.check(result)
    else:
        assert result.score < result.full_score
        assert all(f"{name}={value}" in str(result) for name, value in caps.items())


@pytest.mark.parametrize("seed", range(24))
def test_a_tolerance_is_met_and_no_split_can_go(seed, either_route):
    frame, options = mixed_frame(seed)
    frame = frame[[name for name in frame if frame[name].nunique() <= 16 and np.inf not in list(frame[name])]]
    if frame.shape[1] == 1:
        frame.insert(0, "c0", np.arange(len(frame)) % 5)
    options["hierarchies"] = {
        name: rows for name, rows in options.get("hierarchies", {}).items() if name in frame
    }
    method = ["adas", "entropy"][seed % 2]
    result = rc.reduce(frame, method=method, tolerance=0.3, effort=0.05, **options)
    checker = Checker(frame, method, options=options)

    def share_lost(bins):
        rows = [[(each[row],) for each in bins.values()] for row in range(len(frame))]
        score = type(checker.twin)(rows, checker.twin.classes, method).score(
            dict.fromkeys(range(len(bins)), 1)
        )
        full, none = checker.twin.score(checker.twin.finest()), checker.twin.score({})
        return (full - score) / (full - none) if abs(full - none) > 1e-12 else 0

    bins = checker.bins(result)
    assert share_lost(bins) <= 0.3 + 1e-9
    for name, scale in result.scales.items():
        steps = [bins | {name: step} for step in checker.coarser(name, scale, bins[name])]
        assert all(share_lost(step) > 0.3 - 1e-9 for step in [without(bins, name), *steps])


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(25))
def test_an_update_is_exact_and_changes_nothing_that_is_still_right(seed, either_route):
    frame, options = mixed_frame(seed)
    start = rc.reduce(frame[: len(frame) // 2], effort=0.05, **options)
    updated = rc.reduce(frame, start=start)
    Checker(frame, options=options).check(updated)
    again = rc.reduce(frame[::-1], start=updated)
    assert again.scales == updated.scales and again.columns == updated.columns
    assert (again.changes.added, again.changes.removed, again.changes.rescaled) == ([], [], {})
