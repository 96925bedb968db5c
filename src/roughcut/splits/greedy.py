"""Add the split that gains most, again and again, until no block holds two labels."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from roughcut.splits import scanning
from roughcut.splits.categories import Categories
from roughcut.splits.columns import Ordered, Unordered
from roughcut.splits.grouping import numbered, undecided
from roughcut.splits.problem import CALL, GROUPING, Problem, Splits

# One step for each split would take too long for a column with more than so many. It gets an even cut in many
# of its bins at once; or if it is text, a group for each category, which trimming joins again.
_MANY_SPLITS = 24
_ROUNDING = 1e-9  # Of the weight of the rows: a smaller gain is none.


@dataclass(frozen=True)
class Taste:
    """How one greedy run ranks its candidates."""

    price: float = 0.0  # A new column's gain is divided by 1 + this.
    by_pairs: bool = False  # Conflicting pairs in place of Gini loss.
    noise: float = 0.0  # Each gain is multiplied by up to 1 + this.
    barred: int | None = None  # A column that is taken only if no other will do.


class Repair:
    """Splits that are being added to, and the rows that they leave undecided.

    `candidates` are the columns that may get more. Gini loss is that of the labels of the distinct rows, or
    if `weighted` that of the classes of all rows.
    """

    def __init__(
        self, problem: Problem, splits: Splits, candidates: np.ndarray | None = None, weighted: bool = False
    ) -> None:
        self.problem, self.splits, self.weighted = problem, dict(splits), weighted
        self.columns = problem.varying if candidates is None else candidates
        self.rows, self.blocks = problem.undecided(splits)
        # The arrays that `scanning` describes. `_chosen` is where in `_lists` each candidate's list is.
        self._lists, self._chosen = problem.lists, self.columns
        self._blocks, self._cells = np.empty((2, len(problem.rows)), np.int32)
        self._categories = Categories(problem, self.columns) if problem.is_text[self.columns].any() else None
        self._memorising = False

    def run(self, taste: Taste, enough: Callable[[Splits], bool] | None = None) -> Splits:
        """Stops early if the splits are `enough`, or if the caps on columns and bins allow no more."""
        while len(self.rows) and not (enough and enough(self.splits)) and self.step(taste):
            pass
        return self.splits

    def step(self, taste: Taste) -> float:
        """Add one split, if any gains. Returns its gain in Gini loss, or 1 if it was chosen by pairs."""
        problem, allowed = self.problem, self._allowed()
        if not (len(self.rows) and allowed.any()):
            return 0
        self._narrow()
        # Gini loss may gain nothing, as with the first cut of an exclusive-or. Some pair is always parted.
        for by_pairs in (True,) if taste.by_pairs or self._memorising else (False, True):
            weighted = self.weighted and not by_pairs
            classes = problem.classes if weighted else problem.labels
            weights = problem.weights if weighted else problem.ones
            self._cells[self.rows] = numbered(self.blocks.astype(np.int64) << 32 | classes[self.rows])
            if self._categories:
                self._categories.order(self._lists, self.rows, self._blocks, self._cells, self.splits)
            gains, gaps, _ = self._scan(slice(None), weights, by_pairs)
            gains[~allowed | (gains <= _ROUNDING * (weights.sum() if weighted else len(self.rows)))] = 0
            if gains.any():
                break
        else:
            return 0
        place = self._favourite(gains / self._categories.prices(gaps) if self._categories else gains, taste)
        column, chosen = int(self.columns[place]), gaps[place : place + 1]
        kind, bins = problem.kinds[column], problem.bins_of(self.splits, column)
        crowded = column in self.splits and self.splits[column].splits >= _MANY_SPLITS
        if crowded and isinstance(kind, Ordered):
            self._memorising = True
            chosen = self._best_in_each_bin(place, self._scan(slice(place, place + 1), weights, by_pairs)[2])
        if crowded and isinstance(kind, Unordered) and not self.weighted:
            self._add(column, np.arange(kind.size, dtype=np.int32))
        else:
            self._add(column, kind.split(bins, problem.codes[column, self._lists[place]], chosen))
        return 1 if by_pairs else float(gains[place])

    def _narrow(self) -> None:
        """Take the rows that have been decided out of the lists."""
        self._blocks[:] = -1
        self._blocks[self.rows] = self.blocks
        self.problem.work += len(self.columns) * self._lists.shape[1] + 3 * CALL
        self._lists = scanning.narrowed(self._lists, self._chosen, self._blocks, len(self.rows))
        self._chosen = np.arange(len(self.columns))

    def _allowed(self) -> np.ndarray:
        wishes = self.problem.wishes
        allowed = np.ones(len(self.columns), bool)
        if wishes.max_columns and len({*self.splits, *wishes.keep}) >= wishes.max_columns:
            allowed = np.isin(self.columns, [*self.splits, *wishes.keep])
        if wishes.bins:
            used = {*self.splits, *wishes.spent}
            allowed &= ~np.isin(self.columns, [at for at in used if self.problem.room(self.splits, at) <= 0])
        return allowed

    def _scan(self, places: slice, weights: np.ndarray, by_pairs: bool) -> tuple[np.ndarray, ...]:
        lists, curve = self._lists[places], np.empty(len(self.rows))
        self.problem.work += lists.size * (4 if by_pairs else 7) + 50 * len(lists)
        gains, gaps = scanning.best_gaps(
            lists,
            self.problem.codes,
            self.columns[places],
            self._blocks,
            self._cells,
            weights,
            by_pairs,
            curve,
        )
        return gains, gaps, curve

    def _favourite(self, gains: np.ndarray, taste: Taste) -> int:
        used = np.zeros(len(self.problem.kinds), bool)
        used[[*self.splits, *self.problem.wishes.keep]] = True
        merits = np.where(used[self.columns], gains, gains / (1 + taste.price))
        if taste.noise:
            merits *= 1 + taste.noise * self.problem.rng.random(len(merits))
        if taste.barred is not None:
            merits[self.columns == taste.barred] *= _ROUNDING
        return int(merits.argmax())

    def _best_in_each_bin(self, place: int, curve: np.ndarray) -> np.ndarray:
        """Gaps in different bins divide different blocks, so their gains add up."""
        column = int(self.columns[place])
        gaps = np.flatnonzero(curve >= curve.max() / 2)
        bins = self.splits[column].bins[self.problem.codes[column, self._lists[place, gaps]]]
        starts = np.flatnonzero(np.diff(bins, prepend=-1))
        peaks = np.repeat(np.maximum.reduceat(curve[gaps], starts), np.diff(starts, append=len(gaps)))
        best = np.flatnonzero(curve[gaps] == peaks)
        best = gaps[best[np.diff(bins[best], prepend=-1) > 0]]
        self.problem.work += 4 * CALL + 10 * len(curve)
        return best[np.argsort(-curve[best], kind="stable")][: self.problem.room(self.splits, column)]

    def _add(self, column: int, bins: np.ndarray) -> None:
        problem = self.problem
        self.splits[column] = problem.binning(column, bins)
        keys = self.blocks.astype(np.int64) << 32 | bins[problem.codes[column, self.rows]]
        problem.work += CALL + 3 * GROUPING * len(self.rows)
        self.rows, self.blocks = undecided(keys, self.rows, problem.labels)
