from datetime import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import roughcut as rc
from roughcut.rules import matching as rule_matching
from roughcut.rules.learning.editing import Editor, Stakes
from roughcut.rules.slots import Slots
from tests.rules.naive_rules import first_rules, shuffled_cells
from tests.tables import random_frame, synthetic

pytestmark = pytest.mark.filterwarnings("ignore::roughcut.RoughcutWarning")


def random_rules(seed, count):
    """Slots, rules, rows of codes, and whether each row meets each rule."""
    rng = np.random.default_rng(seed)
    sizes = rng.choice([2, 3, 5, 90, 300], rng.integers(2, 7))
    slots, codes = (
        Slots.of(sizes, np.zeros(len(sizes), bool), sizes, 0),
        rng.integers(-1, sizes, (300, len(sizes))),
    )
    rules, met = [], np.ones((count + 1, len(codes)), bool)
    for place in range(count):
        allowed = []
        for column in np.flatnonzero(rng.random(len(sizes)) < 0.9):
            own = np.unique(rng.integers(0, sizes[column], sizes[column] // 2))
            allowed += (own + slots.starts[column]).tolist()
            met[place] &= np.isin(codes[:, column], own)
        rules.append(np.array(allowed, np.int64))
    return slots, [*rules, np.empty(0, np.int64)], codes, met


@pytest.mark.slow
@pytest.mark.parametrize("count", [0, 5, 63, 64, 700])
@pytest.mark.parametrize("seed", range(5))
def test_the_matcher_and_the_index_agree_with_plain_loops(monkeypatch, seed, count):
    monkeypatch.setattr(rule_matching, "_ROWS_A_TASK", 70)
    slots, rules, codes, met = random_rules(seed, count)
    matcher, rng = rule_matching.Matcher(slots, rules), np.random.default_rng(seed)
    assert matcher.first(list(codes.T), len(codes)).tolist() == met.argmax(axis=0).tolist()
    classes, weights, answers = *rng.integers(1, 4, (2, len(codes))), rng.integers(1, 4, len(rules))
    right = answers[:, np.newaxis] == classes
    expected = np.column_stack([(met & ~right) @ weights, (met & right) @ weights])
    assert np.array_equal(matcher.tally(list(codes.T), classes, weights, answers), expected)
    seen = (codes >= 0).all(axis=1)  # Rules are edited on training rows, which have no unseen value.
    editor = Editor(slots, (codes[seen] + slots.starts).astype(np.int32))
    for rule, own in zip(rules[:20], met, strict=False):
        assert editor.matches(rule).tolist() == np.flatnonzero(own[seen]).tolist()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(8))
def test_no_edit_of_one_column_improves_an_improved_rule(seed):
    slots, rules, codes, _ = random_rules(seed, 6)
    cells, rng = (codes.clip(0) + slots.starts).astype(np.int32), np.random.default_rng(seed)
    worth, free = rng.normal(size=len(cells)), np.zeros(len(slots.sizes))
    stakes = Stakes(np.zeros(len(cells), np.int64), np.ones(1), worth, np.zeros(len(cells)))
    for rule in filter(len, rules):
        rule = Editor(slots, cells).improved(rule, stakes, free, 0.0)
        passes = np.isin(cells, rule) | ~np.isin(np.arange(len(slots.sizes)), slots.columns[rule])
        for column in range(len(slots.sizes)):
            near = np.delete(passes, column, axis=1).all(axis=1)
            best = np.bincount(cells[near, column], worth[near]).clip(0).sum()
            assert best == 0 or best <= worth[passes.all(axis=1)].sum() + 1e-3


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(25))
def test_new_rows_get_their_first_rule_from_any_frame_and_from_a_saved_model(seed, tmp_path):
    frame = random_frame(seed, most_rows=200)
    result, new = (rc.reduce, rc.select)[seed % 2](frame), shuffled_cells(frame, seed)
    places = first_rules(result, new)
    expected = [result.class_values[result.parts.rules.rule_set.rules[place].then] for place in places]
    result.save(tmp_path / "model.json")
    loaded = rc.load(tmp_path / "model.json")
    for data in (new, new[new.columns[::-1]], pl.from_pandas(new), pa.Table.from_pandas(new)):
        assert loaded.predict(data).tolist() == result.predict(data).tolist() == expected
    shares, why = loaded.predict_proba(new), loaded.explain(new)
    assert np.array_equal(shares, result.predict_proba(new)) and np.allclose(shares.sum(axis=1), 1)
    assert (why["rule"] - 1).tolist() == places and why["prediction"].tolist() == expected
    assert np.allclose(why["probability"], shares.max(axis=1))
    assert (loaded.to_sql(), loaded.to_html()) == (result.to_sql(), result.to_html())


@pytest.mark.parametrize(
    ("classes", "kind"),
    [
        ([3, 7], "i"),
        ([0.5, 2], "f"),
        ([False, True], "b"),
        (["007", "x"], "O"),
        ([1, "one"], "O"),
        ([datetime(2020, 1, 1), datetime(2021, 1, 1, 12)], "M"),
    ],
)
def test_classes_keep_their_types(classes, kind, tmp_path):
    X = np.array([[0], [1]])
    rc.reduce(X, classes).save(tmp_path / "model.json")
    result = rc.load(tmp_path / "model.json")
    assert result.predict(X).dtype.kind == kind
    assert result.predict(X).tolist() == result.class_values.tolist() == classes
    assert len(result.rules()) == len(result.explain(pl.DataFrame({"x0": [0, 1]}))) == 2


def test_an_unseen_category_is_reported_and_meets_only_rules_that_do_not_ask():
    frame = pd.DataFrame({"a": list("ppqqqq"), "b": list("uvuuvv"), "y": list("wxzzxx")})
    result = rc.reduce(frame)
    with pytest.warns(rc.RoughcutWarning, match="never seen before: 'new'"):
        why = result.explain(pd.DataFrame({"a": ["new", "new"], "b": ["v", "new"]}))
    assert why["because"].tolist() == ["if b = v then x", "otherwise x"]


@pytest.mark.slow
@pytest.mark.parametrize("dtype", [np.uint8, float, object])
def test_a_large_array_gives_the_same_whether_it_lies_by_row_or_by_column(dtype):
    X, y = synthetic(60_000, 12)
    result = rc.reduce(X[:500].astype(dtype), y[:500])
    by_row, by_column = (np.array(X, dtype, order=order) for order in "CF")
    assert np.array_equal(result.transform(by_row, "codes"), result.transform(by_column, "codes"))


def test_no_columns_no_rows_and_a_lacking_column():
    frame = pd.DataFrame({"a": [1, 2, 3], "y": ["k"] * 3})
    result = rc.reduce(frame)
    assert result.predict(frame).tolist() == ["k"] * 3 and result.rules().is_empty()
    result = rc.reduce(frame.assign(y=list("kkm")))
    assert result.predict(frame[:0]).shape == (0,) and result.predict_proba(frame[:0]).shape == (0, 2)
    assert len(result.explain(frame[:0])) == 0
    with pytest.raises(rc.RoughcutError, match="lacks 'a'"):
        result.predict(frame[["y"]])
