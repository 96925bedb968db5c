"""What the cells of a column mean."""

from datetime import date, datetime, time, timedelta

import polars as pl
import pytest

from roughcut.errors import RoughcutError

MANY = [str(number) for number in range(1, 401)]  # More rows than the first look at a file takes in.


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", " 2 ", "+3", "-4"], [1, 2, 3, -4]),
        (["9007199254740993", "?"], [9007199254740993, None]),
        (["1", "NA", "N/A", "null", "-", "", "?", "#DIV/0!"], [1] + [None] * 7),
        (["1.5", "nan", "-inf", "1e-3", ".5"], [1.5, None, float("-inf"), 0.001, 0.5]),
        (["1,234", "12,345,678", "7"], [1234, 12345678, 7]),
        (["1,234.50", "2"], [1234.5, 2.0]),
        (["1.234,5", "2,25"], [1234.5, 2.25]),
        (["1 234", "1\u00a0000", "2'000"], [1234, 1000, 2000]),
        (["12%", "7.1 %", "0"], [0.12, 0.071, 0.0]),
        (["$1,200.50", "-$3", "($4.00)"], [1200.5, -3.0, -4.0]),
        (["−5", "１２"], [-5, 12]),
        (["70 kg", "81.5 kg"], [70.0, 81.5]),
        (["007", "12", "7"], ["007", "12", "7"]),
        (["12345678901234567890123", "1"], ["12345678901234567890123", "1"]),
        (["2", "3", "4", "5more"] * 3, ["2", "3", "4", "5more"] * 3),
        (["(1)", "(2)"], ["(1)", "(2)"]),
        (["NA", "None", "EU", "-", "?", ""], ["NA", "None", "EU", "-", None, None]),
        (["TRUE", "false", "NA"], [True, False, None]),
        (["Yes", "yes", "YES ", "yes", "no"], ["yes"] * 4 + ["no"]),
        (["Male", "male", "Y", "New  York", "New York"], ["Male", "Male", "Y", "New York", "New York"]),
        (["Y", "y", "N", "n", "y"], ["y", "y", "N", "N", "y"]),
        (["AA", "Aa", "aa"] * 3, ["AA", "Aa", "aa"] * 3),
        (["AA"] * 99 + ["Aa"], ["AA"] * 99 + ["Aa"]),
        (["AaBb", "AABB", "aabb"], ["AaBb", "AABB", "aabb"]),
        (["NY"] * 60 + ["ny", "CA"], ["NY"] * 61 + ["CA"]),
        (["caf\u00e9", "cafe\u0301"], ["café", "café"]),
        (["2024-02-01", "2024/3/4", "2024年5月6日"], [date(2024, 2, 1), date(2024, 3, 4), date(2024, 5, 6)]),
        (["01/02/2024", "13/02/2024"], [date(2024, 2, 1), date(2024, 2, 13)]),
        (["1/2/24", "2/13/99"], [date(2024, 1, 2), date(1999, 2, 13)]),
        (["01.02.2024", "NA"], [date(2024, 2, 1), None]),
        (
            ["1-Feb-24", "March 3rd, 2024", "4 May 2024"],
            [date(2024, 2, 1), date(2024, 3, 3), date(2024, 5, 4)],
        ),
        (
            ["2/13/2024 12:05 AM", "2/13/2024 1:05 PM"],
            [datetime(2024, 2, 13, 0, 5), datetime(2024, 2, 13, 13, 5)],
        ),
        (["2024-02-01T10:00:00.25+05:30"], [datetime(2024, 2, 1, 4, 30, 0, 250000)]),
        (["2025/03/01 1:05:09 PM GMT+2"], [datetime(2025, 3, 1, 11, 5, 9)]),
        (["2025/03/01 1:05:09\u202fAM GMT+5:30"], [datetime(2025, 2, 28, 19, 35, 9)]),
        (["2025/03/01 1:05:09 PM EST"], [datetime(2025, 3, 1, 18, 5, 9)]),
        (["accept", "accept.", "ａｃｃｅｐｔ", "Accept", "reject"], ["accept"] * 4 + ["reject"]),
        (["Ａ", "A", "a", ">50K", ">50K."], ["A", "A", "a", ">50K", ">50K"]),
        (["m²", "m2", "wait", "wait..."], ["m²", "m2", "wait", "wait..."]),
        (["<5", "5", "12.5", "> 35", "≤0.01"], [4.99999, 5.0, 12.5, 35.0001, 0.0099999]),
        (["<=30", ">30", "<=30"], ["<=30", ">30", "<=30"]),
        (["<5", "5-10", ">10", "0"] * 2, ["<5", "5-10", ">10", "0"] * 2),
        (["1", "1,3", "1,10"], ["1", "1,3", "1,10"]),
        ([*"12345"] * 20 + ["4,1,2"], [*"12345"] * 20 + ["4,1,2"]),
        (["1", "1,3", "3,1"], [1.0, 1.3, 3.1]),
        (["08:30", "9:05:01.5", "12:05 AM"], [time(8, 30), time(9, 5, 1, 500_000), time(0, 5)]),
        (["30:00:00", "-0:30"], [timedelta(hours=30), timedelta(minutes=-30)]),
        (["1:10", "1:20", "1:40"], ["1:10", "1:20", "1:40"]),
        (["10-14", "1.2.3", "12:30"], ["10-14", "1.2.3", "12:30"]),
    ],
)
def test_values(column, cells, expected):
    found = column(cells)
    assert found == expected
    assert list(map(type, found)) == list(map(type, expected))


@pytest.mark.parametrize(
    ("last", "first_value", "last_value"),
    [
        ("2.5", 1.0, 2.5),
        ("007", "1", "007"),
        ('"007"', "1", "007"),
        ("NA", 1, None),
        ("?", 1, None),
        ("1,000", 1, 1000),
    ],
)
def test_the_type_comes_from_all_rows(column, last, first_value, last_value):
    found = column([*MANY, last])
    assert (found[0], type(found[0]), found[-1]) == (first_value, type(first_value), last_value)


def test_thousands_far_down_among_decimal_commas(column):
    assert column([f"{cell},5" for cell in MANY] + ["1.234"], ";")[-2:] == [400.5, 1234.0]


@pytest.mark.parametrize("numbers", [MANY, ["1", "2"] * 200, ["?", *MANY[1:]]])
def test_a_stray_word_is_named(column, numbers):
    with pytest.raises(RoughcutError, match=r"'v' holds numbers, but line 402 has 'oops'.*--categorical"):
        column([*numbers, "oops"])
    assert column([*numbers, "oops"], missing=["oops"])[-1] is None
    for settled in (
        {"categorical": ["v"]},
        {"ignore": ["v"]},
        {"columns": ["name"]},
        {"types": {"v": "text"}},
    ):
        assert column([*numbers, "oops"], **settled)[-2:] == [numbers[-1], "oops"]


@pytest.mark.parametrize(
    ("cells", "separator", "message", "option", "first"),
    [
        (["01/02/2024", "03/04/2024"], ",", "line 2.*--day-first", {"day_first": False}, date(2024, 1, 2)),
        (["1.234", "5"], ";", "'1.234' on line 2.*--decimal", {"decimal": ","}, 1234),
        (["1,234", "5"], "\t", "'1,234' on line 2.*--decimal", {"decimal": ","}, 1.234),
        (["1", "2", "1,3"], ",", "'1,3' could be a list.*--decimal", {"categorical": ["v"]}, "1"),
        (["1,2", "1,3", "2,3"], ",", "'1,2' could be a list.*--categorical", {"decimal": ","}, 1.2),
        (["1,2", "3", "2,3"], ";", "'1,2' could be a list", {"decimal": "."}, "1,2"),
        (["1.5", "2.5", "3,5"], ";", "line 4 has '3,5'", {"missing": ["3,5"]}, 1.5),
        (["5%", "6%", "7%", "8%", "9%", "0.5"], ",", "line 7 has '0.5'", {"categorical": ["v"]}, "5%"),
        (["2024-01-01", "2024-01-02", "2024-02-30"], ",", "line 4", {"ignore": ["v"]}, "2024-01-01"),
    ],
)
def test_doubts_name_the_option_that_settles_them(column, cells, separator, message, option, first):
    with pytest.raises(RoughcutError, match=message):
        column(cells, separator)
    assert column(cells, separator, **option)[0] == first


def test_other_columns_settle_a_doubt(read):
    table = read("a;b;c;d\n1.234;2,5;01/02/2024;25/02/2024\n")
    assert table.row(0) == (1234, 2.5, date(2024, 2, 1), date(2024, 2, 25))


def test_imposed_types(read):
    types = {"a": "text", "b": "number", "c": "date", "d": "number", "absent": "text"}
    table = read("a,b,c,d\n7,007,2024-01-02,\n", types=types)
    assert table.row(0) == ("7", 7, date(2024, 1, 2), None)
    assert table["d"].dtype == pl.Float64
    with pytest.raises(RoughcutError, match="should hold numbers, but line 2 has 'x'"):
        read("a,b\nx,y\n", types={"a": "number"})


def test_missing_codes_match_by_value(column):
    assert column(["1.5", "-999.0", " -999"], missing=["-999"]) == [1.5, None, None]


def test_case_is_reported_and_can_be_kept(read):
    text = "answer,n\nYes,1\nyes,2\nYes,3\n"
    assert "'yes' into 'Yes'" in read(text).notes[0]
    assert read(text, case_sensitive=True)["answer"].to_list() == ["Yes", "yes", "Yes"]


@pytest.mark.parametrize("cells", [["1", "1,5", "2", "4,5", "5"], ["1", "1,3", "1,7", "2,3", "2,7"]])
def test_halves_and_grades_among_semicolons_are_numbers(column, cells):
    assert column(cells, ";") == [float(cell.replace(",", ".")) for cell in cells]


def test_ticked_boxes_say_nothing_of_the_decimal_mark(read):
    table = read('pets,pay\n"1,3","1,250"\n"1,10","2,500"\n')
    assert table.rows() == [("1,3", 1250), ("1,10", 2500)]
    assert read('pets,size\n"1,3",0.5\n2,1.5\n')["pets"].to_list() == ["1,3", "2"]
    assert read("pets;n\n" + "1;1\n" * 400 + "1,3;1\n1,10;1\n")["pets"][-1] == "1,10"


def test_limits_of_detection(read):
    table = read("crp;n\n<0,5;1\n0,7;2\n12,25;3\n")
    assert table["crp"].to_list() == [0.499999, 0.7, 12.25]
    assert "just below" in table.notes[0]
    assert read("crp,n\n<0.5,1\n", types={"crp": "number"})["crp"].to_list() == [0.499999]
    with pytest.raises(RoughcutError, match="has 'clotted'"):
        read("crp,n\n<5,1\n" + "".join(f"{number}.5,1\n" for number in range(20)) + "clotted,1\n")


@pytest.mark.parametrize("categorical", ["v", True])
@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.1", "1.10", "1.2"], ["1.1", "1.10", "1.2"]),
        ([*["1.1"] * 400, "1.10"], [*["1.1"] * 400, "1.10"]),
        (["1.9", "1.10"], ["1.9", "1.10"]),
        (["1", "1.0"], ["1", "1.0"]),
        (["<5", "5", "6"], ["<5", "5", "6"]),
        (["1.5", "2.0", "3"], [1.5, 2.0, 3.0]),
        (["1", "2"], [1, 2]),
    ],
)
def test_categories_are_kept_as_written(column, categorical, cells, expected):
    assert column(cells, categorical=categorical) == expected


def test_lists_and_patterns_of_columns(read):
    text = "A1,A2,Answer\n" + "1,1.1,0.5\n" * 60 + "oops,1.10,1.50\n"
    assert read(text, ignore=["A*"]).row(-1) == ("oops", 1.1, 1.5)  # The last may yet be the target.
    assert (
        read(text, categorical=["A?"]).row(-1)
        == read(text, categorical="A1,A2").row(-1)
        == ("oops", "1.10", 1.5)
    )
