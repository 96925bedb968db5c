"""A target that is a measurement.

Records hold a class and no number, so a measurement is held as about a thousand narrow *levels*, each with a
value. Everything that works on classes (cuts, tests of chance, rules) sees five broad ranges of them.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from roughcut.engine import records as record
from roughcut.engine.protocol import BlocksLike
from roughcut.errors import RoughcutError
from roughcut.frames.column import Column
from roughcut.frames.types import RowValues
from roughcut.scales.ladders import CutLadder
from roughcut.scales.rounding import cut_between
from roughcut.table.encoded_table import EncodedTable
from roughcut.table.target import even_gaps, usable_rows

RANGES = 5
_EVEN_RANKS, _MOST_EXACT = 500, 1024
_WILD_SHARE, _WILD_ROWS = 0.01, 3  # At each end, at most the larger of these can be wild.
_WILD_GAP = 4
_LARGEST = 1e150  # Squared errors must be finite.


@dataclass(frozen=True)
class Runs:
    """A column's numbers in ascending order, as runs that share no value."""

    lowest: np.ndarray
    highest: np.ndarray
    weights: np.ndarray
    unit: float = 1  # The weight of one row.


def runs_of(column: Column, sample_weight: RowValues | None) -> Runs | None:
    """A run for each value of the rows that count; None if there are no numbers."""
    if column.kind != "number":
        return None
    used, weights, unit = usable_rows(column, sample_weight)
    numbers = column.data if used is None else column.data[used]
    if sample_weight is None:
        values, totals = np.unique(numbers, return_counts=True)
    else:
        values, places = np.unique(numbers, return_inverse=True)
        totals = np.bincount(places, weights).astype(np.int64)
    return Runs(values, values, totals, unit) if len(values) else None


def level_ranks(total: int, unit: float) -> list[int]:
    """Ranks of weight, from 0: evenly spaced, and ever closer toward the ends, where values lie far apart."""
    step = max(total / _EVEN_RANKS, unit)
    from_end = np.geomspace(unit, 4 * step, 40).astype(np.int64).clip(1, total) - 1
    even = np.arange(1, _EVEN_RANKS) * total // _EVEN_RANKS
    return np.unique(np.concatenate([from_end, even, total - 1 - from_end])).tolist()


@dataclass(frozen=True)
class Measurement:
    levels: Runs

    @classmethod
    def of(cls, name: str, runs: Runs) -> "Measurement":
        """In `runs`, the value at each of `level_ranks` must be a run by itself, as it is a level."""
        if max(-float(runs.lowest[0]), float(runs.highest[-1])) > _LARGEST:
            raise RoughcutError(f"The target {name!r} has values that are infinite, or beyond ±{_LARGEST:g}.")
        if len(runs.weights) <= _MOST_EXACT and np.array_equal(runs.lowest, runs.highest):
            return cls(runs)
        ends = runs.weights.cumsum()
        ranked = np.searchsorted(ends, level_ranks(int(ends[-1]), runs.unit), side="right")
        edges = np.unique([0, *ranked, *(ranked + 1), len(ends)])
        starts, lasts = edges[:-1], edges[1:] - 1
        weights = np.add.reduceat(runs.weights, starts)
        return cls(Runs(runs.lowest[starts], runs.highest[lasts], weights, runs.unit))

    @property
    def ladder(self) -> CutLadder:
        """Its codes are the levels."""
        cuts = self.levels.lowest[1:].tolist()
        return CutLadder("number", cuts, [1] * len(cuts), missing=False)

    @cached_property
    def _range_gaps(self) -> list[int]:
        ends = self.levels.weights.cumsum()
        return even_gaps(ends[:-1], int(ends[-1]), RANGES)

    @property
    def range_cuts(self) -> list[int | float]:
        lowest, highest = self.levels.lowest.tolist(), self.levels.highest.tolist()
        return [cut_between("number", highest[gap], lowest[gap + 1]) for gap in self._range_gaps]

    @property
    def ranges(self) -> np.ndarray:
        """Each level's range."""
        return np.searchsorted(self._range_gaps, np.arange(len(self.levels.weights)))

    @cached_property
    def _middles(self) -> np.ndarray:
        lowest = self.levels.lowest.astype(np.float64)
        return lowest + (self.levels.highest / 2 - lowest / 2)

    @cached_property
    def values(self) -> np.ndarray:
        """Each level's value. A wild one counts as the nearest that is not."""
        middles, rows = self._middles, self.levels.weights / self.levels.unit
        return middles.clip(-_last_tame(-middles[::-1], rows[::-1]), _last_tame(middles, rows))

    @property
    def wild_rows(self) -> int:
        return round(self.levels.weights[self.values != self._middles].sum() / self.levels.unit)


def _last_tame(values: np.ndarray, rows: np.ndarray) -> float:
    """The last value before a gap, near the top, that is several times the span of the rows below it."""
    from_here = rows[::-1].cumsum()[::-1]
    few = min(max(_WILD_SHARE * from_here[0], _WILD_ROWS), from_here[0] / 10)
    spans = values[:-1] - values[np.searchsorted(rows.cumsum(), few, side="right")]
    before_wild = (from_here[1:] <= few) & (spans > 0) & (np.diff(values) > _WILD_GAP * spans)
    return float(values[before_wild.argmax() if before_wild.any() else -1])


@dataclass(frozen=True)
class Measured:
    """A table whose target is a measurement."""

    measurement: Measurement
    by_level: BlocksLike  # The table's records, with the level in place of the class.


def with_levels(table: EncodedTable, measurement: Measurement, values: Column | None) -> BlocksLike:
    """The records for `Measured`. `values` are the target's in all given rows, if they are in memory."""
    if values is None:
        assert table.encode_classes
        return table.encode_classes(measurement.ladder)
    used, whole = table.target.used, table.in_memory().table
    levels = measurement.ladder.encode(values if used is None else values.take(used), table.target.name)
    records = whole.heads.copy()
    record.restamp(records, levels, table.target.weights, levels)
    return whole.holding(records)
