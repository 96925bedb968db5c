"""Score every cut of every column in one pass, by moving rows from the right of their block to the left.

Only the undecided rows take part. A *cell* is the rows of one class in one block. The kernels take:

    lists     columns × undecided rows: the rows in each column's order
    codes     all columns × all rows
    columns   which column of `codes` each list is for
    blocks, cells, weights    for every row of the table
"""

import numpy as np

from roughcut.parallel import kernel, unsigned


@kernel
def narrowed(lists: np.ndarray, chosen: np.ndarray, blocks: np.ndarray, count: int) -> np.ndarray:
    """The chosen lists, with only the `count` rows whose block is not -1."""
    out = np.empty(len(chosen) * count + 1, np.int32)
    end = 0
    for index in chosen:
        for place in range(lists.shape[1]):
            row = out[unsigned(end)] = lists[index, place]
            end += blocks[unsigned(row)] >= 0
    return out[:end].reshape(len(chosen), count)


@kernel
def best_gaps(
    lists: np.ndarray,
    codes: np.ndarray,
    columns: np.ndarray,
    blocks: np.ndarray,
    cells: np.ndarray,
    weights: np.ndarray,
    by_pairs: bool,
    curve: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """For each list, the most that a cut gains, and the place that it comes before.

    The gain is in Gini loss, or in the pairs of different classes that are parted (Nguyen and Skowron's
    discernibility). `curve` is left with the gain before each place of the last list, or 0 if no gap.
    """
    count = lists.shape[1]
    block_weight, cell_weight, block_squares = np.zeros(count), np.zeros(count), np.zeros(count)
    block_count = cell_count = 0
    for row in lists[0]:
        block, cell, weight = blocks[row], cells[row], weights[row]
        block_squares[block] += weight * (2 * cell_weight[cell] + weight)
        block_weight[block] += weight
        cell_weight[cell] += weight
        block_count, cell_count = max(block_count, block + 1), max(cell_count, cell + 1)

    gains, places = np.zeros(len(lists)), np.zeros(len(lists), np.int64)
    # For each block: its weight on the left, Σ (cell's weight)² on either side, and Σ those ÷ their weight.
    state, cell_left = np.empty((block_count, 4)), np.empty(cell_count)
    for index in range(len(lists)):
        for block in range(block_count):
            state[block, 0], state[block, 1], state[block, 2] = 0.0, 0.0, block_squares[block]
            state[block, 3] = block_squares[block] / block_weight[block]
        cell_left[:] = 0.0
        column = unsigned(columns[index])
        gain, best, best_place, previous = 0.0, 0.0, 0, -1
        for place in range(count):
            row = unsigned(lists[index, place])
            code, block, cell, weight = (
                codes[column, row],
                unsigned(blocks[row]),
                unsigned(cells[row]),
                weights[row],
            )
            here = curve[place] = gain * (code != previous)
            if here > best:
                best, best_place = here, place
            previous = code
            left, alike_left = state[block, 0], cell_left[cell]
            state[block, 0], cell_left[cell] = left + weight, alike_left + weight
            if by_pairs:
                gain += weight * (block_weight[block] - cell_weight[cell] - 2 * (left - alike_left))
            else:
                state[block, 1] += weight * (2 * alike_left + weight)
                state[block, 2] -= weight * (2 * (cell_weight[cell] - alike_left) - weight)
                left, right = left + weight, max(block_weight[block] - left - weight, 1.0)
                purity = (state[block, 1] * right + state[block, 2] * left) / (left * right)
                gain += purity - state[block, 3]
                state[block, 3] = purity
        gains[index], places[index] = best, best_place
    return gains, places
