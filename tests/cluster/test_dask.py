"""The same answers on a real cluster of two worker processes."""

import json
import os
import signal
import socket
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
from scipy.special import xlogy

import roughcut as rc
from tests.splits.naive_splits import LEVELS, Checker
from tests.tables import METHODS, answer, random_frame, scales_of, synthetic, twin_of

distributed = pytest.importorskip("distributed")
dd = pytest.importorskip("dask.dataframe")

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        yield client


def set_limits(most_counts):
    from roughcut.cluster.encoding import counting

    before, counting.MOST_COUNTS = counting.MOST_COUNTS, most_counts
    return before


@pytest.fixture
def spread_thin(client, monkeypatch):
    """Small tables take the paths of huge ones: heavy blocks, shuffles, and columns too long to count."""
    from roughcut.cluster.engine import shards

    monkeypatch.setattr(shards, "_FEWEST_ROWS", 1)
    monkeypatch.setattr(shards, "FEW_BYTES", 600)
    monkeypatch.setattr("roughcut.cluster.engine.shuffling.MOST_TASKS", 24)  # Both kinds of shuffle occur.
    monkeypatch.setattr("roughcut.engine.partition._CACHED_COUNTS", 40)
    [before, _] = client.run(set_limits, 40).values()
    yield
    client.run(set_limits, before)


def in_parts(frame, edges):
    parts = [frame.iloc[a:b] for a, b in zip([0, *edges], [*edges, len(frame)], strict=True)]
    return dd.from_map(
        lambda part: parts[part], range(len(parts)), meta=frame.iloc[:0], enforce_metadata=False
    )


def everything(result):
    """Witnesses may be other rows."""
    return result.to_dict() | {"witnesses": list(result.witnesses), "scales": result.scales}


def varied(rows=300, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "row": np.arange(rows) + 7,
            "name": [f"n{row}" for row in range(rows)],
            "skewed": np.where(rng.random(rows) < 0.8, 0, rng.integers(1, 6, rows)),
            "real": np.where(rng.random(rows) < 0.1, np.nan, rng.normal(size=rows).round(2)),
            "late": np.where(np.arange(rows) < rows // 2, None, rng.choice(["u", "v"], rows)),
            "day": pd.Timestamp(2020, 1, 1) + pd.to_timedelta(rng.integers(0, 900, rows), "D"),
        }
    )
    noisy = rng.random(rows) < 0.15
    y = np.where(noisy, rng.integers(0, 3, rows), (frame.real > 0.4) + (frame.skewed > 2).astype(int))
    return frame.assign(y=np.where(rng.random(rows) < 0.05, np.nan, y))


@pytest.mark.parametrize(("method", "beta"), [METHODS[index] for index in (0, 1, 3, 5)])
def test_every_method_equals_memory(spread_thin, method, beta):
    frame, options = varied(), {"method": method, "beta": beta, "bins": 4, "scales": "ladder"}
    expected = rc.reduce(frame, **options)
    assert expected.undecided_by_binning and list(expected.set_aside) == ["row", "name"]
    result = rc.reduce(in_parts(frame, [0, 40, 40, 170]), **options)
    assert everything(result) == everything(expected)
    used = frame.dropna(subset="y")
    system = rc.DecisionSystem(frame, bins=4)
    twin = twin_of(system, used, method, beta)
    for name, pair in result.witnesses.items():
        assert twin.is_witness(
            scales_of(system, result), system.columns.index(name), used.index.get_indexer(pair)
        )


@pytest.mark.parametrize("seed", [1, 2])
def test_cuts_are_placed_in_a_long_table_as_in_memory(spread_thin, seed, monkeypatch):
    for name, value in {"WHOLE_CELLS": 0, "WHOLE_ROWS": 100, "PILOT_ROWS": 40}.items():
        monkeypatch.setattr(f"roughcut.splits.routes.{name}", value)
    frame = varied(120, seed).dropna(subset="y").reset_index(drop=True)
    frame = frame.assign(
        huge=frame.row * 7 % 41 + 2**60, size=pd.Categorical.from_codes(frame.row % 23, LEVELS, True)
    )
    frame = pd.concat([frame, frame[:9].assign(y=1.0)], ignore_index=True).drop(columns=["row", "name"])
    frame = frame[[*frame.columns.drop("y"), "y"]]
    if seed == 2:  # A rule, and not noise.
        frame["y"] = (frame.real > 0.4) + (frame.huge > 2**60 + 20).astype(int)
    options = {"effort": 0.05, "keep": ["size"] * (seed == 1)}
    result, expected = rc.reduce(in_parts(frame, [0, 40, 40, 90]), **options), rc.reduce(frame, **options)
    assert everything(result) == everything(expected)
    assert result.predict(frame).tolist() == expected.predict(frame).tolist()
    Checker(frame).check(result, options["keep"])


@pytest.mark.parametrize("options", [{"tolerance": 0.3}, {"method": "vppe", "beta": 0.6}, {"max_columns": 1}])
def test_relaxed_searches_and_updates_for_cuts_equal_memory(client, options):
    frame = varied(200).drop(columns=["row", "name"])
    start = rc.reduce(frame[:150], effort=0.1, **options)
    for more in ({"effort": 0.1, **options}, {"start": start}):
        assert everything(rc.reduce(in_parts(frame, [90]), **more)) == everything(rc.reduce(frame, **more))


def test_a_table_of_few_distinct_rows_is_folded_before_it_is_searched(client, monkeypatch):
    for name, value in {"WHOLE_CELLS": 0, "WHOLE_ROWS": 100}.items():
        monkeypatch.setattr(f"roughcut.splits.routes.{name}", value)
    frame = pd.concat([varied(60).drop(columns=["row", "name"])] * 5, ignore_index=True)
    assert everything(rc.reduce(in_parts(frame, [130]), effort=0.1)) == everything(
        rc.reduce(frame, effort=0.1)
    )


@pytest.mark.parametrize("seed", range(8))
def test_any_partitioning_of_random_tables(client, seed):
    frame = random_frame(seed, most_rows=200)
    edges = sorted(np.random.default_rng(seed).integers(0, len(frame), seed % 4))
    assert everything(rc.reduce(in_parts(frame, edges))) == everything(rc.reduce(frame))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"scales": "quantile", "bins": 6},
        {"scales": "uniform", "bins": 6},
        {"target": "real", "target_bins": 3},
    ],
)
def test_long_columns_get_the_cuts_that_they_get_in_memory(spread_thin, options):
    frame = varied(2000, seed=1).assign(
        wide=lambda own: own.row**2 % 1009, inf=lambda own: 1 / own.real.round(1)
    )
    options = {"target": "y", **options}
    spread, expected = (
        rc.DecisionSystem(in_parts(frame, [500, 1800]), **options),
        rc.DecisionSystem(frame, **options),
    )
    assert (spread.classes, spread.set_aside) == (expected.classes, expected.set_aside)
    assert [spread.ladder(name) for name in spread.columns] == [
        expected.ladder(name) for name in expected.columns
    ]


def test_measures_coarsening_tolerance_and_updates(spread_thin):
    frame = varied(200).assign(kind=lambda own: own.skewed // 2)
    options = {
        "hierarchies": {"real": [[0], [-1, 0, 1]]},
        "levels": {"skewed": "kind"},
        "bins": 2,
        "scales": "ladder",
    }
    spread, memory = (
        rc.DecisionSystem(in_parts(frame, [90]), "y", **options),
        rc.DecisionSystem(frame, "y", **options),
    )
    for name in ("dependency", "similarity", "entropy", "complementary_entropy", "vppe", "core"):
        measure = getattr(rc.measures, name)
        assert measure(spread, {"real": 1, "skewed": 2}) == measure(memory, {"real": 1, "skewed": 2})
    start = rc.reduce(memory.drop_columns("real"))
    for job in (
        lambda system: rc.coarsen(system, ["real", "skewed"], method="vppe"),
        lambda system: rc.reduce(system, tolerance=0.3),
        lambda system: rc.reduce(system.drop_columns("day"), start=start),
    ):
        assert answer(job(spread)) == answer(job(memory))


def test_no_shard_holds_most_of_a_skewed_table(spread_thin):
    X, y = synthetic(4000, 8)
    frame = pd.DataFrame(X).assign(skewed=np.where(np.arange(4000) % 10, -1, np.arange(4000)), y=y)
    table = rc.DecisionSystem(in_parts(frame, [1000, 2000, 3000]), scales="none").table.whole
    blocks = table.refine([8], keep=1)
    assert blocks.size == 4000 and blocks.local and blocks.shared
    assert max(shard.size for shard in (*blocks.local, *blocks.shared)) <= 1000


def test_a_shuffle_of_few_large_blocks_fills_its_shards_evenly(spread_thin):
    X, y = synthetic(6400, 8)
    table = rc.DecisionSystem(in_parts(pd.DataFrame(X).assign(y=y), [3000])).table.whole
    blocks = table.refine([0, 1], keep=1)
    assert sum(shard.size for shard in blocks.local) == 6400
    assert max(shard.size for shard in blocks.local) < 1.7 * table.shard_rows


@pytest.mark.parametrize("seed", range(30))
def test_the_best_gap_of_a_run_is_that_of_a_plain_scan(seed):
    from roughcut.cluster.encoding.ranges import _best_gap

    rng = np.random.default_rng(seed)
    count, rows = 2 + seed % 3, 3000
    classes = np.where(rng.random(rows) < seed % 4 / 8, np.arange(rows) > 1234, rng.integers(0, count, rows))
    new = np.append(True, rng.random(rows - 1) < (0.3, 1)[seed % 2])
    below, above = rng.integers(0, 500, (2, count)) * (seed % 5 > 0)
    lefts = below + np.vstack([np.zeros(count), np.eye(count)[classes].cumsum(axis=0)])
    bits = sum(
        xlogy(side.sum(axis=1), side.sum(axis=1)) - xlogy(side, side).sum(axis=1)
        for side in (lefts, lefts[-1] + above - lefts)
    )
    gaps = np.flatnonzero(np.append(new, True))
    assert _best_gap(new, classes, below, above) == [gaps[bits[gaps].argmin()]]


def test_a_worker_that_is_killed_changes_nothing(client, spread_thin):
    from roughcut import progress

    X, y = synthetic(600, 10)
    frame, killed = pd.DataFrame(X).assign(y=y), []

    def kill(stage, _):
        if stage == "Choosing column 3":
            killed.append(min(client.run(os.getpid).values()))
            os.kill(killed[0], signal.SIGKILL)

    with progress.listening(kill):
        result = rc.reduce(in_parts(frame, [200, 400]), scales="ladder")
    assert killed and answer(result) == answer(rc.reduce(frame, scales="ladder"))
    client.wait_for_workers(2)


def test_what_needs_memory_says_so(client):
    system = rc.DecisionSystem(in_parts(varied(60), [30]))
    for job in (
        rc.reducts,
        rc.shortest,
        rc.optimal_scales,
        rc.measures.blocks,
        lambda own: rc.reduce(own, classifier="knn"),
        lambda _: rc.evaluate(in_parts(varied(60), [30])),
        lambda _: rc.DecisionSystem(varied(60)).add_columns(in_parts(pd.DataFrame({"new": range(60)}), [30])),
    ):
        with pytest.raises(rc.RoughcutError, match="needs the table in memory"):
            job(system)


@pytest.mark.parametrize("layout", ["one CSV", "many CSV", "Parquet"])
def test_files_in_parts_read_as_one_table(client, layout, tmp_path, monkeypatch):
    from roughcut.cluster.files import dividing, parts

    frame = varied(400).assign(
        code=["7"] * 300 + ["007"] * 100,
        answer=["yes"] * 90 + ["No"] * 110 + ["Yes"] * 200,
        note=['two\nlines, "quoted"', "plain"] * 200,
    )
    whole, folder = tmp_path / "whole.csv", tmp_path / "parts"
    whole.write_text("A title\n\n" + frame.to_csv(index=False, sep=";", decimal=","))
    folder.mkdir()
    (folder / "_SUCCESS").touch()
    for number in range(11):
        piece, path = frame[40 * number : 40 * number + 40], folder / f"part.{number}"
        piece.to_parquet(path, row_group_size=25) if layout == "Parquet" else piece.to_csv(path, index=False)
    monkeypatch.setattr(dividing, "PART_BYTES", 5000)
    options = {"keep": ["code", "answer", "note"], "bins": 4}
    result = rc.reduce(parts.FileParts(str(whole if layout == "one CSV" else folder)), "y", **options)
    assert result.scales["answer"].groups == {"No": ["No"], "Yes": ["Yes"]}
    assert everything(result) == everything(rc.reduce(whole, "y", **options))


@pytest.mark.parametrize("pattern", ["", "/*/*/*.parquet"])
def test_columns_in_the_names_of_folders_are_read(client, tmp_path, pattern):
    from roughcut.cluster.files.parts import FileParts

    rows = np.arange(60)
    frame = pd.DataFrame({"year": 2020 + rows // 20, "site": np.array(["a/b", "007"])[rows // 10 % 2]})
    frame = frame.assign(a=rows % 2, y=(rows // 10 + rows % 2) % 4)
    frame.to_parquet(tmp_path / "of=all", partition_cols=["year", "site"])
    expected = rc.reduce(frame)
    assert len(expected.columns) == 3
    assert everything(rc.reduce(FileParts(f"{tmp_path}/of=all{pattern}"))) == everything(expected)


def test_a_category_that_a_worker_has_never_seen_is_reported_here(client):
    result = rc.reduce(pd.DataFrame({"a": ["p", "q"], "y": [0, 1]}))
    with pytest.warns(rc.RoughcutWarning, match="never seen before: 'r'"):
        codes = result.transform(in_parts(pd.DataFrame({"a": ["p", "r"]}), [1]), "codes").compute()
        deadline = time.monotonic() + 10
        while not client.get_events("warn") and time.monotonic() < deadline:
            time.sleep(0.01)
    assert codes.a.tolist() == [0, -1]


def test_workers_that_keep_dying_give_one_clear_error(client):
    from roughcut.cluster import tasks as cluster

    allowed, client.cluster.scheduler.allowed_failures = client.cluster.scheduler.allowed_failures, 0
    with pytest.raises(rc.RoughcutError, match="lack of memory"):
        cluster.results([cluster.task(os._exit, [], 1)])
    client.cluster.scheduler.allowed_failures = allowed
    client.wait_for_workers(2)


@pytest.mark.parametrize("dtype", ["float64", "float32", "Float64", "Int64", "string", "datetime64[us]"])
@pytest.mark.parametrize("later", [[5, 6, 7, None], [5, 6, 7, 7], [None] * 4])
def test_a_partition_with_only_missing_values_adds_no_value(client, dtype, later):
    frame = pd.DataFrame({"b": pd.Series([None] * 4 + later, dtype="Int64"), "y": list("mmmmpqqm")})
    frame = frame.astype({"b": "float64"}).astype({"b": dtype})
    for options in [{}, {"scales": "none"}] + [{"target": "b"}] * any(later):
        assert everything(rc.reduce(in_parts(frame, [4]), **options)) == everything(
            rc.reduce(frame, **options)
        )


@pytest.mark.parametrize("name", [None, "y", "a", "other"])
def test_a_series_pairs_up_by_position_under_any_name(client, name):
    frame = pd.DataFrame({"a": np.arange(40) % 3, "y": np.arange(40) // 7})
    target = (frame.a > 1).rename(name).set_axis(np.arange(40)[::-1] // 2)
    assert everything(rc.reduce(in_parts(frame, [25]), in_parts(target, [25]))) == everything(
        rc.reduce(frame, target)
    )
    for edges in ([20], [10, 25]):
        with pytest.raises(rc.RoughcutError, match="cannot be paired"):
            rc.reduce(in_parts(frame, [25]), in_parts(target, edges))


@pytest.mark.parametrize(
    "texts",
    [
        ('"1,250",p\n"7,375",q\n', '"1,5",p\n"8,25",q\n'),
        ("01/02/2024,p\n02/03/2024,q\n", "13/01/2024,p\n14/03/2024,q\n"),
        ("01/02/2024,p\n02/03/2024,q\n", "01/01/2024,p\n03/14/2024,q\n"),
        ("true,p\nfalse,q\n", "1,p\n0,q\n"),
    ],
)
def test_what_one_file_leaves_open_is_settled_by_the_others(client, tmp_path, texts):
    from roughcut.cluster.files.parts import FileParts

    (tmp_path / "parts").mkdir()
    for name, text in zip(
        ["parts/1.csv", "parts/_2.csv", "whole.csv"], [*texts, "".join(texts)], strict=True
    ):
        (tmp_path / name).write_text("a,y\n" + text * 3)
    expected = rc.reduce(rc.read_table(tmp_path / "whole.csv", header=True))
    assert everything(rc.reduce(FileParts(str(tmp_path / "parts"), header=True))) == everything(expected)


@pytest.mark.parametrize("odd", ["1.csv", "3.csv"])
def test_files_must_have_the_same_columns(client, tmp_path, odd):
    from roughcut.cluster.files.parts import FileParts

    for name in ("1.csv", "2.csv", "3.csv"):
        (tmp_path / name).write_text("a,b,y\n1,1,p\n2,1,q\n" if name == odd else "a,y\n1,p\n2,q\n")
    with pytest.raises(rc.RoughcutError, match=f"{odd} has the column 'b'"):
        FileParts(str(tmp_path))
    assert FileParts(str(tmp_path), ignore=["b"]).rows == 6


def test_an_order_holds_though_a_part_lists_only_some_of_it(client):
    sizes = pd.Categorical([*"SLSLSMLM"], [*"SML"], ordered=True)
    frame = pd.DataFrame({"size": sizes, "y": sizes > "M"})
    parts = [frame[:4].assign(size=sizes[:4].remove_unused_categories()), frame[4:]]
    spread = dd.from_map(lambda part: parts[part], range(2), meta=frame[:0], enforce_metadata=False)
    assert everything(rc.reduce(spread)) == everything(rc.reduce(frame))


def test_select_equals_memory(client):
    frame = varied(500)
    expected = rc.select(frame)
    assert len(expected.columns) == 2
    assert everything(rc.select(in_parts(frame, [0, 100, 350]))) == everything(expected)


def test_models_transforms_and_predictions(spread_thin, tmp_path, monkeypatch):
    from roughcut.cluster.engine import blocks

    frame = varied(200)
    spread = in_parts(frame, [0, 120])
    result, expected = rc.reduce(spread, bins=4), rc.reduce(frame, bins=4)
    result.save(tmp_path / "model.json")
    assert rc.load(tmp_path / "model.json").rules().equals(expected.rules())
    for output in ("labels", "codes"):
        assert result.transform(spread, output).compute().equals(expected.transform(frame, output))
    assert result.predict(spread).compute().tolist() == expected.predict(frame).tolist()
    assert np.array_equal(result.predict_proba(spread).compute(), expected.predict_proba(frame))
    assert result.explain(spread).compute().equals(expected.explain(frame))

    monkeypatch.setattr(blocks, "MOST_GATHERED", 40)
    sampled = result.limit_rules(50).parts.rules.rule_set
    assert sampled.learned_from < 1 and "certain" not in {rule.kind for rule in sampled.rules}


def test_the_command_line(client, tmp_path):
    def run(*words, status=0):
        command = [sys.executable, "-m", "roughcut", *map(str, words)]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
        return done

    frame, folder, model = varied(120).drop(columns="day"), tmp_path / "parts", tmp_path / "model.json"
    dd.from_pandas(frame, 2).to_parquet(folder, write_index=False)
    done = run("reduce", folder, "--scheduler", "local", "--threads", 1, "--json", "--save", model)
    expected = rc.reduce(frame)
    assert json.loads(done.stdout)["columns"] == expected.columns and rc.load(model).scales == expected.scales
    run(
        "predict",
        model,
        folder / "*.parquet",
        "--scheduler",
        client.scheduler.address,
        "-o",
        tmp_path / "out.parquet",
    )
    assert (
        pd.read_parquet(tmp_path / "out.parquet").prediction.tolist()
        == rc.load(model).predict(frame).tolist()
    )
    assert "--scheduler local" in run("reduce", folder, status=2).stderr
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        done = run("reduce", folder, "--scheduler", f"tcp://127.0.0.1:{silent.getsockname()[1]}", status=2)
    assert done.stderr.startswith("Error: No Dask scheduler answers")


def test_a_file_too_large_for_memory_points_to_the_scheduler(tmp_path, monkeypatch):
    from roughcut.files import limits

    monkeypatch.setattr(limits, "memory_size", lambda: 10**8)
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(2 * 10**8)
    with pytest.raises(rc.RoughcutError, match="--scheduler local"):
        rc.reduce(tmp_path / "huge.csv")
