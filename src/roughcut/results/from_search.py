"""From a search's positions and codes to a result's names and words."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from roughcut.engine.blocks import Maps, Pair
from roughcut.engine.criterion import Criterion
from roughcut.model import diagnostics
from roughcut.parallel import using_threads
from roughcut.reduction.search import Reduction, Start
from roughcut.results.result import Changes, Details, Result, SearchOptions
from roughcut.scales.spelling import spell, unique_labels
from roughcut.selection.in_sample import fit_on_table
from roughcut.selection.search import Selection
from roughcut.table.encoded_table import EncodedTable, Regrouped


def result_of(
    table: EncodedTable,
    criterion: Criterion,
    found: Reduction,
    task: str,
    method: str,
    options: SearchOptions,
    regrouped: Regrouped | None = None,
    **more: Any,
) -> Result:
    names, target, regrouped = table.catalog.names, table.target, regrouped or {}
    ladders = {
        names[column]: regrouped[column][0] if column in regrouped else table.catalog.ladder(column)
        for column in found.scales
    }

    maps = partial(table.maps_through, found.scales, regrouped)
    undecided, by_binning = diagnostics.undecided_weights(table)
    labels = unique_labels([spell(value) for value in target.classes])

    def by_name(pairs: Mapping[int, Pair]) -> dict[str, list[int]]:
        return {names[column]: table.given_positions(pair) for column, pair in pairs.items()}

    result = Result(
        task=task,
        rows=table.whole.size,
        target=target.name,
        method=method,
        columns=list(ladders),
        order=[names[column] for column in found.order],
        core=[names[column] for column in found.core],
        scales={
            names[column]: ladders[names[column]].describe(scale) for column, scale in found.scales.items()
        },
        score=found.score,
        full_score=found.full_score,
        witnesses=by_name(found.witnesses),
        exact=found.exact,
        minimal=found.minimal,
        set_aside=dict(table.set_aside),
        dropped=[name for name in names if name not in ladders],
        classes=dict(zip(labels, map(target.as_rows, target.class_weights.tolist()), strict=True)),
        unlabelled=target.unlabelled,
        undecided=target.as_rows(undecided),
        undecided_by_binning=target.as_rows(by_binning),
        options=options,
        ladders=ladders,
        needs=by_name(found.needs),
        table_columns=list(table.given_names),
        **more,
    )
    return result.attach(table, maps, partial(_details, table, criterion, maps))


def reduct_result(
    table: EncodedTable,
    criterion: Criterion,
    found: Reduction,
    task: str,
    options: SearchOptions,
    **more: Any,
) -> Result:
    """The result of a search for one of the four methods' goals."""
    decided = int(criterion.class_weights[:-1].sum())
    return result_of(
        table,
        criterion,
        found,
        task,
        criterion.method,
        options,
        left_out=table.target.as_rows(int(table.target.class_weights.sum()) - decided),
        lost_classes=table.lost_classes(criterion),
        **more,
    )


def selection_result(table: EncodedTable, selection: Selection, options: SearchOptions) -> Result:
    """Its scores are similarities."""
    criterion = table.criterion("adas")
    found = fit_on_table(table, criterion, selection)
    return result_of(table, criterion, found, "select", "predictive", options, selection.regrouped)


def _details(table: EncodedTable, criterion: Criterion, maps: Callable[[], Maps]) -> Details:
    with using_threads(None):
        kept = maps()
        giveaways = diagnostics.giveaways(table, [column for column, _ in kept])
        return Details(
            diagnostics.scores_so_far(criterion, kept), diagnostics.share_alone(table, kept), giveaways
        )


def start_from(table: EncodedTable, old: Result) -> Start:
    """An earlier result's claims, in this table's positions."""
    positions = table.catalog.positions

    def by_column(pairs: Mapping[str, list[int]]) -> dict[int, Pair]:
        rows = {
            positions[name]: (table.used_row(a), table.used_row(b))
            for name, (a, b) in pairs.items()
            if name in positions
        }
        return {column: (a, b) for column, (a, b) in rows.items() if a is not None and b is not None}

    scales = {positions[name]: scale.scale for name, scale in old.scales.items() if name in positions}
    new_columns = {positions[name] for name in positions.keys() - {*old.columns, *old.dropped}}
    return Start(scales, new_columns, by_column(old.needs), by_column(old.witnesses))


def changes_between(old: Result, new: Result) -> Changes:
    def moved(name: str) -> bool:
        before, after = old.scales[name], new.scales[name]
        return (before.scale, before.cuts) != (after.scale, after.cuts)

    return Changes(
        added=[name for name in new.columns if name not in old.scales],
        removed=[name for name in old.columns if name not in new.scales],
        rescaled={
            name: [old.scales[name].scale, new.scales[name].scale]
            for name in new.columns
            if name in old.scales and moved(name)
        },
    )
