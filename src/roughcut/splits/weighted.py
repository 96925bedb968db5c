"""The fewest cuts on some columns, by a local search that weights the pairs of rows it keeps failing to part.

This is row weighting for set cover (Gao, Yao, Weise and Li 2015). A pair of rows with different labels is an
interval of codes on every column, and a cut covers it by lying inside one. Only a *pool* of pairs is held:
whenever the cuts cover the pool, the table is checked, and pairs that fail are added.
"""

from typing import NamedTuple

import numpy as np

from roughcut.parallel import kernel, signed, subkernel, unsigned
from roughcut.splits.columns import Ordered
from roughcut.splits.grouping import conflicts
from roughcut.splits.problem import CALL, GROUPING, Problem, Splits

_PAIRS_A_CHECK = 64
_STEPS_A_CALL = 256
_STEPS_A_CUT_CUBED = 10  # It gives up after so many steps that save no cut.

# The rows of `Pool.pairs`: each pair's weight, how many cuts cover it, and the sum of their slots.
WEIGHT, COVERS, SLOTS = range(3)
# The rows of `Pool.cuts`: each slot's column (-1 if it is empty) and code, the weight of the pairs that it
# alone covers, and the step at which it was filled.
COLUMN, CODE, LOSS, BORN = range(4)


class Pool(NamedTuple):
    lows: np.ndarray  # Columns × pairs. A cut parts a pair if low < cut ≤ high.
    highs: np.ndarray
    pairs: np.ndarray  # 3 × pairs.
    uncovered: np.ndarray  # A list of pairs, in no order.
    cuts: np.ndarray  # 4 × slots.


@kernel
def _toggle(pool: Pool, size: int, waiting: int, slot: int, change: int) -> int:
    """Count a slot's cut in (`change` is 1) or out (-1). Returns the number of uncovered pairs."""
    pairs, cuts = pool.pairs, pool.cuts
    lows, highs, code = pool.lows[cuts[COLUMN, slot]], pool.highs[cuts[COLUMN, slot]], cuts[CODE, slot]
    cuts[LOSS, slot] = 0
    for tile in range(0, size, 32):
        inside = unsigned(0)  # A bit for each pair: this loop has no branch, so it is vectorised.
        for bit in range(32):
            pair = unsigned(tile + bit)
            inside |= unsigned((lows[pair] < code) & (code <= highs[pair])) << unsigned(bit)
        while inside:
            lowest = inside & (~inside + unsigned(1))
            inside ^= lowest
            pair = unsigned(tile + _BIT_PLACES[lowest % unsigned(37)])
            if pairs[COVERS, pair] == 1:
                cuts[LOSS, pairs[SLOTS, pair]] -= pairs[WEIGHT, pair]
            pairs[COVERS, pair] += change
            pairs[SLOTS, pair] += change * slot
            if pairs[COVERS, pair] == 1:
                cuts[LOSS, pairs[SLOTS, pair]] += pairs[WEIGHT, pair]
            elif pairs[COVERS, pair] == 0:
                pool.uncovered[waiting] = pair
                waiting += 1
    still = 0
    for place in range(waiting):
        pair = pool.uncovered[still] = pool.uncovered[place]
        still += pairs[COVERS, pair] == 0
    return still


# Powers of two differ modulo 37, so this gives the place of a single bit.
_BIT_PLACES = np.zeros(37, np.int64)
_BIT_PLACES[2 ** np.arange(32) % 37] = np.arange(32)


@subkernel
def _best_cut(pool: Pool, waiting: int, target: int, room: np.ndarray, chance: float) -> tuple[int, int, int]:
    """The column and code of the cut that parts the target pair and most other weight; and the work done."""
    lows, highs, weights = (
        np.empty(waiting, np.int32),
        np.empty(waiting, np.int32),
        np.empty(waiting, np.int32),
    )
    best, best_column, best_code, work = 0, -1, 0, 0
    first = int(chance * 1024 % 1 * len(room))  # Of columns that tie, a random one wins.
    for turn in range(len(room)):
        column = (first + turn) % len(room)
        floor, ceiling = pool.lows[column, target], pool.highs[column, target]
        if floor >= ceiling or room[column] <= 0:
            continue
        count = total = 0
        for place in range(waiting):
            pair = unsigned(pool.uncovered[place])
            lows[count], highs[count] = (
                max(pool.lows[column, pair], floor),
                min(pool.highs[column, pair], ceiling),
            )
            weights[count] = pool.pairs[WEIGHT, pair]
            overlaps = lows[count] < highs[count]
            total += weights[count] * overlaps
            count += overlaps
        work += 4 * waiting
        if total <= best:
            continue
        work += count * (count + 20) // 2
        for one in range(count):
            code, gain = highs[one], 0
            for other in range(count):
                gain += weights[other] * ((lows[other] < code) & (code <= highs[other]))
            if gain > best:
                below = floor
                for other in range(count):
                    below = max(below, lows[other] if lows[other] < code <= highs[other] else floor)
                best, best_column, best_code = gain, column, code - int(chance * (code - below))
    return best_column, best_code, work


@kernel
def _walk(
    pool: Pool, size: int, waiting: int, room: np.ndarray, chances: np.ndarray, clock: int
) -> tuple[int, int, int]:
    """Swap one cut for another until the pool is covered, with two `chances` for each step.

    `room` is how many more cuts each column may have. Returns the uncovered pairs, the clock and the work.
    """
    cuts, work = pool.cuts, 0
    for step in range(len(chances)):
        if not waiting:
            break
        # Chosen first, so that the cut which goes cannot come straight back.
        target = pool.uncovered[int(chances[step, 0] * waiting)]
        # The cut of least loss goes, and of equals the oldest. The newest stays unless it is the only one.
        slot, least = signed(0), np.inf
        for other in range(cuts.shape[1]):
            rank = 2.0**60 if cuts[BORN, other] == clock else cuts[LOSS, other] + cuts[BORN, other] / clock
            if cuts[COLUMN, other] >= 0 and rank < least:
                slot, least = other, rank
        waiting = _toggle(pool, size, waiting, slot, signed(-1))  # A literal would be compiled on its own.
        room[cuts[COLUMN, slot]] += 1
        column, code, searched = _best_cut(pool, waiting, target, room, chances[step, 1])
        clock += 1
        if column >= 0:
            cuts[COLUMN, slot], cuts[CODE, slot] = column, code
        cuts[BORN, slot] = clock
        room[cuts[COLUMN, slot]] -= 1
        waiting = _toggle(pool, size, waiting, slot, signed(1))
        for place in range(waiting):
            pool.pairs[WEIGHT, pool.uncovered[place]] += 1
        work += searched + 2 * size + 4 * cuts.shape[1] + 500
    return waiting, clock, work


class WeightedSearch:
    """It moves the cuts of `columns`, and leaves all other splits as they are."""

    def __init__(self, problem: Problem, start: Splits, columns: list[int]) -> None:
        self.problem, self.best, self.columns = problem, start, columns
        self.kinds: list[Ordered] = [problem.kinds[column] for column in columns]  # type: ignore[misc]
        places = [
            (place, code)
            for place, (column, kind) in enumerate(zip(columns, self.kinds, strict=True))
            if column in start
            for code in kind.cuts(start[column].bins).tolist()
        ]
        cuts = np.zeros((4, len(places)), np.int64)
        cuts[:LOSS] = np.array(places).reshape(-1, 2).T
        self.room = np.array([problem.room(start, column) for column in columns])
        self.pool = self._pool(1024, cuts)
        self.size = self.waiting = 0
        self.clock = 1
        self._patience = max(problem.wishes.effort, 1) * _STEPS_A_CUT_CUBED * len(places) ** 3
        self._last_step = self.clock + self._patience
        self.current = dict(start)
        self._cuts_seen = cuts[:LOSS].copy()

    @classmethod
    def of(cls, problem: Problem, start: Splits, columns: list[int]) -> "WeightedSearch | None":
        """On those of the columns that have cuts. None if there are too few cuts to save one."""
        ordered = {column: kind for column in columns if isinstance(kind := problem.kinds[column], Ordered)}
        cuts = sum(start[column].splits - kind.missing for column, kind in ordered.items() if column in start)
        return cls(problem, start, list(ordered)) if cuts > 1 else None

    def _pool(self, capacity: int, cuts: np.ndarray) -> Pool:
        lows, highs = np.zeros((2, len(self.columns), capacity), np.int32)
        return Pool(lows, highs, np.zeros((3, capacity), np.int32), np.zeros(capacity, np.int32), cuts)

    def run(self, until: float) -> Splits:
        """The best splits so far, once the work has reached `until` or the search has long been stuck."""
        problem, cuts = self.problem, self.pool.cuts
        while problem.work < until and self.clock < self._last_step:
            if self.waiting:
                chances = problem.rng.random((_STEPS_A_CALL, 2))
                self.waiting, self.clock, work = _walk(
                    self.pool, self.size, self.waiting, self.room, chances, self.clock
                )
                problem.work += work + CALL // 2
            elif not self._check():
                self.best = {column: binning for column, binning in self.current.items() if binning.splits}
                self._last_step = self.clock + self._patience
                used = np.flatnonzero(cuts[COLUMN] >= 0)
                if len(used) < 2:
                    self._last_step = 0
                    break
                slot = int(used[cuts[LOSS, used].argmin()])
                self.waiting = _toggle(self.pool, self.size, 0, slot, -1)
                self.room[cuts[COLUMN, slot]] += 1
                cuts[COLUMN, slot] = -1
        return self.best

    def _check(self) -> bool:
        """Whether the table has pairs that the cuts fail to part. Some of them join the pool."""
        problem, cuts = self.problem, self.pool.cuts[:LOSS]
        moved = (cuts != self._cuts_seen).any(axis=0)
        for place in {*cuts[COLUMN, moved].tolist(), *self._cuts_seen[COLUMN, moved].tolist()} - {-1}:
            bins = self.kinds[place].with_cuts(np.unique(cuts[CODE, cuts[COLUMN] == place]))
            self.current[self.columns[place]] = problem.binning(self.columns[place], bins)
        self._cuts_seen = cuts.copy()
        problem.work += 3 * CALL + GROUPING * len(problem.rows)
        ones, others = conflicts(problem.keys(self.current), problem.rows, problem.labels)
        if len(ones) > _PAIRS_A_CHECK:
            chosen = problem.rng.choice(len(ones), _PAIRS_A_CHECK, replace=False)
            ones, others = ones[chosen], others[chosen]
        start, self.size, self.waiting = self.size, self.size + len(ones), len(ones)
        if self.size > len(self.pool.uncovered):
            old, self.pool = self.pool, self._pool(2 * len(self.pool.uncovered), self.pool.cuts)
            for before, after in zip(old[:3], self.pool[:3], strict=True):
                after[:, :start] = before[:, :start]
        ends = problem.codes[np.array(self.columns)[:, np.newaxis, np.newaxis], np.array([ones, others])]
        self.pool.lows[:, start : self.size] = ends.min(axis=1)
        self.pool.highs[:, start : self.size] = ends.max(axis=1)
        self.pool.pairs[WEIGHT, start : self.size] = 1
        self.pool.uncovered[: self.waiting] = np.arange(start, self.size)
        return self.waiting > 0
