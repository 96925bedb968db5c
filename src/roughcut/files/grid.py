"""A table on its way from a file: every format makes one, and the later steps refine it."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from numpy.typing import NDArray

from roughcut.files.options import ReadOptions, Role

# Put before a cell that the file stores with its type: a number that has no locale, or a `?` that is text.
VERBATIM = "\u2060"

_STACKED_CELLS = 1_000_000


@dataclass
class Grid:
    """Columns are keyed by position ("0", "1", …), since polars reads some names as patterns."""

    names: dict[str, str]  # By key.
    frame: pl.DataFrame = field(default_factory=pl.DataFrame)
    lines: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))  # Each row's, from 1.
    line_word: str = "line"  # What messages call one of those: a sheet has rows.
    headings: Sequence[str] | None = None  # The header's cells as the file has them.
    declared: dict[str, Role] = field(default_factory=dict)  # The types that the file states, by key.
    target: str | None = None  # A key.
    ignored: list[str] = field(default_factory=list)  # Keys.
    durations: set[str] = field(default_factory=set)  # The keys whose `8:30:00` is no time of day.
    categories: dict[str, list[object] | None] = field(default_factory=dict)  # By key, as in `FileTable`.
    labels: dict[str, str] = field(default_factory=dict)  # By key, as in `FileTable`.
    missing: set[str] = field(default_factory=set)  # More marks of missing values, which the format has.
    separator: str | None = None  # Of delimited text.
    # What some cell leaves no doubt of: "." or "," as the decimal mark, and "day" or "month" first.
    shown: set[str] = field(default_factory=set)
    conventions: dict[str, str] = field(default_factory=dict)  # By key, as in `FileTable`.
    spellings: dict[str, dict[str, str]] = field(default_factory=dict)  # By name, as in `FileTable`.
    facts: list[str] = field(default_factory=list)  # The phrases of the table's description.
    notes: list[str] = field(default_factory=list)

    @classmethod
    def named(cls, headings: Sequence[str]) -> "Grid":
        """A grid whose columns have distinct names; one without a heading is named by its position."""
        wanted = [" ".join(heading.split()) if "\n" in heading else heading.strip() for heading in headings]
        taken, copies = set(wanted), dict[str, int]()
        names, renamed = {}, []
        for position, heading in enumerate(wanted):
            name = stem = heading or f"x{position}"
            if heading and heading not in copies:
                copies[heading] = 1
            else:
                while name in taken:
                    copies[stem] = copies.get(stem, 1) + 1
                    name = f"{stem}_{copies[stem]}"
                taken.add(name)
                renamed += [name] if heading else []
            names[str(position)] = name
        notes = [f"Repeated column names were numbered: {listing(renamed)}."] if renamed else []
        return cls(names, notes=notes)

    def role(self, key: str, options: ReadOptions) -> Role:
        return options.role(self.names[key], self.declared.get(key, "any"))

    def declare_targets(self, keys: list[str]) -> None:
        """Of several, the last is the target; the others are outcomes too, so they must not be inputs."""
        if keys:
            *others, self.target = keys
            self.ignored += others
            self.note_columns("The file declares several targets; all but the last are ignored", others)

    def ignore(self, key: str, remark: str) -> None:
        """Keep a column that names the rows as it is written, but not as an input."""
        self.ignored.append(key)
        self.declared[key] = "exact"
        self.note_columns(remark, [key])

    def label(self, labels: Iterable[str | None]) -> None:
        """Take a description of each column, where it says more than the name."""
        for (key, name), label in zip(self.names.items(), labels, strict=False):
            if label and label.replace(" ", "").lower() != name.replace(" ", "").lower():
                self.labels[key] = " ".join(label.split())

    @property
    def decimal_marks(self) -> set[str]:
        return self.shown & {".", ","}

    def fill(self, rows: Sequence[Sequence[str | None]], lines: Iterable[int]) -> None:
        """Take these rows of text, which stand on these lines of the file."""
        self.frame = frame_of(rows, dict.fromkeys(self.names, pl.String))
        self.lines = np.fromiter(lines, np.int64)

    def place(self, row: int) -> str:
        return f"{self.line_word} {self.lines[row]}"

    def replace(self, columns: Iterable[pl.Series]) -> None:
        if changed := {column.name: column for column in columns}:
            self.frame = pl.DataFrame([changed.get(old.name, old) for old in self.frame.get_columns()])

    def batches(self, keys: list[str]) -> list[list[str]]:
        """Groups of columns to stack: one call then serves thousands of short columns, in bounded memory."""
        size = max(1, _STACKED_CELLS // max(1, self.frame.height))
        return [keys[start : start + size] for start in range(0, len(keys), size)]

    def stack(self, keys: list[str], rows: int | None = None) -> pl.DataFrame:
        """Columns of text end to end, as `column` (the position) and `cell`."""
        frame = self.frame if rows is None else self.frame.head(rows)
        positions = np.repeat(np.array(keys).astype(np.uint32), frame.height)
        cells = pl.concat([frame.get_column(key) for key in keys], rechunk=len(keys) > 1)
        return pl.DataFrame({"column": pl.Series(positions).set_sorted(), "cell": cells})

    def starting_with(self, keys: list[str], pattern: str, gaps: set[str]) -> list[str]:
        """The columns of text whose first few cells all match or are gaps: a cheap way to rule out most."""
        if not keys:
            return []
        cell = pl.col("cell").str.strip_chars()
        others = self.stack(keys, rows=8).filter(~cell.is_in(gaps), ~cell.str.contains(pattern))
        ruled_out = set(map(str, others["column"].unique()))
        return [key for key in keys if key not in ruled_out]

    def unstack(self, keys: list[str], cells: pl.Series, chosen: Container[str]) -> None:
        """Put back the `chosen` ones of the columns that lie end to end in `cells`."""
        height = self.frame.height
        self.replace(
            cells.slice(at * height, height).alias(key) for at, key in enumerate(keys) if key in chosen
        )

    def keep_rows(self, kept: NDArray[np.bool_]) -> None:
        if not kept.all():
            count = int(kept.sum())
            self.frame = self.frame.head(count) if kept[:count].all() else self.frame.filter(pl.Series(kept))
            self.lines = self.lines[kept]

    def note_columns(self, remark: str, keys: Iterable[str]) -> None:
        if names := [self.names[key] for key in keys]:
            self.notes.append(f"{remark}: {listing(names)}.")


def frame_of(rows: Sequence[Sequence[object]], schema: Mapping[str, type[pl.DataType]]) -> pl.DataFrame:
    """Several times faster than polars' own `orient="row"`."""
    columns = zip(*rows, strict=True) if rows else [()] * len(schema)
    return pl.DataFrame(
        [pl.Series(key, cells, schema[key]) for key, cells in zip(schema, columns, strict=True)]
    )


def keys_for(width: int) -> list[str]:
    return [str(position) for position in range(width)]


def keys_of_type(frame: pl.DataFrame, dtype: type[pl.DataType]) -> list[str]:
    return [key for key, found in zip(frame.columns, frame.dtypes, strict=True) if type(found) is dtype]


def shape_in_words(rows: int, columns: int) -> str:
    return f"{rows:,} row{'s' * (rows != 1)} × {columns:,} column{'s' * (columns != 1)}"


def quoted(value: str) -> str:
    return repr(value if len(value) <= 60 else value[:59] + "…")


def listing(values: Sequence[str], shown: int = 5) -> str:
    more = f" and {len(values) - shown:,} more" if len(values) > shown else ""
    return ", ".join(map(quoted, values[:shown])) + more
