"""`select`."""

import math
from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any, Literal, Unpack

import numpy as np

from roughcut.api.costs import checked_costs, cost_of
from roughcut.api.decision_system import DecisionSystem
from roughcut.api.inputs import options_used, result_of
from roughcut.api.select_inputs import prepared
from roughcut.errors import RoughcutError, unknown
from roughcut.frames.column import plain_value
from roughcut.frames.types import Costs, RowValues, Table, Target
from roughcut.model.options import MODELS, Direction, ModelChoice, TargetType
from roughcut.parallel import using_threads
from roughcut.results.result import Result
from roughcut.rules.slots import is_ordered
from roughcut.scales.spelling import find_values, spell
from roughcut.selection import search
from roughcut.selection.in_sample import scored_on_table
from roughcut.selection.wording import METHOD
from roughcut.table.encoded_table import EncodedTable
from roughcut.table.options import TableKeywords, whole_number
from roughcut.table.target import EncodedTarget

ClassWeight = Literal["balanced"] | Mapping[Any, float] | None
Monotone = Mapping[str, Direction]


def select(
    data: Table | DecisionSystem,
    target: Target | None = None,
    *,
    max_columns: int | None = None,
    n_columns: int | None = None,
    tolerance: float | None = None,
    target_type: TargetType | None = None,
    time: str | RowValues | None = None,
    groups: str | RowValues | None = None,
    model: ModelChoice = "auto",
    monotone: Monotone | None = None,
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
        tolerance: The share of the gain over no column that may be given up for fewer columns. By
            default it is 0.02 for classes and 0.01 for a measurement.
        target_type: "classes" or "measurement". By default the target's values decide.
        time: A column, or a value for each row. A kept column must then hold in later periods.
        groups: Likewise. A kept column must then hold in other groups.
        model: What `predict` uses: "points", "rules", or with "auto" the better on held-out rows.
        monotone: For a column, "up" or "down": the only way that its points may go as it rises.
        class_weight: "balanced", or how much a row of each class counts (default 1).
        costs: Each column's cost, or one for each of its scales. A dearer column has to gain more.
        max_rules: The most rules that the result will hold (default 10,000).
        sample_weight: How much each row counts. A whole number is the same as repeating the row.
        threads: By default, one for each core.
        **options: How the table is encoded: see `TableKeywords`.
    """
    if tolerance is not None and (
        isinstance(tolerance, bool) or not isinstance(tolerance, Real) or not 0 <= tolerance < 1
    ):
        raise RoughcutError(f"tolerance must be a number from 0 to below 1, not {tolerance!r}.")
    if model not in MODELS:
        raise unknown("model", model, MODELS)
    with using_threads(threads):
        given = prepared(data, target, options, sample_weight, target_type, time, groups)
        table, names, measured = given.table, given.table.catalog.names, given.measured
        if measured and class_weight is not None:
            raise RoughcutError(f"{table.target.name!r} is a measurement, so it has no classes to weigh.")
        kind: TargetType = "measurement" if measured else "classes"
        tolerance = search.TOLERANCES[kind] if tolerance is None else float(tolerance)
        directions = _directions(table, monotone, kind)
        if model == "rules" and (measured or directions):
            needs = "A measurement" if measured else "monotone"
            raise RoughcutError(f"{needs} needs points, so model cannot be 'rules'.")
        factors = class_factors(table.target, class_weight)
        priced = None if costs is None else checked_costs(table, costs)
        given_ladders = {*table.options.hierarchies, *table.options.levels}
        given_ladders.update(name for name, cost in (priced or {}).items() if isinstance(cost, list))

        def cost(column: int, scale: int) -> float:
            return cost_of(priced or {}, names[column], scale)

        request = search.Request(
            keep=given.keep,
            most=_most_columns(table, len(given.keep), max_columns, n_columns),
            exactly=n_columns is not None,
            tolerance=tolerance,
            class_factors=factors,
            measured=measured,
            holdout=given.holdout,
            dates_must_last=time is None,
            cost=None if priced is None else cost,
            fixed=[column for column, name in enumerate(names) if name in given_ladders],
        )
        selection = search.select(table, request)
        used = options_used(
            table,
            given.keep,
            costs=priced,
            class_weight=weights_by_label(table.target, factors)
            if isinstance(class_weight, Mapping)
            else class_weight,
            max_columns=max_columns and int(max_columns),
            n_columns=n_columns and int(n_columns),
            tolerance=tolerance,
            model=model,
            monotone=directions,
            max_rules=max_rules,
        )
        training = scored_on_table(table, selection.scales, selection.order, selection.regrouped)
        return result_of(
            replace(training, measured=measured, trace_path=selection.path),
            "select",
            used,
            method=METHOD,
            cost=None if priced is None else math.fsum(cost(*kept) for kept in selection.scales.items()),
            target_type=kind,
            wild_rows=measured.measurement.wild_rows if measured else 0,
        )


def _directions(table: EncodedTable, monotone: Any, kind: TargetType) -> dict[str, Direction]:
    if monotone is None:
        return {}
    if not isinstance(monotone, Mapping) or not all(way in ("up", "down") for way in monotone.values()):
        raise RoughcutError(f"monotone must map columns to 'up' or 'down', not {monotone!r}.")
    if monotone and kind == "classes" and len(table.target.classes) > 2:
        raise RoughcutError(
            "monotone needs two classes or a measurement: more classes have no one direction."
        )
    for name in monotone:
        ladder = table.catalog.ladder(table.position(name))
        if not (is_ordered(ladder, ladder.height) or ladder.size - ladder.missing <= 2):
            raise RoughcutError(f"{name!r} has no order, so it cannot be monotone. Give it one with ordinal.")
    return {str(name): way for name, way in monotone.items()}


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
