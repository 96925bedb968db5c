"""What a model needs from the reader, so that a later file is read as the first one was."""

import subprocess
import sys
from datetime import date

import openpyxl
import pytest

from roughcut.errors import RoughcutError
from roughcut.files.reading import read_table

NOTHING = (None, None)


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("a,b\n1,x\n,\n2,y\n", [(1, "x"), NOTHING, (2, "y")]),
        ('a;b\n;\n1;x\n\n"";""\n# checked\n2;y\n;\n;\n', [NOTHING, (1, "x"), NOTHING, (2, "y")]),
        ("a,b\n1,5\n,\n2,6\n3,7\n,\nSource: us,\n", [(1, 5), NOTHING, (2, 6), (3, 7)]),
        ("a,b\n,\n", [NOTHING]),
        ('a\n1\n\n""\n \n2\n\n', [(1,), (None,), (None,), (None,), (2,)]),
    ],
)
def test_empty_rows_within_the_table(read, text, rows):
    assert read(text, header=True, keep_empty_rows=True).rows() == rows
    if filled := [row for row in rows if any(row)]:
        assert read(text, header=True).rows() == filled


def test_empty_rows_within_a_sheet(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Title"], [], ["a", "b"], [1, "x"], [], [], [2, "y"]):
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    assert read_table(tmp_path / "t.xlsx", keep_empty_rows=True).rows() == [
        (1, "x"),
        NOTHING,
        NOTHING,
        (2, "y"),
    ]


def test_a_table_says_how_it_was_read(read):
    table = read("n;real;day;word\n1;2,5;01.13.2024;Yes\n2;1.234,5;01.02.2024;yes\n3;4;;yes\n")
    assert table.conventions == {"": "semicolon", "real": ",", "day": "month.day"}
    assert read("a,b\n1,-9\n", missing=["-9"]).head(1).missing == ("-9",)
    assert table.spellings == {"word": {"Yes": "yes"}}
    renamed = table.head(1).drop("day").rename({"word": "answer"})
    assert (renamed.conventions, renamed.spellings) == (
        {"": "semicolon", "real": ","},
        {"answer": {"Yes": "yes"}},
    )


@pytest.mark.parametrize(
    ("first", "later", "value"),
    [
        # The later file does not tell.
        ("01.13.2024,x", "01.11.2024,x", date(2024, 1, 11)),
        ("13/01/2024,x", "01/11/2024,x", date(2024, 11, 1)),
        ('"0,125",x', '"1,125",x', 1.125),
        ('"1.000,5",x', "1.125,x", 1125),
        ("0,5;x", '"1,125",x', 1.125),
        ("0,5;x", "1.125;x", 1125),
        ("0.5;x", "1.125;x", 1.125),
        ("0.5,x", '"1,125",x', 1125),
        ("7;0,5", "1,125;2", 1.125),
        ('"0,5",0.5', '"1,125",0.5', 1.125),
        ("01/13/2024,13/01/2024", "01/11/2024,14/01/2024", date(2024, 1, 11)),
        # It plainly differs: in the column itself, in another column, or in how it was saved.
        ("01.13.2024,x", "13.11.2024,x", date(2024, 11, 13)),
        ("0,5;x", "2.5;x", 2.5),
        ("0.5;0.5", "1.125;2,5", 1125),
        ("01/13/2024,01/13/2024", "01/11/2024,14/01/2024", date(2024, 11, 1)),
        ("0,5;x", "1.125,x", 1.125),
        ("0.5,x", "1,125;x", 1.125),
        ("01/13/2024,x", "01.11.2024;x", date(2024, 11, 1)),
    ],
)
def test_conventions_hold_unless_the_file_plainly_differs(read, first, later, value):
    def table(row, **options):
        return read(("a;b\n" if ";" in row else "a,b\n") + row, header=True, **options)

    assert table(later, conventions=table(first).conventions)["a"][0] == value


def test_a_column_that_is_not_needed_changes_no_convention(read):
    conventions = read("a,b\n0.5,x\n").conventions
    assert read('a,b\n"1,125","2,5"\n', conventions=conventions, columns=["a"])["a"][0] == 1125


def test_options_count_before_conventions_and_are_recorded(read):
    conventions = read("a,b\n5,01/02/2024\n", decimal=",", day_first=True).conventions
    later = 'a,b\n"1,125",03/04/2024\n'
    assert read(later, conventions=conventions).row(0) == (1.125, date(2024, 4, 3))
    assert read(later, conventions=conventions, decimal=".", day_first=False).row(0) == (
        1125,
        date(2024, 3, 4),
    )
    with pytest.raises(RoughcutError, match="--day-first"):
        read("a,b\n1,03-04-2024\n", conventions=conventions)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="Pools fork by default only on Linux.")
@pytest.mark.parametrize(
    ("before", "printed"),
    [
        ("rc.read_table", "[1]"),
        ("rc.read_table(path)", "spawn"),
        ("import polars; polars.read_csv(path)", "spawn"),
    ],
)
def test_a_forked_pool_reads_or_fails_at_once(tmp_path, before, printed):
    (tmp_path / "t.csv").write_text("a,b\n1,2\n")
    script = f"""
import multiprocessing, sys, roughcut as rc
def rows(path): return len(rc.read_table(path))
path = sys.argv[1]
{before}
with multiprocessing.get_context("fork").Pool(1) as pool:
    try: print(pool.map_async(rows, [path]).get(30))
    except rc.RoughcutError as error: print(error)
"""
    assert printed in subprocess.check_output([sys.executable, "-c", script, tmp_path / "t.csv"], text=True)
