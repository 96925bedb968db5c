"""The dependencies that a person wants to see: short, about many rows, and no accident."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, permutations

import numpy as np

from roughcut import progress
from roughcut.enumeration.conflicts import CALL
from roughcut.profiling.breaking import Breakage
from roughcut.profiling.evidence import beyond_chance, new_trials
from roughcut.profiling.raw import DistinctRows
from roughcut.words import counted

WORK, _WORK_A_ROW = 1 << 25, 40  # The larger counts: see `enumeration.conflicts.CALL`.
MOST_COLUMNS = 3
NEARLY_CONSTANT = 0.95  # The share of the rows that have a column's commonest value.
_FAR_BEYOND = 3
_FEW_TWINS = 0.01  # On a long table, several columns that pair off a smaller share of rows are passed over.


@dataclass(frozen=True)
class Link:
    fields: tuple[int, ...]
    target: int
    constrained: int  # The trials that came out right: see `evidence`.
    broken: int


class ShortDependencies:
    """Every set of one column, then of two, then of three, is tried on all targets at once, while work lasts.

    A set is split once for all targets, where the enumerator would split it once for each.
    """

    def __init__(self, table: DistinctRows, targets: Sequence[int], allowed: int) -> None:
        self._table, self._breakage = table, Breakage(table, allowed)
        self._work, self._budget = 0, max(WORK, _WORK_A_ROW * table.whole.size)
        fields = range(len(table.sizes))
        commonest = np.array([np.bincount(table.codes(field), table.weights).max() for field in fields])
        self._chance = commonest / table.rows  # No guess that ignores the other columns is right more often.
        dull = (self._chance >= NEARLY_CONSTANT) | (table.rows - commonest <= allowed)
        self.constant = [field for field in targets if table.sizes[field] == 1]
        self.nearly_constant = [field for field in targets if dull[field] and table.sizes[field] > 1]
        self.equivalent: dict[int, list[int]] = {}  # For a field, the others that part the rows as it does.
        self.links: list[Link] = []
        self.searched = 0  # Every set of so many columns was tried.

        # For each set that was tried, the targets that neither it nor any part of it decides.
        self._open: dict[tuple[int, ...], np.ndarray] = {(): np.isin(fields, targets) & ~dull}
        self._padded: set[frozenset[int]] = set()  # Sets of which one field follows exactly from the others.
        usable = [field for field in fields if table.sizes[field] > 1]
        for size in range(1, MOST_COLUMNS + 1):
            finished = self._try_all(usable, size)
            if size == 1:
                spare = self._join_equivalents()
                usable = [field for field in usable if (field,) in self._open and field not in spare]
            if not finished:
                break
            self.searched = size

    def _try_all(self, usable: list[int], size: int) -> bool:
        claims = math.comb(len(usable), size) * int(self._open[()].sum())
        # In this order, all the sets of the most varied fields come before any with a less varied one.
        for last, field in enumerate(usable):
            progress.report(f"Trying sets of {counted(size, 'column')}", self._work / self._budget)
            for others in combinations(usable[:last], size - 1):
                if self._work > self._budget:
                    return False
                self.links += self._tried((*others, field), claims)
        return True

    def _tried(self, fields: tuple[int, ...], claims: int) -> Iterator[Link]:
        table, breakage = self._table, self._breakage
        self._work += CALL // 8
        parts = list(combinations(fields, len(fields) - 1))
        if frozenset(fields) in self._padded or not all(part in self._open for part in parts):
            return
        undecided = np.logical_and.reduce([self._open[part] for part in parts])
        undecided[list(fields)] = False
        targets = np.flatnonzero(undecided)
        if not len(targets):
            return
        for rows in filter(None, [breakage.sample(fields), table.twins]):
            twins = rows.refine(fields)
            if rows is not table.twins and len(fields) > 1 and twins.size < _FEW_TWINS * rows.size:
                return
            broken, trials = breakage.broken(twins, targets), twins.size - len(twins.bounds)
            self._work += 3 * CALL + 2 * rows.size + 32 * len(targets) + twins.size * len(targets) // 8
            # Where most twins disagree, it can hold only for want of twins, and so can any larger set.
            undecided[targets] = broken > breakage.allowed
            promising = (broken <= breakage.allowed) & (2 * broken <= trials)
            if len(fields) > 1:  # Nor is it worth a pass over all rows if a sample is far beyond its share.
                promising &= broken <= _FAR_BEYOND * (2 + breakage.allowed * rows.size / table.whole.size)
            if not len(targets := targets[promising]):
                break
            broken = broken[promising]
        undecided[targets] = False
        if undecided.any():
            self._open[fields] = undecided
        if not (len(targets) and trials):  # A key decides everything, and constrains nothing.
            return
        for target, wrong in zip(targets.tolist(), broken.tolist(), strict=True):
            if not wrong:
                self._padded.add(frozenset([*fields, target]))
            tried, chance = trials, self._chance[target]
            if len(fields) > 1 and beyond_chance(tried - wrong, tried, chance, claims):
                tried, chance = new_trials(table, fields, target, twins)
                self._work += len(fields) * (6 * CALL + 6 * table.whole.size)
            if beyond_chance(tried - wrong, tried, chance, claims):
                yield Link(fields, target, tried - wrong, wrong)

    def _join_equivalents(self) -> set[int]:
        """Let the first in the table stand for fields that decide each other exactly. Returns the others."""
        sizes, facts = self._table.sizes, self._table.facts
        first: dict[int, int] = {}
        for link in self.links:
            if not link.broken and sizes[link.fields[0]] == sizes[link.target]:
                for one, other in permutations([link.fields[0], link.target]):
                    first[one] = min(first.get(one, one), other, key=lambda field: facts[field].position)
        spare = {field for field, leader in first.items() if field != leader}
        for field in sorted(spare):
            self.equivalent.setdefault(first[field], []).append(field)
        # A spare target's links are its leader's too, unless only the spare one was asked about.
        hidden = {field for field in spare if self._open[()][first[field]]}
        self.links = [
            link
            for link in self.links
            if link.fields[0] not in spare
            and link.target not in hidden
            and first.get(link.target) != link.fields[0]
        ]
        for undecided in self._open.values():
            undecided[list(hidden)] = False
        return spare

    def best(self, lines: int) -> list[Link]:
        """The first links, of which those that are exact and have the same fields count as one line."""
        facts = self._table.facts
        by_line: dict[object, list[Link]] = {}
        for link in sorted(self.links, key=lambda link: facts[link.target].position):
            by_line.setdefault(link if link.broken else link.fields, []).append(link)
        ranked = sorted(by_line.values(), key=lambda line: (len(line[0].fields), -line[0].constrained))
        return [link for line in ranked[:lines] for link in line]

    def chains(self) -> list[list[int]]:
        """Fields that each decide the next exactly, as a hierarchy's levels do. No field is in two chains."""
        above: dict[int, list[int]] = {}
        for link in self.links:
            if (
                len(link.fields) == 1
                and not link.broken
                and not self._table.facts[link.fields[0]].measurement
            ):
                above.setdefault(link.fields[0], []).append(link.target)
        chains: list[list[int]] = []
        while True:
            used = {field for chain in chains for field in chain}
            longest: dict[int, list[int]] = {}
            for field in sorted(above.keys() - used, key=lambda field: (self._table.sizes[field], field)):
                tails = (longest.get(target, [target]) for target in above[field] if target not in used)
                longest[field] = [field, *max(tails, key=len, default=[])]
            chain = max(longest.values(), key=len, default=[])
            if len(chain) < 2:
                return chains
            chains.append(chain)
