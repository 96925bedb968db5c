"""The workers' side of `long_columns`: sorted *ranges* of a column's values, and the answers about them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from roughcut.cluster.engine.shuffling import by_address
from roughcut.entropy import x_log_x_of
from roughcut.frames.column import Column
from roughcut.scales.cutting import Cutter
from roughcut.scales.sorting import sort_rows

RANGE_BITS = 24  # A range's *key* is its column's position << this | its position in the column.
_CLASS_BITS = 24
_ROWS_A_CHUNK = 32  # For each class.
_ROUNDING = 1e-11  # Of a bin's rows: far more bits than floats lose of a gain.

# Reads one part: the columns by name, and each row's class (the last for a row with no target).
Reader = Callable[[Any], tuple[Mapping[str, Column], np.ndarray]]


@dataclass(frozen=True)
class _Range:
    values: np.ndarray  # Ascending, of the rows that have a target.
    classes: np.ndarray
    distinct: int  # Among all rows.

    def __sizeof__(self) -> int:
        return self.values.nbytes + self.classes.nbytes


@dataclass
class Question:
    """Where one range is to be split into segments. A *gap* is the position of a segment's first row."""

    starts: list[int]  # The gaps that it has already.
    ranks: list[int] = field(default_factory=list)  # Add the gaps on either side of these rows.
    # Add the best gap in each of these runs of rows, given the class counts below and above it in its bin.
    runs: list[tuple[int, int, np.ndarray, np.ndarray]] = field(default_factory=list)


def as_entries(
    read: Reader, splitters: Mapping[str, np.ndarray], count: int, frame: Any
) -> tuple[np.ndarray, np.ndarray]:
    """For each finite value: its range's address; and its bits, beside the range's key and the class."""
    columns, classes = read(frame)
    addresses = np.empty(len(splitters) * len(classes), np.int32)
    entries, filled, first = np.empty((len(addresses), 2), np.int64), 0, 0
    for index, (name, edges) in enumerate(splitters.items()):
        finite = ~columns[name].missing() & np.isfinite(columns[name].data)
        rows = slice(None) if finite.all() else finite
        values = columns[name].data[rows].astype(_wide(edges.dtype), copy=False)
        own, ranges = np.arange(len(edges) + 1), np.searchsorted(edges, values, "right")
        places = slice(filled, filled := filled + len(values))
        addresses[places] = ((first + own) % count).astype(np.int32).take(ranges)
        entries[places, 0] = values.view(np.int64)
        entries[places, 1] = (ranges | index << RANGE_BITS) << _CLASS_BITS | classes[rows]
        first += len(own)
    return addresses[:filled], entries[:filled]


def _wide(dtype: np.dtype) -> str:
    return f"{dtype.kind}8"


def as_ranges(dtypes: Sequence[np.dtype], class_count: int, entries: np.ndarray) -> dict[int, _Range]:
    places, keys = pd.factorize(entries[:, 1] >> _CLASS_BITS)  # `np.unique` would sort them all.
    entries, edges = by_address(places, entries, len(keys))
    ranges = {}
    for key, (start, stop) in zip(keys.tolist(), pairwise(edges.tolist()), strict=True):
        bits, tags = entries[start:stop].T
        [order], [values] = sort_rows(bits[np.newaxis].copy().view(_wide(dtypes[key >> RANGE_BITS])))
        classes = (tags & (1 << _CLASS_BITS) - 1).astype(np.min_scalar_type(class_count)).take(order)
        labelled = slice(None) if classes.max() < class_count else classes < class_count
        distinct = 1 + np.count_nonzero(values[1:] != values[:-1])
        ranges[key] = _Range(values[labelled], classes[labelled], int(distinct))
    return ranges


def sizes_of(ranges: Mapping[int, _Range]) -> dict[int, tuple[int, int]]:
    """For each range: its rows that have a target, and its distinct values."""
    return {key: (len(held.values), held.distinct) for key, held in ranges.items()}


def answer(
    ranges: Mapping[int, _Range], questions: Mapping[int, Question], class_count: int
) -> dict[int, Any]:
    answers = {}
    for key, question in questions.items():
        values, classes = ranges[key].values, ranges[key].classes
        new = np.append(True, values[1:] != values[:-1])
        gaps = {0, *question.starts}
        for rank in question.ranks:
            if rank < 0:  # So many of the first values.
                gaps.update(np.flatnonzero(new)[:-rank].tolist())
            else:
                gaps.update(int(np.searchsorted(values, values[rank], side)) for side in ("left", "right"))
        gaps.update(
            start + gap
            for start, stop, *outside in question.runs
            for gap in _best_gap(new[start:stop], classes[start:stop], *outside)
        )
        starts = np.array(sorted(gaps - {len(values)}))
        stops = np.append(starts[1:], len(values))
        counts = np.array(
            [np.bincount(classes[a:b], minlength=class_count) for a, b in zip(starts, stops, strict=True)]
        )
        answers[key] = np.full(len(starts), key), starts, values[starts], values[stops - 1], counts
    return answers


def _best_gap(new: np.ndarray, classes: np.ndarray, below: np.ndarray, above: np.ndarray) -> list[int]:
    """The gap of least entropy. The rows outside the run count as one value on either side of it."""
    rows, below, above = _promising(new, classes, below, above)
    lower, upper = np.flatnonzero(below), np.flatnonzero(above)
    new = np.concatenate([np.arange(len(lower)) == 0, new[rows], np.arange(len(upper)) == 0])
    weights = np.concatenate([below[lower], np.ones(rows.stop - rows.start, np.int64), above[upper]])
    entries = np.concatenate([lower, classes[rows], upper]).astype(np.int32)
    # With each row counting as a great many, any gain passes the test of description length.
    cutter = Cutter(len(below), int(weights.sum()), 1e-30, 2, supervised=True)
    depths = cutter.cut(new, entries, weights, np.array([[0, len(entries)]])).depths
    return (np.flatnonzero(depths) - len(lower) + rows.start).tolist()


def _promising(
    new: np.ndarray, classes: np.ndarray, below: np.ndarray, above: np.ndarray
) -> tuple[slice, np.ndarray, np.ndarray]:
    """The rows among which the best gap must lie, and the class counts below and above those.

    But for a constant, a gap gains Σ g(class's rows below it) − g(all rows below it), where g(x) is x log x
    for both sides together. g is convex. So with a tangent in place of the last g, each class's term within a
    chunk of rows is greatest at one of the chunk's ends, and their sum bounds the gain of every gap in it.
    """
    count, step = len(below), _ROWS_A_CHUNK * len(below)
    edges = np.append(step * np.flatnonzero(new[::step]), len(new))
    cells = np.repeat(count * np.arange(len(edges) - 1), np.diff(edges)) + classes
    by_chunk = np.bincount(cells, minlength=count * (len(edges) - 1)).reshape(-1, count)
    lefts = np.column_stack([below, by_chunk.T]).cumsum(axis=1)  # Classes × edges.
    wholes, sizes = lefts[:, -1] + above, lefts.sum(axis=0)
    total, middles = wholes.sum(), (sizes[:-1] + sizes[1:]) / 2

    def g(left: np.ndarray, whole: np.ndarray) -> np.ndarray:
        return x_log_x_of(left) + x_log_x_of(whole - left)

    terms, slopes = g(lefts, wholes[:, np.newaxis]), np.log2(middles / (total - middles))
    ends = terms[:, :-1] - slopes * lefts[:, :-1], terms[:, 1:] - slopes * lefts[:, 1:]
    bounds = np.maximum(*ends).sum(axis=0) - g(middles, total) + slopes * middles
    open_chunks = np.flatnonzero(bounds >= (terms.sum(axis=0) - g(sizes, total)).max() - _ROUNDING * total)
    first, stop = open_chunks[0], open_chunks[-1] + 1
    return slice(int(edges[first]), int(edges[stop])), lefts[:, first], wholes - lefts[:, stop]
