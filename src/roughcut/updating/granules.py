"""The granules of a table that grew, from those it had before, and the labels of a few of its rows."""

import numpy as np

from roughcut.engine import records as record
from roughcut.engine.blocks import Blocks
from roughcut.engine.granules import MemoryGranules
from roughcut.engine.labels import LEFT_OUT, Labelling
from roughcut.engine.protocol import KEEP_ALL, KEEP_TWINS, Fields
from roughcut.engine.records import START, classes_of, field_sizes, joined, rows_of
from roughcut.engine.splitting import key_masks, locate

_FEW_ROWS = 1 << 15  # Labelling all of so few rows costs less than seeking out some.


def with_columns(old: MemoryGranules, table: Blocks) -> tuple[MemoryGranules, bool]:
    """The granules once the table has more columns, and whether every row keeps its label.

    New columns can only divide granules, so rows that were alone need no look.
    """
    if not old.totals:  # Nothing has been worked out.
        return MemoryGranules(table, old.class_count), False
    if old.consistent:
        all_alone = old.known_twins is not None and not old.known_twins.size
        return MemoryGranules(
            table, old.class_count, dict(old.totals), table.emptied() if all_alone else None
        ), True
    new_fields = range(len(old.fields), len(field_sizes(table.layout)))
    twins = table.holding(table.heads.take(old.twins.rows(), axis=0), old.twins.bounds)
    if twins.splits(new_fields).any():
        return MemoryGranules(table, old.class_count, twins=twins.refine(new_fields, KEEP_TWINS)), False
    return MemoryGranules(table, old.class_count, dict(old.totals), twins), True


def with_rows(old: MemoryGranules, table: Blocks, class_count: int) -> MemoryGranules:
    """The granules once the table has more rows at its end. Only those that a new row falls in change."""
    added = table.records[old.table.size :]
    if not old.totals or class_count != old.class_count or 4 * len(added) > table.size:
        return MemoryGranules(table, class_count)
    for labelling, items in list(old.known_items.items()):
        # Where most rows are twins, the new ones touch much of the table, but few of its folded records.
        if 3 * (items.size + len(added)) < table.size and old.consistent:
            merged = Blocks.whole(joined(items.records, added), table.layout)
            if merged.refine(old.fields).decided:
                grown = MemoryGranules(table, class_count, dict(old.totals))
                grown.known_items[labelling] = merged
                return grown
    touched = table.agreeing_with(added, old.fields)
    old_rows = Blocks.whole(touched.records[rows_of(touched.records) < old.table.size], table.layout)
    before, after = old_rows.refine(old.fields), touched.refine(old.fields)
    totals = {
        (measure, argument): total + getattr(after, measure)(argument) - getattr(before, measure)(argument)
        for (measure, argument), total in list(old.totals.items())
    }
    grown = MemoryGranules(table, class_count, totals)
    for labelling, items in list(old.known_items.items()):
        if not old.consistent:
            grown.known_items[labelling] = _relabelled(items, touched, old.fields, labelling)
        elif after.decided and items is old.table:  # It still needs no labels and no folding.
            grown.known_items[labelling] = table
    return grown


def _relabelled(items: Blocks, touched: Blocks, fields: Fields, labelling: Labelling) -> Blocks:
    """Folded and labelled records, in which the granules of the `touched` rows are made anew from those."""
    is_touched = np.zeros(touched.rows().max() + 1, bool)
    is_touched[touched.rows()] = True
    places = np.flatnonzero(~is_touched[items.rows()])
    records = np.empty((len(places) + touched.size, items.records.shape[1]), np.int64)
    rest = Blocks.whole(items.records.take(places, 0, records[: len(places)], "clip"), items.layout)

    granules = touched.refine(fields, KEEP_ALL)
    counts = granules.class_counts()
    labels = (
        _ratio_labels(granules, rest, fields, labelling)
        if labelling.kind == "ratio"
        else labelling.labels(counts)
    )
    folded = labelling.fold(granules.records, counts, labels)
    records[rest.size : rest.size + len(folded)] = folded
    return Blocks.whole(records[: rest.size + len(folded)], items.layout)


def _ratio_labels(granules: Blocks, labelled: Blocks, fields: Fields, labelling: Labelling) -> np.ndarray:
    """A label for each granule: the one that its ratio of classes has in `labelled`, or else a new one."""
    old_labels = record.labels_of(labelled.records)
    places = np.full(max(old_labels.max(initial=0) + 1, labelling.class_count), -1)
    places[old_labels] = np.arange(labelled.size)
    mixed = places[labelling.class_count :]
    examples = labelled.agreeing_with(labelled.records[mixed[mixed >= 0]], fields).refine(fields, KEEP_ALL)
    # Ratios are numbered afresh, together with one granule for each old label.
    labels = labelling.labels(Blocks.side_by_side([examples, granules]).class_counts())
    renumbered = np.arange(labels.max() + 1)
    renumbered[labelling.class_count :] += len(mixed)
    renumbered[labels[: len(examples.bounds)]] = record.labels_of(examples.records[examples.bounds[:, START]])
    return renumbered[labels[len(examples.bounds) :]]


def labelled_near(granules: MemoryGranules, labelling: Labelling, first_row: int, fields: Fields) -> Blocks:
    """One labelled block of the rows that agree on the fields with `first_row` or any later row."""
    later = granules.table.records[first_row:]
    if labelling in granules.known_items:
        return granules.known_items[labelling].agreeing_with(later, fields)
    near = granules.table.agreeing_with(later, fields)
    return near if granules.consistent else near.relabelled(granules.fields, labelling)


def labels_of(granules: MemoryGranules, labelling: Labelling, rows: np.ndarray) -> np.ndarray:
    """Numbers that tell these rows apart as their labels do. A row that is left out gets a negative one."""
    records = granules.table.records.take(rows, axis=0)
    if granules.consistent:
        return classes_of(records)
    if labelling in granules.known_items:
        near = granules.known_items[labelling].agreeing_with(records, granules.fields)
        masks = key_masks(near.layout, granules.fields, records.shape[1])[0]
        return np.append(record.labels_of(near.records), LEFT_OUT)[
            locate(records, masks, near.records).clip(-1)
        ]
    if granules.table.size < _FEW_ROWS:
        return granules.row_labels(labelling)[rows]
    near = granules.table.agreeing_with(records, granules.fields).refine(granules.fields, KEEP_ALL)
    order = near.rows().argsort()
    places = order[np.searchsorted(near.rows(), rows, sorter=order)]
    return np.repeat(labelling.labels(near.class_counts()), near.sizes())[places]
