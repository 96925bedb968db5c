"""The scores on a path. Each is added up over tiles of rows as whole numbers, and then read off."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from roughcut.selection.outcomes import Outcomes
from roughcut.selection.tally import OPINIONS, Tile
from roughcut.selection.tally_kernels import PRECISION

_BUCKETS = 1 << 12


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


def _blended(blend: np.ndarray, tile: Tile) -> np.ndarray:
    """By output and row, less the baseline. A matrix product could round a row by where it lies."""
    return np.sum([weight * opinion for weight, opinion in zip(blend, tile.vectors, strict=False)], axis=0)


def _weighted(values: list[np.ndarray], tile: Tile) -> np.ndarray:
    return np.rint(np.array(values) * PRECISION).astype(np.int64) @ tile.weights


def _squared_errors(blend: np.ndarray, tile: Tile) -> np.ndarray:
    actual = tile.vectors[OPINIONS, 1]
    errors, with_none = ((actual - _blended(blend, tile)[1]) ** 2).clip(max=1), actual**2
    return _weighted([errors, with_none, errors**2, errors * with_none, with_none**2], tile)


def _r_squared(sums: np.ndarray, unit: float) -> tuple[float, float]:
    errors, with_none, *squares = sums / (PRECISION * unit)
    ratio = errors / with_none if with_none else 1.0
    variance = np.dot(squares, [1, -2 * ratio, ratio**2])  # Of a ratio of sums, by the delta method.
    return 1 - ratio, np.sqrt(max(variance, 0)) / (with_none or 1)


def _hits(blend: np.ndarray, tile: Tile) -> np.ndarray:
    predicted = (_blended(blend, tile) + tile.baseline[:, np.newaxis]).argmax(axis=0)
    right = predicted == (tile.vectors[OPINIONS] + tile.baseline[:, np.newaxis]).argmax(axis=0)
    return _weighted([tile.factors * right, tile.factors, tile.factors**2], tile)


def _accuracy(sums: np.ndarray, unit: float) -> tuple[float, float]:
    right, rows, squares = sums / (PRECISION * unit)
    return right / rows, np.sqrt(right / rows * (1 - right / rows) * squares) / rows


def _ranks(blend: np.ndarray, tile: Tile) -> np.ndarray:
    """By class: weights by bucket of the prediction; and by a hash of the bins, weights and their buckets."""
    lifts = _blended(blend, tile)[1] / max(tile.baseline.min(), 1e-6)
    # Buckets are narrowest near the baseline, where most rows lie if an event is rare.
    buckets = ((lifts / (1 + abs(lifts)) + 1) * (_BUCKETS // 2)).astype(np.int64)
    cells = np.zeros(len(buckets), np.uint64)
    for bins in tile.bins:
        cells = (cells + bins + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    cells = (cells >> np.uint64(64 - _BUCKETS.bit_length() + 1)).astype(np.int64)
    second = _BUCKETS * (tile.vectors[OPINIONS, 1] + tile.baseline[1] > 0.5)
    counted = (buckets, tile.weights), (cells, tile.weights), (cells, tile.weights * buckets)
    sums = [np.bincount(second + slots, weights, 2 * _BUCKETS) for slots, weights in counted]
    return np.array(sums, np.int64).reshape(3, 2, _BUCKETS)


def _area(sums: np.ndarray, unit: float) -> tuple[float, float]:
    by_bucket, by_cell, bucket_sums = sums.astype(np.float64)
    totals = by_bucket.sum(axis=1)
    if not totals.all():
        return np.nan, np.nan
    first, second = by_bucket / totals[:, np.newaxis]
    below, above = first.cumsum() - first / 2, 1 - second.cumsum() + second / 2
    area = second @ below
    variances = np.array([first @ (above - area) ** 2, second @ (below - area) ** 2])  # DeLong's.
    # Leaving a row out moves its prediction away from its own class. So two rows with the same bins are
    # ranked the wrong way round, where new rows would tie.
    means = bucket_sums / by_cell.clip(1)
    ties = by_cell.prod(axis=0) @ (means[1] < means[0]).astype(np.float64) / totals.prod()
    return min(area + ties / 2, 1), np.sqrt(variances @ (unit / totals))
