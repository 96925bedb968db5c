"""A column's summary: how many rows have each value and class. The summaries of several parts merge."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from roughcut.errors import RoughcutError
from roughcut.frames.column import Column, Kind, are_whole, stacked
from roughcut.scales import small_numbers

MOST_COUNTS = 1 << 14  # A column with more stays on the workers.
_SAMPLE = 64


@dataclass(frozen=True)
class ValueCounts:
    """A short table that stands for the column: each value and class once, with its number of rows."""

    values: Column
    classes: np.ndarray
    weights: np.ndarray

    def take(self, rows: np.ndarray) -> "ValueCounts":
        return ValueCounts(self.values.take(rows), self.classes[rows], self.weights[rows])

    @property
    def present(self) -> int:
        return int(self.weights[~self.values.missing()].sum())


@dataclass(frozen=True)
class Long:
    """What is known of a column with too many values to count in one place."""

    kind: Kind
    present: int
    missing: bool  # In a row that has a target.
    whole: bool = False
    sample: np.ndarray | None = None  # Of its finite numbers, ascending, with the least and the greatest.


Summary = ValueCounts | Long


def counted(column: Column, classes: np.ndarray, class_count: int, weights: np.ndarray) -> ValueCounts:
    """`class_count` includes the class of rows with no target."""
    plain = column.kind == "number" and column.gaps is None and len(column) and 256 * class_count <= 1 << 20
    if plain and (small := small_numbers.as_bytes(column.data[:, np.newaxis])):
        counts = small_numbers.tally(small[0], small[2], classes, class_count, weights)[0]
        cells, codes = np.nonzero(counts)
        values = (cells + small[1][0]).astype(np.float64 if column.data.dtype.kind == "f" else np.int64)
        return ValueCounts(Column("number", values), codes.astype(np.int32), counts[cells, codes])
    keys = (column.distinct()[1].astype(np.int64) + 1) * class_count + classes
    _, examples, kinds = np.unique(keys, return_index=True, return_inverse=True)
    return ValueCounts(column.take(examples), classes[examples], np.bincount(kinds, weights).astype(np.int64))


def summary_of(rows: ValueCounts, class_count: int, may_be_long: bool) -> Summary:
    head = rows.values.data[: 2 * MOST_COUNTS]
    if may_be_long and head.itemsize > 1 and len(np.unique(head)) > MOST_COUNTS:
        return _long(rows, class_count)
    return merged([counted(rows.values, rows.classes, class_count, rows.weights)], class_count, may_be_long)


def _long(summary: Summary, class_count: int) -> Long:
    if isinstance(summary, Long):
        return summary
    missing = summary.values.missing()
    known = Long(
        summary.values.kind, summary.present, bool((summary.classes[missing] < class_count - 1).any())
    )
    if known.kind == "text":
        return known
    numbers = summary.values.data[~missing]
    return replace(known, whole=are_whole(numbers), sample=_thinned(numbers[np.isfinite(numbers)], _SAMPLE))


def _thinned(numbers: np.ndarray, count: int) -> np.ndarray:
    if len(numbers) > count:
        picked = numbers[np.random.default_rng(0).integers(0, len(numbers), count)]
        numbers = np.append(picked, np.array([numbers.min(), numbers.max()]))
    return np.sort(numbers)


def merged(parts: Sequence[Summary], class_count: int, may_be_long: bool, name: str = "") -> Summary:
    kinds = {part.kind if isinstance(part, Long) else part.values.kind for part in parts if part.present}
    if len(kinds) > 1:
        raise RoughcutError(f"Column {name!r} holds {' in some parts and '.join(sorted(kinds))} in others.")
    short = [part for part in parts if isinstance(part, ValueCounts)]
    if len(short) == len(parts):
        whole = short[0]
        if len(short) > 1:
            classes = np.concatenate([part.classes for part in short])
            weights = np.concatenate([part.weights for part in short])
            whole = counted(joined([part.values for part in short]), classes, class_count, weights)
        return _long(whole, class_count) if may_be_long and len(whole.values) > MOST_COUNTS else whole
    longs = [_long(part, class_count) for part in parts]
    samples = [part.sample for part in longs if part.present and part.sample is not None]
    return Long(
        kinds.pop(),
        sum(part.present for part in longs),
        any(part.missing for part in longs),
        all(part.whole for part in longs if part.present),
        np.sort(np.concatenate(samples)) if samples else None,
    )


def joined(columns: Sequence[Column]) -> Column:
    """The columns end to end. One with no values at all takes the others' kind."""
    filled = [column for column in columns if not column.missing().all()] or columns[:1]
    like = filled[0]
    ordered = like.kind == "text" and like.ordered
    if ordered:  # Parts may each list only some categories. If their orders disagree, there is none.
        like = max(filled, key=lambda column: len(column.categories))
        ordered = all(
            column.ordered and _in_same_order(column.categories, like.categories) for column in filled
        )
    whole = like.take(np.empty(0, np.int64))
    for column in columns:
        whole = stacked(whole, _all_missing(like, len(column)) if column.missing().all() else column)
    return replace(whole, ordered=ordered, loosely_cased=like.loosely_cased)


def _all_missing(like: Column, rows: int) -> Column:
    if like.kind == "text":
        return replace(like, data=np.full(rows, -1))
    if like.data.dtype.kind == "f":
        return replace(like, data=np.full(rows, np.nan))
    return replace(like, data=np.zeros(rows, like.data.dtype), gaps=np.ones(rows, bool))


def _in_same_order(some: Sequence[object], every: Sequence[object]) -> bool:
    rest = iter(every)
    return all(value in rest for value in some)
