"""The blocks under all columns at their finest, and each method's labels for them."""

from fractions import Fraction
from functools import cached_property

import numpy as np

from roughcut.engine import labels as label
from roughcut.engine.blocks import KEEP_TWINS, Blocks
from roughcut.engine.counts import ClassCounts
from roughcut.engine.records import LABEL, classes_of


class Granules:
    """Only the *twins*, granules of several rows, are listed. Any other row's label is its class."""

    def __init__(self, table: Blocks, class_count: int, twins: Blocks | None = None) -> None:
        self.table = table
        self.class_count = class_count
        if twins is None:
            twins = table.refine(np.arange(len(table.layout) + LABEL), KEEP_TWINS)
        self.twins = twins.compact()

    @cached_property
    def counts(self) -> ClassCounts:
        return self.twins.class_counts()

    @cached_property
    def mixed(self) -> Blocks:
        """The granules that hold several classes."""
        return self.twins.only(self.counts.lengths > 1) if self.twins.size else self.twins

    def twin_labels(self, method: str, beta: Fraction) -> np.ndarray:
        if method == "vppe":
            return label.majority_labels(self.counts, beta, label.LEFT_OUT)
        if method == "positive-region":
            return label.majority_labels(self.counts, beta, self.class_count)
        return label.ratio_labels(self.counts, self.class_count)

    def row_labels(self, twin_labels: np.ndarray) -> np.ndarray:
        labels = classes_of(self.table.records)
        labels[self.twins.rows()] = np.repeat(twin_labels, self.twins.sizes())
        return labels

    def folded(self, twin_labels: np.ndarray, by_class: bool) -> Blocks:
        """The table as one block of labelled records, with twins folded into weights."""
        fold = label.fold_by_class if by_class else label.fold_by_label
        single = np.ones(self.table.size, bool)
        single[self.twins.rows()] = False
        parts = [self.table.records.compress(single, axis=0), fold(self.twins, self.counts, twin_labels)]
        return Blocks.whole(np.concatenate(parts), self.table.layout)
