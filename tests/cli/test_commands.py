import json
import signal
import subprocess
import sys
from pathlib import Path

import openpyxl
import polars as pl
import pytest
from typer.testing import CliRunner

import roughcut as rc
from roughcut.cli import application
from tests.tables import synthetic

WINE = Path(__file__).parents[2] / "examples" / "wine.csv"


def run(*arguments, status=0, **options):
    done = CliRunner().invoke(application(), list(map(str, arguments)), catch_exceptions=False, **options)
    assert done.exit_code == status, done.output
    return done


def document(*arguments, **options):
    return json.loads(run(*arguments, "--json", **options).stdout)


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("code,age,twin,y\n007,20,20,p\n007,60,60,q\n=1+1,20,20,q\n8,60,60,p\n")
    return path


def test_the_answer_in_words():
    done = run("reduce", WINE)
    assert done.stdout.startswith("3 of 13 columns, with 6 splits, decide 'cultivar' in all 178 rows.")
    assert " | ≥ " in done.stdout and "class_1 (71)" in done.stdout and "alone in their block" in done.stdout
    assert "accura" not in done.stdout.lower()
    assert "wine.csv: 178 rows × 14 columns" in done.stderr


def test_json_has_what_the_function_returns():
    printed = document("reduce", WINE, "--method", "vppe", "--beta", 0.9, "--bins", 8, "--ignore", "alcohol")
    result = rc.reduce(WINE, method="vppe", beta=0.9, bins=8, ignore="alcohol")
    assert printed == result.to_dict()
    for key in (
        "rows",
        "target",
        "method",
        "columns",
        "order",
        "core",
        "score",
        "full_score",
        "witnesses",
        "exact",
        "minimal",
        "set_aside",
    ):
        assert printed[key] == getattr(result, key)
    name = result.columns[0]
    assert printed["scales"][name] == {
        key: getattr(result.scales[name], key) for key in ("scale", "of", "cuts", "witnesses")
    }


@pytest.mark.slow
def test_a_headerless_file_from_standard_input_with_its_target_first(shared):
    text = (shared / "as-published" / "agaricus-lepiota.data").read_text()
    mushroom = rc.read_table(shared / "tables" / "mushroom.csv")
    expected = [f"x{mushroom.columns.index(name) + 1}" for name in rc.reduce(mushroom).columns]
    assert document("reduce", "-", "--target", 0, input=text)["columns"] == expected
    vote = [
        document("reduce", shared / name)["columns"] for name in ("as-published/vote.arff", "tables/vote.csv")
    ]
    assert vote[0] == vote[1]


def test_a_file_declares_its_target_and_what_to_ignore(shared):
    result = document("reduce", shared / "as-published" / "zoo.tab", "--keep-identifiers")
    assert result["target"] == "type" and "name" not in result["columns"] + result["dropped"]


def test_digits_that_later_grow_or_get_a_leading_zero(tmp_path):
    rows = [f"{row % 2},{row % 3},{row % 2}" for row in range(1000)]
    (tmp_path / "t.csv").write_text("\n".join(["a,b,y", *rows, "700,007,2"]))
    scales = document("reduce", tmp_path / "t.csv", "--keep", "a", "--keep", "b", "--scales", "none")[
        "scales"
    ]
    assert (scales["a"]["groups"]["700"], scales["b"]["groups"]["007"]) == ([700], ["007"])


def test_options_that_name_columns(tmp_path):
    (tmp_path / "t.csv").write_text(
        "size,city,land,age,y\nS,Lyon,F,3,1\nM,Bonn,D,4,2\nL,Köln,D,5,9\n", encoding="utf-8"
    )
    (tmp_path / "age.csv").write_text("3;young;*\n4;young;*\n5;old;*\n")
    options = [
        "--ordinal",
        "size=S,M,L",
        "--levels",
        "city=land",
        "--hierarchy",
        f"age={tmp_path / 'age.csv'}",
    ]
    keep = [word for name in ("size", "city", "age") for word in ("--keep", name)]
    result = document("reduce", tmp_path / "t.csv", *options, *keep, "--target-cuts", "5")
    assert result["classes"] == {"< 5": 2, "≥ 5": 1}
    assert result["scales"]["city"]["groups"] == {"D": ["Bonn", "Köln"], "F": ["Lyon"]}
    assert result["scales"]["age"]["groups"] == {"young": [3, 4], "old": [5]}


def test_apply_reads_with_the_models_types_and_writes_text_as_text(table, tmp_path):
    model, new = tmp_path / "model.json", tmp_path / "new.csv"
    run("reduce", table, "--scales", "ladder", "--save", model)
    new.write_text("age,code\n99,8\n1,7\n")
    done = run("apply", model, new)
    assert done.stdout.splitlines() == ["code,age", "8,≥ 40", "(unseen),< 40"]
    assert "never seen before: '7'" in done.stderr
    run("apply", model, table, "-o", tmp_path / "out.xlsx")
    cells = [row[0] for row in openpyxl.load_workbook(tmp_path / "out.xlsx").active.iter_rows(min_row=2)]
    assert [(cell.value, cell.data_type) for cell in cells[1:3]] == [("007", "s"), ("=1+1", "s")]
    run("apply", model, table, "-o", tmp_path / "out.parquet", "--output", "codes")
    assert pl.read_parquet(tmp_path / "out.parquet")["age"].to_list() == [0, 1, 0, 1]


def test_update_says_what_changed_and_writes_only_where_told(table, tmp_path):
    model = tmp_path / "model.json"
    run("reduce", table, "--save", model, "--method", "entropy")
    before = model.read_bytes()
    table.write_text(table.read_text() + "007,20,60,q\n")
    text = run("update", model, table).stdout
    assert "Columns in" in text and "Columns out" in text and model.read_bytes() == before
    run("update", model, table, "--save", model)
    assert (rc.load(model).columns, rc.load(model).method) == (["code", "twin"], "entropy")


def test_reducts_and_scales(table, tmp_path):
    listed = document("reducts", table)
    assert (listed["reducts"], listed["count"], listed["complete"]) == (
        [["code", "age"], ["code", "twin"]],
        2,
        True,
    )
    assert "reducts" not in document("reducts", table, "--count")
    assert "there may be more" in run("reducts", table, "--limit", 1).stdout
    (tmp_path / "costs.csv").write_text("test;price\ncode;0\nage;5\ntwin;1,5\n")
    cheapest = document("reducts", table, "--costs", tmp_path / "costs.csv")
    assert [cheapest[key] for key in ("columns", "cost", "optimal", "lower_bound")] == [
        ["code", "twin"],
        1.5,
        True,
        1.5,
    ]
    assert document("scales", table, "--columns", "age,code") == {
        "combinations": [{"age": 1, "code": 1}],
        "count": 1,
        "complete": True,
    }


def test_bad_input_is_one_message_and_inputs_are_never_written_over(table, tmp_path):
    before = table.read_bytes()
    run("reduce", table, "--save", tmp_path / "model.json")
    for arguments, message in [
        (["reduce", tmp_path / "absent.csv"], "absent.csv"),
        (["reduce", table, "--target", "ag"], "Did you mean 'age'"),
        (["reduce", table, "--ordinal", "age"], "COL=LOW,MID,HIGH"),
        (["reduce", table, "--save", table], "never written over"),
        (["reduce", table, "--save", tmp_path / "no" / "model.json"], "folder does not exist"),
        (["apply", tmp_path / "model.json", table, "-o", table], "never written over"),
        (["update", table, table], "not a roughcut model"),
        (["reducts", table, "--save", tmp_path / "x.json"], "--shortest"),
    ]:
        done = run(*arguments, status=2)
        assert message in done.stderr and done.stderr.count("Error:") == 1 and not done.stdout
    assert table.read_bytes() == before


def test_markup_and_control_characters_stay_text(tmp_path):
    pl.DataFrame({"[red]a\x1b[2J": ["[/x]", "\x07b"], "y": [0, 1]}).write_parquet(tmp_path / "odd.parquet")
    for command in ("reduce", "reducts"):
        text = run(command, tmp_path / "odd.parquet").output
        assert "[red]a\\x1b[2J" in text and "\x1b" not in text and "\x07" not in text


def imports_of(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "roughcut", *map(str, arguments)]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    return {line.rpartition("|")[2].strip() for line in lines}


@pytest.mark.slow
def test_commands_import_only_what_they_need():
    assert not imports_of("--help") & {"numpy", "numba", "polars"}
    assert not imports_of("reduce", WINE) & {"pandas", "sklearn", "dask", "pyarrow", "jinja2"}
    assert run("--version").stdout == f"roughcut {rc.__version__}\n"


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_ctrl_c_stops_a_search_that_would_never_end(tmp_path):
    X, y = synthetic(300, 80)
    pl.DataFrame(X).with_columns(y=y).write_csv(tmp_path / "hard.csv")
    command = [sys.executable, "-m", "roughcut", "reducts", tmp_path / "hard.csv", "--count"]
    default = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731  (A background job ignores it.)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=default) as process:
        assert process.stderr.readline().startswith("Read hard.csv")
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
        assert "Traceback" not in process.stderr.read()


def test_requests_that_cannot_be_met_are_refused_by_name(tmp_path):
    model = tmp_path / "model.json"
    run("select", WINE, "--save", model)
    for words, cause in [
        (("update", model, WINE), "This one is of select"),
        (("rules", model, "--sql", "-o", tmp_path / "rules.xlsx"), "SQL is plain text"),
        (("predict", model, WINE, "--scheduler", "local", "-o", tmp_path), "exists already"),
        *(((name, WINE, "--scheduler", "local"), "in memory") for name in ("reducts", "scales", "evaluate")),
    ]:
        assert cause in run(*words, status=2).stderr
