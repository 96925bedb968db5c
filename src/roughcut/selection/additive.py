"""A model that sees weak effects: a smooth effect for each column, added up and fitted by least squares.

It sees no interaction, but it spends far fewer rows than ferns do. Counts of one column against another are
all that it needs, so a fit takes no iterations over the rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from roughcut.points.smoothing import normal_scores, sharp_or_smooth
from roughcut.selection.sample import Sample

_CONSTANT = -1


@dataclass(frozen=True)
class AdditiveFit:
    """Ridge regression of the shares on *features*: functions of one column's bin. The first is constant."""

    sample: Sample
    columns: tuple[int, ...]
    places: np.ndarray  # Each feature's place in `columns`.
    features: np.ndarray  # Features × bins.
    gram: np.ndarray  # Parts × features × features.
    moments: np.ndarray  # Parts × features × outputs.
    # A weak column can give the ferns more noise than news. They get the effects of these instead.
    beside_ferns: frozenset[int] = frozenset()

    @classmethod
    def empty(cls, sample: Sample) -> "AdditiveFit":
        totals = sample.part_totals[:, np.newaxis]
        constant = np.ones((1, sample.width))
        return cls(sample, (), np.array([_CONSTANT]), constant, totals.sum(axis=2, keepdims=True), totals)

    def plus(self, column: int, residuals: "Residuals", beside_ferns: bool = False) -> "AdditiveFit":
        """With one more column, whose features are chosen to suit these residuals."""
        features = residuals.features_of(column)
        sample, (size, count), old = self.sample, features.shape, len(self.places)
        sums = sample.part_sums[:, column, :size]
        rows = sums.sum(axis=2)
        gram = np.zeros((len(sums), old + count, old + count))
        gram[:, :old, :old] = self.gram
        gram[:, old:, 0] = rows @ features
        if self.columns:
            by_bin = features.T @ sample.crossed(column, np.array(self.columns))
            gram[:, old:, 1:old] = np.einsum("pfnb,fb->pnf", by_bin[:, self.places[1:]], self.features[1:])
        gram[:, :old, old:] = gram[:, old:, :old].transpose(0, 2, 1)
        gram[:, old:, old:] = (features.T * rows[:, np.newaxis]) @ features
        padded = np.zeros((count, sample.width))
        padded[:, :size] = features.T
        places = np.append(self.places, [len(self.columns)] * count)
        moments = np.concatenate([self.moments, features.T @ sums], axis=1)
        beside = self.beside_ferns | {column} if beside_ferns else self.beside_ferns - {column}
        features = np.vstack([self.features, padded])
        return AdditiveFit(sample, (*self.columns, column), places, features, gram, moments, beside)

    def only(self, columns: Sequence[int]) -> "AdditiveFit":
        """With these of its columns, in this order."""
        by_column = [np.flatnonzero(self.places == self.columns.index(column)) for column in columns]
        kept = np.concatenate([[0], *by_column]).astype(np.int64)
        places = np.repeat(np.arange(_CONSTANT, len(columns)), [1, *map(len, by_column)])
        gram = self.gram[:, kept[:, np.newaxis], kept]
        features, moments = self.features[kept], self.moments[:, kept]
        return AdditiveFit(self.sample, tuple(columns), places, features, gram, moments, self.beside_ferns)

    def features_of(self, column: int) -> np.ndarray:
        return self.features[self.places == self.columns.index(column), : self.sample.sizes[column]].T

    @cached_property
    def _penalty(self) -> np.ndarray:
        """The features are scaled so that it is 1, but the constant is free."""
        return np.diag(np.where(self.places == _CONSTANT, 1e-9, 1.0))

    @cached_property
    def inverse(self) -> np.ndarray:
        """Of the penalised Gram matrix of all rows."""
        return np.linalg.inv(self.gram.sum(axis=0) + self._penalty)

    @cached_property
    def coefficients(self) -> np.ndarray:
        """Features × outputs, fitted to all rows."""
        return self.inverse @ self.moments.sum(axis=0)

    def effect_of(self, column: int) -> np.ndarray:
        """Bins × outputs."""
        return self.features_of(column) @ self.coefficients[self.places == self.columns.index(column)]

    def tables(self) -> tuple[np.ndarray, np.ndarray]:
        """By part, column and bin: the effects, and then the leverage. And by part, the constant."""
        holdout, outputs = self.sample.holdout, self.moments.shape[2]
        tables = np.zeros((holdout.parts, len(self.columns), self.sample.width, outputs + 1), np.float32)
        if not self.columns:
            return tables, self.moments[:, 0]
        starts = np.flatnonzero(np.diff(self.places))
        if holdout.leaves_one_out:
            coefficients = self.coefficients[np.newaxis]
            # A feature's degrees of freedom are shared among the rows as its squares are. That is a row's
            # exact leverage if the columns are independent, and has the right mean if not.
            freedom = (1 - self.inverse.diagonal())[1:] / self.gram[0].diagonal()[1:].clip(1e-12)
            tables[0, ..., outputs] = np.add.reduceat(self.features[1:] ** 2 * freedom[:, np.newaxis], starts)
        else:
            gram, moments = holdout.training(self.gram), holdout.training(self.moments)
            coefficients = np.linalg.solve(gram + self._penalty, moments)
        effects = self.features[1:, :, np.newaxis] * coefficients[:, 1:, np.newaxis]
        tables[..., :outputs] = np.add.reduceat(effects, starts, axis=1)
        return tables, coefficients[:, 0]


@dataclass(frozen=True)
class Residuals:
    """What a fit leaves unexplained in each column."""

    sample: Sample
    sums: np.ndarray  # By column, bin and output.
    variance: float  # Of one row, for each independent output.
    trends: np.ndarray  # By column and bin: a straight trend, centred. It is 0 in a column with no order.
    trend_left: np.ndarray  # By column: the share of its trend's variance that the fit's columns lack.

    def standardised(self, column: int) -> tuple[np.ndarray, np.ndarray]:
        """A column's rows by bin, and its sums in units of one row's noise."""
        size = self.sample.sizes[column]
        return self.sample.bin_rows[column, :size], self.sums[column, :size] / np.sqrt(self.variance)

    def features_of(self, column: int) -> np.ndarray:
        """Those that suit the column's effect: bins × features."""
        rows, sums = self.standardised(column)
        # Residuals show only the part of a trend that is new. The fit can trade the rest with other columns.
        trend = self.trends[column, : len(rows)]
        along = np.outer(rows * trend, trend @ sums) / max(rows @ trend**2, 1e-12)
        sums = sums + along * (1 / self.trend_left[column] - 1)
        return sharp_or_smooth(rows, sums, self.sample.bins_of(column).in_order, self.sample.freedom).features


class Crossings:
    """Each chosen column's features, added up by the bins of every column. They give any fit's residuals."""

    def __init__(self, sample: Sample) -> None:
        self._sample = sample
        self._by_anchor: dict[int, np.ndarray] = {}  # By column, bin and the anchor's feature.
        ordered = np.arange(sample.width) < sample.in_order[:, np.newaxis]
        rows = sample.bin_rows * ordered
        places = normal_scores(rows)
        means = (rows * places).sum(axis=1, keepdims=True) / rows.sum(axis=1, keepdims=True).clip(1e-12)
        self._trends = (places - means) * ordered

    def residuals(self, fit: AdditiveFit) -> Residuals:
        sample, trends = self._sample, self._trends
        crossed = [sample.bin_rows[..., np.newaxis], *(self._crossed(fit, anchor) for anchor in fit.columns)]
        overlaps = np.hstack([np.einsum("cb,cbf->cf", trends, by_feature) for by_feature in crossed])
        shared = ((overlaps @ fit.inverse) * overlaps).sum(axis=1)
        trend_left = (1 - shared / (sample.bin_rows * trends**2).sum(axis=1).clip(1e-12)).clip(0.01, 1)
        explained = np.vdot(fit.coefficients, fit.moments.sum(axis=0))
        # The degrees of freedom that the fit used up.
        rows_left = max(sample.rows - np.vdot(fit.inverse, fit.gram.sum(axis=0)), 1)
        variance = max((sample.squares - explained) / rows_left / sample.freedom, 1e-12)
        sums = sample.sums.copy()
        for place, by_feature in enumerate(crossed, _CONSTANT):
            fitted = by_feature.reshape(-1, by_feature.shape[2]) @ fit.coefficients[fit.places == place]
            sums -= fitted.reshape(sums.shape)
        return Residuals(sample, sums, variance, trends, trend_left)

    def _crossed(self, fit: AdditiveFit, anchor: int) -> np.ndarray:
        """A column keeps the features that it entered the fit with, so this is counted once."""
        if anchor not in self._by_anchor:
            sample, features = self._sample, fit.features_of(anchor)
            batches = sample.batches(np.arange(len(sample.sizes)), len(features) * sample.holdout.parts)
            counts = (sample.crossed(anchor, batch).sum(axis=0) for batch, _ in batches)
            self._by_anchor[anchor] = np.concatenate([rows.transpose(0, 2, 1) @ features for rows in counts])
        return self._by_anchor[anchor]
