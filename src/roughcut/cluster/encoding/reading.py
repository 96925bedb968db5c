"""What a worker makes of one part of a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from roughcut.cluster.encoding.counting import Summary, ValueCounts, summary_of
from roughcut.engine import records as record
from roughcut.engine.blocks import Blocks
from roughcut.engine.words import with_words
from roughcut.errors import RoughcutError
from roughcut.frames.adapting import as_source
from roughcut.frames.column import Column
from roughcut.scales.hierarchies import distinct_rows
from roughcut.scales.ladders import Ladder
from roughcut.table.codes import pack_columns
from roughcut.table.values import as_numbers, exact_type, to_words


@dataclass(frozen=True)
class PartReader:
    names: Sequence[str]
    loosely_cased: bool
    target: str | None = None
    classes: Ladder | None = None  # The target's. Without it all rows are of one class.

    @property
    def class_count(self) -> int:
        """With one more, for the rows that have no target."""
        return 2 if self.classes is None else len(self.classes.parents(1))

    def tasks(self, source: Any) -> list[Any]:
        return source.tasks([*self.names, *filter(None, [self.target])])

    def __call__(self, frame: Any) -> tuple[dict[str, Column], np.ndarray]:
        source = as_source(frame)

        def column(name: str) -> Column:
            return replace(source.column(source.position(name)), loosely_cased=self.loosely_cased)

        classes = np.zeros(source.rows, np.int32)
        if self.target and self.classes:
            classes = self.classes.encode(column(self.target), self.target)
        return {name: column(name) for name in self.names}, classes

    def summaries(self, frame: Any, may_be_long: Sequence[str]) -> dict[str, Summary]:
        columns, classes = self(frame)
        ones = np.ones(len(classes), np.int64)
        return {
            name: summary_of(ValueCounts(column, classes, ones), self.class_count, name in may_be_long)
            for name, column in columns.items()
        }

    def labelled(self, frame: Any) -> tuple[dict[str, Column], np.ndarray, np.ndarray]:
        """The columns and classes of the rows that have a target, and their places in the part."""
        columns, classes = self(frame)
        rows = np.flatnonzero(classes < self.class_count - 1)
        if len(rows) < len(classes):
            columns, classes = {name: column.take(rows) for name, column in columns.items()}, classes[rows]
        return columns, classes, rows

    def combinations(self, frame: Any) -> list[Column]:
        return distinct_rows(list(self.labelled(frame)[0].values()))

    def records(
        self,
        frame: Any,
        ladders: Mapping[str, Ladder],
        first_row: int,
        layout: np.ndarray,
        raw: Mapping[str, np.dtype],
    ) -> Blocks:
        """The part as records. The values of `raw` columns follow the ladders' codes, in a word each."""
        columns, classes, rows = self.labelled(frame)
        records = record.new_records(record.width_of(layout), classes, np.ones(len(rows), np.int64))
        record.renumber(records, first_row + rows)
        narrow = [at for at, ladder in enumerate(ladders.values()) if ladder.size <= 256]
        cells = np.empty((len(narrow), len(rows)), np.uint8)
        places = dict(zip(narrow, cells, strict=True))
        parts: list[tuple[np.ndarray, np.ndarray]] = [(np.array(narrow, np.int64), cells.T)]
        for at, (name, ladder) in enumerate(ladders.items()):
            codes = ladder.encode(columns[name], name)
            if len(codes) and not 0 <= codes.min() <= codes.max() < max(ladder.size, 1):
                raise RoughcutError(f"Column {name!r} changed while the table was being read.")
            if at in places:
                places[at][:] = codes
            else:
                parts.append((np.array([at]), codes[:, np.newaxis]))
        pack_columns(records, layout, parts)
        words = [to_words(as_numbers(columns[name], ladders[name]), dtype) for name, dtype in raw.items()]
        return with_words(Blocks.whole(records, layout), words) if words else Blocks.whole(records, layout)

    def exact_types(self, frame: Any) -> list[np.dtype]:
        return [exact_type(column) for column in self.labelled(frame)[0].values()]
