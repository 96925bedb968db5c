"""`reduce` on fixed scales. The default, which places its own cuts, is tested under tests/splits."""

import json

import numpy as np
import pandas as pd
import pytest

import roughcut as rc
from tests.tables import METHODS, answer, positions, random_frame, read_shared, scales_of, twin_of

KNOWN_AS = {
    "adas": {},
    "entropy": {"method": "entropy"},
    "vppe, beta 0.6": {"method": "vppe", "beta": 0.6},
    "positive-region, beta 1": {"method": "positive-region", "beta": 1},
}


def cases(method, beta, seeds):
    for seed in seeds:
        frame = random_frame(seed)
        system = rc.DecisionSystem(frame, "y", keep_identifiers=True, scales="ladder")
        twin = twin_of(system, frame, method, beta)
        if twin.degenerate:
            with pytest.raises(rc.RoughcutError, match="β"):
                rc.reduce(system, method=method, beta=beta)
        else:
            yield system, twin


def test_known_answers(shared):
    for name, known in json.loads((shared / "known-answers.json").read_text()).items():
        system = rc.DecisionSystem(read_shared(shared, name), scales="none")
        assert system.rows == known["rows"]
        assert rc.measures.dependency(system) == pytest.approx(known["dependency"])
        assert rc.measures.similarity(system) == pytest.approx(known["similarity"])
        for entry, options in KNOWN_AS.items():
            result = rc.reduce(system, **options)
            assert {"core": result.core, "order": result.order, "columns": result.columns} == known[entry], (
                name
            )


@pytest.mark.slow
@pytest.mark.parametrize(("method", "beta"), METHODS)
def test_equals_the_naive_twin(method, beta):
    for system, twin in cases(method, beta, range(120)):
        result = rc.reduce(system, method=method, beta=beta)
        order = twin.forward()
        columns = twin.prune(order, twin.sufficient)
        scales = twin.coarsen(columns, twin.sufficient)
        assert positions(system, result.core) == twin.core()
        assert positions(system, result.order) == order
        assert list(scales_of(system, result).items()) == list(scales.items())
        assert result.exact and result.minimal and twin.is_optimal_reduct(scales)
        assert result.score == result.full_score == pytest.approx(float(twin.score(twin.finest())), abs=1e-12)
        for name, column in zip(result.columns, columns, strict=True):
            assert twin.is_witness(scales, column, result.witnesses[name])
        prefixes = [dict(list(scales.items())[: length + 1]) for length in range(len(scales))]
        assert result.steps == pytest.approx([float(twin.score(prefix)) for prefix in prefixes], abs=1e-12)


@pytest.mark.slow
@pytest.mark.parametrize(("method", "beta"), METHODS)
@pytest.mark.parametrize("tolerance", [0.1, 0.5])
def test_tolerance_equals_the_naive_twin(method, beta, tolerance):
    for system, twin in cases(method, beta, range(200, 250)):
        result = rc.reduce(system, method=method, beta=beta, tolerance=tolerance)
        order, enough = twin.forward(tolerance=tolerance), twin.within(tolerance)
        scales = twin.coarsen(twin.prune(order, enough), enough)
        assert positions(system, result.order) == order
        assert scales_of(system, result) == scales
        assert positions(system, result.core) == twin.core()
        assert result.exact == twin.sufficient(scales)
        assert result.score == pytest.approx(float(twin.score(scales)), abs=1e-12)


@pytest.mark.slow
@pytest.mark.parametrize(("method", "beta"), METHODS)
def test_without_pruning_and_with_kept_columns(method, beta):
    for system, twin in cases(method, beta, range(300, 340)):
        unpruned = rc.reduce(system, method=method, beta=beta, prune=False)
        order = twin.forward()
        assert scales_of(system, unpruned) == twin.coarsen(order, twin.sufficient)
        assert unpruned.minimal == (twin.prune(order, twin.sufficient) == order)

        last = len(system.columns) - 1
        kept = rc.reduce(system, method=method, beta=beta, keep=system.columns[last])
        columns = twin.prune(twin.forward([last]), twin.sufficient, keep=[last])
        assert scales_of(system, kept) == twin.coarsen(columns, twin.sufficient)
        assert kept.minimal == (last in twin.core(columns))


@pytest.mark.slow
@pytest.mark.parametrize(("method", "beta"), METHODS)
def test_coarsen_keeps_the_value_of_any_columns(method, beta):
    for system, twin in cases(method, beta, range(400, 470)):
        names = system.columns[::-2]
        result = rc.coarsen(system, names, method=method, beta=beta)
        columns = positions(system, names)
        assert scales_of(system, result) == twin.coarsen(columns, twin.keeps_value_of(columns))
        assert result.exact == twin.sufficient(twin.finest(columns))
        assert result.score == pytest.approx(float(twin.score(twin.finest(columns))), abs=1e-12)


@pytest.mark.slow
@pytest.mark.parametrize(("method", "beta"), METHODS)
def test_row_order_threads_and_weights_change_nothing(method, beta, tiny_tasks):
    options = {"method": method, "beta": beta, "keep_identifiers": True, "scales": "ladder"}
    frames = {seed: random_frame(seed, most_rows=400) for seed in range(500, 525)}
    usable = {
        seed: frame
        for seed, frame in frames.items()
        if not twin_of(rc.DecisionSystem(frame, "y", keep_identifiers=True), frame, method, beta).degenerate
    }
    assert len(usable) >= 15
    for seed, frame in usable.items():
        expected = answer(rc.reduce(frame, "y", threads=1, **options))
        assert (
            answer(rc.reduce(frame.sample(frac=1, random_state=seed), "y", threads=2, **options)) == expected
        )
        folded = frame.value_counts(dropna=False).reset_index()
        assert answer(rc.reduce(folded, "y", sample_weight=folded.pop("count"), **options)) == expected


def test_coarsen_takes_a_mapping_only_if_its_scales_are_the_finest():
    system = rc.DecisionSystem(pd.DataFrame({"a": range(8), "y": [0, 0, 1, 1, 1, 1, 1, 1]}))
    assert rc.coarsen(system, {"a": len(system.ladder("a"))}).scales["a"].cuts == [2]
    with pytest.raises(rc.RoughcutError, match="finest scale"):
        rc.coarsen(system, {"a": 1})


def test_columns_with_no_gain_alone_are_not_discarded():
    X = np.array([[0, 0, 0, 0], [0, 0, 1, 1], [1, 1, 0, 0], [1, 1, 1, 1]])
    result = rc.reduce(X, [0, 1, 1, 0], scales="none")
    assert (result.core, result.columns, result.score) == ([], ["x0", "x2"], 1)


def test_adas_prunes_a_spare_column():
    X = np.array([[1, 1, 0, 1, 0], [1, 0, 1, 0, 1], [1, 0, 0, 0, 0], [0, 0, 0, 0, 0]])
    result = rc.reduce(X, [0, 0, 1, 1], scales="none")
    assert (result.order, result.columns) == (["x0", "x1", "x2"], ["x1", "x2"])
    assert not rc.reduce(X, [0, 0, 1, 1], prune=False).minimal


def test_vppe_prunes_a_spare_column():
    result = rc.reduce(
        np.array([[0, 1, 0], [1, 0, 1], [0, 1, 1], [1, 1, 1]]), [0, 0, 1, 1], method="vppe", scales="none"
    )
    assert (result.order, result.columns) == (["x0", "x1", "x2"], ["x1", "x2"])


def test_vppe_says_what_it_left_out_and_positive_region_keeps_it_apart():
    frame = pd.DataFrame({"a": [0, 1, 0, 0], "b": [0, 0, 1, 1], "y": ["p", "q", "p", "r"]})
    vppe = rc.reduce(frame, method="vppe")
    assert (vppe.columns, vppe.left_out, vppe.lost_classes) == (["a"], 2, ["r"])
    assert rc.reduce(frame, method="positive-region", scales="none").columns == ["b", "a"]


@pytest.mark.parametrize(
    ("agreeing", "of", "beta"), [(4, 5, 0.8), (7, 10, 0.7), (2, 3, 2 / 3), (11, 20, 0.55)]
)
def test_shares_are_compared_with_beta_exactly(agreeing, of, beta):
    frame = pd.DataFrame({"a": [0] * of + [1], "y": [0] * agreeing + [1] * (of - agreeing + 1)})
    assert rc.reduce(frame, method="vppe", beta=beta).left_out == 0
    with pytest.raises(rc.RoughcutError, match=r"β = .* '0'"):
        rc.reduce(frame, method="vppe", beta=beta + 1e-12)


@pytest.mark.parametrize("seed", range(20))
def test_two_thresholds_come_back_as_two_bins_each(seed):
    frame = pd.DataFrame(np.random.default_rng(seed).random((2000, 10)), columns=list("abcdefghij"))
    result = rc.reduce(frame, (frame.a > 0.37) & (frame.b < 0.62), scales="ladder")
    assert sorted(result.columns) == ["a", "b"]
    assert result.scales["a"].cuts == [pytest.approx(0.37, abs=0.005)]
    assert result.scales["b"].cuts == [pytest.approx(0.62, abs=0.005)]


def test_a_target_of_one_class_needs_no_column():
    for method in ("adas", "vppe", "positive-region", "entropy"):
        result = rc.reduce(pd.DataFrame({"a": [1, 2, 3], "y": "same"}), method=method)
        assert (result.columns, result.exact) == ([], True)
        assert "only one class" in str(result)


@pytest.mark.parametrize(("method", "beta"), METHODS)
@pytest.mark.parametrize("seed", range(5))
def test_one_record_a_block_gives_the_answer_that_all_give(method, beta, seed, monkeypatch):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, [4, 4, 3, 2, 4], (1200, 5))
    y = (X[:, 0] // 2 + (X[:, 1] > 0) * X[:, 2] + (X[:, 3] * X[:, 0] == 3) * rng.integers(0, 2, 1200)) % 3
    frame = pd.DataFrame(X).rename(columns=str).assign(y=y)
    system = rc.DecisionSystem(frame, scales="ladder")
    monkeypatch.setattr("roughcut.engine.blocks._FEW_RECORDS", 10**6)
    expected = rc.reduce(frame, method=method, beta=beta, scales="ladder")
    monkeypatch.setattr("roughcut.engine.blocks._FEW_RECORDS", -(10**6))
    result = rc.reduce(system, method=method, beta=beta)
    assert answer(result) == answer(expected)
    twin = twin_of(system, frame, method, beta)
    for name, pair in result.witnesses.items():
        assert twin.is_witness(scales_of(system, result), system.columns.index(name), pair)
