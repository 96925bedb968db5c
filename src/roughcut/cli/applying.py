"""`roughcut apply`, `predict` and `rules`: what a saved model can do."""

import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import roughcut as rc
from roughcut.cli.app import command, note
from roughcut.cli.options import AsJson, File, Model, ReadFlags, flag, option
from roughcut.terminal import printable

Out = Annotated[
    str,
    option("OUT", "A .csv, .tsv, .parquet or .xlsx file [default: CSV on standard output].", "--out", "-o"),
]
Carry = Annotated[list[str] | None, option("COL", "Pass this column through, such as an id.")]


@command
def apply(
    model: Model,
    file: File,
    reading: ReadFlags,
    out: Out = "-",
    carry: Carry = None,
    output: Annotated[
        str, option("labels|codes|values", "How the kept columns are written [default: labels].")
    ] = "labels",
) -> None:
    """Write a table's kept columns, at their scales."""
    _write_for_each_row(model, file, reading, out, rc.Result.transform, output=output, carry=carry or ())


@command
def predict(
    model: Model,
    file: File,
    reading: ReadFlags,
    out: Out = "-",
    carry: Carry = None,
    probabilities: Annotated[bool, flag("--probabilities", "Add a column for each class.")] = False,
) -> None:
    """Write each row's prediction, with the reasons for it."""
    _write_for_each_row(
        model, file, reading, out, rc.Result.explain, probabilities=probabilities, carry=carry or ()
    )


def _write_for_each_row(
    model: str, file: str, reading: ReadFlags, out: str, method: Callable[..., Any], **options: Any
) -> None:
    """Write what a method of the model makes of the file."""
    from roughcut.cli import files
    from roughcut.cli.running import watched
    from roughcut.files.writing import suffix_of, write_table
    from roughcut.model.applying import file_options

    def computed() -> Any:
        result = rc.load(model)
        if method is rc.Result.transform and not result.columns:
            raise rc.RoughcutError("The model keeps no column, so there is nothing to write.")
        table = files.read(file, reading, result.options, result.ladders, **file_options(result.parts.answer))
        compute = partial(method, result, **options)
        return partial(table.write_each, compute, out) if reading.scheduler else compute(table)

    files.check_output(out, file, model)
    if reading.scheduler and (out == "-" or Path(out).expanduser().exists()):
        fault = "Give -o" if out == "-" else f"{out!r} exists already"
        raise rc.RoughcutError(f"{fault}: with --scheduler it names a new folder, such as out.parquet.")
    if out != "-":
        suffix_of(out)  # A name that cannot be written is refused before any work.
    frame = watched(computed)
    if reading.scheduler:
        frame()
        return
    write_table(_printable_cells(frame) if out == "-" and sys.stdout.isatty() else frame, out)


def _printable_cells(frame: Any) -> Any:
    import polars as pl

    text = [name for name, dtype in frame.schema.items() if dtype in (pl.String, pl.Categorical, pl.Enum)]
    cells = [pl.Series(name, [cell and printable(cell) for cell in frame[name]], pl.String) for name in text]
    return frame.with_columns(cells).rename(printable)


@dataclass
class AsSql:
    """The model as SQL, in place of its listing."""

    sql: Annotated[bool, flag("--sql", "Print SQL that predicts as the model does.")] = False
    dialect: Annotated[
        str | None, option("NAME", "For --sql: sqlite (the default), duckdb, postgres, mysql, tsql and more.")
    ] = None
    output: Annotated[
        str | None, option("class|probability|bins", "For --sql: what it gives [default: class].")
    ] = None
    of: Annotated[
        str | None, option("CLASS", "For --output probability: the class [default: of two, the second].")
    ] = None


ListOut = Annotated[
    str | None, option("OUT", "Write to this file: .csv, .tsv, .parquet or .xlsx, or the SQL.", "--out", "-o")
]


@command
def rules(
    model: Model,
    as_sql: AsSql,
    fallbacks: Annotated[bool, flag("--fallbacks", "Add the rules for rows that meet no other.")] = False,
    out: ListOut = None,
    as_json: AsJson = False,
) -> None:
    """Show a model's rules, or the model as SQL."""
    from roughcut.cli import files
    from roughcut.files.writing import write_table
    from roughcut.rules.terminal import rendered_rules

    if (result := list_or_sql(model, as_sql, out, as_json)) is None:
        return
    if result.model == "points":
        note("Note: This model predicts by its points (roughcut points), and not by these rules.")
    if out:
        write_table(result.rules(fallbacks), out)
    elif as_json:
        files.print_json({"coverage": result.coverage, "rules": result.rules(fallbacks).to_dicts()})
    else:
        files.show(rendered_rules(result.parts.rules, fallbacks))


def list_or_sql(model: str, as_sql: AsSql, out: str | None, as_json: bool) -> "rc.Result | None":
    """The model, for the caller to list; or None, after its SQL was written."""
    from roughcut.cli import files
    from roughcut.files.writing import SUFFIXES

    given = {name: value for name, value in asdict(as_sql).items() if name != "sql" and value is not None}
    if given and not as_sql.sql:
        raise rc.RoughcutError(f"--{next(iter(given))} says how SQL is written, so it needs --sql too.")
    if as_json and (as_sql.sql or out):
        raise rc.RoughcutError(f"Give --json or {'--sql' if as_sql.sql else '--out'}, not both.")
    if as_sql.sql and out and out.lower().endswith(SUFFIXES):
        raise rc.RoughcutError(f"SQL is plain text, and {out!r} is the name of a table. End it in .sql.")
    files.check_output(out, model)
    result = rc.load(model)
    if not as_sql.sql:
        return result
    _write_sql(result.to_sql(**given), out)
    return None


def _write_sql(query: str, out: str | None) -> None:
    from roughcut.files.atomic import atomic_path

    if out not in (None, "-"):
        with atomic_path(str(out)) as temporary:
            temporary.write_bytes(f"{query}\n".encode())
        return
    if not sys.stdout.isatty():  # A file or a pipe gets UTF-8, whatever the system's code page.
        sys.stdout.buffer.write(f"{query}\n".encode())
        return
    shown = "\n".join(map(printable, query.split("\n")))
    encoding = sys.stdout.encoding
    print(shown := shown.encode(encoding, "backslashreplace").decode(encoding))
    if shown != query:
        note("Note: Some characters are shown as escapes. For the exact SQL, use --out.")
