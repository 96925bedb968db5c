"""What the search predicts: for each row, shares of some *outputs* that add up to 1.

A class is a whole share of its own output. A measurement is scaled to lie between 0 and 1, and is that share
of the second of two outputs. The squared error of the shares is then Brier's loss or the usual one, and a
single search serves both.
"""

from dataclasses import dataclass

import numpy as np

from roughcut.table.measurement import Measurement

MOST_CLASSES = 64
_FARTHEST = (
    5.0  # Standard deviations. Squared errors would otherwise be those of a skewed target's few largest.
)
_FULL_SHARE = 1 << 20


@dataclass(frozen=True)
class Outcomes:
    """The first three arrays have an entry for each class, or level, that the records hold."""

    classes: np.ndarray  # The class that it has in tests of chance.
    outputs: np.ndarray  # The output that it gives a share to. The rest goes to output 0.
    shares: np.ndarray  # Whole numbers, out of `full_share`.
    full_share: int
    factors: np.ndarray  # By output: how much a row of that class counts. The largest is 1.

    @property
    def class_count(self) -> int:
        return int(self.classes.max()) + 1

    @property
    def is_measurement(self) -> bool:
        return self.full_share > 1

    def squares(self, weights: np.ndarray) -> float:
        """The sum of the squares of all rows' shares, given the weight of each class or level."""
        shares = self.shares / self.full_share
        return float(weights @ (shares**2 + (1 - shares) ** 2))


def of_classes(weights: np.ndarray, factors: np.ndarray) -> Outcomes:
    """Too many classes are dealt into groups. What tells classes apart tells random groups of them apart."""
    count = len(weights)
    groups = np.arange(count) if count <= MOST_CLASSES else np.random.RandomState(0).permutation(count)
    groups %= MOST_CLASSES
    # A class that has no rows, as a bin of `target_cuts` may, is no output.
    present = np.flatnonzero(np.bincount(groups, weights))
    groups = np.searchsorted(present, groups).clip(max=len(present) - 1)
    by_group = np.bincount(groups, weights * factors) / np.bincount(groups, weights)
    return Outcomes(groups, groups, np.ones(count, np.int64), 1, by_group / by_group.max())


def of_measurement(measurement: Measurement) -> Outcomes:
    values, weights = measurement.values, measurement.levels.weights
    values = values / max(abs(values).max(), 1e-300)  # So that tiny values have squares.
    # Of a target that is nearly always one value, the others must not all become the same.
    lowest, highest = np.quantile(values, [0.25, 0.75])
    for _ in range(20):
        mean = np.average(values, weights=weights)
        reach = _FARTHEST * np.sqrt(np.average((values - mean) ** 2, weights=weights))
        values = values.clip(min(mean - reach, lowest), max(mean + reach, highest))
    shares = np.rint((values - values[0]) / (np.ptp(values) or 1) * _FULL_SHARE).astype(np.int64)
    return Outcomes(measurement.ranges, np.ones(len(values), np.int64), shares, _FULL_SHARE, np.ones(2))
