"""A table that is encoded once and can be asked many times."""

from typing import Unpack

from roughcut.api.engines import encode, open_anywhere
from roughcut.frames.column import Value
from roughcut.frames.types import Names, RowValues, Table, Target
from roughcut.parallel import using_threads
from roughcut.scales.ladders import Scale
from roughcut.table.encoded_table import EncodedTable
from roughcut.table.options import TableKeywords, TableOptions, as_names
from roughcut.updating import growth
from roughcut.updating.sufficiency_cache import SufficiencyCache


class DecisionSystem:
    """A table with its target and each column's ladder of scales. It never changes once it is built.

    It can stand for `data` in any function, and threads can share it.

    Args:
        data: A pandas, polars, pyarrow or Dask frame, a 2-D array, a sparse matrix, or the path of a file.
        target: A column's name or position (by default the last), or one value for each row.
        sample_weight: How much each row counts. A whole number is the same as repeating the row.
        threads: By default, one for each core.
        **options: How the table is encoded: see `TableKeywords`.
    """

    def __init__(
        self,
        data: Table,
        target: Target | None = None,
        *,
        sample_weight: RowValues | None = None,
        threads: int | None = None,
        **options: Unpack[TableKeywords],
    ) -> None:
        checked = TableOptions().updated(options)
        with using_threads(threads):
            self.table = encode(open_anywhere(data, checked), target, checked, sample_weight, copy=True)
        self.cache = SufficiencyCache()

    @classmethod
    def of(cls, table: EncodedTable, cache: SufficiencyCache | None = None) -> "DecisionSystem":
        system = cls.__new__(cls)
        system.table, system.cache = table, cache or SufficiencyCache()
        return system

    def _grown(self, table: EncodedTable, proofs_hold: bool) -> "DecisionSystem":
        return self.of(table, self.cache.handed_on() if proofs_hold else None)

    @property
    def columns(self) -> list[str]:
        """The columns that may be chosen, in table order."""
        return list(self.table.catalog.names)

    @property
    def target(self) -> str:
        return self.table.target.name

    @property
    def classes(self) -> list[Value]:
        return list(self.table.target.classes)

    @property
    def rows(self) -> int:
        """The rows that are used: those that have a target."""
        return self.table.whole.size

    @property
    def set_aside(self) -> dict[str, str]:
        """The columns that look like identifiers, each with the reason."""
        return dict(self.table.set_aside)

    def ladder(self, name: str) -> list[Scale]:
        """A column's scales, coarsest first.

        Args:
            name: The column.
        """
        ladder = self.table.catalog.ladder(self.table.position(name))
        return [ladder.describe(scale) for scale in range(1, ladder.height + 1)]

    def add_columns(
        self, data: Table, *, threads: int | None = None, **options: Unpack[TableKeywords]
    ) -> "DecisionSystem":
        """A system that also has these columns.

        Args:
            data: The new columns. Their rows pair up with the table's by position.
            threads: By default, one for each core.
            **options: How the new columns are encoded: see `TableKeywords`.
        """
        with using_threads(threads):
            return self._grown(*growth.add_columns(self.table, data, options))

    def add_rows(
        self,
        data: Table,
        target: RowValues | str | None = None,
        *,
        sample_weight: RowValues | None = None,
        threads: int | None = None,
    ) -> "DecisionSystem":
        """A system that also has these rows.

        Args:
            data: The new rows.
            target: Their classes, if those are not among their columns.
            sample_weight: How much each new row counts.
            threads: By default, one for each core.
        """
        with using_threads(threads):
            return self._grown(*growth.add_rows(self.table, data, target, sample_weight))

    def drop_columns(self, names: Names) -> "DecisionSystem":
        """A system without these columns.

        Args:
            names: A name, or several.
        """
        return self.of(growth.drop_columns(self.table, as_names(names)))

    def __repr__(self) -> str:
        shape = f"{self.rows:,} rows, {len(self.columns):,} columns"
        return f"<DecisionSystem: {shape}, target {self.target!r} with {len(self.classes):,} classes>"
