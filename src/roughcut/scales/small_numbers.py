"""Whole numbers that span at most 256 values need no sorting: they are counted as bytes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from roughcut.parallel import flat_cells, kernel, run, spans, task_count, thread_count, unsigned
from roughcut.scales.encoded import Scaled

_CACHED_CELLS = 1 << 16
_HEAD_ROWS = 1 << 12
_ONE, _TWO, _THREE = map(unsigned, (1, 2, 3))


@dataclass(frozen=True, eq=False)
class ByteColumns:
    """The `Encoded.scaled` of columns that were counted as bytes. It can also encode more of their rows.

    That spells out no ladder, which on a wide table would take many times as long as a fresh search.
    """

    scaled: Callable[[int], Scaled]
    offsets: np.ndarray
    codes: np.ndarray  # Columns × bytes. -1 for a byte that has no bin to itself.

    def __call__(self, column: int) -> Scaled:
        return self.scaled(column)

    def encode(self, columns: np.ndarray, matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From new rows of some columns: the places of those that hold no new number, and their codes."""
        offsets, width = self.offsets[columns], self.codes.shape[1]
        fits = (matrix.min(axis=0) >= offsets) & (matrix.max(axis=0) < offsets + width)
        if matrix.dtype.kind == "f":
            fits &= (np.floor(matrix) == matrix).all(axis=0)
        codes = self.codes.take(
            matrix.compress(fits, axis=1).astype(np.int64) + (columns * width - offsets)[fits]
        )
        known = codes.min(axis=0) >= 0
        return np.flatnonzero(fits)[known], codes.compress(known, axis=1).astype(np.uint8)


def as_bytes(matrix: np.ndarray, widest: int = 256) -> tuple[np.ndarray, np.ndarray, int] | None:
    """The matrix less each column's offset, the offsets, and a bound on the bytes; None if over `widest`."""
    columns = matrix.shape[1]
    if matrix.dtype == np.uint8 and (width := int(matrix.max()) + 1) <= widest:
        return matrix if matrix.flags.forc else matrix.copy("K"), np.zeros(columns, np.int64), width
    cells = np.empty_like(matrix, np.uint8)
    by_row = cells.flags.c_contiguous
    source, target = (matrix, cells) if by_row else (matrix.T, cells.T)
    pieces = spans(len(source), task_count(matrix.size))
    ends = run(_narrow, [(source[a:b], target[a:b]) for a, b in pieces])
    if None in ends:
        return None
    lowest, highest = min(end[0] for end in ends if end), max(end[1] for end in ends if end)
    if highest - lowest < widest:
        offsets, width = np.full(columns, lowest, np.int64), highest - lowest + 1
    else:
        offsets = matrix.min(axis=0).astype(np.int64)
        width = int((matrix.max(axis=0).astype(np.int64) - offsets).max()) + 1
    if width > widest:
        return None
    if offsets.any():
        cells -= offsets.astype(np.uint8)  # Both sides have wrapped round alike.
    return cells, offsets, width


def _narrow(source: np.ndarray, target: np.ndarray) -> tuple[int, int] | None:
    """Copy the lowest byte of each number, and return the range. Each piece is read while it is cached."""
    lowest, highest = np.inf, -np.inf
    for a, b in spans(len(source), source.size // _CACHED_CELLS):
        piece = source[a:b]
        if piece.dtype.kind != "f" and 0 <= np.bitwise_or.reduce(piece, axis=None) < 256:
            np.copyto(target[a:b], piece, casting="unsafe")
            lowest, highest = min(lowest, int(target[a:b].min())), max(highest, int(target[a:b].max()))
            continue  # The bytes are the numbers, and are quicker to read.
        low, high = piece.min().item(), piece.max().item()
        if not -(1 << 53) < low <= high < 1 << 53:
            return None
        if piece.dtype.kind == "f":
            piece = piece.astype(np.int64)
            if not np.array_equal(piece, source[a:b]):
                return None
        np.copyto(target[a:b], piece, casting="unsafe")
        lowest, highest = min(lowest, low), max(highest, high)
    return int(lowest), int(highest)


def occurring(cells: np.ndarray, width: int) -> np.ndarray:
    """Whether each column has each byte. The first rows often have them all, and then no more are read."""
    found = np.zeros((cells.shape[1], width), bool)
    _mark(*flat_cells(cells), 0, min(len(cells), _HEAD_ROWS), found)
    if len(cells) > _HEAD_ROWS and not found.all():
        pieces = spans(len(cells) - _HEAD_ROWS, task_count(cells.size))
        parts = [found.copy() for _ in pieces]
        tasks = [(_HEAD_ROWS + a, _HEAD_ROWS + b, part) for (a, b), part in zip(pieces, parts, strict=True)]
        run(partial(_mark, *flat_cells(cells)), tasks)
        found = np.any(parts, axis=0)
    return found


@kernel
def _mark(
    cells: np.ndarray, row_step: int, column_step: int, start: int, stop: int, found: np.ndarray
) -> None:
    """Set `found[column, byte]` for rows start to stop. `cells` are as from `flat_cells`."""
    for tile in range(start, stop, 256):
        for column in range(len(found)):
            for row in range(tile, min(tile + 256, stop)):
                byte = cells[unsigned(row * row_step + column * column_step)]
                if not found[column, byte]:  # Nearly always false, and a read costs less than a write.
                    found[column, byte] = True


def tally(
    cells: np.ndarray, width: int, classes: np.ndarray, class_count: int, weights: np.ndarray
) -> np.ndarray:
    """The weight of each column, byte and class."""
    pieces = spans(len(cells), min(task_count(cells.size), thread_count()))
    counts = np.zeros((len(pieces), cells.shape[1], width, class_count), np.int64)
    run(
        _tally,
        [
            (*flat_cells(cells), classes, weights, *piece, part)
            for piece, part in zip(pieces, counts, strict=True)
        ],
    )
    return counts[0] if len(pieces) == 1 else counts.sum(axis=0)


@kernel
def _tally(
    cells: np.ndarray,
    row_step: int,
    column_step: int,
    classes: np.ndarray,
    weights: np.ndarray,
    start: int,
    stop: int,
    counts: np.ndarray,
) -> None:
    """Add rows start to stop into `counts` (columns × bytes × classes). `cells` are as from `flat_cells`."""
    # A tile's cells and counters stay in the cache however the cells lie.
    for tile in range(start, stop, 256):
        end = min(tile + 256, stop)
        for column in range(len(counts)):
            first = column * column_step
            # Four rows are read before any is counted, or each read would wait for the addition before it.
            for row in range(tile, end - 3, 4):
                at, place = first + row * row_step, unsigned(row)
                a, b = cells[unsigned(at)], cells[unsigned(at + row_step)]
                c, d = cells[unsigned(at + 2 * row_step)], cells[unsigned(at + 3 * row_step)]
                labels = classes[place], classes[place + _ONE], classes[place + _TWO], classes[place + _THREE]
                counts[column, a, unsigned(labels[0])] += weights[place]
                counts[column, b, unsigned(labels[1])] += weights[place + _ONE]
                counts[column, c, unsigned(labels[2])] += weights[place + _TWO]
                counts[column, d, unsigned(labels[3])] += weights[place + _THREE]
            for row in range(end - (end - tile) % 4, end):
                counts[column, cells[first + row * row_step], classes[row]] += weights[row]


def translate(cells: np.ndarray, tables: np.ndarray) -> np.ndarray:
    """Each byte looked up in its column's table."""
    out = np.empty_like(cells)
    pieces = spans(len(cells), task_count(cells.size))
    run(_translate, [(*flat_cells(cells), tables, *piece, out.ravel("K")) for piece in pieces])
    return out


@kernel
def _translate(
    cells: np.ndarray,
    row_step: int,
    column_step: int,
    tables: np.ndarray,
    start: int,
    stop: int,
    out: np.ndarray,
) -> None:
    """`tables` is columns × bytes. `out` lies as `cells` do."""
    for first in range(0, len(tables), 64):
        for row in range(start, stop):
            for column in range(first, min(first + 64, len(tables))):
                cell = unsigned(row * row_step + column * column_step)
                out[cell] = tables[unsigned(column), cells[cell]]
