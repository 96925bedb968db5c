"""The tables of the rough-set programs Rseslib and RSES: a line for each attribute, then the rows."""

import re
from collections.abc import Iterator

from roughcut.errors import RoughcutError
from roughcut.files.grid import Grid, quoted
from roughcut.files.limits import check_shape
from roughcut.files.options import ReadOptions

_WORDS = re.compile(r'"[^"]*"|[^\s,]+').findall
_RSESLIB_WORDS = ("conditional", "decision", "text", "skip", "numeric", "nominal")
_RSES_MISSING = {"MISSING", "Missing", "missing", "NULL", "Null", "null"}

_Lines = Iterator[tuple[int, str]]
_Attributes = list[tuple[str, set[str]]]  # Each one's name, and which of Rseslib's words describe it.


def read_rses(data: bytes, kind: str, options: ReadOptions) -> Grid:
    comment = "#" if kind == "Rseslib" else "%"
    numbered = enumerate(map(str.strip, data.decode().split("\n")), 1)
    lines = ((number, line) for number, line in numbered if line and not line.startswith(comment))
    attributes, missing = _rseslib_header(lines) if kind == "Rseslib" else _rses_header(lines)
    check_shape(0, len(attributes))
    grid = Grid.named([name.strip('"') for name, _ in attributes])
    grid.facts.append(kind)
    grid.shown, grid.missing = {"."}, missing
    described = {key: words for key, (_, words) in zip(grid.names, attributes, strict=True)}
    grid.declared = {key: "number" if "numeric" in words else "exact" for key, words in described.items()}
    grid.ignored = [key for key, words in described.items() if words & {"text", "skip"}]
    grid.declare_targets(
        [key for key, words in described.items() if "decision" in words and "skip" not in words]
    )
    body = list(lines)
    if kind == "Rseslib" and all(line.endswith(".") for _, line in body):  # As C4.5 ends its rows.
        body = [(number, line[:-1]) for number, line in body]
    grid.fill(
        [_values(line, number, len(attributes)) for number, line in body], (number for number, _ in body)
    )
    return grid


def _rseslib_header(lines: _Lines) -> tuple[_Attributes, set[str]]:
    attributes, missing = _Attributes(), set[str]()
    next(lines)
    for number, line in lines:
        name, *words = _WORDS(line.partition("{")[0]) or [""]
        if name.startswith("\\end"):
            return attributes, missing
        if name.lower() == "missing_value":
            missing.update(words)
            continue
        # A word may be cut short, as in `dec, nom`.
        meanings = [[known for known in _RSESLIB_WORDS if known.startswith(word.lower())] for word in words]
        if not words or any(len(found) != 1 for found in meanings):
            raise RoughcutError(
                f"Line {number} should be like `name conditional, numeric`, and is {quoted(line)}."
            )
        attributes.append((name, {found[0] for found in meanings}))
    raise RoughcutError("It has no \\endheader line.")


def _rses_header(lines: _Lines) -> tuple[_Attributes, set[str]]:
    attributes = _Attributes()
    next(lines), next(lines, None)  # TABLE and ATTRIBUTES.
    for number, line in lines:
        name, kind = [*_WORDS(line), "", ""][:2]
        if name.upper() == "OBJECTS" and kind.isdecimal() and attributes:
            attributes[-1][1].add("decision")
            return attributes, _RSES_MISSING
        if kind.lower() not in ("numeric", "symbolic"):
            raise RoughcutError(f"Line {number} should be like `name symbolic`, and is {quoted(line)}.")
        attributes.append((name, {kind.lower()}))
    raise RoughcutError("It has no OBJECTS line.")


def _values(line: str, number: int, width: int) -> list[str]:
    values = line.split(",")
    if len(values) != width or '"' in line:
        values = [word.strip('"') for word in _WORDS(line)]
    if len(values) != width:
        raise RoughcutError(f"Line {number} has {len(values)} values for {width} attributes.")
    return values
