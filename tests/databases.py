"""Run an SQL expression on a polars frame, in SQLite, DuckDB and PostgreSQL."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager
from datetime import date
from pathlib import Path

import duckdb
import polars as pl
import psycopg
import pytest

# Neither UTC nor a whole number of hours from it, so that no comparison may lean on the connection's zone.
ZONE = "Asia/Kathmandu"

_IN_POSTGRES = {
    pl.Float32: "real",
    pl.Float64: "double precision",
    pl.Boolean: "boolean",
    pl.Date: "date",
    pl.Time: "time",
    pl.Duration: "interval",
}


def _quoted(name):
    return '"{}"'.format(name.replace('"', '""'))


def in_sqlite(expression, frame, spell_date=str):
    """SQLite has no 32-bit floats, so a loader writes what they print as."""
    frame = frame.with_columns(pl.col(pl.Float32).cast(pl.String).cast(pl.Float64))
    rows = [[spell_date(cell) if isinstance(cell, date) else cell for cell in row] for row in frame.rows()]
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE t ({', '.join(map(_quoted, frame.columns))})")
        database.executemany(f"INSERT INTO t VALUES ({', '.join('?' * frame.width)})", rows)
        return [answer for (answer,) in database.execute(f"SELECT {expression} FROM t")]


def in_duckdb(expression, frame):
    with duckdb.connect(config={"threads": 1}) as database:
        database.execute(f"SET TimeZone = '{ZONE}'")
        database.register("t", frame.to_arrow())
        return [answer for (answer,) in database.execute(f"SELECT {expression} FROM t").fetchall()]


def _postgres_type(dtype):
    if dtype == pl.Datetime:
        return "timestamptz" if dtype.time_zone else "timestamp"
    return "bigint" if dtype.is_integer() else _IN_POSTGRES.get(dtype.base_type(), "text")


def in_postgres(connection, expression, frame):
    columns = ", ".join(f"{_quoted(name)} {_postgres_type(dtype)}" for name, dtype in frame.schema.items())
    with connection.transaction(force_rollback=True), connection.cursor() as cursor:
        cursor.execute(f"CREATE TABLE t ({columns})")
        with cursor.copy("COPY t FROM STDIN") as copy:
            for row in frame.rows():
                copy.write_row(row)
        return [answer for (answer,) in cursor.execute(f"SELECT {expression} FROM t ORDER BY ctid")]


@contextmanager
def postgres_server():
    """A connection to a server of its own, which listens only on a socket in its folder."""
    found = shutil.which("pg_ctl") or max(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=None)
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is not installed")
    user = "nobody" if os.name == "posix" and os.geteuid() == 0 else None  # It refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def pg_ctl(*words):
            subprocess.run([found, "-s", "-D", f"{folder}/data", *words], check=True, user=user, cwd=folder)

        pg_ctl("initdb", "-o", "-U tests -A trust -E UTF8 --no-locale --no-sync")
        pg_ctl("start", "-l", f"{folder}/log", "-o", f"-k {folder} -h '' -F -c timezone={ZONE}")
        try:
            with psycopg.connect(host=folder, user="tests", dbname="postgres", autocommit=True) as connection:
                yield connection
        finally:
            pg_ctl("stop", "-m", "immediate")
