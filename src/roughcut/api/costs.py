"""What each column costs, as users give it."""

import math
import os
from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any

from roughcut.errors import RoughcutError
from roughcut.scales.spelling import unspell
from roughcut.table.encoded_table import EncodedTable

Costs = dict[str, float | list[float]]


def checked_costs(table: EncodedTable, costs: Any) -> Costs:
    """A cost for every column, or one for each of its scales, from a mapping, a series or a file."""
    heights = dict(zip(table.catalog.names, table.catalog.heights.tolist(), strict=True))
    known = set(table.given_names)
    return costs_for(heights, lambda name: name in known or table.position(name), costs)


def costs_for(heights: Mapping[str, int], look_up: Callable[[str], object], costs: Any) -> Costs:
    """For columns with so many scales each. `look_up` raises the error for a name that the table lacks."""
    if isinstance(costs, str | os.PathLike):
        costs = _read(costs)
    if not hasattr(costs, "items"):
        raise RoughcutError(
            "costs must map each column's name to its cost, or be the path of a file that does."
        )
    given = {str(name): cost for name, cost in costs.items()}
    for name in given:
        look_up(name)
    checked: Costs = {}
    for name, height in heights.items():
        if name not in given:
            raise RoughcutError(
                f"There is no cost for {name!r}. Give it one (0 if it is free), or ignore it."
            )
        checked[name] = _checked(name, given[name], height)
    return checked


def cost_of(costs: Costs, name: str, scale: int) -> float:
    cost = costs[name]
    return cost[scale - 1] if isinstance(cost, list) else cost


def _checked(name: str, cost: Any, height: int) -> float | list[float]:
    if isinstance(cost, Mapping):
        if set(cost) != set(range(1, height + 1)):
            raise RoughcutError(f"{name!r} has the scales 1 to {height}, but its costs are for {list(cost)}.")
        cost = [cost[scale] for scale in range(1, height + 1)]
    if isinstance(cost, str) or not hasattr(cost, "__len__"):
        if isinstance(cost, bool) or not isinstance(cost, Real) or not 0 <= float(cost) < math.inf:
            raise RoughcutError(f"The cost of {name!r} must be a finite number, 0 or more, not {cost!r}.")
        return float(cost)
    if len(cost) != height:
        raise RoughcutError(
            f"{name!r} has {height} scale(s), but {len(cost)} costs. Give one, or one for each scale."
        )
    by_scale: list[Any] = [_checked(name, one, 0) for one in cost]
    if by_scale != sorted(by_scale):
        raise RoughcutError(
            f"The costs of {name!r} go from its coarsest scale to its finest, and cannot fall: "
            "a finer measurement gives the coarser one too."
        )
    return by_scale


def _read(path: str | os.PathLike[str]) -> dict[str, Any]:
    from roughcut.files.reading import read_cells

    rows = [(row[0], [unspell(cell) for cell in row[1:] if cell is not None]) for row in read_cells(path)]
    while rows and not any(isinstance(cell, int | float) for cell in rows[0][1]) and len(rows) > 1:
        rows = rows[1:]  # A title or a header.
    costs: dict[str, Any] = {}
    for name, cells in rows:
        if name in costs or name is None or not cells:
            raise RoughcutError(f"{os.fspath(path)} must give each column once, with its cost; see {name!r}.")
        costs[name] = cells[0] if len(cells) == 1 else cells
    return costs
