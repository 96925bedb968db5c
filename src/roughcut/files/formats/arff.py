"""Weka's ARFF and KEEL's dialect of it: `@attribute` lines, then dense or sparse rows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from roughcut.errors import RoughcutError, unknown
from roughcut.files.formats.java_dates import respell_dates
from roughcut.files.grid import VERBATIM, Grid, quoted
from roughcut.files.limits import check_shape
from roughcut.files.options import ReadOptions, Role

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_NAME = re.compile(rf"({_QUOTED}|[^\s{{]++)(.*)").fullmatch
# As in Weka, `%` starts a comment anywhere outside quotes. A quote that does not close is a token by itself.
_TOKENS = re.compile(rf"""{_QUOTED}|%.*|[{{}},'"]|[^\s{{}},%]++""").findall
# But where a declared value such as `50%` has one, it does so only at the start of a word.
_TOKENS_WITH_PERCENT = re.compile(rf"""{_QUOTED}|%.*|[{{}},'"]|[^\s{{}},]++""").findall
_NEEDS_TOKENS = re.compile("['\"%{\t]").search
_TYPES: dict[str, Role] = {
    **dict.fromkeys(("numeric", "real", "integer"), "number"),
    "string": "exact",
    "date": "date",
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


def read_arff(data: bytes, kind: str, options: ReadOptions) -> Grid:
    numbered = enumerate(map(str.strip, data.decode().split("\n")), 1)
    lines = ((number, line) for number, line in numbered if line and not line.startswith("%"))
    attributes, keel_lists = _read_header(lines)
    grid = Grid.named([attribute.name for attribute in attributes])
    grid.facts.append("KEEL" if keel_lists else kind)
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
        keyword = keyword.lower().partition("%")[0].removesuffix("s")
        if keyword == "@data" and attributes:
            return attributes, keel_lists
        if keyword == "@attribute":
            attributes.append(_attribute(rest, number))
            check_shape(0, len(attributes))
        elif keyword in ("@input", "@output"):
            keel_lists[keyword] = _between_commas(_tokens(rest, number))
        elif keyword != "@relation":
            raise RoughcutError(f"Line {number} should declare an @attribute, and is {quoted(line)}.")
    raise RoughcutError("It has no @data line.")


def _attribute(text: str, number: int) -> _Attribute:
    name, rest = found.groups() if (found := _NAME(text)) else ("", "")
    name, (kind, *detail) = _unquote(name), _tokens(rest, number, percent=True) or [""]
    if kind == "{" and "}" in detail:
        listed = detail[: detail.index("}")]
        # Weka takes `{low high}` as two values, and other programs write `{very low, high}` for two.
        return _Attribute(name, "exact", _words(listed) + _between_commas(listed))
    if role := _TYPES.get(re.split(r"[\[%]", kind)[0].lower()):
        return _Attribute(name, role, date_format=" ".join(map(_unquote, detail)) if role == "date" else "")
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
    if value[1:-1] == "?":
        return f"{VERBATIM}?"  # In quotes it is a value, not a missing one.
    escapes = {"n": "\n", "t": "\t", "r": "\r"}
    return re.sub(r"\\(.)", lambda found: escapes.get(found[1], found[1]), value[1:-1]).strip()


def _tokens(text: str, number: int, percent: bool = False) -> list[str]:
    """Values as they are written, commas and braces, up to any comment."""
    tokens = (_TOKENS_WITH_PERCENT if percent else _TOKENS)(text)
    if "'" in tokens or '"' in tokens:
        raise RoughcutError(f"A quote on line {number} does not close at the end of its value.")
    return tokens[:-1] if tokens and tokens[-1].startswith("%") else tokens


def _words(tokens: list[str]) -> list[str]:
    """The values as Weka sees them: commas and blanks alike divide them."""
    return [_unquote(token) for token in tokens if token != ","]


def _between_commas(tokens: list[str]) -> list[str]:
    """The values where only commas divide them, so that one may be empty or hold blanks."""
    values = list[list[str]]([[]])
    for token in tokens:
        values.append([]) if token == "," else values[-1].append(_unquote(token))
    return [" ".join(words) for words in values]


def _sparse_values(tokens: list[str], number: int, omitted: list[str | None]) -> list[str | None]:
    row, words = omitted.copy(), _words(tokens[1:-1])
    indexes = [int(word) if re.fullmatch("[0-9]{1,9}", word) else len(row) for word in words[::2]]
    if tokens[-1] != "}" or len(words) % 2 or max(indexes, default=0) >= len(row):
        raise RoughcutError(
            f"Line {number} should be {{index value, …}}, with indexes from 0 to {len(row) - 1}."
        )
    for index, value in zip(indexes, words[1::2], strict=True):
        row[index] = value
    return row


def _read_rows(grid: Grid, lines: list[tuple[int, str]], attributes: list[_Attribute]) -> None:
    check_shape(len(lines), width := len(attributes))
    omitted = [attribute.omitted for attribute in attributes]
    percent = any("%" in value for attribute in attributes for value in attribute.values or ())
    rows, weighted = [], 0
    for number, line in lines:
        row: Sequence[str | None] = list(map(str.strip, line.split(",")))
        if len(row) != width or _NEEDS_TOKENS(line):
            tokens = _tokens(line, number, percent)
            if len(tokens) > 3 and tokens[-3::2] == ["{", "}"]:  # A weight, such as {1.0E-4}.
                tokens, weighted = tokens[: -4 if tokens[-4] == "," else -3], weighted + 1
            row = _sparse_values(tokens, number, omitted) if line.startswith("{") else _words(tokens)
            if len(row) != width and len(by_commas := _between_commas(tokens)) == width:
                row = by_commas
        if len(row) != width:
            raise RoughcutError(f"Line {number} has {len(row)} values for {width} attributes.")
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
        respelled = respell_dates(filter(None, present - gaps), attribute.date_format)
        dates = column.replace_strict(respelled, default=None, return_dtype=pl.String)
        wrong, expected = dates.is_null() & column.is_not_null(), f"a date like {attribute.date_format!r}"
        if not wrong.any():
            return dates
    row = wrong.arg_true()[0]
    raise RoughcutError(
        f"On {grid.place(row)}, {quoted(column[row])} in {quoted(attribute.name)} is not {expected}."
    )
