"""How much more a column says about the class than it would with the classes shuffled.

A test's *surprise* is −log of its p-value. The main statistic is the deviance G, added up over cells. Its
mean over all shuffles comes from the hypergeometric distribution, so it holds for rare classes and for
columns of many values, where the textbook degrees of freedom do not.
"""

import math

import numpy as np

from roughcut.parallel import inlined, kernel, run, spans, subkernel, task_count, unsigned

CUTS_TRIED = 30  # The best cut of a long column is as lucky as the best of about so many independent ones.
_X_LOG_X = np.arange(4096) * np.log(np.arange(4096).clip(1))
_REMEMBERED = 1 << 11
_SMOOTH = 3.0  # From this expected count on, a series replaces the exact sum.


def deviances(counts: np.ndarray, views: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """G and its mean by chance, by column and view.

    `counts` are rows by column, cell, fine bin and class. `views[column, view]` has a bin for each fine
    bin, or is -1 if the column has no such view.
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


def cut_surprise(counts: np.ndarray) -> np.ndarray:
    """For each column, that of the cut which best parts one class from the rest, by Fisher's exact test.

    G spreads its power over all classes, and so misses a marker of one class among many. `counts` are rows
    by column, bin and class.
    """
    members = counts.sum(axis=1, keepdims=True)
    total = members.sum(axis=2, keepdims=True)
    inside = counts.cumsum(axis=1)
    size = inside.sum(axis=2, keepdims=True)
    # Take the side of each cut on which the class is commoner than elsewhere.
    other_side = inside / size.clip(1) < members / total.clip(1)
    inside, size = np.where(other_side, members - inside, inside), np.where(other_side, total - size, size)
    exactly = _log_choices(members, inside) + _log_choices(total - members, size - inside)
    exactly -= _log_choices(total, size)
    # Each further row of the class is less likely by at least this ratio, which bounds the tail.
    ratio = (members - inside) / (inside + 1) * (size - inside) / (total - members - size + inside + 1)
    best = (np.log1p(-ratio.clip(max=1 - 1e-9)) - exactly).max(axis=1)
    # Few cuts can part a small class so well, and only those count as tried (Tarone 1990).
    tried = (_log_choices(total, members)[:, 0] - best).clip(0, math.log(CUTS_TRIED))
    class_count = counts.shape[2]
    return (best - tried).max(axis=1) - math.log(2 * class_count if class_count > 2 else 2)


def _log_choices(total: np.ndarray, taken: np.ndarray) -> np.ndarray:
    def log_factorial(count: np.ndarray) -> np.ndarray:
        after = count + 1.0  # Stirling's series, which is right to 0.003 even for 0.
        return (after - 0.5) * np.log(after) - after + math.log(2 * math.pi) / 2 + 1 / (12 * after)

    return log_factorial(total) - log_factorial(taken) - log_factorial(total - taken)


@inlined
def _x_log_x(count: int, table: np.ndarray) -> float:
    return table[unsigned(count)] if count < len(table) else count * math.log(count)


@subkernel
def _mean_x_log_x(one: int, other: int, total: int, table: np.ndarray) -> float:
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
        weighted += odds * _x_log_x(overlap, table)
        odds *= (a - overlap) * (b - overlap) / ((overlap + 1) * (n - a - b + overlap + 1))
        overlap += 1
    return weighted / all_odds


@kernel
def _deviances(counts: np.ndarray, views: np.ndarray, table: np.ndarray, found: np.ndarray) -> None:
    """Add G and its mean to `found[column, view]`. `table` has x log x for small x."""
    columns, cells, width, class_count = counts.shape
    by_bin = np.zeros((width, class_count), np.int64)
    by_class, present = np.zeros(class_count, np.int64), np.zeros(class_count, np.int64)
    # All columns have the same cells, so the same few means are asked for again and again.
    asked, means = np.zeros((_REMEMBERED, 3), np.int64), np.zeros(_REMEMBERED)
    for column in range(columns):
        for cell in range(cells):
            occupied = 0
            for fine in range(width):
                rows = 0
                for kind in range(class_count):
                    rows |= counts[column, cell, fine, kind]
                occupied += rows != 0
            if occupied < 2:  # G is 0, whatever the shuffle. In a sparse table, most cells are so.
                continue
            total, kinds, margins = 0, 0, 0.0
            for kind in range(class_count):
                rows = 0
                for fine in range(width):
                    rows += counts[column, cell, fine, kind]
                if rows:
                    by_class[kinds], present[kinds] = rows, kind
                    total, kinds, margins = total + rows, kinds + 1, margins - _x_log_x(rows, table)
            for view in range(views.shape[1] if kinds > 1 else 0):
                if views[column, view, 0] < 0:
                    continue
                bins = 0
                for fine in range(width):
                    bin_ = views[column, view, fine]
                    bins = max(bins, bin_ + 1)
                    for kind in range(kinds):
                        by_bin[unsigned(bin_), kind] += counts[column, cell, fine, unsigned(present[kind])]
                seen = expected = margins + _x_log_x(total, table)
                for bin_ in range(bins):
                    size = 0
                    for kind in range(kinds):
                        size += by_bin[bin_, kind]
                    seen, expected = seen - _x_log_x(size, table), expected - _x_log_x(size, table)
                    for kind in range(kinds if size else 0):
                        seen += _x_log_x(by_bin[bin_, kind], table)
                        other = by_class[kind]
                        at = unsigned((size + 257 * other + 4099 * total) % _REMEMBERED)
                        if (asked[at, 0] != size) | (asked[at, 1] != other) | (asked[at, 2] != total):
                            asked[at, 0], asked[at, 1], asked[at, 2] = size, other, total
                            means[at] = _mean_x_log_x(size, other, total, table)
                        expected += means[at]
                        by_bin[bin_, kind] = 0
                found[column, view, 0] += 2 * seen
                found[column, view, 1] += 2 * expected
