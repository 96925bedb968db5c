"""Excel and OpenDocument workbooks."""

import io
import zipfile
from datetime import date, datetime, time, timedelta

import openpyxl
import pytest

from roughcut.errors import RoughcutError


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
    with pytest.raises(RoughcutError, match="stray cell in a far corner"):
        read(saved(book.save))


def test_ods(read):
    def row(word, number, clock):
        return (
            f'<table:table-row><table:table-cell office:value-type="string"><text:p>{word}</text:p>'
            f'</table:table-cell><table:table-cell office:value-type="float" office:value="{number}"/>'
            f'<table:table-cell office:value-type="time" office:time-value="{clock}"/></table:table-row>'
        )

    def ods(*rows):
        def write(output):
            with zipfile.ZipFile(output, "w") as archive:
                archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
                archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
                sheet = f'<table:table table:name="s">{"".join(rows)}</table:table>'
                archive.writestr("content.xml", f"<office:document-content>{sheet}</office:document-content>")

        return read(saved(write), header=False)

    times = ods(row("a", 1.5, "PT08H30M00S"), row("b", 2, "PT17H05M09S"))
    assert times.rows() == [("a", 1.5, time(8, 30)), ("b", 2.0, time(17, 5, 9))]
    lengths = ods(row("a", 1, "PT08H30M00S"), row("b", 2, "PT30H00M00S"))
    assert lengths["x2"].to_list() == [timedelta(hours=8.5), timedelta(hours=30)]


@pytest.mark.parametrize("decimal", [None, ",", "."])
def test_a_numeric_cell_has_no_locale(read, decimal):
    typed = "2.5" if decimal == "." else "2,5"
    rows = [["a", "b", "c"], [1.125, 1.125, 1.125], [typed, 2.25, "n/a or so"]]
    table = read(saved(workbook(data=rows).save), decimal=decimal, categorical=["c"])
    assert table.rows() == [(1.125, 1.125, "1.125"), (2.5, 2.25, "n/a or so")]


@pytest.mark.parametrize("epoch", [datetime(1899, 12, 30), datetime(1904, 1, 1)])
def test_times_and_durations(read, epoch):
    rows = [
        [time(8, 30), timedelta(hours=3), date(2024, 1, 2)],
        [time(0), timedelta(minutes=5), date(2024, 1, 3)],
    ]
    book = workbook(data=[["at", "lasted", "day"], *rows])
    book.epoch = epoch
    assert read(saved(book.save)).rows() == list(map(tuple, rows))


def test_merged_cells_have_their_value(read):
    rows = [
        ["Title"],
        ["site", "heat", None],
        [None, "low", "high"],
        ["north", 1, 2],
        [None, 3, 4],
        ["south", 5, 6],
    ]
    book = workbook(data=[[], *([None, *row] for row in rows)])
    for cells in ("B2:D2", "B3:B4", "C3:D3", "B5:B6"):
        book["data"].merge_cells(cells)
    table = read(saved(book.save))
    assert table.columns == ["site", "heat - low", "heat - high"]
    assert table.rows() == [("north", 1, 2), ("north", 3, 4), ("south", 5, 6)]
    assert any("merged range" in note for note in table.notes)


def test_merged_names_of_groups_above_the_header_are_a_title(read):
    book = workbook(data=[["Body", None, "Mind", None], [*"abcd"], [1, 2, 3, 4]])
    for cells in ("A1:B1", "C1:D1"):
        book["data"].merge_cells(cells)
    assert read(saved(book.save)).to_dicts() == [{"a": 1, "b": 2, "c": 3, "d": 4}]


def test_formulas_with_no_stored_value_are_reported(read):
    content = saved(workbook(plain=[["a", "b"], [1, 2]], sums=[["a", "b"], [1, "=A2+1"], [2, 3]]).save)
    table = read(content, sheet="sums")
    assert table.rows() == [(1, None), (2, 3)]
    assert "no stored value were read as missing: 'B2'" in table.notes[0]
    assert not read(content, sheet="plain").notes


def test_survey_headers_and_samples_in_columns(read):
    table = read(
        saved(workbook(data=[["StartDate", "Q1"], ["Start Date", "Why?"], [date(2025, 1, 2), 4]]).save)
    )
    assert (table.rows(), table.labels) == ([(date(2025, 1, 2), 4)], {"Q1": "Why?"})
    content = saved(workbook(data=[[None, "S1", "S2"], ["kind", "ill", "well"], ["g", 1.125, 2]]).save)
    assert read(content, transpose=True, decimal=",").rows() == [("S1", "ill", 1.125), ("S2", "well", 2.0)]
