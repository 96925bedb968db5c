"""The table for `select`, whose target may be a measurement and whose rows may hang together."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from msgspec.structs import replace

from roughcut.api.decision_system import DecisionSystem
from roughcut.api.engines import encode, open_anywhere
from roughcut.api.inputs import refuse_foreign, table_of
from roughcut.errors import RoughcutError, needs_memory, unknown
from roughcut.frames.adapting import as_column
from roughcut.frames.names import matching
from roughcut.frames.sources import Source
from roughcut.model.options import TARGET_TYPES, TargetType
from roughcut.selection.holdout import EACH_ROW, Holdout, by_group, by_period
from roughcut.selection.target_type import by_values, neighbours_are_alike
from roughcut.table.encoded_table import EncodedTable
from roughcut.table.measurement import Measured, Measurement, Runs, runs_of, with_levels
from roughcut.table.options import TableOptions
from roughcut.table.target import find_target

_BINS_FOR_MEASUREMENT = 32  # It is less noisy than classes are, so finer bins pay.


@dataclass(frozen=True)
class Prepared:
    table: EncodedTable
    keep: list[int]
    measured: Measured | None
    holdout: Holdout


def prepared(
    data: Any,
    target: Any,
    keywords: Mapping[str, Any],
    sample_weight: Any,
    target_type: TargetType | None,
    time: Any,
    groups: Any,
) -> Prepared:
    if time is not None and groups is not None:
        raise RoughcutError("Give groups or time, not both.")
    option, parting = ("groups", groups) if time is None else ("time", time)
    if isinstance(data, DecisionSystem):
        for name, given in (
            ("target_type='measurement'", target_type == "measurement"),
            (option, parting is not None),
        ):
            if given:
                raise RoughcutError(
                    f"A DecisionSystem is encoded already, so {name} cannot be given with it."
                )
        _check_type(target_type)
        return Prepared(*table_of(data, target, keywords, sample_weight), None, EACH_ROW)

    refuse_foreign(keywords)
    options = TableOptions().updated(keywords)
    if groups is not None and options.scales == "auto":
        # Cuts that were placed to suit the classes would also suit the groups that they are tested on.
        options = options.updated({"scales": "quantile"})
    source = open_anywhere(data, options)
    if parting is not None and source.on_cluster:
        raise needs_memory(option)
    if isinstance(parting, str) and parting not in matching(options.keep, source.positions):
        options = options.updated({"ignore": [*options.ignore, parting]})
    measurement, table = _measurement_or_table(source, target, options, sample_weight, target_type)
    measured = None
    if measurement:
        bins = keywords.get("bins") or _BINS_FOR_MEASUREMENT
        table = encode(
            source, target, replace(options, bins=bins, target_cuts=measurement.range_cuts), sample_weight
        )
        values = None if source.on_cluster else find_target(source, target)[1]
        measured = Measured(measurement, with_levels(table, measurement, values))
    table = table or encode(source, target, options, sample_weight)
    holdout = EACH_ROW if parting is None else _holdout(source, table, option, parting)
    return Prepared(table, [table.position(name) for name in table.options.keep], measured, holdout)


def target_type_of(
    source: Source, target: Any, options: TableOptions, target_type: TargetType | None, sample_weight: Any
) -> TargetType:
    """What `select` takes the target for."""
    measurement, _ = _measurement_or_table(source, target, options, sample_weight, target_type)
    return "measurement" if measurement else "classes"


def _check_type(target_type: Any) -> None:
    if target_type not in (None, *TARGET_TYPES):
        raise unknown("target_type", target_type, TARGET_TYPES)


def _measurement_or_table(
    source: Source, target: Any, options: TableOptions, sample_weight: Any, target_type: TargetType | None
) -> tuple[Measurement | None, EncodedTable | None]:
    """The measurement, if the target is one. If not, the encoded table, where that was needed anyway."""
    _check_type(target_type)
    name, runs = _target_runs(source, target, sample_weight)
    categorical = [*matching(options.categorical, source.positions, spared=[name]), *options.ordinal]
    if options.target_bins or options.target_cuts is not None or name in categorical:
        if target_type == "measurement":
            raise RoughcutError(
                f"target_bins, target_cuts, categorical and ordinal make classes of {name!r}, "
                "but target_type asks for a measurement."
            )
        return None, None
    if runs is None:
        if target_type == "measurement":
            raise RoughcutError(f"The target {name!r} has no numbers, so it cannot be a measurement.")
        return None, None
    verdict = by_values(runs)
    if target_type == "classes" and verdict == "measurement":
        as_classes = options.updated({"categorical": [*options.categorical, name]})
        return None, encode(source, target, as_classes, sample_weight)
    if target_type is None and verdict == "unclear":
        table = encode(source, target, options, sample_weight)
        if not neighbours_are_alike(table):
            return None, table
    elif (target_type or verdict) == "classes":
        return None, None
    return Measurement.of(name, runs), None


def _target_runs(source: Source, target: Any, sample_weight: Any) -> tuple[str, Runs | None]:
    if source.on_cluster:
        from roughcut.cluster.encoding.measurement import target_runs  # Dask is an extra.

        return target_runs(source, target)
    name, values, _ = find_target(source, target)
    return name, runs_of(values, sample_weight)


def _holdout(source: Source, table: EncodedTable, option: str, given: Any) -> Holdout:
    if isinstance(given, str):
        column = source.column(source.position(given))
    elif np.ndim(given) != 1 or len(given) != source.rows:
        raise RoughcutError(f"{option} takes a column's name, or one value for each of {source.rows:,} rows.")
    else:
        column = as_column(given)[1]
    column = column if table.target.used is None else column.take(table.target.used)
    if lacking := int(column.missing().sum()):
        raise RoughcutError(f"{option} has no value in {lacking:,} of the rows.")
    if option == "time" and column.kind == "text" and not column.ordered:
        raise RoughcutError("time must be dates, numbers or ordered text, since other text has no order.")
    holdout = (by_period if option == "time" else by_group)(column.distinct()[1], table.target.weights)
    if holdout.parts < 2:
        raise RoughcutError(f"{option} has the same value in nearly all rows, so none can be held out.")
    return holdout
