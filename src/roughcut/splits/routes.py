"""From a table to its splits. A short table is searched whole, and a long one through samples."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from roughcut import progress
from roughcut.engine.protocol import BlocksLike
from roughcut.engine.requirements import Tolerance
from roughcut.scales.ladders import CutLadder
from roughcut.splits import goals
from roughcut.splits.greedy import Repair, Taste
from roughcut.splits.grouping import predecessors
from roughcut.splits.mostly_constant import OnLadders, is_mostly_constant, sufficient
from roughcut.splits.probing import as_a_code
from roughcut.splits.problem import Wishes, split_count
from roughcut.splits.ranking import Ranked
from roughcut.splits.raw_table import RawTable, Splittings
from roughcut.splits.sampling import DrawnRows, Sampler, everything
from roughcut.splits.search import budget, by_merit, mended, search

# At the default effort, a table is searched whole up to so many cells, or else so many distinct rows.
WHOLE_CELLS, WHOLE_ROWS = 1 << 20, 1 << 13
PILOT_ROWS = 1 << 11
FAILING_ROWS = 1 << 14
_PILOT_WORK = 60e6
_ROUNDS = 12
_MANY_GROUPS = 16
# Splits found on a pilot sample have caught a rule, and not noise, if in new rows fewer than this share of
# those that meet in a block disagree.
_DISAGREEMENT = 1 / 8


def find(
    raw: RawTable,
    wishes: Wishes,
    tolerance: Tolerance | None,
    old: Splittings | None,
    on_ladders: OnLadders,
) -> Splittings:
    """Splits that meet the goal, unless the caps forbid it. They may still have some to spare.

    `old` splits, which do not meet it, are mended.
    """
    items = raw.criterion.items
    if is_mostly_constant(raw, min(raw.table.whole.size, WHOLE_ROWS)):
        splittings = on_ladders(list(old or ()))
        return splittings if tolerance else sufficient(raw, wishes, splittings)
    most = max(int(WHOLE_CELLS * max(wishes.effort, 1)) // len(raw.sizes), WHOLE_ROWS)
    if items.size > most:
        sampler = Sampler(raw)
        sample = sampler.lowest(most + 1)
        if len(sample) > most:
            if tolerance:
                return _tolerated_in_long(Ranked(raw, sample, wishes), tolerance, old, on_ladders)
            return _in_long(sampler, sample, wishes, old, on_ladders)
        items = sampler.folded()
    ranked = Ranked(raw, everything(raw, items), wishes)
    if tolerance:
        return _tolerated(ranked, tolerance, old, on_ladders)
    return _solved(ranked, budget(ranked.problem), old)[0]


def _solved(
    ranked: Ranked, work: float, old: Splittings | None, earlier: Splittings | None = None
) -> tuple[Splittings, goals.Solution]:
    """`old` splits are mended, and `earlier` ones are one more start for the search."""
    problem = ranked.problem
    if old is None:
        answer = search(goals.Sufficiency(problem), work, [ranked.splits(earlier)] if earlier else [])
        answer = replace(answer, splits=by_merit(problem, answer.splits))
    else:
        answer = mended(problem, ranked.splits(old), work)
    return ranked.splittings(answer.splits, old or {}, sliding=not answer.shortfall), answer


def _tolerated(
    ranked: Ranked, tolerance: Tolerance, old: Splittings | None, on_ladders: OnLadders
) -> Splittings:
    goal = _tolerant_goal(ranked, tolerance, ranked.records())
    if old is None:
        answer = search(goal, budget(ranked.problem), [ranked.splits(_without_long_lists(on_ladders(())))])
        answer = replace(answer, splits=by_merit(ranked.problem, answer.splits))
    else:
        answer = goal.complete(ranked.splits(old), Taste(len(old)))
    return ranked.splittings(answer.splits, old or {}, sliding=False)


def _tolerated_in_long(
    ranked: Ranked, tolerance: Tolerance, old: Splittings | None, on_ladders: OnLadders
) -> Splittings:
    """Each test is a pass over the table, so there is no search: the sample only proposes what is lacking."""
    goal, whole = _tolerant_goal(ranked, tolerance, tolerance.root), old or on_ladders(())
    start = ranked.splits(old or _without_long_lists(whole))
    splits = Repair(ranked.problem, start, weighted=True).run(Taste(len(start)), goal.is_enough)
    if goal.is_enough(splits):
        return ranked.splittings(splits, whole, sliding=False)
    return on_ladders(()) if old else whole


def _tolerant_goal(ranked: Ranked, tolerance: Tolerance, root: BlocksLike) -> goals.WithinSlack:
    def distance(bins: Mapping[int, np.ndarray]) -> float:
        maps = [(column, found.astype(np.int64)) for column, found in bins.items()]
        return float(tolerance.criterion.distance(root.refine_through(maps)))

    return goals.WithinSlack(ranked.problem, distance, tolerance.slack)


def _without_long_lists(splittings: Splittings) -> Splittings:
    """Under a tolerance each two groups take a test to join, so very many are better built up than down."""
    return {
        column: splitting
        for column, splitting in splittings.items()
        if isinstance(splitting, CutLadder) or splitting.max() < _MANY_GROUPS
    }


def _in_long(
    sampler: Sampler, sample: DrawnRows, wishes: Wishes, old: Splittings | None, on_ladders: OnLadders
) -> Splittings:
    """Solve on a few rows, check on all, add rows that fail, and repeat. A rule is found in a few rounds.

    Noise never is. Then the old splits, or else those of the ladders, are added to until they are sufficient.
    """
    raw, rows, work = sampler.raw, sample.take(slice(PILOT_ROWS)), _PILOT_WORK * wishes.effort
    splittings, answer = _solved(pilot := Ranked(raw, rows, wishes), work, old)
    if _disagreement(raw, sample, splittings) > _DISAGREEMENT:
        return _added_to(sampler, old or _coded(pilot, sample) or on_ladders(()), wishes)
    # A rule needs few more splits than the pilot did. Rare noise needs more and more.
    most_splits = 2 * split_count(answer.splits) + 16
    for number in range(_ROUNDS):
        progress.report(f"Checking the cuts on all rows, round {number + 1}")
        if (undecided := _undecided(sampler, splittings)).decided:
            return splittings
        if answer.shortfall or split_count(answer.splits) > most_splits:
            break
        rows += sampler.failing(undecided, PILOT_ROWS // 2)
        splittings, answer = _solved(Ranked(raw, rows, wishes), work, old, splittings)
    return _added_to(sampler, splittings if old is None else old, wishes)


def _coded(pilot: Ranked, sample: DrawnRows) -> Splittings:
    """A code takes more splits than memorising a few rows does, but fewer than memorising them all."""
    if start := as_a_code(pilot.problem):
        answer = goals.Sufficiency(pilot.problem).complete(start, Taste(split_count(start)))
        splittings = pilot.splittings(answer.splits, {}, sliding=False)
        if _disagreement(pilot.raw, sample, splittings) <= _DISAGREEMENT:
            return splittings
    return {}


def _undecided(sampler: Sampler, splittings: Splittings) -> BlocksLike:
    return sampler.raw.split(sampler.items, splittings, sampler.hash_field).refine(range(len(splittings)))


def _disagreement(raw: RawTable, sample: DrawnRows, splittings: Splittings) -> float:
    """Of the rows beyond the pilot that share a block with an earlier one, the share with another label."""
    before = predecessors(sample.keys(raw, splittings))
    met = PILOT_ROWS + np.flatnonzero(before[PILOT_ROWS:] >= 0)
    return float(np.mean(sample.labels[met] != sample.labels[before[met]])) if len(met) else 1.0


def _added_to(sampler: Sampler, splittings: Splittings, wishes: Wishes) -> Splittings:
    """These splits, and as many more as the rows that they leave undecided need."""
    splittings, count = dict(splittings), FAILING_ROWS
    while not (undecided := _undecided(sampler, splittings)).decided:
        progress.report("Parting the rows that are left", 1 - undecided.size / sampler.items.size)
        ranked = Ranked(sampler.raw, sampler.failing(undecided, count), wishes)
        problem, before = ranked.problem, ranked.splits(splittings)
        seen = ranked.splittings(before, splittings, sliding=False)
        # The caps also count the columns and cuts that these few rows do not show.
        spent = {column: len(_cuts(splittings, column)) - len(_cuts(seen, column)) for column in splittings}
        problem.wishes = replace(wishes, keep=[*wishes.keep, *splittings], spent=spent)
        price = split_count(before) / max(len(before), 1) if wishes.fewest == "size" else 0
        after = Repair(problem, before).run(Taste(price, by_pairs=True))
        if split_count(after) == split_count(before):
            break
        for column, more in ranked.splittings(after, splittings, sliding=False).items():
            if isinstance(more, CutLadder):
                more = sampler.raw.cut_ladder(column, sorted({*more.cuts, *_cuts(splittings, column)}))
            splittings[column] = more
        count = max(count, 4 * split_count(after))  # Or very many cuts would take very many rounds.
    return splittings


def _cuts(splittings: Splittings, column: int) -> list[int | float]:
    splitting = splittings.get(column)
    return splitting.cuts if isinstance(splitting, CutLadder) else []
