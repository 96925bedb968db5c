"""Columns of numbers: which decimal mark and unit they have, and which cells are missing."""

import polars as pl

from roughcut import numerals
from roughcut.files.cells.conventions import assumed_mark
from roughcut.files.grid import Grid, frame_of, keys_of_type
from roughcut.files.options import ReadOptions

FEW_VALUES = 12  # A column with no more distinct numbers than this could well be a set of categories.

_NUMERAL = dict.fromkeys(numerals.Numeral._fields, pl.String) | {"like_a_label": pl.Boolean}
_NO_NUMERAL = (None,) * len(_NUMERAL)


def plain_mark_keys(grid: Grid, keys: list[str], options: ReadOptions) -> set[str]:
    """The columns that share the file's decimal mark. Only an earlier file can set some apart."""
    mark = assumed_mark(grid, options)
    return {key for key in keys if not options.conventions or assumed_mark(grid, options, key=key) == mark}


def cast_plain_numbers(grid: Grid, keys: list[str], options: ReadOptions) -> None:
    """Convert the columns that hold only plain numbers and gaps: far cheaper than `read_numbers`."""
    if not keys:
        return
    mark, cell = assumed_mark(grid, options), pl.col("cell")
    trimmed = pl.when(~cell.str.strip_chars().is_in(options.gaps)).then(cell.str.strip_chars())
    is_word = ~trimmed.str.contains(r"^[-+]?[0-9.,]+(?:[eE][-+]?[0-9]+)?$")
    start_with_words = set(grid.stack(keys, rows=8).filter(is_word)["column"].unique())
    # Among decimal commas a point must spoil the cast, since it may separate thousands.
    pointed = cell if mark != "," else cell.str.replace_many([".", ","], ["!", "."])
    whole, real = cell.cast(pl.Int64, strict=False), pointed.cast(pl.Float64, strict=False)
    count, wholes, reals = cell.count(), pl.col("whole").count(), pl.col("real").count()
    for batch in grid.batches([key for key in keys if int(key) not in start_with_words]):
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
            chosen = plain_mark_keys(grid, list(map(str, fits.filter("real")["column"])), options)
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
    found = _choose_decimal_mark(found, grid, options)

    usual_unit = unit.filter(digits != "").mode().sort().last().over("column")
    has_usual_unit = (
        (unit == usual_unit)
        | ((unit == "") & (digits.is_in(["0", ""]) | usual_unit.str.contains(numerals.CURRENCY)))
        | ((usual_unit == "") & unit.str.contains(numerals.CURRENCY) & (unit.n_unique().over("column") == 2))
    )
    are_amounts = (pl.len() > FEW_VALUES) | digits.str.contains("[.,]").any() | (unit != "").any()
    return found.filter(has_usual_unit, ~pl.col("like_a_label") | are_amounts.over("column")).select(
        "id",
        "unit",
        "comma",
        "number_doubt",
        real=literal.cast(pl.Float64, strict=False),
        whole=literal.cast(pl.Int64, strict=False),
        integral=literal.str.contains("^-?[0-9]+$"),
        zero_led=literal.str.contains("^0[0-9]"),
        grouped=pl.when("comma").then(digits.str.contains("[.]")).otherwise(digits.str.contains(",")),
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
        found.filter(pl.col("digits").str.contains("[.,]")).group_by("column").agg(votes.first(), has_comma)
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
    codes = pl.Series(sorted(options.missing), dtype=pl.String).cast(pl.Float64, strict=False).drop_nulls()
    for marks in (codes, codes.filter(codes == codes.round()).cast(pl.Int64, strict=False).drop_nulls()):
        if len(marks):
            numbers = pl.col(marks.dtype)
            grid.frame = grid.frame.with_columns(pl.when(~numbers.is_in(marks.to_list())).then(numbers))
