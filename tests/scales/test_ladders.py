from bisect import bisect_right
from datetime import datetime
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import roughcut as rc
from roughcut.scales.rounding import round_cut
from roughcut.scales.sorting import sort_rows
from tests.naive import learn_ladder

both_kinds = pytest.mark.parametrize("scales", ["ladder", "quantile"])


def reduced(column, y, **options):
    return rc.reduce(pd.DataFrame({"a": column, "y": y}), **options)


def cuts(column, y, **options):
    system = rc.DecisionSystem(pd.DataFrame({"a": column, "y": y}), keep_identifiers=True, **options)
    return [scale.cuts for scale in system.ladder("a")]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("scales", "bins"),
    [*(("ladder", bins) for bins in (2, 3, 6, 16, 300)), *(("quantile", 2**n) for n in (1, 4, 9))],
)
def test_ladders_equal_the_naive_twin(scales, bins):
    for seed in range(40):
        rng = np.random.default_rng(seed)
        rows = rng.integers(2, 150)
        values = rng.integers(0, rng.choice([3, 12, 40, 1000]), rows) * rng.choice([1, 1, -7, 0.25])
        values = values.astype(int) if seed % 2 else values
        y = np.where(
            rng.random(rows) < rng.choice([0.05, 0.3]), rng.integers(0, 3, rows), values > rng.choice(values)
        )
        distinct = np.unique(values)
        found = [
            distinct[np.searchsorted(distinct, level)].tolist()
            for level in cuts(values, y, scales=scales, bins=bins)
        ]
        assert found == learn_ladder(values.tolist(), y.tolist(), bins, scales == "ladder")


@pytest.mark.parametrize("class_count", [2, 5])
def test_passing_over_hopeless_gaps_changes_no_cut(class_count):
    """Weighted rows are never passed over, so one row of weight 2 gives the slow path the same table."""
    rng = np.random.default_rng(0)
    X, noise = rng.random((30_000, 12)), rng.integers(0, class_count, 30_000)
    effects = ((np.linspace(0.02, 0.9, 12) < X) * np.linspace(0.01, 0.08, 12)).sum(axis=1)
    y = np.where(rng.random(30_000) < effects, 0, noise)
    plain = rc.DecisionSystem(np.vstack([X, X[:1]]), np.append(y, y[0]))
    weighted = rc.DecisionSystem(X, y, sample_weight=1 + (np.arange(30_000) == 0))
    even = rc.DecisionSystem(np.vstack([X, X[:1]]), np.append(y, y[0]), scales="quantile")
    assert all(plain.ladder(name) == weighted.ladder(name) for name in plain.columns)
    assert 2 < sum(plain.ladder(name) != even.ladder(name) for name in plain.columns) < 12


@pytest.mark.parametrize("dtype", ["u1", "i1", "i2", "i8", "u8", "f4", "f8"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_codes_are_the_bins_of_the_cuts(dtype, order, tiny_tasks):
    rng = np.random.default_rng(0)
    X = rng.integers(0, [2, 5, 40, 120] * 20, (300, 80)) * ([1] * 40 + [1, 3, 2, 1] * 10)
    X[200:, 6] += 9 if dtype[1] == "1" else 900  # Small only in its first rows.
    X = np.array(X - (0 if dtype[0] == "u" else 20), dtype, order=order)
    system = rc.DecisionSystem(X, rng.integers(0, 3, 300))
    for position, name in enumerate(system.columns):
        finest = system.ladder(name)[-1].cuts
        assert system.table.codes(position).tolist() == [
            bisect_right(finest, value) for value in X[:, position].tolist()
        ]
        assert np.array_equal(system.table.original(position).data, X[:, position])


@pytest.mark.parametrize("rows", [50, 40_000])
def test_sorting_equals_numpy(rows):
    rng = np.random.default_rng(0)
    odd = rng.choice([0.0, -0.0, np.inf, -np.inf, np.nan, -np.nan, 1e-300, 1.0], rows)
    close = np.append(1e9 + rng.random(rows - 1) * 1e-4, -1e300)
    for matrix in (
        np.array([rng.normal(size=rows), odd, close]),
        rng.integers(-(2**63), 2**63 - 1, (2, rows)),
    ):
        order, values = sort_rows(matrix)
        np.testing.assert_array_equal(values, np.sort(matrix))
        np.testing.assert_array_equal(np.take_along_axis(matrix, order, 1), values)
        assert (np.sort(order) == np.arange(rows)).all()


@pytest.mark.parametrize(
    ("lower", "upper", "cut"),
    [
        (39.2, 40.7, 40),
        (39, 40, 40),
        (40, 41, 41),
        (0.29, 0.3, 0.3),
        (-3, 8, 0),
        (-0.5, -0.1, -0.3),
        (11, 29, 20),
        (0, 30, 10),
        (95, 1200, 1000),
    ],
)
def test_round_cuts(lower, upper, cut):
    assert round_cut(lower, upper) == cut


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=2, max_size=2, unique=True))
def test_a_cut_lies_above_one_neighbour_and_not_above_the_other(pair):
    lower, upper = sorted(pair)
    assert Fraction(lower) < Fraction(round_cut(lower, upper)) <= Fraction(upper)


def test_dates_are_cut_at_round_moments():
    days = pd.to_datetime(["2019-11-20 00:00", "2020-02-03 00:00", "2020-03-09 08:10", "2020-03-09 09:40"])
    assert cuts(days, [0, 1, 0, 1])[-1] == [
        datetime(2020, 1, 1),
        datetime(2020, 3, 1),
        datetime(2020, 3, 9, 9),
    ]


@both_kinds
def test_many_zeros_stand_apart(scales):
    column = [0] * 990 + list(range(1, 41))
    assert reduced(column, [value != 0 for value in column], scales=scales).scales["a"].cuts == [1]


@both_kinds
def test_two_values_make_two_bins(scales):
    assert cuts([3, 8, 3, 8], [0, 1, 1, 0], scales=scales) == [[5]]
    assert cuts([0.05, 0.05, 0.95], [0, 0, 1], scales=scales) == [[0.5]]


@both_kinds
@pytest.mark.filterwarnings("error")
def test_constant_and_empty_columns_are_never_chosen(scales):
    frame = pd.DataFrame(
        {"same": 7, "empty": np.nan, "none": None, "word": "x", "a": [0, 1] * 20, "y": [0, 1] * 20}
    )
    assert rc.reduce(frame, scales=scales).order == ["a"]
    assert rc.reduce(frame.drop(columns="a"), scales=scales).order == []


@both_kinds
def test_missing_values_leave_the_bins_alone_and_are_a_value(scales):
    rng = np.random.default_rng(0)
    values, y = rng.random(100), rng.integers(0, 2, 100)
    sparse, all_y = np.append(values, [np.nan] * 900), np.append(y, [2] * 900)
    assert cuts(sparse, all_y, scales=scales) == cuts(values, y, scales=scales)
    result = reduced(sparse, np.isnan(sparse), scales=scales)
    assert (result.scales["a"].scale, result.score) == (1, 1)


@both_kinds
def test_infinities_fall_in_the_end_bins(scales):
    column = [-np.inf, 1, 2, 8, 9, np.inf]
    result = reduced(column, [0, 0, 0, 1, 1, 1], scales=scales)
    assert (result.scales["a"].cuts, result.undecided) == ([5], 0)
    assert result.transform(pd.DataFrame({"a": column}), "codes").a.tolist() == [0, 0, 0, 1, 1, 1]


@both_kinds
def test_huge_whole_numbers_are_distinct_and_zeros_are_equal(scales):
    for base, dtype in ((2**53, "i8"), (2**63 + 2, "u8"), (2**60, "Int64")):
        frame = pd.DataFrame({"a": pd.array([base, base + 1], dtype), "y": [0, 1]})
        result = rc.reduce(frame, scales=scales)
        assert result.scales["a"].cuts == [base + 1]
        assert result.transform(frame, "codes").a.tolist() == [0, 1]
    assert reduced([0.0, -0.0, 0.5], [0, 1, 1], scales=scales).undecided == 2
    assert reduced([0.0, -0.0, 0.5], [0, 1, 1], scales="none").undecided == 2


@pytest.mark.slow
@both_kinds
@pytest.mark.parametrize("count", [256, 300, 70_000])
def test_no_code_wraps_round(scales, count):
    codes = np.repeat(np.arange(count), 5)
    frame = pd.DataFrame(
        {"a": [f"k{code:05}" for code in codes], "y": (codes // 256 + codes // 65536 + codes) % 3}
    )
    result = rc.reduce(frame, scales=scales)
    assert (result.columns, result.score, len(result.scales["a"].groups)) == (["a"], 1, count)
    assert result.transform(frame, "codes").a.tolist() == codes.tolist()


def test_ordered_text_is_cut_as_its_ranks():
    sizes, y = ["S", "XL", "M", "L"] * 3, [0, 1, 0, 1] * 3
    expected = {"S to M": ["S", "M"], "L to XL": ["L", "XL"]}
    order = ["S", "M", "L", "XL"]
    assert reduced(sizes, y, ordinal={"a": order}).scales["a"].groups == expected
    assert reduced(pd.Categorical(sizes, order, ordered=True), y).scales["a"].groups == expected
    with pytest.raises(rc.RoughcutError, match="'a' lacks the value 'XL'"):
        reduced(sizes, y, ordinal={"a": order[:3]})


def test_categorical_numbers_are_not_cut():
    assert reduced([10, 20, 30], [0, 0, 1], categorical="a", scales="ladder").scales["a"].groups == {
        "10": [10],
        "20": [20],
        "30": [30],
    }


def test_rows_undecided_by_binning_are_counted_apart():
    result = reduced([1, 2, 2, 3, 4, 5, 6, 7], [0, 1, 0, 1, 0, 0, 0, 0], bins=2, scales="quantile")
    assert (result.undecided, result.undecided_by_binning) == (4, 2)
