import json

import polars as pl
import pytest
from typer.testing import CliRunner

from roughcut.cli import application


def run(*arguments, status=0):
    done = CliRunner().invoke(application(), list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done


def document(*arguments, status=0):
    return json.loads(run(*arguments, "--json", status=status).stdout)


@pytest.fixture
def table(tmp_path):
    rows = [
        f"{row // 4},{row % 4},{row % 5},{'=odd' if row == 7 else 'ab'[row % 5 % 2]}\n" for row in range(60)
    ]
    path = tmp_path / "orders.csv"
    path.write_text("".join(["order,row,zip,region\n", *rows, rows[0]]))
    return path


def test_keys(table, tmp_path):
    assert "order, row" in (text := run("keys", table).stdout) and "1 of 61 rows repeats" in text
    for mode in ([], ["--all"]):
        keys = document("keys", table, *mode)["keys"]
        assert sorted(key["columns"] for key in keys) == [["order", "row"], ["order", "zip"]]
    assert "2 minimal keys in all" in run("keys", table, "--count").stdout
    assert "there may be more" in run("keys", table, "--limit", 1).stdout
    assert document("keys", table, "--max-size", 1, "--count")["count"] == 0
    assert "2 columns: proven" in run("keys", table, "--shortest").stdout
    (costs := tmp_path / "costs.csv").write_text("order,1\nrow,5\nzip,2\nregion,1\n")
    cheapest = document("keys", table, "--costs", costs)
    assert (cheapest["keys"][0]["columns"], cheapest["cost"], cheapest["optimal"]) == (
        ["order", "zip"],
        3,
        True,
    )


def test_dependencies(table):
    assert "zip → region" not in run("dependencies", table).stdout
    for mode in ([], ["--all"]):
        text = run("dependencies", table, "--tolerance", 0.02, "--of", "region", *mode).stdout
        assert "zip → region" in text and "but for 1 row: see 7" in text
    listed = document("dependencies", table, "--all", "--of", "row")
    assert listed["dependencies"] == [{"columns": ["order", "zip"], "of": "row"}] and listed["complete"]


def test_a_check_sets_the_status_and_writes_the_rows(table, tmp_path):
    out = tmp_path / "bad.csv"
    assert "is not a key" in run("keys", table, "--check", "order,row", "-o", out, status=1).stdout
    assert pl.read_csv(out).select("row_", "order").rows() == [(0, 0), (60, 0)]
    assert document("keys", table, "--check", "order,row", "--tolerance", 0.02)["broken"] == 1
    run("dependencies", table, "--check", "zip->region", "-o", out, status=1)
    assert pl.read_csv(out).rows() == [(7, 1, 3, 2, "'=odd")]
    run("keys", table, "--check", "order, row -> zip", "-o", out)
    assert pl.read_csv(out).is_empty()
    assert "are 12-anonymous" in run("keys", table, "--check", "zip", "--k", 12).stdout
    assert document("keys", table, "--check", "zip", "--k", 13, status=1)["below_k"] == 48


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("keys -o bad.csv", "needs --check"),
        ("keys --k 3", "needs --check"),
        ("keys --check zip --limit 2", "do not apply"),
        ("keys --check zip -o TABLE", "orders.csv"),
        ("keys --shortest --count", "only --time-limit"),
        ("keys --all --scheduler local", "in memory"),
        ("dependencies --check zip", "Quote it"),
        ("dependencies --check zip->row,order", "one column after"),
        ("dependencies --of zap", "Did you mean 'zip'"),
    ],
)
def test_bad_options(table, arguments, message):
    command, *options = (table if word == "TABLE" else word for word in arguments.split())
    before = table.read_bytes()
    assert message in run(command, table, *options, status=2).stderr
    assert table.read_bytes() == before
