"""Formats other than delimited text."""

import io
import zipfile
from datetime import date, datetime
from decimal import Decimal

import openpyxl
import pandas as pd
import polars as pl
import pytest

from roughcut.errors import RoughcutError

ARFF = """% a comment
@RELATION r
@attribute 'the size'\tINTEGER
@attribute kind {1, 'b, c', AA, aa}
@attribute day date "dd/MM/yyyy"
@attribute remark string
@data
5, 'b, c', 01/02/2024, 'it\\'s' % why
?, aa, ?, 007
{2 03/04/2024}
"""


def saved(write):
    output = io.BytesIO()
    write(output)
    return output.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def test_arff(read):
    table = read(ARFF)
    assert (table.columns, table.target) == (["the size", "kind", "day", "remark"], None)
    assert table.rows() == [
        (5, "b, c", date(2024, 2, 1), "it's"),
        (None, "aa", None, "007"),
        (0, "1", date(2024, 4, 3), None),
    ]


@pytest.mark.parametrize("row", ["1, z, ?, x", "x, 1, ?, x", "1, 1", "{9 1}", "1, 1, 2024, x", "1, 1, ?, 'x"])
def test_arff_faults_name_the_line(read, row):
    with pytest.raises(RoughcutError, match=r"[Ll]ine 11"):
        read(ARFF + row)


def test_keel(read):
    header = "@relation r\n@attribute y{0,1}\n@attribute a real[0.0,9.0]\n@attribute id integer [1, 2]\n"
    table = read(header + "@inputs a\n@outputs y\n@data\n0, 1.5, 1\n1, <null>, 2\n")
    assert (table.target, table.ignored) == ("y", ("id",))
    assert table.rows() == [("0", 1.5, 1), ("1", None, 2)]


@pytest.mark.parametrize("header", ["y\ta\tid\nd\tc\tstring\nclass\t\tmeta\n", "cD#y\tC#a\tmS#id\n"])
def test_orange(read, header):
    table = read(header + "0\t1.5\t1\n1\t?\t2\n", "t.tab")
    assert (table.columns, table.target, table.ignored) == (["y", "a", "id"], "y", ("id",))
    assert table.rows() == [("0", 1.5, "1"), ("1", None, "2")]


def test_workbook(read):
    rows = [
        [1 / 3, "007", date(2024, 1, 2), datetime(2024, 1, 2, 3, 4, 5), True],
        [1e-12, "12", date(2024, 1, 3), datetime(2024, 1, 3), False],
    ]
    cells = [["Title"], [], [None, *"abcde"], *([None, *row] for row in rows)]
    content = saved(workbook(cover=[["Read me"]], data=cells, more=[["k", "v"], [1, 2]]).save)
    table = read(content)
    assert (table.columns, table.rows()) == (list("abcde"), list(map(tuple, rows)))
    assert "sheet 'data', header on row 3" in table.description
    assert read(content, sheet="more").rows() == read(content, sheet=3).rows() == [(1, 2)]
    with pytest.raises(RoughcutError, match="Did you mean 'data'"):
        read(content, sheet="dta")


def test_numbers_typed_as_text_with_decimal_commas(read):
    content = saved(workbook(data=[["a", "b"], ["2,5", "3.463"]]).save)
    with pytest.raises(RoughcutError, match=r"'3\.463' on row 2.*--decimal"):
        read(content)
    assert read(content, decimal=",").rows() == [(2.5, 3463)]


def test_a_stray_cell_in_a_far_corner(read):
    book = workbook(data=[["a", "b"], [1, 2]])
    book["data"]["XFD1000000"] = "x"
    with pytest.raises(RoughcutError, match="spans 1,000,000 rows"):
        read(saved(book.save))


def test_ods(read):
    def row(word, number):
        return (
            f'<table:table-row><table:table-cell office:value-type="string"><text:p>{word}</text:p>'
            f'</table:table-cell><table:table-cell office:value-type="float" office:value="{number}"/>'
            "</table:table-row>"
        )

    def write(output):
        with zipfile.ZipFile(output, "w") as archive:
            archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
            sheet = f'<table:table table:name="s">{row("a", 1.5)}{row("b", 2)}</table:table>'
            archive.writestr("content.xml", f"<office:document-content>{sheet}</office:document-content>")

    assert read(saved(write)).rows() == [("a", 1.5), ("b", 2.0)]


@pytest.mark.parametrize("writer", ["write_parquet", "write_ipc", "write_ipc_stream"])
def test_typed_formats(read, writer):
    frame = pl.DataFrame(
        {
            "small": pl.Series([1, 2], dtype=pl.UInt8),
            "real": pl.Series([0.5, float("nan")], dtype=pl.Float32),
            "money": [Decimal("1.25"), None],
            "code": ["7", " 8"],
            "grade": pl.Series(["hi", "lo"], dtype=pl.Enum(["lo", "hi"])),
        }
    )
    content = saved(getattr(frame, writer))
    table = read(content)
    assert table.dtypes == [pl.Int64, pl.Float64, pl.Float64, pl.String, pl.Enum(["lo", "hi"])]
    assert table.rows() == [(1, 0.5, 1.25, "7", "hi"), (2, None, None, "8", "lo")]
    assert read(content, types={"small": "text", "code": "number"}).row(0)[::3] == ("1", 7)
    with pytest.raises(RoughcutError, match="damaged"):
        read(content[:100])


def test_parquet_from_pandas(read):
    grade = pd.Categorical(["hi", "lo", "hi"], ["lo", "mid", "hi"], ordered=True)
    frame = pd.DataFrame({"grade": grade, "kind": pd.Categorical([*"aba"])}, index=[5, 3, 9])
    table = read(saved(frame.to_parquet))
    assert table.columns == ["grade", "kind"]
    assert [value for value in table["grade"].dtype.categories if value != "mid"] == ["lo", "hi"]
    assert table["kind"].dtype == pl.String


def test_nested_columns_must_be_ignored(read):
    content = saved(pl.DataFrame({"a": [[1]], "b": [2]}).write_parquet)
    with pytest.raises(RoughcutError, match="--ignore"):
        read(content)
    assert read(content, ignore=["a"]).rows() == [("[1]", 2)]
