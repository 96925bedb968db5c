"""Equal frequencies and equal widths, and what bins are called."""

from datetime import datetime
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import roughcut as rc
from roughcut.frames.column import from_array, to_microseconds
from roughcut.scales.ladders import CutLadder, just_above


def ladder(values, **options):
    frame = pd.DataFrame({"a": values, "y": np.arange(len(values)) % 2})
    return rc.DecisionSystem(frame, keep_identifiers=True, **options).ladder("a")


def naive_quantiles(values, bins):
    """The first value of each bin but the first: divide the rows as the bins are divided, and so on down."""
    gaps = [at for at in range(1, len(values)) if values[at - 1] != values[at]]
    if bins == 1 or not gaps:
        return []
    at = min(gaps, key=lambda at: abs(at * bins - bins // 2 * len(values)))
    return [
        *naive_quantiles(values[:at], bins // 2),
        values[at],
        *naive_quantiles(values[at:], bins - bins // 2),
    ]


@pytest.mark.parametrize("bins", [2, 3, 5, 6, 10, 12, 25, 100])
def test_quantiles_have_equal_frequencies(bins):
    values = np.random.default_rng(0).lognormal(size=300)
    scales = ladder(values, scales="quantile", bins=bins)
    assert np.bincount(np.searchsorted(scales[-1].cuts, values, "right")).tolist() == [300 // bins] * bins
    assert all(set(coarse.cuts) < set(fine.cuts) for coarse, fine in pairwise(scales))


@pytest.mark.parametrize("bins", [3, 5, 6, 11])
def test_quantiles_of_tied_values_equal_the_naive_twin(bins):
    for seed in range(30):
        rng = np.random.default_rng(seed)
        values = np.sort(np.append(np.arange(12), rng.choice([0, 5, 11], rng.integers(0, 90))))
        values = np.sort(np.append(values, [rng.integers(0, 12)] * 60))
        scales = ladder(values, scales="quantile", bins=bins)
        assert scales[-1].cuts == naive_quantiles(values.tolist(), bins)
        assert all(coarse.cuts != fine.cuts for coarse, fine in pairwise(scales))


def test_equal_widths():
    def cuts(values, bins):
        return [scale.cuts for scale in ladder(values, scales="uniform", bins=bins)]

    assert cuts([0.1, 0.11, 0.5, np.nan, np.inf], 4) == [[0.3], [0.2, 0.3, 0.4]]
    assert cuts([0, 1, 90], 3) == [[30], [30, 60]]
    assert cuts([0, 1, 2], 16) == [[1], [1, 2]]
    assert cuts([7, 7], 4) == [[]]
    assert cuts(pd.to_datetime(["2024-01-01", "2024-01-05"]), 2) == [[datetime(2024, 1, 3)]]
    ordered = pd.Categorical([*"aaaabd"], [*"abcd"], ordered=True)
    assert [*ladder(ordered, scales="uniform", bins=2)[0].groups.values()] == [["a", "b"], ["c", "d"]]


def test_a_result_on_equal_widths_decides_its_rows():
    X = np.random.default_rng(0).integers(0, 9, (200, 3)) / 8
    y = X[:, 1] >= 0.75
    result = rc.reduce(X, y, scales="uniform")
    assert (result.columns, result.scales["x1"].cuts) == (["x1"], [0.25, 0.5, 0.75])
    assert np.array_equal(result.predict(X), y)


def test_bins_of_whole_numbers_name_their_members():
    cuts = [-3, 0, 1, 4, 5]
    labels = CutLadder("number", cuts, [1] * 5, False, whole=True).labels(1)
    assert labels == ["< -3", "-3 to -1", "0", "1–3", "4", "≥ 5", "(missing)"]


@pytest.mark.parametrize(
    ("value", "whole", "between"), [(0.43, False, "0 to ≤ 0.43"), (50_000, True, "0–50000")]
)
def test_a_value_can_end_its_bin(value, whole, between):
    cut = just_above("number", value)
    scale = CutLadder("number", [0, cut], [1, 1], False, whole, upper=[cut])
    assert scale.labels(1)[1:3] == [between, f"> {value}"]
    assert scale.encode(from_array(np.array([value, value + 1e-9])), "a").tolist() == [1, 2]
    assert scale.encode(from_array(np.array([int(value), int(value) + 1])), "a").tolist() == [1, 2]


def test_a_date_can_end_its_bin():
    cut = just_above("date", to_microseconds(datetime(2024, 7, 1)))
    assert CutLadder("date", [cut], [1], False, upper=[cut]).labels(1)[:2] == ["≤ 2024-07-01", "> 2024-07-01"]
