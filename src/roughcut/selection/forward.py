"""Choose the columns: add the best while one gains enough, and drop those that later ones make spare."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from roughcut import progress
from roughcut.selection.additive import Additive
from roughcut.selection.ferns import Ferns
from roughcut.selection.screening import Screen

# A column must gain this share of the loss with no column, and as much again as this many rows lose.
LEAST_GAIN, _LEAST_ROWS = 0.005, 1.5
_MOST_TRIED, _ROWS_A_STEP = 10, 1 << 17
_PAIRS_TRIED, _LONGEST_STEP = 4, 5

Step = tuple[int, ...]


@dataclass
class Forward:
    ferns: Ferns
    keep: Sequence[int]
    prices: np.ndarray  # Each column's, where 1 is usual.
    chosen: list[int] = field(init=False)
    order: list[int] = field(init=False)  # Every column that was ever added.

    def __post_init__(self) -> None:
        self.chosen, self.order = list(self.keep), list(self.keep)
        self._screen, self._additive = Screen(self.ferns), Additive(self.ferns)
        rows, start = self.ferns.sample.rows, self.ferns.loss([])
        self._least = max((LEAST_GAIN + _LEAST_ROWS / rows) * start, 1e-9)
        self._tried = int(np.clip(_ROWS_A_STEP // rows, 2, _MOST_TRIED))

    def grow(self, most: int, to_the_end: bool) -> None:
        """Add columns up to `most`: while they pay, or else, with `to_the_end`, whether they do or not."""
        while len(self.chosen) < most and (step := self._paying_step(most - len(self.chosen))):
            self._take(step)
            self._drop_spare(self.chosen[: -len(step)])
        while to_the_end and len(self.chosen) < most:
            promises = self._screen.promises(self.chosen)
            unused = np.setdiff1d(np.arange(len(promises)), self.chosen)
            self._take(self._best(self._shortlist(promises, np.isfinite(promises))) or (int(unused[0]),))

    def _paying_step(self, room: int) -> Step | None:
        progress.report(f"Choosing column {len(self.chosen) + 1}")
        promises = self._screen.promises(self.chosen)
        promises[self.order] = -np.inf  # A dropped column stays out, so the search ends.
        steps = self._shortlist(promises, self._screen.related & np.isfinite(promises))
        if step := self._best([step for step in steps if self._worth(step) > self._least]):
            return step
        dropped = set(self.order).difference(self.chosen)
        pairs = (
            tuple(column for column in pair if column not in self.chosen)
            for pair in self._screen.pairs()
            if dropped.isdisjoint(pair)
        )
        step = self._best([*dict.fromkeys(step for step in pairs if 0 < len(step) <= room)][:_PAIRS_TRIED])
        return self._followed_up(step, min(room, _LONGEST_STEP)) if step else None

    def _followed_up(self, step: Step, longest: int) -> Step | None:
        """A pair that beats chance and gains little may be part of a larger set that matters together."""
        while self._worth(step) <= self._least:
            if len(step) >= longest:
                return None
            promises = self._screen.promises([*self.chosen, *step])
            promises[self.order] = -np.inf
            if not self._screen.is_striking(promises.max()):
                return None
            step = *step, int(promises.argmax())
        return step

    def _shortlist(self, promises: np.ndarray, allowed: np.ndarray) -> list[Step]:
        columns = np.flatnonzero(allowed)
        worth = (promises[columns] - promises[columns].min(initial=0)) / self.prices[columns]
        return [(column,) for column in columns[(-worth).argsort(kind="stable")[: self._tried]].tolist()]

    def _best(self, steps: list[Step]) -> Step | None:
        """Single columns are ranked by what the ferns gain plus what least squares gain."""
        worths = np.array([self._worth(step) for step in steps])
        if len(steps) > 1 and all(len(step) == 1 for step in steps):
            columns = [step[0] for step in steps]
            worths += np.array(self._additive.gains(self.chosen, columns)) / self.prices[columns]
        return steps[int(worths.argmax())] if steps else None

    def _worth(self, step: Step) -> float:
        gain = self.ferns.loss(self.chosen) - self.ferns.loss([*self.chosen, *step])
        return gain / self.prices[list(step)].sum()

    def _take(self, step: Step) -> None:
        self.chosen += step
        self.order += [column for column in step if column not in self.order]

    def _drop_spare(self, columns: list[int]) -> None:
        for column in columns:
            rest = [other for other in self.chosen if other != column]
            cost = self.ferns.loss(rest) - self.ferns.loss(self.chosen)
            if column not in self.keep and cost < self._least / 2 * self.prices[column]:
                self.chosen = rest
