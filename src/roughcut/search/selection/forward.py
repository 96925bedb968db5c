"""Choose the columns: add the best while one gains enough, and drop those that later ones make spare."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from roughcut import progress
from roughcut.search.selection.ferns import Ferns
from roughcut.search.selection.screening import Screen

_LEAST_GAIN = 0.005  # Of the loss with no column.
_MOST_TRIED, _ROWS_A_STEP = 10, 1 << 17
_PAIRS_TRIED = 4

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
        self._screen = Screen(self.ferns)
        self._least = max(_LEAST_GAIN * self.ferns.loss([]), 1e-9)
        self._tried = int(np.clip(_ROWS_A_STEP // self.ferns.sample.rows, 2, _MOST_TRIED))

    def grow(self, most: int, to_the_end: bool) -> None:
        """Add columns up to `most`: while they pay, or else, with `to_the_end`, whether they do or not."""
        while len(self.chosen) < most and (step := self._paying_step(most - len(self.chosen))):
            self._take(step)
            if 1:
                self._drop_spare(self.chosen[: -len(step)])
        while to_the_end and len(self.chosen) < most:
            promises = self._screen.promises(self.chosen)
            unused = np.setdiff1d(np.arange(len(promises)), self.chosen)
            self._take(self._best(self._shortlist(promises, np.isfinite(promises))) or (int(unused[0]),))

    def _paying_step(self, room: int) -> Step | None:
        progress.report(f"Choosing column {len(self.chosen) + 1}")
        promises = self._screen.promises(self.chosen)
        promises[self.order] = -np.inf  # A dropped column stays out, so the search ends.
        step = self._best(self._shortlist(promises, self._screen.related & np.isfinite(promises)))
        if step and self._worth(step) > self._least:
            return step
        dropped = set(self.order).difference(self.chosen)
        steps = (
            tuple(column for column in pair if column not in self.chosen)
            for pair in self._screen.pairs()
            if dropped.isdisjoint(pair)
        )
        step = self._best([*dict.fromkeys(step for step in steps if 0 < len(step) <= room)][:_PAIRS_TRIED])
        return step if step and self._worth(step) > self._least else None

    def _shortlist(self, promises: np.ndarray, allowed: np.ndarray) -> list[Step]:
        columns = np.flatnonzero(allowed)
        worth = (promises[columns] + 3) / self.prices[columns]
        return [(column,) for column in columns[(-worth).argsort(kind="stable")[: self._tried]].tolist()]

    def _best(self, steps: list[Step]) -> Step | None:
        return max(steps, key=self._worth, default=None)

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
            if column not in self.keep and cost < 0.5 * self._least * self.prices[column]:
                self.chosen = rest
