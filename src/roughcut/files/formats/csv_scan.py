"""One pass over the bytes of a CSV, for what polars lets through in silence.

polars fills a short row with nulls, reads `007` as 7, takes `1.234` as a decimal even when told of decimal
commas, and does not say which line a row came from.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

_BLOCK_BYTES = 2**18  # Small enough for the masks to stay in the processor's cache.
_NEWLINE, _QUOTE, _ZERO, _POINT, _SPACE = b'\n"0. '


@dataclass
class Records:
    """The rows of a CSV. The three arrays have one entry for each, in order."""

    ends: NDArray[np.int64]  # The offset of each record's final newline.
    widths: NDArray[np.int64]  # Its number of cells.
    lines: NDArray[np.int64]  # The line on which each starts, from 0.
    zero_led: set[int]  # The columns in which some cell starts like `007`.
    pointed: set[int]  # The columns that hold a point, if that was asked.


def scan_records(data: bytes, separator: str, *, find_points: bool) -> Records | None:
    """None where quotes are not strict CSV. The data starts with a header and ends with a newline."""
    mark = ord(separator)
    ends, widths, lines = [], [], []
    zero_led, pointed = set[int](), set[int]()
    lines_before = 0
    for start, stop in _blocks(data):
        # The masks below have one entry for each byte of the block. It starts with the newline before it,
        # so that every cell has a byte on either side.
        block = np.frombuffer(data, np.uint8, stop - start + 1, start - 1)
        newlines, separators = block == _NEWLINE, block == mark
        edges = newlines | separators  # The bytes that can stand beside a cell.
        breaks = np.flatnonzero(newlines)
        closing = np.arange(len(breaks))  # The indexes of the breaks that end a record.
        if data.find(b'"', start, stop) >= 0:
            quotes = block == _QUOTE
            edges |= quotes
            positions = np.flatnonzero(quotes)  # They open and close by turns, each beside an edge.
            if len(positions) % 2 or not (edges[positions[::2] - 1] & edges[positions[1::2] + 1]).all():
                return None
            outside = ~np.logical_xor.accumulate(quotes)
            separators &= outside
            closing = np.flatnonzero(outside[breaks])
        bounds = breaks[closing]
        ends.append(bounds[1:] + (start - 1))
        widths.append(np.diff(_count_before(separators, bounds)) + 1)
        lines.append(closing[:-1] + lines_before)
        lines_before += len(breaks) - 1
        edges |= block <= _SPACE
        zeros = edges[:-2] & (block[1:-1] == _ZERO) & (block[2:] - _ZERO < 10)
        zero_led |= _columns_of(np.flatnonzero(zeros) + 1, separators, bounds)
        if find_points:
            pointed |= _columns_of(np.flatnonzero(block == _POINT), separators, bounds)
    return Records(np.concatenate(ends), np.concatenate(widths), np.concatenate(lines), zero_led, pointed)


def _blocks(data: bytes) -> Iterator[tuple[int, int]]:
    """Runs of whole records, after the header."""
    start = data.index(b"\n") + 1
    while start < len(data):
        stop = data.find(b"\n", start + _BLOCK_BYTES) + 1 or len(data)
        quotes = data.count(b'"', start, stop) if data.find(b'"', start, stop) >= 0 else 0
        while quotes % 2 and stop < len(data):
            further = data.find(b"\n", data.find(b'"', stop)) + 1
            quotes += data.count(b'"', stop, further)
            stop = further
        yield start, stop
        start = stop


def _columns_of(
    offsets: NDArray[np.intp], separators: NDArray[np.bool_], bounds: NDArray[np.intp]
) -> set[int]:
    """The columns in which some bytes of a block lie.

    Args:
        offsets: (found,) where those bytes are in the block.
        separators: (bytes,) whether each byte divides two cells.
        bounds: (records + 1,) the offsets of the newlines before, between and after the records.
    """
    if not len(offsets):
        return set()
    row_starts = bounds[np.searchsorted(bounds, offsets) - 1]
    columns = _count_before(separators, offsets) - _count_before(separators, row_starts)
    return set(np.flatnonzero(np.bincount(columns)).tolist())


def _count_before(mask: NDArray[np.bool_], positions: NDArray[np.intp]) -> NDArray[np.int64]:
    """For each of the `positions`, how many entries of `mask` before it are true.

    They are counted 64 at a step: a plain running sum would cost half as much as the parsing.
    """
    bits = np.packbits(mask, bitorder="little")
    words = np.concatenate((bits, np.zeros(-len(bits) % 8, np.uint8))).view("<u8")
    totals = np.bitwise_count(words).cumsum(dtype=np.int64)
    word = positions >> 6
    return totals[word] - np.bitwise_count(words[word] >> (positions & 63).astype(np.uint64))
