"""Columns of numbers: which decimal mark and unit they have, and which cells are missing."""

import polars as pl

from roughcut import numerals
from roughcut.files.cells.conventions import assumed_mark
from roughcut.files.grid import VERBATIM, Grid, frame_of, keys_of_type
from roughcut.files.options import ReadOptions

FEW_VALUES = 12  # A column with no more distinct numbers than this could well be a set of categories.

_NUMERAL = dict.fromkeys(numerals.Numeral._fields, pl.String) | {
    "like_a_label": pl.Boolean,
    "is_limit": pl.Boolean,
}
_PLAIN = rf"^{VERBATIM}?[-+]?[0-9.,]+(?:[eE][-+]?[0-9]+)?$"
_ZERO_ENDED = "[.,][0-9]+0$"  # Like `1.10`.
_NO_NUMERAL = (None,) * len(_NUMERAL)


def has_plain_mark(grid: Grid, key: str, options: ReadOptions) -> bool:
    """Whether a column shares the file's decimal mark. Only an earlier file can set it apart."""
    return not options.conventions or assumed_mark(grid, options, key=key) == assumed_mark(grid, options)


def cast_plain_numbers(grid: Grid, keys: list[str], options: ReadOptions) -> None:
    """Convert the columns that hold only plain numbers and gaps: far cheaper than `read_numbers`."""
    mark, cell = assumed_mark(grid, options), pl.col("cell")
    # A stored number has a point, so it can come this way only if the file's mark is a point too.
    trimmed = cell.str.strip_chars().str.strip_prefix(VERBATIM) if mark == "." else cell.str.strip_chars()
    trimmed = pl.when(~trimmed.is_in(options.gaps)).then(trimmed)
    # Among decimal commas a point must spoil the cast, since it may separate thousands.
    pointed = cell if mark != "," else cell.str.replace_many([".", ","], ["!", "."])
    whole, real = cell.cast(pl.Int64, strict=False), pointed.cast(pl.Float64, strict=False)
    count, wholes, reals = cell.count(), pl.col("whole").count(), pl.col("real").count()
    for batch in grid.batches(grid.starting_with(keys, _PLAIN, options.gaps)):
        cells = grid.stack(batch).with_columns(cell=trimmed).with_columns(whole=whole, real=real)
        fits = (
            cells.with_columns(zero_led=cell.str.contains("^0[0-9]"), size=pl.col("real").abs())
            .group_by("column")
            .agg(
                whole=(count > 0) & (wholes == count) & ~pl.col("zero_led").any(),
                real=(wholes < count) & (reals == count) & (pl.col("size").max() < 2.0**53),
            )
        )
        grid.unstack(batch, cells["whole"], set(map(str, fits.filter("whole")["column"])))
        if mark:
            chosen = {
                key for key in map(str, fits.filter("real")["column"]) if has_plain_mark(grid, key, options)
            }
            if categories := [int(key) for key in chosen if grid.role(key, options) == "category"]:
                respelled = cell.str.contains(f"{_ZERO_ENDED}|,").any() | (
                    cell.n_unique() > pl.col("real").n_unique()
                )
                labels = cells.filter(pl.col("column").is_in(categories)).group_by("column").agg(respelled)
                chosen -= set(map(str, labels.filter("cell")["column"]))
            grid.unstack(batch, cells["real"], chosen)
            grid.conventions |= dict.fromkeys(chosen, mark)


def read_numbers(values: pl.DataFrame, grid: Grid, options: ReadOptions) -> pl.DataFrame:
    """For the distinct values that are numbers: `real`, `whole` where exact, and how they were written."""
    digits, unit, literal = pl.col("digits"), pl.col("unit"), pl.col("literal")
    # polars discards the other values far faster than the parser could.
    values = values.filter(
        pl.col("text").str.replace_many(numerals.LOOK_ALIKES).str.contains(numerals.PATTERN)
    )
    parsed = [numerals.read_numeral(text) or _NO_NUMERAL for text in values["text"].to_list()]
    found = values.hstack(frame_of(parsed, _NUMERAL)).drop_nulls("digits")
    # A stored number reads the same under either mark.
    stored = pl.when(pl.col("cell").str.starts_with(VERBATIM))
    found = found.with_columns(by_comma=stored.then("by_point").otherwise("by_comma"))
    found = _choose_decimal_mark(found, grid, options)

    usual_unit = unit.filter(digits != "").mode().sort().last().over("column")
    has_usual_unit = (
        (unit == usual_unit)
        | ((unit == "") & (digits.is_in(["0", ""]) | usual_unit.str.contains(numerals.CURRENCY)))
        | ((usual_unit == "") & unit.str.contains(numerals.CURRENCY) & (unit.n_unique().over("column") == 2))
    )
    are_amounts = (pl.len() > FEW_VALUES) | digits.str.contains("[.,]").any() | (unit != "").any()
    fits = has_usual_unit & (~pl.col("like_a_label") | are_amounts.over("column"))
    return found.filter(fits).select(
        "id",
        "unit",
        "comma",
        "number_doubt",
        "is_limit",
        real=literal.cast(pl.Float64, strict=False),
        whole=literal.cast(pl.Int64, strict=False),
        integral=pl.when("is_limit")
        .then(~digits.str.contains("[.,]"))
        .otherwise(literal.str.contains("^-?[0-9]+$")),
        zero_ended=digits.str.contains(_ZERO_ENDED),
        zero_led=literal.str.contains("^0[0-9]"),
        grouped=stored.then(False)
        .when("comma")
        .then(digits.str.contains("[.]"))
        .otherwise(digits.str.contains(",")),
    )


def _choose_decimal_mark(found: pl.DataFrame, grid: Grid, options: ReadOptions) -> pl.DataFrame:
    """Add each value's `literal` under its column's mark, and whether that is a `comma` or in doubt."""
    by_point, by_comma, votes = pl.col("by_point"), pl.col("by_comma"), pl.col("votes")
    # Each value that only one mark can read votes for that mark: above 0, the comma wins.
    found = found.with_columns(votes=(by_comma.count().cast(int) - by_point.count()).over("column"))
    # A column that is mostly words, such as addresses, says nothing about the file's numbers.
    telling = found.filter(pl.col("count").sum().over("column") * 2 > grid.frame.height, votes != 0)
    grid.shown |= {"," if vote > 0 else "." for vote in telling["votes"].unique()}
    has_comma = pl.col("digits").str.contains(",").any()
    columns = (
        found.filter(pl.col("digits").str.contains("[.,]"), ~pl.col("cell").str.starts_with(VERBATIM))
        .group_by("column")
        .agg(votes.first(), has_comma)
    )
    marks = {}
    for position, vote, comma in columns.iter_rows():
        voted = None if options.decimal or not vote else "," if vote > 0 else "."
        marks[position] = voted or assumed_mark(grid, options, "," if comma else ".", str(position))
    grid.conventions |= {str(position): mark for position, mark in marks.items() if mark}
    mark = pl.col("column").replace_strict(marks, default=None, return_dtype=pl.String)
    return (
        found.with_columns(comma=mark.eq_missing(","), number_doubt=mark.is_null() & (by_point != by_comma))
        .with_columns(literal=pl.when("comma").then(by_comma).otherwise(by_point))
        .drop_nulls("literal")
    )


def blank_missing_numbers(grid: Grid, options: ReadOptions) -> None:
    """NaN is missing, and so is a code such as -999 in whichever way it is written."""
    if reals := keys_of_type(grid.frame, pl.Float64):
        totals = zip(reals, grid.frame.select(pl.col(reals).sum()).row(0), strict=True)
        grid.replace(grid.frame[key].fill_nan(None) for key, total in totals if total != total)
    codes = pl.Series(options.missing_numbers, dtype=pl.Float64)
    for marks in (codes, codes.filter(codes == codes.round()).cast(pl.Int64, strict=False).drop_nulls()):
        if len(marks):
            numbers = pl.col(marks.dtype)
            grid.frame = grid.frame.with_columns(pl.when(~numbers.is_in(marks.to_list())).then(numbers))
