"""The cheapest sufficient columns and scales, with a proof or else a bound."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from roughcut import progress
from roughcut.engine.criterion import TIE, Criterion
from roughcut.engine.halving import core_of
from roughcut.engine.protocol import BlocksLike
from roughcut.engine.requirements import Requirement, tolerating
from roughcut.enumeration.conflicts import Conflicts, conflicts_of
from roughcut.enumeration.edges import as_matrix
from roughcut.enumeration.search import Search
from roughcut.model.found import Found
from roughcut.reduction import search as reducing
from roughcut.reduction.prior import Prior
from roughcut.reduction.prune import prune
from roughcut.table.encoded_table import EncodedTable, Scales

_QUICK_ROUNDS = (
    256  # So many calls of `advance` settle most tables, in less time than the solver takes to load.
)
_SOLVER_SHARE = 0.5  # Of the time that is left after those rounds.


class Bounds:
    """The cheapest steps so far, and a lower bound that rises until it meets their cost."""

    def __init__(self, conflicts: Conflicts, costs: np.ndarray, to_beat: float) -> None:
        self.conflicts, self.costs = conflicts, costs
        self.best: list[int] | None = None
        self.cost, self.bound = to_beat, 0.0
        self._whole = bool((costs == np.rint(costs)).all())

    @property
    def proven(self) -> bool:
        return self.bound >= self.cost * (1 - 2 * TIE)

    def _offer(self, steps: list[int]) -> None:
        if (cost := math.fsum(self.costs[steps])) < self.cost * (1 - TIE):
            self.best, self.cost = steps, cost

    def _raise_bound(self, bound: float) -> None:
        self.bound = max(self.bound, math.ceil(bound - 1e-6) if self._whole else bound)

    def branch(self, ceiling: float, deadline: float, rounds: float = math.inf) -> None:
        """Branch and bound below `ceiling`. If it finishes, nothing cheaper than that was missed."""
        search = Search(self.conflicts, self.costs)
        while not search.finished and rounds > 0 and time.monotonic() < deadline:
            steps, sizes = search.advance(min(ceiling, self.cost) * (1 - TIE), 1)
            rounds -= 1 if self.conflicts.complete else 1 / 4  # A round that stops for a check is shorter.
            if len(sizes):
                self._offer(steps.tolist())
        if search.finished:
            self._raise_bound(min(ceiling, self.cost))

    def solve(self, deadline: float) -> None:
        """Solve the integer program for the edges known, check its answer on the table, and repeat."""
        from scipy.optimize import LinearConstraint, milp
        from scipy.sparse import csr_array

        unit = self.costs.min()  # The solver's tolerances are absolute.
        while not self.proven and (seconds := deadline - time.monotonic()) > 0:
            covers = csr_array(as_matrix(self.conflicts.edges, len(self.costs)))
            solved = milp(
                self.costs / unit,
                integrality=1,
                bounds=(0, 1),
                constraints=LinearConstraint(covers, lb=1),
                options={"time_limit": seconds, "mip_rel_gap": 0},
            )
            if solved.x is None:
                return
            steps = np.flatnonzero(solved.x > 0.5).tolist()
            if self.conflicts.missed_by(steps) is None:
                self._offer(steps)
            self._raise_bound(
                math.fsum(self.costs[steps]) if solved.success else solved.mip_dual_bound * unit
            )
            if not solved.success:
                return

    def run(self, deadline: float) -> None:
        self.branch(self.cost, deadline, _QUICK_ROUNDS)
        if not self.proven:
            self.solve(time.monotonic() + _SOLVER_SHARE * (deadline - time.monotonic()))
        # Where the program's relaxation is weak, ruling out each cost in turn proves more.
        while not self.proven and time.monotonic() < deadline:
            progress.report(f"Proving: between {self.bound:g} and {self.cost:g} more", self.bound / self.cost)
            self.branch(self.bound + max(self.costs.min(), (self.cost - self.bound) / 8), deadline)


def shortest(
    table: EncodedTable,
    criterion: Criterion,
    price: Callable[[int, int], float],
    keep: Sequence[int],
    tolerance: float,
    time_limit: float,
) -> tuple[Found, float, float]:
    """The cheapest reduct found, its cost, and a lower bound, which equals the cost if that is proven least.

    `price` gives a column's cost at a scale, which never falls as the scale gets finer.
    """
    deadline = time.monotonic() + time_limit
    greedy = reducing.reduce(Prior(table, criterion), tolerance=tolerance, keep=keep)
    enough = tolerating(criterion, tolerance)
    core = core_of(enough, enough.root, table.varying_columns()) if tolerance else greedy.core

    # The floor holds what every answer may as well have: the core, `keep`, and scales that cost no more.
    # The search chooses among the other steps. Of the scales that cost the same, only the finest is one.
    floor: Scales = {}
    steps, costs, certain = [], [], {*keep, *core}
    for column, height in table.finest(sorted({*table.varying_columns().tolist(), *keep})).items():
        paid = price(column, 1) if column in certain else 0.0
        for scale in range(1, height + 1):
            if price(column, scale) == paid:
                floor[column] = scale
            elif scale == height or price(column, scale) < price(column, scale + 1):
                steps.append((column, scale))
                costs.append(price(column, scale) - paid)

    def cost_of(scales: Scales) -> float:
        return math.fsum(price(*step) for step in scales.items())

    progress.report("Searching for the cheapest columns")
    conflicts = conflicts_of(table, enough, floor, steps)
    bounds = Bounds(conflicts, np.array(costs, float), to_beat=cost_of(greedy.scales) - cost_of(floor))
    bounds.run(deadline)
    found = greedy
    if bounds.best is not None:
        chosen = floor | dict(steps[step] for step in sorted(bounds.best))
        found = _as_reduction(table, criterion, enough, dict(sorted(chosen.items())), keep, greedy.core)
    cost = cost_of(found.scales)
    return found, cost, cost if bounds.proven else min(cost, cost_of(floor) + bounds.bound)


@dataclass(frozen=True)
class _OnOtherFields:
    """A requirement, asked of its rows with other fields."""

    requirement: Requirement
    root: BlocksLike

    @property
    def loses_nothing(self) -> bool:
        return self.requirement.loses_nothing

    def met(self, blocks: BlocksLike) -> bool:
        return self.requirement.met(blocks)


def _as_reduction(
    table: EncodedTable,
    criterion: Criterion,
    enough: Requirement,
    scales: Scales,
    keep: Sequence[int],
    core: list[int],
) -> Found:
    """Drop the free columns that are spare, and coarsen. No column gets finer than was paid for."""
    columns = list(scales)
    paid_for = _OnOtherFields(enough, enough.root.recode(table.maps(scales.items())))
    needs = prune(paid_for, range(len(columns)), [columns.index(column) for column in keep], {})
    proven = {columns[field]: pair for field, pair in needs.items()}
    columns = [column for column in columns if column in proven or column in keep]
    prior = Prior(table, criterion, None if scales == table.finest(scales) else scales)
    return reducing.settle(prior, enough, columns, columns, core, proven)
