"""The scores on a path. Each is added up over tiles of rows as whole numbers, and then read off."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from roughcut.selection.outcomes import Outcomes
from roughcut.selection.tally import Tile
from roughcut.selection.tally_kernels import PRECISION

_BUCKETS = 1 << 12
_LEEWAY = 2  # Times how far leaving a row out moved its prediction.


@dataclass(frozen=True)
class Metric:
    name: str
    measure: Callable[[np.ndarray, Tile], np.ndarray]  # From the blend and some rows to sums.
    read: Callable[
        [np.ndarray, float], tuple[float, float]
    ]  # From those and a row's weight to score and error.


def metric_for(outcomes: Outcomes) -> Metric:
    if outcomes.is_measurement:
        return Metric("R²", _squared_errors, _r_squared)
    if len(outcomes.factors) == 2:
        return Metric("AUC", _ranks, _area)
    return Metric("accuracy" if outcomes.factors.min() == 1 else "weighted accuracy", _hits, _accuracy)


def _blended(blend: np.ndarray, tile: Tile, left_out: bool = True) -> np.ndarray:
    """By output and row, less the baseline. A matrix product could round a row by where it lies."""
    opinions = zip(blend, tile.vectors(left_out), strict=False)
    return np.sum([weight * opinion for weight, opinion in opinions], axis=0)


def _weighted(values: list[np.ndarray], tile: Tile) -> np.ndarray:
    return np.rint(np.array(values) * PRECISION).astype(np.int64) @ tile.weights


def _squared_errors(blend: np.ndarray, tile: Tile) -> np.ndarray:
    actual = tile.actual[1] - tile.baseline[1]
    errors, with_none = ((actual - _blended(blend, tile)[1]) ** 2).clip(max=1), actual**2
    return _weighted([errors, with_none, errors**2, errors * with_none, with_none**2], tile)


def _r_squared(sums: np.ndarray, unit: float) -> tuple[float, float]:
    errors, with_none, *squares = sums / (PRECISION * unit)
    ratio = errors / with_none if with_none else 1.0
    variance = np.dot(squares, [1, -2 * ratio, ratio**2])  # Of a ratio of sums, by the delta method.
    return 1 - ratio, np.sqrt(max(variance, 0)) / (with_none or 1)


def _hits(blend: np.ndarray, tile: Tile) -> np.ndarray:
    predicted = (_blended(blend, tile) + tile.baseline[:, np.newaxis]).argmax(axis=0)
    right = predicted == tile.actual.argmax(axis=0)
    return _weighted([tile.factors * right, tile.factors, tile.factors**2], tile)


def _accuracy(sums: np.ndarray, unit: float) -> tuple[float, float]:
    right, rows, squares = sums / (PRECISION * unit)
    return right / rows, np.sqrt(right / rows * (1 - right / rows) * squares) / rows


def _ranks(blend: np.ndarray, tile: Tile) -> np.ndarray:
    """Weights by class and by bucket of the prediction: once for its low end, and once for its high end.

    Leaving a row out moves its prediction away from its own class. So two rows that new data would tie are
    always ranked the wrong way round. Each prediction is therefore a range, and two that overlap are a tie.
    """
    predicted = _blended(blend, tile)[1]
    leeway = _LEEWAY * abs(_blended(blend, tile, left_out=False)[1] - predicted)
    second_class, sums = _BUCKETS * (tile.actual[1] > 0), []
    for side in (-1, 1):
        lifts = (predicted + side * leeway) / max(tile.baseline.min(), 1e-6)
        # Buckets are narrowest near the baseline, where most rows lie if an event is rare.
        buckets = ((lifts / (1 + abs(lifts)) + 1) * (_BUCKETS // 2)).astype(np.int64)
        sums.append(np.bincount(second_class + buckets, tile.weights, 2 * _BUCKETS))
    return np.array(sums, np.int64).reshape(2, 2, _BUCKETS)


def _area(sums: np.ndarray, unit: float) -> tuple[float, float]:
    totals = sums[0].sum(axis=1)
    if not totals.all():
        return np.nan, np.nan
    (first_low, second_low), (first_high, second_high) = sums / totals[:, np.newaxis]
    right = second_low @ (first_high.cumsum() - first_high)
    wrong = first_low @ (second_high.cumsum() - second_high)
    first, second = (first_low + first_high) / 2, (second_low + second_high) / 2
    below, above = first.cumsum() - first / 2, 1 - second.cumsum() + second / 2
    variances = np.array([first @ (above - first @ above) ** 2, second @ (below - second @ below) ** 2])
    return (1 + right - wrong) / 2, np.sqrt(variances @ (unit / totals))  # The error is DeLong's.
