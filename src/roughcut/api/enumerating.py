"""`reducts`, `shortest` and `optimal_scales`: the exact searches."""

import math
from fractions import Fraction
from numbers import Real
from typing import Unpack

from roughcut.api.costs import checked_costs, cost_of
from roughcut.api.decision_system import DecisionSystem
from roughcut.api.inputs import options_used, result_of, table_of
from roughcut.engine.halving import core_of
from roughcut.engine.methods import Method, MethodName, checked_method, checked_tolerance
from roughcut.engine.requirements import keeping_value, tolerating
from roughcut.enumeration import shortest as search
from roughcut.enumeration.conflicts import conflicts_of
from roughcut.enumeration.offer import with_cuts_on_offer
from roughcut.enumeration.search import minimal_sets
from roughcut.enumeration.streams import Limits, Reducts, ScaleCombinations
from roughcut.errors import RoughcutError
from roughcut.frames.types import Costs, Names, Table, Target
from roughcut.model.training import Training
from roughcut.parallel import using_threads
from roughcut.results.result import Result
from roughcut.table.encoded_table import EncodedTable
from roughcut.table.options import TableKeywords, as_names, whole_number


def reducts(
    data: Table | DecisionSystem,
    target: Target | None = None,
    *,
    method: MethodName = "adas",
    beta: float | None = None,
    tolerance: float = 0,
    limit: int | None = None,
    max_size: int | None = None,
    time_limit: float | None = None,
    threads: int | None = None,
    **options: Unpack[TableKeywords],
) -> Reducts:
    """Every reduct, as a lazy stream in a fixed order. `.summary()` counts them without storing any.

    With `keep`, each holds those columns and is minimal given them. Under scales="auto", a number has only
    the cuts that pass the Fayyad–Irani test and those that `reduce` needs, so nothing is lost.

    Args:
        data: A table, as for `DecisionSystem`, or such a system.
        target: A column's name or position (by default the last), or one value for each row.
        method: "adas" (the default), "entropy", "vppe" or "positive-region".
        beta: For the last two: the share of a granule's rows that a class needs, in (0.5, 1] (default 1).
        tolerance: The share of what all columns gain that may be lost, as for `reduce`.
        limit: Stop after this many.
        max_size: Only reducts of at most this many columns.
        time_limit: Stop after this many seconds of searching.
        threads: By default, one for each core.
        **options: How the table is encoded: see `TableKeywords`.
    """
    (checked, share), limits = checked_method(method, beta), checked_limits(limit, max_size, time_limit)
    tolerance = checked_tolerance(tolerance)
    with using_threads(threads):
        table, keep = table_of(data, target, options, in_memory="The search for every reduct")
        table = _on_offer(table, checked, share, tolerance, keep)
        enough = tolerating(table.searchable_criterion(checked, share), tolerance)
        core = sorted(core_of(enough, enough.root, table.varying_columns()))
        certain = table.finest(sorted({*core, *keep}))
        others = table.finest(column for column in table.varying_columns().tolist() if column not in certain)
        conflicts = conflicts_of(table, enough, certain, list(others.items()))
    batches = minimal_sets(conflicts, limits.size - len(certain))
    return Reducts(batches, limits, table, list(others), list(certain), core)


def shortest(
    data: Table | DecisionSystem,
    target: Target | None = None,
    *,
    costs: Costs | None = None,
    method: MethodName = "adas",
    beta: float | None = None,
    tolerance: float = 0,
    time_limit: float | None = 60,
    max_rules: int | None = None,
    threads: int | None = None,
    **options: Unpack[TableKeywords],
) -> Result:
    """The reduct with the fewest columns or, given `costs`, the cheapest.

    `optimal` is relative to the cuts on offer, which are those of `reducts`.

    Args:
        data: A table, as for `DecisionSystem`, or such a system.
        target: A column's name or position (by default the last), or one value for each row.
        costs: For every column a number, or a list with one for each of its scales, coarsest first. The
            columns and their scales are then chosen together.
        method: "adas" (the default), "entropy", "vppe" or "positive-region".
        beta: For the last two: the share of a granule's rows that a class needs, in (0.5, 1] (default 1).
        tolerance: The share of what all columns gain that may be lost, as for `reduce`.
        time_limit: If so many seconds pass before a proof, the result is the best reduct so far: `optimal`
            is False, and none costs less than `lower_bound`.
        max_rules: The most rules that the result will hold (default 10,000).
        threads: By default, one for each core.
        **options: How the table is encoded: see `TableKeywords`.
    """
    (checked, share), seconds = checked_method(method, beta), _seconds(time_limit)
    tolerance = checked_tolerance(tolerance)
    with using_threads(threads):
        table, keep = table_of(data, target, options, in_memory="The search for the shortest reduct")
        prices = None if costs is None else checked_costs(table, costs)
        if not any(
            isinstance(cost, list) for cost in (prices or {}).values()
        ):  # Those price a ladder's scales.
            table = _on_offer(table, checked, share, tolerance, keep)
        criterion = table.searchable_criterion(checked, share)

        def price(column: int, scale: int) -> float:
            return 1 if prices is None else cost_of(prices, table.catalog.names[column], scale)

        found, cost, bound = search.shortest(table, criterion, price, keep, tolerance, seconds)
        used = options_used(
            table, keep, beta=beta and float(share), tolerance=tolerance, costs=prices, max_rules=max_rules
        )
        training = Training(table, criterion, found)
        return result_of(training, "shortest", used, cost=cost, optimal=bound == cost, lower_bound=bound)


def optimal_scales(
    system: DecisionSystem | Table,
    columns: Names | None = None,
    *,
    method: MethodName = "adas",
    beta: float | None = None,
    limit: int | None = None,
    time_limit: float | None = None,
    threads: int | None = None,
) -> ScaleCombinations:
    """Every choice of scales that loses nothing and cannot be coarser, as a lazy stream of name → scale.

    Args:
        system: A `DecisionSystem`, or a table whose target is its last column.
        columns: The columns to scale (default: all). They keep the value that they have at their finest.
        method: "adas" (the default), "entropy", "vppe" or "positive-region".
        beta: For the last two: the share of a granule's rows that a class needs, in (0.5, 1] (default 1).
        limit: Stop after this many.
        time_limit: Stop after this many seconds of searching.
        threads: By default, one for each core.
    """
    (checked, share), limits = checked_method(method, beta), checked_limits(limit, None, time_limit)
    with using_threads(threads):
        table, _ = table_of(system, None, {}, in_memory="The search for every combination of scales")
        finest = table.scales_of(None if columns is None else as_names(columns))
        requirement = keeping_value(table.searchable_criterion(checked, share), list(finest))
        steps = [(column, scale) for column, height in finest.items() for scale in range(2, height + 1)]
        conflicts = conflicts_of(table, requirement, dict.fromkeys(finest, 1), steps)
    names = table.catalog.names
    heights = {names[column]: height for column, height in finest.items()}
    named = [(names[column], scale) for column, scale in steps]
    return ScaleCombinations(minimal_sets(conflicts, math.inf), limits, heights, named)


def _on_offer(
    table: EncodedTable, method: Method, beta: Fraction, tolerance: float, keep: list[int]
) -> EncodedTable:
    """A tolerance and β allow for noise, and are measured against the ladders, as they are for `reduce`."""
    if table.options.scales != "auto" or tolerance or beta < 1:
        return table
    return with_cuts_on_offer(table, method, keep)


def checked_limits(limit: int | None, max_size: int | None, time_limit: float | None) -> Limits:
    return Limits(_cap("limit", limit), _cap("max_size", max_size), _seconds(time_limit))


def _cap(name: str, most: int | None) -> float:
    return math.inf if most is None else whole_number(name, most, 0)


def _seconds(time_limit: float | None) -> float:
    if time_limit is None:
        return math.inf
    if isinstance(time_limit, bool) or not isinstance(time_limit, Real) or not float(time_limit) >= 0:
        raise RoughcutError(f"time_limit must be a number of seconds, not {time_limit!r}.")
    return float(time_limit)
