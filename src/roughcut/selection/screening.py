"""Which columns, or pairs of columns, say more about the class than the best of so many would by chance."""

import math
from collections.abc import Sequence
from itertools import repeat

import numpy as np

from roughcut import progress
from roughcut.selection.chance import deviances, surprise
from roughcut.selection.crossing import bundles, crossed
from roughcut.selection.ferns import Ferns
from roughcut.selection.sample import Context

# The chance that noise gets through: as the first column, at each later step, and as a pair.
_FIRST_RISK, _LATER_RISK, _PAIR_RISK = 0.02, 0.05, 0.01
_MOST_CONTEXTS, _CELLS_A_STEP, _MIXING = 4, 1 << 21, 4

_MOST_PAIRS, _PAIR_CELLS, _FEWEST_ANCHORS = 1 << 18, 1 << 28, 4
_PAIR_BINS, _PAIR_VIEWS = 5, 2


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
        contexts = self.ferns.contexts(chosen, count, int(self.sample.sizes[columns].max()), _MIXING)
        promises[columns] = np.mean([self._surprises(context, columns) for context in contexts], axis=0)
        self._strongest = np.where(self._piled, self.alone, np.maximum(self._strongest, promises))
        self._admit(self._strongest, _LATER_RISK)
        return promises

    def is_striking(self, promise: float) -> bool:
        return promise > math.log(len(self.columns) / _PAIR_RISK)

    def pairs(self) -> list[tuple[int, int]]:
        """The pairs that beat chance by what they say only together, the best first."""
        if self._pairs is None:
            self._pairs = self._find_pairs()
        return self._pairs

    def _surprises(self, context: Context, columns: np.ndarray) -> np.ndarray:
        batches = self.sample.weights(context, columns)
        parts = [self._best_view(batch, self.sample.as_rows(weights)) for batch, weights in batches]
        return np.concatenate([np.empty(0), *parts])

    def _best_view(self, columns: np.ndarray, counts: np.ndarray, most: int | None = None) -> np.ndarray:
        views = np.ascontiguousarray(self.sample.views[columns, :most, : counts.shape[2]])
        return surprise(*deviances(counts, views)).max(axis=1) - self._view_handicaps[columns]

    def _admit(self, surprises: np.ndarray, risk: float) -> None:
        """Benjamini and Hochberg's rule: the more columns are related, the less the next has to show."""
        ranked = np.sort((surprises - self._handicaps)[self.columns])[::-1]
        passed = np.flatnonzero(ranked > np.log(len(ranked) / (risk * np.arange(1, len(ranked) + 1))))
        if len(passed):
            self.related |= surprises - self._handicaps >= ranked[passed[-1]]

    def _find_pairs(self) -> list[tuple[int, int]]:
        columns = self.columns[~self._piled[self.columns]]
        columns = columns[(-self.alone[columns]).argsort(kind="stable")]
        budget = max(min(_MOST_PAIRS, _PAIR_CELLS // self.sample.rows), _FEWEST_ANCHORS * len(columns))
        # Each anchor is paired with every column after it, the strongest anchors first.
        totals = np.arange(len(columns) - 1, 0, -1).cumsum()
        anchors = {
            column: self._coarse_bins(column) for column in columns[: (totals <= budget).sum()].tolist()
        }
        places = np.empty(len(self.alone), np.int64)
        places[columns] = np.arange(len(columns))
        needed = math.log(totals[len(anchors) - 1] / _PAIR_RISK) if anchors else 0
        found: list[tuple[float, int, int]] = []
        for bundle in bundles(self.ferns, anchors):
            first = places[next(iter(bundle))]
            progress.report("Looking at pairs of columns", first / len(anchors))
            for anchor, partners, counts in crossed(self.ferns, bundle, columns[first + 1 :]):
                gains = self._best_view(partners, counts, _PAIR_VIEWS) - self.alone[partners].clip(0)
                passed = (gains > needed) & (places[partners] > places[anchor])
                found += zip((-gains[passed]).tolist(), repeat(anchor), partners[passed].tolist())
        return [(anchor, partner) for _, anchor, partner in sorted(found)]

    def _coarse_bins(self, column: int) -> np.ndarray:
        views = self.sample.atoms[column].views
        return views[max(int((views.max(axis=1) < _PAIR_BINS).sum()) - 1, 0)]
