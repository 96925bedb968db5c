"""Keys and dependencies as questions for the enumerator: exact, or with some rows allowed to break them."""

import math
import time
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from roughcut import progress
from roughcut.engine.blocks import Blocks
from roughcut.enumeration.conflicts import Batch, Conflicts, Tolerated
from roughcut.enumeration.search import minimal_sets
from roughcut.enumeration.shortest import Bounds
from roughcut.profiling.breaking import Breakage
from roughcut.profiling.differences import DifferencePool, all_but
from roughcut.profiling.raw import DistinctRows, Facts


def key_conflicts(table: DistinctRows, allowed: int) -> Conflicts:
    if allowed <= table.repeats:  # The repeats use up the tolerance.
        return DifferencePool(table).for_keys()
    breakage = Breakage(table, allowed, of_keys=True)
    return Tolerated(table.twins, np.arange(len(table.sizes)), breakage.is_key, breakage.sample)


def minimal_keys(table: DistinctRows, allowed: int, most_columns: float) -> Iterator[Batch]:
    """A generator, so that no work is done before the first is asked for."""
    yield from minimal_sets(key_conflicts(table, allowed), most_columns)


def minimal_dependencies(
    table: DistinctRows, targets: Sequence[int], allowed: int, most_columns: float
) -> Iterator[Batch]:
    """Each set ends with one more step: the number of fields, plus its target."""
    pool, breakage = None if allowed else DifferencePool(table), Breakage(table, allowed)
    for done, target in enumerate(targets):
        progress.report(f"Searching for what decides column {done + 1:,}", done / len(targets))
        conflicts = pool.for_target(target) if pool else _tolerated(breakage, target)
        for steps, sizes in minimal_sets(conflicts, most_columns):
            if len(sizes):
                steps = np.insert(steps, sizes.cumsum(), len(table.sizes) + target)
            yield steps, sizes + 1
        if pool:
            pool.learn(target, conflicts)


def _tolerated(breakage: Breakage, target: int) -> Tolerated:
    width = len(breakage.table.sizes)
    others, targets = all_but(target, width), np.array([target])

    def met(blocks: Blocks) -> bool:
        return breakage.broken(blocks, targets)[0] <= breakage.allowed

    def sample(fields: Sequence[int]) -> Blocks | None:
        rows = breakage.sample(fields)
        return rows and rows.with_fields(others)

    return Tolerated(breakage.table.labelled_by(target).with_fields(others), np.arange(width), met, sample)


def one_key(distinct: Callable[[list[int]], int], least: int, fields: Sequence[int]) -> list[int]:
    """A minimal set of the fields with at least so many `distinct` combinations. Earlier ones are preferred.

    The shortest prefix that is enough cannot do without its last field, so k fields take k binary searches.
    """
    needed: list[int] = []
    while length := bisect_left(
        range(len(fields)), True, key=lambda n: distinct([*needed, *fields[:n]]) >= least
    ):
        needed.append(fields[length - 1])
        fields = fields[: length - 1]
    return needed


def by_preference(facts: Sequence[Facts]) -> list[int]:
    """Fields in table order, with those last that would make a poor key."""
    return sorted(
        range(len(facts)), key=lambda at: (facts[at].measurement, facts[at].missing, facts[at].position)
    )


def cheapest_key(
    table: DistinctRows, allowed: int, costs: np.ndarray, seconds: float
) -> tuple[list[int], float, float]:
    """The cheapest key found, its cost, and a lower bound, which equals the cost if that is proven least."""
    deadline = time.monotonic() + seconds
    least = table.rows - max(allowed, table.repeats)
    free, priced = np.flatnonzero(costs == 0).tolist(), np.flatnonzero(costs).tolist()
    key = one_key(table.distinct, least, np.argsort(costs, kind="stable").tolist())
    if free:
        undecided, owners = table.twins.refine(free).with_fields(priced), np.arange(len(priced))
        is_key = Breakage(table, allowed).is_key
        conflicts = Tolerated(undecided, owners, is_key) if allowed else Conflicts(undecided, owners)
    else:
        conflicts = key_conflicts(table, allowed)
    bounds = Bounds(conflicts, costs[priced], to_beat=math.fsum(costs[key]))
    bounds.run(deadline)
    if bounds.best is not None:
        key = one_key(table.distinct, least, [*(priced[step] for step in bounds.best), *free])
    cost = math.fsum(costs[key])
    return key, cost, cost if bounds.proven else min(cost, bounds.bound)
