"""`roughcut keys` and `roughcut dependencies`."""

import re
from dataclasses import dataclass
from typing import Annotated, Any

from typer import Exit

import roughcut as rc
from roughcut.cli.app import command, note
from roughcut.cli.enumerating import Limit, TimeLimit
from roughcut.cli.options import AsJson, File, Names, ReadFlags, flag, option, split_list
from roughcut.words import counted

# An arrow that is not inside double quotes.
_ARROW = re.compile(r'(?:->|→)(?=(?:[^"]*"[^"]*")*[^"]*$)')


@dataclass
class Listing:
    """Options that ask for the list itself, in the order of the search, and not for the few worth reading."""

    all: Annotated[bool, flag("--all", "List every one.")] = False
    limit: Limit = None
    max_size: Annotated[int | None, option("K", "List those of at most this many columns.")] = None
    count: Annotated[bool, flag("--count", "Count them, and list none.")] = False
    time_limit: TimeLimit = None

    def keywords(self) -> dict[str, Any]:
        return {"limit": self.limit, "max_size": self.max_size, "time_limit": self.time_limit}


@dataclass
class Profiling:
    """What both commands take."""

    tolerance: Annotated[float, option("T", "The share of the rows that may break one [default: 0].")] = 0
    check: Annotated[
        str | None, option("A,B|A,B->C", "Test this one key or dependency, and exit with 1 if it fails.")
    ] = None
    out: Annotated[
        str | None, option("OUT", "With --check: write every offending row to this file.", "--out", "-o")
    ] = None
    ignore: Annotated[Names, option("COL", "Leave this column out. Options that name a column repeat.")] = (
        None
    )
    missing: Annotated[Names, option("TEXT", "One more way that the file writes a missing value.")] = None
    threads: Annotated[int | None, option("N", "The number of threads [default: one for each core].")] = None
    as_json: AsJson = False

    def keywords(self) -> dict[str, Any]:
        return {"tolerance": self.tolerance, "ignore": self.ignore or (), "threads": self.threads}

    def read(self, file: str, reading: ReadFlags) -> Any:
        from roughcut.api.keys import RAW_READING
        from roughcut.cli import files
        from roughcut.table.options import TableOptions

        if self.out is not None and self.check is None:
            raise rc.RoughcutError("-o writes the rows that break one claim, so it needs --check too.")
        return files.read(
            file, reading, TableOptions(missing=self.missing or []), {}, self.threads, **RAW_READING
        )


@command
def keys(
    file: File,
    listing: Listing,
    profiling: Profiling,
    reading: ReadFlags,
    shortest: Annotated[bool, flag("--shortest", "Find one with the fewest columns, and prove it.")] = False,
    costs: Annotated[
        str | None, option("COSTS.csv", "Find the cheapest: rows of a name and its cost.")
    ] = None,
    k: Annotated[
        int | None,
        option("K", "With --check: test that every group has at least K rows instead.", "--k", "-k"),
    ] = None,
) -> None:
    """Find the columns that identify a row, or check some.

    By default it prints the shortest few minimal keys; with --scheduler, one. Values are taken raw.
    """
    from roughcut.cli import files
    from roughcut.cli.listing import list_keys
    from roughcut.cli.running import watched
    from roughcut.profiling.wording import rendered_keys

    cheapest = shortest or costs is not None
    if profiling.check is not None:
        _check(file, reading, profiling, k, searching=cheapest or listing != Listing())
        return
    if k is not None:
        raise rc.RoughcutError("--k is about the groups of some columns, so it needs --check too.")
    if cheapest and listing != Listing(time_limit=listing.time_limit):
        raise rc.RoughcutError("--shortest and --costs find one key, so only --time-limit applies.")
    if reading.scheduler and listing == Listing() and not cheapest:
        listing = Listing(limit=1)
    if listing != Listing(limit=1):
        reading.refuse_scheduler("The search for more than one key, or for the shortest,")

    options = profiling.keywords() | listing.keywords()
    stream = watched(
        lambda: rc.keys(profiling.read(file, reading), shortest=shortest, costs=costs, **options)
    )
    if cheapest or listing != Listing():
        list_keys(stream, listing.count, profiling.as_json, listing.max_size, priced=costs is not None)
    elif profiling.as_json:
        files.print_json(watched(stream.highlights))
    else:
        files.show(rendered_keys(watched(stream.highlights), profiling.tolerance))


@command
def dependencies(
    file: File,
    listing: Listing,
    profiling: Profiling,
    reading: ReadFlags,
    of: Annotated[Names, option("COL", "Only what decides this column [default: each in turn].")] = None,
) -> None:
    """Find which columns decide which, or check that some do.

    By default it prints the short functional dependencies that constrain the most rows. Values are taken raw.
    """
    from roughcut.cli import files
    from roughcut.cli.listing import list_dependencies
    from roughcut.cli.running import watched
    from roughcut.profiling.wording import rendered_dependencies

    if profiling.check is not None:
        if not _ARROW.search(profiling.check):
            raise rc.RoughcutError("--check takes a dependency such as 'A,B->C'. Quote it, for the shell.")
        _check(file, reading, profiling, None, searching=bool(of) or listing != Listing())
        return
    reading.refuse_scheduler("The search for dependencies")
    options = profiling.keywords() | listing.keywords()
    stream = watched(lambda: rc.dependencies(profiling.read(file, reading), of or None, **options))
    if listing != Listing():
        list_dependencies(stream, listing.count, profiling.as_json, listing.max_size)
    elif profiling.as_json:
        files.print_json(watched(stream.highlights))
    else:
        files.show(rendered_dependencies(watched(stream.highlights), profiling.tolerance))


def _check(file: str, reading: ReadFlags, profiling: Profiling, k: int | None, searching: bool) -> None:
    from roughcut.cli import files
    from roughcut.cli.running import watched
    from roughcut.files.writing import suffix_of, write_table
    from roughcut.profiling.wording import rendered_check

    if searching or profiling.ignore:
        raise rc.RoughcutError("--check tests one claim, so the options of a search do not apply.")
    columns, *decided = map(split_list, _ARROW.split(profiling.check or ""))
    if decided and (len(decided) > 1 or len(decided[0]) != 1 or k is not None):
        raise rc.RoughcutError(
            "A dependency has one column after one arrow, as in 'A,B->C', and takes no --k."
        )
    if profiling.out is not None:
        if profiling.out == "-":
            raise rc.RoughcutError("-o takes the name of a file. For standard output, use --json.")
        files.check_output(profiling.out, file)
        suffix_of(profiling.out)

    options: dict[str, Any] = {"tolerance": profiling.tolerance, "threads": profiling.threads}
    table = watched(lambda: profiling.read(file, reading))
    if decided:
        check = watched(lambda: rc.check_dependency(table, columns, decided[0][0], **options))
    else:
        check = watched(lambda: rc.check_key(table, columns, k=k, **options))
    if profiling.out is not None:
        write_table(watched(lambda: _numbered_rows(table, check.offending, reading)), profiling.out)
        note(f"Wrote {counted(len(check.offending), 'offending row')} to {profiling.out}.")
    if profiling.as_json:
        files.print_json(check.to_dict())
    else:
        files.show(rendered_check(check))
    if not check.holds:
        raise Exit(1)


def _numbered_rows(table: Any, positions: Any, reading: ReadFlags) -> Any:
    import polars as pl

    if reading.scheduler:
        from roughcut.cluster.claims import rows_of_parts

        rows = rows_of_parts(table, positions)
    else:
        rows = table[positions]
    name = "row"
    while name in rows.columns:
        name += "_"
    return rows.insert_column(0, pl.Series(name, positions))
