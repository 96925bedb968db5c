"""A result as SQL: what it predicts, how likely a class is, or each kept column's bin."""

from typing import get_args

from roughcut.errors import RoughcutError, unknown
from roughcut.frames.column import Value, plain_value
from roughcut.model.answer import Answer
from roughcut.model.applying import no_bins
from roughcut.model.options import SqlOutput
from roughcut.points import sql as by_points
from roughcut.results.parts import Parts
from roughcut.rules import sql as by_rules
from roughcut.rules.sql_writer import SqlWriter
from roughcut.scales.spelling import UNSEEN, find_values, unique_labels


def as_sql(parts: Parts, dialect: str, output: SqlOutput, of: Value) -> str:
    answer, writer = parts.answer, SqlWriter(parts.answer, dialect)
    if answer.raw:
        raise no_bins(answer, "SQL")
    if output not in get_args(SqlOutput):
        raise unknown("output", output, get_args(SqlOutput))
    wants_shares = output == "probability" and answer.target_type == "classes"
    if of is not None and not wants_shares:
        raise RoughcutError(
            "of names the class whose probability is wanted, so it needs classes and output='probability'."
        )
    if output == "bins":
        return _bins(answer, writer)
    with_points = parts.model == "points"
    if not wants_shares:
        return (
            by_points.prediction_sql(parts.points, writer)
            if with_points
            else by_rules.class_sql(parts.rules, writer)
        )

    def probability(kind: int) -> str:
        if with_points:
            return by_points.probability_sql(parts.points, writer, kind)
        return by_rules.probability_sql(parts.rules, writer, kind)

    if of is not None:
        [kind] = find_values([plain_value(of)], [*map(plain_value, parts.class_array)])
        if kind < 0:
            raise unknown("class", of, answer.classes)
        return probability(kind)
    if len(answer.classes) <= 2:
        return probability(len(answer.classes) - 1)
    return ",\n".join(
        writer.named(probability(kind), f"p({label})") for kind, label in enumerate(answer.classes)
    )


def _bins(answer: Answer, writer: SqlWriter) -> str:
    """The labels that `transform` gives."""
    if not answer.columns:
        raise RoughcutError("The model keeps no column, so there are no bins to write.")
    columns = []
    for name, ladder in answer.ladders.items():
        *labels, unseen = map(
            writer.literal, unique_labels([*ladder.labels(answer.scales[name].scale), UNSEEN])
        )
        whens = [f"  WHEN {writer.condition(name, [code])} THEN {label}" for code, label in enumerate(labels)]
        columns.append(writer.named("\n".join(["CASE", *whens, f"  ELSE {unseen}", "END"]), name))
    return ",\n".join(columns)
