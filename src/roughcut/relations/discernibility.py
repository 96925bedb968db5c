"""The discernibility matrix of a small table, under a partition method or a relation."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import compress

import numpy as np

from roughcut.engine.counts import ClassCounts
from roughcut.engine.labels import LEFT_OUT
from roughcut.engine.methods import Method
from roughcut.errors import RoughcutError
from roughcut.relations.methods import Likeness
from roughcut.relations.nearest import OUT_OF_ORDER
from roughcut.relations.pairs import Pairs
from roughcut.table.encoded_table import EncodedTable, Scales

MOST_ROWS, MOST_CELLS = 1_000, 20_000_000

Matrix = dict[tuple[int, int], list[str]]


def check_size(table: EncodedTable, scales: Scales) -> None:
    rows = table.in_memory("A discernibility matrix").table.size
    if rows > MOST_ROWS or rows * (rows - 1) // 2 * len(scales) > MOST_CELLS:
        raise RoughcutError(
            f"A discernibility matrix is for at most {MOST_ROWS:,} rows and {MOST_CELLS:,} pairs of rows × "
            f"columns, and this table has {rows:,} rows of {len(scales):,} columns. rc.reducts needs none."
        )


def under_method(table: EncodedTable, scales: Scales, method: Method, beta: Fraction) -> Matrix:
    """Two rows are kept apart if their blocks under these columns cannot merge without changing the score."""
    granules, class_count = table.in_memory(), len(table.target.classes)
    labelling = method.labelling(class_count, beta)
    classes = granules.row_labels(labelling) if labelling.becomes_class else table.target.codes
    codes = np.zeros((len(classes), len(scales)), np.int64)
    for field, (column, coarse) in enumerate(table.maps(scales.items())):
        codes[:, field] = coarse[table.codes(column)]
    used = np.flatnonzero(classes != LEFT_OUT)
    blocks = np.unique(codes[used], axis=0, return_inverse=True)[1].ravel()
    weights = np.zeros((len(used), class_count + 1), np.int64)  # Blocks × classes, and the boundary.
    np.add.at(weights, (blocks, classes[used]), table.target.weights[used])
    labels = method.merging(class_count).labels(ClassCounts.of_matrix(weights)[0])[blocks]
    pairs = ((row, used[labels != label]) for row, label in zip(used.tolist(), labels, strict=True))
    return _matrix(table, scales, ((row, others, codes[others] != codes[row]) for row, others in pairs))


def under_relation(table: EncodedTable, scales: Scales, likeness: Likeness) -> Matrix:
    """Two rows are kept apart if either would lose value by being alike to the other."""
    if likeness.relation.term != OUT_OF_ORDER:
        raise RoughcutError(
            f"The method {likeness.relation.name!r} has no discernibility matrix: it adds up the gaps in all "
            "columns, so no single column tells two rows apart."
        )
    pairs = Pairs(table, scales, likeness)
    apart = np.array([pairs.threats(row) for row in pairs.rows.tolist()])
    apart |= apart.T

    def entries() -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        for row, folded in enumerate(pairs.folded.tolist()):
            others = np.flatnonzero(apart[folded, pairs.folded])
            yield row, others, pairs.terms(folded, pairs.fields)[pairs.folded[others]] > 0

    return _matrix(table, scales, entries())


def _matrix(
    table: EncodedTable, scales: Scales, entries: Iterable[tuple[int, np.ndarray, np.ndarray]]
) -> Matrix:
    """Each entry has a row, the rows that it is kept apart from, and their masks of columns."""
    names = [table.catalog.names[column] for column in scales]
    given = table.given_positions(range(table.whole.size))
    return {
        (given[row], given[other]): list(compress(names, mask))
        for row, others, masks in entries
        for other, mask in zip(others[others > row].tolist(), masks[others > row].tolist(), strict=True)
    }
