import os
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import roughcut as rc
from tests.tables import answer, synthetic


@pytest.fixture
def mixed():
    rng = np.random.default_rng(0)

    def gappy(values):
        return [None if rng.random() < 0.1 else values[at] for at in rng.integers(0, len(values), 600)]

    return pl.DataFrame(
        {
            "whole": gappy([1, 5, 9]),
            "real": gappy([0.5, 1.25]),
            "word": gappy(["b", "a"]),
            "kind": pl.Series(gappy(["u", "v"]), dtype=pl.Categorical),
            "size": pl.Series(gappy(["S", "M", "L"]), dtype=pl.Enum(["S", "M", "L"])),
            "flag": gappy([True, False]),
            "day": gappy([date(2020, 1, 5), date(2021, 6, 1)]),
            "wait": gappy([timedelta(1), timedelta(2)]),
            "price": gappy([Decimal("1.50"), Decimal("2.00")]),
            "y": gappy(["yes", "no"]),
        }
    )


def test_every_kind_of_frame_gives_the_same_answer(mixed):
    expected = rc.reduce(mixed)
    assert len(expected.columns) == 9
    pandas = mixed.to_pandas()
    frames = [pandas, pandas.convert_dtypes(), pa.Table.from_pandas(pandas), mixed.to_arrow(), mixed.lazy()]
    for frame in [*frames, pandas.astype({"whole": object, "word": object, "day": object})]:
        result = rc.reduce(frame)
        assert answer(result) == answer(expected)
        assert (result.rows, result.unlabelled) == (600 - mixed["y"].null_count(), mixed["y"].null_count())
        for output in ("labels", "codes"):
            same = result.transform(frame, output)
            assert type(same) is (pl.DataFrame if isinstance(frame, pl.LazyFrame) else type(frame))
            assert pl.DataFrame(same).rows() == expected.transform(mixed, output).rows()


@pytest.mark.slow
def test_arrays_lists_and_sparse_matrices():
    X, y = synthetic(200, 12)
    expected = rc.reduce(X, y)
    for data in (
        X.astype(float),
        np.asfortranarray(X),
        X.tolist(),
        X.astype(object),
        sparse.csr_array(X),
        np.repeat(X, 2, 1)[:, ::2],
    ):
        assert answer(rc.reduce(data, y.tolist())) == answer(expected)
    assert answer(rc.reduce(np.column_stack([X, y]))) == answer(expected)
    kept = [int(name[1:]) for name in expected.columns]
    assert np.array_equal(expected.transform(X, "values"), X[:, kept])
    assert rc.reduce(X.astype(str), y, scales="none").columns == rc.reduce(X, y, scales="none").columns


def test_rows_pair_up_by_position_and_witnesses_are_positions():
    frame = pd.DataFrame({"a": [9, 1, 1, 2]}, index=[3, 2, 1, 0])
    result = rc.reduce(frame, pd.Series([None, "p", "p", "q"], name="kind"))
    assert (result.target, result.rows, result.score, result.witnesses) == ("kind", 3, 1, {"a": [1, 3]})
    assert result.transform(frame).index.tolist() == [3, 2, 1, 0]


def test_a_system_is_safe_from_later_changes_to_its_array():
    X = np.random.default_rng(0).random((200, 2))
    system, before = rc.DecisionSystem(X, X[:, 0] > 0.5), X.copy()
    X[:] = 0
    assert np.array_equal(system.table.original(1).data, before[:, 1])


def people(rows=40):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "name": [f"person {row}" for row in range(rows)],
            "number": rng.permutation(rows) + 100,
            "shopID": rng.integers(0, 500, rows),
            "paid": rng.integers(0, 900, rows),
            "lipid id": rng.random(rows),
            "y": rng.integers(0, 2, rows),
        }
    )


@pytest.mark.slow
def test_identifiers_are_set_aside():
    frame = people()
    frame["y"] = frame.y.mask(frame.index == 7)
    for data in (frame, pl.DataFrame(frame)):
        assert list(rc.reduce(data).set_aside) == ["name", "number", "shopID"]
    assert list(rc.reduce(frame, keep="name", categorical="number").set_aside) == ["shopID"]
    assert rc.reduce(frame, keep_identifiers=True).columns == ["name"]
    assert not rc.reduce(people(29)).set_aside
    assert not rc.reduce(frame.to_numpy()).set_aside
    with pytest.raises(rc.RoughcutError, match="'name' was set aside"):
        rc.reduce(rc.DecisionSystem(frame), keep="name")


def test_mostly_empty_notes_are_set_aside_by_the_rows_that_have_one():
    frame = people(400).assign(name=lambda own: own.name.where(own.index < 25))
    assert "name" in rc.reduce(frame).set_aside


def test_a_column_that_gives_the_target_away_is_pointed_out():
    rng = np.random.default_rng(0)
    left = rng.random(500) < 0.25
    days = pd.Series(pd.Timestamp(2024, 1, 1) + pd.to_timedelta(rng.integers(0, 300, 500), "D"))
    frame = pd.DataFrame({"age": rng.integers(18, 80, 500), "cancelled": days.where(left), "churn": left})
    result = rc.reduce(frame)
    assert result.giveaways == {"cancelled": "being missing or not decides the target for every row"}
    assert "--ignore" in str(result)
    assert not rc.reduce(frame, ignore="cancelled").giveaways


def test_a_measurement_as_target_must_be_cut():
    frame = pd.DataFrame({"a": np.arange(90) // 30 * 2, "price": np.arange(90) + 0.5})
    with pytest.raises(rc.RoughcutError, match=r"target_bins.*target_cuts.*categorical"):
        rc.reduce(frame)
    assert rc.reduce(frame, target_bins=3).classes == {"< 30": 30, "30 to < 60": 30, "≥ 60": 30}
    assert rc.reduce(frame, target_cuts=[10]).classes == {"< 10": 10, "≥ 10": 80}
    assert len(rc.reduce(frame, categorical="price").classes) == 90
    assert len(rc.reduce(np.zeros((210, 1)), np.arange(210) % 21).classes) == 21
    with pytest.raises(rc.RoughcutError, match="measurement"):
        rc.reduce(np.zeros((209, 1)), np.arange(209) % 21)


SMALL = pd.DataFrame({"height": [1, 2], "y": [0, 1]})


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ([SMALL[:0]], {}, "no rows"),
        ([np.empty((0, 3)), []], {}, "no rows"),
        ([pd.DataFrame()], {}, "no columns"),
        ([SMALL[["y"]]], {}, "no columns"),
        ([SMALL, [0, 1, 1]], {}, "2 rows, but the target has 3"),
        ([SMALL, [None, None]], {}, "has no value"),
        ([SMALL[["y", "y", "height"]]], {}, "2 columns are named 'y'"),
        ([pa.table([[1], [2]], ["a", "a"])], {}, "2 columns are named 'a'"),
        ([SMALL, "Y"], {}, "Did you mean 'y'"),
        ([SMALL, 5], {}, "no column 5"),
        ([np.arange(3), [0, 1, 0]], {}, "shape"),
        ([SMALL], {"ignore": "hieght"}, "Did you mean 'height'"),
        ([SMALL], {"keep": "y"}, "is the target"),
        ([SMALL], {"keep": "height", "ignore": "height"}, "cannot be kept"),
        ([SMALL], {"method": "vpe"}, "Did you mean 'vppe'"),
        ([SMALL], {"beta": 0.8}, "has no β"),
        ([SMALL], {"method": "vppe", "beta": 0.5}, "above 0.5"),
        ([SMALL], {"method": "vppe", "beta": float("nan")}, "above 0.5"),
        ([SMALL], {"tolerance": 1}, "tolerance"),
        ([SMALL], {"bins": 1}, "bins"),
        ([SMALL], {"threads": 0}, "threads"),
        ([SMALL], {"scale": "none"}, "Did you mean 'scales'"),
        ([SMALL], {"sample_weight": [1, -1]}, "negative"),
        ([SMALL], {"cv": 3}, "need classifier"),
        ([SMALL], {"classifier": "nkn"}, "classifier 'nkn'"),
    ],
)
def test_bad_input_gets_a_clear_error(arguments, options, message):
    with pytest.raises(rc.RoughcutError, match=message):
        rc.reduce(*arguments, **options)


@pytest.mark.slow
def test_one_system_from_eight_threads():
    X, y = synthetic(40_000, 14)
    methods = ["adas", "vppe", "entropy", "positive-region"] * 2
    expected = [answer(rc.reduce(X, y, method=method, effort=0)) for method in methods[:4]] * 2
    system = rc.DecisionSystem(X, y)
    with ThreadPoolExecutor(8) as pool:
        results = pool.map(lambda method: rc.reduce(system, method=method, effort=0), methods)
        assert list(map(answer, results)) == expected


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_fit_in_a_forked_child():
    from roughcut.estimators import ReductSelector

    X, y = synthetic(60_000, 20)
    expected = answer(rc.reduce(X, y, threads=2))
    if not (child := os.fork()):
        try:
            os._exit(int(answer(ReductSelector(n_jobs=2).fit(X, y).result_) != expected))
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0


def text_table(seed):
    rng = np.random.default_rng(seed)
    rows = int(rng.integers(1, 1500))
    words = np.array([None, "", "a\0b", "a\0c", *(f"w{number}" for number in range(600))], object)
    columns = {
        f"c{column}": rng.permutation(words)[rng.integers(0, rng.choice([1, 3, 30, 290, 600]), rows)]
        for column in range(6)
    }
    columns["c0"] = words[rng.integers(0, 4, rows)]
    frame = pd.DataFrame(columns | {"none": [None] * rows}, dtype=object)
    return frame, np.where((rng.random(rows) < seed % 2 / 5) & (np.arange(rows) > 0), np.nan, frame.index % 3)


TEXT_FORMS = {
    "objects": lambda frame: frame,
    "objects of several kinds": lambda frame: frame.assign(one=1, true=True).astype(object),
    "strings": lambda frame: frame.astype("string[python]"),
    "arrow strings": lambda frame: frame.astype("string[pyarrow]"),
    "categories": lambda frame: frame.astype("category"),
    "categories of numbers": lambda frame: frame.map(lambda cell: len(cell or "")).astype("category"),
    "truths": lambda frame: frame.isna(),
    "array": lambda frame: frame.to_numpy(),
    "array of truths": lambda frame: frame.isna().to_numpy(),
    "polars": lambda frame: pl.DataFrame(frame.to_dict("list"), dict.fromkeys(frame, pl.String)),
    "polars categories": lambda frame: TEXT_FORMS["polars"](frame).cast(pl.Categorical),
}


@pytest.mark.parametrize("form", TEXT_FORMS)
@pytest.mark.parametrize("seed", range(6))
def test_text_columns_read_together_equal_those_read_one_by_one(form, seed, monkeypatch):
    frame, y = text_table(seed)

    def encoded():
        state = rc.DecisionSystem(TEXT_FORMS[form](frame), y, keep_identifiers=seed > 3).table
        columns = range(len(state.catalog.names))
        return state.set_aside, [(repr(state.catalog.ladder(at)), state.codes(at).tolist()) for at in columns]

    together = encoded()
    monkeypatch.setattr("roughcut.table.encoder._STACKED_CELLS", 1)
    assert together == encoded()


@pytest.mark.parametrize("form", ["objects", "strings", "arrow strings", "array", "polars"])
@pytest.mark.parametrize("copies", [1, 2])
def test_texts_that_differ_only_after_a_nul_stay_apart(form, copies):
    frame = pd.DataFrame({f"c{copy}": ["a\0b", "a\0c"] for copy in range(copies)}, dtype=object)
    assert rc.reduce(TEXT_FORMS[form](frame), [0, 1]).score == 1


@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("bins", [2, 127, 128, 300])
def test_codes_come_back_as_int32_however_few_the_bins(form, bins):
    table = form(np.append(np.arange(bins), np.nan)[:, np.newaxis])
    result = rc.reduce(table, np.arange(bins + 1) % 2, bins=512, keep_identifiers=True)
    codes = np.asarray(result.transform(table, "codes"))
    assert codes.dtype == np.int32 and codes[:, 0].tolist() == list(range(bins + 1))


@pytest.mark.parametrize("dtype", ["string", "category", "Int64"])
@pytest.mark.parametrize("form", [lambda series: series.array, pd.Index])
def test_a_pandas_array_can_be_the_target(dtype, form):
    result = rc.reduce({"a": [1, 2, 3]}, form(pd.Series([0, 0, 1]).astype(dtype)))
    assert (result.target, result.classes) == ("y", {"0": 2, "1": 1})


def test_a_label_of_a_multi_index_can_name_the_target():
    frame = pd.DataFrame([[0, 1], [1, 2]], columns=pd.MultiIndex.from_tuples([("a", 1), ("b", 2)]))
    assert rc.reduce(frame, ("a", 1)).columns == ["('b', 2)"]


@pytest.mark.slow
@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "dok", "lil", "dia", "bsr"])
def test_every_sparse_layout_is_a_table(layout):
    X, y = synthetic(30, 9)
    assert answer(rc.reduce(sparse.csr_array(X).asformat(layout), y)) == answer(rc.reduce(X, y))


@pytest.mark.parametrize("ordered", [False, True])
def test_arrow_dictionaries_of_any_values_are_categories(ordered):
    frame = pd.DataFrame({"a": pd.Categorical([4, 2, 3, None, 1] * 4, [4, 3, 2, 1], ordered)})
    frame = frame.assign(b=pd.cut(np.arange(20), 2), y=[0, 1, 0, 1, None] * 2 + [1, 1, 1, 0, 0] * 2)
    arrow, expected = rc.reduce(pa.Table.from_pandas(frame)), rc.reduce(frame)
    assert (arrow.columns, arrow.scales["a"], arrow.score) == (expected.columns, expected.scales["a"], 1)
