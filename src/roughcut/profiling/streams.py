"""What `keys` and `dependencies` return: streams of every answer, which can also pick the best few."""

from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import TypeVar

import numpy as np
from msgspec import Struct

from roughcut.enumeration.conflicts import Batch
from roughcut.enumeration.streams import Limits, Stream, cut_up
from roughcut.errors import needs_memory, unknown
from roughcut.frames.types import Names
from roughcut.parallel import using_threads
from roughcut.profiling.checks import Claim, rows_allowed
from roughcut.profiling.evidence import new_trials
from roughcut.profiling.raw import DistinctRows, Profiled, names_of
from roughcut.profiling.searches import minimal_dependencies
from roughcut.profiling.short_dependencies import Link, ShortDependencies
from roughcut.profiling.short_keys import short_keys
from roughcut.table.options import as_names, whole_number

T = TypeVar("T")


class Totals(Struct, frozen=True):
    count: int
    complete: bool
    by_size: dict[int, int]  # Number of columns → answers. A dependency's target is not counted.
    rows: int
    repeats: int


class Key(Struct, frozen=True):
    columns: list[str]
    missing: list[str]  # Those of its columns that have missing values.
    measurements: list[str]  # Those that have fractions.
    broken: (
        int  # The rows that must go, repeats included. Without a tolerance, repeats are folded and it is 0.
    )
    offending: list[int]  # The positions of the rows that share their values with another.


class KeyHighlights(Struct, frozen=True):
    keys: list[Key]
    lower_bound: int  # No key has fewer columns.
    count: int | None  # Of all minimal keys, if the search happened to see them all.
    rows: int
    repeats: int


class Dependency(Struct, frozen=True):
    columns: list[str]
    of: str
    constrained: int  # The distinct rows whose value follows from another row's, and not by fewer columns.
    broken: int
    offending: list[int]


class DependencyHighlights(Struct, frozen=True):
    dependencies: list[Dependency]
    more: int  # Others that were found, and ranked lower.
    searched: int  # Every set of so many columns was tried.
    equivalent: list[list[str]]  # The first of each stands for the rest.
    levels: dict[str, list[str]]  # As the option of that name takes them.
    constant: list[str]
    nearly_constant: list[str]
    rows: int
    repeats: int


class _RawStream(Stream[T]):
    _offset = 0  # Added to an answer's number of steps, this gives its number of columns.

    def __init__(
        self, batches: Iterator[Batch], limits: Limits, table: Profiled, tolerance: float, threads: int | None
    ) -> None:
        super().__init__(batches, 2 * len(table.facts), limits)
        self.rows, self.repeats, self.tolerance = table.rows, table.repeats, tolerance
        self._table, self._threads = table, threads
        self._allowed = rows_allowed(tolerance, table.rows)
        self._facts = {facts.name: facts for facts in table.facts}
        order = np.argsort([facts.position for facts in table.facts])
        self._places = order.argsort()  # Each field's place in table order.
        self._names = np.array([table.facts[field].name for field in order], object)

    def summary(self) -> Totals:
        """Count the answers that are left, storing none, and describe all of them."""
        by_size = self._count_by_size(self._offset)
        return Totals(self.count, self.complete, by_size, self.rows, self.repeats)

    def _named(self, fields: np.ndarray, sizes: np.ndarray) -> list[list[str]]:
        """Each set in table order. One sort does it for all, since a set's number comes before a place."""
        firsts = np.repeat(np.arange(len(sizes)) * len(self._names), sizes)
        return cut_up(self._names[np.sort(firsts + self._places[fields]) - firsts], sizes)

    def _known(self, columns: Names) -> list[str]:
        names = as_names(columns)
        for name in names:
            if name not in self._facts:
                raise unknown("column", name, self._facts)
        return names

    def _in_memory(self) -> DistinctRows:
        if not isinstance(self._table, DistinctRows):
            raise needs_memory("This")
        return self._table


class Keys(_RawStream[list[str]]):
    """Each minimal key as names in table order."""

    # Of the one key that `shortest` or `costs` asks for.
    cost: float | None = None
    lower_bound: float | None = None
    optimal: bool | None = None

    @classmethod
    def of_one(cls, key: list[int], table: Profiled, tolerance: float, threads: int | None) -> "Keys":
        """The limit cuts it short, so it is not `complete`: the table may have other keys."""
        batch = np.array(key, np.int64), np.array([len(key)])
        return cls(repeat(batch), Limits(answers=1), table, tolerance, threads)

    def _answers(self, steps: np.ndarray, sizes: np.ndarray) -> list[list[str]]:
        return self._named(steps, sizes)

    def describe(self, columns: Names) -> Key:
        """What qualifies a key of these `columns`: missing values, measurements, and rows that break it."""
        names = self._known(columns)
        missing = [name for name in names if self._facts[name].missing]
        measurements = [name for name in names if self._facts[name].measurement]
        if not self.tolerance:
            return Key(names, missing, measurements, 0, [])
        check = self._table.check(Claim(names))
        return Key(names, missing, measurements, check.broken, check.offending.tolist())

    def highlights(self, count: int = 10) -> KeyHighlights:
        """The shortest `count` keys that a bounded search finds. The stream and its limits play no part."""
        table = self._in_memory()
        with using_threads(self._threads):
            found, least, total = short_keys(table, self._allowed, whole_number("count", count, 1))
            keys = [self.describe(names_of(table.facts, key)) for key in found]
        return KeyHighlights(keys, least, total, self.rows, self.repeats)


class Dependencies(_RawStream[tuple[list[str], str]]):
    """Each minimal dependency as names in table order, and the name that they decide."""

    _offset = -1

    def __init__(
        self, table: DistinctRows, targets: list[int], limits: Limits, tolerance: float, threads: int | None
    ) -> None:
        batches = minimal_dependencies(table, targets, rows_allowed(tolerance, table.rows), limits.size)
        super().__init__(batches, limits, table, tolerance, threads)
        self._targets = targets

    def _answers(self, steps: np.ndarray, sizes: np.ndarray) -> Iterator[tuple[list[str], str]]:
        if not len(sizes):
            return iter(())
        width = len(self._names)
        target = self._table.facts[steps[-1] - width].name  # A batch has one target.
        return zip(self._named(steps[steps < width], sizes - 1), repeat(target))

    def describe(self, columns: Names, of: str) -> Dependency:
        """How many rows the dependency of `of` on these `columns` constrains, and the rows that break it."""
        names, [target] = self._known(columns), self._known([of])
        check = self._table.check(Claim(names, target))
        table, trials = self._in_memory(), self.rows - self.repeats - check.groups
        if len(fields := [table.fields[name] for name in names]) > 1:
            trials, _ = new_trials(table, fields, table.fields[target], table.twins.refine(fields))
        constrained = max(0, trials - check.broken)
        return Dependency(names, target, constrained, check.broken, check.offending.tolist())

    def highlights(self, count: int = 20) -> DependencyHighlights:
        """Short dependencies that are no accident, for up to `count` sets of columns.

        The shortest come first, then those that constrain most rows. The stream and its limits play no part.
        """
        table, count = self._in_memory(), whole_number("count", count, 1)

        def named(fields: Sequence[int]) -> list[str]:
            return names_of(table.facts, fields)

        def described(link: Link) -> Dependency:
            columns, of = named(link.fields), table.facts[link.target].name
            offending = table.check(Claim(columns, of)).offending.tolist() if link.broken else []
            return Dependency(columns, of, link.constrained, link.broken, offending)

        with using_threads(self._threads):
            short = ShortDependencies(table, self._targets, self._allowed)
            shown = list(map(described, short.best(count)))
        chains = [[table.facts[field].name for field in chain] for chain in short.chains()]
        return DependencyHighlights(
            dependencies=shown,
            more=len(short.links) - len(shown),
            searched=short.searched,
            equivalent=[named([first, *rest]) for first, rest in short.equivalent.items()],
            levels={finest: coarser for finest, *coarser in chains},
            constant=named(short.constant),
            nearly_constant=named(short.nearly_constant),
            rows=self.rows,
            repeats=self.repeats,
        )
