"""How delimited text is saved and laid out."""

import gzip
import io
import pickle
import subprocess
import sys

import pytest

from roughcut.errors import RoughcutError
from roughcut.files import limits
from roughcut.files.reading import read_cells, read_table

TEXT = "name,size,kind\nann,1.5,a\nbob,2.5,b\ncid,3.5,a\n"
ROWS = [("ann", 1.5, "a"), ("bob", 2.5, "b"), ("cid", 3.5, "a")]


@pytest.mark.parametrize(
    "content",
    [
        TEXT.replace("\n", "\r"),
        TEXT.replace(",", " , "),
        TEXT.replace(",", "   "),
        TEXT.replace(",", ";").replace(".", ","),
        TEXT.replace(",", " ").replace(".", ","),
        TEXT.replace("\n", ",\n"),
        TEXT.replace("\n", ",\n").replace("kind,", "kind"),
        TEXT.replace("kind", "kind,"),
        TEXT.replace("\nbob", "\n\n,,\n  \n# checked\nbob"),
        TEXT.replace("\nbob", "\nname,size,kind\nbob"),
        TEXT.replace("\nann", "\n,-,\nann"),
        TEXT.replace("ann", "'ann'"),
        TEXT.replace(",b", ', "b" '),
        "sep=:\n" + TEXT.replace(",", ":"),
        "\n\nMy survey\n\n" + TEXT,
        "My survey,,\n,,\n" + TEXT,
        "Exported,2024-01-02\nBy,Ann\n\n" + TEXT,
        "# one, two, three, four\n" + TEXT,
        TEXT + "Total,7.5,\n\nSource: our survey\n",
        ",name,size,kind\n0,ann,1.5,a\n1,bob,2.5,b\n2,cid,3.5,a\n",
        '"name" "size" "kind"\n"1" "ann" 1.5 "a"\n"2" "bob" 2.5 "b"\n"3" "cid" 3.5 "a"\n',
        gzip.compress(TEXT.encode()),
        TEXT.encode("utf-16-le"),
    ],
)
def test_forms_of_one_table(read, content):
    table = read(content)
    assert (table.columns, table.rows()) == (["name", "size", "kind"], ROWS)


@pytest.mark.parametrize(
    ("encoding", "word"),
    [("utf-8", "Zürich"), ("utf-8-sig", "北京"), ("utf-16", "é"), ("cp1252", "café €")],
)
def test_an_encoding_that_shows_only_at_the_end(read, encoding, word):
    table = read(("city,n\n" + "Rome,1\n" * 40_000 + f"{word},2\n").encode(encoding))
    assert (table.columns, table.row(-1)) == (["city", "n"], (word, 2))


@pytest.mark.parametrize(
    ("encoding", "names", "words"),
    [
        ("cp1251", "возраст,пол", "мужской женский"),
        ("cp1250", "płeć,miejscowość", "Łódź Kraków Gdańsk"),
        ("cp1250", "věk,pohlaví", "žena muž"),
        ("cp1252", "âge,réponse", "Peut-être très élevé"),
        ("cp1252", "id,name", "José Müller Smith"),
        ("gb18030", "年龄,性别", "男 女"),
        ("cp932", "年齢,答え", "はい いいえ"),
    ],
)
def test_older_encodings_are_detected_with_a_note(read, encoding, names, words):
    rows = list(enumerate(words.split() * 10))
    table = read((names + "\n" + "".join(f"{number},{word}\n" for number, word in rows)).encode(encoding))
    assert (table.columns, table.rows()) == (names.split(","), rows)
    assert "If that is garbled, give the --encoding" in table.notes[0]


def test_a_given_encoding(read):
    assert read("имя,n\nИван,1\n".encode("cp1251"), encoding="cp1251").to_dicts() == [{"имя": "Иван", "n": 1}]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("1,2\n3,4\n", ["x0", "x1"]),
        ("1,5;2,5\n3,5;4,5\n", ["x0", "x1"]),
        ("a,x\nb,y\na,y\nb,x\n", ["x0", "x1"]),
        ("land,2019,2020\nPeru,5,6\nChad,7,8\n", ["land", "2019", "2020"]),
        ("0,1,2,3\n.5,.6,.7,.8\n.1,.2,.3,.4\n", ["0", "1", "2", "3"]),
        ("a,a,,a_2,^.*$,*\n1,2,3,4,5,6\n", ["a", "a_3", "x2", "a_2", "^.*$", "*"]),
        ('"two\nlines",b\n1,2\n', ["two lines", "b"]),
        (",v\n0,5\n1,6\n", ["v"]),
        ("city\nNew York\nRome\nOslo\n", ["city"]),
    ],
)
def test_names(read, text, names):
    assert read(text).columns == names


@pytest.mark.parametrize(
    ("text", "message", "option", "shape"),
    [
        ("oops,1,2\n3,4,5\n6,7,8\n", "Line 1 could be a header.*--no-header", {"header": True}, (2, 3)),
        ("Title\n7,2,3\n4,5,6\n", "Line 1 has fewer.*--skip-rows", {"skip_rows": 1}, (2, 3)),
        ('a,b,c\n1,"x\ny",3\n4,5\n6,z,7\n', "Line 4 has 2 cells.*--pad-rows", {"pad_rows": True}, (3, 3)),
        ("a,b\nkg,cm\n1,2\n3,4\n5,6\n", "Line 2 looks like units", {"skip_rows": 1}, (3, 2)),
    ],
)
def test_doubts_name_the_option_that_settles_them(read, text, message, option, shape):
    with pytest.raises(RoughcutError, match=message):
        read(text)
    assert read(text, **option).shape == shape


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("a,b\n", "no rows"),
        ("a,b\n" + "1,2\n" * 400 + "1,2,3\n", "Line 402 has 3 cells"),
        ("a,b\n" + "1,2\n" * 400 + "1", "Line 402 has 1 cell "),
        ('a,b\n1,x\n2,"y\n3,z\n', "quote on line 3"),
        (gzip.compress(TEXT.encode())[:-9], "damaged"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0", "It is an image"),
        ("a,b\n" + "1,x\n" * 400 + "2," + "x" * 140_000, "line 402 is longer than the limit"),
        ("a," * 250_001 + "\n", "250,002 columns"),
    ],
    ids=range(9),
)
def test_refusals(read, content, message):
    with pytest.raises(RoughcutError, match=message):
        read(content)


def test_a_gzip_file_past_the_limit(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(RoughcutError, match="unpacks to more"):
        read(gzip.compress(TEXT.encode() * 100))


def test_paths_that_are_not_files(tmp_path):
    for path in (tmp_path, tmp_path / "absent.csv"):
        with pytest.raises(RoughcutError, match=path.name):
            read_table(path)


def test_inch_marks_and_rows_of_question_marks(read):
    assert read('a,b\n5" x,1\n?,?\n6" y,2\n').rows() == [('5" x', 1), (None, None), ('6" y', 2)]


def test_quoted_line_breaks_across_a_large_file(read):
    table = read("a,b\n" + '1,"x,\n007\ny"\n' * 50_000)
    assert (table.height, table.unique().rows()) == (50_000, [(1, "x,\n007\ny")])


def test_row_names_are_ignored(read):
    assert read(",a,b\nann,1,2\nbob,1,3\n").ignored == ("x0",)


def test_standard_input_description_and_pickle(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"Title\n" + TEXT.encode())))
    table = pickle.loads(pickle.dumps(read_table("-")))
    assert table.description == "standard input: 3 rows × 3 columns; comma-separated, UTF-8, header on line 2"
    assert (table.rows(), len(table.notes)) == (ROWS, 1)


def test_read_cells(tmp_path):
    (tmp_path / "h.csv").write_bytes("007; 0-9 ;*\r\n;;\r\nZürich;;*\r\n".encode("cp1252"))
    assert read_cells(tmp_path / "h.csv") == [["007", "0-9", "*"], ["Zürich", None, "*"]]


@pytest.mark.slow
def test_a_clean_file_needs_no_slow_import(tmp_path):
    (tmp_path / "t.csv").write_text(TEXT)
    script = "import sys, roughcut.files.reading as f; f.read_table(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, tmp_path / "t.csv"], text=True).split()
    assert not {
        "pandas",
        "pyarrow",
        "sklearn",
        "clevercsv",
        "chardet",
        "python_calamine",
        "pyreadstat",
    } & set(loaded)
