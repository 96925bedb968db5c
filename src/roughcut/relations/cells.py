"""A table's columns as the floats whose gaps `nearest` measures.

Ordered values lie between 0 and 1. Whatever is alike only to its equal (a category, a missing value, an
infinity) gets a whole number of its own, at least 1 from every other cell.

    codes       a column's codes at some scale; NaN, which is alike to everything, where it is missing
    fractions   numbers and dates as shares of their range
    ranks       ordered values by their rank, the best highest
"""

from dataclasses import dataclass, replace

import numpy as np

from roughcut.errors import RoughcutError
from roughcut.frames.column import Column, inferred
from roughcut.frames.names import matching
from roughcut.relations.methods import Direction, Likeness
from roughcut.table.encoded_table import EncodedTable, Scales

_MISSING, _BELOW_ALL, _ABOVE_ALL = -1.0, -2.0, 2.0


@dataclass(frozen=True)
class Cells:
    matrix: np.ndarray  # Rows × columns, and last a constant column, which `records.NOTHING` stands for.
    classes: np.ndarray  # Of each row. If the relation is directed, a higher class has a higher number.
    directions: dict[str, Direction]  # Of the columns that have one, whether given or inferred.


def cells_of(table: EncodedTable, scales: Scales, likeness: Likeness) -> Cells:
    """The cells of these columns. Only codes depend on the scale."""
    relation, matrix, directions = likeness.relation, np.zeros((table.whole.size, len(scales) + 1)), {}
    classes = class_ranks(table)[table.target.codes] if relation.directed else table.target.codes
    given = {table.position(name): way for name, way in given_directions(table, likeness).items()}
    for field, (column, scale) in enumerate(scales.items()):
        if relation.on_scales:
            matrix[:, field] = code_cells(table, column, scale)
            continue
        values, name = values_of(table, column), table.catalog.names[column]
        if relation.directed and _is_ordered(values):
            ranks = _ranks(values)
            directions[name] = given.get(column) or _direction(ranks, classes, table.target.weights)
            ascending = ranks if directions[name] == "up" else ranks.max() - ranks
            matrix[:, field] = np.where(ranks < 0, _MISSING, ascending / (ranks.max() + 2))
        elif column in given:
            raise RoughcutError(
                f"Column {name!r} has no order, so it can have no direction. Give one in ordinal (--ordinal)."
            )
        else:
            matrix[:, field] = values.data if values.kind == "text" else _fractions(values)
    return Cells(matrix, classes.astype(np.int64), directions)


def given_directions(table: EncodedTable, likeness: Likeness) -> dict[str, Direction]:
    """The user's directions, column by column. A column's name outranks a list or a pattern that has it."""
    given, columns = likeness.directions, table.catalog.positions
    return {name: given.get(name, way) for names, way in given.items() for name in matching([names], columns)}


def values_of(table: EncodedTable, column: int) -> Column:
    """A column's values, by row: as numbers or dates, unless they are text or were named as categories."""
    name, values = table.catalog.names[column], table.original(column)
    if name in table.options.categorical:
        return replace(values, ordered=False)
    return inferred(values) if values.kind == "text" != table.catalog.ladder(column).kind else values


def numbers_of(table: EncodedTable, column: int) -> np.ndarray | None:
    """A column's numbers or dates as floats, with NaN where one is missing. None for text."""
    values = values_of(table, column)
    return None if values.kind == "text" else np.where(values.missing(), np.nan, values.data)


def class_ranks(table: EncodedTable) -> np.ndarray:
    """Each class's place, from the lowest."""
    target = table.target
    if not any(isinstance(value, str) for value in target.classes) and not target.ordered:
        return np.argsort(np.argsort(np.array(target.classes, object)))  # Added rows append their classes.
    if len(target.classes) > 2 and not target.ordered:
        raise RoughcutError(
            f"The classes of {target.name!r} have no order, and dominance needs one. "
            f"Give it in ordinal, lowest first (--ordinal {target.name}=LOW,MID,HIGH)."
        )
    return np.arange(len(target.classes))


def code_cells(table: EncodedTable, column: int, scale: int) -> np.ndarray:
    ladder, finest = table.catalog.ladder(column), table.codes(column)
    codes = ladder.parents(scale).astype(np.float64)
    if ladder.missing:
        return np.where(table.original(column).missing(), np.nan, codes[finest])
    return codes[finest]


def _fractions(values: Column) -> np.ndarray:
    missing, data = values.missing(), values.data
    finite = ~missing & np.isfinite(data)
    cells = np.where(missing, _MISSING, np.where(data > 0, _ABOVE_ALL, _BELOW_ALL))
    if len(numbers := data[finite]):
        if data.dtype.kind == "f":
            above_least = numbers / 2 - numbers.min() / 2  # Halves, whose difference cannot overflow.
        else:  # Subtracted as whole numbers, which a float would round.
            above_least = numbers.astype(np.uint64) - numbers.min().astype(np.uint64)
        cells[finite] = above_least / (above_least.max() or 1)
    return cells


def _is_ordered(values: Column) -> bool:
    return values.kind != "text" or values.ordered or set(map(type, values.categories)) == {bool}


def _ranks(values: Column) -> np.ndarray:
    return values.distinct()[1].astype(np.int64)


def _direction(ranks: np.ndarray, classes: np.ndarray, weights: np.ndarray) -> Direction:
    """The sign of Spearman's correlation, among the rows that have a value. None at all counts as up."""
    present = ranks >= 0
    ranks, classes, weights = ranks[present], classes[present], weights[present]
    # Whole numbers are added exactly, and then in order of rank, so the order of the rows leaves no trace.
    by_rank = np.bincount(ranks, weights * _centred_ranks(classes, weights)[classes])
    return "down" if (by_rank * _centred_ranks(ranks, weights)).sum() < 0 else "up"


def _centred_ranks(codes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each code: the weight below it, less the weight above it."""
    totals = np.bincount(codes, weights)
    return 2 * totals.cumsum() - totals - totals.sum()
