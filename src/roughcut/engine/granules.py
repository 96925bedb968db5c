"""The blocks under all columns at their finest, and each method's labels for them."""

from functools import cached_property
from typing import Any

import numpy as np

from roughcut.engine.blocks import KEEP_TWINS, Blocks, Fields
from roughcut.engine.counts import ClassCounts
from roughcut.engine.labels import Labelling
from roughcut.engine.records import LABEL, classes_of, codes_of, joined, rows_of

_FEW_ROWS = 1 << 15  # Labelling so few costs less than seeking out some of them.

Totals = dict[tuple[str, Any], Any]  # By the method of `Blocks` that gives each, and its argument.


class Granules:
    """Only the *twins*, granules of several rows, are listed. Any other row's label is its class.

    Nothing is looked for until it is needed, so a table that grew can often do with what it was handed.
    """

    def __init__(
        self, table: Blocks, class_count: int, twins: Blocks | None = None, totals: Totals | None = None
    ) -> None:
        self.table, self.class_count = table, class_count
        self._fields = np.arange(len(table.layout) + LABEL)
        self._twins, self._totals = twins, totals or {}
        self._labels: dict[Labelling, np.ndarray] = {}
        self._items: dict[Labelling, Blocks] = {}

    @property
    def twins(self) -> Blocks:
        if self._twins is None:
            self._twins = self.table.refine(self._fields, KEEP_TWINS)
        twins = self._twins = self._twins.compact()
        return twins

    @cached_property
    def _counts(self) -> ClassCounts:
        return self.twins.class_counts()

    @cached_property
    def mixed(self) -> Blocks:
        """The granules that hold several classes."""
        return self.twins.only(self._counts.lengths > 1) if self.twins.size else self.twins

    def total(self, measure: str, argument: Any) -> Any:
        """A sum over the mixed granules."""
        if (measure, argument) not in self._totals:
            self._totals[measure, argument] = getattr(self.mixed, measure)(argument)
        return self._totals[measure, argument]

    @property
    def mixed_weights(self) -> np.ndarray:
        return self.total("class_weights", self.class_count)

    @cached_property
    def consistent(self) -> bool:
        return not self.mixed_weights.any()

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
        if self.consistent and self.twins.size * 3 < self.table.size:
            return self.table
        single = np.ones(self.table.size, bool)
        single[self.twins.rows()] = False
        folded = labelling.fold(self.twins.records, self._counts, self._twin_labels(labelling))
        records = np.concatenate([self.table.records.compress(single, axis=0), folded])
        return Blocks.whole(records, self.table.layout)

    def labelled_near(self, examples: np.ndarray, fields: Fields, labelling: Labelling) -> Blocks:
        """The same for only the rows that agree with one of these records on the fields."""
        if labelling in self._items:
            return self._items[labelling].agreeing_with(examples, fields)
        near = self.table.agreeing_with(examples, fields)
        return near if self.consistent else near.relabelled(self._fields, labelling)

    def row_labels(self, labelling: Labelling) -> np.ndarray | None:
        """Negative for a row that is left out. None if they are the classes."""
        if self.consistent:
            return None
        labels = classes_of(self.table.records)
        labels[self.twins.rows()] = np.repeat(self._twin_labels(labelling), self.twins.sizes())
        return labels

    def look_up(
        self, rows: np.ndarray, fields: Fields, labelling: Labelling
    ) -> tuple[np.ndarray, np.ndarray]:
        """Labels that tell some rows apart as the method's do (negative for none), and their codes."""
        records = self.table.records.take(rows.ravel(), axis=0)
        labels = classes_of(records)
        if not self.consistent and self.table.size < _FEW_ROWS:
            labels = self.row_labels(labelling)[rows]  # type: ignore[index]
        elif not self.consistent:
            near = self.table.agreeing_with(records, self._fields).gathered(self._fields)
            order = near.rows().argsort()
            places = order[np.searchsorted(near.rows(), rows.ravel(), sorter=order)]
            labels = np.repeat(labelling.labels(near.class_counts()), near.sizes())[places]
        return labels.reshape(rows.shape), codes_of(records, self.table.layout, fields).reshape(
            *rows.shape, -1
        )

    def with_columns(self, table: Blocks) -> tuple["Granules", bool]:
        """Those of the same rows with more fields, which can only part twins; and whether all labels stay."""
        if self.consistent:
            alone = self._twins is not None and not self._twins.size
            return Granules(
                table, self.class_count, table.emptied() if alone else None, dict(self._totals)
            ), True
        new_fields = range(len(self._fields), len(table.layout) + LABEL)
        twins = Blocks(
            table.records.take(self.twins.rows(), axis=0), table.layout, self.twins.bounds, self.twins.size
        )
        if twins.splits(new_fields).any():
            return Granules(table, self.class_count, twins.refine(new_fields, KEEP_TWINS)), False
        return Granules(table, self.class_count, twins, dict(self._totals)), True

    def with_rows(self, table: Blocks) -> "Granules":
        """Those of a table that has more rows after these. Only the granules that they fall in change."""
        added = table.records[self.table.size :]
        for labelling, items in list(self._items.items()):
            # Where most rows are twins, the new ones touch much of the table, but few of its folded records.
            if 3 * (items.size + len(added)) < table.size and self.consistent:
                merged = Blocks.whole(joined(items.records, added), table.layout)
                if merged.refine(self._fields).decided:
                    grown = Granules(table, self.class_count, None, dict(self._totals))
                    grown._items[labelling] = merged
                    return grown
        touched = table.agreeing_with(added, self._fields)
        old = Blocks.whole(touched.records[rows_of(touched.records) < self.table.size], table.layout)
        before, after = old.refine(self._fields), touched.refine(self._fields)
        totals = {
            (measure, argument): total
            + getattr(after, measure)(argument)
            - getattr(before, measure)(argument)
            for (measure, argument), total in list(self._totals.items())
        }
        return Granules(table, self.class_count, None, totals)
