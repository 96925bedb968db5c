"""How coarse a chosen column can be, given the other chosen columns."""

from itertools import combinations, pairwise

import numpy as np

from roughcut.selection.chance import deviances
from roughcut.selection.forward import LEAST_GAIN

_SIZES = (2, 3, 4, 6, 8, 12, 16, 24, 32, 48)
_SHARE_A_BIN = 0.002  # Of the table's deviance.
_LUCK_A_CATEGORY = 0.7  # Halving equal categories by their luck gains 2/π for each.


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
    tables: list[np.ndarray], levels: list[np.ndarray], prices: np.ndarray | float = 0.0, grouped: int = 0
) -> int:
    """The level whose bins say most beyond chance, after each bin has paid for itself.

    Each table has all rows by cell, atom and class. `prices` are what the levels cost more than the
    coarsest, where 1 is a usual column. `grouped` categories were put in groups by their classes.
    """
    found = deviances(np.concatenate(tables)[np.newaxis], np.array([levels], np.int32))
    seen, by_chance = (part[0] / len(tables) for part in found)
    classes = tables[0].sum(axis=(0, 1))
    whole = 2 * _entropy(classes[np.newaxis])
    fitting = 2 * np.log1p(classes.sum())  # Schwarz's price for two numbers: a cut and a share.
    bins = np.array([level.max() + 1 for level in levels])
    toll = bins * max(fitting, _SHARE_A_BIN * whole, _LUCK_A_CATEGORY * grouped) + prices * LEAST_GAIN * whole
    return int((seen - by_chance - np.sqrt(2 * by_chance.clip(0)) - toll).argmax())
