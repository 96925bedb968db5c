"""What rules promise, checked row by row."""

import pickle
from collections import Counter, defaultdict

import numpy as np
import pandas as pd
import pytest

import roughcut as rc
from roughcut.rules.learning import faithful, smoothed
from roughcut.rules.rule_set import FALLBACKS
from tests.rules.naive_rules import coded_rows, first_rules, meets
from tests.tables import METHODS, random_frame, read_shared, synthetic


def check_figures(result, frame):
    rows, labels = coded_rows(result, frame), frame["y"].tolist()
    classes, decided = result.class_values.tolist(), Counter(first_rules(result, frame, every_rule=True))
    for place, rule in enumerate(result.parts.rules.rule_set.rules):
        if rule.kind == "otherwise":
            assert rule.decides == first_rules(result, frame).count(place)
            continue
        met = [label for row, label in zip(rows, labels, strict=True) if meets(row, rule.when)]
        assert (rule.support, rule.decides) == (len(met), decided[place])
        assert rule.confidence == met.count(classes[rule.then]) / len(met)
    assert result.coverage == sum(decided[place] for place in range(len(result.rules()))) / len(rows)
    if result.options.class_weight is None:
        assert (
            result.class_values[result.predict_proba(frame).argmax(axis=1)] == result.predict(frame)
        ).all()


def check_faithful(result, frame):
    """Every block gets its commonest class, and a block of one class gets it from a certain rule."""
    rows, blocks = coded_rows(result, frame), defaultdict(Counter)
    for row, label in zip(rows, frame["y"], strict=True):
        blocks[tuple(row.values())][label] += 1
    rules = result.parts.rules.rule_set.rules
    for row, place, answer in zip(rows, first_rules(result, frame), result.predict(frame), strict=True):
        block = blocks[tuple(row.values())]
        assert block[answer] == max(block.values())
        assert len(rules) == 1 or len(block) > 1 or rules[place].kind in ("certain", "otherwise")
    assert all(
        (rule.confidence == 1) == (rule.kind == "certain") for rule in rules if rule.kind not in FALLBACKS
    )


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(120))
def test_rules_of_reduce_repeat_the_table_with_nothing_spare(seed):
    frame, (method, beta) = random_frame(seed), METHODS[seed % len(METHODS)]
    try:
        result = rc.reduce(frame, method=method, beta=beta)
    except rc.RoughcutError:
        result = rc.reduce(frame)
    check_figures(result, frame)
    check_faithful(result, frame)
    rows, classes = coded_rows(result, frame), result.class_values.tolist()
    certain = [rule for rule in result.parts.rules.rule_set.rules if rule.kind == "certain"]
    for rule in certain:
        for name in rule.when:
            fewer = {other: codes for other, codes in rule.when.items() if other != name}
            assert any(
                meets(row, fewer) and y != classes[rule.then] for row, y in zip(rows, frame["y"], strict=True)
            )
        others = [other.when for other in certain if other is not rule]
        assert any(meets(row, rule.when) and not any(meets(row, when) for when in others) for row in rows)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(30))
def test_rules_of_select_report_true_figures_and_are_smoothed(seed):
    frame = random_frame(seed, most_rows=300)
    result = rc.select(frame, n_columns=min(2, frame.shape[1] - 1), class_weight=[None, "balanced"][seed % 2])
    check_figures(result, frame)
    assert set(result.rules()["kind"]) <= {"smoothed"}
    assert (result.predict_proba(frame) > 0).all()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(20))
def test_rules_depend_on_neither_row_order_nor_weights_for_repeats(seed):
    frame = random_frame(seed, most_rows=200)
    times = np.random.default_rng(seed).integers(1, 4, len(frame))
    repeated = frame.loc[frame.index.repeat(times)].sample(frac=1, random_state=seed)
    for search in (rc.reduce, rc.select):
        weighted = search(frame, sample_weight=times, keep_identifiers=True)
        assert weighted.parts.rules.rule_set == search(repeated, keep_identifiers=True).parts.rules.rule_set


@pytest.mark.slow
@pytest.mark.parametrize("work", [0, 20_000])
def test_rules_stay_true_when_the_work_runs_out(monkeypatch, work):
    monkeypatch.setattr(faithful, "MOST_WORK", work)
    monkeypatch.setattr(smoothed, "MOST_WORK", work)
    for seed in range(12):
        frame = random_frame(seed, most_rows=200)
        result = rc.reduce(frame)
        check_figures(result, frame)
        check_faithful(result, frame)


@pytest.mark.slow
@pytest.mark.parametrize(("values", "classes"), [(4, 100), (900, 3), (300, 70)])
def test_many_classes_and_many_values(values, classes):
    rng = np.random.default_rng(0)
    frame = (
        pd.DataFrame(rng.integers(0, [values, 6, 6, 6, 6, 6], (1500, 6))).add_prefix("c").drop_duplicates()
    )
    frame["y"] = [f"k{code}" for code in rng.integers(0, classes, len(frame))]
    result = rc.reduce(frame, categorical="c0")
    assert (result.predict(frame) == frame["y"]).all()
    assert (result.rules()["confidence"] == 1).all()


@pytest.mark.slow
def test_the_cap_keeps_the_best_supported_and_the_rest_fall_back():
    X, _ = synthetic(1500, 10)
    y = X[:, :8].sum(axis=1) // 5
    frame = pd.DataFrame(X).add_prefix("x").assign(y=y)
    everything, capped = rc.reduce(frame).rules(), rc.reduce(frame).limit_rules(25)
    assert capped.rules()["support"].to_list() == everything["support"].sort(descending=True)[:25].to_list()
    assert 0 < capped.coverage < 0.6
    assert 0 < (capped.rules(fallbacks=True)["kind"] == "fallback").sum() <= 25
    check_figures(capped, frame)
    general = capped.explain(frame)["rule"].to_numpy() > 25
    assert (capped.predict(frame) == y)[general].mean() > np.bincount(
        y[general].astype(int)
    ).max() / general.sum()


def test_a_table_with_more_leaves_than_are_sought_keeps_its_rules_certain(monkeypatch):
    monkeypatch.setattr("roughcut.rules.learning.assembling._FEWEST_SOUGHT", 5)
    X, y = synthetic(1200, 12)
    frame = pd.DataFrame(X).add_prefix("x").assign(y=y)
    result = rc.reduce(frame).limit_rules(5)
    check_figures(result, frame)
    assert result.rules()["confidence"].to_list() == [1] * 5


@pytest.mark.parametrize("bad", [0, -1, 2.5, "3", True, None])
def test_a_bad_cap_is_refused(bad):
    with pytest.raises(rc.RoughcutError, match="max_rules must be a whole number"):
        rc.reduce(random_frame(1)).limit_rules(bad)


def test_rules_wait_until_asked_and_then_replace_the_table(monkeypatch):
    result = rc.reduce(random_frame(3))
    with monkeypatch.context() as patch:
        patch.delattr("roughcut.results.parts.learn_rules")
        patch.delattr("roughcut.results.parts.portray")
        str(result), result.to_dict(), result._repr_html_()
        assert result == rc.reduce(random_frame(3)) != rc.reduce(random_frame(4))
    copy = pickle.loads(pickle.dumps(result))
    assert copy.parts.training is None and copy.rules().equals(result.rules())
    with pytest.raises(rc.RoughcutError, match="fixed"):
        copy.limit_rules(1)


def test_a_planted_rule_is_found_through_noise():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(0, 10, (3000, 6)), columns=list("abcdef"))
    truth = (frame.a >= 4) & (frame.b < 6)
    result = rc.select(frame, np.where(truth ^ (rng.random(3000) < 0.05), "yes", "no"))
    [(premise, answer)] = result.rules().select("if", "then").rows()
    assert (set(premise.split(" and ")), answer) == ({"a ≥ 4", "b < 6"}, "yes")


def test_conditions_in_words():
    frame = pd.DataFrame({"v": [1, 2, 3, 4, 5, 6, None], "y": list("aabbccb")})
    assert set(rc.reduce(frame).rules()["if"]) == {"v < 3", "(3 ≤ v ≤ 4 or v is missing)", "v ≥ 5"}
    frame = pd.DataFrame({"v": ["p", "q, r", None, "s"], "y": list("aabb")})
    assert set(rc.reduce(frame).rules()["if"]) == {'v in {p, "q, r"}', "v in {s, (missing)}"}
    sizes = ["XS", "S", "M", "L", "XL"]
    result = rc.reduce(pd.DataFrame({"v": sizes, "y": list("aaabb")}), ordinal={"v": sizes})
    assert set(result.rules()["if"]) == {"v from XS to M", "v in {L, XL}"}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["mushroom", "car", "kr-vs-kp", "vote", "soybean-large", "wdbc", "zoo"])
def test_public_tables_are_reproduced(shared, name):
    frame = read_shared(shared, name)
    result = rc.reduce(frame)
    assert not result.undecided and result.coverage == 1
    assert (result.predict(frame) == frame.iloc[:, -1]).all()
    assert name != "mushroom" or len(result.rules()) <= 12
