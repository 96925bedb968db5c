"""The encoded table, as searches and measures see it. Columns are positions; rows are the used ones."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from roughcut.engine.criterion import Criterion
from roughcut.engine.granules import Granules, MemoryGranules
from roughcut.engine.methods import Method
from roughcut.engine.protocol import BlocksLike, Maps
from roughcut.engine.records import codes_of, field_sizes, varying_fields
from roughcut.engine.sparse.cells import SparseCells
from roughcut.errors import RoughcutError, needs_memory, unknown
from roughcut.frames.column import Column
from roughcut.scales.ladders import Ladder
from roughcut.scales.spelling import spell
from roughcut.table.catalog import Catalog
from roughcut.table.options import TableOptions, as_names, whole_number
from roughcut.table.sparse_values import SparseValues
from roughcut.table.target import EncodedTarget
from roughcut.table.values import MemoryValues, RawValues, as_numbers, encoded_anew, exact_type

Scales = dict[int, int]  # Column → scale.
# Columns with a ladder of their own, and its finest code for each of the table's.
Regrouped = Mapping[int, tuple[Ladder, np.ndarray]]


@dataclass(frozen=True)
class EncodedTable:
    granules: Granules
    catalog: Catalog
    target: EncodedTarget
    options: TableOptions
    set_aside: dict[str, str]
    given_names: list[str]  # Every column that was given, which is how an array's columns are told apart.
    target_is_column: bool
    # Fetches some columns' raw values, for a table that does not have them in memory.
    fetch_values: Callable[[Catalog, Sequence[int]], RawValues] | None = None
    # For such a table: its records anew, with the target's classes from another ladder.
    encode_classes: Callable[[Ladder], BlocksLike] | None = None
    # For a sparse table: the ranks of some columns' raw values.
    rank_values: Callable[[Sequence[int]], SparseCells] | None = None
    seen_through: frozenset[int] = frozenset()  # Binned columns whose raw values the granules account for.
    _criteria: dict[tuple[str, Fraction], Criterion] = field(default_factory=dict, init=False)

    @property
    def whole(self) -> BlocksLike:
        """One block of all rows in order, with one field for each column of the catalog."""
        return self.granules.table

    @property
    def on_cluster(self) -> bool:
        return not isinstance(self.granules, MemoryGranules)

    def in_memory(self, job: str = "This") -> MemoryGranules:
        """The granules, and in them the records, for a job that cannot run on a cluster."""
        if not isinstance(self.granules, MemoryGranules):
            raise needs_memory(job)
        return self.granules

    def criterion(self, method: Method, beta: Fraction = Fraction(1)) -> Criterion:
        if (key := (method.name, beta)) not in self._criteria:
            self._criteria[key] = Criterion(self.granules, self.target.class_weights, method, beta)
        return self._criteria[key]

    def lost_classes(self, criterion: Criterion) -> list[str]:
        """The classes that win no granule."""
        lost = (criterion.class_weights[:-1] == 0) & (self.target.class_weights > 0)
        return [spell(self.target.classes[code]) for code in np.flatnonzero(lost)]

    def searchable_criterion(self, method: Method, beta: Fraction) -> Criterion:
        """The criterion, unless β leaves so few labels that no column would be needed to tell them apart."""
        criterion = self.criterion(method, beta)
        labels, classes = (
            np.count_nonzero(criterion.class_weights),
            np.count_nonzero(self.target.class_weights),
        )
        if labels < 2 and labels < classes:
            lost = self.lost_classes(criterion)
            named = ", ".join(map(repr, lost[:10])) + (", …" if len(lost) > 10 else "")
            raise RoughcutError(
                f"With β = {float(beta):g}, no group of equal rows belongs to {named}, so nothing is "
                "left to tell apart. Lower beta, give more columns, or use the method 'adas'."
            )
        return criterion

    def position(self, name: Any) -> int:
        name = str(name)
        if name in self.catalog.positions:
            return self.catalog.positions[name]
        if name in self.set_aside:
            raise RoughcutError(
                f"Column {name!r} was set aside: {self.set_aside[name]}. "
                "To use it, name it in keep or categorical when the table is encoded."
            )
        if name == self.target.name:
            raise RoughcutError(f"{name!r} is the target, not one of the columns that decide it.")
        if name in self.given_names:
            raise RoughcutError(f"Column {name!r} was left out by ignore or levels, or by its file.")
        raise unknown("column", name, self.catalog.names)

    def varying_columns(self) -> np.ndarray:
        return varying_fields(self.whole.layout)

    def finest(self, columns: Iterable[int]) -> Scales:
        columns = list(columns)
        return dict(zip(columns, self.catalog.heights[columns].tolist(), strict=True))

    def scales_of(self, columns: Any) -> Scales:
        """From a user's list of names (at their finest) or mapping of name → scale. None means all."""
        if columns is None:
            return self.finest(range(len(self.catalog.names)))
        scales = self.finest(map(self.position, as_names(columns)))
        if isinstance(columns, Mapping):
            for name, scale in columns.items():
                column, number = self.position(name), getattr(scale, "scale", scale)
                scales[column] = whole_number(f"The scale of {name!r}", number, 1, scales[column])
        return scales

    def maps(self, steps: Iterable[tuple[int, int]], regrouped: Regrouped | None = None) -> Maps:
        """What the engine needs to see each (column, scale) as a field."""
        heights, sizes = self.catalog.heights, field_sizes(self.whole.layout)

        def codes(column: int, scale: int) -> np.ndarray:
            if regrouped and column in regrouped:
                ladder, finest = regrouped[column]
                return ladder.parents(scale)[finest]
            # At the finest scale no ladder has to be spelled out.
            return (
                np.arange(sizes[column])
                if scale == heights[column]
                else self.catalog.ladder(column).parents(scale)
            )

        return [(column, codes(column, scale)) for column, scale in steps]

    def codes(self, column: int) -> np.ndarray:
        """A column's finest codes, by row."""
        alone = self.in_memory().table.with_fields([column])
        return codes_of(alone.records, alone.layout, 0)

    def original(self, column: int) -> Column:
        """A column's values, by row."""
        return self.catalog.scaled(column).original(lambda: self.codes(column))

    def with_hierarchy(self) -> set[int]:
        names = self.catalog.positions.keys() & {*self.options.hierarchies, *self.options.levels}
        return {self.catalog.positions[name] for name in names}

    def hiding_values(self) -> list[int]:
        """The columns that roughcut binned. The finest scale of a hierarchy counts as its raw value."""
        return sorted(set(np.flatnonzero(self.catalog.binned).tolist()) - self.with_hierarchy())

    def binned_in_granules(self) -> set[int]:
        """The columns whose bins may put rows with different values in one granule."""
        return set(np.flatnonzero(self.catalog.binned).tolist()) - self.seen_through

    def raw_values(self, binned: Sequence[int]) -> RawValues:
        if self.fetch_values:
            return self.fetch_values(self.catalog, binned)
        if self.rank_values:
            return SparseValues(self.in_memory(), self._numbers, binned, self.rank_values(binned))
        numbers = {column: self._numbers(column) for column in binned}
        types = {column: exact_type(values) for column, values in numbers.items()}
        return MemoryValues(self.in_memory(), numbers.__getitem__, types)

    def _numbers(self, column: int) -> Column:
        return as_numbers(self.original(column), self.catalog.scaled(column).outline)

    def with_ladders(self, values: RawValues, ladders: Mapping[int, Ladder]) -> "EncodedTable":
        """The table with some of those values on other ladders. Its granules are those of the values."""
        entries, heights = list(self.catalog.entries), self.catalog.heights.copy()
        for column, ladder in ladders.items():
            entries[column], heights[column] = (
                replace(self.catalog.scaled(column), outline=ladder),
                ladder.height,
            )
        return replace(
            self,
            granules=values.granules_of(partial(encoded_anew, ladders, values.read))
            if ladders
            else values.granules,
            catalog=replace(self.catalog, entries=entries, heights=heights),
            seen_through=frozenset(values.types),
        )

    def binned_again(self) -> "EncodedTable":
        """The table with the granules of its ladders."""
        granules = self.granules.with_fields(range(len(self.catalog.names)))
        return replace(self, granules=granules, seen_through=frozenset())

    def given_positions(self, rows: Iterable[int]) -> list[int]:
        """Rows as positions in the table that was given."""
        return list(rows) if self.target.used is None else self.target.used[list(rows)].tolist()

    def used_row(self, position: int) -> int | None:
        """A position in the table that was given as a row, if it is one."""
        used = self.target.used
        rows = self.target.given_rows if used is None else len(used)
        row = position if used is None else int(np.searchsorted(used, position))
        return row if 0 <= row < rows and (used is None or used[row] == position) else None
