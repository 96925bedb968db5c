"""Formats other than delimited text."""

import bz2
import gzip
import io
import lzma
import pickle
import zipfile
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.feather
import pyarrow.parquet
import pyreadstat
import pytest

import roughcut as rc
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


ARROW_WRITERS = [pa.parquet.write_table, pa.feather.write_feather]


@pytest.mark.parametrize("write", ARROW_WRITERS)
def test_the_index_that_pandas_stored_is_no_target_and_no_candidate(read, write):
    frame = pd.DataFrame({"who": [*"pqrs"], "a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "y": [0, 1, 1, 0]})
    arrow = pa.Table.from_pandas(frame.set_index("who"))
    table = read(saved(lambda output: write(arrow, output)))
    assert (table.columns, table.ignored) == (["who", "a", "b", "y"], ("who",))
    for result in map(rc.reduce, (table, arrow)):
        assert (result.target, sorted(result.columns)) == ("y", ["a", "b"])


@pytest.mark.parametrize("name", ["a", "^a$"])
@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (
            pa.array([0, 60], pa.timestamp("s", "+05:30")),
            [datetime(1970, 1, 1, 0, at, tzinfo=UTC) for at in (0, 1)],
        ),
        (pa.array([Decimal("1.5"), None], pa.decimal256(40, 2)), [1.5, None]),
        (pa.array([Decimal(7), Decimal(8)], pa.decimal256(40, 0)), [7, 8]),
        (pc.run_end_encode(pa.array(["p", "q"])), ["p", "q"]),
        (pa.DictionaryArray.from_arrays([1, 0], ["lo", "hi"], ordered=True), ["hi", "lo"]),
        (pa.array([1, 2], pa.duration("s")), [timedelta(0, 1), timedelta(0, 2)]),
        (pa.array([1, 2], pa.time32("s")), [time(0, 0, 1), time(0, 0, 2)]),
        (pa.array([0.5, float("nan")]), [0.5, None]),
    ],
)
def test_arrow_types(read, capfd, name, cells, values):
    arrow = pa.table({name: cells, "y": [0, 1]})
    for write in ARROW_WRITERS[pa.types.is_run_end_encoded(cells.type) :]:  # Parquet has no run ends.
        table = read(saved(lambda output, write=write: write(arrow, output)))
        assert table.to_dict(as_series=False) == {name: values, "y": [0, 1]}
    assert rc.reduce(table).columns == rc.reduce(arrow).columns == [name]
    assert not capfd.readouterr().err


def test_a_date_that_no_calendar_has(read):
    arrow = pa.table({"until": pa.array([0, 2**63 - 1], pa.timestamp("us")), "y": [0, 1]})
    content = saved(lambda output: pa.parquet.write_table(arrow, output))
    with pytest.raises(RoughcutError, match="row 2, 'until' has a date outside"):
        read(content)
    assert read(content, ignore=["until"])["until"][1] is None


def test_an_arrow_type_that_is_not_read_is_named(read):
    arrow = pa.table({"a": pa.array([(1, 2, 3)], pa.month_day_nano_interval())})
    with pytest.raises(RoughcutError, match="'a' has the Arrow type month_day_nano_interval"):
        read(saved(lambda output: pa.feather.write_feather(arrow, output)))


@pytest.mark.parametrize(
    ("declared", "row", "value"),
    [
        ("numeric", "1,5%why", 5),
        ("numeric % size", "1,5, % why", 5),
        ("numeric", "1,5,", 5),
        ("numeric", "1 5", 5),
        ("numeric", "1,5,{1.0E-4}", 5),
        ("numeric", "{1 5} {2}", 5),
        ("{low high}", "1,high", "high"),
        ("{low high} % not {this}", "{0 1}", "low"),
        ("{very low, high}", "1, very low", "very low"),
        ("{50%,60%}", "1,60% % why", "60%"),
        ("{'?',x}", "1,'?'", "?"),
        ("{'?',x}", "1,?", None),
        ("string", "1,'?'", "?"),
        ("string", "1,'a % b'", "a % b"),
        ("date yyyy", "{0 1}", None),
        ("date % when", "1,2024-01-02T03:04:05", datetime(2024, 1, 2, 3, 4, 5)),
        ("date 'M/d/yy h:mm a'", "1,'1/2/24 1:05 PM'", datetime(2024, 1, 2, 13, 5)),
        ("date 'yyyyMMddhhmm'", "1,202401021230", datetime(2024, 1, 2, 0, 30)),
        ("date \"yyyy-MM-dd'T'HH:mmXXX\"", "1,2024-01-02T10:00+05:30", datetime(2024, 1, 2, 4, 30)),
        ("date 'EEE MMM dd HH:mm zzz yyyy'", "1,'Tue Jan 02 10:00 PST 2024'", datetime(2024, 1, 2, 18)),
        ("date 'yyyy-MM-dd HH:mm:ss.S'", "1,'2024-01-02 03:04:05.7'", datetime(2024, 1, 2, 3, 4, 5, 7000)),
    ],
)
def test_arff_as_weka_reads_it(read, declared, row, value):
    table = read(f"@relation r\n@attribute n numeric\n@attribute v {declared}\n@data % rows\n{row}\n")
    assert table["v"].to_list() == [value]


@pytest.mark.parametrize(("separator", "name"), [("\t", "t.tab"), (",", "t.csv")])
def test_orange_marks_of_missing_values(read, separator, name):
    rows = ["y,a,b", "discrete,c,d", "class,,", "p,1.5,x", "q,~,~", "p,NA,NA", "q,nan,nan", "p,.,."]
    table = read("\n".join(rows).replace(",", separator), name)
    assert (table.target, table.drop("y").rows()) == ("y", [(1.5, "x")] + [(None, None)] * 4)


@pytest.mark.parametrize("rows", ["2 ann 1.5 1\n# checked\n1 bob none 2\n", "2,ann,1.5,1.\n1,bob,none,2.\n"])
def test_rseslib(read, rows):
    header = (
        'missing_value none\nkind decision, nominal\nwho text\nsize cond, numeric\ntone nominal {"1" "2"}'
    )
    table = read(f"\\beginheader\n\n{header}\n\\endheader\n\n{rows}")
    assert (table.columns, table.target, table.ignored) == (["kind", "who", "size", "tone"], "kind", ("who",))
    assert table.rows() == [("2", "ann", 1.5, "1"), ("1", "bob", None, "2")]


def test_rses(read):
    header = 'TABLE "t"\nATTRIBUTES 2\n "the size" numeric 1\n kind symbolic\nOBJECTS 3\n'
    table = read(header + '1.5 "a b"\nMISSING,1\n? c\n')
    assert (table.columns, table.target) == (["the size", "kind"], "kind")
    assert table.rows() == [(1.5, "a b"), (None, "1"), (None, "c")]
    with pytest.raises(RoughcutError, match="Line 6 has 3 values for 2"):
        read(header + "1 a b\n")


def test_json(read):
    objects = [
        '{"n": 1.125, "at": {"city": "Rome"}, "day": "2024-01-02"}',
        '{"n": 2, "ok": true, "day": null}',
    ]
    for text in ("\n".join(objects), "[\n" + ",\n".join(objects) + "]"):
        table = read(text, decimal=",")
        assert table.columns == ["n", "at.city", "day", "ok"]
        assert table.rows() == [(1.125, "Rome", date(2024, 1, 2), None), (2.0, None, None, True)]
    for text in (objects[0] + '\n{"n": ', '{\n "rows": [1, 2]\n}'):
        with pytest.raises(RoughcutError, match="JSON"):
            read(text)


@pytest.mark.slow
def test_libsvm(read):
    table = read("+1 1:0.5 3:2\n-1 2:1 # why\n-1\n")
    assert (table.columns, table.target) == (["x1", "x2", "x3", "y"], "y")
    assert table.rows() == [(0.5, 0, 2, 1), (0.0, 1, 0, -1), (0.0, 0, 0, -1)]
    assert read("1 1:0.5\n", columns=["x4"], types={"x4": "number"})["x4"].to_list() == [0]
    assert read("1 12:30\n2 13:45\n").rows() == [(1, time(12, 30)), (2, time(13, 45))]
    with pytest.raises(RoughcutError, match="the limit is 250,000"):
        read("1 2000000000:1\n")


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["sav", "dta"])
def test_statistics_files_with_labels(tmp_path, suffix):
    refused, declared = (9.0, {"missing_ranges": {"often": [9]}})
    if suffix == "dta":
        refused, declared = "a", {"missing_user_values": {"often": ["a"]}}
    frame = pd.DataFrame(
        {"often": [3.0, 1.0, refused, 2.0], "mood": [1.0, 2.0, 5.0, 4.0], "code": ["07"] * 4}
    )
    values = {
        "often": {1: "never", 2: "at times", 3: "always", refused: "refused"},
        "mood": {1: "low", 5: "high"},
    }
    path = tmp_path / f"t.{suffix}"
    write = getattr(pyreadstat, f"write_{suffix}")
    write(frame, path, column_labels={"often": "How often?"}, variable_value_labels=values, **declared)
    table = rc.read_table(path)
    assert table.rows() == [("always", 1, "07"), ("never", 2, "07"), (None, 5, "07"), ("at times", 4, "07")]
    assert (table["often"].dtype, table.labels) == (
        pl.Enum(["never", "at times", "always"]),
        {"often": "How often?"},
    )
    assert "only some of their values have labels: 'mood'" in table.notes[0]
    assert rc.read_table(path, missing=["3", "never"])["often"].to_list() == [None, None, None, "at times"]
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(RoughcutError, match="damaged"):
        rc.read_table(path)


@pytest.mark.slow
def test_damage_that_crashes_the_library(tmp_path):
    pyreadstat.write_sav(pd.DataFrame({"abc": [1.0]}), tmp_path / "t.sav")
    (tmp_path / "t.sav").write_bytes((tmp_path / "t.sav").read_bytes().replace(b"ABC     ", b" " * 8))
    with pytest.raises(RoughcutError, match="damaged"):
        rc.read_table(tmp_path / "t.sav")


@pytest.mark.slow
@pytest.mark.parametrize("write", [pyreadstat.write_xport, pyreadstat.write_por])
def test_transport_files(tmp_path, write):
    write(pd.DataFrame({"A": [1.5, None], "B": ["x", "y"]}), tmp_path / "t")
    assert rc.read_table(tmp_path / "t").rows() == [(1.5, "x"), (None, "y")]


def zipped(output):
    with zipfile.ZipFile(output, "w") as archive:
        archive.writestr("t.csv", "a,b\n1,2\n")


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (saved(zipped), "a zip archive"),
        (bz2.compress(b"a,b"), "bzip2"),
        (lzma.compress(b"a,b"), "xz"),
        (gzip.compress(b"RDX3\nX\n\0\0"), "an R data file"),
        (pickle.dumps([1]), "a Python pickle"),
        (b"SQLite format 3\0", "an SQLite database"),
        (b"<html>\n<table><tr><td>1,2</td></tr>", "a web page"),
        (b"%PDF-1.7\n", "a PDF"),
    ],
    ids=range(8),
)
def test_a_format_that_is_not_read_is_named(read, content, name):
    with pytest.raises(RoughcutError, match=name):
        read(content)
