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

from roughcut.cluster.files.dividing import Part, files_of, parts_of
from roughcut.cluster.files.first_pass import Outline, common_names, common_spellings, outline_of, settled
from roughcut.cluster.frames import Parts, deaths_explained
from roughcut.errors import RoughcutError
from roughcut.files.atomic import atomic_folder
from roughcut.files.grid import Grid, shape_in_words
from roughcut.files.options import ReadOptions
from roughcut.files.table import FileTable
from roughcut.files.writing import suffix_of, write_table

_MOST_NOTES = 10


class FileParts(Parts):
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
        outlines = self._outlines(self._parts)
        self._options = replace(self._options, habits=frozenset().union(*(own.habits for own in outlines)))
        doubtful = [at for at, own in enumerate(outlines) if own.habits != self._options.habits]
        for at, outline in zip(doubtful, self._outlines([self._parts[at] for at in doubtful]), strict=True):
            outlines[at] = outline
        if errors := [own.error for own in outlines if own.error]:
            raise errors[0]

        self.rows, self.names = sum(own.rows for own in outlines), common_names(outlines, given)
        grid = Grid.named(self.names)
        self._options = settled(outlines, self.names, self._options)
        self._spellings = {} if given.case_sensitive else common_spellings(outlines, grid, given)
        firsts = {note: own.path for own in outlines[::-1] for note in own.notes}
        notes = [f"{Path(path).name}: {note}" for note, path in firsts.items()]
        self.notes = (*notes[:_MOST_NOTES], *grid.notes)
        shape = shape_in_words(self.rows, len(self.names))
        self.description = f"{pattern}: {shape}; {len(files):,} file(s) in {len(self._parts):,} part(s)"

    def _outlines(self, parts: Sequence[Part]) -> list[Outline]:
        with deaths_explained():
            return list(dask.compute(*(_task("outline", outline_of, part, self._options) for part in parts)))

    def _frames(self, options: ReadOptions) -> list[Any]:
        return [_task("read", part.read, options, self._spellings) for part in self._parts]

    def tasks(self, names: Sequence[str]) -> list[Any]:
        return self._frames(replace(self._options, columns=frozenset(names)))

    def write_each(self, compute: Callable[[pl.DataFrame], pl.DataFrame], folder: str) -> None:
        """A new folder with what `compute` makes of each part, in the format of the folder's suffix."""

        def write(frame: pl.DataFrame, path: Path) -> None:
            table = FileTable(frame)
            table.description = description  # Its spellings are matched as a file's are.
            write_table(compute(table), path)

        description, suffix = self.description, suffix_of(folder)
        with atomic_folder(folder) as temporary, deaths_explained():
            frames = enumerate(self._frames(self._options))
            dask.compute(
                *(dask.delayed(write)(own, temporary / f"part.{at:06}{suffix}") for at, own in frames)
            )


def _task(name: str, function: Callable[..., Any], *arguments: Any) -> Any:
    return dask.delayed(partial(function, *arguments), name=name, pure=False)()
