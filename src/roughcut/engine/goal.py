"""What a method asks of a set of columns, and how far a partition is from it."""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from roughcut.engine import labels as label
from roughcut.engine.blocks import KEEP_ALL, Blocks, Fields
from roughcut.engine.granules import Granules
from roughcut.engine.records import LABEL, classes_of, codes_of
from roughcut.engine.scoring import ENTROPY, GINI, PAIRS

MEASURES = {"adas": GINI, "vppe": PAIRS, "positive-region": GINI, "entropy": ENTROPY}
WITH_BETA = ("vppe", "positive-region")

# Two scores this close, relative to the distance in question, are equal.
TIE = 1e-12


@dataclass(frozen=True)
class Goal:
    method: str
    granules: Granules
    twin_labels: np.ndarray | None  # None if every row's label is its class.
    items: Blocks  # One block of all labelled records.
    class_weights: np.ndarray  # Of the items. For `positive-region` the last class is the boundary.
    slack: float = 0.0  # The distance that a tolerance forgives.

    @classmethod
    def of(cls, granules: Granules, class_weights: np.ndarray, method: str, beta: Fraction) -> "Goal":
        consistent = granules.mixed.decided
        if consistent and granules.twins.size * 3 < granules.table.size:
            return cls(method, granules, None, granules.table, np.append(class_weights, 0))
        labels = granules.twin_labels(method, beta)
        items = granules.folded(labels, by_class=method not in WITH_BETA)
        weights = np.append(class_weights, 0)
        if method in WITH_BETA and not consistent:
            weights = items.class_weights(len(weights))
        return cls(method, granules, None if consistent else labels, items, weights)

    @cached_property
    def root(self) -> Blocks:
        """The undecided blocks under no column."""
        return self.items if self.items.conflict() else self.items.only(slice(0))

    @cached_property
    def weight(self) -> int:
        """The rows that have a label."""
        return int(self.class_weights.sum())

    @property
    def measure(self) -> int:
        """The loss that ranks candidates."""
        return MEASURES[self.method]

    def met(self, blocks: Blocks) -> bool:
        return blocks.decided or (self.slack > 0 and self.distance(blocks) <= self.slack)

    def distance(self, blocks: Blocks) -> Fraction:
        """What these undecided blocks lose against all columns, before it is scaled to a score."""
        if blocks.decided:
            return Fraction()
        if self.method == "positive-region":
            return Fraction(int(blocks.class_weights(len(self.class_weights))[:-1].sum()))
        loss = blocks.loss(self.measure)
        if self._mixes_classes:
            # Granules with one label have one distribution, so together they lose what they lose apart.
            loss -= blocks.refine([LABEL], KEEP_ALL).loss(self.measure)
        return loss

    @property
    def _mixes_classes(self) -> bool:
        return self.twin_labels is not None and self.method not in WITH_BETA

    @cached_property
    def _least_loss(self) -> Fraction:
        if self.method == "positive-region":
            return Fraction(int(self.class_weights[-1]))
        return self.granules.mixed.loss(self.measure) if self._mixes_classes else Fraction()

    def score(self, blocks: Blocks | None = None) -> float:
        """The method's reported score for these undecided blocks, or for all columns."""
        loss = self._least_loss if blocks is None else self._least_loss + self.distance(blocks)
        if self.method == "vppe":
            return float(loss / self.weight**2)
        return float(loss / self.weight if self.method == "entropy" else 1 - loss / self.weight)

    def tolerating(self, tolerance: float, best: Blocks | None = None) -> "Goal":
        """Met by covering 1 − tolerance of the way from no column to all, or to the blocks `best`."""
        if not tolerance:
            return self
        nearest = 0.0 if best is None else float(self.distance(best))
        way = float(self.distance(self.root)) - nearest
        return replace(self, slack=(nearest + tolerance * way) * (1 + TIE))

    def value_of(self, fields: Fields) -> "Goal":
        """The goal of keeping the value that these fields have, sufficient or not."""
        if self.root.refine(fields).decided:
            return replace(self, slack=0.0) if self.slack else self
        blocks = self.items.refine(fields, KEEP_ALL)
        counts, boundary = blocks.class_counts(), len(self.class_weights) - 1
        if self.method == "positive-region":
            labels = label.majority_labels(counts, Fraction(1), boundary)
        else:
            labels = (label.own_labels if self.method == "vppe" else label.ratio_labels)(counts, boundary)
        items = Blocks.whole(label.fold_by_class(blocks, counts, labels), blocks.layout)
        return replace(self, items=items, slack=0.0)

    @cached_property
    def row_labels(self) -> np.ndarray | None:
        """Negative for a row that is left out. None if they are the classes."""
        return None if self.twin_labels is None else self.granules.row_labels(self.twin_labels)

    def look_up(self, rows: np.ndarray, fields: Fields) -> tuple[np.ndarray, np.ndarray]:
        """Some rows' labels (negative if left out), and their codes."""
        table = self.granules.table
        records = table.records.take(rows.ravel(), axis=0)
        labels = classes_of(records) if self.row_labels is None else self.row_labels[rows]
        return labels.reshape(rows.shape), codes_of(records, table.layout, fields).reshape(*rows.shape, -1)
