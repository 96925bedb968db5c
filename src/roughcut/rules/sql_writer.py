"""Conditions and values in SQL, such that a database puts every row into the bins that `transform` does.

sqlglot quotes every name and value, and knows the dialects.
"""

import math
import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import reduce
from typing import Any

import numpy as np
from sqlglot import Dialect, exp
from sqlglot.dialects import DIALECTS

from roughcut.errors import RoughcutError, unknown
from roughcut.frames.column import Value
from roughcut.frames.decimals import as_doubles
from roughcut.frames.reading import FILE_MARKS, numbers_among
from roughcut.model.answer import Answer
from roughcut.rules.conditions import Conditions
from roughcut.scales.ladders import Bound, CutLadder, Stored, from_stored
from roughcut.scales.spelling import case_has_meaning, spell

_ALIASES = {"postgresql": "postgres", "sqlserver": "tsql", "mssql": "tsql", "mariadb": "mysql"}
_NOT_SQL = {"dax", "prql", "tableau", "dialect"}
# These store NaN, and take it for the largest number. To `predict` it is missing.
_WITH_NAN = {"duckdb", "postgres", "redshift", "snowflake", "spark", "spark2", "databricks"}
# These have 32-bit floats, intervals and times with a zone, and we know how to compare them.
_RICHLY_TYPED = {"duckdb", "postgres"}
_TIMESTAMPS: dict[str, Any] = {
    "mysql": "DATETIME",
    "bigquery": "DATETIME",
    "tsql": exp.DataType.Type.DATETIME2,
}
_CONTROL = re.compile("([\x00-\x1f\x7f])")

Node = Any  # sqlglot's base class has changed its name between releases.


def is_mixed(values: Sequence[Value]) -> bool:
    """A database holds values of several types as text."""
    return len({float if type(value) is int else type(value) for value in values}) > 1


def _call(function: str, argument: Node) -> Node:
    return exp.Anonymous(this=function, expressions=[argument])


def _narrow_stand_in(value: int | float, side: int) -> float | None:
    """The 32-bit float to compare others with, in place of this number; None if the number itself will do.

    It is the nearest one that prints as the number or lies on this `side` of it. Side 0 asks for equality.
    """
    # As a double, a larger whole number would lose digits.
    if not abs(value) < (2**53 if isinstance(value, int) else 1e38):
        return None
    nearest = np.float32(value)
    printed = as_doubles(np.array([nearest])).item()
    if printed != value and (printed - value) * side <= 0:
        return float(np.nextafter(nearest, np.float32(side * np.inf))) if side else math.inf
    # DuckDB would round a large whole number to the column's type.
    suits = (float(nearest) - value) * side >= 0 and (side or float(nearest) == value) and abs(value) < 2**24
    return None if suits else float(nearest)


class SqlWriter:
    def __init__(self, answer: Answer, dialect: str) -> None:
        known = sorted({name.lower() for name in DIALECTS} - _NOT_SQL)
        self._name = _ALIASES.get(str(dialect).lower(), str(dialect).lower())
        if self._name not in known:
            raise unknown("SQL dialect", dialect, dict.fromkeys(["sqlite", "duckdb", "postgres", *known]))
        self._answer, self._dialect = answer, Dialect.get_or_raise(self._name)
        self._columns: dict[str, _Column] = {}
        self._conditions: dict[tuple[Any, ...], str] = {}  # Rules share them, and each takes a while.

    def literal(self, value: Value) -> str:
        if isinstance(value, bool) and self._name == "tsql":  # sqlglot would write it as a test.
            return str(int(value))
        return _literal(value, self._name).sql(self._dialect)

    def classes(self, stored: Sequence[Stored]) -> list[str]:
        values = [from_stored(value) for value in stored]
        return list(map(self.literal, map(spell, values) if is_mixed(values) else values))

    def named(self, expression: str, name: str) -> str:
        return f"{expression} AS {exp.to_identifier(name, quoted=True).sql(self._dialect)}"

    def greatest(self, expressions: Sequence[str]) -> str:
        return f"{'MAX' if self._name == 'sqlite' else 'GREATEST'}({', '.join(expressions)})"

    def conditions(self, when: Mapping[str, Sequence[int]]) -> str:
        return " AND ".join(self.condition(column, codes) for column, codes in when.items())

    def condition(self, column: str, codes: Sequence[int]) -> str:
        """True for the rows whose code in this kept column is among these ascending ones."""
        if column not in self._columns:
            self._columns[column] = _Column(self._answer, column, self._name)
        if (key := (column, *codes)) not in self._conditions:
            self._conditions[key] = self._columns[column].among(list(codes)).sql(self._dialect)
        return self._conditions[key]


def _literal(value: Value, dialect: str) -> Node:
    if isinstance(value, str):
        return _string(value, dialect)
    if isinstance(value, datetime):
        moment = exp.Literal.string(value.isoformat(" "))
        return moment if dialect == "sqlite" else exp.cast(moment, _TIMESTAMPS.get(dialect, "TIMESTAMP"))
    if not isinstance(value, float):
        return exp.convert(value)
    if math.isfinite(value):  # With an exponent it is a double, not a decimal.
        return exp.Literal(this=repr(value) + "e0" * ("e" not in repr(value)), is_string=False)
    if dialect == "sqlite":
        return exp.Literal(this="9e999" if value > 0 else "-9e999", is_string=False)
    return exp.cast(
        exp.Literal.string("NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"), "DOUBLE"
    )


def _string(text: str, dialect: str) -> Node:
    """Control characters go by number, so that printing the query cannot steer a terminal."""
    # Without N'…', T-SQL puts a text into the database's code page.
    quoted = (lambda part: exp.National(this=part)) if dialect == "tsql" else exp.Literal.string
    parts: list[Node] = [
        exp.Chr(expressions=[exp.Literal.number(ord(part))]) if place % 2 else quoted(part)
        for place, part in enumerate(_CONTROL.split(text))
        if part or not place
    ]
    return reduce(lambda left, right: exp.DPipe(this=left, expression=right), parts)


class _Column:
    def __init__(self, answer: Answer, name: str, dialect: str) -> None:
        if not name or "\x00" in name:
            raise RoughcutError(f"SQL cannot name the column {name!r}. Rename it.")
        self._ladder, self._scale, self._dialect = answer.ladders[name], answer.scales[name].scale, dialect
        self._codes = Conditions(name, self._ladder, self._scale)
        options, ladder = answer.options, self._ladder
        self._spellings = options.reading.spellings.get(name, {})
        # SQLite takes "age" for a string if there is no such column. Backticks make that an error.
        self._cell: Node = (
            exp.var("`{}`".format(name.replace("`", "``")))
            if dialect == "sqlite"
            else exp.column(name, quoted=True)
        )
        if name in options.reading.durations:
            if dialect not in _RICHLY_TYPED:
                raise RoughcutError(
                    f"Column {name!r} holds durations or times of day, which to_sql can compare only in "
                    "duckdb and postgres. Turn it into seconds before the model is made."
                )
            self._cell = exp.Extract(this=exp.var("EPOCH"), expression=self._cell)
        values = [] if isinstance(ladder, CutLadder) else ladder.values
        self._is_text = is_mixed(values) or any(isinstance(value, str) for value in values[:1])
        self._is_number = ladder.kind == "number" and name not in options.reading.durations
        self._trimmed = (
            self._is_text
            and options.reading.from_file
            and all(spell(value) == spell(value).strip() for value in values)
        )
        self._folded = (
            self._is_text
            and options.reading.from_file
            and not (options.case_sensitive or case_has_meaning(values))
        )
        self._marks: Sequence[Value] = numbers_among(options.missing) if self._is_number else []
        if self._is_text:
            self._marks = [
                *options.missing,
                *(mark for mark in FILE_MARKS if self._trimmed and mark not in values),
            ]

    def among(self, codes: list[int]) -> Node:
        if isinstance(self._ladder, CutLadder):
            edges = [None, *self._ladder.bounds_at(self._scale), None]
            filled = set(codes) - {self._codes.missing_code}
            firsts, lasts = (
                [code for code in sorted(filled) if code + step not in filled] for step in (-1, 1)
            )
            options = [
                self._range(edges[first], edges[last + 1]) for first, last in zip(firsts, lasts, strict=True)
            ]
        else:
            values = self._codes.values(codes)
            if self._is_text:
                values = [
                    *map(spell, values),
                    *(written for written, kept in self._spellings.items() if kept in values),
                ]
            options = self._one_of(values, self._folded)
        if self._codes.missing_code in codes:
            options += [
                exp.Is(this=self._cell.copy(), expression=exp.null()),
                *self._one_of(self._marks),
                *self._one_of(self._nan),
            ]
        if len(options) > 1:
            return exp.paren(exp.or_(*options))
        return options[0] if options else exp.Literal.number(1).eq(0)

    @property
    def _nan(self) -> list[float]:
        return [math.nan] if self._is_number and self._dialect in _WITH_NAN else []

    def _range(self, low: Bound | None, high: Bound | None) -> Node:
        tests = []
        if low:
            cell, [value] = self._compared([low.value], -1 if low.upper else 1)
            tests.append(cell > value if low.upper else cell >= value)
        if high:
            cell, [value] = self._compared([high.value], -1 if high.upper else 1)
            tests.append(cell <= value if high.upper else cell < value)
        tests = tests or [exp.not_(exp.Is(this=self._cell.copy(), expression=exp.null()))]
        marks = [
            mark
            for mark in self._marks
            if (not low or mark >= low.value) and (not high or mark <= high.value)
        ]
        for absent in (*marks, *(() if high else self._nan)):
            cell, [value] = self._compared([absent])
            tests.append(cell.neq(value))
        return exp.and_(*tests)

    def _one_of(self, values: Sequence[Value], folded: bool = False) -> list[Node]:
        if not values:
            return []
        cell, items = self._compared(values)
        if folded and any(str(value).lower() != str(value).upper() for value in values):
            # The database lowers both sides, since SQLite knows the case of ASCII letters only.
            lowered = (
                item if str(value).islower() else _call("LOWER", item)
                for value, item in zip(values, items, strict=True)
            )
            cell, items = _call("LOWER", cell), list(lowered)
        return [cell.eq(items[0]) if len(items) == 1 else exp.In(this=cell, expressions=items)]

    def _compared(self, values: Sequence[Value], side: int = 0) -> tuple[Node, list[Node]]:
        """The cell and these values, in a form in which the database compares them as roughcut does."""
        cell, items = self._cell.copy(), [_literal(value, self._dialect) for value in values]
        if isinstance(values[0], datetime):
            return self._instant(cell), [self._instant(item) for item in items]
        if self._trimmed:
            return _call("TRIM", exp.cast(cell, "TEXT") if self._dialect == "postgres" else cell), items
        if self._is_number and self._dialect in _RICHLY_TYPED:
            items = [self._at_its_precision(value, side) for value in values]
        return cell, items

    def _at_its_precision(self, value: Any, side: int) -> Node:
        """A number, or what stands in for it if the column turns out to hold 32-bit floats."""
        number = _literal(value, self._dialect)
        if (stand_in := _narrow_stand_in(value, side)) is None:
            return number
        if self._dialect == "postgres":
            is_narrow = exp.cast(_call("PG_TYPEOF", self._cell.copy()), "TEXT").eq(exp.Literal.string("real"))
        else:
            is_narrow = _call("TYPEOF", self._cell.copy()).eq(exp.Literal.string("FLOAT"))
        return exp.case().when(is_narrow, _literal(stand_in, self._dialect)).else_(number)

    def _instant(self, moment: Node) -> Node:
        """A number that depends neither on how a time is stored, nor on the connection's time zone."""
        if self._dialect == "postgres":
            return exp.Extract(this=exp.var("EPOCH"), expression=moment)
        function = {"sqlite": "JULIANDAY", "duckdb": "EPOCH_US"}.get(self._dialect)
        return _call(function, moment) if function else moment
