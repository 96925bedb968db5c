"""Headers of several rows, headers that lack a name, and samples in columns."""

import pytest

import roughcut as rc
from roughcut.errors import RoughcutError

NAMES, QUESTIONS = "ResponseId,Progress,Q1\n", 'Response ID,Progress,"Are you\nhappy?"\n'
IDS = ",".join(f'"{{""ImportId"":""{name}""}}"' for name in ("_recordId", "progress", "QID1")) + "\n"
ANSWERS = "R_a,100,4\nR_b,50,5\n"


@pytest.mark.parametrize(
    "header",
    [
        NAMES + QUESTIONS + IDS,
        NAMES + QUESTIONS + "{'ImportId': 'a'},{'ImportId': 'b'},{'ImportId': 'c'}\n",
        NAMES + QUESTIONS,
        NAMES + 'Antwort-ID,Aktueller Stand,"Are you\nhappy?"\n',
        NAMES + QUESTIONS.replace("\nhappy", "\n" * 400 + "happy") + IDS,
        "Canteen survey\n\n" + NAMES + QUESTIONS + IDS,
    ],
    ids=range(6),
)
def test_qualtrics(read, header):
    table = read(header + ANSWERS)
    assert (table.columns, table.rows()) == (
        ["ResponseId", "Progress", "Q1"],
        [("R_a", 100, 4), ("R_b", 50, 5)],
    )
    assert table.labels["Q1"] == "Are you happy?"


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (NAMES + IDS + ANSWERS, ["ResponseId", "Progress", "Q1"]),
        ("V1,V2,Q1,\nResponseID,ResponseSet,Why?,\nR_a,x,y,\nR_b,x,z,\n", ["V1", "V2", "Q1"]),
        ("Q1,Q2\nHappy?,Your age\nyes,30\nno,40\n", ["Q1", "Q2"]),
        (
            "RespondentID,Cycle?,Age\n,Response,Open-Ended Response\n9,No,30\n8,Yes,40\n",
            ["RespondentID", "Cycle?", "Age"],
        ),
        ("Cycle?,Town\nResponse,Response\nNo,Rome\nYes,Oslo\n", ["Cycle?", "Town"]),
        (
            "Respondent ID,Own,,,,\n,Bell,Lock,1,2,3\n9,Bell,,1,,\n8,,Lock,,2,3\n",
            ["Respondent ID", *(f"Own - {part}" for part in ("Bell", "Lock", 1, 2, 3))],
        ),
        ("site,heat,,y\n,low,high,\nn,1,2,a\ns,3,4,b\n", ["site", "heat - low", "heat - high", "y"]),
        # These have one row of names, and then data.
        ("StartDate,Q1,Q2\nunknown,yes,no\nsoon,no,no\n", ["StartDate", "Q1", "Q2"]),
        ("name,outcome\n,Response\nann,Response\n", ["name", "outcome"]),
        ("id,size,\n,NA,x\n7,3,y\n", ["id", "size", "x2"]),
        ("Title,,\n,a,b\nann,1,2\nbob,3,4\n", ["x0", "a", "b"]),
    ],
)
def test_names_over_two_rows_of_data(read, text, names):
    table = read(text, header=True)
    assert (table.columns, table.height) == (names, 2)


def test_a_header_one_name_short(read):
    table = read("width,shade\nWOOD,1.5,2\nWOOD,2.5,3\nTILE,3.5,4\n")
    assert (table.columns, table.row(2), table.ignored) == (["x0", "width", "shade"], ("TILE", 3.5, 4), ())
    assert "one name short" in table.notes[0]
    with pytest.raises(RoughcutError, match="Put quotes"):
        read("age,pay\n30,1,250\n30,2,500\n")


def test_a_column_for_each_sample(read):
    text = "probe;S1;S2;S3\ngroup;ill;ill;well\ng1;0,5;1;2\ng2;1;2;3\ng3;4;5;6\n"
    with pytest.raises(RoughcutError, match="--transpose"):
        read(text)
    table = read(text, transpose=True)
    assert (table.columns, table.ignored) == (["probe", "group", "g1", "g2", "g3"], ("probe",))
    assert table.row(0) == ("S1", "ill", 0.5, 1, 4)
    with pytest.raises(RoughcutError, match="column 3 has 'oops'"):
        read(text.replace("0,5;1", "0,5;oops"), transpose=True)


def test_samples_in_columns_with_no_names(read):
    table = read("y,ill,ill,well\ng,1,2,3\n", transpose=True)
    assert (table.to_dict(as_series=False), table.ignored) == (
        {"y": ["ill", "ill", "well"], "g": [1, 2, 3]},
        (),
    )
    assert read("1,2,2\n4,5,6\n", transpose=True, header=False).rows() == [(1, 4), (2, 5), (2, 6)]


def test_the_questions_label_the_output(read, tmp_path):
    table = read("Q1,Q2,Q3\nHappy?,Your age,Come back?\n1,30,no\n5,30,yes\n")
    rc.reduce(table).save(tmp_path / "model.json")
    text = str(rc.load(tmp_path / "model.json"))
    assert "Happy?" in text and "Come back?" in text and "Your age" not in text
