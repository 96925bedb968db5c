"""The first pass over files in parts: what each part shows, and what all of them settle together."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import filterfalse
from typing import cast

import polars as pl

from roughcut.cluster.files.dividing import Part
from roughcut.errors import RoughcutError
from roughcut.files.cells.numbers import FEW_VALUES
from roughcut.files.cells.spellings import merge_spellings
from roughcut.files.grid import Grid
from roughcut.files.options import ColumnType, ReadOptions, option
from roughcut.files.table import FileTable

_MOST_SPELLINGS = 1 << 16  # A column with more in one part is left as it is spelled.


@dataclass(frozen=True)
class ColumnSummary:
    kind: str  # "text", "number", "date" or "truth".
    distinct: int = 0  # Among its first values, unless it is text.
    spellings: pl.DataFrame | None = None  # Each `text` and its `count`, unless there are too many.


@dataclass(frozen=True)
class PartSummary:
    path: str
    shown: set[str]  # As in `Grid`.
    error: RoughcutError | None = None  # What other parts show may yet resolve it.
    rows: int = 0
    columns: dict[str, ColumnSummary | None] = field(default_factory=dict)  # None for an empty one.
    table: FileTable = field(default_factory=FileTable)  # Without its rows, for what its file declared.


def summarise(part: Part, options: ReadOptions) -> PartSummary:
    grid = part.grid(options)
    try:
        frame = part.typed(grid, options)
    except RoughcutError as error:
        return PartSummary(part.path, grid.shown, error)
    columns = {column.name: _summarise_column(column) for column in frame}
    return PartSummary(part.path, grid.shown, None, frame.height, columns, cast(FileTable, frame.clear()))


def _summarise_column(column: pl.Series) -> ColumnSummary | None:
    if column.null_count() == len(column):
        return None
    if column.dtype == pl.String:
        counts = column.drop_nulls().alias("text").value_counts().cast({"count": pl.Int64})
        return ColumnSummary("text", spellings=counts if len(counts) <= _MOST_SPELLINGS else None)
    kind = "truth" if column.dtype == pl.Boolean else "date" if column.dtype.is_temporal() else "number"
    return ColumnSummary(kind, column.head(256).n_unique())


def common_names(parts: Sequence[PartSummary], options: ReadOptions) -> list[str]:
    """The columns, which every part with rows must have."""
    filled = [part for part in parts if part.rows] or parts
    names, _ = Counter(frozenset(part.columns) for part in filled).most_common(1)[0]
    usual = next(part for part in filled if part.columns.keys() == names)
    for other in filled if options.columns is None else ():
        if odd := set(filterfalse(options.may_be_ignored, other.columns.keys() ^ names)):
            has, lacks = (usual, other) if min(odd) in names else (other, usual)
            raise RoughcutError(
                f"{has.path} has the column {min(odd)!r}, and {lacks.path} lacks it. Leave it out with "
                f"{option('ignore')}, or name one table's files by a pattern such as 'folder/*.csv'."
            )
    return list(usual.columns)


def with_common_types(
    parts: Sequence[PartSummary], names: Sequence[str], options: ReadOptions
) -> ReadOptions:
    """The options, such that a column whose kind differs between parts is read as text in all."""
    types: dict[str, ColumnType] = {}
    for name in names:
        columns = _columns_named(parts, name)
        if len({column.kind for column in columns}) > 1:
            counts = [column.spellings for column in columns if column.spellings is not None]
            words = [word for count in counts for word in count["text"] if not word.isdecimal()]  # Not 007.
            if (
                words
                and any(column.distinct > FEW_VALUES for column in columns)
                and options.role(name) not in ("category", "tolerant")
            ):
                raise RoughcutError(
                    f"The column {name!r} holds numbers or dates in some parts; in others, text like "
                    f"{words[0]!r}. Use {option('missing')} or {option('categorical')}."
                )
            types[name] = "text"
    return replace(options, types=types | dict(options.types))


def common_spellings(
    parts: Sequence[PartSummary], grid: Grid, options: ReadOptions
) -> dict[str, dict[str, str]]:
    """For each column, the spellings to replace, judged by their counts in all parts together."""
    counts = [pl.DataFrame(schema={"text": pl.String, "count": pl.Int64, "column": pl.UInt32})]
    for position, name in enumerate(grid.names.values()):
        texts = [column for column in _columns_named(parts, name) if column.kind == "text"]
        found = [column.spellings for column in texts if column.spellings is not None]
        if found and len(found) == len(texts) and name not in options.ignore:
            counts.append(pl.concat(found).with_columns(column=pl.lit(position, pl.UInt32)))
    merge_spellings(pl.concat(counts).group_by("column", "text").agg(pl.col("count").sum()), grid)
    return grid.spellings


def _columns_named(parts: Sequence[PartSummary], name: str) -> list[ColumnSummary]:
    return [column for part in parts if (column := part.columns.get(name))]
