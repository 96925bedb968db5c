"""*Granules* are the blocks under all columns at their finest. A method labels rows by their granule."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, Self

import numpy as np

from roughcut import progress
from roughcut.engine.blocks import Blocks
from roughcut.engine.counts import ClassCounts
from roughcut.engine.labels import Labelling
from roughcut.engine.protocol import KEEP_TWINS, BlocksLike, Fields
from roughcut.engine.records import classes_of, field_sizes

# Sums over the mixed granules, by the name of the method of `BlocksLike` that gives each, and its argument.
Totals = dict[tuple[str, Any], Any]


class Granules(ABC):
    """Everything is worked out on first use. After an update, `totals` carries sums over from before it."""

    def __init__(self, table: BlocksLike, class_count: int, totals: Totals | None = None) -> None:
        self.table, self.class_count = table, class_count
        self.fields = np.arange(len(field_sizes(table.layout)))
        self.totals = totals or {}
        self.known_items: dict[Labelling, Any] = {}

    @property
    @abstractmethod
    def mixed(self) -> BlocksLike:
        """The granules that hold several classes."""

    @abstractmethod
    def _folded(self, labelling: Labelling) -> BlocksLike:
        """`labelled`, worked out afresh."""

    def labelled(self, labelling: Labelling) -> BlocksLike:
        """The table as one block of labelled records. Equal rows may be folded into one, with a weight."""
        if labelling not in self.known_items:
            self.known_items[labelling] = self._folded(labelling)
        return self.known_items[labelling]

    def with_fields(self, fields: Fields) -> Self:
        """The granules of the same rows under fewer columns."""
        return type(self)(self.table.with_fields(fields), self.class_count)

    def total(self, measure: str, argument: Any) -> Any:
        """A sum over the mixed granules."""
        if (measure, argument) not in self.totals:
            self.totals[measure, argument] = getattr(self.mixed, measure)(argument)
        return self.totals[measure, argument]

    @property
    def mixed_weights(self) -> np.ndarray:
        return self.total("class_weights", self.class_count)

    @cached_property
    def consistent(self) -> bool:
        return not self.mixed_weights.any()


class MemoryGranules(Granules):
    """Only the granules of several rows, the *twins*, are listed. Any other row's label is its class."""

    table: Blocks

    def __init__(
        self, table: Blocks, class_count: int, totals: Totals | None = None, twins: Blocks | None = None
    ) -> None:
        super().__init__(table, class_count, totals)
        self.known_twins = twins
        self._labels: dict[Labelling, np.ndarray] = {}

    @property
    def twins(self) -> Blocks:
        if self.known_twins is None:
            progress.report("Finding equal rows")
            self.known_twins = self.table.refine(self.fields, KEEP_TWINS)
        twins = self.known_twins = self.known_twins.compact()
        return twins

    @cached_property
    def _counts(self) -> ClassCounts:
        return self.twins.class_counts()

    @cached_property
    def mixed(self) -> Blocks:
        return self.twins.only(self._counts.lengths > 1) if self.twins.size else self.twins

    def _twin_labels(self, labelling: Labelling) -> np.ndarray:
        if labelling not in self._labels:
            self._labels[labelling] = labelling.labels(self._counts)
        return self._labels[labelling]

    def _folded(self, labelling: Labelling) -> Blocks:
        if self.consistent and self.twins.size * 3 < self.table.size:
            return self.table  # The labels are the classes, and folding would save less than the copy costs.
        single = np.ones(self.table.size, bool)
        single[self.twins.rows()] = False
        folded = labelling.fold(self.twins.heads, self._counts, self._twin_labels(labelling))
        return self.table.holding(np.concatenate([self.table.heads.compress(single, axis=0), folded]))

    def row_labels(self, labelling: Labelling) -> np.ndarray:
        """Each row's label, which is negative if the row is left out."""
        labels = classes_of(self.table.heads)
        if not self.consistent:
            labels[self.twins.rows()] = np.repeat(self._twin_labels(labelling), self.twins.sizes())
        return labels
