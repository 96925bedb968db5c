"""One fold of an evaluation: whatever was trained on its training rows is scored on its test rows."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from roughcut.errors import RoughcutError
from roughcut.evaluation import measuring
from roughcut.evaluation.classifiers import (
    features,
    fitted,
    labels_of,
    make_judge,
    side_by_side,
    standardised,
)
from roughcut.evaluation.scores import FoldScores
from roughcut.frames.sources import Source
from roughcut.scales.ladders import CutLadder, Ladder, codes_at
from roughcut.scales.spelling import spell, unique_labels
from roughcut.table.encoded_table import EncodedTable
from roughcut.table.target import EncodedTarget


@dataclass(frozen=True)
class Truth:
    """The target of all rows."""

    target: EncodedTarget
    measurement: np.ndarray | None  # If it is one, its values. The target's classes are then only ranges.
    class_factors: np.ndarray

    @cached_property
    def names(self) -> list[str]:
        return unique_labels([spell(value) for value in self.target.classes])

    @cached_property
    def labels(self) -> np.ndarray:
        return labels_of(self.target)

    @cached_property
    def y(self) -> np.ndarray:
        """As scikit-learn gets it."""
        return self.labels[self.target.codes] if self.measurement is None else self.measurement

    @cached_property
    def weights(self) -> np.ndarray:
        return self.target.weights / self.target.unit

    @cached_property
    def event(self) -> int | None:
        """Of two classes, the rarer, or else the second."""
        rows = self.target.class_weights
        return int(rows[1] <= rows[0]) if len(rows) == 2 and self.measurement is None else None

    def codes_of(self, labels: np.ndarray) -> np.ndarray:
        order = self.labels.argsort()
        return order[np.searchsorted(self.labels, labels, sorter=order)]


@dataclass(frozen=True)
class Fold:
    classifier: Any
    scorer: Any  # The user's, or None.
    learned: EncodedTable  # The training rows, encoded.
    source: Source  # All rows, of which `train` and `test` are positions.
    truth: Truth
    train: np.ndarray
    test: np.ndarray

    def with_columns(self, names: Iterable[str]) -> FoldScores:
        """The judge's scores on these columns' values."""
        wanted = set(names)
        return self._judged([part for name, part in self._features.items() if name in wanted])

    def with_bins(self, kept: Mapping[str, tuple[Ladder, int]]) -> FoldScores:
        return self._judged([self._bins(name, *kept[name]) for name in self._features if name in kept])

    def guessing(self) -> FoldScores:
        truth, weights, rows = self.truth, self.truth.weights[self.train], len(self.test)
        if truth.measurement is not None:
            return self.of_values(np.full(rows, np.average(truth.y[self.train], weights=weights)))
        shares = np.bincount(truth.target.codes[self.train], weights, len(truth.names)) / weights.sum()
        return self.of_classes(np.full(rows, shares.argmax()), np.tile(shares, (rows, 1)))

    def of_values(self, predicted: np.ndarray) -> FoldScores:
        """The scores of predictions for the test rows."""
        return self._scores(measuring.KnownValues(predicted), np.arange(len(predicted))[:, None])

    def of_classes(self, predicted: np.ndarray, shares: np.ndarray) -> FoldScores:
        """Likewise. `predicted` has the target's codes, and `shares` is test rows × its classes."""
        labels, order = self.truth.labels, self.truth.labels.argsort()
        known = measuring.KnownClasses(labels[predicted], shares[:, order], labels[order])
        return self._scores(known, np.arange(len(predicted))[:, None])

    @cached_property
    def _features(self) -> dict[str, Any]:
        return {name: self._values(name) for name in self.learned.catalog.names}

    @property
    def _takes_bins(self) -> bool:
        return self.classifier == "bayes" and self.truth.measurement is None

    def _values(self, name: str) -> Any:
        """Numbers and dates as they are, and anything else by its finest scale."""
        column = self.source.column(self.source.position(name))
        if column.kind == "text" or name in self.learned.options.described or self._takes_bins:
            ladder = self.learned.catalog.ladder(self.learned.position(name))
            if self._takes_bins or not isinstance(ladder, CutLadder) or column.kind == "text":
                return self._bins(name, ladder, ladder.height)
        return standardised(np.where(column.missing(), np.nan, column.data), self.train)

    def _bins(self, name: str, ladder: Ladder, scale: int) -> Any:
        finest = ladder.encode(self.source.column(self.source.position(name)), name)
        return features(ladder, codes_at(ladder, finest, scale), self._takes_bins, scale)

    def _judged(self, parts: list[Any]) -> FoldScores:
        if not parts:
            return self.guessing()
        truth, train = self.truth, self.train
        judge = make_judge(self.classifier, len(train), truth.measurement is not None)
        matrix, emphasis = side_by_side(parts, judge), truth.weights * truth.class_factors[truth.target.codes]
        try:
            model = fitted(judge, matrix[train], truth.y[train], emphasis[train])
            return self._scores(model, matrix[self.test])
        except RoughcutError:
            raise
        except ValueError as error:
            raise RoughcutError(f"The classifier could not be scored: {error}") from error

    def _scores(self, model: Any, X: Any) -> FoldScores:
        truth, y, weights = self.truth, self.truth.y[self.test], self.truth.weights[self.test]
        if truth.measurement is not None:
            scores = measuring.of_values(y, model.predict(X), weights)
        else:
            codes = truth.target.codes[self.test]
            scores = measuring.of_classes(codes, truth.codes_of(model.predict(X)), weights, truth.names)
            scores.figures.update(self._of_confidence(model, X, codes, weights))
        if self.scorer and math.isfinite(score := measuring.scored(self.scorer, model, X, y, weights)):
            scores.figures["scoring"] = score
        return scores

    def _of_confidence(self, model: Any, X: Any, codes: np.ndarray, weights: np.ndarray) -> dict[str, float]:
        """The figures that need more than the predicted class. An SVM ranks rows, with no probabilities."""
        by_class, known = np.zeros((len(codes), len(self.truth.names))), self.truth.codes_of(model.classes_)
        figures = {}
        if hasattr(model, "predict_proba"):
            by_class[:, known] = model.predict_proba(X)
            figures["log_loss"] = measuring.log_loss(codes, by_class, weights)
        elif hasattr(model, "decision_function"):
            ranks = model.decision_function(X)
            by_class[:, known] = np.column_stack([-ranks, ranks]) if ranks.ndim == 1 else ranks
        else:
            return {}
        return figures | measuring.of_ranking(codes, by_class, weights, self.truth.event)
