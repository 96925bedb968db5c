"""A set of columns is judged by the squared error, on rows that did not fit it, of the best blend of models.

Ferns and the additive model each give an opinion of a row's shares. A mean of rough estimates is too timid,
so each also gives it sharpened. The blend is of how the four differ from the shares that no column gives.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

from roughcut.selection.additive import AdditiveFit
from roughcut.selection.ferns import Ferns
from roughcut.selection.sample import Sample
from roughcut.selection.tally import OPINIONS, PLAIN_ADDITIVE, Models, Tally, Tile, inner_products
from roughcut.selection.tally_kernels import PRECISION

_SUBSETS = np.array(list(product([0.0, 1.0], repeat=OPINIONS)))
# If an event is rare, one lucky row can make the bolder opinions look better than several weak columns do.
# So a blend that uses any but the plain additive one pays this share of the most that a row can lose.
_BOLDNESS = 0.3
_IS_BOLD = _SUBSETS @ (np.arange(OPINIONS) != PLAIN_ADDITIVE) > 0
# Class weights magnify a straight line's errors near 0. So it is damped, and the blend restores it.
_DAMPING = 0.25


@dataclass(frozen=True)
class Verdict:
    fit: AdditiveFit
    loss: float  # As a share of the loss with no column.
    by_part: np.ndarray  # The same for each tested part.
    blend: np.ndarray  # The weight of each opinion.

    @property
    def columns(self) -> tuple[int, ...]:
        return self.fit.columns

    @property
    def uses_ferns(self) -> bool:
        return bool(self.blend[:PLAIN_ADDITIVE].any())


class Judge:
    def __init__(self, sample: Sample) -> None:
        self._sample, self.ferns = sample, Ferns(sample)
        totals = sample.holdout.training(sample.part_totals) * sample.outcomes.factors
        self._baseline = totals / totals.sum(axis=1, keepdims=True).clip(1e-300)
        misses = ((np.eye(len(sample.prior)) - self._baseline[-1]) ** 2).sum(axis=1) * sample.outcomes.factors
        self._price = _BOLDNESS * misses.max() * sample.unit * PRECISION

    def verdict(self, fit: AdditiveFit) -> Verdict:
        """On the columns of this fit."""
        if not fit.columns:
            return Verdict(fit, 1.0, np.ones(len(self._sample.holdout.tested)), np.zeros(OPINIONS))
        products = self.over_rows(fit, inner_products).astype(np.float64)
        blend, paid = _best_blend(products.sum(axis=0), self._price)
        errors = np.append(blend, -1)
        losses, with_none = (products @ errors @ errors).clip(0), products[:, -1, -1].clip(1)
        losses += paid * with_none / with_none.sum()
        # A row helped to pile up its own category, which leaving it out does not undo.
        losses *= 1 + 2 * sum(self._sample.bins[column].piled for column in fit.columns) / self._sample.rows
        return Verdict(fit, float(losses.sum() / with_none.sum()), losses / with_none, blend)

    def over_rows(self, fit: AdditiveFit, measure: Callable[[Tile], np.ndarray]) -> np.ndarray:
        """A measure of the opinions, added up for each tested part."""
        sample, columns = self._sample, np.array(fit.columns, np.int64)
        is_beside = np.isin(columns, list(fit.beside_ferns))
        tallies, estimates = self.ferns.fitted(columns[~is_beside].tolist())
        tables, constants = fit.tables()
        beside = np.ascontiguousarray(tables[:, is_beside]) * np.float32(
            estimates.shape[1]
        )  # Ferns are summed.
        if sample.outcomes.factors.min() < 1:
            tables *= _DAMPING
            constants = sample.prior + _DAMPING * (constants - sample.prior)
        tables[:, :1, :, :-1] += constants[:, np.newaxis, np.newaxis]
        models = Models(estimates, tables, columns, self._baseline, np.flatnonzero(is_beside), beside)
        return tallies.total(Tally.over_tiles, models, measure)


def _best_blend(products: np.ndarray, price: float) -> tuple[np.ndarray, float]:
    """Least squares with no negative weight, and what it paid to be bold. Every subset is tried."""
    gram, with_actual = products[:-1, :-1], products[:-1, -1]
    ridge = np.eye(OPINIONS) * (1e-6 * products[-1, -1] + 1)
    grams = gram * _SUBSETS[:, :, np.newaxis] * _SUBSETS[:, np.newaxis] + ridge
    blends = np.linalg.solve(grams, (with_actual * _SUBSETS)[..., np.newaxis])[..., 0]
    best = np.where((blends >= 0).all(axis=1), blends @ with_actual - price * _IS_BOLD, -1).argmax()
    return blends[best], float(price * _IS_BOLD[best])
