"""The rules as one CASE expression."""

from roughcut.rules.rule_model import RuleModel
from roughcut.rules.sql_writer import SqlWriter, is_mixed
from roughcut.scales.ladders import from_stored
from roughcut.scales.spelling import spell


def as_sql(model: RuleModel, dialect: str) -> str:
    writer = SqlWriter(model.answer, dialect)
    values = [from_stored(value) for value in model.rule_set.class_values]
    classes = list(map(writer.literal, map(spell, values) if is_mixed(values) else values))
    *rules, default = model.rule_set.tried
    lines = [
        f"  WHEN {' AND '.join(writer.condition(*condition) for condition in rule.when.items())} "
        f"THEN {classes[rule.then]}"
        for rule in rules
    ]
    lines = lines or [f"  WHEN 1 = 1 THEN {classes[default.then]}"]  # A CASE needs one.
    return "\n".join(["CASE", *lines, f"  ELSE {classes[default.then]}", "END"])
