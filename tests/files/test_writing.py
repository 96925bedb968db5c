import csv
import os
import subprocess
import sys
from datetime import date, datetime, timedelta

import openpyxl
import polars as pl
import pytest

from roughcut.errors import RoughcutError
from roughcut.files.atomic import atomic_path
from roughcut.files.reading import read_table
from roughcut.files.writing import write_table

FORMULAS = ["=1+1", "@SUM(A1)", "+cmd|' /C calc'!A0", "-2+3", "-A1", "'=kept", "{=1}"]
ORDINARY = ["-5", "-", "< 40", "-3 to 5", "+", "'quoted'", "a;b"]
TEXT = FORMULAS + ORDINARY
FRAME = pl.DataFrame({"=name": TEXT}).with_columns(
    whole=pl.int_range(pl.len()) - 2**60,
    real=pl.int_range(pl.len()) / -8,
    day=date(2024, 1, 2),
    moment=datetime(2024, 1, 2, 3, 4, 5),
    truth=pl.when(pl.int_range(pl.len()) > 0).then(True),
)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "csv.gz", "parquet", "XLSX"])
def test_round_trip(tmp_path, suffix):
    write_table(FRAME, tmp_path / f"out.{suffix}")
    assert read_table(tmp_path / f"out.{suffix}").to_dicts() == FRAME.to_dicts()


def test_one_column_keeps_its_rows(tmp_path):
    frame = pl.DataFrame({"the label": ["a, b", None, "c d"]})
    write_table(frame, tmp_path / "out.csv")
    assert read_table(tmp_path / "out.csv").to_dicts() == frame.to_dicts()


def test_only_what_could_run_is_changed_in_csv(capsys):
    write_table(FRAME.cast({"=name": pl.Categorical}), "-")
    first_cells = [row[0] for row in csv.reader(capsys.readouterr().out.splitlines())]
    assert first_cells == ["'=name", *("'" + cell for cell in FORMULAS[:-1]), "{=1}", *ORDINARY]


def test_xlsx_holds_no_formula(tmp_path):
    write_table(FRAME, tmp_path / "out.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active["A"]
    assert [(cell.value, cell.data_type) for cell in cells] == [(text, "s") for text in ["=name", *TEXT]]


@pytest.mark.parametrize(
    ("name", "values", "message"),
    [
        ("out.xlsx", range(1_048_576), "1,048,575 rows"),
        ("out.xlsx", ["x" * 40_000], "characters in a cell"),
        ("out.doc", [1], "should end in"),
        ("absent/out.csv", [1], "Cannot write"),
    ],
    ids=range(4),
)
def test_refusals_leave_nothing_behind(tmp_path, name, values, message):
    with pytest.raises(RoughcutError, match=message):
        write_table(pl.DataFrame({"a": values}), tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_a_failed_save_leaves_the_old_file(tmp_path):
    path = tmp_path / "model.json"
    path.write_text("old")
    with pytest.raises(RoughcutError, match="No space"), atomic_path(path) as temporary:
        temporary.write_text("half")
        raise OSError(28, "No space left on device")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_save_keeps_permissions_and_links(tmp_path):
    path, link = tmp_path / "model.json", tmp_path / "link.json"
    path.touch()
    path.chmod(0o640)
    link.symlink_to(path)
    with atomic_path(link) as temporary:
        temporary.write_text("new")
    assert (path.read_text(), path.stat().st_mode & 0o777, link.is_symlink()) == ("new", 0o640, True)


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_times_keep_their_instant(tmp_path, suffix):
    moments = pl.Series([datetime(2024, 1, 2, 3, 4, 5), datetime(2024, 7, 2, 23, 0, 0, 123456)])
    zoned = moments.dt.replace_time_zone("UTC").dt.convert_time_zone("Asia/Kolkata")
    frame = pl.DataFrame(
        {"plain": moments, "zoned": zoned, "lasted": timedelta(hours=30), "text": "<r>x</r>"}
    )
    write_table(frame, tmp_path / f"out.{suffix}")
    assert read_table(tmp_path / f"out.{suffix}").rows() == [(at, at, 108_000, "<r>x</r>") for at in moments]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="It has no limit on the size of files.")
def test_a_full_disk_gives_one_message_and_leaves_nothing(tmp_path):
    script = """
import resource, numpy, polars, roughcut
from roughcut.files.writing import write_table
frame = polars.DataFrame(numpy.random.default_rng(0).random((5000, 3)))
resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
for name in ("out.csv", "out.csv.gz", "out.parquet", "out.xlsx"):
    try: write_table(frame, name)
    except roughcut.RoughcutError as error: print(error)
"""
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    run = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, capture_output=True)
    assert (run.stdout.count(b": File too large"), run.stderr) == (4, b"")
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]
