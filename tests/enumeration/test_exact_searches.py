import json
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

import roughcut as rc
from roughcut.enumeration import conflicts, shortest
from tests.naive import coarser
from tests.tables import METHODS, positions, random_frame, read_shared, scales_of, synthetic, twin_of


@pytest.fixture(params=["every pair", "one pair at a time"])
def sampling(request, monkeypatch):
    if request.param == "one pair at a time":
        monkeypatch.setattr(conflicts, "_FULL_SAMPLE_PAIRS", 0)
        monkeypatch.setattr(conflicts, "_SAMPLE_PAIRS", 1)


def cases(seeds, most_columns=8):
    for seed in seeds:
        frame = random_frame(seed, most_rows=30, most_columns=most_columns)
        method, beta = METHODS[seed % len(METHODS)]
        system = rc.DecisionSystem(frame, "y")
        twin = twin_of(system, frame, method, beta)
        if not twin.degenerate:
            yield system, twin, {"method": method, "beta": beta}, np.random.default_rng(seed)


def brute_force_reducts(twin, keep=(), tolerance=0):
    enough = twin.within(tolerance)
    columns = list(twin.finest())
    subsets = [list(subset) for size in range(len(columns) + 1) for subset in combinations(columns, size)]
    sufficient = [subset for subset in subsets if {*keep} <= {*subset} and enough(twin.finest(subset))]
    return [subset for subset in sufficient if not any({*other} < {*subset} for other in sufficient)]


def test_known_reducts(shared):
    for name, known in json.loads((shared / "known-answers.json").read_text()).items():
        system, expected = rc.DecisionSystem(read_shared(shared, name), scales="none"), known["adas reducts"]
        summary = rc.reducts(system).summary()
        assert (summary.count, summary.complete) == (expected["count"], True), name
        assert min(summary.by_size.items()) == (expected["shortest"], expected["of_that_length"])
        assert summary.core == known["adas"]["core"]
        best = rc.shortest(system)
        assert (len(best.columns), best.lower_bound, best.optimal) == (expected["shortest"],) * 2 + (True,)


@pytest.mark.slow
def test_reducts_equal_brute_force(sampling):
    for system, twin, options, rng in cases(range(150)):
        keep = [int(rng.integers(len(system.columns)))] if rng.random() < 0.3 else []
        largest = int(rng.integers(4)) if rng.random() < 0.3 else None
        expected = [
            reduct for reduct in brute_force_reducts(twin, keep) if largest is None or len(reduct) <= largest
        ]
        stream = rc.reducts(system, keep=[system.columns[at] for at in keep], max_size=largest, **options)
        assert sorted(positions(system, names) for names in stream) == sorted(expected)
        summary = stream.summary()
        assert (summary.count, summary.complete) == (len(expected), True)
        for column, name in enumerate(system.columns):
            assert summary.shares.get(name, 0) * len(expected) == pytest.approx(
                sum(column in reduct for reduct in expected)
            )


@pytest.mark.slow
@pytest.mark.parametrize("solver", ["bit sets", "HiGHS"])
def test_tolerant_reducts_and_the_cheapest_equal_brute_force(solver, monkeypatch):
    if solver == "HiGHS":
        monkeypatch.setattr(shortest, "_QUICK_ROUNDS", 0)
    for system, twin, options, rng in cases(range(600, 650), most_columns=5):
        keep, tolerance = [0] if rng.random() < 0.25 else [], float(rng.choice([0.05, 0.2, 0.5]))
        options |= {"keep": [system.columns[column] for column in keep], "tolerance": tolerance}
        found = sorted(positions(system, names) for names in rc.reducts(system, **options))
        assert found == sorted(brute_force_reducts(twin, keep, tolerance))

        heights, enough = twin.finest(), twin.within(tolerance)
        prices = {c: sorted(rng.choice([0, 0.5, 1, 2, 7], height).tolist()) for c, height in heights.items()}
        choices = product(*(range(c in keep, height + 1) for c, height in heights.items()))
        every = ({c: scale for c, scale in enumerate(choice) if scale} for choice in choices)
        least = min(sum(prices[c][at - 1] for c, at in scales.items()) for scales in every if enough(scales))
        result = rc.shortest(system, costs={system.columns[c]: prices[c] for c in prices}, **options)
        scales = scales_of(system, result)
        assert result.optimal and result.cost == least and enough(scales)
        assert result.exact == twin.sufficient(scales)


@pytest.mark.slow
def test_optimal_scales_equal_brute_force(sampling):
    rng = np.random.default_rng(0)
    tall = [
        pd.DataFrame(rng.integers(0, 12, (25, 4))).assign(y=rng.integers(0, 2, 25)).rename(columns=str)
        for _ in range(25)
    ]
    systems = [(rc.DecisionSystem(frame, "y"), frame) for frame in tall]
    richer = [(system, twin_of(system, frame), {}, None) for system, frame in systems]
    for system, twin, options, _ in [*cases(range(200, 300), most_columns=5), *richer]:
        columns = list(range(len(system.columns)))[:4]
        keeps = twin.keeps_value_of(columns)
        every = product(*(range(1, height + 1) for height in twin.finest(columns).values()))
        expected = [
            scales
            for scales in (dict(zip(columns, choice, strict=True)) for choice in every)
            if keeps(scales) and not any(keeps(coarser(scales, c)) for c in columns if scales[c] > 1)
        ]
        found = rc.optimal_scales(system, system.columns[:4], **options)
        assert sorted(list(choice.values()) for choice in found) == sorted(
            list(choice.values()) for choice in expected
        )


@pytest.mark.slow
@pytest.mark.parametrize("solver", ["bit sets", "HiGHS", "rising ceilings"])
def test_cheapest_equals_brute_force(sampling, solver, monkeypatch):
    if solver != "bit sets":
        monkeypatch.setattr(shortest, "_QUICK_ROUNDS", 0)
        monkeypatch.setattr(shortest, "_SOLVER_SHARE", solver == "HiGHS")
    for system, twin, options, rng in cases(range(400, 460), most_columns=5):
        heights = twin.finest()
        prices = {
            c: sorted(rng.choice([0, 0.5, 1, 2, 3.3, 7], height).tolist()) for c, height in heights.items()
        }
        prices |= {c: by_scale[-1:] * len(by_scale) for c, by_scale in prices.items() if rng.random() < 0.4}
        keep = [0] if rng.random() < 0.25 else []
        every = (
            {c: scale for c, scale in enumerate(choice) if scale}
            for choice in product(*(range(c in keep, height + 1) for c, height in heights.items()))
        )
        least = min(
            sum(prices[c][scale - 1] for c, scale in choice.items())
            for choice in every
            if twin.sufficient(choice)
        )
        costs = {
            system.columns[c]: by_scale if len(set(by_scale)) > 1 else by_scale[0]
            for c, by_scale in prices.items()
        }
        result = rc.shortest(system, costs=costs, keep=[system.columns[c] for c in keep], **options)
        scales = scales_of(system, result)
        assert result.optimal and result.cost == result.lower_bound == pytest.approx(least)
        assert sum(prices[c][scale - 1] for c, scale in scales.items()) == pytest.approx(least)
        assert twin.sufficient(scales)
        for name, column in zip(result.columns, scales, strict=True):
            assert column in keep or twin.is_witness(scales, column, result.witnesses[name])


def test_the_order_is_fixed_and_a_cut_says_so(sampling):
    X, y = synthetic(60, 12)
    everything = list(rc.reducts(X, y))
    shuffled = np.random.default_rng(1).permutation(60)
    assert list(rc.reducts(X[shuffled], y[shuffled])) == everything

    cut, whole = rc.reducts(X, y, limit=5), rc.reducts(X, y, limit=len(everything))
    assert (list(cut), cut.complete) == (everything[:5], False)
    assert (list(whole), whole.complete) == (everything, True)
    with pytest.warns(rc.RoughcutWarning, match="Time ran out"):
        assert not rc.reducts(X, y, time_limit=0).summary().complete


def test_any_number_of_columns_and_the_stream_is_lazy():
    X, y = synthetic(40, 700)
    first = next(rc.reducts(X, y))
    system = rc.DecisionSystem(X, y)
    assert rc.measures.dependency(system, first) == 1 and rc.measures.core(system, first) == first

    pairs = np.repeat(np.vstack([np.eye(100, dtype=int), np.zeros(100, int)]), 2, axis=1)
    assert len(next(rc.reducts(pairs, [0] * 100 + [1]))) == 100


def test_out_of_time_gives_a_true_reduct_and_a_bound():
    X, y = synthetic(1500, 60)
    result = rc.shortest(X, y, time_limit=0.2)
    assert not result.optimal and result.lower_bound < result.cost == len(result.columns)
    assert result.cost <= len(rc.reduce(X, y).columns)
    assert rc.measures.dependency(rc.DecisionSystem(X, y), result.scales) == 1


@pytest.mark.parametrize(
    ("costs", "message"),
    [
        ({"age": 1}, "no cost for 'town'"),
        ({"age": 1, "town": -1}, "'town' must be a finite number"),
        ({"age": 1, "town": float("nan")}, "'town' must be a finite number"),
        ({"age": 1, "town": 1, "twon": 1}, "Did you mean 'town'"),
        ({"age": [1, 2, 3], "town": 1}, "2 scale"),
        ({"age": [2, 1], "town": 1}, "cannot fall"),
    ],
)
def test_bad_costs(costs, message):
    with pytest.raises(rc.RoughcutError, match=message):
        rc.shortest(pd.DataFrame({"age": [1, 2, 3], "town": list("aab"), "y": [0, 1, 1]}), costs=costs)
