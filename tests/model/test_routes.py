"""The same row gets the same answer, whichever way the model was trained and the row arrives."""

import os
import sqlite3
import subprocess
import sys
from datetime import UTC, datetime, time, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest

import roughcut as rc
from roughcut.frames.decimals import as_doubles
from tests.cli.test_commands import run
from tests.databases import in_duckdb, in_postgres, in_sqlite

pytestmark = pytest.mark.filterwarnings("ignore::roughcut.RoughcutWarning")

LOCALES = {
    "plain": {},
    "german": {"separator": ";", "decimal_comma": True, "date_format": "%d.%m.%Y"},
    "american": {"separator": "\t", "date_format": "%m/%d/%Y"},
}


def table_of_every_type(seed, rows=60):
    rng = np.random.default_rng(seed)
    start = datetime(2024, 1, 1)
    frame = pl.DataFrame(
        {
            "count": rng.integers(-3, 40, rows),
            "tenths": rng.integers(1, 11, rows) / 10,
            "price": rng.integers(1001, 9999, rows) / 1000,
            "narrow": pl.Series(rng.integers(1, 300, rows) / 100, dtype=pl.Float32),
            "day": [(start + timedelta(int(days))).date() for days in rng.integers(0, 360, rows)],
            "moment": [
                start.replace(tzinfo=UTC) + timedelta(hours=int(n)) for n in rng.integers(0, 30, rows)
            ],
            "city": rng.choice(["Łódź", "Oslo", "O'Hare", "a, b"], rows),
            "member": rng.random(rows) < 0.5,
        }
    ).with_columns(pl.col("moment").dt.convert_time_zone("America/New_York"))
    blanks = (pl.when(pl.Series(rng.random(rows) > 0.1)).then(pl.col(name)) for name in frame.columns)
    return frame.with_columns(*blanks, y=pl.Series(rng.choice(["accept", "refer", "reject"], rows)))


def routes(frame, folder):
    """The table in every form that a user may have it in."""
    folder.mkdir(exist_ok=True)
    for name, options in LOCALES.items():
        frame.write_csv(folder / f"{name}.csv", **options)
    frame.write_parquet(folder / "table.parquet")
    in_utc = pl.col("moment").dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    frame.with_columns(in_utc, pl.col("narrow").cast(pl.String).cast(pl.Float64)).write_excel(
        folder / "t.xlsx"
    )
    with_floats = frame.with_columns(pl.col("tenths", "price").cast(pl.Float32))
    frames = {"polars": frame, "arrow": frame.to_arrow(), "pandas": frame.to_pandas(), "float32": with_floats}
    frames["pandas on arrow"] = frame.to_pandas(use_pyarrow_extension_array=True)
    return {path.name: path for path in sorted(folder.iterdir())} | frames


def bins_and_classes(result, table):
    return pl.DataFrame(result.transform(table, "codes")).select(
        pl.nth(range(len(result.columns)))
    ).rows(), result.predict(table).tolist()


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "scales"), [(0, "auto"), (1, "ladder"), (2, "none")])
def test_every_route_gives_every_row_the_same_answer(seed, scales, tmp_path, postgres):
    frame, new = table_of_every_type(seed), table_of_every_type(seed + 10)
    options = {"scales": scales, "keep": frame.columns[:-1]}
    later = routes(new, tmp_path / "new")
    expected = bins_and_classes(rc.reduce(frame, **options), new)
    assert len(set(expected[1])) > 1
    for trained_by, table in routes(frame, tmp_path / "old").items():
        rc.reduce(table, **options).save(tmp_path / "model.json")
        model = rc.load(tmp_path / "model.json")
        for route, rows in later.items():
            assert bins_and_classes(model, rows) == expected, (trained_by, route)
        for rows in (new, later["float32"]):
            assert in_sqlite(model.to_sql(), rows) == expected[1], trained_by
            assert in_duckdb(model.to_sql("duckdb"), rows) == expected[1], trained_by
            assert in_postgres(postgres, model.to_sql("postgres"), rows) == expected[1], trained_by
        for row in range(0, len(new), 15):
            alone = routes(new[row : row + 1], tmp_path / "row")
            # A file of one row shows too little of its locale, so it must have that of the training file.
            for route in {trained_by, "plain.csv", "t.xlsx", "table.parquet", "pandas", "arrow"}:
                found = bins_and_classes(model, alone[route])
                assert found == ([expected[0][row]], [expected[1][row]]), (trained_by, route, row)


def everywhere(result, frame, postgres):
    """The predictions, after checking that the three databases give the same."""
    predicted = result.predict(frame).tolist()
    assert in_sqlite(result.to_sql(), frame) == in_duckdb(result.to_sql("duckdb"), frame) == predicted
    assert in_postgres(postgres, result.to_sql("postgres"), frame) == predicted
    return predicted


def written(path, text):
    path.write_text(text, encoding="utf-8")
    return path


@pytest.mark.parametrize("text", ["a,b\n1,x\n,\n9,x\n", "a\n1\n\n9\n"])
def test_an_empty_row_keeps_its_place(text, tmp_path):
    result = rc.reduce(pd.DataFrame({"a": [1, None, 9], "y": ["low", "none", "high"]}))
    assert result.predict(written(tmp_path / "new.csv", text)).tolist() == ["low", "none", "high"]


def test_a_short_file_is_read_as_the_training_file_was(tmp_path):
    dates = rc.reduce(
        written(tmp_path / "d.csv", "day,y\n01.11.2024,early\n01.25.2024,early\n10.30.2024,late\n")
    )
    assert dates.predict(written(tmp_path / "new.csv", "day\n01.11.2024\n")).tolist() == ["early"]
    assert dates.predict(written(tmp_path / "new.csv", "day\n01.11.2024\n25.01.2024\n")).tolist() == [
        "late",
        "early",
    ]
    prices = rc.reduce(written(tmp_path / "p.csv", 'price,y\n"1,125",low\n"0,5",low\n"900,25",high\n'))
    assert prices.predict(written(tmp_path / "new.csv", 'price,n\n"1,125",1\n')).tolist() == ["low"]
    assert prices.predict(pd.DataFrame({"price": ["1,125"]})).tolist() == ["low"]


@pytest.mark.parametrize("way", ["path", "table", "frame"])
def test_a_mark_for_missing_holds_on_every_route(way, tmp_path, postgres):
    path = written(tmp_path / "t.csv", "age,y\n20,young\n30,young\n-999,unknown\n70,old\n")
    if way == "table":
        result = rc.reduce(rc.read_table(path, missing=["-999"]))
    else:
        result = rc.reduce(path if way == "path" else pd.read_csv(path), missing=["-999"])
    for dtype in (pl.Int64, pl.Float64):
        new = pl.DataFrame({"age": pl.Series([-999, 5, None, 80], dtype=dtype)})
        assert everywhere(result, new, postgres) == ["unknown", "young", "unknown", "old"]


def test_spellings_that_a_file_merged_are_merged_everywhere(tmp_path, postgres):
    result = rc.reduce(
        written(tmp_path / "t.csv", "ok,y\nyes,go\nyes,go\nYes,go\n" + "no,stop\n" * 5 + "?,ask\n")
    )
    new = pl.DataFrame({"ok": ["yes", "Yes", "YES", " yes ", "No", "?", "", None]})
    assert everywhere(result, new, postgres) == [*["go"] * 4, "stop", *["ask"] * 3]
    strict = rc.reduce(written(tmp_path / "t.csv", "gene,y\nAa,p\nAA,q\naa,r\n"), case_sensitive=True)
    assert everywhere(strict, pl.DataFrame({"gene": ["aa", "Aa", "AA"]}), postgres) == ["r", "p", "q"]


@pytest.mark.parametrize("scales", ["auto", "ladder", "none"])
@pytest.mark.parametrize(
    "values", [np.arange(1, 11) / 10, np.arange(1, 11) * 1e10, 2**24 + 2 * np.arange(10)]
)
def test_narrow_floats_are_compared_as_they_print(values, scales, postgres):
    y = [0, 1] * 5
    for trained in (np.float64, np.float32):
        result = rc.reduce(pl.DataFrame({"x": values.astype(trained), "y": y}), scales=scales)
        for given in (np.float64, np.float32):
            assert everywhere(result, pl.DataFrame({"x": values.astype(given)}), postgres) == y


@pytest.mark.parametrize("scales", ["auto", "none"])
def test_sql_equals_predict_for_narrow_floats_beside_cuts_that_they_cannot_hold(scales, postgres):
    rng = np.random.default_rng(0)
    starts = [0.3, 0.43, 2**24, 123_456_788, 9e9, -0.7]
    values = np.array([start * (1 + step * 2.0**-24) for start in starts for step in range(-3, 4)])
    values = np.where(values > 1e6, values.round(), values)
    result = rc.reduce(
        pl.DataFrame({"x": values, "y": rng.integers(0, 3, len(values))}), scales=scales, bins=64
    )
    for dtype in (np.float32, np.float64):
        assert len(set(everywhere(result, pl.DataFrame({"x": values.astype(dtype)}), postgres))) == 3


def test_the_shortest_decimals_are_those_that_numpy_prints():
    rng = np.random.default_rng(0)
    narrow = np.append(
        rng.normal(size=3000) * 10.0 ** rng.integers(-12, 20, 3000), [0, np.inf, np.nan]
    ).astype("f4")
    assert np.array_equal(as_doubles(narrow), narrow.astype(str).astype(float), equal_nan=True)
    extreme = np.array([1e-45, 1e-38, 3.4028235e38], "f4")
    assert np.array_equal(as_doubles(extreme).astype("f4"), extreme)


@pytest.mark.parametrize("zone", [None, "Pacific/Auckland"])
def test_times_are_the_same_instant_in_every_zone(zone, postgres):
    hours = pl.datetime_range(
        datetime(2024, 3, 1), datetime(2024, 3, 1, 23), "1h", eager=True, time_zone=zone
    )
    frame = pl.DataFrame({"at": hours, "y": np.arange(24) // 8})
    assert everywhere(rc.reduce(frame), frame, postgres) == frame["y"].to_list()


@pytest.mark.parametrize("form", [pl.DataFrame, pd.DataFrame])
@pytest.mark.parametrize(
    "cells", [[timedelta(minutes=n) for n in (1, 5, 3000)], [time(1), time(9, 30), time(23)]]
)
def test_durations_equal_predict_or_are_refused(cells, form, postgres):
    result, frame = rc.reduce(form({"took": cells, "y": [0, 1, 2]})), pl.DataFrame({"took": cells})
    assert in_duckdb(result.to_sql("duckdb"), frame) == result.predict(frame).tolist() == [0, 1, 2]
    assert in_postgres(postgres, result.to_sql("postgres"), frame) == [0, 1, 2]
    with pytest.raises(rc.RoughcutError, match="'took' holds durations or times of day"):
        result.to_sql()


def test_sqlite_refuses_a_table_that_lacks_the_column():
    query = rc.reduce({"a`ge": [1, 9], "y": [0, 1]}).to_sql()
    assert in_sqlite(query, pl.DataFrame({"a`ge": [1, 9]})) == [0, 1]
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        in_sqlite(query, pl.DataFrame({"other": [1, 9]}))


def test_t_sql_has_unicode_texts_and_precise_times():
    moments = [datetime(2024, 1, 1, microsecond=n) for n in (1, 2, 1)]
    query = rc.reduce({"city": ["Łódź", "Łódź", "Oslo"], "at": moments, "y": [*"pqr"]}).to_sql("tsql")
    assert "N'Łódź'" in query and "THEN N'" in query and "00:00:00.000002' AS DATETIME2)" in query


@pytest.mark.slow
def test_sql_goes_to_a_file_as_utf8_whatever_the_code_page(tmp_path):
    rc.reduce({"city": ["Łódź", "Oslo"], "y": ["Łódź", "Oslo"]}).save(tmp_path / "model.json")
    command = [sys.executable, "-m", "roughcut", "rules", tmp_path / "model.json", "--sql"]
    done = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "'Łódź'" in done.stdout.decode()


@pytest.mark.parametrize(
    "form", [pd.DataFrame, pl.DataFrame, lambda columns: pl.DataFrame(columns).to_arrow()]
)
def test_columns_can_be_carried(form):
    result = rc.reduce({"a": [1, 9], "y": ["low", "high"]})
    new = form({"a": [9, 1], "id": ["007", "008"], "note": [1, 2]})
    for made in (
        result.explain(new, carry="id"),
        *(result.transform(new, output, "i*") for output in ("labels", "values")),
    ):
        assert type(made) is type(new) and pl.DataFrame(made).to_series(0).to_list() == ["007", "008"]
    assert pl.DataFrame(result.transform(new, carry="*")).columns == ["id", "note", "a"]
    with pytest.raises(rc.RoughcutError, match="'a' cannot be carried"):
        result.transform(new, carry="a")


def test_the_commands_carry_an_id_as_it_is_written(tmp_path):
    rc.reduce({"a": [1, 9], "y": ["low", "high"]}).save(tmp_path / "model.json")
    new = written(tmp_path / "new.csv", "a,id\n9,1.10\n1,007\n")
    predicted = run("predict", tmp_path / "model.json", new, "--carry", "id").stdout.splitlines()
    assert [line.split(",")[:2] for line in predicted] == [
        ["id", "prediction"],
        ["1.10", "high"],
        ["007", "low"],
    ]
    assert run("apply", tmp_path / "model.json", new, "--carry", "id").stdout.startswith("id,a\n1.10,")


def test_rows_unlike_any_in_training_are_pointed_out():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"mood": rng.integers(1, 7, 200), "town": rng.choice(["Oslo", "Lyon"], 200)})
    result = rc.reduce(frame, (frame.mood > 3) ^ (frame.town == "Oslo"))
    new = pl.DataFrame({"mood": [2, 7, 99, None], "town": ["Oslo", "Bonn", "Lyon", None]})
    with pytest.warns(rc.RoughcutWarning) as caught:
        remarks = result.explain(new)["unusual"].to_list()
    assert remarks[:3] == [None, "town is unseen", "mood is out of range"]
    assert sorted(remarks[3].split("; ")) == ["mood is blank", "town is blank"]
    said = [str(warning.message) for warning in caught]
    assert "In 'mood', 1 row has a value far outside the training range of 1 to 6: 99." in said
    assert len(said) == 4 and {warning.filename for warning in caught} == {__file__}


def test_a_model_holds_no_exact_extreme_and_no_cell_of_a_dropped_column(tmp_path):
    rows = "".join(
        f"{income},{word},{income > 5e4}\n"
        for income in (23_456.78, 987_654.32)
        for word in ("secret", "secret", "Secret")
    )
    rc.reduce(written(tmp_path / "t.csv", "income,word,y\n" + rows)).save(tmp_path / "model.json")
    assert rc.load(tmp_path / "model.json").ranges == {"income": [0, 1_000_000]}
    assert "ecret" not in (tmp_path / "model.json").read_text()
