"""The figures of one way of predicting, over all folds. They are plain data, and a model file holds them."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean, stdev
from typing import NamedTuple

from msgspec import Struct

# Each figure's field in `Scores`, and its heading.
HEADINGS = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "auc": "AUC",
    "average_precision": "average precision",
    "log_loss": "log loss",
    "r2": "R²",
    "rmse": "RMSE",
    "mae": "MAE",
    "scoring": "scoring",
}


class FoldScores(NamedTuple):
    figures: dict[str, float]  # Only those that are defined on this fold.
    confusion: dict[tuple[str, str], float]  # The rows of each (true, predicted) pair of classes.


class Spread(Struct, frozen=True):
    """One figure over the folds."""

    mean: float
    sd: float
    folds: list[float]

    @classmethod
    def of(cls, folds: list[float]) -> "Spread":
        return cls(fmean(folds), stdev(folds) if len(folds) > 1 else 0.0, folds)


class Scores(Struct, frozen=True, omit_defaults=True):
    """A figure is None if it has no meaning here, or was defined on no fold."""

    accuracy: Spread | None = None
    balanced_accuracy: Spread | None = None
    auc: Spread | None = None
    average_precision: Spread | None = None
    log_loss: Spread | None = None
    r2: Spread | None = None
    rmse: Spread | None = None
    mae: Spread | None = None
    scoring: Spread | None = None  # The one that the user asked for.

    # These pool the test rows of all folds.
    confusion: dict[str, dict[str, float]] | None = None  # True class → predicted class → rows, if any.
    recall: dict[str, float] | None = None
    precision: dict[str, float | None] | None = None  # None for a class that is never predicted.

    @classmethod
    def of(cls, folds: Sequence[FoldScores], classes: Sequence[str]) -> "Scores":
        spreads = {
            name: Spread.of(values)
            for name in HEADINGS
            if (values := [fold.figures[name] for fold in folds if name in fold.figures])
        }
        confusion: dict[str, dict[str, float]] = {label: {} for label in classes}
        predicted: dict[str, float] = defaultdict(float)
        for fold in folds:
            for (truth, answer), rows in fold.confusion.items():
                confusion[truth][answer] = confusion[truth].get(answer, 0) + rows
                predicted[answer] += rows
        confusion = {label: answers for label, answers in confusion.items() if answers}
        right = {label: answers.get(label, 0) for label, answers in confusion.items()}
        recall = {label: right[label] / sum(answers.values()) for label, answers in confusion.items()}
        precision = {label: right[label] / predicted[label] if predicted[label] else None for label in right}
        return cls(**spreads, confusion=confusion or None, recall=recall or None, precision=precision or None)


def figure_in_words(name: str, value: float) -> str:
    if "accuracy" in name:
        return f"{value:.1%}"
    if name in ("rmse", "mae"):
        return f"{value:,.0f}" if value >= 1000 else f"{value:.3g}"
    return f"{value:z.3f}"


def spread_in_words(name: str, spread: Spread | None) -> str:
    if spread is None:
        return "–"
    deviation = f"{100 * spread.sd:.1f}" if "accuracy" in name else figure_in_words(name, spread.sd)
    return f"{figure_in_words(name, spread.mean)} ± {deviation}"
