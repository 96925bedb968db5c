"""Ladders for columns whose counts are as long as the table, and so stay on the workers.

Each column's values are shuffled into ranges. The client holds only *segments*, runs of neighbouring values
with their class counts. Level by level, the workers split the segments at every gap that could be a cut, so
the kernel that cuts a column in memory finds the same cuts in the segments.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby, pairwise
from typing import Any

import numpy as np

from roughcut import progress
from roughcut.cluster import tasks as cluster
from roughcut.cluster.encoding.counting import Long
from roughcut.cluster.engine import shards, shuffling
from roughcut.frames.column import Column
from roughcut.scales.cutting import Cutter
from roughcut.scales.ladders import CutLadder
from roughcut.scales.rounding import cut_between
from roughcut.scales.sorting import sort_rows
from roughcut.scales.uniform import equal_widths

_RANGE_BITS = 24  # A range's *key* is its column's position << this | its position in the column.

# Reads one part: the columns by name, and each row's class (the last for a row with no target).
Reader = Callable[[Any], tuple[Mapping[str, Column], np.ndarray]]


@dataclass(frozen=True)
class _Range:
    values: np.ndarray  # Ascending, of the rows that have a target.
    classes: np.ndarray
    distinct: int  # Among all rows.

    def __sizeof__(self) -> int:
        return self.values.nbytes + self.classes.nbytes


@dataclass(frozen=True)
class Segments:
    """The segments of one column, ascending. Each array has an entry for each segment."""

    ranges: np.ndarray  # Each segment's range, and its first row there.
    starts: np.ndarray
    lowest: np.ndarray
    highest: np.ndarray
    counts: np.ndarray  # Segments × classes.

    def cut(self, cutter: Cutter) -> np.ndarray:
        """For each segment, the coarsest scale that has a cut just below it, or 0."""
        segments, classes = np.nonzero(self.counts)
        new = np.diff(segments, prepend=-1) > 0
        whole = np.array([[0, len(segments)]])
        return cutter.cut(new, classes.astype(np.int32), self.counts[segments, classes], whole).depths[new]

    def cuts_below(self, kind: str, segments: Sequence[int] | np.ndarray) -> list[Any]:
        return [cut_between(kind, self.highest[at - 1].item(), self.lowest[at].item()) for at in segments]


@dataclass
class _Question:
    """Where one range is to be split into segments. A *gap* is the position of a segment's first row."""

    starts: list[int]  # The gaps that it has already.
    ranks: list[int] = field(default_factory=list)  # Add the gaps on either side of these rows.
    # Add the best gap in each of these runs of rows, given the class counts below and above it in its bin.
    runs: list[tuple[int, int, np.ndarray, np.ndarray]] = field(default_factory=list)


class LongColumns:
    def __init__(
        self, frames: Sequence[Any], read: Reader, columns: Mapping[str, Long], class_count: int
    ) -> None:
        """`class_count` does not include the class of rows with no target."""
        progress.report("Sorting long columns")
        self._columns, self._class_count = columns, class_count
        rows = sum(column.present for column in columns.values())
        per_shard = shards.rows_a_shard(rows, 2)
        splitters = {}
        for name, column in columns.items():
            assert column.sample is not None
            count = -(-4 * column.present // per_shard)
            splitters[name] = np.unique(column.sample[np.arange(1, count) * len(column.sample) // count])
        count, dtypes = -(-rows // per_shard), [edges.dtype for edges in splitters.values()]
        send, receive = partial(_as_entries, read, splitters, count), partial(_as_ranges, dtypes, class_count)
        self._shards = cluster.start(shuffling.shuffled(frames, send, receive, 2, count))
        found = cluster.results(cluster.each(_sizes_of, self._shards))
        self._keys = [list(sizes) for sizes in found]  # The ranges that each shard holds.
        self._sizes = {key: size for sizes in found for key, (size, _) in sizes.items()}
        self.distinct = dict.fromkeys(columns, 0)
        for key, (_, distinct) in (item for sizes in found for item in sizes.items()):
            self.distinct[self._name(key)] += distinct

    def _name(self, key: int) -> str:
        return list(self._columns)[key >> _RANGE_BITS]

    def _ask(self, questions: Mapping[int, _Question]) -> dict[str, Segments]:
        tasks = [
            cluster.task(_answer, [shard], asked, self._class_count)
            for shard, keys in zip(self._shards, self._keys, strict=True)
            if (asked := {key: questions[key] for key in keys if key in questions})
        ]
        answers = {key: answer for part in cluster.results(tasks) for key, answer in part.items()}
        return {
            name: Segments(*map(np.concatenate, zip(*map(answers.__getitem__, keys), strict=True)))
            for name, keys in groupby(sorted(answers), self._name)
        }

    def first_segments(self, names: Sequence[str], least: int) -> dict[str, Segments]:
        """For each column that has a value, `least` segments or else one for each value."""
        keys = [key for key, size in self._sizes.items() if size and self._name(key) in names]
        return self._ask({key: _Question([], [-least]) for key in keys})

    def split_at_ranks(self, name: str, segments: Segments, ranks: Sequence[int]) -> Segments:
        questions = _questions(segments)
        for rank in ranks:
            _ask_rank(questions, segments, rank)
        return self._ask(questions)[name]

    def ladders(self, names: Sequence[str], cutter: Cutter) -> dict[str, CutLadder]:
        segments = self.first_segments(names, cutter.bins + 1)
        for level in range((cutter.bins - 1).bit_length()):
            progress.report("Cutting long columns")
            questions: dict[int, _Question] = {}
            for current in segments.values():
                depths = current.cut(cutter)
                edges = [0, *np.flatnonzero((depths > 0) & (depths <= level)).tolist(), len(depths)]
                questions |= _questions(current)
                for start, stop in pairwise(edges):
                    _ask_bin(questions, current, start, stop, cutter.supervised, cutter.bins >> level)
            segments = self._ask(questions)
        ladders = {}
        for name in names:
            column = self._columns[name]
            assert column.kind != "text"
            depths = segments[name].cut(cutter) if name in segments else np.empty(0, np.int64)
            cuts = segments[name].cuts_below(column.kind, np.flatnonzero(depths)) if depths.any() else []
            ladders[name] = CutLadder(column.kind, cuts, depths[depths > 0].tolist(), column.missing)
        return ladders

    def uniform_ladders(self, names: Sequence[str], bins: int) -> dict[str, CutLadder]:
        segments, ladders = self.first_segments(names, 1), {}
        for name in names:
            column = self._columns[name]
            assert column.kind != "text"
            low, high = (
                (segments[name].lowest[0], segments[name].highest[-1]) if name in segments else np.zeros(2)
            )
            ladder = equal_widths(column.kind, low.item(), high.item(), column.whole, bins)
            ladders[name] = CutLadder(column.kind, ladder.cuts, ladder.depths, column.missing)
        return ladders


def _questions(segments: Segments) -> dict[int, _Question]:
    questions: dict[int, _Question] = {}
    for key, start in zip(segments.ranges.tolist(), segments.starts.tolist(), strict=True):
        questions.setdefault(key, _Question([])).starts.append(start)
    return questions


def _ask_rank(questions: dict[int, _Question], segments: Segments, rank: int) -> None:
    ends = segments.counts.sum(axis=1).cumsum()
    at = min(int(np.searchsorted(ends, rank, "right")), len(ends) - 1)
    questions[segments.ranges[at]].ranks.append(int(segments.starts[at] + rank - (ends[at - 1] if at else 0)))


def _ask_bin(
    questions: dict[int, _Question], segments: Segments, start: int, stop: int, supervised: bool, quota: int
) -> None:
    """`quota` is how many of the finest bins this one is to become, or one fewer."""
    counts = segments.counts
    before, size = int(counts[:start].sum()), int(counts[start:stop].sum())
    for parts in {2} if supervised else {max(quota, 2), quota + 1}:
        _ask_rank(questions, segments, before + size * (parts // 2) // parts)
    below = np.vstack([np.zeros_like(counts[0]), counts[start:stop].cumsum(axis=0)])
    edges = np.flatnonzero(np.diff(segments.ranges[start:stop], prepend=-1, append=-1)).tolist()
    for a, b in pairwise(edges) if supervised else ():
        first = int(segments.starts[start + a])
        run = first, first + int((below[b] - below[a]).sum()), below[a], below[-1] - below[b]
        questions[segments.ranges[start + a]].runs.append(run)


def _as_entries(
    read: Reader, splitters: Mapping[str, np.ndarray], count: int, frame: Any
) -> tuple[np.ndarray, np.ndarray]:
    """For each finite value: its range's address; and its bits, beside the range's key and the class."""
    columns, classes = read(frame)
    addresses, entries = [np.empty(0, np.int64)], [np.empty((0, 2), np.int64)]
    firsts = np.cumsum([0, *(len(edges) + 1 for edges in splitters.values())])
    for index, (name, edges) in enumerate(splitters.items()):
        if (finite := ~columns[name].missing() & np.isfinite(columns[name].data)).any():
            values = columns[name].data[finite].astype(_wide(edges.dtype))
            ranges = np.searchsorted(edges, values, "right")
            addresses.append((firsts[index] + ranges) % count)
            keys = ranges | index << _RANGE_BITS
            entries.append(np.column_stack([values.view(np.int64), keys << 24 | classes[finite]]))
    return np.concatenate(addresses), np.concatenate(entries)


def _wide(dtype: np.dtype) -> str:
    return f"{dtype.kind}8"


def _as_ranges(dtypes: Sequence[np.dtype], class_count: int, entries: np.ndarray) -> dict[int, _Range]:
    keys, ranges = entries[:, 1] >> 24, {}
    for key in np.unique(keys).tolist():
        members = entries.compress(keys == key, axis=0)
        [order], [values] = sort_rows(
            members[np.newaxis, :, 0].copy().view(_wide(dtypes[key >> _RANGE_BITS]))
        )
        classes = (members[order, 1] & (1 << 24) - 1).astype(np.min_scalar_type(class_count))
        labelled = classes < class_count
        ranges[key] = _Range(values[labelled], classes[labelled], 1 + int((values[1:] != values[:-1]).sum()))
    return ranges


def _sizes_of(ranges: Mapping[int, _Range]) -> dict[int, tuple[int, int]]:
    """For each range: its rows that have a target, and its distinct values."""
    return {key: (len(held.values), held.distinct) for key, held in ranges.items()}


def _answer(
    ranges: Mapping[int, _Range], questions: Mapping[int, _Question], class_count: int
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
    lower, upper = np.flatnonzero(below), np.flatnonzero(above)
    new = np.concatenate([np.arange(len(lower)) == 0, new, np.arange(len(upper)) == 0])
    weights = np.concatenate([below[lower], np.ones(len(classes), np.int64), above[upper]])
    entries = np.concatenate([lower, classes, upper]).astype(np.int32)
    # With each row counting as a great many, any gain passes the test of description length.
    cutter = Cutter(len(below), int(weights.sum()), 1e-30, 2, supervised=True)
    depths = cutter.cut(new, entries, weights, np.array([[0, len(entries)]])).depths
    return (np.flatnonzero(depths) - len(lower)).tolist()
