"""How much more a column says about the class, within cells, than it would with the classes shuffled.

The statistic is the deviance G. Its mean over all shuffles comes from the hypergeometric distribution, so
it holds for rare classes and for columns of many values, where the textbook degrees of freedom do not.
"""

import math

import numpy as np

from roughcut.parallel import inlined, kernel, run, spans, task_count, unsigned

_X_LOG_X = np.arange(4096) * np.log(np.arange(4096).clip(1))
_SMOOTH = 3.0  # From this expected count on, a series replaces the exact sum.


def deviances(counts: np.ndarray, views: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """G and its mean by chance, by column and view.

    `counts` are rows by column, cell, atom and class. `views[column, view]` has each atom's bin, or is -1.
    """
    found = np.zeros((*views.shape[:2], 2))
    pieces = spans(len(counts), task_count(8 * counts.size))
    run(_deviances, [(counts[a:b], views[a:b], _X_LOG_X, found[a:b]) for a, b in pieces])
    return found[..., 0], found[..., 1]


def surprise(deviance: np.ndarray, by_chance: np.ndarray) -> np.ndarray:
    """−log of the chance of a G this large: the saddlepoint tail of a χ² with the same mean."""
    mean = by_chance.clip(1e-9)
    excess = (deviance - mean).clip(0)
    exponent = (excess - mean * np.log1p(excess / mean)) / 2
    return exponent + np.log((excess * np.sqrt(math.pi / mean.clip(1))).clip(1))


@inlined
def _f(count: int, table: np.ndarray) -> float:
    return table[unsigned(count)] if count < len(table) else count * math.log(count)


@inlined
def _mean_f(one: int, other: int, total: int, table: np.ndarray) -> float:
    """The mean of x log x, where x is the overlap of two random sets of these sizes."""
    a, b, n = float(one), float(other), float(total)
    mean = a * b / n
    if mean >= _SMOOTH:
        spread = (n - a) * (n - b) / (n * (n - 1))  # The variance over the mean.
        skew = (n - 2 * a) * (n - 2 * b) / (n * (n - 2))
        return mean * math.log(mean) + spread / 2 + spread * (spread / 4 - skew / 6) / mean
    overlap, odds, all_odds, weighted = max(one + other - total, 0), 1.0, 0.0, 0.0
    while odds > 1e-5 * all_odds:
        all_odds += odds
        weighted += odds * _f(overlap, table)
        odds *= (a - overlap) * (b - overlap) / ((overlap + 1) * (n - a - b + overlap + 1))
        overlap += 1
    return weighted / all_odds


@kernel
def _deviances(counts: np.ndarray, views: np.ndarray, table: np.ndarray, found: np.ndarray) -> None:
    columns, cells, width, class_count = counts.shape
    by_bin = np.zeros((width, class_count), np.int64)
    by_class, present = np.zeros(class_count, np.int64), np.zeros(class_count, np.int64)
    for column in range(columns):
        for cell in range(cells):
            total, kinds, margins = 0, 0, 0.0
            for kind in range(class_count):
                rows = 0
                for atom in range(width):
                    rows += counts[column, cell, atom, kind]
                if rows:
                    by_class[kinds], present[kinds] = rows, kind
                    total, kinds, margins = total + rows, kinds + 1, margins - _f(rows, table)
            for view in range(views.shape[1] if kinds > 1 else 0):
                if views[column, view, 0] < 0:
                    continue
                bins = 0
                for atom in range(width):
                    bin_ = views[column, view, atom]
                    bins = max(bins, bin_ + 1)
                    for kind in range(kinds):
                        by_bin[unsigned(bin_), kind] += counts[column, cell, atom, unsigned(present[kind])]
                seen = expected = margins + _f(total, table)
                for bin_ in range(bins):
                    size = 0
                    for kind in range(kinds):
                        size += by_bin[bin_, kind]
                    seen, expected = seen - _f(size, table), expected - _f(size, table)
                    for kind in range(kinds if size else 0):
                        seen += _f(by_bin[bin_, kind], table)
                        expected += _mean_f(size, by_class[kind], total, table)
                        by_bin[bin_, kind] = 0
                found[column, view, 0] += 2 * seen
                found[column, view, 1] += 2 * expected
