import json

import pandas as pd
import pytest
from typer.testing import CliRunner

import roughcut as rc
from roughcut.cli import application
from tests.profiling.naive import orders

distributed = pytest.importorskip("distributed")
dd = pytest.importorskip("dask.dataframe")
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def client():
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with (
        distributed.LocalCluster(processes=False, protocol="tcp", **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def frame():
    frame = orders(1000, spoiled=5)[0][["weight", "order", "line", "postcode", "region", "shipped"]]
    frame = frame.assign(
        region=frame.region.mask(frame.index % 97 == 0), line=frame.line.mask(frame.index == 900)
    )
    return pd.concat([frame, frame.head(3)], ignore_index=True)


def test_checks_and_one_key_equal_memory(client, frame):
    # One part is empty, and whole numbers are floats only in the part that has a gap.
    parts = [frame[:400].astype({"line": int}), frame[:0], frame[400:]]
    spread = dd.from_map(lambda at: parts[at], range(3), meta=frame[:0], enforce_metadata=False)
    for question in (
        lambda table: rc.check_key(table, ["order", "line"]).to_dict(),
        lambda table: rc.check_key(table, ["region", "line"], k=10, tolerance=0.1).to_dict(),
        lambda table: rc.check_dependency(table, "postcode", "region").to_dict(),
        lambda table: rc.check_dependency(table, [], "region").to_dict(),
        lambda table: list(rc.keys(table, limit=1)),
        lambda table: rc.keys(table, limit=1, tolerance=0.01).describe(["weight", "line"]),
    ):
        assert question(spread) == question(frame)
    with pytest.raises(rc.RoughcutError, match="in memory"):
        rc.keys(spread)


def test_the_command_on_a_folder(client, frame, tmp_path):
    (folder := tmp_path / "parts").mkdir()
    frame[:500].to_parquet(folder / "0.parquet", index=False)
    frame[500:].to_parquet(folder / "1.parquet", index=False)
    common = ["keys", str(folder), "--scheduler", client.scheduler.address, "--json"]
    done = CliRunner().invoke(
        application(), [*common, "--check", "order,line", "-o", str(tmp_path / "bad.csv")]
    )
    expected = rc.check_key(frame, ["order", "line"])
    assert (done.exit_code, json.loads(done.stdout)) == (1, expected.to_dict())
    written = pd.read_csv(tmp_path / "bad.csv")
    assert written.order.tolist() == frame.order[expected.offending].tolist()
    [key] = json.loads(CliRunner().invoke(application(), common).stdout)["keys"]
    assert [key["columns"]] == list(rc.keys(frame, limit=1))
