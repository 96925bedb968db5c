"""Random yes-or-no questions about a column, one ladder of them for each fern."""

import numpy as np

from roughcut.parallel import kernel
from roughcut.selection.fine_bins import class_rates

_LEVELS, _BINS_FOR_THEM = 5, 33  # A column of more bins gets twice the levels.


def questions(counts: np.ndarray, in_order: int, ferns: int, random: np.random.RandomState) -> np.ndarray:
    """Each bin's answers, by fern and level. A level cuts every run of bins that those before it leave.

    `counts` are the rows by bin and class. Cuts that tell classes apart are the likelier ones.
    """
    if in_order:
        places = np.tile(np.arange(len(counts), dtype=np.float64), (ferns, 1))
        places[:, in_order:] = random.choice([-1, len(counts)], (ferns, 1))
    else:
        places = random.standard_normal((ferns, counts.shape[1])) @ class_rates(counts).T
        # Noise the size of a share's standard error, so that the order is not fitted to luck.
        places += random.standard_normal(places.shape) / np.sqrt(4 * counts.sum(axis=1) + 8)
    levels = _LEVELS if len(counts) <= _BINS_FOR_THEM else 2 * _LEVELS
    answers = np.zeros((ferns, levels, len(counts)), np.uint16)
    _ask(counts, places.argsort(kind="stable"), random.random_sample(answers.shape), answers)
    return answers


@kernel
def _ask(counts: np.ndarray, orders: np.ndarray, draws: np.ndarray, answers: np.ndarray) -> None:
    """Fill in `answers[fern, level, bin]`. Each fern lines the bins up in its row of `orders`, and
    `draws[fern, level, start]` picks the cut of the run that starts there.
    """
    size, class_count = counts.shape
    below, odds = np.zeros((size + 1, class_count + 1)), np.zeros(size + 1)
    cut = np.zeros(size + 1, np.bool_)
    for fern in range(len(orders)):
        for at in range(size):
            cut[at], below[at + 1, class_count] = False, below[at, class_count]
            for kind in range(class_count):
                below[at + 1, kind] = below[at, kind] + counts[orders[fern, at], kind]
                below[at + 1, class_count] += counts[orders[fern, at], kind]
        cut[size] = True
        for level in range(answers.shape[1]):
            start = 0
            while start < size:
                stop = start + 1
                while not cut[stop]:
                    stop += 1
                rows, all_odds = below[stop, class_count] - below[start, class_count], 0.0
                for gap in range(start + 1, stop):
                    lower, gain = below[gap, class_count] - below[start, class_count], 0.0
                    if 0 < lower < rows:
                        for kind in range(class_count):
                            share = (below[gap, kind] - below[start, kind]) / lower
                            gain += (share - (below[stop, kind] - below[gap, kind]) / (rows - lower)) ** 2
                        all_odds += lower * (rows - lower) / rows * (gain + 2 / rows)
                    odds[gap] = all_odds
                if all_odds:
                    gap = start + 1
                    while gap < stop - 1 and odds[gap] <= draws[fern, level, start] * all_odds:
                        gap += 1
                    cut[gap] = True
                    for at in range(gap, stop):
                        answers[fern, level, orders[fern, at]] = 1
                start = stop
