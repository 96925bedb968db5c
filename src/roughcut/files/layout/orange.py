"""Orange's headers: names, types and roles on three lines, or `cD#name` on one."""

import re

from roughcut.files.grid import Grid
from roughcut.files.layout.figures import Rows
from roughcut.files.limits import check_shape
from roughcut.files.options import Role

_TYPES: dict[str, Role] = {
    **dict.fromkeys(("c", "continuous", "numeric", "n"), "number"),
    **dict.fromkeys(("d", "discrete", "categorical", "s", "string", "text"), "exact"),
    **dict.fromkeys(("t", "time"), "any"),
}
_FLAG = re.compile(r"class|meta|ignore|weight|[cmiw]|\S+=.*").fullmatch
_PREFIXED = re.compile(r"(?=[cmiwCDST]{1,2}#)([cmiw]?)([CDST]?)([cmiw]?)#(.+)").fullmatch


def orange_layout(rows: Rows, named_tab: bool) -> tuple[Grid, int] | None:
    """The columns and the number of rows that declare them. None if the header is not Orange's."""
    if len(rows) >= 3 and _has_three_line_header(rows[1], rows[2], named_tab):
        padding = [""] * len(rows[0])
        return _declare(rows[0], rows[1] + padding, rows[2] + padding), 3
    # Outside a .tab file, one name such as `C#skill` is no sign of Orange.
    if rows and sum(bool(_PREFIXED(cell)) for cell in rows[0] if "#" in cell) > (
        0 if named_tab else max(1, len(rows[0]) / 2)
    ):
        parts = [found.groups() if (found := _PREFIXED(cell)) else ("", "", "", cell) for cell in rows[0]]
        names, types = [part[3] for part in parts], [part[1].lower() for part in parts]
        return _declare(names, types, [part[0] + part[2] for part in parts]), 1
    return None


def _words(cell: str) -> list[str]:
    return re.split(r"(?<!\\) +", cell) if cell else []


def _has_three_line_header(types: list[str], roles: list[str], named_tab: bool) -> bool:
    if not all(not cell or cell in _TYPES or " " in cell for cell in types):
        return False
    flags = [flag for cell in roles for flag in _words(cell)]
    if not all(map(_FLAG, flags)):
        return False
    # One-letter flags alone could be rows of data.
    spelled_out = not {"class", "meta", "ignore"}.isdisjoint(flags)
    spelled_out |= all(cell in _TYPES for cell in types) and not {"continuous", "discrete"}.isdisjoint(types)
    return spelled_out or (named_tab and any(types) and ("" in roles or not roles))


def _declare(names: list[str], types: list[str], roles: list[str]) -> Grid:
    check_shape(0, len(names))
    grid = Grid.named(names)
    grid.facts.append("Orange header")
    grid.missing = {"~", "NA", "nan", "."}
    targets = []
    for key, declared, cell in zip(grid.names, types, roles, strict=False):
        flags = {flag[0] for flag in _words(cell) if "=" not in flag}
        grid.declared[key] = _TYPES.get(declared, "exact" if declared else "any")
        if "c" in flags:
            targets.append(key)
        elif flags or declared in ("s", "string", "text"):  # Orange keeps every string as a meta column.
            grid.ignored.append(key)
    grid.declare_targets(targets)
    return grid
