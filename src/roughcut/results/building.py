"""From a search's positions and codes to a result's names and words."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from roughcut.engine.blocks import Maps, Pair
from roughcut.engine.goal import Goal
from roughcut.parallel import using_threads
from roughcut.results.result import Changes, Details, Options, Result
from roughcut.scales.spelling import spell, unique_labels
from roughcut.search.reduce import Reduction, Start
from roughcut.search.selection.select import Selection
from roughcut.search.selection.standing import standing
from roughcut.system import diagnostics
from roughcut.system.state import Regrouped, State


def result_of(
    state: State,
    goal: Goal,
    found: Reduction,
    task: str,
    method: str,
    options: Options,
    regrouped: Regrouped | None = None,
    **more: Any,
) -> Result:
    names, target, regrouped = state.catalog.names, state.target, regrouped or {}
    ladders = {
        names[column]: regrouped[column][0] if column in regrouped else state.catalog.ladder(column)
        for column in found.scales
    }

    maps = partial(state.maps_through, found.scales, regrouped)
    undecided, by_binning = diagnostics.undecided_weights(state)
    labels = unique_labels([spell(value) for value in target.classes])

    def by_name(pairs: Mapping[int, Pair]) -> dict[str, list[int]]:
        return {names[column]: state.given_positions(pair) for column, pair in pairs.items()}

    result = Result(
        task=task,
        rows=state.table.size,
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
        set_aside=dict(state.set_aside),
        dropped=[name for name in names if name not in ladders],
        classes=dict(zip(labels, map(target.as_rows, target.class_weights.tolist()), strict=True)),
        unlabelled=target.unlabelled,
        undecided=target.as_rows(undecided),
        undecided_by_binning=target.as_rows(by_binning),
        options=options,
        ladders=ladders,
        needs=by_name(found.needs),
        table_columns=list(state.given_names),
        **more,
    )
    return result.attach(state, maps, partial(_details, state, goal, maps))


def reduct_result(
    state: State, goal: Goal, found: Reduction, task: str, options: Options, **more: Any
) -> Result:
    """The result of a search for one of the four methods' goals."""
    decided = int(goal.class_weights[:-1].sum())
    return result_of(
        state,
        goal,
        found,
        task,
        goal.method,
        options,
        left_out=state.target.as_rows(int(state.target.class_weights.sum()) - decided),
        lost_classes=state.lost_classes(goal),
        **more,
    )


def selection_result(state: State, selection: Selection, options: Options) -> Result:
    """Its scores are similarities."""
    goal = state.goal("adas")
    found = standing(state, goal, selection)
    return result_of(state, goal, found, "select", "predictive", options, selection.regrouped)


def _details(state: State, goal: Goal, maps: Callable[[], Maps]) -> Details:
    with using_threads(None):
        kept = maps()
        giveaways = diagnostics.giveaways(state, [column for column, _ in kept])
        return Details(diagnostics.scores_so_far(goal, kept), diagnostics.share_alone(state, kept), giveaways)


def start_from(state: State, old: Result) -> Start:
    """An earlier result's claims, in this table's positions."""
    positions = state.catalog.positions

    def by_column(pairs: Mapping[str, list[int]]) -> dict[int, Pair]:
        rows = {
            positions[name]: (state.used_row(a), state.used_row(b))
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
