"""A folder of Parquet or CSV files, or one huge file, divided into parts that fit a worker."""

import glob
import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice, pairwise, takewhile
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import dask
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from dask.utils import natural_sort_key

from roughcut.cluster.files.row_ends import cut_places, end_of_rows, scan_stretch
from roughcut.errors import RoughcutError
from roughcut.files.formats.columnar import grid_of, pandas_note
from roughcut.files.formats.signatures import binary_format, text_format
from roughcut.files.grid import Grid
from roughcut.files.options import ReadOptions
from roughcut.files.reading import naming, read_grid, typed_table
from roughcut.files.source import read_bytes
from roughcut.files.table import FileTable, file_table
from roughcut.files.writing import SUFFIXES
from roughcut.frames.from_polars import as_polars

PART_BYTES = 1 << 24
_HEAD_BYTES = 1 << 20


@dataclass(frozen=True)
class Part:
    """A whole file, some row groups of a Parquet file, or a span of bytes of a CSV file."""

    path: str
    row_groups: Sequence[int] | None = None  # Of a Parquet file.
    span: tuple[int, int] | None = None  # Of a CSV file, whose lines above the data are `heading`.
    heading: bytes = b""
    layout: dict[str, Any] = field(default_factory=dict)  # The options that the file's start settled.
    constants: dict[str, str] = field(default_factory=dict)  # From folders named `column=value`.

    @property
    def place(self) -> str:
        if self.span and self.span[0] > len(self.heading):
            return f"{self.path}, from byte {self.span[0]:,}"
        return self.path

    def grid(self, options: ReadOptions) -> Grid:
        with naming(self.place):
            if self.row_groups is None:
                data = self.heading + _bytes_of(self.path, *self.span) if self.span else read_bytes(self.path)
                return read_grid(data, self.path, replace(options, **self.layout))
            with _reading_parquet():
                columns = [*options.columns] if options.columns else None
                table = pq.ParquetFile(self.path).read_row_groups(self.row_groups, columns)
                note = pandas_note((table.schema.metadata or {}).get(b"pandas", b""))
            return grid_of(as_polars(table), "Parquet", options, note=note)

    def typed(self, grid: Grid, options: ReadOptions) -> pl.DataFrame:
        constants = {name: cell for name, cell in self.constants.items() if name not in grid.names.values()}
        if grid.frame.is_empty():
            names = options.columns or [*constants, *grid.names.values()]
            return FileTable(schema=dict.fromkeys(names, pl.String))
        with naming(self.place):
            table: pl.DataFrame = typed_table(grid, self.path, options)
            if constants:  # They come first, so that the files' last column stays the default target.
                names = [*constants, *table.columns]
                table = table.hstack(_one_row(constants, options)[np.zeros(table.height, np.uint32)])[names]
            if lacking := set(options.columns or ()).difference(table.columns):
                raise RoughcutError(f"It lacks the column {min(lacking)!r}, which is needed.")
        return table

    def read(self, options: ReadOptions, spellings: dict[str, dict[str, str]]) -> pl.DataFrame:
        table = self.typed(self.grid(options), options)
        columns = [
            cells.replace(spellings[cells.name]) if cells.name in spellings else cells for cells in table
        ]
        return file_table(pl.DataFrame(columns), {"categories": getattr(table, "categories", {})})


@contextmanager
def _reading_parquet() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        raise RoughcutError(f"The Parquet file is damaged or cut short ({error}).") from error


def _one_row(cells: dict[str, str], options: ReadOptions) -> pl.DataFrame:
    grid = Grid.named(list(cells))
    grid.fill([list(cells.values())], [1])
    return typed_table(grid, "", options)


def files_of(pattern: str) -> dict[str, dict[str, str]]:
    """Each file in order, with the values that the names of its folders give."""
    path = Path(pattern).expanduser()
    if path.is_dir():
        found = [file for file in path.rglob("*") if _is_data(file.relative_to(path))]
    else:
        found = [path] if path.exists() else list(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
    files = sorted(filter(Path.is_file, found), key=lambda file: natural_sort_key(str(file)))
    if not files:
        raise RoughcutError(f"{pattern}: There is no such file or folder, or it is empty.")
    # Only the folders below the ones that the user named outright give values.
    named = len(list(takewhile(lambda part: part == glob.escape(part), path.parts)))
    return {str(file.resolve()): _constants(file.parent.parts[named:]) for file in files}


def _is_data(path: Path) -> bool:
    """Writers of Parquet leave markers and logs, such as _SUCCESS, beside the data."""
    hidden = any(folder[0] in "._" for folder in path.parent.parts) or path.name.startswith(".")
    return not hidden and (not path.name.startswith("_") or path.name.lower().endswith(SUFFIXES))


def _constants(folders: Sequence[str]) -> dict[str, str]:
    pairs = (map(unquote, folder.split("=", 1)) for folder in folders if "=" in folder)
    return {name: "" if value == "__HIVE_DEFAULT_PARTITION__" else value for name, value in pairs}


def _bytes_of(path: str, start: int, stop: int) -> bytes:
    with Path(path).open("rb") as file:
        file.seek(start)
        return file.read(stop - start)


def parts_of(path: str, options: ReadOptions) -> list[Part]:
    size, head = Path(path).stat().st_size, _bytes_of(path, 0, _HEAD_BYTES)
    with naming(path):
        if binary_format(head) == "Parquet":
            return _parquet_parts(path, options)
        # Packed and UTF-16 files cannot be entered in the middle, and a LIBSVM part could lack columns.
        is_text = not (b"\0" in head or head.startswith(b"\x1f\x8b") or b"\n" not in head)
        if size <= PART_BYTES or not is_text or text_format(head) in ("JSON", "LIBSVM") or options.transpose:
            return [Part(path)] if size else []
        head = head[: head.rindex(b"\n") + 1]
        whole_rows = end_of_rows(head, options.separator or ",;\t| ")
        grid = read_grid(head[:whole_rows], path, options)
        if grid.frame.is_empty():
            grid = read_grid(head, path, options)  # It raises the error of a quote that does not close.
        if grid.frame.is_empty():
            return [Part(path)]
    lines_above = int(grid.lines[0]) - 1
    heading = b"".join(islice(io.BytesIO(head), lines_above))
    layout = {"header": grid.headings is not None or bool(grid.declared), "separator": grid.separator}
    # A line break inside quotes does not end a row, and only the stretches before can tell which those are.
    starts = range(len(heading), size, PART_BYTES)
    stretches = dask.compute(
        *(dask.delayed(scan_stretch)(path, at, at + PART_BYTES, grid.separator) for at in starts)
    )
    spans = list(pairwise(sorted({len(heading), *cut_places(stretches), size})))
    return [Part(path, None, span, heading, layout | {"continues": span[1] < size}) for span in spans]


def _parquet_parts(path: str, options: ReadOptions) -> list[Part]:
    with _reading_parquet():
        metadata = pq.read_metadata(path)
    least = 8 if options.widens else 1
    types = metadata.schema.to_arrow_schema().types
    row_bytes = sum(max(kind.bit_width / 8, least) if pa.types.is_primitive(kind) else 16 for kind in types)
    batches, batch_bytes = list[list[int]](), 0.0
    for group in range(metadata.num_row_groups):
        group_bytes = metadata.row_group(group).num_rows * row_bytes
        if batch_bytes + group_bytes > 2 * PART_BYTES or not batches:
            batches.append([])
            batch_bytes = 0
        batches[-1].append(group)
        batch_bytes += group_bytes
    return [Part(path, batch) for batch in batches]
