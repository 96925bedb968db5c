import pytest

import roughcut as rc
from roughcut.numerals import parse_number

NUMBERS = {"5": 5, "+5": 5, "-2.50": -2.5, "1e3": 1000.0, "1.234": 1.234, "0,125": 0.125, "2,5": 2.5}
NUMBERS |= {"$5.00": 5.0, "$1,200": 1200, "1,234.5": 1234.5, "1.234,5 €": 1234.5, "(4.00)": -4.0, "12%": 0.12}
NUMBERS |= {"1 234": 1234, "−5": -5, "-inf": float("-inf"), "9007199254740993": 9007199254740993}


@pytest.mark.parametrize("text", NUMBERS)
def test_numbers(text):
    number = parse_number(text)
    assert (number, type(number)) == (NUMBERS[text], type(NUMBERS[text]))


@pytest.mark.parametrize(
    "text", ["", "a", "007", "1,234", "€1.200", "(1)", "2-", "(1.5", "1.2.3", "$inf", "nan"]
)
def test_codes_labels_and_doubts(text):
    assert parse_number(text) is None


def test_a_costs_file_reads_numbers_as_a_table_does(tmp_path):
    (tmp_path / "costs.csv").write_text('test,price\na,$5.00\nb,"1,234.5"\nc,"2,5"\n')
    table = {"a": [0, 1, 0, 1], "b": [0, 0, 1, 1], "c": [0, 0, 0, 1], "y": [0, 1, 1, 0]}
    assert rc.shortest(table, costs=tmp_path / "costs.csv").cost == 1239.5
