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

_ROWS_A_TILE = 32  # At most.


class Tiles(NamedTuple):
    """All rows, by class and then by tile. Some columns are *chosen*, and others are *offered*."""

    chosen: np.ndarray  # Chosen columns × rows.
    offered: np.ndarray  # Offered columns × rows.
    weights: np.ndarray  # Of each row.
    starts: np.ndarray  # Each tile's first row, and then the number of rows.
    classes: np.ndarray  # Of each tile.
    lowest: np.ndarray  # Chosen columns × tiles. With `highest`, each tile's bounding box.
    highest: np.ndarray


def tiles_of(chosen: np.ndarray, offered: np.ndarray, classes: np.ndarray, weights: np.ndarray) -> Tiles:
    """Both matrices are rows × columns, and `classes` ascend."""
    order, starts = _halved(chosen, classes, _ROWS_A_TILE)
    chosen, offered = (np.ascontiguousarray(cells.take(order, axis=0).T) for cells in (chosen, offered))
    return Tiles(chosen, offered, weights[order], starts, classes[starts[:-1]], *_boxes(chosen, starts))


@kernel
def _halved(cells: np.ndarray, classes: np.ndarray, most_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Split each class at the mean of its most varied column, and so on: the tiles are a k-d tree's leaves.

    `cells` is rows × columns. Returns the order of the rows, and `Tiles.starts` in that order.
    """
    count, width = cells.shape
    order, starts, tile_count = np.arange(count), np.zeros(count + 1, np.int64), 0
    opens = np.ones(count + 1, np.bool_)  # Whether each place in `order` is the first of a run.
    for place in range(1, count):
        opens[place] = classes[place] != classes[place - 1]
    sums, squares = np.empty(width), np.empty(width)
    while starts[tile_count] < count:
        start = starts[tile_count]
        stop = start + 1
        while not opens[stop]:
            stop += 1
        if stop - start <= most_rows:
            tile_count += 1
            starts[tile_count] = stop
            continue

        sums[:] = squares[:] = 0
        for place in range(start, stop):
            for column in range(width):
                cell = _number(cells[unsigned(order[unsigned(place)]), column])
                sums[column] += cell
                squares[column] += cell * cell
        widest = 0
        for column in range(width):
            squares[column] -= sums[column] * sums[column] / (stop - start)  # Now about the mean.
            widest = column if squares[column] > squares[widest] else widest
        middle, mean = start, sums[widest] / (stop - start)
        for place in range(start, stop):
            if _number(cells[order[place], widest]) < mean:
                order[place], order[middle] = order[middle], order[place]
                middle += 1
        opens[middle if start < middle < stop else (start + stop) // 2] = True  # Equal rows split anywhere.
    return order, starts[: tile_count + 1]


@inlined
def _number(cell: float) -> float:
    return -1.0 if np.isnan(cell) else cell


@kernel
def _boxes(chosen: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`lowest` and `highest`, from those two arrays of `Tiles`."""
    lowest, highest = np.empty((len(chosen), len(starts) - 1)), np.empty((len(chosen), len(starts) - 1))
    for column in range(len(chosen)):
        for tile in range(len(starts) - 1):
            low, high = np.inf, -np.inf
            for place in range(unsigned(starts[tile]), unsigned(starts[tile + 1])):
                cell = chosen[column, place]
                if np.isnan(cell):  # It is alike to every value.
                    low, high = -np.inf, np.inf
                else:
                    low, high = min(low, cell), max(high, cell)
            lowest[column, tile], highest[column, tile] = low, high
    return lowest, highest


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
    `graded`, any other gets 0. With `counting`, the result is the weight of all rivals within the limit.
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
                    gap = sign * (cell - tiles.chosen[column, unsigned(start + rival)])
                    distances[rival] += _term(gap, kind)
            least = np.inf
            for rival in range(size):
                least = min(least, distances[rival])
            if least >= limit:
                continue

            # Each offered column adds its term to the tile's distances.
            unsettled = 0.0  # The distance below which a rival still matters to some offered column.
            for column in range(len(cells)):
                cell, within = cells[column], limit if counting else best[column]
                if least < within:
                    # Counting vectorises and a minimum does not, so the minimum is sought only if it is new.
                    near = 0
                    for rival in range(size):
                        place = unsigned(start + rival)
                        total = distances[rival] + _term(sign * (cell - tiles.offered[column, place]), kind)
                        near += tiles.weights[place] if total < within else 0
                    if counting:
                        best[column] += near
                    elif near and not graded:
                        best[column] = 0
                    elif near:
                        for rival in range(size):
                            gap = sign * (cell - tiles.offered[column, unsigned(start + rival)])
                            within = min(within, distances[rival] + _term(gap, kind))
                        best[column] = within
                unsettled = max(unsettled, best[column])
            limit = limit if counting else unsettled
            if not limit:
                break
    return found
