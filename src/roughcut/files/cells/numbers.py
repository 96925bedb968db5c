"""Numbers as people write them."""

import re
from collections.abc import Iterable

import polars as pl

from roughcut.files.grid import Grid, keys_of_type
from roughcut.files.options import ReadOptions

# Missing among numbers, dates and truth values. Among text, each may be a real value.
ABSENT = frozenset(
    {"-", "--", "–", "—", ".", "NaN", "NaT", "\\N", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?"}
    | {
        spelling
        for word in ("na", "n/a", "n.a.", "nan", "null", "<null>", "<na>")
        for spelling in (word, word.upper(), word.title(), word.capitalize())
    }
)
FEW_VALUES = 12  # A column with no more distinct numbers than this could well be a set of categories.

_LOOK_ALIKES = {chr(0xFEE0 + ord(sign)): sign for sign in "0123456789.,+-%"} | {
    "−": "-",
    "–": "-",
    "’": "'",
    **dict.fromkeys("\u00a0\u202f\u2009", " "),
}
_CURRENCY = "[$€£¥₹]"
_PARTS = (
    rf"^(?<open>\()?(?<sign>[-+])?(?:(?<currency>{_CURRENCY}) ?(?<late_sign>-)?)?"
    r"(?<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?\.?)(?<exponent>[eE][-+]?[0-9]{1,3})?"
    rf"(?: ?(?<unit>%|{_CURRENCY}|°[CF]?|[km]?g|[kcm]?m|m?s|min|h|m?[lL]|[kMG]?Hz|k?Wh?|V|[kKMG]B))?"
    r"(?<close>[-)])?$"
)


def _written_with(decimal: str) -> str:
    group = "[,]" if decimal == "." else "[.]"
    grouped = rf"[1-9][0-9]{{0,2}}(?:(?:{group}[0-9]{{3}})+|(?:[ '][0-9]{{3}})+)"
    lakhs = "|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if decimal == "." else ""
    return rf"^(?:[0-9]+|{grouped}{lakhs})?(?:[{decimal}][0-9]*)?$"


def decimal_marks_in(cells: Iterable[str]) -> set[str]:
    """The marks that these cells use where they cannot be separating thousands."""
    text = "\n".join(cells)
    return {
        mark
        for mark in ".,"
        if mark in text
        and re.search(
            rf"(?m)^[-+]?(?:0?[{mark}]\d+|\d+[{mark}](?:\d\d?|\d{{4,}})|\d{{4,}}[{mark}]\d+)%?$", text
        )
    }


def plain_decimal_mark(grid: Grid, options: ReadOptions) -> str | None:
    """The mark that can be taken as decimal without a look at the rest of its column, if there is one."""
    if options.decimal:
        return options.decimal
    if grid.separator is None and grid.decimal_marks == {","}:
        return None  # In such a sheet, `1.234` may be a stored number or typed text.
    if grid.separator in (",", None):
        return "."
    if len(grid.decimal_marks) == 1:
        return min(grid.decimal_marks)
    # Semicolons come from countries where `1.234` is over a thousand.
    return None if grid.decimal_marks or grid.separator == ";" else "."


def cast_plain_numbers(grid: Grid, keys: list[str], options: ReadOptions) -> None:
    """Convert the columns that hold only plain numbers and gaps: far cheaper than `read_numbers`."""
    mark = plain_decimal_mark(grid, options)
    gaps = [*ABSENT, *options.missing_marks]
    cell = pl.col("cell").str.strip_chars()
    cell = pl.when(~cell.is_in(gaps)).then(cell)
    decimal = pl.col("cell") if mark != "," else pl.col("cell").str.replace_many([".", ","], ["!", "."])
    whole, real = pl.col("cell").cast(pl.Int64, strict=False), decimal.cast(pl.Float64, strict=False)
    for batch in grid.batches(_starting_with_numbers(grid, keys, gaps)):
        cells = (
            grid.stack(batch).lazy().with_columns(cell=cell).with_columns(whole=whole, real=real).collect()
        )
        count, wholes = pl.col("cell").count(), pl.col("whole").count()
        verdicts = (
            cells.with_columns(code=pl.col("cell").str.contains("^0[0-9]"), size=pl.col("real").abs())
            .group_by("column")
            .agg(
                integers=(count > 0) & (wholes == count) & ~pl.col("code").any(),
                reals=(wholes < count) & (pl.col("real").count() == count) & (pl.col("size").max() < 2.0**53),
            )
        )
        for kind, source in (("integers", "whole"), ("reals", "real")):
            if kind == "integers" or mark:
                chosen = {str(column) for column in verdicts.filter(kind)["column"]}
                grid.unstack(batch, cells[source], chosen)


def _starting_with_numbers(grid: Grid, keys: list[str], gaps: list[str]) -> list[str]:
    if not keys:
        return []
    cell = pl.col("cell").str.strip_chars()
    is_word = ~cell.is_in(gaps) & ~cell.str.contains(r"^[-+]?[0-9.,]+(?:[eE][-+]?[0-9]+)?$")
    worded = set(grid.stack(keys, rows=8).filter(is_word)["column"].unique())
    return [key for key in keys if int(key) not in worded]


def read_numbers(values: pl.DataFrame, grid: Grid, options: ReadOptions) -> pl.DataFrame:
    """For the distinct values that are numbers: `real`, `whole` where exact, and how they were written."""
    digits, unit = pl.col("digits"), pl.col("unit")
    candidates = values.filter(pl.col("text").str.contains(r"^[^\p{L}]*\d") & (pl.col("length") < 400))
    parts = (
        candidates.with_columns(pl.col("text").str.replace_many(_LOOK_ALIKES).str.extract_groups(_PARTS))
        .unnest("text")
        .filter(digits.is_not_null(), pl.col("open").is_not_null() == pl.col("close").eq_missing(")"))
        .with_columns(
            by_point=digits.str.contains(_written_with(".")),
            by_comma=digits.str.contains(_written_with(",")),
            unit=pl.coalesce("currency", "unit", pl.lit("")),
        )
        .filter(pl.col("by_point") | pl.col("by_comma"))
    )
    parts = _choose_decimal_mark(parts, grid, options)
    bare = (
        pl.when("comma")
        .then(digits.str.replace_all("[. ']", "").str.replace(",", ".", literal=True))
        .otherwise(digits.str.replace_all("[, ']", ""))
    )
    negative = (
        pl.col("sign").eq_missing("-") | pl.col("late_sign").is_not_null() | pl.col("close").is_not_null()
    )
    power = pl.col("exponent").str.slice(1).cast(pl.Int64).fill_null(0) - 2 * (unit == "%").cast(pl.Int64)
    literal = pl.concat_str(
        pl.when(negative).then(pl.lit("-")),
        bare,
        pl.when((power != 0) | pl.col("exponent").is_not_null()).then(pl.format("e{}", power)),
        ignore_nulls=True,
    )
    usual_unit = unit.sort_by("count", "unit").mode().sort().last().over("column")
    # `(1)` and `2-` are labels or grades, unless the column is plainly one of amounts.
    amounts = ((pl.len() > FEW_VALUES) | digits.str.contains("[.,]").any() | (unit != "").any()).over(
        "column"
    )
    same_unit = (
        (unit == usual_unit)
        | ((unit == "") & ((digits == "0") | usual_unit.str.contains(_CURRENCY)))
        | ((usual_unit == "") & unit.str.contains(_CURRENCY) & (unit.n_unique().over("column") == 2))
    )
    numbers = parts.filter(same_unit & (pl.col("close").is_null() | amounts)).with_columns(literal=literal)
    infinite = values.filter(pl.col("text").str.contains(r"(?i)^[-+]?inf(?:inity)?$"))
    written = pl.col("literal")
    return pl.concat([numbers, infinite.with_columns(literal="text")], how="diagonal").select(
        "id",
        "unit",
        "comma",
        "number_doubt",
        real=written.cast(pl.Float64, strict=False),
        whole=written.cast(pl.Int64, strict=False),
        integral=written.str.contains("^-?[0-9]+$"),
        zero_led=written.str.contains("^0[0-9]"),
        grouped=pl.when("comma").then(digits.str.contains("[.]")).otherwise(digits.str.contains(",")),
    )


def _choose_decimal_mark(parts: pl.DataFrame, grid: Grid, options: ReadOptions) -> pl.DataFrame:
    """A column's own numbers decide; failing that, the other columns; failing that, the separator."""
    by_point, by_comma, digits = pl.col("by_point"), pl.col("by_comma"), pl.col("digits")
    parts = parts.with_columns(lean=(by_comma.cast(pl.Int64) - by_point.cast(pl.Int64)).sum().over("column"))
    lean = pl.col("lean")
    # A column that is mostly words, such as addresses, says nothing about the file's numbers.
    telling = parts.filter(pl.col("count").sum().over("column") * 2 > grid.frame.height)["lean"]
    marks = grid.decimal_marks | {
        mark for mark, seen in ((",", telling > 0), (".", telling < 0)) if seen.any()
    }
    grid.habits |= marks
    comma, doubt = lean > 0, pl.lit(False)
    if options.decimal:
        comma = pl.lit(options.decimal == ",")
    else:
        has_comma = digits.str.contains(",").any().over("column")
        points_settled = grid.separator in (",", None) or (not marks and grid.separator != ";")
        commas_settled = grid.separator == "," and not marks
        two_ways = (lean == 0) & by_point & by_comma & digits.str.contains("[.,]")
        if marks == {","}:
            comma |= (lean == 0) & (has_comma | (not points_settled))
            doubt = two_ways & ~has_comma & (grid.separator is None)
        elif marks != {"."}:
            unsettled = pl.when(has_comma).then(not commas_settled).otherwise(not points_settled)
            doubt = two_ways & unsettled
    return parts.with_columns(comma=comma, number_doubt=doubt).filter(
        pl.when("comma").then(by_comma).otherwise(by_point)
    )


def blank_missing_numbers(grid: Grid, options: ReadOptions) -> None:
    """NaN is missing, and so is a code such as -999 in whichever way it is written."""
    codes = pl.Series(sorted(options.missing), dtype=pl.String).cast(pl.Float64, strict=False).drop_nulls()
    reals = keys_of_type(grid.frame, pl.Float64)
    if reals:
        has_nan = grid.frame.select(pl.col(reals).sum()).row(0)
        grid.replace(
            grid.frame[key].fill_nan(None)
            for key, total in zip(reals, has_nan, strict=True)
            if total != total
        )
    if len(codes):
        wholes = codes.filter(codes == codes.round()).cast(pl.Int64, strict=False).drop_nulls()
        grid.frame = grid.frame.with_columns(
            pl.when(~pl.col(dtype).is_in(marks.to_list())).then(pl.col(dtype))
            for dtype, marks in ((pl.Float64, codes), (pl.Int64, wholes))
            if len(marks)
        )
