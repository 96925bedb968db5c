"""How coarse a chosen column can be, given the other chosen columns."""

import math
from itertools import combinations, pairwise

import numpy as np

from roughcut.search.selection.chance import deviances

_SIZES = (2, 3, 4, 6, 8, 12, 16, 24, 32, 48)
_LEAST_DEVIANCE, _LEAST_SHARE = 6.0, 0.002  # What a bin must add: in itself, and of the table's deviance.


def merged_levels(counts: np.ndarray, in_order: int) -> list[np.ndarray]:
    """Nested ways to bin the atoms, coarsest first, from joining the two bins that differ least.

    `counts` are rows by cell, atom and class. Atoms in order join only their neighbours, and the atom for
    missing values, which follows them, joins none.
    """
    size = counts.shape[1]
    bins = {atom: counts[:, atom] for atom in range(in_order or size)}
    entropies = {atom: _entropy(own) for atom, own in bins.items()}
    rises: dict[tuple[int, int], float] = {}
    leaders, levels = np.arange(size), [np.arange(size)]
    while len(bins) > 2:
        pairs = list(pairwise(bins) if in_order else combinations(bins, 2))
        for a, b in pairs:
            if (a, b) not in rises:
                rises[a, b] = round(_entropy(bins[a] + bins[b]) - entropies[a] - entropies[b], 6)
        kept, gone = min(pairs, key=rises.__getitem__)
        bins[kept] = bins[kept] + bins.pop(gone)
        entropies[kept] = _entropy(bins[kept])
        rises = {pair: rise for pair, rise in rises.items() if kept not in pair}
        leaders[leaders == gone] = kept
        if len(bins) in _SIZES:
            levels.append(np.unique(leaders, return_inverse=True)[1])
    return levels[::-1]


def _entropy(counts: np.ndarray) -> float:
    """Rows times their conditional entropy, for rows by cell and class."""
    totals = counts.sum(axis=1)
    return float(totals @ np.log(totals.clip(1)) - np.vdot(counts, np.log(counts.clip(1))))


def best_level(
    counts: np.ndarray, levels: list[np.ndarray], contexts: int, classes: np.ndarray, prices: np.ndarray
) -> int:
    """The level whose bins say most beyond chance, after each bin has paid for itself.

    The cells of `counts` are those of several `contexts`, so each row is in that many. `classes` are the rows
    of each class, and `prices` what each level costs more than the coarsest, where 1 is a usual column.
    """
    seen, by_chance = (
        part[0] / contexts for part in deviances(counts[np.newaxis], np.array([levels], np.int32))
    )
    whole = 2 * _entropy(classes[np.newaxis])
    bins = np.array([level.max() + 1 for level in levels])
    toll = max(_LEAST_DEVIANCE, _LEAST_SHARE * whole)
    values = seen - by_chance - np.sqrt(2 * by_chance) - toll * (bins + math.e * prices)
    return int(values.argmax())
