"""Give each column of text its type, from all its rows.

The work is done on one frame of every column's distinct values, so its cost grows with neither the number
of columns nor the number of times that a value repeats.
"""

from collections import defaultdict
from typing import Any

import polars as pl

from roughcut.errors import RoughcutError
from roughcut.files.cells.clocks import read_clocks
from roughcut.files.cells.dates import read_dates
from roughcut.files.cells.numbers import FEW_VALUES, blank_missing_numbers, cast_plain_numbers, read_numbers
from roughcut.files.cells.spellings import merge_spellings
from roughcut.files.cells.tick_boxes import find_tick_boxes
from roughcut.files.formulas import unguard
from roughcut.files.grid import VERBATIM, Grid, keys_of_type, quoted
from roughcut.files.limits import MAX_CELL_LENGTH, cell_too_long
from roughcut.files.options import ABSENT, INFERRED, MAY_BE_NUMBERS, ReadOptions, Role, option

_RARE = 50  # Words in at most one row out of this many are strays, whatever the numbers are.
_REMARKS = {
    "zero_led": "Kept as text, since some values start with a zero",
    "huge": "Kept as text, since the whole numbers are too long to hold exactly",
    "mixed": "Read as text, since numbers or dates are mixed with other values",
    "percent": "Percentages were read as fractions (12% is 0.12)",
    "limits": "Values such as <5 and >35 were read as just below 5 and just above 35",
    "unit": "Read as numbers, without their currency sign or unit",
    "grouped": "Read with thousands separators",
    "zoned": "Times with an offset were converted to UTC",
}

Summary = dict[str, Any]  # One column's row of `_summarise`.


def type_columns(grid: Grid, options: ReadOptions) -> None:
    roles = {key: grid.role(key, options) for key in keys_of_type(grid.frame, pl.String)}
    inferred = [key for key, role in roles.items() if role in ("any", "tolerant")]
    roles |= dict.fromkeys(find_tick_boxes(grid, inferred, options), "exact")
    may_be_numbers = [key for key, role in roles.items() if role in MAY_BE_NUMBERS]
    cast_plain_numbers(grid, may_be_numbers, options)
    if keys := keys_of_type(grid.frame, pl.String):
        roles = {key: roles[key] for key in keys}
        values = _distinct_values(grid, keys, options)
        untyped_keys = [key for key in keys if roles[key] not in ("text", "exact")]
        converted = _convert_non_text(grid, values.filter(_among(untyped_keys)), roles, options)
        text_keys = [key for key in keys if key not in converted]
        _tidy_text(grid, values.filter(_among(text_keys)), roles, options)
    blank_missing_numbers(grid, options)


def _among(keys: list[str]) -> pl.Expr:
    return pl.col("column").is_in(pl.Series(keys, dtype=pl.String).cast(pl.UInt32).implode())


def _distinct_values(grid: Grid, keys: list[str], options: ReadOptions) -> pl.DataFrame:
    """One row for each `column` and `cell`, with its `count` and its trimmed `text`, null if missing."""
    # A long column is counted alone, since grouping by one key is far faster than by two.
    counts = [
        grid.stack(batch).lazy().group_by("column", "cell").len("count")
        if len(batch) > 1
        else grid.frame.lazy()
        .group_by(cell=batch[0])
        .len("count")
        .select(pl.lit(int(batch[0]), pl.UInt32).alias("column"), "cell", "count")
        for batch in grid.batches(keys)
    ]
    text = pl.col("text")
    values = (
        pl.concat(pl.collect_all(counts))
        .drop_nulls("cell")
        .with_row_index("id")
        .with_columns(
            pl.col("count").cast(pl.Int64),
            text=pl.col("cell")
            .str.strip_chars()
            .str.strip_chars(f"\u200b\ufeff{VERBATIM}")
            .str.normalize("NFC"),
            length=pl.col("cell").str.len_chars(),
        )
    )
    if len(overlong := values.filter(pl.col("length") > MAX_CELL_LENGTH)):
        raise cell_too_long(_first_cell(grid, overlong)[0])
    if grid.separator and values["text"].str.starts_with("'").any():
        values = values.with_columns(text=unguard(text))
    is_present = ~text.is_in(options.missing_marks) | (pl.col("cell") == f"{VERBATIM}?")
    return values.with_columns(text=pl.when(is_present).then(text))


def _first_cell(grid: Grid, values: pl.DataFrame) -> tuple[str, str]:
    """Where the first of these values stands, and the cell as it is written."""
    position = values["column"].min()
    column = grid.frame[str(position)]
    row = column.is_in(values.filter(column=position)["cell"].implode()).arg_true()[0]
    return grid.place(row), quoted(column[row].strip())


def _convert_non_text(
    grid: Grid, values: pl.DataFrame, roles: dict[str, Role], options: ReadOptions
) -> set[str]:
    """Convert the columns that hold numbers, dates, times or truth values, and return their keys."""
    present = values.filter(~pl.col("text").is_in(list(ABSENT)))
    truth = pl.col("text").str.to_lowercase().replace_strict({"true": True, "false": False}, default=None)
    # Most columns of text have no digit, and need none of the patterns.
    promising = pl.col("text").str.contains(r"\d|(?i)^(?:true|false)$").any().over("column")
    imposed = {key: role for key, role in roles.items() if role in ("number", "date")}
    present = present.filter(promising | _among(list(imposed)))
    # For each column to convert, the field of `parsed` that holds its values. An empty column keeps this one.
    sources = {key: "real" if role == "number" else "date" for key, role in imposed.items()}
    if present.is_empty() and not sources:
        return set()
    parsed = (
        present.join(read_numbers(present, grid, options), on="id", how="left")
        .join(read_dates(present, grid, options), on="id", how="left")
        .join(read_clocks(present), on="id", how="left")
        .with_columns(truth=truth.cast(pl.Boolean), date=pl.col("moment").dt.date())
    )
    remarks = defaultdict(list)
    for summary in _summarise(parsed).iter_rows(named=True):
        key = str(summary["column"])
        source, remark = _decide(grid, parsed, summary, roles[key])
        if source:
            sources[key] = source
            if summary["comma"] and source == "real":
                grid.shown.add(",")
        if remark:
            remarks[remark].append(key)
    for remark, keys in remarks.items():
        grid.note_columns(_REMARKS[remark], keys)
    for source in set(sources.values()):
        _convert(grid, [key for key, chosen in sources.items() if chosen == source], parsed, source)
    return set(sources)


def _summarise(parsed: pl.DataFrame) -> pl.DataFrame:
    """For each column, how many of its `rows` and distinct `values` are of each kind, and how they look."""

    def rows_with(name: str) -> pl.Expr:
        return (pl.col("count") * pl.col(name).is_not_null()).sum()

    moment, unit = pl.col("moment"), pl.col("unit")
    return (
        parsed.group_by("column")
        .agg(
            pl.col("number_doubt", "date_doubt", "zero_led", "zero_ended", "zoned", "grouped", "comma").any(),
            pl.col("integral").all(),
            rows=pl.col("count").sum(),
            values=pl.len(),
            number_rows=rows_with("real"),
            number_values=pl.col("real").count(),
            distinct_numbers=pl.col("real").drop_nulls().n_unique(),
            limits=pl.col("is_limit").sum(),
            huge=(pl.col("integral") & pl.col("whole").is_null() & ~pl.col("is_limit")).any(),
            date_rows=rows_with("moment"),
            date_values=moment.count(),
            time_rows=rows_with("time"),
            duration_rows=rows_with("duration"),
            sure_clock=pl.col("sure_clock").any(),
            whole_rows=rows_with("whole"),
            truth_rows=rows_with("truth"),
            timed=(moment != pl.col("date").cast(pl.Datetime("us"))).any(),
            percent=(unit == "%").any(),
            unit=(unit != "").any(),
        )
        .sort("column")
    )


def _decide(grid: Grid, parsed: pl.DataFrame, summary: Summary, role: Role) -> tuple[str | None, str | None]:
    """The parsed values to take (None for text), and the remark that the choice calls for."""
    inferred = role in INFERRED
    if inferred and summary["truth_rows"] == summary["rows"]:
        return "truth", None
    # To a model, times and durations are numbers of seconds.
    if summary["duration_rows"] == summary["rows"] and (
        role == "number" or (role != "category" and inferred and summary["sure_clock"])
    ):
        within_days = summary["time_rows"] == summary["rows"] and str(summary["column"]) not in grid.durations
        return "time" if within_days else "duration", None
    kind = ("date" if summary["date_rows"] > summary["number_rows"] else "number") if inferred else role
    if inferred and kind == "number" and summary["integral"] and summary["number_rows"]:
        if summary["zero_led"]:
            return None, "zero_led" if summary["number_rows"] == summary["rows"] else None
        if summary["huge"]:
            return None, "huge"
    if inferred and kind == "number" and _are_labels(summary, role):
        return None, None
    if summary[f"{kind}_rows"] < summary["rows"]:
        if not inferred or (role == "any" and _are_strays(summary, kind)):
            raise _stray_error(grid, parsed.filter(column=summary["column"]), kind, inferred)
        return None, "mixed" if role == "any" and summary[f"{kind}_values"] > FEW_VALUES else None
    if summary[f"{kind}_doubt"]:
        if inferred and role != "any":
            return None, None
        raise _doubt_error(grid, parsed.filter(f"{kind}_doubt", column=summary["column"]), kind)
    if kind == "date":
        return "moment" if summary["timed"] else "date", "zoned" if summary["zoned"] else None
    remark = next((remark for remark in ("limits", "percent", "unit", "grouped") if summary[remark]), None)
    return "whole" if summary["whole_rows"] == summary["rows"] else "real", remark


def _are_labels(summary: Summary, role: Role) -> bool:
    """Whether cells that could be read as numbers would lose their meaning by it."""
    merges = summary["zero_ended"] or summary["distinct_numbers"] < summary["number_values"]
    if role == "category" and (merges or summary["comma"]):
        return True  # Among categories, `1.10` is not `1.1`, and `1,3` may be two ticked boxes.
    # `<=30` and `>30` name bands, unless they stand among measurements.
    return bool(summary["limits"]) and (
        role == "category" or summary["number_values"] - summary["limits"] < 2
    )


def _are_strays(summary: Summary, kind: str) -> bool:
    """Tell a few words among measurements from categories such as `2, 3, 4, 5more`."""
    rows, values = summary[f"{kind}_rows"], summary[f"{kind}_values"]
    word_rows, words = summary["rows"] - rows, summary["values"] - values
    measured = kind == "date" or not summary["integral"]
    return bool(
        (values > FEW_VALUES and words <= max(3, values // 10))
        or word_rows * _RARE <= rows
        or (word_rows == 1 and rows >= (2 if measured else 5))
        or (measured and words <= 2 and values > 4 and word_rows < rows)
    )


def _stray_error(grid: Grid, values: pl.DataFrame, kind: str, inferred: bool) -> RoughcutError:
    strays = values.filter(pl.col("real" if kind == "number" else "moment").is_null())
    place, cell = _first_cell(grid, strays)
    name, others = grid.names[str(values["column"][0])], int(strays["count"].sum()) - 1
    remedies = f"Correct it, or name it as missing with {option('missing')}"
    if inferred:
        remedies += f", or read the column as categories with {option('categorical')}"
    if kind == "number" and not cell.strip("'-0123456789.,"):
        remedies += f", or give the decimal mark with {option('decimal')}"
    return RoughcutError(
        f"The column {quoted(name)} {'holds' if inferred else 'should hold'} {kind}s, but {place} has {cell}"
        + (f", and {others:,} more of its cells are not {kind}s" if others else "")
        + f". {remedies}."
    )


def _doubt_error(grid: Grid, values: pl.DataFrame, kind: str) -> RoughcutError:
    place, cell = _first_cell(grid, values)
    doubt = (
        "the day or the month first. Say which with --day-first or --month-first (day_first=True or False)"
        if kind == "date"
        else f"a decimal mark or a thousands separator. Give the decimal mark with {option('decimal')}"
    )
    name = grid.names[str(values["column"][0])]
    return RoughcutError(f"In the column {quoted(name)}, {cell} on {place} could have {doubt}.")


def _tidy_text(grid: Grid, values: pl.DataFrame, roles: dict[str, Role], options: ReadOptions) -> None:
    if not options.case_sensitive:
        exact = _among([key for key, role in roles.items() if role == "exact"])
        values = pl.concat(
            [values.filter(exact), merge_spellings(values.filter(~exact), grid)], how="diagonal"
        )
    changed = values.filter(pl.col("text").ne_missing(pl.col("cell")))["column"].unique().sort()
    _convert(grid, [str(position) for position in changed], values, "text")


def _convert(grid: Grid, keys: list[str], values: pl.DataFrame, source: str) -> None:
    """Replace each cell of these columns by the field `source` of its distinct value."""
    for batch in grid.batches(keys):
        meanings = values.filter(_among(batch)).select("column", "cell", source)
        on = ["column", "cell"] if len(batch) > 1 else ["cell"]
        cells = grid.stack(batch).join(meanings, on=on, how="left", maintain_order="left")
        grid.unstack(batch, cells[source], set(batch))
