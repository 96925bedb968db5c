"""The encoded table, as searches and measures see it. Columns are positions; rows are the used ones."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from roughcut import progress
from roughcut.engine.blocks import Blocks, Maps
from roughcut.engine.criterion import WITH_BETA, Criterion
from roughcut.engine.granules import Granules
from roughcut.engine.records import SIZE, codes_of
from roughcut.errors import RoughcutError, needs_memory, unknown
from roughcut.frames.column import Column
from roughcut.scales.ladders import Ladder
from roughcut.scales.spelling import spell
from roughcut.table.catalog import Catalog
from roughcut.table.options import TableOptions, as_names, whole_number
from roughcut.table.target import Target
from roughcut.updating.sufficiency_cache import SufficiencyCache

Scales = dict[int, int]  # Column → scale.
# Columns with a ladder of their own, and its finest code for each of the table's.
Regrouped = Mapping[int, tuple[Ladder, np.ndarray]]


@dataclass(frozen=True)
class EncodedTable:
    whole: Blocks  # One block of all rows in order, with one field for each column of the catalog.
    catalog: Catalog
    target: Target
    options: TableOptions
    set_aside: dict[str, str]
    given_names: list[str]  # Every column that was given, which is how an array's columns are told apart.
    target_is_column: bool
    inherited: Granules | None = None  # From the system that this one grew from.
    count_by_binning: Callable[["EncodedTable"], int] | None = (
        None  # For a table whose values are not in memory.
    )
    proofs: SufficiencyCache = field(default_factory=SufficiencyCache)
    _criteria: dict[tuple[str, Fraction], Criterion] = field(default_factory=dict, init=False)

    @cached_property
    def granules(self) -> Granules:
        progress.report("Finding equal rows")
        if self.on_cluster:
            from roughcut.cluster.engine.granules import ClusterGranules

            return ClusterGranules(self.whole, len(self.target.classes))
        return self.inherited or Granules(self.whole, len(self.target.classes))

    @property
    def on_cluster(self) -> bool:
        """Whether the rows are on Dask's workers."""
        return type(self.whole) is not Blocks

    def in_memory(self, job: str) -> "EncodedTable":
        if self.on_cluster:
            raise needs_memory(job)
        return self

    def known_granules(self) -> Granules | None:
        """If they have been asked for, or were handed on."""
        return vars(self).get("granules", self.inherited)

    def criterion(self, method: str, beta: Fraction = Fraction(1)) -> Criterion:
        if (method, beta) not in self._criteria:
            self._criteria[method, beta] = Criterion.of(
                self.granules, self.target.class_weights, method, beta
            )
        return self._criteria[method, beta]

    def undecided(self, criterion: Criterion, columns: Iterable[int]) -> Blocks:
        """`goal.root` split by these columns, without looking again at what has been proved."""
        scales = self.finest(columns)
        blocks = self.proofs.root_for(criterion, scales).refine(list(scales))
        if blocks.decided:
            self.proofs.note(criterion, scales, self.catalog.heights)
        return blocks

    def lost_classes(self, criterion: Criterion) -> list[str]:
        """The classes that win no granule."""
        lost = (criterion.class_weights[:-1] == 0) & (self.target.class_weights > 0)
        return [spell(self.target.classes[code]) for code in np.flatnonzero(lost)]

    def searchable_criterion(self, method: str, beta: Fraction) -> Criterion:
        """The goal, unless β leaves so few labels that no column would be needed to tell them apart."""
        criterion = self.criterion(method, beta)
        labels, classes = (int((own.class_weights > 0).sum()) for own in (criterion, self.target))
        if method in WITH_BETA and labels < min(2, classes):
            lost = self.lost_classes(criterion)
            named = ", ".join(map(repr, lost[:10])) + (", …" if len(lost) > 10 else "")
            raise RoughcutError(
                f"With β = {float(beta):g}, no group of equal rows belongs to {named}, so nothing is "
                "left to tell apart. Lower beta, give more bins or columns, or use the method 'adas'."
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
        return self.whole.varying_fields()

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

    def maps(self, steps: Iterable[tuple[int, int]]) -> Maps:
        """What the engine needs to see each (column, scale) as a field."""
        heights, sizes = self.catalog.heights, self.whole.layout[:, SIZE]
        return [
            (
                column,
                np.arange(sizes[column])
                if scale == heights[column]
                else self.catalog.ladder(column).parents(scale),
            )
            for column, scale in steps
        ]

    def maps_through(self, scales: Scales, regrouped: Regrouped) -> Maps:
        """The same, where some of the scales are on ladders of their own."""
        return [
            (column, own[0].parents(scale)[own[1]])
            if (own := regrouped.get(column))
            else (column, self.catalog.ladder(column).parents(scale))
            for column, scale in scales.items()
        ]

    def codes(self, column: int) -> np.ndarray:
        """A column's finest codes, by row."""
        return codes_of(self.whole.records, self.whole.layout, column)

    def original(self, column: int) -> Column:
        """A column's values, by row."""
        return self.catalog.scaled(column).original(lambda: self.codes(column))

    def given_positions(self, rows: Iterable[int]) -> list[int]:
        """Rows as positions in the table that was given."""
        return list(rows) if self.target.used is None else self.target.used[list(rows)].tolist()

    def used_row(self, position: int) -> int | None:
        """A position in the table that was given as a row, if it is one."""
        used = self.target.used
        rows = self.target.given_rows if used is None else len(used)
        row = position if used is None else int(np.searchsorted(used, position))
        return row if 0 <= row < rows and (used is None or used[row] == position) else None
