"""The blocks under all columns at their finest, and each method's labels for them."""

from functools import cached_property

import numpy as np

from roughcut.engine.blocks import KEEP_TWINS, Blocks, Fields
from roughcut.engine.counts import ClassCounts
from roughcut.engine.labels import Labelling
from roughcut.engine.records import LABEL, classes_of, codes_of


class Granules:
    """Only the *twins*, granules of several rows, are listed. Any other row's label is its class."""

    def __init__(self, table: Blocks, twins: Blocks | None = None) -> None:
        self.table = table
        if twins is None:
            twins = table.refine(np.arange(len(table.layout) + LABEL), KEEP_TWINS)
        self.twins = twins.compact()
        self._labels: dict[Labelling, np.ndarray] = {}
        self._items: dict[Labelling, Blocks] = {}

    @cached_property
    def _counts(self) -> ClassCounts:
        return self.twins.class_counts()

    @cached_property
    def mixed(self) -> Blocks:
        """The granules that hold several classes."""
        return self.twins.only(self._counts.lengths > 1) if self.twins.size else self.twins

    def _twin_labels(self, labelling: Labelling) -> np.ndarray:
        if labelling not in self._labels:
            self._labels[labelling] = labelling.labels(self._counts)
        return self._labels[labelling]

    def labelled(self, labelling: Labelling) -> Blocks:
        """The table as one block of labelled records, with twins folded into weights where that pays."""
        if labelling not in self._items:
            self._items[labelling] = self._folded(labelling)
        return self._items[labelling]

    def _folded(self, labelling: Labelling) -> Blocks:
        if self.mixed.decided and self.twins.size * 3 < self.table.size:
            return self.table
        single = np.ones(self.table.size, bool)
        single[self.twins.rows()] = False
        folded = labelling.fold(self.twins.records, self._counts, self._twin_labels(labelling))
        return Blocks.whole(
            np.concatenate([self.table.records.compress(single, axis=0), folded]), self.table.layout
        )

    def row_labels(self, labelling: Labelling) -> np.ndarray | None:
        """Negative for a row that is left out. None if they are the classes."""
        if self.mixed.decided:
            return None
        labels = classes_of(self.table.records)
        labels[self.twins.rows()] = np.repeat(self._twin_labels(labelling), self.twins.sizes())
        return labels

    def look_up(
        self, rows: np.ndarray, fields: Fields, labelling: Labelling
    ) -> tuple[np.ndarray, np.ndarray]:
        """Some rows' labels (negative if there is none), and their codes."""
        records, by_row = self.table.records.take(rows.ravel(), axis=0), self.row_labels(labelling)
        labels = classes_of(records) if by_row is None else by_row[rows]
        return labels.reshape(rows.shape), codes_of(records, self.table.layout, fields).reshape(
            *rows.shape, -1
        )
