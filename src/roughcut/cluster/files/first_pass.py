"""The first pass over files in parts: what each part shows, and what all of them settle together."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from roughcut.cluster.files.dividing import Part
from roughcut.errors import RoughcutError
from roughcut.files.cells.numbers import FEW_VALUES
from roughcut.files.cells.spellings import usual_spellings
from roughcut.files.grid import Grid
from roughcut.files.options import ColumnType, ReadOptions, option

_MOST_SPELLINGS = 1 << 16  # A column with more in one part is left as it is spelled.


@dataclass(frozen=True)
class Outline:
    path: str
    habits: frozenset[str]  # As in `Options`.
    error: RoughcutError | None = None  # The habits of other parts may yet resolve it.
    rows: int = 0
    # Each column's kind with its spellings' counts, or with some count of its values. None if it is empty.
    columns: dict[str, Any] = field(default_factory=dict)
    notes: Sequence[str] = ()


def outline_of(part: Part, options: ReadOptions) -> Outline:
    grid = part.grid(options)
    try:
        frame = part.typed(grid, options)
    except RoughcutError as error:
        return Outline(part.path, grid.all_habits(), error)
    columns = {column.name: _in_brief(column) for column in frame}
    return Outline(part.path, grid.all_habits(), None, frame.height, columns, grid.notes)


def _in_brief(column: pl.Series) -> tuple[str, Any] | None:
    if column.null_count() == len(column):
        return None
    if column.dtype == pl.String:
        counts = column.drop_nulls().alias("text").value_counts().cast({"count": pl.Int64})
        return "text", counts if len(counts) <= _MOST_SPELLINGS else None
    kind = "truth" if column.dtype == pl.Boolean else "date" if column.dtype.is_temporal() else "number"
    return kind, column.head(256).n_unique()


def common_names(outlines: Sequence[Outline], options: ReadOptions) -> list[str]:
    """The columns, which every part with rows must have."""
    filled = [outline for outline in outlines if outline.rows] or outlines
    names, _ = Counter(frozenset(outline.columns) for outline in filled).most_common(1)[0]
    usual = next(outline for outline in filled if outline.columns.keys() == names)
    for other in filled if options.columns is None else ():
        if odd := (other.columns.keys() ^ names) - options.ignore:
            has, lacks = (usual, other) if min(odd) in names else (other, usual)
            raise RoughcutError(
                f"{has.path} has the column {min(odd)!r}, and {lacks.path} lacks it. Leave it out with "
                f"{option('ignore')}, or name one table's files by a pattern such as 'folder/*.csv'."
            )
    return list(usual.columns)


def settled(outlines: Sequence[Outline], names: Sequence[str], options: ReadOptions) -> ReadOptions:
    """The options, with each column as text that some part makes so."""
    types: dict[str, ColumnType] = {}
    for name in names:
        found = _briefs(outlines, name)
        if len({kind for kind, _ in found}) > 1:
            many = any(kind != "text" and distinct > FEW_VALUES for kind, distinct in found)
            words = [
                cell for kind, own in found if kind == "text" and own is not None for cell in own["text"]
            ]
            coded = all(cell.isdecimal() for cell in words)  # Such as 007.
            if many and not coded and name not in options.categorical:
                raise RoughcutError(
                    f"The column {name!r} holds numbers or dates in some parts; in others, text like "
                    f"{words[0]!r}. Use {option('missing')} or {option('categorical')}."
                )
            types[name] = "text"
    return replace(options, types=types | dict(options.types))


def common_spellings(
    outlines: Sequence[Outline], grid: Grid, options: ReadOptions
) -> dict[str, dict[str, str]]:
    counts = [pl.DataFrame(schema={"text": pl.String, "count": pl.Int64, "column": pl.UInt32})]
    for position, name in enumerate(grid.names.values()):
        found = [own for kind, own in _briefs(outlines, name) if kind == "text"]
        if found and all(own is not None for own in found) and name not in options.ignore:
            counts.append(pl.concat(found).with_columns(column=pl.lit(position, pl.UInt32)))
    return usual_spellings(pl.concat(counts).group_by("column", "text").agg(pl.col("count").sum()), grid)


def _briefs(outlines: Sequence[Outline], name: str) -> list[tuple[str, Any]]:
    return [brief for outline in outlines if (brief := outline.columns.get(name))]
