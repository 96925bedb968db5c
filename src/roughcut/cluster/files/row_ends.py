"""Where a large CSV file can be cut: at line breaks that are not inside a quoted cell.

Counting quotes will not do, since one inch mark (`5" disk`) would upset the count for the rest of the file.
A quote opens a cell only at the cell's start, as it does for the reader.
"""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from roughcut.files.limits import MAX_CELL_LENGTH

_REST_OF_CELL = rb'(?:[^"]++|"")*+"'


class Stretch(NamedTuple):
    """Some whole lines. Each pair is for a start outside quotes, then for one inside."""

    start: int
    stop: int
    first_row: tuple[int, int | None]  # Where in the file the first new row begins, if one does.
    ends_inside: tuple[bool, bool]


def _rows(separators: str, count: bytes) -> re.Pattern[bytes]:
    """Matches whole rows, in bytes that have a line break before the first."""
    edge = b"[%s\n]" % re.escape(separators.encode())
    opens = rb"(?:(?<=%s)|(?<=%s ))" % (edge, edge)
    return re.compile(rb'(?:(?:[^"\n]++|%s"%s|(?!%s)")*+\n)%s' % (opens, _REST_OF_CELL, opens, count))


def end_of_rows(lines: bytes, separators: str, start: int = 0, count: bytes = b"*+") -> int:
    """Where the last whole row ends, or the first if `count` is `?`. It is `start` if none does."""
    found = _rows(separators, count).match(b"\n" + lines, start + 1)
    return found.end() - 1 if found else start


def scan_stretch(path: str, start: int, stop: int, separator: str | None) -> Stretch:
    """Of the lines that begin between these offsets. Without a separator, each line is a row."""
    with Path(path).open("rb") as file:
        file.seek(max(0, start - 1))
        start += len(file.readline()) - 1 if start else 0
        lines = file.read(stop - start - 1) + file.readline() if start < stop else b""
    if separator is None or b'"' not in lines:
        return Stretch(start, stop, (start, None), (False, True))
    lines += b"\n" * (not lines.endswith(b"\n"))
    from_outside = end_of_rows(lines, separator) < len(lines)
    closed = re.match(_REST_OF_CELL, lines)
    if not closed or (first := end_of_rows(lines, separator, closed.end(), b"?")) == closed.end():
        return Stretch(start, stop, (start, None), (from_outside, True))
    return Stretch(
        start, stop, (start, start + first), (from_outside, end_of_rows(lines, separator, first) < len(lines))
    )


def cut_places(stretches: Iterable[Stretch]) -> Iterator[int]:
    """The start of a row in each stretch that has one."""
    inside, opened_by = False, 0
    for stretch in stretches:
        # No cell is that long, so its quote never closes. The part that holds it will say so.
        inside = inside and stretch.start - opened_by < 8 * MAX_CELL_LENGTH
        if (place := stretch.first_row[inside]) is not None:
            yield place
        if not inside or place is not None:
            opened_by = stretch.stop
        inside = stretch.ends_inside[inside]
