"""`keys`, `dependencies`, and the checks of one of either."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from roughcut.api.costs import costs_for
from roughcut.api.engines import open_anywhere
from roughcut.api.enumerating import checked_limits
from roughcut.engine.methods import checked_tolerance
from roughcut.errors import RoughcutError, needs_memory
from roughcut.frames.names import matching
from roughcut.frames.sources import Source
from roughcut.frames.types import Costs, Names, Table
from roughcut.parallel import using_threads
from roughcut.profiling.checks import Claim, ClaimCheck, rows_allowed
from roughcut.profiling.raw import DistinctRows, Profiled
from roughcut.profiling.searches import by_preference, cheapest_key, minimal_keys, one_key
from roughcut.profiling.streams import Dependencies, Keys
from roughcut.table.options import TableOptions, as_names, whole_number

# How a file is read for its raw values: letter case counts, and a column may mix numbers and words.
RAW_READING: dict[str, Any] = {"categorical": True, "case_sensitive": True, "compact": True}
_SECONDS_TO_PROVE = 60


def keys(
    data: Table,
    *,
    tolerance: float = 0,
    limit: int | None = None,
    max_size: int | None = None,
    shortest: bool = False,
    costs: Costs | None = None,
    time_limit: float | None = None,
    ignore: Names = (),
    threads: int | None = None,
) -> Keys:
    """Every minimal set of columns that tells the distinct rows apart, as a lazy stream in a fixed order.

    `.highlights()` gives the shortest few instead, and `.summary()` counts them without storing any.

    Args:
        data: A frame, an array or the path of a file. Values are taken raw, and missing equals missing.
        tolerance: The share of the rows that may be removed to make a key hold. Repeats count against it.
        limit: Stop after this many. One alone is found by a shorter way, which also runs on Dask.
        max_size: Only keys of at most this many columns.
        shortest: Give one key with the fewest columns. The stream's `optimal` says whether that is proven.
        costs: Give the cheapest key, for a number for every column.
        time_limit: Stop after this many seconds of searching (with `shortest` or `costs`, by default 60).
        ignore: Columns to leave out, by name or by a pattern such as `Q*`.
        threads: By default, one for each core.
    """
    tolerance, limits = checked_tolerance(tolerance), checked_limits(limit, max_size, time_limit)
    cheapest, any_one = shortest or costs is not None, limit == 1 and max_size is None
    if cheapest and (limit, max_size) != (None, None):
        raise RoughcutError("shortest and costs find one key, so limit and max_size do not apply.")
    with using_threads(threads):
        source = _opened(data)
        positions = _all_but(source, ignore)
        if any_one:
            profiled = _profiled(source, positions)
            least = profiled.rows - max(rows_allowed(tolerance, profiled.rows), profiled.repeats)
            key = one_key(profiled.distinct, least, by_preference(profiled.facts))
            return Keys.of_one(key, profiled, tolerance, threads)
        if source.on_cluster:
            raise needs_memory("The search for more than one key (limit=1), or for the shortest,")
        table = DistinctRows(source, positions)
        allowed = rows_allowed(tolerance, table.rows)
        if not cheapest:
            return Keys(minimal_keys(table, allowed, limits.size), limits, table, tolerance, threads)
        prices = np.ones(len(positions))
        if costs is not None:
            prices[:] = list(costs_for(dict.fromkeys(table.fields, 1), source.position, costs).values())
        seconds = _SECONDS_TO_PROVE if time_limit is None else limits.seconds
        key, cost, bound = cheapest_key(table, allowed, prices, seconds)
    stream = Keys.of_one(key, table, tolerance, threads)
    stream.cost, stream.lower_bound, stream.optimal = cost, bound, cost == bound
    return stream


def dependencies(
    data: Table,
    of: Names | None = None,
    *,
    tolerance: float = 0,
    limit: int | None = None,
    max_size: int | None = None,
    time_limit: float | None = None,
    ignore: Names = (),
    threads: int | None = None,
) -> Dependencies:
    """Every minimal functional dependency, as a lazy stream of (names, the name that they decide).

    `.highlights()` gives the few worth reading instead, and `.summary()` counts them without storing any.

    Args:
        data: A frame, an array or the path of a file. Values are taken raw, and missing equals missing.
        of: The columns to decide (default: each in turn).
        tolerance: The share of the rows that may be removed to make a dependency hold.
        limit: Stop after this many.
        max_size: Only dependencies on at most this many columns.
        time_limit: Stop after this many seconds of searching.
        ignore: Columns to leave out, by name or by a pattern such as `Q*`.
        threads: By default, one for each core.
    """
    tolerance, limits = checked_tolerance(tolerance), checked_limits(limit, max_size, time_limit)
    source = _opened(data)
    if source.on_cluster:
        raise needs_memory("The search for dependencies")
    positions = _all_but(source, ignore)
    targets = positions if of is None else _positions(source, of)
    if ignored := set(targets).difference(positions):
        raise RoughcutError(f"{source.names[min(ignored)]!r} is named in both of and ignore.")
    with using_threads(threads):
        table = DistinctRows(source, positions)
    return Dependencies(table, [table.fields[source.names[at]] for at in targets], limits, tolerance, threads)


def check_key(
    data: Table, columns: Names, *, tolerance: float = 0, k: int | None = None, threads: int | None = None
) -> ClaimCheck:
    """Do these columns tell all rows apart? A repeated row fails. It also runs on Dask.

    Args:
        data: A frame, an array or the path of a file.
        columns: The supposed key.
        tolerance: The share of the rows that may be removed to make it hold.
        k: Check the opposite instead, k-anonymity: that every combination of values has at least k rows.
        threads: By default, one for each core.
    """
    k = None if k is None else whole_number("k", k, 2)
    return _checked(data, Claim(as_names(columns), None, k, checked_tolerance(tolerance)), threads)


def check_dependency(
    data: Table, columns: Names, of: str, *, tolerance: float = 0, threads: int | None = None
) -> ClaimCheck:
    """Do rows that agree on these columns agree on another? It also runs on Dask.

    Args:
        data: A frame, an array or the path of a file.
        columns: The columns that should decide.
        of: The column that they should decide.
        tolerance: The share of the rows that may be removed to make it hold.
        threads: By default, one for each core.
    """
    return _checked(data, Claim(as_names(columns), str(of), None, checked_tolerance(tolerance)), threads)


def _checked(data: Table, claim: Claim, threads: int | None) -> ClaimCheck:
    source = _opened(data)
    names = claim.columns if claim.of is None else [*claim.columns, claim.of]
    if not names:
        raise RoughcutError("Name at least one column to check.")
    with using_threads(threads):
        return _profiled(source, sorted(set(map(source.position, names)))).check(claim)


def _opened(data: Any) -> Source:
    if isinstance(data, str | os.PathLike):
        from roughcut.files.reading import read_table

        data = read_table(data, **RAW_READING)
    return open_anywhere(data, TableOptions())


def _positions(source: Source, names: Names) -> list[int]:
    return list(map(source.position, matching(as_names(names), source.positions)))


def _all_but(source: Source, ignore: Names) -> list[int]:
    ignored = set(_positions(source, ignore))
    if len(ignored) == len(source.names):
        raise RoughcutError("The table has no columns" + " but those in ignore" * bool(ignored) + ".")
    return [position for position in range(len(source.names)) if position not in ignored]


def _profiled(source: Any, positions: Sequence[int]) -> Profiled:
    if not source.on_cluster:
        return DistinctRows(source, positions)
    from roughcut.cluster.claims import RowsOnCluster

    return RowsOnCluster(source, positions)
