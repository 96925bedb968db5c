"""Learn ladders for many columns at a time, and encode the columns on them."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from roughcut.frames.column import Column, python_values
from roughcut.parallel import spans
from roughcut.scales import small_numbers
from roughcut.scales.cutting import Cuts, Cutter
from roughcut.scales.encoded import Encoded, LazyCuts, Scaled, encode_values, encode_with, scaled_values
from roughcut.scales.ladders import CutLadder, GroupLadder, ordered_ladder
from roughcut.scales.ranking import encode_numbers
from roughcut.scales.rounding import cut_between
from roughcut.scales.sorting import sort_rows

_UNWEIGHTED = np.empty(0, np.int64)
# A column is counted with a counter for each byte and class. Sorting one row costs as much as this many.
_COUNTERS_A_ROW = 8
_FEW_COUNTERS = 1 << 10
_COUNTERS_A_BATCH = 1 << 19


@dataclass(frozen=True)
class Learned:
    """The cuts of several columns, as the values on either side of each."""

    kind: Literal["number", "date"]
    lower: np.ndarray
    upper: np.ndarray
    depths: np.ndarray
    ends: np.ndarray  # Where each column's cuts end in those three.
    least: np.ndarray  # Each column's least finite value.
    missing: np.ndarray

    @classmethod
    def of(
        cls,
        kind: Literal["number", "date"],
        values: np.ndarray,
        ranges: np.ndarray,
        cuts: Cuts,
        missing: np.ndarray,
    ) -> "Learned":
        at = np.flatnonzero(cuts.depths > 0)
        least = values.take(ranges[:, 0], mode="clip")
        return cls(
            kind, values[at - 1], values[at], cuts.depths[at], (cuts.bins - 1).cumsum(), least, missing
        )

    def _cuts_of(self, column: int) -> slice:
        return slice(self.ends[column - 1] if column else 0, self.ends[column])

    def ladder(self, column: int) -> CutLadder:
        span = self._cuts_of(column)
        cuts = list(
            map(partial(cut_between, self.kind), self.lower[span].tolist(), self.upper[span].tolist())
        )
        return CutLadder(self.kind, cuts, self.depths[span].tolist(), bool(self.missing[column]))

    def outline(self, column: int) -> LazyCuts:
        depths = self.depths[self._cuts_of(column)]
        return LazyCuts(self.kind, bool(self.missing[column]), depths, partial(self.ladder, column))

    def by_code(self, column: int) -> Column:
        """For a column with one value in each bin: those values, and then a missing one."""
        least = self.least[column : column + 1]
        values = np.concatenate([least, self.upper[self._cuts_of(column)], least])
        if values.dtype.kind == "f":
            values[-1] = np.nan
            return Column(self.kind, values)
        return Column(self.kind, values, np.arange(len(values)) == len(values) - 1)


def _scaled(learned: Learned, binned: np.ndarray, originals: np.ndarray | None, column: int) -> Scaled:
    if originals is None or not binned[column]:
        return Scaled(learned.outline(column), by_code=learned.by_code(column))
    values = originals[:, column]
    values = values.astype(np.float64, copy=False) if values.dtype.kind == "f" else values
    return Scaled(learned.outline(column), pieces=(Column(learned.kind, values),))


def _scaled_bytes(used: np.ndarray, offsets: np.ndarray, column: int) -> Scaled:
    values = python_values("number", np.flatnonzero(used[column]) + offsets[column])
    return scaled_values(GroupLadder.of("number", values, missing=False))


def _scaled_with_gaps(learned: Learned, whole: Column | None, _: int) -> Scaled:
    if whole is None:
        return Scaled(learned.outline(0), by_code=learned.by_code(0))
    return Scaled(learned.outline(0), pieces=(whole,))


@dataclass(frozen=True)
class Learner:
    classes: np.ndarray
    weights: np.ndarray
    weighted: bool
    cutter: Cutter
    cut_numbers: bool  # False under scales="none".
    copy: bool  # Whether values that are kept for later must be safe from their owner.

    @property
    def _tallied_classes(self) -> int:
        return self.cutter.class_count if self.cut_numbers else 1

    @property
    def widest(self) -> int:
        """The most whole numbers that a column may span, if counting it is to be cheaper than sorting it."""
        counters = max(_COUNTERS_A_ROW * len(self.classes), _FEW_COUNTERS)
        return min(counters // self._tallied_classes, 256)

    def small(self, matrix: np.ndarray) -> list[Encoded] | None:
        """Columns of small whole numbers, in batches from left to right; None if some column is not."""
        narrowed = small_numbers.as_bytes(matrix, self.widest)
        if narrowed is None:
            return None
        cells, offsets, width = narrowed
        counters = len(offsets) * width * self._tallied_classes
        return [
            self._counted(matrix[:, a:b], cells[:, a:b], offsets[a:b], width)
            for a, b in spans(len(offsets), -(-counters // _COUNTERS_A_BATCH))
        ]

    def _counted(self, matrix: np.ndarray, cells: np.ndarray, offsets: np.ndarray, width: int) -> Encoded:
        class_count, columns = self._tallied_classes, len(offsets)
        if self.cut_numbers:
            counts = small_numbers.tally(cells, width, self.classes, class_count, self.weights).reshape(-1)
        else:
            counts = small_numbers.occurring(cells, width).reshape(-1)
        entries = np.flatnonzero(counts > 0)
        slots = entries // class_count
        # The code of each *slot*, one byte of one column.
        tables: np.ndarray = np.zeros(columns * width, np.uint8)
        if self.cut_numbers:
            ends = np.searchsorted(slots, np.arange(columns + 1) * width)
            ranges = np.column_stack([ends[:-1], ends[1:]])
            classes = (entries - slots * class_count).astype(np.int32)
            cuts = self.cutter.cut(_changes(slots), classes, counts[entries], ranges)
            values = slots + np.repeat(offsets - np.arange(columns) * width, ends[1:] - ends[:-1])
            learned = Learned.of("number", values, ranges, cuts, np.zeros(columns, bool))
            tables[slots], sizes, heights, binned = (
                cuts.codes,
                cuts.bins,
                cuts.heights,
                cuts.bins < cuts.values,
            )
            scaled = partial(_scaled, learned, binned, self._kept(matrix, binned))
        else:
            tables[slots] = 1
            used = tables.reshape(columns, width)
            tables, sizes = used.cumsum(axis=1, dtype=np.uint8) - used, used.sum(axis=1, dtype=np.int64)
            heights, binned = np.ones(columns, np.int64), np.zeros(columns, bool)
            scaled = partial(_scaled_bytes, used, offsets)
        tables = tables.reshape(columns, width)
        # Bytes that count from 0 with no gap are their own codes.
        if binned.any() or not _all_low(slots, sizes, width):
            cells = small_numbers.translate(cells, tables)
        known = np.full((columns, width), -1, np.int16)
        known.reshape(-1)[slots] = tables.reshape(-1)[slots]
        known[binned] = -1
        return Encoded(cells, sizes, heights, binned, small_numbers.ByteColumns(scaled, offsets, known))

    def sorted(self, matrix: np.ndarray, original: np.ndarray) -> Encoded:
        """Columns of any numbers, with NaN for missing. `matrix` may be a copy that is quicker to read."""
        if not self.cut_numbers:
            return encode_numbers(matrix)
        codes, learned, cuts, binned = self._cut_sorted("number", matrix, self.classes, self.weights)
        scaled = partial(_scaled, learned, binned, self._kept(original, binned))
        return Encoded(codes.T, cuts.bins + learned.missing, cuts.heights, binned, scaled)

    def column(self, column: Column, name: str) -> Encoded:
        """Any one column."""
        missing = column.missing()
        if not self.cut_numbers or (column.kind == "text" and not column.ordered) or missing.all():
            return encode_values(column)
        if column.data.dtype.kind == "f":
            return self.sorted(*[column.data[:, np.newaxis]] * 2)
        rows = np.flatnonzero(~missing) if missing.any() else slice(None)
        kind: Literal["number", "date"] = "date" if column.kind == "date" else "number"
        present, learned, cuts, binned = self._cut_sorted(
            kind, column.data[rows, np.newaxis], self.classes[rows], self.weights[rows]
        )
        learned = replace(learned, missing=np.array([missing.any()]))
        if column.kind == "text":
            encoded = encode_with(ordered_ladder(column.categories, learned.ladder(0)), column, name)
            assert encoded is not None
            return encoded
        codes = np.full(len(column), cuts.bins[0], np.int32)
        codes[rows] = present[0]
        whole = column.take(np.arange(len(column))) if binned[0] else None
        size = int(cuts.bins[0] + learned.missing[0])
        return Encoded.one(
            codes, size, cuts.heights[0], binned[0], partial(_scaled_with_gaps, learned, whole)
        )

    def _cut_sorted(
        self, kind: Literal["number", "date"], matrix: np.ndarray, classes: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, Learned, Cuts, np.ndarray]:
        rows, columns = matrix.shape
        order, values = sort_rows(matrix.T)
        starts = np.arange(columns) * rows
        ranges = np.column_stack([starts, starts + rows])
        known = np.full(columns, rows)
        # Infinities and NaN lie at the ends. They take no part in the cuts, and get their codes afterwards.
        odd = np.flatnonzero(~np.isfinite(values[:, [0, -1]]).all(axis=1)).tolist()
        for column in odd:
            ranges[column, 0] += np.searchsorted(values[column], -np.inf, "right")
            ranges[column, 1] += np.searchsorted(values[column], np.inf) - rows
            known[column] = np.searchsorted(values[column], np.inf, "right")
        flat, order_flat = values.reshape(-1), order.reshape(-1)
        entry_weights = weights.take(order_flat) if self.weighted else _UNWEIGHTED
        cuts = self.cutter.cut(_changes(flat), classes.take(order_flat), entry_weights, ranges)
        in_order = cuts.codes.reshape(columns, rows)
        for column in odd:
            in_order[column, ranges[column, 1] - starts[column] :] = cuts.bins[column] - 1
            in_order[column, known[column] :] = cuts.bins[column]
        codes = np.empty((columns, rows), np.uint8 if self.cutter.bins < 256 else np.int32)
        order += starts[:, np.newaxis]
        codes.reshape(-1)[order_flat] = cuts.codes.astype(codes.dtype, copy=False)
        binned = (cuts.bins < cuts.values) | (ranges[:, 1] - ranges[:, 0] < known)
        return codes, Learned.of(kind, flat, ranges, cuts, known < rows), cuts, binned

    def _kept(self, matrix: np.ndarray, binned: np.ndarray) -> np.ndarray | None:
        if not binned.any():
            return None
        return matrix.copy("K") if self.copy else matrix


def _changes(ascending: np.ndarray) -> np.ndarray:
    changes = np.ones(len(ascending), bool)
    np.not_equal(ascending[1:], ascending[:-1], out=changes[1:])
    return changes


def _all_low(slots: np.ndarray, sizes: np.ndarray, width: int) -> bool:
    """Whether each column's highest byte is below its number of codes."""
    firsts = np.arange(len(sizes)) * width
    return bool((slots[np.searchsorted(slots, firsts + width) - 1] - firsts < sizes).all())
