"""What points are fitted to. A *score* is a row's sum of points on one card."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np


class Loss(Protocol):
    """Arrays are by entry, and `scores` is cards × entries. An entry is some rows that are all alike."""

    @property
    def rows(self) -> np.ndarray:
        """How many rows each entry is worth."""

    def start(self) -> np.ndarray:
        """Each card's score with no column."""

    def by_row(self, scores: np.ndarray) -> np.ndarray:
        """The loss of one row of each entry."""

    def dispersion(self, scores: np.ndarray, parameters: float) -> float:
        """The rise in the loss that is worth a χ² of 1, after so many parameters were fitted."""

    def slopes(self, scores: np.ndarray, card: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For one card: each entry's residual, its curvature, and its squared residual, times its rows."""


def softmax(scores: np.ndarray) -> np.ndarray:
    """From scores by class and row to probabilities."""
    odds = np.exp(scores - scores.max(axis=0))
    return odds / odds.sum(axis=0)


def probabilities(scores: np.ndarray) -> np.ndarray:
    """The same from scores by card. A lone card is for the second of two classes."""
    if len(scores) > 1:
        return softmax(scores)
    second = 1 / (1 + np.exp(-scores[0].clip(-700, 700)))
    return np.array([1 - second, second])


@dataclass(frozen=True)
class LogLoss:
    """Two classes have one card, for the second. More have one each."""

    classes: np.ndarray
    rows: np.ndarray
    class_count: int

    def start(self) -> np.ndarray:
        logs = np.log(np.bincount(self.classes, self.rows, self.class_count).clip(0.01))
        return np.diff(logs) if self.class_count == 2 else logs - logs.mean()

    def by_row(self, scores: np.ndarray) -> np.ndarray:
        return -np.log(probabilities(scores)[self.classes, np.arange(len(self.classes))].clip(1e-300))

    def dispersion(self, scores: np.ndarray, parameters: float) -> float:
        return 0.5

    def slopes(self, scores: np.ndarray, card: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        kind = card + (self.class_count == 2)
        shares = probabilities(scores)[kind]
        variances = self.rows * shares * (1 - shares)
        # Classes have the variance that their probabilities imply, so it stands for the squared residual.
        return self.rows * ((self.classes == kind) - shares), variances, variances


@dataclass(frozen=True)
class SquaredLoss:
    values: np.ndarray  # Standardised.
    rows: np.ndarray

    def start(self) -> np.ndarray:
        return np.array([np.average(self.values, weights=self.rows)])

    def by_row(self, scores: np.ndarray) -> np.ndarray:
        return (self.values - scores[0]) ** 2 / 2

    def dispersion(self, scores: np.ndarray, parameters: float) -> float:
        total = self.rows.sum()
        return max(float(self.rows @ self.by_row(scores)) / max(total - parameters, total / 10), 1e-9)

    def slopes(self, scores: np.ndarray, card: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        residuals = self.values - scores[0]
        return self.rows * residuals, self.rows, self.rows * residuals**2
