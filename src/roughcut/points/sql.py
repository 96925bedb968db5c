"""The points as SQL expressions."""

from roughcut.points.points_model import PointsModel
from roughcut.points.scorecard import Card
from roughcut.rules.sql_writer import SqlWriter


def prediction_sql(model: PointsModel, writer: SqlWriter) -> str:
    """The class, or the measurement."""
    scores = [_score(card, writer) for card in model.scorecard.cards]
    if model.is_measurement:
        return scores[0]
    classes, leanings, event = (
        writer.classes(model.scorecard.class_values),
        model.leanings.tolist(),
        model.scorecard.event,
    )
    if event is not None:
        needed = writer.literal(leanings[1 - event] - leanings[event])
        return f"CASE WHEN {scores[0]} > {needed} THEN {classes[event]} ELSE {classes[1 - event]} END"
    if len(classes) == 1:
        return classes[0]
    scores = [f"{score} + {writer.literal(leaning)}" for score, leaning in zip(scores, leanings, strict=True)]
    choices = [f"WHEN {score} THEN {label}" for score, label in zip(scores[:-1], classes, strict=False)]
    return "\n".join([f"CASE {writer.greatest(scores)}", *choices, f"ELSE {classes[-1]}", "END"])


def probability_sql(model: PointsModel, writer: SqlWriter, kind: int) -> str:
    """That of the class with this position."""
    scores, event = [_score(card, writer) for card in model.scorecard.cards], model.scorecard.event
    if event is not None:
        return f"1 / (1 + EXP({'-' * (kind == event)}{scores[0]}))"
    return f"EXP{scores[kind]} / ({' + '.join(f'EXP{score}' for score in scores)})"


def _score(card: Card, writer: SqlWriter) -> str:
    """The sum of a row's points, in brackets."""

    def points(cases: list[tuple[str, float]]) -> str:
        whens = "".join(f"\n    WHEN {condition} THEN {writer.literal(worth)}" for condition, worth in cases)
        return f"CASE{whens}\n    ELSE 0 END"

    by_column = [
        [(writer.condition(name, [code]), term.points) for code, term in enumerate(terms) if term.points]
        for name, terms in card.bins.items()
    ]
    by_rule = [[(writer.conditions(rule.when), rule.term.points)] for rule in card.rules]
    terms = [writer.literal(card.base.points), *(points(cases) for cases in by_column + by_rule if cases)]
    return "(\n  " + "\n  + ".join(terms) + "\n)"
