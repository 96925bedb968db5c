"""`select`."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any, Literal, Unpack

import numpy as np

from roughcut.api.costs import checked_costs, cost_of
from roughcut.api.decision_system import DecisionSystem
from roughcut.api.inputs import options_used, result_of, table_of
from roughcut.errors import RoughcutError, unknown
from roughcut.frames.column import plain_value
from roughcut.frames.types import Costs, RowValues, Table, Target
from roughcut.parallel import using_threads
from roughcut.results.result import Result
from roughcut.scales.spelling import find_values, spell
from roughcut.selection import search
from roughcut.selection.in_sample import scored_on_table
from roughcut.selection.wording import METHOD
from roughcut.table.encoded_table import EncodedTable
from roughcut.table.options import TableKeywords, whole_number
from roughcut.table.target import EncodedTarget

ClassWeight = Literal["balanced"] | Mapping[Any, float] | None


def select(
    data: Table | DecisionSystem,
    target: Target | None = None,
    *,
    max_columns: int | None = None,
    n_columns: int | None = None,
    class_weight: ClassWeight = None,
    costs: Costs | None = None,
    max_rules: int | None = None,
    sample_weight: RowValues | None = None,
    threads: int | None = None,
    **options: Unpack[TableKeywords],
) -> Result:
    """The few columns, each as coarse as it can be, that predict the target best on unseen rows.

    The search stops by itself, and keeps nothing if no column beats chance.

    Args:
        data: A table, as for `DecisionSystem`, or such a system.
        target: A column's name or position (by default the last), or one value for each row.
        max_columns: Keep at most this many.
        n_columns: Keep exactly this many.
        class_weight: "balanced", or how much a row of each class counts (default 1).
        costs: Each column's cost, or one for each of its scales. A dearer column has to gain more.
        max_rules: The most rules that the result will hold (default 10,000).
        sample_weight: How much each row counts. A whole number is the same as repeating the row.
        threads: By default, one for each core.
        **options: How the table is encoded: see `TableKeywords`.
    """
    with using_threads(threads):
        table, keep = table_of(data, target, options, sample_weight)
        names = table.catalog.names
        most = _most_columns(table, len(keep), max_columns, n_columns)
        factors = class_factors(table.target, class_weight)
        priced = None if costs is None else checked_costs(table, costs)
        own_ladders = {*table.options.hierarchies, *table.options.levels}
        own_ladders.update(name for name, cost in (priced or {}).items() if isinstance(cost, list))
        selection = search.select(
            table,
            keep=keep,
            most=most,
            exactly=n_columns is not None,
            class_factors=factors,
            cost=None if priced is None else lambda column, scale: cost_of(priced, names[column], scale),
            fixed=[column for column, name in enumerate(names) if name in own_ladders],
        )
        if isinstance(class_weight, Mapping):
            class_weight = weights_by_label(table.target, factors)
        limits = {"max_columns": max_columns and int(max_columns), "n_columns": n_columns and int(n_columns)}
        used = options_used(
            table, keep, costs=priced, class_weight=class_weight, max_rules=max_rules, **limits
        )
        cost = None
        if priced is not None:
            cost = math.fsum(
                cost_of(priced, names[column], scale) for column, scale in selection.scales.items()
            )
        training = scored_on_table(table, selection.scales, selection.order, selection.regrouped)
        return result_of(training, "select", used, method=METHOD, cost=cost)


def _most_columns(table: EncodedTable, kept: int, max_columns: Any, n_columns: Any) -> int:
    available = len(table.catalog.names)
    if max_columns is None and n_columns is None:
        return available
    if max_columns is not None and n_columns is not None:
        raise RoughcutError("Give max_columns or n_columns, not both.")
    name, given = ("max_columns", max_columns) if n_columns is None else ("n_columns", n_columns)
    most = whole_number(name, given, 1)
    if most < kept:
        raise RoughcutError(f"{name} is {most}, but keep names {kept} columns.")
    if n_columns is not None and most > available:
        raise RoughcutError(f"n_columns is {most:,}, but there are only {available:,} to choose from.")
    return min(most, available)


def class_factors(target: EncodedTarget, class_weight: Any) -> np.ndarray:
    """How much a row of each class counts."""
    factors = np.ones(len(target.classes))
    if class_weight is None:
        return factors
    if isinstance(class_weight, str) and class_weight == "balanced":
        return target.balancing_factors()
    if not isinstance(class_weight, Mapping):
        raise RoughcutError(
            f"class_weight must be 'balanced' or map classes to weights, not {class_weight!r}."
        )
    codes = find_values([plain_value(label) for label in class_weight], target.classes)
    for code, (label, weight) in zip(codes, class_weight.items(), strict=True):
        if isinstance(weight, bool) or not isinstance(weight, Real) or not 0 < float(weight) < math.inf:
            raise RoughcutError(f"The weight of class {label!r} must be a number above 0, not {weight!r}.")
        if code >= 0:
            factors[code] = weight
        elif not set(codes) >= set(range(len(factors))):  # Otherwise these rows, say a fold, just lack it.
            raise unknown("class", label, target.classes)
    return factors


def weights_by_label(target: EncodedTarget, factors: np.ndarray) -> dict[str, float]:
    return dict(zip(map(spell, target.classes), factors.tolist(), strict=True))
