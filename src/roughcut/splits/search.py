"""The smallest splits that a given amount of work can find: greedy starts, remove and repair, and a race."""

import math
from collections.abc import Iterable

import numpy as np

from roughcut import progress
from roughcut.splits.columns import Ordered
from roughcut.splits.goals import Solution, SplitGoal, Sufficiency
from roughcut.splits.greedy import Taste
from roughcut.splits.probing import as_a_code, best_probe
from roughcut.splits.problem import Problem, Splits, split_count
from roughcut.splits.weighted import WeightedSearch

# The default effort is this much work for up to so many cells, and grows beyond that to a limit.
_WORK, _CELLS, _MOST_GROWTH = 190e6, 50_000, 7

# Gini loss finds the thresholds of a policy, and conflicting pairs the even cuts that noise needs.
_STARTS = {
    "size": (Taste(2), Taste(3, True), Taste(9, True), Taste(27, True), Taste(1, True)),
    "splits": (Taste(0, True), Taste(0), Taste(0.3, True)),
}
_EXPLORING = {"size": 0.6, "splits": 0.15}  # The share of the work that goes to remove and repair.
_PROBING = 0.04  # The share that goes to probing for columns that say nothing alone.
_DETOUR = 1.1  # It may pass through answers that cost so many times the best.
_ROUNDS_A_SPLIT = 4  # After so many rounds with no news it starts afresh…
_RESTARTS = 3  # …and after so many fresh starts with none it gives up.
_RACERS = 4
_MOST_MOVING_COLUMNS = 128
_ROWS_FOR_ORDER, _COLUMNS_IN_ORDER = 4096, 12  # Later columns stay in the order that they then had.


def budget(problem: Problem) -> float:
    return problem.wishes.effort * _WORK * min(max(problem.codes.size / _CELLS, 1) ** 1.5, _MOST_GROWTH)


def search(goal: SplitGoal, work: float, starts: Iterable[Splits] = ()) -> Solution:
    """With no work to spend it is the greedy answer. `starts` are tried too, and need not be sufficient."""
    problem = goal.problem
    until, tastes = problem.work + work, _STARTS[problem.wishes.fewest]
    exploring = problem.work + work * _EXPLORING[problem.wishes.fewest]
    found = _Found(goal.complete({}, tastes[0]))
    for splits in starts:
        found.note(goal.complete(splits, tastes[0]))
    if not (work and found.best.splits):
        return found.best
    if isinstance(goal, Sufficiency) and not found.best.shortfall and goal.is_least(found.best.splits):
        return found.best
    if isinstance(goal, Sufficiency) and (coded := as_a_code(problem)):
        found.note(goal.complete(coded, tastes[0]))
    if probe := best_probe(problem, problem.work + work * _PROBING):
        found.note(goal.complete(probe, tastes[0]))
    for taste in tastes[1:]:
        if problem.work < exploring - work / 10:
            found.note(goal.complete({}, taste))
    walk = _Walk(goal, found)
    walk.run(exploring)
    if isinstance(goal, Sufficiency) and not found.best.shortfall:
        _race(goal, found, until)
    walk.current = found.best
    walk.run(until)
    return found.best


class _Found:
    """The best answer on each set of columns."""

    def __init__(self, first: Solution) -> None:
        self.best = first
        self.by_columns = {frozenset(first.splits): first}

    def is_near(self, answer: Solution) -> bool:
        """Whether it is little worse than the best."""
        return answer.shortfall <= self.best.shortfall and answer.cost[0] <= self.best.cost[0] * _DETOUR

    def note(self, answer: Solution) -> bool:
        """Whether it is news: near the best, and better than any before on its columns."""
        known = self.by_columns.get(frozenset(answer.splits))
        if known and known.rank <= answer.rank:
            return False
        self.best = min(self.best, answer, key=lambda each: each.rank)
        self.by_columns[frozenset(answer.splits)] = answer
        if len(self.by_columns) > 16 * _RACERS:
            self.by_columns = {frozenset(each.splits): each for each in self.leaders(8 * _RACERS)}
        return self.is_near(answer)

    def leaders(self, count: int) -> list[Solution]:
        return sorted(self.by_columns.values(), key=lambda answer: answer.rank)[:count]


class _Walk:
    """Remove and repair: take out a column or a few splits, and complete what is left."""

    def __init__(self, goal: SplitGoal, found: _Found) -> None:
        self.goal, self.found, self.current = goal, found, found.best
        self.dull_rounds = 0

    def run(self, until: float) -> None:
        problem, found = self.goal.problem, self.found
        while problem.work < until and self.current.splits:
            patience = _ROUNDS_A_SPLIT * split_count(found.best.splits)
            if self.dull_rounds >= _RESTARTS * max(problem.wishes.effort, 1) * patience:
                break
            progress.report("Moving the cuts", problem.work / until)
            if self.dull_rounds % patience == patience - 1:
                self.current = self.goal.complete({}, self._taste(found.best.splits))
            answer = self._round(self.current.splits)
            self.dull_rounds = 0 if found.note(answer) else self.dull_rounds + 1
            if found.is_near(answer) or answer.rank <= self.current.rank:
                self.current = answer

    def _taste(self, splits: Splits, barred: int | None = None) -> Taste:
        problem = self.goal.problem
        scale, loss = problem.rng.random(2).tolist()
        # One more column makes the size grow by as much as this many splits would.
        price = problem.total(splits) / len(splits) if problem.wishes.fewest == "size" else 0.2
        return Taste(price * 2 ** (3.5 * scale - 2), loss < 0.5, 0.3, barred)

    def _round(self, splits: Splits) -> Solution:
        problem = self.goal.problem
        move, which, barring, count = problem.rng.random(4).tolist()
        if move < 0.7:
            column = list(splits)[int(which * len(splits))]
            rest = {other: binning for other, binning in splits.items() if other != column}
            taste = self._taste(splits, column if barring < 0.7 else None)
            return self.goal.complete(loosened(problem, rest, int(3 * count)), taste)
        fewer = loosened(problem, splits, 1 + int(4 * count))
        return self.goal.complete(fewer, self._taste(splits), np.array(sorted(splits)))


def loosened(problem: Problem, splits: Splits, count: int) -> Splits:
    """Without so many random splits."""
    splits = dict(splits)
    for which, way in problem.rng.random((count, 2)).tolist():
        if splits:
            ends = np.cumsum([binning.splits for binning in splits.values()])
            column = list(splits)[ends.searchsorted(which * ends[-1])]
            kind, bins = problem.kinds[column], splits[column].bins
            splits[column] = problem.binning(column, kind.joined(bins, int(way * kind.join_count(bins))))
            if not splits[column].splits:
                del splits[column]
    return splits


def _race(goal: Sufficiency, found: _Found, until: float) -> None:
    """Run the weighted search on the best sets of columns, and drop the worse half of them at each stage."""
    problem, wishes = goal.problem, goal.problem.wishes
    if wishes.fewest == "splits" and wishes.max_columns is None:
        starts = [(found.best.splits, _promising_columns(problem, found))]
    else:
        leaders = found.leaders(round(_RACERS * math.sqrt(max(wishes.effort, 1))))
        starts = [(answer.splits, list(answer.splits)) for answer in leaders if not answer.shortfall]
    racers = [racer for splits, columns in starts if (racer := WeightedSearch.of(problem, splits, columns))]
    while racers:
        share = (until - problem.work) / len(racers).bit_length() / len(racers)
        for racer in racers:
            progress.report("Moving the cuts", min(problem.work / until, 1))
            splits = racer.run(problem.work + share)
            found.note(goal.trimmed(splits, list(splits)))
        racers = sorted(racers, key=lambda racer: problem.cost(racer.best))[: len(racers) // 2]


def _promising_columns(problem: Problem, found: _Found) -> list[int]:
    """Those of good answers first. A new column with missing values would cost a second split."""
    used = [column for answer in found.leaders(len(found.by_columns)) for column in answer.splits]
    return [
        column
        for column in dict.fromkeys([*used, *problem.varying.tolist()])
        if column in found.best.splits
        or (isinstance(kind := problem.kinds[column], Ordered) and not kind.missing)
    ][: max(_MOST_MOVING_COLUMNS, len(found.best.splits))]


def mended(problem: Problem, old: Splits, work: float) -> Solution:
    """Old splits brought up to date: those that are still needed stay where they are.

    Every attempt starts from the old ones, with at most one taken out, so the answer never drifts far.
    """
    goal, until = Sufficiency(problem, moving=False), problem.work + work
    price = problem.total(old) / max(len(old), 1) if problem.wishes.fewest == "size" else 0
    best = goal.complete(old, Taste(price))
    if len(problem.undecided(old)[0]):
        for attempt in range(4 * split_count(old)):
            if problem.work >= until:
                break
            taste = Taste(price * 2 ** problem.rng.uniform(-2, 2), attempt % 4 > 1, 0.3)
            answer = goal.complete(loosened(problem, old, attempt % 2), taste)
            best = min(best, answer, key=lambda each: each.rank)
    return best


def by_merit(problem: Problem, splits: Splits) -> Splits:
    """The same splits, each column being the one that adds most to those before it. Kept columns lead."""
    rows = problem.rows[:_ROWS_FOR_ORDER]
    ordered = {column: splits[column] for column in problem.wishes.keep if column in splits}
    keys, waiting = problem.keys(ordered)[rows], sorted(splits.keys() - ordered.keys())
    while waiting:
        if len(ordered) < _COLUMNS_IN_ORDER:
            waiting.sort(
                key=lambda column: (-round(problem.purity(rows, keys + splits[column].keys[rows]), 6), column)
            )
        column = waiting.pop(0)
        ordered[column] = splits[column]
        keys += splits[column].keys[rows]
    return ordered
