"""The rules as one CASE expression."""

import numpy as np

from roughcut.rules.rule_model import RuleModel
from roughcut.rules.sql_writer import SqlWriter


def class_sql(model: RuleModel, writer: SqlWriter) -> str:
    classes = writer.classes(model.rule_set.class_values)
    return _by_first_rule(model, writer, [classes[rule.then] for rule in model.rule_set.tried])


def probability_sql(model: RuleModel, writer: SqlWriter, kind: int) -> str:
    """That of the class with this position."""
    shares = model.rule_set.shares(np.array(model.rule_set.tried_places))[:, kind]
    return _by_first_rule(model, writer, list(map(writer.literal, shares.tolist())))


def _by_first_rule(model: RuleModel, writer: SqlWriter, answers: list[str]) -> str:
    # The last rules need no line of their own if they give what ELSE does.
    needed = max((place + 1 for place, answer in enumerate(answers) if answer != answers[-1]), default=0)
    rules = zip(model.rule_set.tried[:needed], answers, strict=False)
    lines = [f"  WHEN {writer.conditions(rule.when)} THEN {answer}" for rule, answer in rules]
    lines = lines or [f"  WHEN 1 = 1 THEN {answers[-1]}"]  # A CASE needs one.
    return "\n".join(["CASE", *lines, f"  ELSE {answers[-1]}", "END"])
