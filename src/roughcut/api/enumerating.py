"""`reducts`, `shortest` and `optimal_scales`: the exact searches."""

import math
from collections.abc import Iterable, Iterator
from numbers import Real
from typing import Any, Unpack

from roughcut.api.costs import checked_costs, cost_of
from roughcut.api.inputs import options_used, table_of
from roughcut.engine.methods import Method, checked_beta
from roughcut.enumeration import shortest as search
from roughcut.enumeration.conflicts import Batch, Conflicts, minimal_sets
from roughcut.enumeration.streams import Reducts, ScaleCombinations
from roughcut.errors import RoughcutError
from roughcut.parallel import using_threads
from roughcut.reduction.search import find_core
from roughcut.results.from_search import reduct_result
from roughcut.results.result import Result
from roughcut.table.options import TableKeywords, as_names, whole_number


def reducts(
    data: Any,
    target: Any = None,
    *,
    method: Method = "adas",
    beta: float | None = None,
    limit: int | None = None,
    max_size: int | None = None,
    time_limit: float | None = None,
    threads: int | None = None,
    **options: Unpack[TableKeywords],
) -> Reducts:
    """Every reduct, as a lazy stream in a fixed order. `.summary()` counts them without storing any.

    With `keep`, each holds those columns and is minimal given them. `time_limit` is in seconds of searching.
    """
    share, seconds = checked_beta(method, beta), _seconds(time_limit)
    limit = limit if limit is None else whole_number("limit", limit, 0)
    largest = math.inf if max_size is None else whole_number("max_size", max_size, 0)
    with using_threads(threads):
        table, keep = table_of(data, target, options, in_memory="The search for every reduct")
        criterion = table.searchable_criterion(method, share)
        core = sorted(find_core(table, criterion))
        certain = table.finest(sorted({*core, *keep}))
        others = table.finest(column for column in table.varying_columns().tolist() if column not in certain)
        conflicts = Conflicts(table, criterion, certain, list(others.items()))
    batches: Iterator[Batch | None] = iter(())
    if len(certain) <= largest:
        batches = minimal_sets(conflicts, largest - len(certain), seconds)
    return Reducts(batches, limit, table.catalog.names, list(others), list(certain), core)


def shortest(
    data: Any,
    target: Any = None,
    *,
    costs: Any = None,
    method: Method = "adas",
    beta: float | None = None,
    time_limit: float | None = 60,
    max_rules: int | None = None,
    threads: int | None = None,
    **options: Unpack[TableKeywords],
) -> Result:
    """The reduct with the fewest columns or, given `costs`, the cheapest.

    `costs` maps every column to a number, or to a list with one for each of its scales, coarsest first; the
    columns and their scales are then chosen together. If `time_limit` seconds pass before a proof, the
    result is the best reduct so far: `optimal` is False, and none costs less than `lower_bound`.
    """
    share, seconds = checked_beta(method, beta), _seconds(time_limit)
    with using_threads(threads):
        table, keep = table_of(data, target, options, in_memory="The search for the shortest reduct")
        prices = None if costs is None else checked_costs(table, costs)
        criterion = table.searchable_criterion(method, share)

        def price(column: int, scale: int) -> float:
            return 1 if prices is None else cost_of(prices, table.catalog.names[column], scale)

        best = search.shortest(table, criterion, price, keep, seconds)
        used = options_used(table, keep, beta=beta and float(share), costs=prices, max_rules=max_rules)
        proof = {"cost": best.cost, "optimal": best.optimal, "lower_bound": best.lower_bound}
        return reduct_result(table, criterion, best.found, "shortest", used, **proof)


def optimal_scales(
    system: Any,
    columns: str | Iterable[str] | None = None,
    *,
    method: Method = "adas",
    beta: float | None = None,
    limit: int | None = None,
    time_limit: float | None = None,
    threads: int | None = None,
) -> ScaleCombinations:
    """Every choice of scales that keeps the value which `columns` (default: all) have at their finest, and in
    which no column can be coarser. A lazy stream of name → scale, in a fixed order.
    """
    share, seconds = checked_beta(method, beta), _seconds(time_limit)
    limit = limit if limit is None else whole_number("limit", limit, 0)
    with using_threads(threads):
        table, _ = table_of(system, None, {}, in_memory="The search for every combination of scales")
        finest = table.scales_of(None if columns is None else as_names(columns))
        criterion = table.searchable_criterion(method, share).value_of(list(finest))
        steps = [(column, scale) for column, height in finest.items() for scale in range(2, height + 1)]
        conflicts = Conflicts(table, criterion, dict.fromkeys(finest, 1), steps)
    names = table.catalog.names
    heights = {names[column]: height for column, height in finest.items()}
    named = [(names[column], scale) for column, scale in steps]
    return ScaleCombinations(minimal_sets(conflicts, math.inf, seconds), limit, heights, named)


def _seconds(time_limit: Any) -> float:
    if time_limit is None:
        return math.inf
    if isinstance(time_limit, bool) or not isinstance(time_limit, Real) or not float(time_limit) >= 0:
        raise RoughcutError(f"time_limit must be a number of seconds, not {time_limit!r}.")
    return float(time_limit)
