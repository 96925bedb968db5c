import numpy as np
import pandas as pd
import polars as pl
import pytest

import roughcut as rc
from roughcut.enumeration import conflicts
from roughcut.profiling import breaking, differences
from tests.profiling.naive import Naive, random_table


@pytest.fixture(params=["short", "long"])
def length(request, monkeypatch):
    """Small tables take the paths of long ones: sampled pairs, checks in batches, and sampled rows."""
    if request.param == "long":
        monkeypatch.setattr(differences, "_MOST_WORDS", -1)
        monkeypatch.setattr(differences, "_FIRST_EDGES", 1)
        monkeypatch.setattr(conflicts, "_SAMPLE_PAIRS", 1)
        monkeypatch.setattr(breaking, "_FEWEST_SAMPLED", 5)
        monkeypatch.setattr(breaking, "_FOR_DEPENDENCIES", 2)


@pytest.mark.slow
@pytest.mark.parametrize("tolerance", [0, 0.05, 0.29])
def test_lists_equal_brute_force(length, tolerance):
    for seed in range(40):
        frame = random_table(seed)
        naive, largest = Naive(frame, tolerance), [None, None, 2, 0][seed % 4]
        options = {"tolerance": tolerance, "max_size": largest}
        fits = lambda names: largest is None or len(names) <= largest  # noqa: B023, E731
        keys = rc.keys(frame, **options)
        assert sorted(keys) == sorted(filter(fits, naive.keys()))
        assert (keys.complete, keys.repeats) == (True, naive.repeats)
        expected = [(names, of) for of in frame for names in naive.dependencies(of) if fits(names)]
        found = rc.dependencies(frame, **options)
        assert sorted(found) == sorted(expected)
        sizes = [len(names) for names, _ in expected]
        assert found.summary().by_size == {size: sizes.count(size) for size in sizes}


@pytest.mark.slow
@pytest.mark.parametrize("tolerance", [0, 0.1])
def test_one_key_the_cheapest_and_the_shortest_few_equal_brute_force(length, tolerance):
    for seed in range(100, 140):
        frame = random_table(seed)
        expected = Naive(frame, tolerance).keys()
        [one] = rc.keys(frame, tolerance=tolerance, limit=1)
        assert one in expected

        prices = np.random.default_rng(seed).choice([0, 0.5, 1, 2, 3.3], frame.shape[1])
        costs = dict(zip(frame, prices, strict=True)) if seed % 2 else None
        cost = lambda key: sum(costs[name] if costs else 1 for name in key)  # noqa: B023, E731
        stream = rc.keys(frame, tolerance=tolerance, shortest=True, costs=costs)
        [best] = stream
        assert best in expected and stream.optimal
        assert stream.cost == pytest.approx(cost(best)) == pytest.approx(min(map(cost, expected)))

        short = rc.keys(frame, tolerance=tolerance).highlights(3)
        assert len(short.keys) == min(3, len(expected)) and all(key.columns in expected for key in short.keys)
        assert short.lower_bound == len(short.keys[0].columns) == min(map(len, expected))
        assert short.count in (None, len(expected))


@pytest.mark.parametrize("columns", [14, 64, 70])
@pytest.mark.slow
def test_checks_in_batches_find_what_all_pairs_do(columns, monkeypatch):
    table = np.random.default_rng(0).integers(0, 3 if columns < 64 else 12, (60, columns))
    options = {"max_size": None if columns < 64 else 3}
    keys = sorted(rc.keys(table, **options))
    dependencies = sorted(rc.dependencies(table, f"x{columns - 1}", **options))
    monkeypatch.setattr(differences, "_MOST_WORDS", -1)
    monkeypatch.setattr(conflicts, "_SAMPLE_PAIRS", 1)
    assert len(keys) > 100 and sorted(rc.keys(table, **options)) == keys
    assert (
        len(dependencies) > 100
        and sorted(rc.dependencies(table, f"x{columns - 1}", **options)) == dependencies
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "keys", "dependencies"),
    [
        ("regression/abalone.csv.gz", 29, 137),
        ("keys/hepatitis.csv", 348, 8_250),
        ("keys/horse.csv", 337, 139_725),
        ("keys/flight.csv.gz", 26_652, None),
        ("tables/adult.csv.gz", 2, 66),
        ("tables/letter.csv.gz", 1, 61),
        ("tables/dermatology.csv", 95_991, None),
        ("tables/wdbc.csv", 405, None),
        ("tables/magic.csv.gz", 20, None),
    ],
)
def test_known_counts(shared, path, keys, dependencies):
    assert rc.keys(shared / path).summary().count == keys
    assert dependencies is None or rc.dependencies(shared / path).summary().count == dependencies


@pytest.mark.parametrize("tolerance", [0, 0.1])
def test_the_order_depends_on_neither_rows_nor_frame(length, tolerance):
    codes = np.random.default_rng(0).integers(0, 4, (80, 8))
    frame = pd.DataFrame(codes).add_prefix("c").astype({"c0": str, "c3": float})
    other = pl.from_pandas(frame.sample(frac=1, random_state=0))
    for function in (rc.keys, rc.dependencies):
        everything = list(function(frame, tolerance=tolerance))
        assert list(function(other, tolerance=tolerance, threads=1)) == everything
        cut = function(frame, tolerance=tolerance, limit=3)
        assert (list(cut), cut.complete) == (everything[:3], False)
    with pytest.warns(rc.RoughcutWarning, match="Time ran out"):
        assert not rc.keys(frame, time_limit=0).summary().complete


def test_a_file_is_read_raw(tmp_path):
    path = tmp_path / "codes.csv"
    path.write_text(
        "code,size,same\n" + "".join(f"{code},{size},x\n" for code, size in [("a", 1), ("A", 2), ("b", 3)])
    )
    with path.open("a") as file:
        file.writelines(f"k{row},{row if row < 60 else 'large'},x\n" for row in range(4, 61))
    assert sorted(rc.keys(path)) == [["code"], ["size"]]
    assert list(rc.dependencies(path, "same")) == [([], "same")]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda frame: rc.keys(frame, tolerance=1), "tolerance must be"),
        (lambda frame: rc.keys(frame, ignore="b_"), "Did you mean 'b'"),
        (lambda frame: rc.keys(frame, ignore=["a", "b"]), "no columns but"),
        (lambda frame: rc.keys(frame.head(0)), "no rows"),
        (lambda frame: rc.keys(frame, shortest=True, limit=2), "do not apply"),
        (lambda frame: rc.keys(frame, costs={"a": 1}), "no cost for 'b'"),
        (lambda frame: rc.dependencies(frame, "a", ignore="a"), "both of and ignore"),
        (lambda frame: rc.check_key(frame, []), "at least one"),
        (lambda frame: rc.check_key(frame, "a", k=1), "k must be"),
        (lambda frame: rc.check_dependency(frame, "a", "c"), "no column 'c'"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(rc.RoughcutError, match=message):
        call(pd.DataFrame({"a": [1, 2], "b": [3, 3]}))
