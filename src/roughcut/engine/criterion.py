"""What a method asks of a set of columns, and how far a partition is from it."""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from math import prod

import numpy as np

from roughcut.engine.blocks import KEEP_ALL, Blocks, Fields, Maps
from roughcut.engine.granules import Granules
from roughcut.engine.labels import LEFT_OUT, Labelling
from roughcut.engine.records import LABEL, SIZE
from roughcut.engine.scoring import ENTROPY, GINI, PAIRS

MEASURES = {"adas": GINI, "vppe": PAIRS, "positive-region": GINI, "entropy": ENTROPY}
WITH_BETA = ("vppe", "positive-region")

# Two scores this close, relative to the distance in question, are equal.
TIE = 1e-12
_FEW_RECORDS = 1 << 10  # Splitting so few costs no more than the call.


@dataclass(frozen=True)
class Criterion:
    method: str
    granules: Granules
    labelling: Labelling
    class_weights: np.ndarray  # Of the items. For `positive-region` the last class is the boundary.
    other_items: Blocks | None = None  # In place of the table's, with other fields or labels.
    slack: float = 0.0  # The distance that a tolerance forgives.
    examples: Blocks | None = None  # Enough of the items to answer for some fields: see `within`.

    @classmethod
    def of(cls, granules: Granules, class_weights: np.ndarray, method: str, beta: Fraction) -> "Criterion":
        boundary = len(class_weights)
        labelling = Labelling("ratio", boundary)
        if method in WITH_BETA:
            labelling = Labelling(
                "majority", boundary, beta, LEFT_OUT if method == "vppe" else boundary, True
            )
        weights = np.append(class_weights, 0)
        if method in WITH_BETA and not granules.consistent:
            weights += granules.total("label_weights", labelling) - np.append(granules.mixed_weights, 0)
        return cls(method, granules, labelling, weights)

    @property
    def items(self) -> Blocks:
        """One block of all labelled records."""
        return self.other_items or self.granules.labelled(self.labelling)

    @property
    def is_original(self) -> bool:
        return self.other_items is None

    def recoded(self, maps: Maps) -> "Criterion":
        """The same goal, with a field for each map."""
        return replace(self, other_items=self.items.recode(maps))

    @cached_property
    def root(self) -> Blocks:
        """The undecided blocks under no column."""
        items = self.examples or self.items
        return items if items.conflict() else items.emptied()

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
        return self.method not in WITH_BETA and not self.granules.consistent

    @cached_property
    def _least_loss(self) -> Fraction:
        if self.method == "positive-region":
            return Fraction(int(self.class_weights[-1]))
        return self.granules.total("loss", self.measure) if self._mixes_classes else Fraction()

    def score(self, blocks: Blocks | None = None) -> float:
        """The method's reported score for these undecided blocks, or for all columns."""
        loss = self._least_loss if blocks is None else self._least_loss + self.distance(blocks)
        if self.method == "vppe":
            return float(loss / self.weight**2)
        return float(loss / self.weight if self.method == "entropy" else 1 - loss / self.weight)

    def tolerating(self, tolerance: float, best: Blocks | None = None) -> "Criterion":
        """Met by covering 1 − tolerance of the way from no column to all, or to the blocks `best`."""
        if not tolerance:
            return self
        nearest = 0.0 if best is None else float(self.distance(best))
        way = float(self.distance(self.root)) - nearest
        return replace(self, slack=(nearest + tolerance * way) * (1 + TIE))

    def within(self, fields: Fields) -> "Criterion":
        """The same goal, if it is asked only about these fields, which meet it, or fewer or coarser ones.

        Each of their blocks has one label, so where they are few, a record of each stands for the rest.
        """
        root, sizes = self.root, self.root.layout[fields, SIZE].tolist()
        if self.slack or type(root) is not Blocks or 2 * prod(sizes) + _FEW_RECORDS > root.size:
            return self
        blocks = root.refine(fields, KEEP_ALL)
        return replace(self, examples=Blocks.whole(blocks.records[blocks.bounds[:, 0]], root.layout))

    def value_of(self, fields: Fields) -> "Criterion":
        """The goal of keeping the value that these fields have, sufficient or not."""
        if self.root.refine(fields).decided:
            return replace(self, slack=0.0) if self.slack else self
        return self.value_in(self.items, fields)

    def value_in(self, items: Blocks, fields: Fields) -> "Criterion":
        """The same for fields that may not be sufficient, from the classes of these items."""
        boundary = self.labelling.class_count
        labelling = Labelling("own" if self.method == "vppe" else "ratio", boundary)
        if self.method == "positive-region":
            labelling = Labelling("majority", boundary, otherwise=boundary)
        return replace(self, other_items=items.relabelled(fields, labelling), slack=0.0)

    def look_up(self, rows: np.ndarray, fields: Fields) -> tuple[np.ndarray, np.ndarray]:
        return self.granules.look_up(rows, fields, self.labelling)
