import numpy as np
import pandas as pd
import pytest

import roughcut as rc
from roughcut.estimators import PredictiveSelector
from roughcut.table.measurement import Measurement, Runs
from tests.selection.planted import noise
from tests.tables import answer, read_shared

FOUR = {"n0", "n1", "n2", "n3"}


def four_strong(rows=3_000):
    rng, frame = noise(rows, 10)
    return rng, frame, frame[sorted(FOUR)].sum(axis=1) + rng.normal(0, 0.3, rows)


@pytest.mark.slow
@pytest.mark.parametrize("shape", ["count", "skewed", "wild", "mostly zero", "huge", "offset"])
def test_four_strong_columns_are_found_whatever_the_shape(shape):
    rng, frame, total = four_strong()
    y = {
        "count": lambda: rng.poisson(np.exp(2.5 + total)),
        "skewed": lambda: np.exp(3 * total),
        "wild": lambda: total.mask(total.index < 8, rng.choice([-1e9, 1e7, 1e12], len(total))),
        "mostly zero": lambda: (total - 3).clip(0),
        "huge": lambda: total * 1e140,
        "offset": lambda: total + 1e9,
    }[shape]()
    result = rc.select(frame, y)
    assert (result.target_type, set(result.columns), result.path.metric) == ("measurement", FOUR, "R²")
    assert "taken as a measurement" in str(result)
    assert result.wild_rows == 8 if shape == "wild" else result.wild_rows <= 1


def test_the_path_gives_r_squared():
    _, frame, total = four_strong()
    result = rc.select(frame, total)
    by_truth = [
        1 - (total - frame[result.columns[:count]].sum(axis=1)).var() / total.var() for count in range(5)
    ]
    assert [step.score for step in result.path.steps[:5]] == pytest.approx(by_truth, abs=0.015)


def test_whole_numbers_are_a_measurement_if_neighbours_have_like_rows():
    rng, frame, total = four_strong()
    graded = np.rint(10 * total).astype(int)
    shuffled = rng.permutation(100)[graded]
    kinds = [rc.select(frame, y, max_columns=1).target_type for y in (graded, shuffled, graded // 4)]
    assert kinds == ["measurement", "classes", "classes"]


@pytest.mark.slow
def test_rings_are_a_measurement_and_coded_letters_are_not(shared):
    assert rc.select(shared / "regression" / "abalone.csv.gz", max_columns=1).target_type == "measurement"
    letters = read_shared(shared, "letter").head(4_000)
    codes = pd.factorize(letters.iloc[:, -1], sort=True)[0]
    assert rc.select(letters.iloc[:, :-1], codes, max_columns=1).target_type == "classes"


def test_options_override_what_is_inferred():
    _, frame, total = four_strong(600)
    frame["y"] = np.rint(60 * total)
    for options in (
        {"target_type": "classes"},
        {"categorical": "y"},
        {"target_bins": 3},
        {"target_cuts": [99]},
    ):
        assert rc.select(frame, max_columns=1, **options).target_type == "classes"
    stars = rc.select(frame, total.round(), ignore="y", target_type="measurement")
    assert (stars.target_type, set(stars.columns)) == ("measurement", FOUR)
    assert set(PredictiveSelector().fit(frame.drop(columns="y"), total).get_feature_names_out()) == FOUR
    with pytest.raises(rc.RoughcutError, match="looks like a continuous"):
        rc.reduce(frame)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"class_weight": "balanced"}, "no classes to weigh"),
        ({"target_type": "measurement", "target_bins": 3}, "make classes"),
        ({"target": [np.inf, *range(49)]}, "infinite"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(rc.RoughcutError, match=message):
        rc.select(noise(50)[1], **options)


def test_the_answer_is_the_same_for_any_order_threads_and_weights(tiny_tasks):
    rng, frame, total = four_strong(1_500)
    frame["y"], weights = total.mask(total.index < 5), rng.integers(0, 3, len(frame))
    repeated = frame.loc[frame.index.repeat(weights)].sample(frac=1, random_state=0)
    weighted, plain = rc.select(frame, sample_weight=weights, threads=1), rc.select(repeated, threads=3)
    assert (answer(weighted), weighted.path) == (answer(plain), plain.path)


@pytest.mark.parametrize("spread", [0.1, 2])
def test_levels_keep_the_mean_and_the_values(spread):
    values = np.sort(np.random.default_rng(0).lognormal(0, spread, 50_000))
    measurement = Measurement.of("y", Runs(values, values, np.ones(len(values), np.int64)))
    held = measurement.values.repeat(measurement.levels.weights)
    assert len(measurement.values) < 1_200
    assert held.mean() == pytest.approx(values.mean(), rel=0.005) and np.corrcoef(held, values)[0, 1] > 0.999
