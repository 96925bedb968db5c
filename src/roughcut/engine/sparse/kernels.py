"""Splitting and scoring by the entries alone. `starts`, `rows` and `codes` are those of `SparseCells`."""

import numpy as np

from roughcut.engine.scoring import ENTROPY, GINI, entropy_of_mixing
from roughcut.parallel import kernel, subkernel, unsigned


@kernel
def group_rows(
    starts: np.ndarray, rows: np.ndarray, codes: np.ndarray, columns: np.ndarray, groups: np.ndarray
) -> None:
    """Give two rows one number in `groups`, which starts as zeros, exactly if they agree on these columns.

    The entries of one code of one column are a *run*. Each run moves its rows out of their groups.
    """
    most = 1
    for column in columns:
        most += starts[column + 1] - starts[column]
    moved_to, count, first_of_run = np.zeros(most, np.int64), 1, 1
    for column in columns:
        for entry in range(starts[column], starts[column + 1]):
            if entry == starts[column] or codes[entry] != codes[entry - 1]:
                first_of_run = count
            old = groups[rows[entry]]
            if moved_to[old] < first_of_run:
                moved_to[old], count = count, count + 1
            groups[rows[entry]] = moved_to[old]


@subkernel
def _loss(weights: np.ndarray, first: int, stop: int, measure: int, x_log_x: np.ndarray) -> float:
    """That of one block, whose classes have weights[first:stop]."""
    total = loss = 0.0
    for cell in range(first, stop):
        weight = weights[unsigned(cell)]
        loss += entropy_of_mixing(weight, total, x_log_x) if measure == ENTROPY else 2 * weight * total
        total += weight
    return loss / total if measure == GINI and total else loss


@kernel
def loss_changes(
    starts: np.ndarray,
    rows: np.ndarray,
    codes: np.ndarray,
    columns: np.ndarray,
    by_row: np.ndarray,
    firsts: np.ndarray,
    weights: np.ndarray,
    measure: int,
    x_log_x: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """For each column, how a split by it would change the loss, and whether it would split any block.

    A *cell* is one class of one block. `weights` are by cell, and `firsts` has each block's first cell and
    then their number. `by_row` is rows × (block or -1, cell, weight).
    """
    changes, splits = np.zeros(len(columns)), np.zeros(len(columns), np.bool_)
    in_run, rest = np.zeros(len(weights)), weights.copy()  # The rest is what no run of the column has taken.
    # The blocks that the run in hand has touched, and those that the column has: lists, and marks by block.
    touched, marks = np.zeros((2, len(firsts)), np.int64), np.zeros((2, len(firsts)), np.bool_)
    for place in range(len(columns)):
        by_run = by_column = 0
        stop = starts[columns[place] + 1]
        for entry in range(starts[columns[place]], stop):
            row = unsigned(rows[entry])
            block, cell = by_row[row, 0], unsigned(by_row[row, 1])
            if block >= 0:
                in_run[cell] += by_row[row, 2]
                touched[0, by_run], by_run = block, by_run + (not marks[0, block])
                touched[1, by_column], by_column = block, by_column + (not marks[1, block])
                marks[0, block] = marks[1, block] = True
            if entry + 1 < stop and codes[entry + 1] == codes[entry]:
                continue
            for touch in range(by_run):
                block = touched[0, touch]
                changes[place] += _loss(in_run, firsts[block], firsts[block + 1], measure, x_log_x)
                for each in range(firsts[block], firsts[block + 1]):
                    splits[place] |= in_run[each] < weights[each]
                    rest[each], in_run[each] = rest[each] - in_run[each], 0
                marks[0, block] = False
            by_run = 0
        for touch in range(by_column):
            first, last = firsts[touched[1, touch]], firsts[touched[1, touch] + 1]
            changes[place] += _loss(rest, first, last, measure, x_log_x) - _loss(
                weights, first, last, measure, x_log_x
            )
            for each in range(first, last):
                rest[each] = weights[each]
            marks[1, touched[1, touch]] = False
    return changes, splits
