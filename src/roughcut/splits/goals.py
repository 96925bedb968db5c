"""When splits are enough, and how to take from them what is not needed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from roughcut.splits.columns import joined_while
from roughcut.splits.greedy import Repair, Taste
from roughcut.splits.problem import CALL, GROUPING, Problem, Splits


@dataclass(frozen=True)
class Solution:
    splits: Splits
    shortfall: float  # 0 if the goal is met. Only a cap on columns or bins can prevent that.
    cost: tuple[float, ...]

    @property
    def rank(self) -> tuple[float, ...]:
        """The less, the better."""
        return self.shortfall, *self.cost


class SplitGoal(Protocol):
    @property
    def problem(self) -> Problem: ...

    def complete(self, splits: Splits, taste: Taste, candidates: np.ndarray | None = None) -> Solution:
        """Add splits greedily until the goal is met, and then trim: first the columns that got none."""


def _unchanged_first(problem: Problem, before: Splits, after: Splits) -> list[int]:
    shuffled = problem.rng.permutation(list(after)).tolist()
    return sorted(shuffled, key=lambda column: after[column] is not before.get(column))


@dataclass(frozen=True)
class Sufficiency:
    """No block may hold two labels."""

    problem: Problem
    moving: bool = True  # Whether trimming may move cuts and categories, and not only remove and join.

    def complete(self, splits: Splits, taste: Taste, candidates: np.ndarray | None = None) -> Solution:
        repair = Repair(self.problem, splits, candidates)
        repaired = repair.run(taste)
        if len(repair.rows):
            return Solution(repaired, self._loss(repair.rows, repair.blocks), self.problem.cost(repaired))
        return self.trimmed(repaired, _unchanged_first(self.problem, splits, repaired))

    def trimmed(self, splits: Splits, columns: Sequence[int]) -> Solution:
        """Make each column in turn as coarse as the others allow."""
        problem, splits = self.problem, dict(splits)
        keys = problem.keys(splits)
        for column in columns:
            keys -= splits[column].keys
            kind, bins, rest = problem.kinds[column], splits[column].bins, problem.rest(keys, column)
            bins = kind.redone(bins, rest, problem.rng) if self.moving else kind.pruned(bins, rest)
            binning = splits[column] = problem.binning(column, bins)
            keys += binning.keys
        splits = {column: binning for column, binning in splits.items() if binning.splits}
        return Solution(splits, 0.0, problem.cost(splits))

    def is_least(self, splits: Splits) -> bool:
        """Whether each column needs its splits even if all other columns have their raw values."""
        problem = self.problem
        raw = problem.multipliers[:-1] @ problem.codes
        for column, binning in splits.items():
            rest = problem.rest(raw - problem.multipliers[column] * problem.codes[column], column)
            if problem.kinds[column].redone(binning.bins, rest, problem.rng).max() < binning.splits:
                return False
        return True

    def _loss(self, rows: np.ndarray, blocks: np.ndarray) -> float:
        """The Gini loss of these undecided blocks, beyond what their labels have in themselves."""
        problem = self.problem
        lost = problem.purity(rows, blocks.astype(np.int64) << 32 | problem.labels[rows])
        lost -= problem.purity(rows, blocks.astype(np.int64))
        return max(float(f"{lost:.10g}"), 1e-300)  # Rounded, so that equal losses tie.


@dataclass(frozen=True)
class WithinSlack:
    """The blocks may lose up to `slack`, by the measure of the method."""

    problem: Problem
    distance: Callable[[Mapping[int, np.ndarray]], float]  # What these bins of some columns lose.
    slack: float

    def complete(self, splits: Splits, taste: Taste, candidates: np.ndarray | None = None) -> Solution:
        problem = self.problem
        repaired = Repair(problem, splits, candidates, weighted=True).run(taste, self.is_enough)
        bins = {column: binning.bins for column, binning in repaired.items()}
        if self.is_enough(repaired):
            for column in _unchanged_first(problem, splits, repaired):
                bins[column] = joined_while(
                    problem.kinds[column],
                    bins[column],
                    lambda coarser, column=column: self._lost(bins | {column: coarser}) <= self.slack,  # type: ignore[misc]
                )
        trimmed, lost = problem.splits_of(bins), self._lost(bins)
        return Solution(trimmed, max(lost - self.slack, 0.0), (*problem.cost(trimmed), lost))

    def is_enough(self, splits: Splits) -> bool:
        return self._lost({column: binning.bins for column, binning in splits.items()}) <= self.slack

    def _lost(self, bins: Mapping[int, np.ndarray]) -> float:
        self.problem.work += 8 * CALL + (4 * GROUPING + 2 * len(bins)) * len(self.problem.rows)
        return self.distance(bins)
