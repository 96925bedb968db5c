import numpy as np
import pandas as pd
import pytest

import roughcut as rc
from roughcut.profiling import short_dependencies, short_keys
from tests.profiling.naive import Naive, orders


def places(rows=600):
    rng = np.random.default_rng(0)
    city = rng.integers(0, 40, rows)
    size, colour = rng.integers(0, 4, (2, rows))
    columns = {
        "id": np.arange(rows),
        "city": city,
        "city name": [f"town {code}" for code in city],
        "region": city // 5,
        "country": city // 20,
        "size": size,
        "colour": colour,
        "shelf": (size + colour) % 4,
        "planet": "Earth",
        "capital": city == 0,
    }
    return pd.DataFrame(columns)


def test_what_a_person_wants_of_the_dependencies():
    frame = places()
    short = rc.dependencies(frame).highlights()
    assert [(one.columns, one.of) for one in short.dependencies[:3]] == [
        (["region"], "country"),
        (["city"], "region"),
        (["city"], "country"),
    ]
    assert {(*one.columns, one.of) for one in short.dependencies[3:]} == {
        ("size", "colour", "shelf"),
        ("size", "shelf", "colour"),
        ("colour", "shelf", "size"),
    }
    assert short.dependencies[1].constrained == 600 - 40
    assert short.equivalent == [["city", "city name"]]
    assert (short.constant, short.nearly_constant, short.searched) == (["planet"], ["capital"], 3)
    assert short.levels == {"city": ["region", "country"]}
    assert rc.reduce(frame[["city", "region", "country", "capital"]], levels=short.levels).columns == ["city"]

    only = rc.dependencies(frame, of="country").highlights()
    assert [one.columns for one in only.dependencies] == [["region"], ["city"], ["city name"]]


@pytest.mark.parametrize("tolerance", [0, 0.02, 0.3])
@pytest.mark.parametrize(("rows", "columns", "values"), [(300, 10, 20), (20, 30, 3), (2000, 8, 3000)])
def test_independent_columns_show_no_dependency(rows, columns, values, tolerance):
    table = np.random.default_rng(0).integers(0, values, (rows, columns))
    short = rc.dependencies(table, tolerance=tolerance).highlights()
    assert (short.dependencies, short.equivalent, short.levels) == ([], [], {})


def test_the_majority_of_a_small_group_is_no_evidence():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"id": range(9000), "trio": np.arange(9000) // 3, "coin": rng.integers(0, 2, 9000)})
    stream = rc.dependencies(frame, "coin", tolerance=0.3)
    assert (["trio"], "coin") in list(stream) and stream.highlights().dependencies == []


@pytest.mark.parametrize("exceptions", [0, 1])
def test_columns_that_only_scatter_the_undecided_rows_earn_nothing(exceptions):
    rng = np.random.default_rng(0)
    days = np.where(np.arange(3000) < 2700, -1, rng.integers(0, 60, 3000))
    outcome = np.where(days < 0, "unknown", rng.choice(["failure", "success", "other"], 3000))
    outcome[:exceptions] = "other"
    duration = np.where(days < 0, rng.integers(0, 300, 3000), np.arange(3000))
    duration[0] = -1
    frame = pd.DataFrame({"id": range(3000), "days": days, "duration": duration % 1000, "outcome": outcome})
    stream = rc.dependencies(frame, "outcome")
    assert (["days", "duration"], "outcome") in list(stream)
    assert stream.highlights().dependencies == []


def test_every_dependency_shown_is_minimal():
    frame = orders(2000, spoiled=5)[0].iloc[:, :11]
    naive, short = Naive(frame, 0.01), rc.dependencies(frame, tolerance=0.01).highlights()
    assert len(short.dependencies) > 5
    for one in short.dependencies:
        assert one.broken == naive.dependency_error(one.columns, one.of) <= naive.allowed
        for spare in one.columns:
            assert naive.dependency_error({*one.columns} - {spare}, one.of) > naive.allowed


@pytest.mark.slow
def test_planted_orders(monkeypatch):
    frame, spoiled = orders(60_000)
    monkeypatch.setattr(short_keys, "WORK", 0)  # As little for each row as a long table gets.
    assert ["order", "line"] in [key.columns for key in rc.keys(frame, tolerance=0.01).highlights().keys]
    key = rc.keys(frame, tolerance=0.001).highlights().keys[0]
    assert (key.columns, key.broken) == (["order", "line"], 50)
    assert key.offending == sorted(spoiled + [row - 1 for row in spoiled])
    first = rc.dependencies(frame, tolerance=0.001).highlights().dependencies[0]
    assert (first.columns, first.of, first.offending) == (["postcode"], "region", spoiled)


def test_measurements_are_marked_and_crowd_out_no_key():
    frame = pd.DataFrame(np.random.default_rng(0).random((100, 15))).add_prefix("m")
    frame = frame.assign(shop=np.arange(100) // 10, week=[None, *range(1, 10)] * 10)
    *lucky, sound = rc.keys(frame).highlights().keys
    assert len(lucky) == 9 and all(key.measurements == key.columns for key in lucky)
    assert (sound.columns, sound.measurements, sound.missing) == (["shop", "week"], [], ["week"])
    assert list(rc.keys(frame, limit=1)) == [["shop", "week"]]


def test_a_price_that_a_file_writes_with_a_last_zero_is_a_measurement(tmp_path):
    (path := tmp_path / "prices.csv").write_text("price,code\n1.50,a.1\n2.25,a.2\n3.00,a.3\n")
    assert [key.measurements for key in rc.keys(path).highlights().keys] == [[], ["price"]]


def test_little_work_gives_true_keys_and_says_what_was_not_tried(monkeypatch):
    monkeypatch.setattr(short_keys, "WORK", 0)
    monkeypatch.setattr(short_dependencies, "WORK", 0)
    frame = pd.DataFrame(np.random.default_rng(0).integers(0, 3, (300, 40))).add_prefix("c")
    short = rc.keys(frame).highlights()
    assert short.count is None and short.lower_bound < len(short.keys[0].columns)
    for key in short.keys:
        assert list(rc.keys(frame[key.columns])) == [key.columns] and rc.check_key(frame, key.columns)
    [key] = rc.keys(frame, tolerance=0.1).highlights().keys
    assert Naive(frame[key.columns], 0.1).keys() == [key.columns] and key.broken <= 30
    assert rc.dependencies(frame).highlights().searched == 0
