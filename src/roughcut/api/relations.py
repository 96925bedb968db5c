"""`reduce` with the methods in which rows are alike without being equal."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec.structs import replace

from roughcut.api.inputs import options_used, table_of
from roughcut.engine.methods import ADAS
from roughcut.model.answer import Answer, Prefixes
from roughcut.model.diagnostics import details_of
from roughcut.model.naming import answer_of
from roughcut.model.training import Training
from roughcut.parallel import using_threads
from roughcut.relations import search, wording
from roughcut.relations.cells import class_ranks, given_directions, numbers_of, values_of
from roughcut.relations.methods import Likeness
from roughcut.relations.pairs import Pairs
from roughcut.results.parts import FreshParts, RawParts
from roughcut.results.result import Result
from roughcut.scales.ladders import CutLadder, GroupLadder, Ladder
from roughcut.table.encoded_table import EncodedTable

if TYPE_CHECKING:
    from roughcut.evaluation.prefixes import PrefixJudge


def reduce_by_relation(
    likeness: Likeness,
    table_arguments: tuple[Any, Any, Mapping[str, Any], Any],
    judging: Mapping[str, Any],
    threads: int | None,
    asked: dict[str, Any],
) -> Result:
    """`table_arguments` are those of `table_of`, and `asked` has checked fields of `SearchOptions`."""
    relation = likeness.relation
    with using_threads(threads):
        table, keep = table_of(*table_arguments, in_memory=f"The method {relation.name!r}")
        judge = _judge(table, likeness, judging, len(keep))
        pairs = Pairs(table, table.scales_of(None), likeness)
        found = search.reduce(
            pairs,
            tolerance=asked["tolerance"],
            keep=keep,
            pruning=asked["prune"],
            best_prefix=judge.best_prefix if judge else None,
        )
        # The criterion only counts rows here: the scores are the relation's.
        training = Training(table, table.criterion(ADAS), found, judging)
        asked = asked | {"radius": likeness.radius, "directions": given_directions(table, likeness)}
        asked["weighted"] = table.target.weighted or table.target.unit != 1
        answer = answer_of(training, "reduce", options_used(table, keep, **asked), method=relation.name)
        answer = replace(answer, full_score=pairs.mean(pairs.full))
        if judge:
            names = asked | asked["objects"]
            prefixes = Prefixes(names["classifier"], names["scoring"], judge.scores, judge.baseline)
            answer = replace(answer, prefixes=prefixes)
        if relation.directed:
            labels = list(answer.classes)
            class_order = [labels[code] for code in class_ranks(table).argsort()]
            answer = replace(answer, directions=pairs.directions, class_order=class_order)
        return Result(
            FreshParts(answer, training) if relation.on_scales else _raw_parts(answer, training, pairs)
        )


def _judge(
    table: EncodedTable, likeness: Likeness, judging: Mapping[str, Any], shortest: int
) -> "PrefixJudge | None":
    if judging["classifier"] is None:
        return None
    from roughcut.evaluation.prefixes import PrefixJudge  # scikit-learn is slow to import.

    numbers = None if likeness.relation.on_scales else partial(numbers_of, table)
    return PrefixJudge(table, **judging, shortest=shortest, numbers=numbers)


def _raw_parts(answer: Answer, training: Training, pairs: Pairs) -> RawParts:
    """The answer without the table's bins, which the search did not use."""
    table, found, names = training.table, training.found, training.table.catalog.names
    ladders = {names[column]: _uncut(table, column) for column in found.scales}
    answer = replace(
        answer,
        raw=True,
        ladders=ladders,
        scales={name: ladder.describe(1) for name, ladder in ladders.items()},
        undecided=answer.undecided - answer.undecided_by_binning,
        undecided_by_binning=0,
        binned=False,
    )
    examples = {
        names[column]: wording.example(table, column, pair) for column, pair in found.witnesses.items()
    }
    alone = pairs.share_alone(list(found.scales))
    return RawParts(answer, replace(details_of(training), alone=alone, examples=examples))


def _uncut(table: EncodedTable, column: int) -> Ladder:
    """A ladder of one scale and no cut. It still tells a file's reader the column's type."""
    values = values_of(table, column)
    missing = bool(np.any(values.missing()))
    if values.kind == "text":
        kind = table.catalog.ladder(column).kind
        return GroupLadder.of(kind, values.distinct()[0], missing, ordered=values.ordered)
    return CutLadder(values.kind, [], [], missing)
