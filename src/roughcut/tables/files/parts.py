"""A folder of Parquet or CSV files, or one huge file, as parts that fit a worker.

A part is read as any small file is. What depends on all rows, a column's type and its usual spellings, is
settled in a first pass.
"""

import glob
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import dask
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from roughcut.errors import RoughcutError
from roughcut.tables.atomic import atomic_folder
from roughcut.tables.files.columnar import grid_of
from roughcut.tables.files.grid import Grid
from roughcut.tables.files.numbers import FEW_VALUES
from roughcut.tables.files.options import ColumnType, Options, option
from roughcut.tables.files.reading import naming, read_grid, typed_table
from roughcut.tables.files.source import read_bytes
from roughcut.tables.files.spellings import usual_spellings
from roughcut.tables.files.table import Table
from roughcut.tables.files.writing import write_table
from roughcut.tables.from_dask import Parts
from roughcut.tables.from_polars import as_polars

PART_BYTES = 1 << 24
_HEAD_BYTES = 1 << 20
_MOST_SPELLINGS = 1 << 16  # A column with more in one part is left as it is spelled.


@dataclass(frozen=True)
class _Part:
    path: str
    row_groups: Sequence[int] | None = None  # Of a Parquet file.
    span: tuple[int, int] | None = None  # Of a CSV file, whose lines above the data are `heading`.
    heading: bytes = b""
    layout: dict[str, Any] = field(default_factory=dict)  # What the file's start showed.

    def grid(self, options: Options) -> Grid:
        if self.row_groups is not None:
            try:
                table = pq.ParquetFile(self.path).read_row_groups(
                    self.row_groups, [*options.columns] if options.columns else None
                )
            except (pa.ArrowException, OSError) as error:
                raise RoughcutError(f"The Parquet file is damaged or cut short ({error}).") from error
            return grid_of(as_polars(table), "Parquet", options)
        data = read_bytes(self.path) if self.span is None else self.heading + _bytes_of(self.path, *self.span)
        return read_grid(data, self.path, replace(options, **self.layout))

    def read(self, options: Options, spellings: dict[str, dict[str, str]]) -> pl.DataFrame:
        place = (
            f"{self.path}, from byte {self.span[0]:,}"
            if self.span and self.span[0] > len(self.heading)
            else self.path
        )
        with naming(place):
            grid = self.grid(options)
            if grid.frame.is_empty():
                return pl.DataFrame(schema=dict.fromkeys(options.columns or grid.names.values(), pl.String))
            table = typed_table(grid, self.path, options)
            if lacking := set(options.columns or ()).difference(table.columns):
                raise RoughcutError(f"It lacks the column {min(lacking)!r}, which is needed.")
        return pl.DataFrame(
            [own.replace(spellings[own.name]) if own.name in spellings else own for own in table]
        )


class FileParts(Parts):
    loosely_cased = True

    def __init__(self, pattern: str, **reading: Any) -> None:
        given = Options.of(**reading)
        self._options = replace(given, case_sensitive=True)
        self._spellings: dict[str, dict[str, str]] = {}
        self.native = self.files = _files_of(pattern)
        self._parts = [part for path in self.files for part in _parts_of(path, self._options)]
        if not self._parts:
            raise RoughcutError(f"{pattern}: It has no rows of data.")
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
        with atomic_folder(folder) as temporary:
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


def _files_of(pattern: str) -> list[str]:
    path = Path(pattern).expanduser()
    if path.is_dir():  # Writers of Parquet leave markers such as _SUCCESS beside the data.
        found = [
            own for own in path.rglob("*") if not any(part[0] in "._" for part in own.relative_to(path).parts)
        ]
    else:
        found = [path] if path.exists() else list(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
    files = [str(own.resolve()) for own in found if own.is_file()]
    if not files:
        raise RoughcutError(f"{pattern}: There is no such file or folder, or it is empty.")
    if path.is_dir() and (keyed := [own for own in found if "=" in str(own.parent.relative_to(path))]):
        raise RoughcutError(f"{keyed[0].parent} has a column in its name. Read it with Dask, in Python.")
    return sorted(files, key=dask.utils.natural_sort_key)


def _bytes_of(path: str, start: int, stop: int) -> bytes:
    with Path(path).open("rb") as file:
        file.seek(start)
        return file.read(stop - start)


def _parts_of(path: str, options: Options) -> list[_Part]:
    size, head = Path(path).stat().st_size, _bytes_of(path, 0, _HEAD_BYTES)
    with naming(path):
        if head.startswith(b"PAR1") and b"\0" in head:
            return _parquet_parts(path)
        if size <= PART_BYTES or b"\0" in head or head.startswith(b"\x1f\x8b") or b"\n" not in head:
            return [_Part(path)] if size else []  # Packed and UTF-16 files cannot be entered in the middle.
        whole_lines = _record_ends(head)[0]
        grid = read_grid(head[: whole_lines[-1]], path, options)
    heading = b"".join(head.splitlines(keepends=True)[: int(grid.lines[0]) - 1])
    layout = {"header": grid.headings is not None, "separator": grid.separator}
    # A line break inside quotes does not end a record, so each stretch says how many quotes it holds.
    starts = range(len(heading), size, PART_BYTES)
    edges, inside_quotes = [len(heading)], 0
    for start, (firsts, quotes) in zip(
        starts,
        dask.compute(*(dask.delayed(_first_ends)(path, at, at + PART_BYTES) for at in starts)),
        strict=True,
    ):
        if start > starts[0] and firsts[inside_quotes] is not None:
            edges.append(start + firsts[inside_quotes])
        inside_quotes = (inside_quotes + quotes) % 2
    return [
        _Part(path, None, span, heading, layout) for span in pairwise([*edges, size]) if span[0] < span[1]
    ]


def _record_ends(data: bytes) -> tuple[np.ndarray, np.ndarray]:
    """The places after line breaks that follow an even number of quotes, and an odd number."""
    cells = np.frombuffer(data, np.uint8)
    breaks = np.flatnonzero(cells == ord("\n"))
    odd = np.searchsorted(np.flatnonzero(cells == ord('"')), breaks) % 2 == 1
    return breaks[~odd] + 1, breaks[odd] + 1


def _first_ends(path: str, start: int, stop: int) -> tuple[list[int | None], int]:
    data = _bytes_of(path, start, stop)
    return [int(ends[0]) if len(ends) else None for ends in _record_ends(data)], data.count(b'"')


def _parquet_parts(path: str) -> list[_Part]:
    try:
        metadata = pq.read_metadata(path)
    except (pa.ArrowException, OSError) as error:
        raise RoughcutError(f"The Parquet file is damaged or cut short ({error}).") from error
    batches: list[list[int]] = []
    schema = metadata.schema.to_arrow_schema()
    row_bytes = sum(own.bit_width / 8 if pa.types.is_primitive(own) else 16 for own in schema.types)
    size = 0.0
    for group in range(metadata.num_row_groups):
        own = metadata.row_group(group).num_rows * row_bytes
        if size + own > 2 * PART_BYTES or not batches:
            batches.append([])
            size = 0
        batches[-1].append(group)
        size += own
    return [_Part(path, batch) for batch in batches]
