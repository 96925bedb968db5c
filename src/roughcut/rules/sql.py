"""The rules as one CASE expression. sqlglot quotes every name and value, and knows the dialects."""

import math
import re
from collections.abc import Sequence
from datetime import datetime
from functools import cache, reduce
from typing import Any

from sqlglot import Dialect, exp
from sqlglot.dialects import DIALECTS

from roughcut.errors import RoughcutError, unknown
from roughcut.frames.column import Value
from roughcut.rules.conditions import Conditions
from roughcut.rules.listing import conditions_of
from roughcut.rules.rule_model import RuleModel
from roughcut.scales.ladders import CutLadder, from_stored
from roughcut.scales.spelling import spell

_ALIASES = {"postgresql": "postgres", "sqlserver": "tsql", "mssql": "tsql", "mariadb": "mysql"}
_NOT_SQL = {"dax", "prql", "tableau", "dialect"}
# These store NaN, and take it for the largest number. To `predict` it is missing.
_WITH_NAN = {"duckdb", "postgres", "redshift", "snowflake", "spark", "spark2", "databricks"}
_CONTROL = re.compile("([\x00-\x1f\x7f])")

Node = Any  # sqlglot's base class has changed its name between releases.


def as_sql(model: RuleModel, dialect: str) -> str:
    known = sorted({name.lower() for name in DIALECTS} - _NOT_SQL)
    name = str(dialect).lower()
    if (name := _ALIASES.get(name, name)) not in known:
        raise unknown("SQL dialect", dialect, dict.fromkeys(["sqlite", "duckdb", "postgres", *known]))
    writer, columns = _Writer(name), conditions_of(model.answer)
    classes = _of_one_type([from_stored(value) for value in model.rule_set.class_values])

    # Rules share conditions, and a tree for each use would take seconds.
    @cache
    def condition(column: str, *codes: int) -> str:
        return writer.text(writer.condition(columns[column], list(codes)))

    @cache
    def answer(code: int) -> str:
        return writer.text(writer.literal(classes[code]))

    *rules, default = model.rule_set.rules
    lines = [
        f"  WHEN {' AND '.join(condition(column, *codes) for column, codes in rule.when.items())} "
        f"THEN {answer(rule.then)}"
        for rule in rules
    ]
    lines = lines or [f"  WHEN 1 = 1 THEN {answer(default.then)}"]  # A CASE needs one.
    return "\n".join(["CASE", *lines, f"  ELSE {answer(default.then)}", "END"])


def _type_of(value: Value) -> type:
    return float if type(value) is int else type(value)


def _is_mixed(values: Sequence[Value]) -> bool:
    """A database holds values of several types as text."""
    return len(set(map(_type_of, values))) > 1


def _of_one_type(values: Sequence[Value]) -> Sequence[Value]:
    return [spell(value) for value in values] if _is_mixed(values) else values


class _Writer:
    def __init__(self, dialect: str) -> None:
        self._name, self._dialect = dialect, Dialect.get_or_raise(dialect)
        self._mixed: dict[str, bool] = {}

    def text(self, node: Node) -> str:
        if isinstance(node, exp.Boolean) and self._name == "tsql":  # sqlglot would write it as a test.
            return str(int(node.this))
        return node.sql(self._dialect)

    def literal(self, value: Value) -> Node:
        if isinstance(value, str):
            return self._string(value)
        if isinstance(value, datetime):
            moment = exp.Literal.string(value.isoformat(" "))
            return (
                moment
                if self._name == "sqlite"
                else exp.cast(
                    moment, "DATETIME" if self._name in ("mysql", "bigquery", "tsql") else "TIMESTAMP"
                )
            )
        if isinstance(value, float):
            if math.isfinite(value):  # With an exponent it is a double, not a decimal.
                return exp.Literal(this=repr(value) + "e0" * ("e" not in repr(value)), is_string=False)
            if self._name == "sqlite":
                return exp.Literal(this="9e999" if value > 0 else "-9e999", is_string=False)
            word = "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
            return exp.cast(exp.Literal.string(word), "DOUBLE")
        return exp.convert(value)

    def _string(self, text: str) -> Node:
        """Control characters go by number, so that printing the query cannot steer a terminal."""
        parts: list[Node] = [
            exp.Chr(expressions=[exp.Literal.number(ord(part))]) if place % 2 else exp.Literal.string(part)
            for place, part in enumerate(_CONTROL.split(text))
            if part or not place
        ]
        return reduce(lambda left, right: exp.DPipe(this=left, expression=right), parts)

    def _comparable(self, node: Node, dates: bool) -> Node:
        """SQLite holds dates as text in several forms."""
        return (
            exp.Anonymous(this="JULIANDAY", expressions=[node]) if dates and self._name == "sqlite" else node
        )

    def condition(self, column: Conditions, codes: list[int]) -> Node:
        if not column.name or "\x00" in column.name:
            raise RoughcutError(f"SQL cannot name the column {column.name!r}. Rename it.")
        ladder, cell = column.ladder, exp.column(column.name, quoted=True)
        may_be_nan = ladder.kind == "number" and self._name in _WITH_NAN
        if isinstance(ladder, CutLadder):
            options = [
                self._range(cell, *ends, ladder.kind == "date", may_be_nan) for ends in column.ranges(codes)
            ]
        else:
            if column.name not in self._mixed:
                self._mixed[column.name] = _is_mixed(ladder.values)
            values = column.values(codes)
            options = self._among(
                cell, [spell(value) for value in values] if self._mixed[column.name] else values
            )
        if column.missing_code in codes:
            options += [cell.is_(exp.null()), *([cell.eq(self.literal(math.nan))] if may_be_nan else [])]
        if len(options) > 1:
            return exp.paren(exp.or_(*options))
        return options[0] if options else exp.Literal.number(1).eq(0)

    def _range(self, cell: Node, low: Value, high: Value, dates: bool, may_be_nan: bool) -> Node:
        value_of_cell, tests = self._comparable(cell, dates), []
        if low is not None:
            tests.append(value_of_cell >= self._comparable(self.literal(low), dates))
        if high is not None:
            tests.append(value_of_cell < self._comparable(self.literal(high), dates))
        tests = tests or [exp.not_(cell.is_(exp.null()))]
        return exp.and_(*tests, *([cell.neq(self.literal(math.nan))] if may_be_nan and high is None else []))

    def _among(self, cell: Node, values: Sequence[Value]) -> list[Node]:
        if not values:
            return []
        dates = isinstance(values[0], datetime)
        value_of_cell, items = (
            self._comparable(cell, dates),
            [self._comparable(self.literal(value), dates) for value in values],
        )
        return [
            value_of_cell.eq(items[0]) if len(items) == 1 else exp.In(this=value_of_cell, expressions=items)
        ]
