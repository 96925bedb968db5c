"""Which columns say more about the target than the best of so many would by chance."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from roughcut.selection.additive import Residuals
from roughcut.selection.chance import cut_surprise, deviances, surprise
from roughcut.selection.ferns import Ferns
from roughcut.selection.sample import Context, Sample

# The share of false finds that is allowed: of the first, and at most. It grows with the number of finds,
# since chance seldom gives many at once.
_FIRST_RISK, _MOST_RISK, _RISK_GROWTH = 0.02, 0.1, 0.4
_TESTS = 2  # The three tests of a column overlap, and are as lucky as about two independent ones.
_COUNTS_A_BATCH = 1 << 16  # Fisher's test makes a dozen arrays of that size.
_MOST_CONTEXTS, _CELLS_A_STEP, _MIXING = 3, 1 << 19, 4


@dataclass(frozen=True)
class Promises:
    """What each column seems to add to the chosen ones."""

    in_cells: np.ndarray  # Its surprise with those held about fixed.
    additive: np.ndarray  # What it would take off the additive model's χ².
    striking: np.ndarray  # Whether it beats chance given those.


class Screen:
    def __init__(self, sample: Sample, ferns: Ferns) -> None:
        self._sample, self._ferns = sample, ferns
        self._handicaps = np.array([bins.handicap for bins in sample.bins])
        self._piled = np.array([bins.piled > 0 for bins in sample.bins], bool)
        self._luck_of_piles = np.array([bins.piled * sample.freedom for bins in sample.bins])  # As a χ².
        self._view_handicaps = np.log([len(bins.views) for bins in sample.bins])
        self.alone = self.best_view(np.arange(len(sample.bins)), sample.class_counts[:, np.newaxis])
        self.alone[self._piled] = [bins.evidence for bins in sample.bins if bins.piled]
        self.related = np.zeros(len(sample.bins), bool)  # Which columns have beaten chance, at any step.
        # Each column's highest surprise so far, after its handicaps.
        batches = np.array_split(sample.class_counts, sample.class_counts.size // _COUNTS_A_BATCH + 1)
        self.strongest = np.maximum(
            self.alone - self._handicaps, np.concatenate([*map(cut_surprise, batches)])
        )
        self.strongest = np.where(self._piled, self.alone, self.strongest - math.log(_TESTS))

    def promises(self, chosen: Sequence[int], residuals: Residuals) -> Promises:
        """Test every column given the chosen ones, and add those that pass to `related`."""
        sample, in_cells = self._sample, self.alone.copy()
        columns = np.setdiff1d(sample.candidates, chosen)
        if chosen and len(columns):
            count = int(np.clip(_CELLS_A_STEP // (sample.rows * len(columns)), 1, _MOST_CONTEXTS))
            contexts = self._ferns.contexts(chosen, count, int(sample.sizes[columns].max()), _MIXING)
            in_cells[columns] = np.mean([self._surprises(context, columns) for context in contexts], axis=0)
        over_bins, along_trend = _residual_deviances(residuals)
        bin_freedom, trend_freedom = (sample.sizes - 1.0) * sample.freedom, np.array(float(sample.freedom))
        by_bins = np.maximum(in_cells, surprise(over_bins, bin_freedom) if chosen else 0) - self._handicaps
        surprises = np.maximum(by_bins, surprise(along_trend, trend_freedom)) - math.log(_TESTS)
        self.strongest = np.where(self._piled, self.alone, np.maximum(self.strongest, surprises))
        bar = _bar(self.strongest[sample.candidates])
        self.related |= self.strongest >= bar
        additive = np.maximum(over_bins - bin_freedom, along_trend - trend_freedom)
        return Promises(in_cells - self._luck_of_piles / 2, additive - self._luck_of_piles, surprises >= bar)

    def best_view(self, columns: np.ndarray, counts: np.ndarray, most: int | None = None) -> np.ndarray:
        """Each column's surprise in the best of its first `most` views. `counts` are as for `deviances`."""
        views = np.ascontiguousarray(self._sample.views[columns, :most, : counts.shape[2]])
        return surprise(*deviances(counts, views)).max(axis=1) - self._view_handicaps[columns]

    def _surprises(self, context: Context, columns: np.ndarray) -> np.ndarray:
        batches = self._sample.cell_weights(context, columns)
        return np.concatenate(
            [self.best_view(batch, self._sample.as_rows(weights)) for batch, weights in batches]
        )


def _residual_deviances(residuals: Residuals) -> tuple[np.ndarray, np.ndarray]:
    """Each column's χ² over all its bins, and along its trend. The trend is what finds weak effects."""
    sample = residuals.sample
    prior = sample.prior.clip(1e-12)
    dispersion = residuals.variance * sample.freedom / max(1 - prior @ prior, 1e-12)
    # As a deviance, since Pearson's form would make much of one rare event in a small bin.
    expected = (sample.bin_rows[..., np.newaxis] * prior).clip(1e-12)
    seen = (expected + residuals.sums).clip(1e-300)
    over_bins = 2 * (seen * np.log(seen / expected) - seen + expected).sum(axis=(1, 2))
    slopes = np.einsum("cb,cbo->co", residuals.trends, residuals.sums)
    along_trend = (slopes**2 / prior).sum(axis=1) / (sample.bin_rows * residuals.trends**2).sum(axis=1).clip(
        1e-12
    )
    explained = np.minimum(along_trend, over_bins) / residuals.trend_left / dispersion / sample.rows
    # Bartlett's form. The plain χ² cannot exceed the number of rows, so on few rows it is never surprising.
    along_trend = -max(sample.rows - 2 - sample.freedom / 2, 0) * np.log1p(-explained.clip(max=0.99))
    return over_bins / dispersion, along_trend


def _bar(surprises: np.ndarray) -> float:
    """Benjamini and Hochberg's rule: the more columns are related, the less the next has to show."""
    finds = np.arange(1, len(surprises) + 1)
    bars = np.log(len(surprises) / (finds * (_FIRST_RISK * finds**_RISK_GROWTH).clip(max=_MOST_RISK)))
    return float(bars[np.sort(surprises)[::-1] > bars].min(initial=np.inf))
