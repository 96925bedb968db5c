"""A cut lies on the roundest number that it can slide to, so that a policy's 40,000 comes back as such."""

import math
import sys
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from roughcut.frames.column import plain_value
from roughcut.scales.ladders import just_above
from roughcut.scales.rounding import round_cut, round_moment

Number = int | float


@dataclass(frozen=True)
class Ruler:
    """The places where one column may be cut."""

    kind: str
    marks: Sequence[Number]  # Ascending: the value of each code.
    between: bool  # Whether a cut may lie between two marks, and not only on one.
    whole: bool  # Whether all the column's values are whole numbers.
    old: Sequence[Number]  # Ascending: cuts that are preferred to any other.

    def cut(self, low: int, high: int) -> Number:
        """The best cut above the mark `low` that is not above the mark `high`."""
        lower, upper = self.marks[low], self.marks[high]
        if (first := bisect_right(self.old, lower)) < len(self.old) and self.old[first] <= upper:
            return self.old[first]
        if not self.between:
            return plain_value(self.marks[(low + high + 1) // 2])  # type: ignore[return-value]
        if self.kind == "date":
            return round_moment(int(lower), int(upper))
        if self.whole and upper - lower == 1 and (lower % 10 or not lower):
            return upper
        cut = round_cut(*_finite(lower, upper))
        if math.isfinite(lower) and _roundness(lower) > _roundness(cut):
            # The rule is "≤ lower", with rows on the line. A bin includes its lower end.
            return just_above("number", lower)
        return cut

    def slid(self, cuts: np.ndarray, lows: np.ndarray, highs: np.ndarray) -> tuple[list[int], list[Number]]:
        """Move each cut in turn within the intervals that only it lies in, and drop one that has none.

        A cut lies in an interval if low < cut ≤ high, all three being codes, and `highs` ascend. Returns
        the new cuts as codes and as values.
        """
        codes: list[int] = []
        values: list[Number] = []
        ends = highs.searchsorted(np.append(cuts[1:], len(self.marks))).tolist()
        intervals, start = list(zip(lows.tolist(), highs.tolist(), strict=True)), 0
        for end in ends if len(cuts) else ():
            # Those that reach the next cut are left to it.
            alone = [(low, high) for low, high in intervals[start:end] if not codes or low >= codes[-1]]
            start = end
            if alone:
                low, high = max(alone)[0], alone[0][1]
                values.append(self.cut(low, high))
                codes.append(bisect_left(self.marks, values[-1], low, high))
        return codes, values


def is_just_above(cut: Number) -> bool:
    """Whether the number just below is so much shorter that the cut is better written as `≤` that."""
    return isinstance(cut, float) and len(repr(math.nextafter(cut, -math.inf))) + 3 <= len(repr(cut))


def _finite(lower: Number, upper: Number) -> tuple[Number, Number]:
    """An interval within this one that is not much longer than its finite end is large."""
    most = sys.float_info.max
    if lower == -math.inf:
        return (-1, 0) if upper == most else (max(upper - max(abs(upper), 1), -most), upper)
    return lower, min(lower + max(abs(lower), 1), most) if upper == most else upper


def _roundness(number: Number) -> float:
    """The power of ten of its last digit that is not zero."""
    return Decimal(repr(number)).normalize().as_tuple().exponent if number else math.inf  # type: ignore[return-value]
