"""Columns of a sparse matrix, encoded from its entries. A column's zeros are one entry for each class."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from roughcut.frames.column import Column
from roughcut.frames.decimals import as_doubles
from roughcut.scales.encoded import Encoded, Scaled
from roughcut.scales.learning import Learned, Learner
from roughcut.scales.ranking import scaled_numbers


@dataclass(frozen=True)
class SparseEncoded(Encoded):
    """`codes` has a single row, for the zeros."""

    others: tuple[np.ndarray, np.ndarray, np.ndarray]  # The row, column and code of every other cell.


def encode_sparse(matrix: Any, learner: Learner) -> SparseEncoded:
    """What `learner` makes of the dense columns. `matrix` is in CSC form, finite, and with no repeats."""
    count, class_count = matrix.shape[1], learner.cutter.class_count
    rows, columns = matrix.indices, np.repeat(np.arange(count), np.diff(matrix.indptr))
    zeros = np.zeros(class_count, np.int64)  # The weight of the zeros, by column and class.
    np.add.at(zeros, learner.classes, learner.weights)
    zeros = np.tile(zeros, (count, 1))
    np.subtract.at(zeros, (columns, learner.classes[rows]), learner.weights[rows])
    zero_columns, zero_classes = zeros.nonzero()

    values = np.append(_exact(matrix.data), np.zeros(len(zero_columns), matrix.dtype))
    owners = np.append(columns, zero_columns)
    order = np.lexsort((values, owners))
    values, owners = values[order], owners[order]
    is_new = np.append(True, (values[1:] != values[:-1]) | (owners[1:] != owners[:-1]))
    edges = np.searchsorted(owners, np.arange(count + 1))
    if learner.cut_numbers:
        classes = np.append(learner.classes[rows], zero_classes).astype(np.int32)
        weights = np.append(learner.weights[rows], zeros[zero_columns, zero_classes])
        ranges = np.column_stack([edges[:-1], edges[1:]])
        cuts = learner.cutter.cut(is_new, classes[order], weights[order], ranges)
        ascending, sizes, heights, binned = cuts.codes, cuts.bins, cuts.heights, cuts.bins < cuts.values
        learned = Learned.of("number", values, ranges, cuts, np.zeros(count, bool))
        scaled = partial(_scaled, learned, binned, matrix, learner.copy)
    else:
        ranks = is_new.cumsum() - 1
        ascending = ranks - ranks[edges[:-1]][owners]
        sizes, heights, binned = ascending[edges[1:] - 1] + 1, np.ones(count, np.int64), np.zeros(count, bool)
        scaled = partial(scaled_numbers, values[is_new], sizes.cumsum())

    codes, of_zeros = np.empty(len(order), np.int64), np.zeros((1, count), np.int64)
    codes[order] = ascending
    of_zeros[0, zero_columns] = codes[len(rows) :]
    return SparseEncoded(of_zeros, sizes, heights, binned, scaled, (rows, columns, codes[: len(rows)]))


def _exact(numbers: np.ndarray) -> np.ndarray:
    return as_doubles(numbers) if numbers.dtype.kind == "f" else numbers


def _scaled(learned: Learned, binned: np.ndarray, matrix: Any, may_grow: bool, column: int) -> Scaled:
    if not binned[column]:
        return Scaled(learned.outline(column), by_code=learned.by_code(column))
    if may_grow:
        return Scaled(learned.outline(column), pieces=(_dense(matrix, column),))
    stored = matrix.data[matrix.indptr[column] : matrix.indptr[column + 1]]
    occurring = Column(
        "number", _exact(np.append(stored, np.zeros(int(len(stored) < matrix.shape[0]), stored.dtype)))
    )
    return Scaled(learned.outline(column), pieces=(occurring,), expand=partial(_dense, matrix, column))


def _dense(matrix: Any, column: int) -> Column:
    entries = slice(matrix.indptr[column], matrix.indptr[column + 1])
    stored = _exact(matrix.data[entries])
    values = np.zeros(matrix.shape[0], stored.dtype)
    values[matrix.indices[entries]] = stored
    return Column("number", values)
