"""Weka's ARFF and KEEL's dialect of it: `@attribute` lines, then dense or sparse rows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from roughcut.errors import RoughcutError, unknown
from roughcut.files.grid import Grid, quoted
from roughcut.files.limits import check_shape
from roughcut.files.options import ReadOptions, Role

_START = re.compile(rb"(?i)(?:\s++|%[^\n]*+)*+@(?:relation|attribute)\s").match
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"({_QUOTED}|[^\s{{]++)\s*(\{{.*\}}|[A-Za-z]+)\s*(.*)").fullmatch
_VALUE = re.compile(rf"""\s*+({_QUOTED}|(?!['"])[^,\t]*+) *+(?:(,|\t\s*+,?)|%.*|$)""").match
_SPARSE_VALUE = re.compile(rf"\s*+([0-9]{{1,9}})\s++({_QUOTED}|[^,]*+)\s*+(?:,|$)").match
_WEIGHT = re.compile(r",\s*\{[0-9.]+\}$")
_TYPES: dict[str, Role] = {
    **dict.fromkeys(("numeric", "real", "integer"), "number"),
    "string": "exact",
    "date": "date",
}
_JAVA_DATE_PARTS = {
    **{"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d", "d": "%d"},
    **{"HH": "%H", "H": "%H", "hh": "%I", "mm": "%M", "ss": "%S", "SSS": "%3f", "a": "%p", "Z": "%z"},
}

Lines = Iterator[tuple[int, str]]


@dataclass
class _Attribute:
    name: str
    role: Role
    values: list[str] | None = None
    date_format: str = ""

    @property
    def omitted(self) -> str | None:
        """What a sparse row means by leaving the attribute out."""
        return self.values[0] if self.values else "0" if self.role == "number" else None


def declares_attributes(data: bytes) -> bool:
    return _START(data) is not None


def read_arff(data: bytes, options: ReadOptions) -> Grid:
    numbered = enumerate(map(str.strip, data.decode().split("\n")), 1)
    lines = ((number, line) for number, line in numbered if line and not line.startswith("%"))
    attributes, keel_lists = _read_header(lines)
    grid = Grid.named([attribute.name for attribute in attributes])
    grid.facts.append("KEEL" if keel_lists else "ARFF")
    grid.declared = {key: attribute.role for key, attribute in zip(grid.names, attributes, strict=True)}
    grid.shown = {"."}
    outputs = _keys(grid, keel_lists.get("@output", []))
    grid.declare_targets(outputs)
    if "@input" in keel_lists:
        used = {*_keys(grid, keel_lists["@input"]), *(outputs or list(grid.names)[-1:])}
        grid.ignored += [key for key in grid.names if key not in used]
    _read_rows(grid, list(lines), attributes)
    checked = [
        _apply_declaration(grid, column, attribute, options)
        for column, attribute in zip(grid.frame.get_columns(), attributes, strict=True)
        if grid.names[column.name] not in options.ignore
        and (options.columns is None or grid.names[column.name] in options.columns)
    ]
    grid.replace(checked)
    return grid


def _read_header(lines: Lines) -> tuple[list[_Attribute], dict[str, list[str]]]:
    """The attributes, and the names that KEEL lists under `@input` and `@output`."""
    attributes, keel_lists = list[_Attribute](), dict[str, list[str]]()
    for number, line in lines:
        keyword, rest = [*line.split(None, 1), ""][:2]
        keyword = keyword.lower().removesuffix("s")
        if keyword == "@data" and attributes:
            return attributes, keel_lists
        if keyword == "@attribute":
            attributes.append(_attribute(rest, number))
            check_shape(0, len(attributes))
        elif keyword in ("@input", "@output"):
            keel_lists[keyword] = _values(rest, number)
        elif keyword != "@relation":
            raise RoughcutError(f"Line {number} should declare an @attribute, and is {quoted(line)}.")
    raise RoughcutError("It has no @data line.")


def _attribute(text: str, number: int) -> _Attribute:
    if found := _ATTRIBUTE(text):
        name, kind, detail = _unquote(found[1]), found[2], found[3]
        if kind.startswith("{"):
            return _Attribute(name, "exact", _values(kind[1:-1], number))
        if role := _TYPES.get(kind.lower()):
            return _Attribute(name, role, date_format=_unquote(detail) if role == "date" else "")
    raise RoughcutError(
        f"The attribute on line {number} is not numeric, nominal, a string or a date: {quoted(text)}."
    )


def _keys(grid: Grid, names: list[str]) -> list[str]:
    keys = {name: key for key, name in grid.names.items()}
    for name in names:
        if name and name not in keys:
            raise unknown("@attribute", name, keys)
    return [keys[name] for name in names if name]


def _unquote(value: str) -> str:
    value = value.strip()
    if len(value) < 2 or value[0] not in "'\"" or value[-1] != value[0]:
        return value
    escapes = {"n": "\n", "t": "\t", "r": "\r"}
    return re.sub(r"\\(.)", lambda found: escapes.get(found[1], found[1]), value[1:-1]).strip()


def _values(text: str, number: int) -> list[str]:
    if not re.search("['\"\t]", text):
        return list(map(str.strip, text.split(" %", 1)[0].split(",")))
    values, position = [], 0
    while found := _VALUE(text, position):
        values.append(_unquote(found[1]))
        if not found[2]:
            return values
        position = found.end()
    raise RoughcutError(f"A quote on line {number} does not close at the end of its value.")


def _sparse_values(text: str, number: int, omitted: list[str | None]) -> list[str | None]:
    row, position, inner = omitted.copy(), 0, text[1:-1].strip()
    while position < len(inner) or not text.endswith("}"):
        found = _SPARSE_VALUE(inner, position)
        if not found or int(found[1]) >= len(row):
            raise RoughcutError(
                f"Line {number} should be {{index value, …}}, with indexes from 0 to {len(row) - 1}."
            )
        row[int(found[1])], position = _unquote(found[2]), found.end()
    return row


def _read_rows(grid: Grid, lines: list[tuple[int, str]], attributes: list[_Attribute]) -> None:
    check_shape(len(lines), len(attributes))
    omitted = [attribute.omitted for attribute in attributes]
    rows, weighted = [], 0
    for number, line in lines:
        if line.endswith("}"):
            line, weights = _WEIGHT.subn("", line)
            weighted += weights
        row = (
            _sparse_values(line.rstrip(), number, omitted) if line.startswith("{") else _values(line, number)
        )
        if len(row) == 1 < len(attributes):
            row = line.split()  # Weka also accepts blanks between values.
        if len(row) != len(attributes):
            raise RoughcutError(f"Line {number} has {len(row)} values for {len(attributes)} attributes.")
        rows.append(row)
    if weighted:
        grid.notes.append(f"The weights of {weighted:,} rows are not used: each row counts once.")
    grid.fill(rows, (number for number, _ in lines))


def _apply_declaration(
    grid: Grid, column: pl.Series, attribute: _Attribute, options: ReadOptions
) -> pl.Series:
    """Check a nominal column against its declared values, and parse a column of dates by its format."""
    if attribute.values is None and not attribute.date_format:
        return column
    gaps = {*options.missing_marks, "<null>"}
    present = set(column.unique().to_list())
    if present & gaps:
        column = column.set(column.is_in(list(gaps)), None)
    if attribute.values is not None:
        if present <= {*attribute.values, *gaps}:
            return column
        wrong, expected = ~column.is_in(attribute.values), "one of its declared values"
    else:
        dates = _parse_java_dates(column, attribute.date_format)
        wrong, expected = dates.is_null() & column.is_not_null(), f"a date like {attribute.date_format!r}"
        if not wrong.any():
            return dates
    row = wrong.arg_true()[0]
    raise RoughcutError(
        f"On {grid.place(row)}, {quoted(column[row])} in {quoted(attribute.name)} is not {expected}."
    )


def _parse_java_dates(column: pl.Series, java_format: str) -> pl.Series:
    """As ISO text, which is typed like any other column of dates."""
    parts = [found[0] for found in re.finditer(r"'[^']*'|([A-Za-z])\1*|.", java_format)]
    pattern = "".join(_JAVA_DATE_PARTS.get(part, part.strip("'").replace("%", "%%")) for part in parts)
    # polars wants a whole date, and minutes with hours.
    absent = (
        ("%Y", "1970", "%y"),
        ("%m", "01", "%b"),
        ("%d", "01", "%d"),
        ("%H", "00", "%i"),
        ("%M", "00", "%M"),
    )
    for code, default, alternative in absent:
        if code not in pattern and alternative not in pattern.lower():
            pattern, column = f"{pattern}|{code}", column + f"|{default}"
    try:
        return column.str.to_datetime(pattern, strict=False).dt.to_string("%Y-%m-%d %H:%M:%S%.f")
    except pl.exceptions.PolarsError as error:
        raise RoughcutError(f"The date format {java_format!r} is not supported.") from error
