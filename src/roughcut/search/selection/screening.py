"""Which columns, or pairs of columns, say more about the class than the best of so many would by chance."""

import math
from collections.abc import Sequence

import numpy as np

from roughcut import progress
from roughcut.search.selection.chance import deviances, surprise
from roughcut.search.selection.ferns import Ferns
from roughcut.search.selection.sample import Context

# The chance that noise gets through: as the first column, at each later step, and as a pair.
_FIRST_RISK, _LATER_RISK, _PAIR_RISK = 0.03, 0.05, 0.02
_MOST_CONTEXTS, _CELLS_A_STEP = 4, 1 << 21

MOST_PAIRS, PAIR_CELLS = 1 << 18, 1 << 28
_PAIR_BINS = 5


class Screen:
    def __init__(self, ferns: Ferns) -> None:
        self.ferns, self.sample = ferns, ferns.sample
        atoms, self.columns = self.sample.atoms, self.sample.candidates
        self._handicaps = np.array([own.handicap for own in atoms])
        self._piled = np.array([own.fitted > 0 for own in atoms], bool)
        self._view_handicaps = np.log([len(own.views) for own in atoms])
        self.alone = np.zeros(len(atoms))
        self.alone[self.columns] = self._surprises(ferns.whole(), self.columns)
        self.alone[self._piled] = [own.evidence for own in atoms if own.fitted]
        self.related = np.zeros(len(atoms), bool)  # Which columns have beaten chance, at any step.
        self._strongest = self.alone.copy()
        self._admit(self.alone, _FIRST_RISK)
        self._pairs: list[tuple[int, int]] | None = None

    def promises(self, chosen: Sequence[int]) -> np.ndarray:
        """Each column's surprise with the chosen ones held about fixed; −∞ for those that cannot be added."""
        columns = np.setdiff1d(self.columns, chosen)
        promises = np.full(len(self.alone), -np.inf)
        if not chosen or not len(columns):
            promises[columns] = self.alone[columns]
            return promises
        count = int(np.clip(_CELLS_A_STEP // (self.sample.rows * len(columns)), 1, _MOST_CONTEXTS))
        contexts = self.ferns.contexts(chosen, count, int(self.sample.sizes[columns].max()))
        promises[columns] = np.mean([self._surprises(context, columns) for context in contexts], axis=0)
        self._strongest = np.where(self._piled, self.alone, np.maximum(self._strongest, promises))
        self._admit(self._strongest, _LATER_RISK)
        return promises

    def pairs(self) -> list[tuple[int, int]]:
        """The pairs that beat chance by what they say only together, the best first."""
        if self._pairs is None:
            self._pairs = self._find_pairs()
        return self._pairs

    def _surprises(self, context: Context, columns: np.ndarray, views: int | None = None) -> np.ndarray:
        parts = [
            surprise(*deviances(counts, self.sample.views[batch, :views, : counts.shape[2]].copy())).max(
                axis=1
            )
            for batch, counts in self.sample.counts(context, columns)
        ]
        return np.concatenate([np.empty(0), *parts]) - self._view_handicaps[columns]

    def _admit(self, surprises: np.ndarray, risk: float) -> None:
        """Benjamini and Hochberg's rule: the more columns are related, the less the next has to show."""
        ranked = np.sort((surprises - self._handicaps)[self.columns])[::-1]
        passed = np.flatnonzero(ranked > np.log(len(ranked) / (risk * np.arange(1, len(ranked) + 1))))
        if len(passed):
            self.related |= surprises - self._handicaps >= ranked[passed[-1]]

    def _find_pairs(self) -> list[tuple[int, int]]:
        columns = self.columns[~self._piled[self.columns]]
        columns = columns[(-self.alone[columns]).argsort(kind="stable")]
        budget = max(min(MOST_PAIRS, PAIR_CELLS // self.sample.rows), 4 * len(columns))
        tried, found = 0, []
        for at, anchor in enumerate(columns[:-1].tolist()):
            partners = columns[at + 1 :]
            if tried + len(partners) > budget:
                break
            progress.report("Looking at pairs of columns", tried / min(budget, math.comb(len(columns), 2)))
            tried += len(partners)
            views = self.sample.atoms[anchor].views
            bins = views[max(int((views.max(axis=1) < _PAIR_BINS).sum()) - 1, 0)]
            together = self._surprises(self.ferns.split_by(anchor, bins), partners, 2)
            gains = together - self.alone[partners].clip(0)
            found += [(-gains[best], anchor, int(partners[best])) for best in (-gains).argsort()[:4]]
        needed = math.log(max(tried, 1) / _PAIR_RISK)
        return [(anchor, partner) for loss, anchor, partner in sorted(found) if -loss > needed]
