import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest

import roughcut as rc
from tests.selection.naive_select import similarity
from tests.selection.planted import RULES, flipped, noise, planted, random_labels
from tests.tables import answer, at_scale, random_frame, read_shared


@pytest.mark.slow
@pytest.mark.parametrize("measured", [False, True])
@pytest.mark.parametrize("rule", RULES)
def test_a_planted_rule_gives_exactly_its_columns(rule, measured):
    for seed in range(2):
        X, y, used = planted(rule, seed, measured=measured)
        assert set(rc.select(X, y).columns) == used


@pytest.mark.slow
@pytest.mark.parametrize("measured", [False, True])
def test_random_labels_give_nothing(measured):
    results = [rc.select(*random_labels(300, 60, seed, measured)) for seed in range(20)]
    assert sum(not result.columns for result in results) >= 18
    assert "than chance" in str(next(result for result in results if not result.columns))


def test_a_threshold_needs_one_cut():
    X, y, [name] = planted("threshold", 0)
    assert rc.select(X, y).scales[name].cuts == [pytest.approx(0.37, abs=0.01)]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(25))
def test_any_table_is_described_truthfully(seed):
    frame = random_frame(seed, most_rows=200)
    result = rc.select(frame, n_columns=frame.shape[1] - 1 if seed % 2 else None)

    def score(names):
        cells = frame[names].astype(object).to_numpy().tolist()
        scales = [result.scales[name] for name in names]
        return similarity([tuple(map(at_scale, row, scales)) for row in cells], frame.y.tolist())

    kept = result.columns
    assert result.score == pytest.approx(score(kept))
    assert result.steps == pytest.approx([score(kept[: at + 1]) for at in range(len(kept))])
    assert result.full_score == rc.reduce(frame, scales="ladder").full_score
    assert result.exact == (result.score == pytest.approx(result.full_score, rel=1e-10))
    without = [score([other for other in kept if other != name]) for name in kept]
    assert result.minimal == all(own < result.score - 1e-10 for own in without)
    assert pickle.loads(pickle.dumps(result)) == result
    assert [step.column for step in result.path.steps[: len(kept) + 1]] == [None, *kept]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(8))
def test_the_answer_is_the_same_for_any_order_frame_threads_and_weights(seed, tiny_tasks):
    frame, rng = random_frame(seed + 100, most_rows=300), np.random.default_rng(seed)
    weights = rng.integers(0, 4, len(frame))
    repeated = frame.loc[frame.index.repeat(weights)].sample(frac=1, random_state=0)
    count = min(2, frame.shape[1] - 1) if seed % 2 else None
    expected = answer(rc.select(frame, sample_weight=weights, threads=1, n_columns=count))
    assert answer(rc.select(repeated, threads=3, n_columns=count)) == expected
    assert answer(rc.select(pl.from_pandas(repeated), n_columns=count)) == expected


def test_fractional_weights_count_as_the_rows_that_they_are():
    X, y, used = planted("a and b", 0, columns=10)
    assert set(rc.select(X, y, sample_weight=np.full(len(y), 1 / len(y))).columns) == used
    X, y = random_labels(300, 20, 0)
    assert not rc.select(X, y, sample_weight=np.random.default_rng(0).exponential(50, 300)).columns


def test_categories_are_grouped_and_ordered_text_stays_in_order():
    rng, frame = noise(3_000)
    sizes = ["S", "M", "L", "XL", "XXL"]
    frame["town"] = rng.choice([*"abcdef", None], len(frame))
    frame["size"] = rng.choice(sizes, len(frame))
    y = flipped(rng, (frame.town.isin([*"ace"]) | frame.town.isna()) & frame["size"].isin(["S", "XL", "XXL"]))
    result = rc.select(frame, y, ordinal={"size": sizes})
    assert set(result.columns) == {"town", "size"}
    assert list(result.scales["town"].groups.values()) == [["a", "c", "e", None], ["b", "d", "f"]]
    assert list(result.scales["size"].groups.values()) == [["S"], ["M", "L"], ["XL", "XXL"]]
    assert (
        result.transform(frame.head(50), "codes").town.tolist() == frame.town.head(50).isin([*"bdf"]).tolist()
    )


def test_ordered_text_with_gaps_and_unused_values():
    rng, frame = noise(2_000)
    grades = [f"g{at:02}" for at in range(40)]
    frame["grade"] = pd.Categorical(rng.choice([*grades[2:30], None], len(frame)), grades, ordered=True)
    y = (frame.grade >= "g11") | frame.grade.isna()
    result = rc.select(frame, flipped(rng, y))
    assert list(result.scales["grade"].groups.values()) == [grades[:11], grades[11:], [None]]
    assert np.array_equal(result.transform(frame, "codes").grade > 0, y)


def test_many_values_fool_nothing_and_are_used_when_they_tell():
    rng, frame = noise(6_000)
    codes = rng.integers(0, 300, len(frame))
    frame["code"], frame["serial"] = [f"c{code}" for code in codes], [f"s{row}" for row in frame.index]
    weak = frame.n0 + rng.normal(0, 1, len(frame)) > 0.5
    assert rc.select(frame, weak, keep_identifiers=True).columns == ["n0"]
    result = rc.select(frame, flipped(rng, codes % 3 == 0), keep_identifiers=True)
    assert result.columns == ["code"]
    assert {f"c{code}" for code in range(0, 300, 3)} in map(set, result.scales["code"].groups.values())


def test_many_classes():
    rng, frame = noise(12_000)
    frame["a"], frame["b"] = rng.integers(0, 16, (2, len(frame)))
    result = rc.select(frame, (frame.a * 16 + frame.b).astype(str))
    assert set(result.columns) == {"a", "b"} and result.exact


def test_many_values_that_decide_many_classes():
    codes, others = np.random.default_rng(0).integers(0, 2_000, (2, 8_000))
    assert rc.select(
        {"other": others, "code": codes}, codes % 200, target_type="classes", categorical=["other", "code"]
    ).columns == ["code"]


def test_a_rare_class_is_found_and_class_weight_puts_it_first():
    rng, frame = noise(5_000)
    y = np.where(frame.n1 > 0.99, "rare", np.where(flipped(rng, frame.n0 > 0.5), "p", "q"))
    assert rc.select(frame, y == "rare").columns == ["n1"]
    assert rc.select(frame, y).columns == ["n0", "n1"]
    assert set(rc.select(frame, y, class_weight="balanced").columns) == {"n0", "n1"}
    weighted = rc.select(frame, y, class_weight={"rare": 300}, max_columns=1)
    assert weighted.columns == ["n1"] and weighted.options.class_weight == {"p": 1, "q": 1, "rare": 300}


def test_an_early_pick_goes_once_later_ones_make_it_spare():
    rng, frame = noise(4_000)
    y = (frame.n0 > 0.5) & (frame.n1 > 0.5)
    frame["hint"] = y ^ (rng.random(len(y)) < 0.1)
    result = rc.select(frame, y)
    assert result.order[0] == "hint" and set(result.columns) == {"n0", "n1"}


def test_a_weak_pair_leads_on_to_the_columns_that_complete_it():
    rng = np.random.default_rng(0)
    X = rng.random((60_000, 8)) < [0.5, 0.5, 0.475, 0.5, 0.5, 0.5, 0.5, 0.5]
    assert set(rc.select(X, X[:, 0] ^ X[:, 1] ^ X[:, 2]).columns) == {"x0", "x1", "x2"}


def test_limits_and_keep():
    X, y, used = planted("a or (b and c)", 0, columns=12)
    spare = next(f"x{at}" for at in range(12) if f"x{at}" not in used)
    assert set(rc.select(X, y, max_columns=2).columns) < used == set(rc.select(X, y, max_columns=50).columns)
    padded = rc.select(X, y, n_columns=5).columns
    assert len(padded) == 5 and set(padded[:3]) == used
    kept = rc.select(rc.DecisionSystem(X, y), keep=spare).columns
    assert kept[0] == spare and set(kept[1:]) == used
    assert len(rc.select(np.ones((9, 3)), np.arange(9) % 2, n_columns=2).columns) == 2


def test_costs_choose_between_equals_and_between_scales():
    rng, frame = noise(3_000, 3)
    y = frame.n0 + rng.normal(0, 0.1, len(frame)) > 0.5
    frame["copy"] = frame.n0
    costs = dict.fromkeys(frame, 1)
    cheap = rc.select(frame, y, costs=costs | {"n0": 9, "copy": 2})
    assert (cheap.columns, cheap.cost) == (["copy"], 2)
    frame = frame.drop(columns="copy")
    flat, steep = (
        rc.select(frame, y, costs={"n0": own, "n1": 1, "n2": 1}) for own in ([1] * 4, [1, 1, 400, 400])
    )
    assert flat.scales["n0"].scale >= steep.scales["n0"].scale and steep.cost == 1


@pytest.mark.parametrize("towns", [12, 120])
def test_a_hierarchy_keeps_its_scales(towns):
    rng, frame = noise(3_000)
    codes = rng.integers(0, towns, len(frame))
    for name, count in (("town", towns), ("county", 6), ("land", 2)):
        frame[name] = [f"{name}{code % count}" for code in codes]
    result = rc.select(frame, flipped(rng, codes % 6 < 2), levels={"town": ["county", "land"]})
    assert result.columns == ["town"] and sorted(result.scales["town"].groups) == [
        f"county{at}" for at in range(6)
    ]


@pytest.mark.parametrize("options", [{"bins": 2}, {"bins": 300}, {"scales": "quantile"}])
def test_other_ladders_and_gaps(options):
    rng, frame = noise(3_000)
    frame.loc[rng.random(len(frame)) < 0.2, "n2"] = np.nan
    assert rc.select(frame, flipped(rng, ~(frame.n2 < 0.5)), **options).columns == ["n2"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_columns": 0}, "at least 1"),
        ({"n_columns": 7}, "only 6"),
        ({"n_columns": 1, "max_columns": 2}, "not both"),
        ({"max_columns": 1, "keep": ["n0", "n1"]}, "keep names 2"),
        ({"class_weight": "even"}, "'balanced'"),
        ({"class_weight": {"yess": 2}}, "Did you mean 'yes'"),
        ({"class_weight": {"yes": -1}}, "above 0"),
        ({"tolerance": 1}, "from 0 to below 1"),
        ({"target_type": "class"}, "Did you mean 'classes'"),
        ({"target_type": "measurement"}, "has no numbers"),
        ({"time": "n0", "groups": "n1"}, "not both"),
        ({"groups": [1, 2]}, "each of 40 rows"),
        ({"groups": [1] * 40}, "same value"),
        ({"time": [None, 1, 2, 3] * 10}, "no value in 10"),
        ({"time": ["early", "late"] * 20}, "no order"),
        ({"costs": {"n0": 1}}, "no cost for 'n1'"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(rc.RoughcutError, match=message):
        rc.select(noise(40)[1], ["yes", "no"] * 20, **options)


def test_tiny_tables():
    assert rc.select([[1]], [0]).columns == []
    assert rc.select([[1], [2]], [0, 1], n_columns=1).exact
    assert rc.select(pd.DataFrame({"id": range(40), "y": [0, 1] * 20})).columns == []


def test_mushroom_needs_few_columns(shared):
    result = rc.select(read_shared(shared, "mushroom"))
    assert result.columns[0] == "odor" and len(result.columns) <= 5 and result.score > 0.99


@pytest.mark.slow
def test_select_imports_neither_scikit_learn_nor_pandas():
    code = (
        "import sys, roughcut as rc; rc.select([[0, 1], [1, 1]] * 20, [0, 1] * 20);"
        "sys.exit(bool({'sklearn', 'pandas'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
