"""A table's raw values as records: no column is binned or set aside, and missing equals missing."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np

from roughcut import progress
from roughcut.engine import records as record
from roughcut.engine.blocks import Blocks
from roughcut.engine.protocol import KEEP_ALL
from roughcut.errors import RoughcutError
from roughcut.frames.column import Column
from roughcut.frames.sources import Source
from roughcut.parallel import run, task_count
from roughcut.profiling.checks import Claim, ClaimCheck, tally, verdict
from roughcut.table.codes import pack_columns
from roughcut.table.identifiers import are_whole

_FRACTION = re.compile(r"\n[-+]?\d*[.,]0*[1-9]\d*\n")


@dataclass(frozen=True)
class Facts:
    """What is worth knowing about one column."""

    name: str
    position: int  # In the table that was given.
    missing: bool
    measurement: bool  # It has fractions, so its values are unique by luck, if at all.

    @classmethod
    def of(cls, name: str, position: int, column: Column) -> "Facts":
        missing = column.missing()
        if column.kind == "text":  # A file's 12.50 stays text, since its 0 may mean something.
            measurement = bool(_FRACTION.search("\n".join(["", *map(str, column.categories), ""])))
        else:
            measurement = column.data.dtype.kind == "f" and not are_whole(column.data[~missing])
        return cls(name, position, bool(missing.any()), measurement)


class Profiled(Protocol):
    """What a table can say whether it is in memory or on Dask. A field is a place in `facts`."""

    facts: list[Facts]

    @property
    def rows(self) -> int: ...

    @property
    def repeats(self) -> int:
        """The rows that equal an earlier one."""

    def distinct(self, fields: Sequence[int]) -> int:
        """How many combinations of values these fields have."""

    def check(self, claim: Claim) -> ClaimCheck: ...


def check_size(rows: int) -> None:
    if not rows:
        raise RoughcutError("The table has no rows.")


def names_of(facts: Sequence[Facts], fields: Iterable[int]) -> list[str]:
    """In the order of the table."""
    return [facts[field].name for field in sorted(fields, key=lambda field: facts[field].position)]


class DistinctRows:
    """`whole` has one record for each distinct row, labelled with its number, so splitting keeps all twins.

    Fields are in the order that searches should try: measurements last, and otherwise the most varied first.
    """

    def __init__(self, source: Source, positions: Sequence[int]) -> None:
        check_size(source.rows)
        if source.rows > record.LABEL_MASK:
            raise RoughcutError(
                f"The table has {source.rows:,} rows, and the limit is {record.LABEL_MASK:,}."
            )
        progress.report("Encoding")
        self.rows = source.rows
        tasks = [(source, position) for position in positions]
        long = task_count(8 * source.rows) > 1  # On short columns, threads would only wait for each other.
        columns = run(_encoded, tasks) if long else [_encoded(*task) for task in tasks]
        columns.sort(key=lambda column: (column[0].measurement, -column[1]))
        self.facts = [facts for facts, _, _ in columns]
        self.sizes = np.array([size for _, size, _ in columns], np.int64)  # Each field's number of values.
        self.fields = {facts.name: field for field, facts in enumerate(self.facts)}

        layout = record.lay_out(self.sizes)
        zeros = np.zeros(self.rows, np.int32)
        records = record.new_records(record.width_of(layout), zeros, np.ones(self.rows, np.int64))
        parts = [(np.array([field]), codes[:, np.newaxis]) for field, (_, _, codes) in enumerate(columns)]
        pack_columns(records, layout, parts)
        records = Blocks.whole(records, layout).in_content_order().records
        self._given_rows = record.rows_of(records)
        new = np.arange(self.rows) == 0
        for key in record.content_keys(records):
            new[1:] |= key[1:] != key[:-1]
        self.weights = np.diff(np.flatnonzero(new), append=self.rows)  # How often each distinct row occurs.
        self.repeats = self.rows - len(self.weights)
        records = records.compress(new, axis=0) if self.repeats else records
        numbers = np.arange(len(records))
        record.renumber(records, numbers)
        record.restamp(records, zeros[: len(records)], self.weights, numbers)
        self.whole = Blocks.whole(records, layout)

    @cached_property
    def twins(self) -> Blocks:
        """The rows that no column has told apart yet: all of them, unless there is only one."""
        return self.whole if self.whole.size > 1 else self.whole.emptied()

    def codes(self, field: int) -> np.ndarray:
        """One for each distinct row."""
        return record.codes_of(self.whole.records, self.whole.layout, field)

    def labelled_by(self, field: int) -> Blocks:
        """The rows with this field's values as their labels, so that splitting keeps those that disagree."""
        if self.sizes[field] == 1:
            return self.whole.emptied()
        records = self.whole.records.copy()
        record.restamp(records, record.classes_of(records), self.weights, self.codes(field))
        return Blocks.whole(records, self.whole.layout)

    def distinct(self, fields: Sequence[int]) -> int:
        twins = self.twins.refine(fields)
        return self.whole.size - twins.size + len(twins.bounds)

    def check(self, claim: Claim) -> ClaimCheck:
        fields = [self.fields[name] for name in claim.columns]
        groups = self.groups(fields)
        kinds = groups if claim.of is None else self.groups([*fields, self.fields[claim.of]])
        whole = tally(claim, groups, kinds, self.weights)
        positions = self._given_rows[np.repeat(whole.offending, self.weights)]
        return verdict(claim, [replace(whole, offending=positions)])

    def groups(self, fields: Sequence[int]) -> np.ndarray:
        """For each distinct row, the number of its combination of values in these fields."""
        if len(fields) == 1:
            return self.codes(fields[0])
        blocks, groups = self.whole.refine(fields, KEEP_ALL), np.empty(self.whole.size, np.int64)
        groups[blocks.rows()] = np.repeat(np.arange(len(blocks.bounds)), blocks.sizes())
        return groups


def _encoded(source: Source, position: int) -> tuple[Facts, int, np.ndarray]:
    """A column's facts, its number of values and its codes. They follow the values' order, not the rows'."""
    column = source.column(position)
    facts = Facts.of(source.names[position], position, column)
    codes = column.ranks()
    if facts.missing:
        codes += 1
    size = int(codes.max()) + 1
    return facts, size, codes.astype(np.uint8) if size <= 256 else codes
