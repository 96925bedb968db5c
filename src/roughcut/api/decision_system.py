"""A table that is encoded once and can be asked many times."""

from typing import Any, Unpack

from roughcut.frames.column import Value
from roughcut.parallel import using_threads
from roughcut.scales.ladders import Scale
from roughcut.table.encoded_table import EncodedTable
from roughcut.table.opening import encode_table, open_table
from roughcut.table.options import Names, TableKeywords, TableOptions, as_names
from roughcut.updating import growth


class DecisionSystem:
    """A table with its target and each column's ladder of scales. It never changes once it is built.

    `data` is a pandas, polars or pyarrow frame, a 2-D array, or the path of a file. `target` is a column's
    name or position (by default the last), or one value for each row, paired by position.
    """

    def __init__(
        self,
        data: Any,
        target: Any = None,
        *,
        sample_weight: Any = None,
        threads: int | None = None,
        **options: Unpack[TableKeywords],
    ) -> None:
        checked = TableOptions().updated(options)
        with using_threads(threads):
            self.table = encode_table(open_table(data, checked), target, checked, sample_weight, copy=True)

    @classmethod
    def of(cls, table: EncodedTable) -> "DecisionSystem":
        system = cls.__new__(cls)
        system.table = table
        return system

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
        """A column's scales, coarsest first."""
        ladder = self.table.catalog.ladder(self.table.position(name))
        return [ladder.describe(scale) for scale in range(1, ladder.height + 1)]

    def add_columns(
        self, data: Any, *, threads: int | None = None, **options: Unpack[TableKeywords]
    ) -> "DecisionSystem":
        """A system that also has these columns, whose rows pair up with the table's by position."""
        with using_threads(threads):
            return self.of(growth.add_columns(self.table.in_memory("add_columns"), data, options))

    def add_rows(
        self, data: Any, target: Any = None, *, sample_weight: Any = None, threads: int | None = None
    ) -> "DecisionSystem":
        """A system that also has these rows. Give `target` if their classes are not among their columns."""
        with using_threads(threads):
            return self.of(growth.add_rows(self.table.in_memory("add_rows"), data, target, sample_weight))

    def drop_columns(self, names: Names) -> "DecisionSystem":
        """A system without these columns."""
        return self.of(growth.drop_columns(self.table, as_names(names)))

    def __repr__(self) -> str:
        shape = f"{self.rows:,} rows, {len(self.columns):,} columns"
        return f"<DecisionSystem: {shape}, target {self.target!r} with {len(self.classes):,} classes>"
