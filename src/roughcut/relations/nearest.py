"""For each row, the nearest row of another class: its *rival*.

The distance between two rows is a sum with a *term* for each column, which depends only on the gap between
their two cells. `cells` chooses the cells so that three kinds of term serve every relation.

No list of pairs is ever made. Each class is sorted into *tiles* of a few neighbouring rows, and a tile whose
bounding box is already too far is skipped.
"""

from typing import NamedTuple

import numpy as np

from roughcut.parallel import inlined, kernel, unsigned

# The gap is the cell of the row with the higher class, less that of the other row.
GAP = 0  # Its size, but at most 1.
SQUARED_GAP = 1
OUT_OF_ORDER = 2  # 0 if −1 < gap ≤ 0 or the gap is NaN, and otherwise 1.

_ROWS_A_TILE = 32


class Tiles(NamedTuple):
    """All rows, by class and then by tile. Some columns are *chosen*, and others are *offered*."""

    chosen: np.ndarray  # Chosen columns × rows.
    offered: np.ndarray  # Rows × offered columns.
    weights: np.ndarray  # Of each row.
    starts: np.ndarray  # Each tile's first row, and then the number of rows.
    classes: np.ndarray  # Of each tile.
    lowest: np.ndarray  # Chosen columns × tiles. With `highest`, each tile's bounding box.
    highest: np.ndarray


def tiles_of(chosen: np.ndarray, offered: np.ndarray, classes: np.ndarray, weights: np.ndarray) -> Tiles:
    """Both matrices are rows × columns, and `classes` ascend."""
    order, starts = _halved(np.nan_to_num(chosen, nan=-1), np.flatnonzero(np.diff(classes, prepend=-1)))
    by_column = np.ascontiguousarray(chosen.take(order, axis=0).T)
    # NaN is alike to every value, so it makes a box endless.
    lowest = np.nan_to_num(np.minimum.reduceat(by_column, starts, axis=1), nan=-np.inf)
    highest = np.nan_to_num(np.maximum.reduceat(by_column, starts, axis=1), nan=np.inf)
    edges = np.append(starts, len(order))
    return Tiles(
        by_column, offered.take(order, axis=0), weights[order], edges, classes[starts], lowest, highest
    )


def _halved(cells: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Halve each run of rows along its most varied column, until all are tiles: the leaves of a k-d tree.

    Returns the order of the rows, and where each tile starts in it.
    """
    order, span = np.arange(len(cells)), cells.max() - cells.min() + 1
    while (sizes := np.diff(starts, append=len(order))).max() > _ROWS_A_TILE:
        sums, squares = np.add.reduceat(cells, starts), np.add.reduceat(cells * cells, starts)
        columns = (squares - sums * sums / sizes[:, np.newaxis]).argmax(axis=1)
        runs = np.repeat(np.arange(len(starts)), sizes)
        moves = np.argsort(runs * span + cells[np.arange(len(order)), columns[runs]])
        order, cells = order[moves], cells.take(moves, axis=0)
        starts = np.union1d(starts, starts + -(-sizes // _ROWS_A_TILE) // 2 * _ROWS_A_TILE)
    return order, starts


@inlined
def _term(gap: float, kind: int) -> float:
    if kind == OUT_OF_ORDER:
        return 1.0 if (gap > 0) | (gap <= -1) else 0.0
    size = min(abs(gap), 1.0)
    return size * size if kind == SQUARED_GAP else size


@kernel
def terms(gaps: np.ndarray, kind: int) -> np.ndarray:
    """The term of each of a flat array of gaps."""
    out = np.empty(len(gaps))
    for at in range(len(gaps)):
        out[at] = _term(gaps[at], kind)
    return out


@kernel
def scan(
    chosen: np.ndarray,
    offered: np.ndarray,
    classes: np.ndarray,
    limits: np.ndarray,
    tiles: Tiles,
    first: int,
    stop: int,
    kind: int,
    graded: bool,
    counting: bool,
) -> np.ndarray:
    """Rows × offered columns: the distance to the nearest rival, over the chosen columns and that one.

    `chosen` and `offered` (rows × columns), `classes` and `limits` describe the rows that are asked about.
    Their rivals are sought in tiles first:stop. A row with none nearer than its limit gets that limit. Unless
    `graded`, any rival within the limit will do. With `counting`, the result is the weight of all those.
    """
    found = np.zeros(offered.shape)
    signs, bounds = np.empty(stop), np.empty(stop)  # For each tile.
    distances = np.empty(len(tiles.weights))  # For each row of the tile in hand.
    for row in range(len(classes)):
        best, cells, limit = found[row], offered[row], limits[row]
        if not counting:
            best[:] = limit

        # No row of a tile is nearer than the nearest point of its box.
        for tile in range(unsigned(first), unsigned(stop)):
            signs[tile] = 1.0 if tiles.classes[tile] < classes[row] else -1.0
            bounds[tile] = np.inf if tiles.classes[tile] == classes[row] else 0.0
        for column in range(chosen.shape[1]):
            cell, lowest, highest = chosen[row, column], tiles.lowest[column], tiles.highest[column]
            for tile in range(unsigned(first), unsigned(stop)):
                gap = cell - min(max(cell, lowest[tile]), highest[tile])
                bounds[tile] += _term(signs[tile] * gap, kind)

        # The nearest tile comes first, since a near rival lets most other tiles be skipped.
        nearest = first
        for tile in range(first, stop):
            nearest = tile if bounds[unsigned(tile)] < bounds[unsigned(nearest)] else nearest
        for turn in range(nearest, nearest + stop - first):
            tile = unsigned(turn if turn < stop else turn - stop + first)
            if bounds[tile] >= limit:
                continue
            start, sign = tiles.starts[tile], signs[tile]
            size = tiles.starts[tile + unsigned(1)] - start
            distances[:size] = 0
            for column in range(chosen.shape[1]):
                cell = chosen[row, column]
                for rival in range(size):
                    distances[rival] += _term(
                        sign * (cell - tiles.chosen[column, unsigned(start + rival)]), kind
                    )
            changed = False
            for rival in range(size):
                distance, place = distances[rival], unsigned(start + rival)
                if distance < limit and counting:
                    weight = tiles.weights[place]
                    for column in range(len(cells)):
                        total = distance + _term(sign * (cells[column] - tiles.offered[place, column]), kind)
                        best[column] += weight if total < limit else 0.0
                elif distance < limit:
                    changed = True
                    for column in range(len(cells)):
                        total = distance + _term(sign * (cells[column] - tiles.offered[place, column]), kind)
                        best[column] = min(best[column], total)
            if changed:  # A pair can still matter only if it is nearer than some offered column's best.
                farthest = 0.0
                for column in range(len(cells)):
                    farthest = max(farthest, best[column])
                if farthest < limit and not graded:
                    break
                limit = farthest
    return found
