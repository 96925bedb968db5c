"""What points are fitted to. A *score* is a row's sum of points on one card."""

from typing import Protocol

import numpy as np


class Loss(Protocol):
    """It holds the scores as they now are. Arrays are by entry, which is some rows that are all alike."""

    rows: np.ndarray  # How many rows each entry is worth.
    start: np.ndarray  # By card: the score with no column.

    def rescore(self, card: int, scores: np.ndarray) -> None:
        """Replace one card's scores."""

    def total(self) -> float:
        """The loss of all rows."""

    def dispersion(self, parameters: float) -> float:
        """The rise in the loss that is worth a χ² of 1, after so many parameters were fitted."""

    def slopes(self, card: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For one card: each entry's residual, its curvature, and its squared residual, times its rows."""


def softmax(scores: np.ndarray) -> np.ndarray:
    """From scores by class and row to probabilities."""
    odds = np.exp(scores - scores.max(axis=0))
    return odds / odds.sum(axis=0)


class LogLoss:
    """Two classes have one card, for the second. More have one each."""

    def __init__(self, classes: np.ndarray, rows: np.ndarray, class_count: int) -> None:
        self.rows, self._classes, self._first = rows, classes, int(class_count == 2)
        logs = np.log(np.bincount(classes, rows, class_count).clip(0.01))
        logs -= logs[0] if class_count == 2 else logs.mean()
        self.start = logs[self._first :]
        self._odds = np.repeat(np.exp(logs)[:, np.newaxis], len(rows), axis=1)  # Classes × entries.
        self._all_odds = self._odds.sum(axis=0)

    def rescore(self, card: int, scores: np.ndarray) -> None:
        kind, odds = card + self._first, np.exp(scores.clip(-300, 300))
        # The sum is made afresh only for the last card, so that a sweep is linear in the classes.
        others = (
            self._odds[:kind].sum(axis=0)
            if kind == len(self._odds) - 1
            else self._all_odds - self._odds[kind]
        )
        self._odds[kind], self._all_odds = odds, others.clip(0) + odds

    def total(self) -> float:
        return float(
            self.rows @ np.log(self._all_odds / self._odds[self._classes, np.arange(len(self.rows))])
        )

    def dispersion(self, parameters: float) -> float:
        return 0.5

    def slopes(self, card: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        kind = card + self._first
        shares = (self._odds[kind] / self._all_odds).clip(max=1)
        variances = self.rows * shares * (1 - shares)
        # Classes have the variance that their probabilities imply, so it stands for the squared residual.
        return self.rows * ((self._classes == kind) - shares), variances, variances


class SquaredLoss:
    def __init__(self, values: np.ndarray, rows: np.ndarray) -> None:
        """The values must be standardised."""
        self.rows, self.start = rows, np.zeros(1)
        self._values = self._residuals = values

    def rescore(self, card: int, scores: np.ndarray) -> None:
        self._residuals = self._values - scores

    def total(self) -> float:
        return float(self.rows @ self._residuals**2) / 2

    def dispersion(self, parameters: float) -> float:
        rows = self.rows.sum()
        return max(self.total() / max(rows - parameters, rows / 10), 1e-9)

    def slopes(self, card: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.rows * self._residuals, self.rows, self.rows * self._residuals**2
