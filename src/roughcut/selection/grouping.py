"""How coarse a chosen column can be: its fine bins are joined while nothing speaks for keeping them apart.

Three things can. Two bins may differ in their additive effect; or within cells that hold the other chosen
columns about fixed, as in an interaction; or, for categories, in plain view of anyone who reads the table.
Each difference is measured as a multiple of its *toll*, the χ² that one more bin must gain.
"""

import math
from dataclasses import dataclass, replace
from itertools import combinations, pairwise

import numpy as np

from roughcut.points.smoothing import shape_of
from roughcut.selection.chance import deviances
from roughcut.selection.fine_bins import FineBins, joined

_SIZES = (2, 3, 4, 6, 8, 12, 16, 24, 32, 48)  # Of the ladder's scales, beside the chosen one.
_SMOOTH_TOLL = 0.7  # Smoothing has taken out the noise, so this only keeps the bins few.
_CATEGORY_TOLL = 4.0  # Categories have no neighbours to smooth their noise away.
_SHARE_OF_GAIN = 0.0002  # On a long table, where any difference is significant, it must also matter.
_SHARE_IN_CELLS = 0.002  # The same within cells, as a share of the table's deviance.
_SHARE_IN_VIEW = 0.02  # Of the column's own χ².
_SHARE_A_PRICE = 0.005  # Of the table's deviance: what a scale must gain for the cost of a usual column.
_LUCK_A_CATEGORY = 0.7  # Halving equal categories by their luck gains 2/π for each.
_CELL_CAUTION = 2.5  # Standard deviations.


@dataclass(frozen=True)
class Effect:
    """Sums by bin and output, whose noise has the bins' weights for its variance."""

    weights: np.ndarray
    sums: np.ndarray
    toll: float

    def differences(self, members: np.ndarray) -> np.ndarray:
        """For pairs of bins. `members[pair, side]` is 1 for the fine bins on that side."""
        weights = (members @ self.weights).clip(1e-12)
        means = members @ self.sums / weights[..., np.newaxis]
        squares = ((means[:, 0] - means[:, 1]) ** 2).sum(axis=1)
        return squares * weights.prod(axis=1) / weights.sum(axis=1) / self.toll

    def explained(self, bins: np.ndarray) -> float:
        """The χ² between these bins."""
        weights, sums = np.bincount(bins, self.weights).clip(1e-12), joined(self.sums, bins)
        return float((sums**2).sum(axis=1) @ (1 / weights) - (sums.sum(axis=0) ** 2).sum() / weights.sum())


@dataclass(frozen=True)
class InCells:
    """Rows by fine bin, cell and class. The cells of several contexts follow one another."""

    counts: np.ndarray
    contexts: int
    luck: float = 0.0  # What free grouping gains by chance.

    @property
    def deviance(self) -> float:
        """The table's, with no column."""
        classes = self.counts.sum(axis=(0, 1)) / self.contexts
        return float(-2 * classes @ np.log((classes / max(classes.sum(), 1)).clip(1e-300)))

    @property
    def toll(self) -> float:
        return max(_step_toll(self.counts.sum() / self.contexts), _SHARE_IN_CELLS * self.deviance, self.luck)

    def differences(self, members: np.ndarray) -> np.ndarray:
        counts = np.tensordot(members, self.counts, 1).transpose(0, 2, 1, 3).astype(np.int64, order="C")
        apart = np.tile(np.array([0, 1], np.int32), (len(members), 1, 1))
        seen, by_chance = (found[:, 0] / self.contexts for found in deviances(counts, apart))
        return (seen - by_chance) / (self.toll + _CELL_CAUTION * np.sqrt(2 * by_chance.clip(0)))


def _step_toll(rows: float) -> float:
    """Schwarz's price for two numbers: a cut and a share."""
    return 2 * math.log1p(rows)


def additive_effect(raw: Effect, bins: FineBins, freedom: int, whole_gain: float) -> Effect:
    """A column's effect as a few sharp steps, or smoothed if that is the likelier account of it.

    `whole_gain` is the χ² of all chosen columns.
    """
    least = _SHARE_OF_GAIN * whole_gain
    toll = max(_step_toll(raw.weights.sum()) + 2 * (freedom - 1), luck_of(bins) * freedom)
    levels, scale = merged_levels([replace(raw, toll=toll)], bins.size, bins.in_order)
    steps, shape = levels[scale - 1], shape_of(raw.weights, raw.sums, bins.in_order, freedom)
    # Piles differ by their categories' luck, which smoothing would take for an effect.
    if bins.piled or raw.explained(steps) - steps.max() * toll > shape.evidence:
        return replace(raw, toll=max(toll, least))
    smoothed = shape.smoothed(raw.weights, raw.sums) * raw.weights[:, np.newaxis]
    return Effect(
        raw.weights, smoothed, max((_SMOOTH_TOLL if bins.in_order else _CATEGORY_TOLL) * freedom, least)
    )


def plain_effect(raw: Effect, bins: FineBins, freedom: int) -> Effect:
    """What a reader would see of a column by itself. Categories that look far apart are not grouped."""
    whole = raw.explained(np.arange(bins.size))
    return replace(
        raw, toll=max(2 * _step_toll(raw.weights.sum()), luck_of(bins) * freedom, _SHARE_IN_VIEW * whole)
    )


def luck_of(bins: FineBins) -> float:
    """The χ² that categories gain by chance when they are free to group."""
    return 0 if bins.in_order else _LUCK_A_CATEGORY * (bins.piled or bins.size)


def merged_levels(views: list[Effect | InCells], size: int, in_order: int) -> tuple[list[np.ndarray], int]:
    """Nested ways to bin `size` fine bins, coarsest first, and the scale at which every bin pays its toll.

    The two bins that differ least are joined, again and again. Bins in order join only their neighbours, and
    the one for missing values, which follows them, joins none.
    """
    leaders, left = np.arange(size), list(range(in_order or size))
    levels, chosen = {len(left): leaders.copy()}, 0
    differences: dict[tuple[int, int], tuple[bool, float]] = {}  # Whether any toll is paid; and their sum.
    while len(left) > 2:
        pairs = list(pairwise(left) if in_order else combinations(left, 2))
        if new := [pair for pair in pairs if pair not in differences]:
            members = (leaders == np.array(new)[..., np.newaxis]).astype(np.float64)
            found = np.array([view.differences(members) for view in views]).round(9)
            keys = zip((found.max(axis=0) > 1).tolist(), found.sum(axis=0).tolist(), strict=True)
            differences.update(zip(new, keys, strict=True))
        kept, gone = min(pairs, key=differences.__getitem__)
        if differences[kept, gone][0] and not chosen:
            chosen = len(left)
        differences = {pair: key for pair, key in differences.items() if kept not in pair}
        leaders[leaders == gone] = kept
        left.remove(gone)
        levels[len(left)] = leaders.copy()
    chosen = chosen or len(left)
    sizes = sorted(count for count in levels if count in (*_SIZES, chosen, max(levels)))
    return [np.unique(levels[count], return_inverse=True)[1] for count in sizes], sizes.index(chosen) + 1


def best_scale(cells: InCells, levels: list[np.ndarray], prices: np.ndarray | float) -> int:
    """On a ladder that is given, the scale whose bins say most beyond chance, after paying their tolls.

    `prices` are what the scales cost more than the coarsest, where 1 is a usual column.
    """
    counts = np.ascontiguousarray(cells.counts.transpose(1, 0, 2)[np.newaxis], np.int64)
    seen, by_chance = (found[0] / cells.contexts for found in deviances(counts, np.array([levels], np.int32)))
    tolls = (
        np.array([level.max() + 1 for level in levels]) * cells.toll
        + prices * _SHARE_A_PRICE * cells.deviance
    )
    return int((seen - by_chance - np.sqrt(2 * by_chance.clip(0)) - tolls).argmax()) + 1
