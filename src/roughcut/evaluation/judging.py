"""One fold of an evaluation: a classifier is trained on some columns, and scored on unseen rows."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from roughcut.errors import RoughcutError
from roughcut.evaluation.classifiers import features, fitted, make_classifier, side_by_side, standardised
from roughcut.frames.sources import Source
from roughcut.scales.ladders import CutLadder, Ladder, codes_at
from roughcut.table.encoded_table import EncodedTable
from roughcut.table.target import EncodedTarget

Score = tuple[float, float]  # Accuracy, and balanced accuracy.


@dataclass(frozen=True)
class Judge:
    classifier: Any
    learned: EncodedTable  # The training rows, encoded.
    source: Source  # All rows, of which `train` and `test` are positions.
    target: EncodedTarget  # Of all rows.
    class_factors: np.ndarray
    train: np.ndarray
    test: np.ndarray

    def compare(self, kept: Mapping[str, tuple[Ladder, int]]) -> tuple[Score, Score, Score, Score]:
        """The scores of the kept columns, of the same at their scales, of all columns, and of none."""
        everything = {name: self._values(name) for name in self.learned.catalog.names}
        names = [name for name in everything if name in kept]
        return (
            self._score(everything[name] for name in names),
            self._score(self._bins(name, *kept[name]) for name in names),
            self._score(everything.values()),
            self._score([]),
        )

    def _values(self, name: str) -> Any:
        """Numbers and dates as they are, and anything else by its finest scale."""
        column = self.source.column(self.source.position(name))
        if column.kind == "text" or name in self.learned.options.described or self.classifier == "bayes":
            ladder = self.learned.catalog.ladder(self.learned.position(name))
            if self.classifier == "bayes" or not isinstance(ladder, CutLadder) or column.kind == "text":
                return self._bins(name, ladder, ladder.height)
        return standardised(np.where(column.missing(), np.nan, column.data), self.train)

    def _bins(self, name: str, ladder: Ladder, scale: int) -> Any:
        finest = ladder.encode(self.source.column(self.source.position(name)), name)
        return features(ladder, codes_at(ladder, finest, scale), self.classifier == "bayes", scale)

    def _score(self, columns: Iterable[Any]) -> Score:
        classes, weights = self.target.codes, self.target.weights / self.target.unit
        taught, emphasis = classes[self.train], (weights * self.class_factors[classes])[self.train]
        if parts := list(columns):
            matrix = side_by_side(parts, make_classifier(self.classifier, 1))
            try:
                model = fitted(self.classifier, matrix[self.train], taught, emphasis)
                answers = model.predict(matrix[self.test])
            except ValueError as error:
                raise RoughcutError(f"The classifier could not be scored: {error}") from error
        else:
            answers = np.bincount(taught, weights[self.train]).argmax()
        truth, weights = classes[self.test], weights[self.test]
        right, rows = np.bincount(truth, weights * (answers == truth)), np.bincount(truth, weights)
        return float(right.sum() / rows.sum()), float((right[rows > 0] / rows[rows > 0]).mean())
