"""A partition of rows into blocks, of which only the undecided ones are usually kept."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from math import prod
from typing import Any

import numpy as np

from roughcut.engine import records as record
from roughcut.engine import scoring, splitting
from roughcut.engine.counts import ClassCounts
from roughcut.engine.labels import Labelling
from roughcut.engine.protocol import KEEP_ALL, KEEP_UNDECIDED, Fields, Maps, Pair, T
from roughcut.engine.records import START, STOP
from roughcut.entropy import X_LOG_X
from roughcut.parallel import run, spans, task_count, thread_count

_CACHED_ROWS = 1 << 15  # A larger block is dealt into buckets first, so that its hash tables fit the cache.
_SPLIT_COST = 16  # Splitting a record costs about as much as scoring this many cells.
_SLOTS_A_TASK = 1 << 10  # A slot is one code of one candidate. So many counters stay in the cache.
_FEW_RECORDS = 1 << 10  # Splitting so few costs no more than the call.
_BLOCKS_A_SUM = 1 << 12  # Short sums keep rounding far below the tolerance for ties.


@dataclass(frozen=True)
class _InMemory:
    """A `Resident` with one share."""

    held: Any

    def total(self, question: Callable[..., T], *arguments: Any) -> T:
        return question(self.held, *arguments)

    def derived(self, make: Callable[..., Any], *arguments: Any) -> "_InMemory":
        return _InMemory(make(self.held, *arguments))


@dataclass(slots=True, eq=False, repr=False)
class Blocks:
    """`BlocksLike` in memory. The methods that it shares with a cluster are described there."""

    records: np.ndarray
    layout: np.ndarray
    bounds: np.ndarray  # Blocks × (START, STOP), in `records`. There may be gaps between blocks.
    size: int
    in_class_order: bool = False  # Whether the records of each block lie by class.

    @classmethod
    def whole(cls, records: np.ndarray, layout: np.ndarray) -> "Blocks":
        """All the records as one block."""
        bounds = np.array([[0, len(records)]], np.int64)
        return cls(records, layout, bounds[: 1 if len(records) else 0], len(records))

    @staticmethod
    def side_by_side(parts: Sequence["Blocks"]) -> "Blocks":
        """The blocks of one or more parts that have the same layout."""
        if len(parts) == 1:
            return parts[0]
        records = np.concatenate([part.compact().records for part in parts])
        bounds = _end_to_end(np.concatenate([part.sizes() for part in parts]))
        return Blocks(records, parts[0].layout, bounds, len(records), all(p.in_class_order for p in parts))

    @classmethod
    def none(cls, layout: np.ndarray) -> "Blocks":
        return cls.whole(np.empty((0, record.width_of(layout)), np.int64), layout)

    @property
    def heads(self) -> np.ndarray:
        """The records, for whoever reads none of their fields. Sparse blocks have only these."""
        return self.records

    def holding(self, heads: np.ndarray, bounds: np.ndarray | None = None) -> "Blocks":
        """Some of the `heads` of this table, as one block or as compact ones with these bounds."""
        return (
            Blocks.whole(heads, self.layout)
            if bounds is None
            else Blocks(heads, self.layout, bounds, len(heads))
        )

    def emptied(self) -> "Blocks":
        return Blocks.none(self.layout)

    @property
    def decided(self) -> bool:
        return self.size == 0

    def refine(self, fields: Fields, keep: int = KEEP_UNDECIDED) -> "Blocks":
        if not self.size:
            return self
        width = self.records.shape[1]
        masks, shift, key_count = splitting.key_masks(self.layout, np.asarray(fields, np.int64), width)
        source = self
        if self.size > _CACHED_ROWS and len(self.bounds) == 1 and key_count > _CACHED_ROWS:
            source = self.bucketed(masks)
        out = np.empty((self.size, width), np.int64)
        how = masks, shift, key_count, keep, out
        if (count := task_count(self.size * (_SPLIT_COST + width))) == 1:
            bounds, size = splitting.split(source.records, source.bounds, *how, 0)
        else:
            tasks = [(source.records, piece, *how, at) for piece, at in source._pieces(count)]
            parts = run(splitting.split, tasks)
            bounds, size = np.concatenate([part[0] for part in parts]), sum(part[1] for part in parts)
        return Blocks(out, self.layout, bounds, size, self.in_class_order)

    def bucketed(self, masks: np.ndarray) -> "Blocks":
        """A single block dealt into `splitting.BUCKETS`, with records that agree on the masks together."""
        records = self.records[self.bounds[0, START] : self.bounds[0, STOP]]
        pieces = [records[a:b] for a, b in spans(self.size, task_count(self.size * _SPLIT_COST))]
        buckets, counts = zip(*run(splitting.choose_buckets, [(part, masks) for part in pieces]), strict=True)
        sizes = np.array(counts).T  # Buckets × pieces.
        places = np.ascontiguousarray((sizes.cumsum().reshape(sizes.shape) - sizes).T)
        out = np.empty_like(records)
        run(splitting.scatter, [(*task, out) for task in zip(pieces, buckets, places, strict=True)])
        return Blocks(out, self.layout, _end_to_end(sizes.sum(axis=1)), self.size, self.in_class_order)

    def _pieces(self, count: int) -> list[tuple[np.ndarray, int]]:
        """The bounds in runs of about equal size, each with the number of records before it."""
        if count == 1 or len(self.bounds) == 1:
            return [(self.bounds, 0)]
        before = np.concatenate([[0], self.sizes().cumsum()])
        edges = np.searchsorted(before, np.arange(count + 1) * self.size // count).tolist()
        edges[-1] = len(self.bounds)
        return [(self.bounds[a:b], int(before[a])) for a, b in pairwise(edges) if a < b]

    def by_class(self) -> "Blocks":
        """Each block's records are put in order of class."""
        if self.in_class_order or not self.size:
            return self
        layout = self.layout.copy()  # With a class field no wider than it need be, no hashing is needed.
        highest = int(record.classes_of(self.compact().records).max())
        layout[record.CLASS, record.MASK] = (1 << highest.bit_length()) - 1
        narrowed = Blocks(self.records, layout, self.bounds, self.size)
        records = narrowed.refine([record.CLASS], KEEP_ALL).records
        return Blocks(records, self.layout, _end_to_end(self.sizes()), self.size, True)

    def losses(self, fields: Fields, measure: int) -> np.ndarray:
        blocks = self.by_class()
        candidates = self.layout[fields]
        count = task_count(self.size * len(candidates))
        pieces = blocks._pieces(max(count, len(self.bounds) // _BLOCKS_A_SUM))
        # Candidates are shared out too, when the blocks are too few for the threads or the slots too many.
        slots = int(candidates[:, record.SIZE].sum())
        groups = spans(len(candidates), max(count // len(pieces), slots // _SLOTS_A_TASK))
        shares, x_log_x = [candidates[a:b] for a, b in groups], X_LOG_X
        tasks = [(blocks.records, piece, share, measure, x_log_x) for piece, _ in pieces for share in shares]
        if len(tasks) == 1:
            return scoring.candidate_losses(*tasks[0])
        return np.concatenate(run(scoring.candidate_losses, tasks)).reshape(len(pieces), -1).sum(axis=0)

    def splits(self, fields: Fields) -> np.ndarray:
        varying = splitting.varying_bits(self.records, self.bounds)
        return record.codes_of(varying[np.newaxis], self.layout, fields)[0] != 0

    def conflict(self) -> Pair | None:
        if not self.size:
            return None
        start, stop = self.bounds[0].tolist()
        other = splitting.find_conflict(self.heads, start, stop)
        if other < 0:
            return None
        one, other = (self.heads.item(place, record.ROW_WORD) >> record.ROW_SHIFT for place in (start, other))
        return min(one, other), max(one, other)

    def recode(self, maps: Maps) -> "Blocks":
        blocks = self.compact()
        records, layout = record.recode(blocks.records, self.layout, maps)
        return Blocks(records, layout, blocks.bounds, self.size, self.in_class_order)

    def refine_through(self, maps: Maps, keep: int = KEEP_UNDECIDED) -> "Blocks":
        if record.change_nothing(self.layout, maps):
            return self.refine([field for field, _ in maps], keep)
        return self.recode(maps).refine(range(len(maps)), keep)

    def compact(self) -> "Blocks":
        """The same blocks with no gaps between them."""
        if self.size == len(self.heads):
            return self
        sizes = self.sizes()
        bounds = _end_to_end(sizes)
        places = np.arange(self.size) + np.repeat(self.bounds[:, STOP] - bounds[:, STOP], sizes)
        return Blocks(self.records.take(places, axis=0), self.layout, bounds, self.size, self.in_class_order)

    def agreeing_with(self, examples: np.ndarray, fields: Fields) -> "Blocks":
        """The records of a single block that agree on the fields with one of these records."""
        records = self.compact().records
        masks = splitting.key_masks(self.layout, np.asarray(fields, np.int64), records.shape[1])[0]

        def agreeing(part: np.ndarray) -> np.ndarray:
            part = part.take(splitting.sifted(part, masks, examples), axis=0)
            return part.compress(splitting.locate(part, masks, examples) >= 0, axis=0)

        pieces = spans(self.size, min(thread_count(), task_count(self.size * _SPLIT_COST)))
        return Blocks.whole(np.concatenate(run(agreeing, [(records[a:b],) for a, b in pieces])), self.layout)

    def collected(self, field: int) -> "Blocks":
        return self.compact()

    def mapped(self, function: Callable[["Blocks"], "Blocks"]) -> "Blocks":
        return function(self)

    def representatives(self, fields: Fields) -> "Blocks":
        if 2 * prod(self.layout[fields, record.SIZE].tolist()) + _FEW_RECORDS > self.size:
            return self
        blocks = self.refine(fields, KEEP_ALL)
        return self.holding(blocks.heads[blocks.bounds[:, START]])

    def folded(self, fields: Fields) -> "Blocks":
        sizes = self.layout[fields, record.SIZE].tolist()
        # Even with most combinations of codes unused, few records would meet.
        if prod(sizes) > 16 * self.size:
            return self
        blocks = self.refine([*fields, record.LABEL], KEEP_ALL)
        counts = blocks.class_counts()
        records = blocks.heads.take(counts.places, axis=0)
        record.restamp(records, counts.classes, counts.weights, record.labels_of(records))
        return self.holding(records)

    def over_rows(self, function: Callable[..., T], *arguments: Any) -> T:
        return function(self, *arguments)

    def over_blocks(self, maps: Maps, measure: Callable[[ClassCounts], Any]) -> Any:
        return measure(self.refine_through(maps, KEEP_ALL).class_counts())

    def resident(self, make: Callable[..., Any], *arguments: Any) -> _InMemory:
        return _InMemory(make(self, *arguments))

    def entries(self, fields: Fields) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.refine(fields, KEEP_ALL).entries_of_blocks(fields)

    def entries_of_blocks(self, fields: Fields) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """`entries`, of blocks that are split by the fields already and have no other fields."""
        counts = self.class_counts()
        records = self.records.take(counts.places, axis=0)
        order = np.lexsort([counts.classes, *records[:, record.HEAD :].T])
        records, codes = records.take(order, axis=0), np.empty((len(order), len(fields)), np.int32)
        for place, field in enumerate(fields):
            codes[:, place] = record.codes_of(records, self.layout, field)
        return codes, counts.classes[order], counts.weights[order]

    def rows_at(self, rows: Sequence[int], fields: Fields) -> tuple[np.ndarray, np.ndarray]:
        records = self.records[list(rows)]
        return record.codes_of(records, self.layout, fields), record.classes_of(records)

    def relabelled(self, fields: Fields, labelling: Labelling) -> "Blocks":
        blocks = self.refine(fields, KEEP_ALL)
        counts = blocks.class_counts()
        return self.holding(labelling.fold(blocks.heads, counts, labelling.labels(counts)))

    def in_content_order(self) -> "Blocks":
        """A single block, sorted so that the order of the table's rows leaves no trace."""
        records = self.compact().records
        keys = [record.classes_of(records), *records.T[: record.HEAD - 1 : -1]]
        return Blocks.whole(records.take(np.lexsort(keys), axis=0), self.layout)

    def with_fields(self, fields: Fields) -> "Blocks":
        layout = record.select_fields(self.layout[np.asarray(fields, np.int64)])
        return Blocks(self.records, layout, self.bounds, self.size, self.in_class_order)

    def only(self, chosen: np.ndarray | slice) -> "Blocks":
        """The blocks that a mask, a list or a slice picks."""
        bounds = np.ascontiguousarray(self.bounds[chosen])
        size = int((bounds[:, STOP] - bounds[:, START]).sum())
        return Blocks(self.records, self.layout, bounds, size, self.in_class_order)

    def sizes(self) -> np.ndarray:
        """The number of records in each block."""
        return self.bounds[:, STOP] - self.bounds[:, START]

    def rows(self) -> np.ndarray:
        """The records' row numbers, block by block."""
        return record.rows_of(self.compact().heads)

    def commonest_counts(self, fields: Fields) -> np.ndarray:
        """For each field, the number of records that have its commonest code."""
        records = self.compact().records
        return np.array([np.bincount(record.codes_of(records, self.layout, at)).max() for at in fields])

    def class_counts(self) -> ClassCounts:
        return ClassCounts.of(self.heads, self.bounds, self.size)

    def loss(self, measure: int) -> Fraction:
        def loss_of(bounds: np.ndarray, _: int) -> Fraction:
            return ClassCounts.of(self.heads, bounds, self.size).loss(measure)

        if not self.size:
            return Fraction()
        return sum(run(loss_of, self._pieces(task_count(self.size * _SPLIT_COST))), Fraction())

    def class_weights(self, class_count: int) -> np.ndarray:
        if not self.size:
            return np.zeros(class_count, np.int64)
        counts = self.class_counts()
        return np.bincount(counts.classes, counts.weights, class_count).astype(np.int64)

    def label_weights(self, labelling: Labelling) -> np.ndarray:
        return labelling.weights(self.class_counts())


def _end_to_end(sizes: np.ndarray) -> np.ndarray:
    """The bounds of blocks of these sizes that have no gaps between them."""
    ends = sizes.cumsum()
    return np.column_stack([ends - sizes, ends])
