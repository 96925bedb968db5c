"""The answer of `reduce` under a relation, in words."""

from collections.abc import Iterator

import numpy as np

from roughcut.engine.protocol import Pair
from roughcut.model import wording
from roughcut.model.answer import Answer, Details
from roughcut.reduction.wording import promises
from roughcut.relations.methods import RELATIONS
from roughcut.scales.spelling import MISSING, spell
from roughcut.table.encoded_table import EncodedTable
from roughcut.words import Note, counted, listed, score_in_words

_LOW_SCORE = 0.5


def summary(answer: Answer, details: Details) -> wording.Summary:
    relation, radius = RELATIONS[answer.method], answer.options.radius
    method = relation.name if radius is None else f"{relation.name}, radius {radius:g}"
    legend = f"{relation.alike} The score ({method}) is {relation.wording}."
    if set(answer.core) & set(answer.columns):
        legend += " A core column is in every answer that loses nothing."
    notes = [*promises(answer), *_low_score(answer), *_directions(answer), *wording.row_notes(answer)]
    notes += wording.column_notes(answer, details)
    remarks = None
    if answer.raw:
        directions = [answer.directions.get(name, "equal") for name in answer.columns if relation.directed]
        examples = [details.examples.get(name, "") for name in answer.columns]
        remarks = {"direction": directions, "needed to tell apart": examples}
        remarks = {heading: cells for heading, cells in remarks.items() if any(cells)}
    return wording.Summary(_headline(answer), legend, notes, details.steps, remarks=remarks)


def _headline(answer: Answer) -> str:
    target, rows = repr(answer.target), counted(answer.rows, "row")
    if not answer.columns:
        return wording.none_kept(answer, f"anything about {target}")
    subject, verb = wording.kept_of_all(answer), "decides" if len(answer.columns) == 1 else "decide"
    binned = ", from binned values" * answer.binned
    if not answer.exact:
        scores = f"{score_in_words(answer.score)}, against {score_in_words(answer.full_score)} for all"
        return f"{subject} partly {verb} {target} in {rows}{binned}, with a score of {scores}."
    if answer.full_score == 1:
        return f"{subject} {verb} {target} in all {rows}{binned}."
    return f"{subject} {verb} {target} as well as all columns do, in {rows}{binned}."


def _low_score(answer: Answer) -> Iterator[Note]:
    if answer.full_score < _LOW_SCORE:
        score, remedy = score_in_words(answer.full_score), RELATIONS[answer.method].remedy
        yield "Low score", f"even all columns score only {score}, so most rows have no say. {remedy}"


def _directions(answer: Answer) -> Iterator[Note]:
    if not RELATIONS[answer.method].directed:
        return
    yield "Class order", f"{listed(answer.class_order, between=' | ')} (lowest first)"
    if inferred := [name for name in answer.directions if name not in answer.options.directions]:
        inferred.sort(key=lambda name: name not in answer.scales)
        text = listed((f"{name} {answer.directions[name]}" for name in inferred), 30)
        yield "Inferred", f"{text} (by rank correlation; up means more is better). Set one with --direction."
    if unordered := [name for name in answer.columns if name not in answer.directions]:
        yield "No order", f"{listed(unordered)}: compared only where equal. Give an order with --ordinal."


def example(table: EncodedTable, column: int, pair: Pair) -> str:
    """Two rows, with their values in one column and their classes."""
    rows = np.array(pair)
    values, codes = table.original(column).take(rows).distinct()
    cells = [MISSING if code < 0 else spell(values[code]) for code in codes.tolist()]
    classes = [spell(table.target.classes[code]) for code in table.target.codes[rows].tolist()]
    parts = zip(table.given_positions(pair), classes, cells, strict=True)
    return " | ".join(f"row {row} ({label}): {cell}" for row, label, cell in parts)
