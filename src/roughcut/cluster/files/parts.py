"""Files in parts, read as one table.

A part is read as any small file is. What depends on all rows, such as a column's type, is settled in a
first pass.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import dask
import polars as pl

from roughcut.cluster.files import first_pass
from roughcut.cluster.files.dividing import Part, files_of, parts_of
from roughcut.cluster.frames import Parts, deaths_explained
from roughcut.errors import RoughcutError
from roughcut.files.atomic import atomic_folder
from roughcut.files.grid import Grid, shape_in_words
from roughcut.files.options import ReadOptions
from roughcut.files.table import file_table
from roughcut.files.writing import suffix_of, write_table

_MOST_NOTES = 10


class FileParts(Parts):
    """The table in a folder, a pattern of files or one huge file. It takes the keywords of `read_table`."""

    loosely_cased = True

    def __init__(self, pattern: str, **reading: Any) -> None:
        given = ReadOptions.of(**reading)
        self._options = replace(given, case_sensitive=True)
        self.native = files = files_of(pattern)
        self._parts = [
            replace(part, constants=constants)
            for path, constants in files.items()
            for part in parts_of(path, self._options)
        ]
        if not self._parts:
            raise RoughcutError(f"{pattern}: It has no rows of data.")
        summaries = self._summarise(self._parts)
        # One part may show the decimal mark or the order of dates that another leaves open.
        shown = frozenset[str]().union(*(summary.shown for summary in summaries))
        self._options = replace(self._options, shown_elsewhere=shown)
        again = [index for index, summary in enumerate(summaries) if summary.shown != shown]
        for index, summary in zip(again, self._summarise([self._parts[at] for at in again]), strict=True):
            summaries[index] = summary
        if errors := [summary.error for summary in summaries if summary.error]:
            raise errors[0]

        self.rows = sum(summary.rows for summary in summaries)
        self.names = first_pass.common_names(summaries, given)
        grid = Grid.named(self.names)
        self._options = first_pass.with_common_types(summaries, self.names, self._options)
        self.spellings = {} if given.case_sensitive else first_pass.common_spellings(summaries, grid, given)
        tables = [summary.table for summary in summaries if summary.rows] or [summaries[0].table]
        self.declared_target, self.declared_ignored = tables[0].target, tables[0].ignored
        self.file_table = self  # It has the attributes of a `FileTable` that a model keeps.
        self.labels, self.missing = tables[0].labels, tuple(sorted(given.missing))
        types = [pair for table in tables for pair in table.schema.items()]
        self._durations = list({name: None for name, dtype in types if dtype in (pl.Duration, pl.Time)})
        self.conventions = {name: rule for table in tables for name, rule in table.conventions.items()}
        firsts = {note: summary.path for summary in summaries[::-1] for note in summary.table.notes}
        notes = [f"{Path(path).name}: {note}" for note, path in firsts.items()]
        self.notes = (*notes[:_MOST_NOTES], *grid.notes)
        shape = shape_in_words(self.rows, len(self.names))
        self.description = f"{pattern}: {shape}; {len(files):,} file(s) in {len(self._parts):,} part(s)"

    def durations(self) -> list[str]:
        return self._durations

    def _summarise(self, parts: Sequence[Part]) -> list[first_pass.PartSummary]:
        tasks = [_task("summarise", first_pass.summarise, part, self._options) for part in parts]
        with deaths_explained():
            return list(dask.compute(*tasks))

    def _frames(self, options: ReadOptions) -> list[Any]:
        return [_task("read", part.read, options, self.spellings) for part in self._parts]

    def tasks(self, names: Sequence[str]) -> list[Any]:
        return self._frames(replace(self._options, columns=frozenset(names)))

    def write_each(self, compute: Callable[[pl.DataFrame], pl.DataFrame], folder: str) -> None:
        """A new folder with what `compute` makes of each part, in the format of the folder's suffix."""

        def write(frame: pl.DataFrame, path: Path) -> None:
            # With a description, its spellings are matched as a file's are.
            write_table(compute(file_table(frame, {"description": description})), path)

        description, suffix = self.description, suffix_of(folder)
        with atomic_folder(folder) as temporary, deaths_explained():
            frames = enumerate(self._frames(self._options))
            dask.compute(
                [dask.delayed(write)(frame, temporary / f"part.{at:06}{suffix}") for at, frame in frames]
            )


def _task(name: str, function: Callable[..., Any], *arguments: Any) -> Any:
    return dask.delayed(partial(function, *arguments), name=name, pure=False)()
