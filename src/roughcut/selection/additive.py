"""A second opinion on a set of columns, from least squares on their ranks and categories.

It sees no interaction, but it has far less luck in it than the ferns have, and it is what linear models use.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from roughcut.selection.crossing import bundles, crossed
from roughcut.selection.ferns import Ferns

_RIDGE = 2.0  # In rows.
_MOST_FEATURES = 256  # The work grows with their cube.


class Additive:
    def __init__(self, ferns: Ferns) -> None:
        self._ferns, self._sample = ferns, ferns.sample
        self._features: dict[int, np.ndarray] = {}  # By atom and feature; each has the mean 0.
        self._with_classes: dict[int, np.ndarray] = {}
        self._products: dict[tuple[int, int], np.ndarray] = {}

    def gains(self, chosen: Sequence[int], candidates: Sequence[int]) -> list[float]:
        """What each candidate takes off the Brier loss of the chosen columns."""
        for column in [*chosen, *candidates]:
            self._describe(column)
        if sum(self._features[column].shape[1] for column in chosen) > _MOST_FEATURES:
            return [0.0] * len(candidates)
        self._multiply([*chosen, *candidates], chosen)
        before = self._loss(chosen)
        return [before - self._loss([*chosen, column]) for column in candidates]

    @cached_property
    def _factors(self) -> np.ndarray:
        """What a row of each class counts, so that all add up to 1."""
        sample = self._sample
        return sample.class_factors * sample.unit / (sample.class_factors @ sample.class_weights)

    def _describe(self, column: int) -> None:
        if column in self._features:
            return
        shares = self._sample.column_counts(self._ferns.whole(), column)[0] * self._factors
        masses, in_order = shares.sum(axis=1), self._sample.in_order(column)
        features = np.eye(len(masses))[:, in_order:]
        if in_order:
            ranks = masses.cumsum() - masses / 2
            ranks[in_order:] = masses[:in_order].sum() / 2
            features = np.column_stack([2 * ranks, features])
        features = self._features[column] = features - masses @ features
        self._with_classes[column] = features.T @ shares
        self._products[column, column] = (features.T * masses) @ features

    def _multiply(self, columns: Sequence[int], others: Sequence[int]) -> None:
        lacking = [(a, b) for a in columns for b in others if (a, b) not in self._products]
        anchors = {column: np.arange(len(self._features[column])) for column, _ in lacking}
        for bundle in bundles(self._ferns, anchors):
            partners = np.unique([other for column, other in lacking if column in bundle])
            for column, batch, counts in crossed(self._ferns, bundle, partners):
                for other, masses in zip(batch.tolist(), counts @ self._factors, strict=True):
                    left, right = self._features[column], self._features[other]
                    product = left.T @ masses[: len(left), : len(right)] @ right
                    self._products[column, other], self._products[other, column] = product, product.T

    def _loss(self, columns: Sequence[int]) -> float:
        """Akaike's final prediction error."""
        shares, rows = self._factors * self._sample.class_weights / self._sample.unit, self._sample.rows
        if not columns:
            return float(1 - shares @ shares)
        gram = np.vstack([np.hstack([self._products[a, b] for b in columns]) for a in columns])
        inverse = np.linalg.inv(gram + np.eye(len(gram)) * _RIDGE / rows)
        with_classes = np.vstack([self._with_classes[column] for column in columns])
        explained = np.vdot(with_classes, inverse @ with_classes)
        return float((1 - shares @ shares - explained) * (1 + 2 * np.vdot(inverse, gram) / rows))
