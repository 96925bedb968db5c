"""A method applied to a table: which rows must stay apart, and how far some blocks are from that."""

from fractions import Fraction
from functools import cached_property

import numpy as np

from roughcut.engine.granules import Granules
from roughcut.engine.methods import Method
from roughcut.engine.protocol import KEEP_ALL, BlocksLike
from roughcut.engine.records import LABEL

# Two scores this close, relative to the distance in question, are equal.
TIE = 1e-12


def undecided_in(items: BlocksLike) -> BlocksLike:
    """A single block, or none if all its rows have one label."""
    return items if items.conflict() else items.emptied()


class Criterion:
    """Met when no block holds two labels. `requirements` has the ways to ask for less."""

    loses_nothing = True

    def __init__(self, granules: Granules, class_weights: np.ndarray, method: Method, beta: Fraction) -> None:
        self.method, self.granules = method, granules
        self.labelling = method.labelling(len(class_weights), beta)
        # The weight of each class once the granules are labelled, and last that of the boundary.
        self.class_weights = np.append(class_weights, 0)
        if self.labelling.becomes_class and not granules.consistent:
            self.class_weights -= np.append(granules.mixed_weights, 0)
            self.class_weights += granules.total("label_weights", self.labelling)
        self.weight = int(self.class_weights.sum())  # Of the rows that have a label.

    @property
    def items(self) -> BlocksLike:
        """One block of all the labelled records."""
        return self.granules.labelled(self.labelling)

    @cached_property
    def root(self) -> BlocksLike:
        """What is undecided before any column is chosen."""
        return undecided_in(self.items)

    def met(self, blocks: BlocksLike) -> bool:
        return blocks.decided

    def distance(self, blocks: BlocksLike) -> Fraction:
        """What these undecided blocks lose against all columns, before it is scaled to a score."""
        if blocks.decided:
            return Fraction()
        if self.method.scores_rows:
            return Fraction(int(blocks.class_weights(len(self.class_weights))[:-1].sum()))
        loss = blocks.loss(self.method.loss)
        if self._labels_mix_classes:
            # Even all columns leave this loss. Granules with one label have one ratio of classes, so
            # it is the same whether they are counted together or apart.
            loss -= blocks.refine([LABEL], KEEP_ALL).loss(self.method.loss)
        return loss

    def score(self, blocks: BlocksLike | None = None) -> float:
        """The method's reported score for these undecided blocks, or for all columns."""
        loss = self._least_loss if blocks is None else self._least_loss + self.distance(blocks)
        return float(self.method.score(loss, self.weight))

    @property
    def _labels_mix_classes(self) -> bool:
        return not (self.labelling.becomes_class or self.granules.consistent)

    @cached_property
    def _least_loss(self) -> Fraction:
        if self.method.scores_rows:
            return Fraction(int(self.class_weights[-1]))
        return self.granules.total("loss", self.method.loss) if self._labels_mix_classes else Fraction()
