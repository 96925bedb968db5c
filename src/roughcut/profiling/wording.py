"""Keys, dependencies and checks in words."""

import csv
import io
import shlex
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np
from rich.console import Group

from roughcut.display import notes_grid, plain, table_of
from roughcut.profiling.checks import REPORTED_K, ClaimCheck, rows_allowed
from roughcut.profiling.short_dependencies import NEARLY_CONSTANT
from roughcut.profiling.streams import Dependency, DependencyHighlights, Key, KeyHighlights
from roughcut.words import Note, counted, listed

_FULL_LISTS, _ROWS_IN_FULL, _FIRST_ROWS = 3, 100, 6


def joined(names: Sequence[str]) -> str:
    return ", ".join(names) or "(no columns)"


def _rows(positions: Sequence[int] | np.ndarray, in_full: bool) -> str:
    most = _ROWS_IN_FULL if in_full and len(positions) <= _ROWS_IN_FULL else _FIRST_ROWS
    more = f" and {len(positions) - most:,} more" * (len(positions) > most)
    return ", ".join(map(str, positions[:most])) + more


def _but_for(found: Key | Dependency, shown: list[list[int]] | None = None) -> str:
    """`shown` has the rows of the lines above, in a table whose first few lists are given in full."""
    if not found.broken:
        return ""
    if shown and found.offending == shown[-1]:
        return f"but for the same {counted(found.broken, 'row')}"
    if shown is not None:
        shown.append(found.offending)
    rows = _rows(found.offending, in_full=shown is not None and len(shown) <= _FULL_LISTS)
    return f"but for {counted(found.broken, 'row')}: see {rows}"


def _key_marks(key: Key, shown: list[list[int]] | None = None) -> str:
    marks = [
        f"by luck: it rests on measured {listed(key.measurements, 4)}" * bool(key.measurements),
        f"missing values in {listed(key.missing, 4)}" * bool(key.missing),
        _but_for(key, shown),
    ]
    return "; ".join(filter(None, marks))


def key_line(key: Key) -> str:
    marks = _key_marks(key)
    return joined(key.columns) + f"  ({marks})" * bool(marks)


def dependency_line(columns: Sequence[str], of: str, described: Dependency | None) -> str:
    marks = _but_for(described) if described else ""
    return f"{joined(columns)} → {of}" + f"  ({marks})" * bool(marks)


def table_notes(rows: int, repeats: int, tolerance: float, of_keys: bool) -> Iterator[Note]:
    if not repeats:
        yield "Repeats", f"none among {counted(rows, 'row')}"
    else:
        text = f"{repeats:,} of {counted(rows, 'row')} {'repeats' if repeats == 1 else 'repeat'} another"
        yield "Repeats", text + ". No columns can tell those apart: keys are of the distinct rows" * of_keys
    if tolerance:
        yield "Tolerance", f"up to {counted(rows_allowed(tolerance, rows), 'row')} may go. Rows count from 0"


def rendered_keys(short: KeyHighlights, tolerance: float) -> Group:
    least = len(short.keys[0].columns)
    if short.count == len(short.keys):
        headline = f"The table has {counted(short.count, 'minimal key')}."
    elif least == short.lower_bound:
        headline = f"The shortest keys have {counted(least, 'column')}."
    else:
        headline = (
            f"The shortest keys found have {counted(least, 'column')}; none has under {short.lower_bound}."
        )
    shown: list[list[int]] = []
    marks = [_key_marks(key, shown) for key in short.keys]
    table = table_of("key", *["note"] * any(marks))
    for key, mark in zip(short.keys, marks, strict=True):
        table.add_row(plain(joined(key.columns), "bold"), *[plain(mark)] * any(marks))
    notes = list(table_notes(short.rows, short.repeats, tolerance, of_keys=True))
    if short.count != len(short.keys):
        notes.append(
            ("More", "there may be others: --all lists every key, --count counts them, --shortest proves one")
        )
    return Group(plain(headline, "bold"), table, notes_grid(notes))


def rendered_dependencies(short: DependencyHighlights, tolerance: float) -> Group:
    found = len(short.dependencies) + short.more
    count = counted(found, "short dependency", "short dependencies") if found else "No short dependency"
    headline = f"{count} {'hold' if found > 1 else 'holds'} in more rows than chance would explain."
    if short.equivalent:
        headline = f"{headline[:-1]}, besides the equivalent columns."
    table = table_of(
        "dependency", "rows constrained", *["note"] * bool(tolerance), right=["rows constrained"]
    )
    shown: list[list[int]] = []
    for _, line in groupby(short.dependencies, lambda one: (one.columns, one.broken and one.of)):
        first, *others = line
        text = f"{joined(first.columns)} → {listed(one.of for one in (first, *others))}"
        note = [plain(_but_for(first, shown))] * bool(tolerance)
        table.add_row(plain(text, "bold"), plain(f"{first.constrained:,}"), *note)
    notes = [*_dependency_notes(short), *table_notes(short.rows, short.repeats, tolerance, of_keys=False)]
    searched = (
        f"sets of up to {counted(short.searched, 'column')}" if short.searched else "some single columns"
    )
    more = f", and {short.more:,} ranked lower" * bool(short.more)
    notes.append(("More", f"{searched} were tried{more}. --all lists every minimal dependency"))
    return Group(plain(headline, "bold"), table if found else plain(""), notes_grid(notes))


def _dependency_notes(short: DependencyHighlights) -> Iterator[Note]:
    if short.equivalent:
        yield "Equivalent", listed((" = ".join(names) for names in short.equivalent), 30, "; ")
    for finest, coarser in short.levels.items():
        names = io.StringIO()
        csv.writer(names, lineterminator="").writerow(coarser)
        yield (
            "Chain",
            f"{' → '.join([finest, *coarser])}: --levels {shlex.quote(f'{finest}={names.getvalue()}')}",
        )
    if short.constant:
        yield "Constant", listed(short.constant)
    if short.nearly_constant:
        how = f"one value in {NEARLY_CONSTANT:.0%} of the rows, or in all but those that may go"
        yield "Left out", f"{listed(short.nearly_constant)}: {how}"


def rendered_check(check: ClaimCheck) -> Group:
    columns, rows = joined(check.columns), counted(check.rows, "row")
    if check.of is not None:
        claim = f"{columns} → {check.of} {'holds' if check.holds else 'fails'} in {rows}"
        fault = "outside the single commonest value of their group"
    elif check.k:
        claim = f"{rows} {'are' if check.holds else 'are not'} {check.k}-anonymous in {columns}"
        fault = f"in groups of fewer than {check.k}"
    else:
        claim = f"{columns} {'is' if check.holds else 'is not'} a key of {rows}"
        fault = "in groups of two or more"
    if check.broken:
        claim += f", but for {check.broken:,}" if check.holds else f": {check.broken:,} would have to go"
    notes = [("Groups", f"{counted(check.groups, 'combination')} of values")]
    if check.of is None:
        below = f"{counted(check.below_k, 'row')} in groups of fewer than {REPORTED_K}"
        notes.append(("Smallest", counted(check.smallest_group, "row") + f"; {below}" * (not check.k)))
    if check.broken:
        notes.append(("Offending", f"{counted(len(check.offending), 'row')} {fault}"))
        notes.append(("Rows", f"{_rows(check.offending, in_full=True)} (counted from 0)"))
    return Group(plain(f"{claim}.", "bold"), plain(""), notes_grid(notes))
