"""Ladders for columns whose counts are as long as the table, and so stay on the workers.

Each column's values are shuffled into ranges. The client holds only *segments*, runs of neighbouring values
with their class counts. Level by level, the workers split the segments at every gap that could be a cut, so
the kernel that cuts a column in memory finds the same cuts in the segments.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby, pairwise
from typing import Any

import numpy as np

from roughcut import progress
from roughcut.cluster import tasks as cluster
from roughcut.cluster.encoding import ranges
from roughcut.cluster.encoding.counting import Long
from roughcut.cluster.encoding.ranges import Question, Reader
from roughcut.cluster.engine import shards, shuffling
from roughcut.scales.cutting import Cutter
from roughcut.scales.ladders import CutLadder
from roughcut.scales.rounding import cut_between
from roughcut.scales.uniform import equal_widths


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
        send, receive = (
            partial(ranges.as_entries, read, splitters, count),
            partial(ranges.as_ranges, dtypes, class_count),
        )
        self._shards = cluster.start(shuffling.shuffled(frames, send, receive, 2, count))
        found = cluster.results(cluster.each(ranges.sizes_of, self._shards))
        self._keys = [list(sizes) for sizes in found]  # The ranges that each shard holds.
        self._sizes = {key: size for sizes in found for key, (size, _) in sizes.items()}
        self.distinct = dict.fromkeys(columns, 0)
        for key, (_, distinct) in (item for sizes in found for item in sizes.items()):
            self.distinct[self._name(key)] += distinct

    def _name(self, key: int) -> str:
        return list(self._columns)[key >> ranges.RANGE_BITS]

    def _ask(self, questions: Mapping[int, Question]) -> dict[str, Segments]:
        tasks = [
            cluster.task(ranges.answer, [shard], asked, self._class_count)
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
        return self._ask({key: Question([], [-least]) for key in keys})

    def split_at_ranks(self, name: str, segments: Segments, ranks: Sequence[int]) -> Segments:
        questions = _questions(segments)
        for rank in ranks:
            _ask_rank(questions, segments, rank)
        return self._ask(questions)[name]

    def ladders(self, names: Sequence[str], cutter: Cutter) -> dict[str, CutLadder]:
        segments = self.first_segments(names, cutter.bins + 1)
        for level in range((cutter.bins - 1).bit_length()):
            progress.report("Cutting long columns")
            questions: dict[int, Question] = {}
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


def _questions(segments: Segments) -> dict[int, Question]:
    questions: dict[int, Question] = {}
    for key, start in zip(segments.ranges.tolist(), segments.starts.tolist(), strict=True):
        questions.setdefault(key, Question([])).starts.append(start)
    return questions


def _ask_rank(questions: dict[int, Question], segments: Segments, rank: int) -> None:
    ends = segments.counts.sum(axis=1).cumsum()
    at = min(int(np.searchsorted(ends, rank, "right")), len(ends) - 1)
    questions[segments.ranges[at]].ranks.append(int(segments.starts[at] + rank - (ends[at - 1] if at else 0)))


def _ask_bin(
    questions: dict[int, Question], segments: Segments, start: int, stop: int, supervised: bool, quota: int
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
