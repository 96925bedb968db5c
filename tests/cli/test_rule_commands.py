import io
import json
import sys

import polars as pl
import pytest
from typer.testing import CliRunner

import roughcut as rc
from roughcut.cli import application, applying
from tests.rules.awkward import awkward_frame


def run(*arguments):
    return CliRunner().invoke(application(), [str(argument) for argument in arguments])


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    awkward_frame(0, 150).write_parquet("table.parquet")
    assert run("reduce", "table.parquet", "--save", "model.json", "--report", "report.html").exit_code == 0
    return tmp_path


def test_the_commands_agree_with_the_library(folder):
    result = rc.load("model.json")
    assert (folder / "report.html").read_text("utf-8") == result.to_html()
    assert (
        run("predict", "model.json", "table.parquet", "-o", "out.parquet", "--probabilities").exit_code == 0
    )
    written = pl.read_parquet("out.parquet")
    assert written["prediction"].to_list() == result.predict("table.parquet").tolist()
    assert (written[:, 4:-1].to_numpy() == result.predict_proba("table.parquet")).all()
    assert run("rules", "model.json", "--sql", "--dialect", "duckdb").stdout == result.to_sql("duckdb") + "\n"
    assert run("rules", "model.json", "--sql", "-o", "q.sql").exit_code == 0
    assert (folder / "q.sql").read_text("utf-8") == result.to_sql() + "\n"
    listed = json.loads(run("rules", "model.json", "--json", "--fallbacks").stdout)
    assert listed == {"coverage": 1, "rules": result.rules(fallbacks=True).to_dicts()}


def test_markup_control_characters_and_formulas_stay_text(folder, monkeypatch, capsys):
    shown = run("rules", "model.json").stdout
    assert "\x1b" not in shown and "\x07" not in shown and "\\x1b[31mred" in shown and "[bold" in shown
    assert run("rules", "model.json", "-o", "rules.csv").exit_code == 0
    predicted = pl.read_csv(io.BytesIO(run("predict", "model.json", "table.parquet").stdout_bytes))
    for column in (pl.read_csv("rules.csv")["then"], predicted["prediction"]):
        assert column.str.contains("=END").any() and not column.str.starts_with("=").any()
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    applying.predict("model.json", "table.parquet", applying.ReadFlags())
    shown = capsys.readouterr().out
    assert "\x1b" not in shown and "\\x07" in shown


def test_max_rules_and_what_it_covers(folder):
    done = run("reduce", "table.parquet", "--save", "few.json", "--max-rules", 3)
    assert "3 rules cover" in done.stderr and "max_rules allows no more" in done.stderr
    assert len(rc.load("few.json").rules()) == 3


def test_a_model_with_no_columns_predicts_the_commonest_class(folder):
    (folder / "flat.csv").write_text("a,y\n1,p\n1,q\n1,q\n")
    assert run("reduce", "flat.csv", "--save", "flat.json", "--report", "flat.html").exit_code == 0
    assert run("predict", "flat.json", "flat.csv").stdout.count("otherwise q") == 3
    assert "no rules" in run("rules", "flat.json").stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("reduce table.parquet --report table.parquet", "is an input"),
        ("reduce table.parquet --report same --save ./same", "the same file"),
        ("reduce table.parquet --report -", "name of a file"),
        ("reduce table.parquet --report nowhere/r.html", "folder does not exist"),
        ("reduce table.parquet --max-rules 0", "whole number"),
        ("update model.json table.parquet --report model.json", "ends in .html"),
        ("predict model.json table.parquet -o table.parquet", "is an input"),
        ("rules model.json --sql -o model.json", "is an input"),
        ("rules model.json --dialect duckdb", "needs --sql"),
        ("rules model.json --sql --json", "not both"),
        ("rules model.json --sql --dialect nonsense", "no SQL dialect"),
    ],
)
def test_bad_usage_gets_one_message_and_writes_nothing(folder, arguments, message):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    done = run(*arguments.split())
    assert done.exit_code == 2 and message in done.stderr and not done.stdout
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
