"""Score every prefix of the forward search's order by cross-validation."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier

from roughcut import progress
from roughcut.engine.criterion import TIE
from roughcut.errors import RoughcutError
from roughcut.evaluation.classifiers import (
    features,
    fitted,
    labels_of,
    make_judge,
    side_by_side,
    standardised,
    stratified_folds,
)
from roughcut.evaluation.folds import Split, given_splits
from roughcut.evaluation.measuring import checked_scorer, scored
from roughcut.table.encoded_table import EncodedTable
from roughcut.table.options import whole_number


@dataclass
class PrefixJudge:
    table: EncodedTable
    classifier: Any
    cv: Any
    scoring: Any
    shortest: int  # The prefix must hold the columns that the user keeps.
    numbers: Callable[[int], np.ndarray | None] | None = None  # A column's values, to use in place of bins.
    scores: list[float] = field(default_factory=list)
    baseline: float | None = None  # The score of always answering with the commonest class.

    def __post_init__(self) -> None:
        self._example = make_judge(self.classifier, 1)
        self._scorer = checked_scorer(self.scoring)
        if np.isscalar(self.cv):
            whole_number("cv", self.cv, 2)

    def best_prefix(self, order: list[int]) -> int:
        """The length of the best prefix, and the shortest of equals."""
        if not order:
            return 0
        table, classes = self.table, self.table.target.codes
        one_hot = self.classifier == "bayes"
        numbers = [self.numbers(column) if self.numbers and not one_hot else None for column in order]
        codes = [table.codes(column) for column in order] + [raw for raw in numbers if raw is not None]
        if np.isscalar(self.cv):
            folds = list(stratified_folds(classes, [table.target.weights, *codes], int(self.cv)))  # type: ignore[arg-type]
        else:
            folds = given_splits(table, self.cv, None)
        parts = [
            features(table.catalog.ladder(column), table.codes(column), one_hot)
            if raw is None
            else standardised(raw, np.arange(len(raw)))
            for column, raw in zip(order, numbers, strict=True)
        ]
        self.baseline = self._score(DummyClassifier(), np.zeros((len(classes), 1)), folds)
        for length in range(1, len(order) + 1):
            progress.report("Cross-validating each prefix", (length - 1) / len(order))
            matrix = side_by_side(parts[:length], self._example)
            self.scores.append(self._score(self.classifier, matrix, folds))
        allowed = self.scores[max(self.shortest, 1) - 1 :]
        best = next(place for place, score in enumerate(allowed) if score >= max(allowed) - TIE)
        return best + max(self.shortest, 1)

    def _score(self, classifier: Any, matrix: Any, folds: list[Split]) -> float:
        target, scores = self.table.target, []
        y, weights = labels_of(target)[target.codes], target.weights / target.unit
        for train, test in folds:
            try:
                model = fitted(make_judge(classifier, len(train)), matrix[train], y[train], weights[train])
            except ValueError as error:
                raise RoughcutError(f"The classifier could not be scored: {error}") from error
            scores.append(scored(self._scorer, model, matrix[test], y[test], weights[test]))
        if np.isnan(scores).all():
            raise RoughcutError(
                f"The scoring {self.scoring!r} is undefined on every fold. Use another, or fewer folds."
            )
        return float(np.nanmean(scores))
