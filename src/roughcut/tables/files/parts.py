"""Files in parts, read as one table.

A part is read as any small file is. What depends on all rows, a column's type and its usual spellings, is
settled in a first pass.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import dask
import polars as pl

from roughcut.errors import RoughcutError
from roughcut.tables.atomic import atomic_folder
from roughcut.tables.files.dividing import files_of, parts_of
from roughcut.tables.files.grid import Grid
from roughcut.tables.files.numbers import FEW_VALUES
from roughcut.tables.files.options import ColumnType, Options, option
from roughcut.tables.files.spellings import usual_spellings
from roughcut.tables.files.table import Table
from roughcut.tables.files.writing import write_table
from roughcut.tables.from_dask import Parts, deaths_explained

_MOST_SPELLINGS = 1 << 16  # A column with more in one part is left as it is spelled.


class FileParts(Parts):
    loosely_cased = True

    def __init__(self, pattern: str, **reading: Any) -> None:
        given = Options.of(**reading)
        self._options = replace(given, case_sensitive=True)
        self._spellings: dict[str, dict[str, str]] = {}
        self.native = self.files = files_of(pattern)
        self._parts = [
            replace(part, constants=constants)
            for path, constants in self.files.items()
            for part in parts_of(path, self._options)
        ]
        if not self._parts:
            raise RoughcutError(f"{pattern}: It has no rows of data.")
        with deaths_explained():
            outlines = dask.compute(*map(dask.delayed(_outline), self._frames(self._options)))
        self.rows = sum(rows for rows, _ in outlines)
        self.names = list(max(outlines, key=lambda outline: outline[0] > 0)[1])
        grid = Grid.named(self.names)
        self._options = replace(self._options, types=self._types(outlines) | dict(given.types))
        if not given.case_sensitive:
            self._spellings = usual_spellings(self._spelling_counts(outlines), grid)
        self.notes = tuple(grid.notes)
        shape = f"{self.rows:,} rows × {len(self.names):,} columns"
        self.description = f"{pattern}: {shape}; {len(self.files):,} file(s) in {len(self._parts):,} part(s)"

    def _frames(self, options: Options) -> list[Any]:
        return [
            dask.delayed(partial(part.read, options, self._spellings), name="read", pure=False)()
            for part in self._parts
        ]

    def tasks(self, names: Sequence[str]) -> list[Any]:
        return self._frames(replace(self._options, columns=frozenset(names)))

    def write_each(self, compute: Callable[[pl.DataFrame], pl.DataFrame], folder: str) -> None:
        """A new folder with what `compute` makes of each part, in the format of the folder's suffix."""

        def write(frame: pl.DataFrame, path: Path) -> None:
            table = Table(frame)
            table.description = description  # Its spellings are matched as a file's are.
            write_table(compute(table), path)

        description, suffix = self.description, "".join(Path(folder).suffixes)
        with atomic_folder(folder) as temporary, deaths_explained():
            frames = enumerate(self._frames(self._options))
            dask.compute(
                *(dask.delayed(write)(own, temporary / f"part.{at:06}{suffix}") for at, own in frames)
            )

    def _types(self, outlines: Sequence[Any]) -> dict[str, ColumnType]:
        """A column is text wherever some part makes it so."""
        types: dict[str, ColumnType] = {}
        for name in self.names:
            found = [columns[name] for _, columns in outlines if columns.get(name)]
            if len({kind for kind, _ in found}) > 1:
                many = any(kind != "text" and distinct > FEW_VALUES for kind, distinct in found)
                words = [
                    cell for kind, own in found if kind == "text" and own is not None for cell in own["text"]
                ]
                coded = all(cell.isdecimal() for cell in words)  # Such as 007.
                if many and not coded and name not in self._options.categorical:
                    raise RoughcutError(
                        f"The column {name!r} holds numbers or dates in some parts; in others, text like "
                        f"{words[0]!r}. Use {option('missing')} or {option('categorical')}."
                    )
                types[name] = "text"
        return types

    def _spelling_counts(self, outlines: Sequence[Any]) -> pl.DataFrame:
        counts = [pl.DataFrame(schema={"text": pl.String, "count": pl.Int64, "column": pl.UInt32})]
        for position, name in enumerate(self.names):
            found = [
                columns[name][1]
                for _, columns in outlines
                if columns.get(name) and columns[name][0] == "text"
            ]
            if found and all(own is not None for own in found) and name not in self._options.ignore:
                counts.append(pl.concat(found).with_columns(column=pl.lit(position, pl.UInt32)))
        return pl.concat(counts).group_by("column", "text").agg(pl.col("count").sum())


def _outline(frame: pl.DataFrame) -> tuple[int, dict[str, Any]]:
    """The rows, and each column's kind with its spellings' counts, or with some count of its values."""
    columns: dict[str, Any] = dict.fromkeys(frame.columns)
    for column in frame:
        if column.null_count() == len(column):
            continue
        if column.dtype == pl.String:
            counts = column.drop_nulls().alias("text").value_counts().cast({"count": pl.Int64})
            columns[column.name] = "text", counts if len(counts) <= _MOST_SPELLINGS else None
        else:
            columns[column.name] = (
                "date" if column.dtype.is_temporal() else "number",
                column.head(256).n_unique(),
            )
    return frame.height, columns
