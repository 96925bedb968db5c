"""From a search's positions and codes to an answer's names and values."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from roughcut.engine.protocol import Pair
from roughcut.model.answer import Answer
from roughcut.model.diagnostics import undecided_weights
from roughcut.model.options import SearchOptions
from roughcut.model.training import Training
from roughcut.model.unusual import rounded_outward
from roughcut.scales.ladders import Scale
from roughcut.scales.spelling import spell, unique_labels


def answer_of(training: Training, task: str, options: SearchOptions, **more: Any) -> Answer:
    """`more` has the fields that only some tasks fill in."""
    table, criterion, found = training.table, training.criterion, training.found
    names, target = table.catalog.names, table.target
    ladders = {names[column]: found.ladder(table, column) for column in found.scales}
    undecided, by_binning = undecided_weights(table)
    labels = unique_labels([spell(value) for value in target.classes])

    def by_name(pairs: Mapping[int, Pair]) -> dict[str, list[int]]:
        return {names[column]: table.given_positions(pair) for column, pair in pairs.items()}

    def described(column: int) -> Scale:
        scale = ladders[names[column]].describe(found.scales[column])
        if column in found.cut_witnesses:
            scale.witnesses = list(map(table.given_positions, found.cut_witnesses[column]))
        return scale

    return Answer(
        task=task,
        rows=table.whole.size,
        target=target.name,
        method=more.pop("method", criterion.method.name),
        columns=list(ladders),
        order=[names[column] for column in found.order],
        core=[names[column] for column in found.core],
        scales={names[column]: described(column) for column in found.scales},
        score=found.score,
        full_score=criterion.score(),
        witnesses=by_name(found.witnesses),
        exact=found.exact,
        minimal=found.minimal,
        set_aside=dict(table.set_aside),
        dropped=[name for name in names if name not in ladders],
        classes=dict(zip(labels, map(target.as_rows, target.class_weights.tolist()), strict=True)),
        unlabelled=target.unlabelled,
        undecided=target.as_rows(undecided),
        undecided_by_binning=target.as_rows(by_binning),
        binned=bool(table.binned_in_granules()),
        capped=found.capped,
        left_out=target.as_rows(int(target.class_weights.sum() - criterion.class_weights[:-1].sum())),
        lost_classes=table.lost_classes(criterion),
        # A model must hold no cell of a column that was dropped.
        options=replace(options, reading=options.reading.restricted([*ladders, target.name])),
        ladders=ladders,
        needs=by_name(found.needs),
        ranges={
            names[column]: rounded_outward(ladders[names[column]].kind, *ends)
            for column in found.scales
            if (ends := table.catalog.scaled(column).extent())
        },
        table_columns=list(table.given_names),
        **more,
    )
