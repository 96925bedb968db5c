"""Follow the best column, or pair of columns, for as long as one beats chance."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice

import numpy as np

from roughcut import progress
from roughcut.model.path import Reason
from roughcut.selection.additive import AdditiveFit, Crossings, Residuals
from roughcut.selection.dates import helps_later
from roughcut.selection.holdout import is_steady
from roughcut.selection.judge import Judge, Verdict
from roughcut.selection.pairs import striking_pairs
from roughcut.selection.sample import Sample
from roughcut.selection.screening import Promises, Screen

_LEAST_ROWS = 0.75  # Beyond luck, a step must gain what so many rows lose with no column.
_LUCK = 3.0  # Times the log of their number: the χ² that the luckiest of some idle columns gains.
_MOST_TRIED, _ROWS_A_STEP = 3, 1 << 16  # From the top of each of the two rankings.
_MOST_RETRIED, _PAIRS_TRIED, _MOST_REMEMBERED = 12, 4, 8
_MOST_FORCED = 10  # So many columns that do not pay are still chosen one at a time.

Step = tuple[int, ...]


@dataclass(frozen=True)
class _Outlook:
    """What is known of the other columns, given the chosen ones."""

    residuals: Residuals
    promises: Promises


class Forward:
    def __init__(
        self, sample: Sample, keep: Sequence[int], prices: np.ndarray, is_date: Callable[[int], bool]
    ) -> None:
        """`prices` has each column's, where 1 is usual. A date must help on later rows to be chosen."""
        self.sample, self._prices, self._is_date = sample, prices, is_date
        self.judge, self.crossings = Judge(sample), Crossings(sample)
        self._screen = Screen(sample, self.judge.ferns)
        self._tried = int(np.clip(_ROWS_A_STEP // sample.rows, 1, _MOST_TRIED))
        self._outlooks: dict[Step, _Outlook] = {}
        self.rivals: dict[int, list[int]] = {}  # For a chosen column, those that stood next at its step.
        self.fleeting: list[int] = []  # Columns that beat chance, but not on later rows or in other groups.
        self.verdicts = [self.judge.verdict(AdditiveFit.empty(sample))]  # At the start, and after each step.
        for column in keep:
            fit = self.verdicts[-1].fit
            self.verdicts.append(self.judge.verdict(fit.plus(column, self.crossings.residuals(fit))))

    @property
    def chosen(self) -> Step:
        return self.verdicts[-1].columns

    def follow(self, most: int) -> Reason:
        """Take steps while they pay, up to `most` columns. Returns why there was no other."""
        while not set(self.chosen).issuperset(self.sample.candidates.tolist()):
            if self.verdicts[-1].loss <= 2 * _LEAST_ROWS / self.sample.rows:
                return "perfect"
            if len(self.chosen) >= most:
                return "limit"
            progress.report(f"Choosing column {len(self.chosen) + 1}")
            if best := self._best_single() or self._best_pair(most - len(self.chosen)):
                self.verdicts.append(best)
            elif self._outlook.promises.striking[self._open(self._screen.related)].any():
                return "no gain"
            else:
                return "fleeting" if set(self.fleeting).difference(self.chosen) else "chance"
        return "exhausted"

    def fill(self, count: int) -> list[int]:
        """Go on to `count` columns, whether they pay or not. Returns the last ones, which are not judged."""
        varying = np.isin(np.arange(len(self._prices)), self.sample.candidates)
        for _ in range(min(count - len(self.chosen), _MOST_FORCED)):
            leading = self._ranked(self._screen.related)[0] or self._ranked(varying)[0][: self._tried]
            if not leading:
                break
            self.verdicts.append(max((self._tried_with((column,)) for column in leading), key=self._worth))
        worths = (self._screen.strongest - self._screen.strongest.min(initial=0) + 1) / self._prices
        worths[self.fleeting] = 0
        ranked = np.lexsort([-worths, ~varying])
        return ranked[~np.isin(ranked, self.chosen)][: count - len(self.chosen)].tolist()

    @property
    def _outlook(self) -> _Outlook:
        if self.chosen not in self._outlooks:
            residuals = self.crossings.residuals(self.verdicts[-1].fit)
            self._outlooks = {self.chosen: _Outlook(residuals, self._screen.promises(self.chosen, residuals))}
        return self._outlooks[self.chosen]

    def _open(self, allowed: np.ndarray) -> np.ndarray:
        return np.setdiff1d(np.flatnonzero(allowed), [*self.chosen, *self.fleeting]).astype(np.int64)

    def _lasts(self, column: int) -> bool:
        """Only a date can fail this, and it is then noted."""
        if not self._is_date(column):
            return True
        rows, sums = self._outlook.residuals.standardised(column)
        lasts = helps_later(
            rows, sums, self.sample.bins_of(column).in_order or len(rows), self.sample.freedom
        )
        if not lasts and column not in self.fleeting:
            self.fleeting.append(column)
        return lasts

    def _ranked(self, allowed: np.ndarray) -> tuple[list[int], list[int]]:
        """The few allowed columns that lead in either kind of promise, and then the others, in order."""
        promises = self._outlook.promises
        while True:
            columns = self._open(allowed)
            worths = np.array([promises.in_cells[columns], promises.additive[columns]])
            worths = (worths - worths.min(axis=1, keepdims=True, initial=0)) / self._prices[columns]
            ranks = (-worths).argsort(kind="stable").argsort()
            ranked = columns[np.lexsort([ranks.max(axis=0), ranks.min(axis=0)])].tolist()
            leading = int((ranks.min(axis=0) < self._tried).sum())
            if all(map(self._lasts, ranked[:leading])):
                return ranked[:leading], ranked[leading:]

    def _best_single(self) -> Verdict | None:
        leading, others = self._ranked(self._screen.related)
        tried = sorted((self._tried_with((column,)) for column in leading), key=self._worth, reverse=True)
        best_first = sorted([*tried, *self._beside_ferns(tried)], key=self._worth, reverse=True)
        # If none of the leaders pays, a column further down still may.
        for verdict in chain(best_first, self._second_chances(leading, others)):
            if self._pays(verdict, len(leading) + len(others)):
                ranked = [rival.columns[-1] for rival in tried] + others[:_MOST_REMEMBERED]
                self.rivals[verdict.columns[-1]] = [rival for rival in ranked if rival != verdict.columns[-1]]
                return verdict
        return None

    def _beside_ferns(self, tried: list[Verdict]) -> list[Verdict]:
        """If the best step falls short of a column's additive promise, that column left out of the ferns."""
        now, additive = self.verdicts[-1], self._outlook.promises.additive
        if not tried or not now.uses_ferns:
            return []
        column = max((verdict.columns[-1] for verdict in tried), key=additive.__getitem__)
        promised = additive[column] * now.loss / (self.sample.rows * self.sample.freedom)
        return [self._tried_with((column,), beside_ferns=True)] if now.loss - tried[0].loss < promised else []

    def _second_chances(self, leading: list[int], others: list[int]) -> Iterator[Verdict]:
        """Every way to add each column that beats chance. The caller stops reading at one that pays."""
        striking = self._outlook.promises.striking
        columns = (column for column in leading + others if striking[column] and self._lasts(column))
        for column in islice(columns, _MOST_RETRIED):
            if column not in leading:
                yield self._tried_with((column,))
            if self.verdicts[-1].uses_ferns:
                yield self._tried_with((column,), beside_ferns=True)
            if not self.sample.holdout.leaves_one_out:
                self.fleeting.append(column)

    @cached_property
    def _pairs(self) -> list[tuple[int, int]]:
        return striking_pairs(self.sample, self._screen)

    def _best_pair(self, room: int) -> Verdict | None:
        new = (tuple(column for column in pair if column not in self.chosen) for pair in self._pairs)
        steps = [step for step in dict.fromkeys(new) if 0 < len(step) <= room]
        allowed = (
            step
            for step in steps
            if not any(column in self.fleeting or self._is_date(column) for column in step)
        )
        tried = sorted(map(self._tried_with, islice(allowed, _PAIRS_TRIED)), key=self._worth, reverse=True)
        return next((verdict for verdict in tried if self._pays(verdict, len(steps))), None)

    def _tried_with(self, step: Step, beside_ferns: bool = False) -> Verdict:
        fit = self.verdicts[-1].fit
        for column in step:
            fit = fit.plus(column, self._outlook.residuals, beside_ferns)
        return self.judge.verdict(fit)

    def _pays(self, verdict: Verdict, rivals: int) -> bool:
        """Whether a step gains more than the luckiest of so many would, and does so from part to part."""
        now, sample = self.verdicts[-1], self.sample
        if not (sample.holdout.leaves_one_out or is_steady(now.by_part - verdict.by_part)):
            return False
        luck = _LUCK * math.log1p(rivals) * now.loss / sample.freedom
        return self._worth(verdict) > (_LEAST_ROWS + luck) / sample.rows

    def _worth(self, verdict: Verdict) -> float:
        """The gain for its price."""
        price = self._prices[list(verdict.columns[len(self.chosen) :])].sum()
        return float((self.verdicts[-1].loss - verdict.loss) / price)
