"""One fold's figures, from its test rows and what was predicted for them."""

import inspect
import math
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import metrics
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import UndefinedMetricWarning

from roughcut.errors import RoughcutError, unknown, warn
from roughcut.evaluation.scores import FoldScores


def checked_scorer(scoring: Any) -> Any:
    if isinstance(scoring, str):
        if scoring not in metrics.get_scorer_names():
            raise unknown("scoring", scoring, metrics.get_scorer_names())
        return metrics.get_scorer(scoring)
    try:
        inspect.signature(scoring).bind("estimator", "X", "y")
    except (TypeError, ValueError):
        raise RoughcutError(
            "scoring must be a name, or a function of (estimator, X, y). For a function of the true and "
            "the predicted values, use sklearn.metrics.make_scorer."
        ) from None
    return scoring


def scored(scorer: Any, model: Any, X: Any, y: np.ndarray, weights: np.ndarray) -> float:
    """NaN where the scorer is undefined, as AUC is on one class."""
    weighing = {"sample_weight": weights} if np.ptp(weights) else {}
    if weighing and "sample_weight" not in inspect.signature(scorer).parameters:
        warn("The scoring function has no parameter sample_weight, so it counts every row once.")
        weighing = {}
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UndefinedMetricWarning)
            return float(scorer(model, X, y, **weighing))
    except (ValueError, TypeError, AttributeError) as error:
        raise RoughcutError(f"The scoring failed: {error}") from error


@dataclass(eq=False, repr=False)
class KnownValues(RegressorMixin, BaseEstimator):
    """Predictions that are made already, as an estimator for scorers. Its `X` is one column of positions."""

    values: np.ndarray

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.values[X[:, 0]]


@dataclass(eq=False, repr=False)
class KnownClasses(ClassifierMixin, BaseEstimator):
    """Likewise for classes. `shares` is rows × `classes_`, which ascend."""

    values: np.ndarray
    shares: np.ndarray
    classes_: np.ndarray

    predict = KnownValues.predict

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self.shares[X[:, 0]]


def of_values(truth: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> FoldScores:
    squares = float(np.average((predicted - truth) ** 2, weights=weights))
    figures = {"rmse": math.sqrt(squares), "mae": float(np.average(abs(predicted - truth), weights=weights))}
    if np.ptp(truth):
        figures["r2"] = float(metrics.r2_score(truth, predicted, sample_weight=weights))
    return FoldScores(figures, {})


def of_classes(truth: np.ndarray, predicted: np.ndarray, weights: np.ndarray, names: list[str]) -> FoldScores:
    """Classes are given as positions in `names`."""
    right, rows = np.bincount(truth, weights * (predicted == truth)), np.bincount(truth, weights)
    figures = {
        "accuracy": float(right.sum() / rows.sum()),
        "balanced_accuracy": float((right[rows > 0] / rows[rows > 0]).mean()),
    }
    pairs, which = np.unique(truth.astype(np.int64) * len(names) + predicted, return_inverse=True)
    confusion = {
        (names[pair // len(names)], names[pair % len(names)]): int(total) if total.is_integer() else total
        for pair, total in zip(pairs.tolist(), np.bincount(which, weights).tolist(), strict=True)
    }
    return FoldScores(figures, confusion)


def of_ranking(
    truth: np.ndarray, ranks: np.ndarray, weights: np.ndarray, event: int | None
) -> dict[str, float]:
    """For the event, or the mean over the classes, each against the rest. `ranks` is rows × classes."""
    present = np.unique(truth).tolist()
    if len(present) < 2:
        return {}
    classes = present if event is None else [event]
    return {
        name: float(
            np.mean([metric(truth == code, ranks[:, code], sample_weight=weights) for code in classes])
        )
        for name, metric in (
            ("auc", metrics.roc_auc_score),
            ("average_precision", metrics.average_precision_score),
        )
    }


def log_loss(truth: np.ndarray, shares: np.ndarray, weights: np.ndarray) -> float:
    """As in scikit-learn, a probability of 0 counts as the spacing of floats at 1."""
    given = shares[np.arange(len(truth)), truth].clip(np.finfo(float).eps)
    return float(-np.average(np.log(given), weights=weights)) + 0.0
