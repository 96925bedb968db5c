"""Dates as people write them."""

import polars as pl

from roughcut.files.grid import Grid
from roughcut.files.options import ReadOptions

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {"sept": 9} | {
    spelling: number for number, name in enumerate(_MONTHS.split(), 1) for spelling in (name, name[:3])
}
_TIME = (
    r"(?:(?:T|,? +)(?<hour>[0-9]{1,2}):(?<minute>[0-9]{2})(?::(?<second>[0-9]{2})(?<fraction>[.,][0-9]+)?)?"
    r" ?(?<half>[AaPp][Mm])? ?(?:Z|UTC|GMT)?(?:(?<east>[-+])(?<hours>[0-9]{2}):?(?<minutes>[0-9]{2})?)?)?$"
)
_SHORT, _YEAR, _NAME = "[0-9]{1,2}", "[0-9]{4}|[0-9]{2}", r"(?<month>[A-Za-z]{3,9})\.?"
_DAY = rf"(?<day>{_SHORT})(?:st|nd|rd|th|\.)?"
# With `either`, day and month may be the other way round. Where it is a point, the day is taken as first.
_SPELLINGS = (
    rf"(?<year>[0-9]{{4}})[-/.年](?<month>{_SHORT})[-/.月](?<day>{_SHORT})日?",
    rf"(?<day>{_SHORT})(?<either>/)(?<month>{_SHORT})/(?<year>{_YEAR})",
    rf"(?<day>{_SHORT})(?<either>[-.])(?<month>{_SHORT})[-.](?<year>[0-9]{{4}})",
    r"(?<day>[0-9]{2})(?<either>\.)(?<month>[0-9]{2})\.(?<year>[0-9]{2})",
    rf"{_DAY}[-/ ]?{_NAME},?[-/ ]?(?<year>{_YEAR})",
    rf"{_NAME}[- ]{_DAY},?[- ](?<year>{_YEAR})",
)
_LEANS = {"day": 1, "month": -1}
_WEEKDAY = r"^(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? )?"


def read_dates(values: pl.DataFrame, grid: Grid, options: ReadOptions) -> pl.DataFrame:
    """For the distinct values that are dates: `moment`, and whether the order of day and month is open."""
    text = pl.col("text")
    candidates = values.filter(
        pl.col("length").is_between(6, 60),
        text.str.contains(r"[0-9][-/. 年A-Za-z,].*[0-9]{2}|^[0-9]{4}[-/.年]"),
    )
    found = []
    for spelling in _SPELLINGS:
        pattern = _WEEKDAY + spelling + _TIME
        matches = candidates.get_column("text").str.contains(pattern)
        found.append(candidates.filter(matches).with_columns(text.str.extract_groups(pattern)).unnest("text"))
        candidates = candidates.filter(~matches)
    year, day, month, either = pl.col("year"), pl.col("day"), pl.col("month"), pl.col("either")
    named_month = month.str.to_lowercase().replace_strict(_MONTH_NUMBERS, default=None, return_dtype=pl.Int64)
    parts = pl.concat(found, how="diagonal").with_columns(
        pl.col("year", "day", "hour", "minute", "second", "hours", "minutes").cast(pl.Int64),
        month=pl.coalesce(month.cast(pl.Int64, strict=False), named_month),
        short_year=year.str.len_bytes() == 2,
    )
    lean = pl.when(either.is_not_null()).then((day > 12).cast(pl.Int64) - (month > 12).cast(pl.Int64))
    parts = parts.with_columns(lean=lean.sum().over("column").sign())
    month_first, doubt = pl.lit(options.day_first is False), pl.lit(False)
    if options.day_first is None:
        grid.habits |= {first for first, lean in _LEANS.items() if lean in parts["lean"]}
        orders = {lean for first, lean in _LEANS.items() if first in grid.habits | options.habits}
        own = pl.when(pl.col("lean") != 0).then("lean").when(either == ".").then(1)
        order = own.otherwise(orders.pop() if len(orders) == 1 else 0)
        month_first, doubt = order < 0, (order == 0) & either.is_not_null() & (day != month)
    swap = either.is_not_null() & month_first
    century = pl.when(~pl.col("short_year")).then(0).when(year < 69).then(2000).otherwise(1900)
    date = pl.format(
        "{}-{}-{}",
        (year + century).cast(pl.String).str.zfill(4),
        pl.when(swap).then(day).otherwise(month),
        pl.when(swap).then(month).otherwise(day),
    ).str.to_date("%Y-%m-%d", strict=False)
    return parts.select(
        "id",
        moment=date.cast(pl.Datetime("us")) + _time_of_day(),
        date_doubt=doubt,
        zoned=pl.col("east").is_not_null(),
    ).drop_nulls("moment")


def _time_of_day() -> pl.Expr:
    """In UTC where an offset is given; null where there is no such time."""
    hour, minute, second, hours, minutes = (
        pl.col(name).fill_null(0) for name in ("hour", "minute", "second", "hours", "minutes")
    )
    half = pl.col("half").str.to_lowercase()
    valid = (hour < 24) & (minute < 60) & (second < 61)
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "pm").cast(pl.Int64))
    offset = (hours * 60 + minutes) * pl.when(pl.col("east") == "-").then(-1).otherwise(1)
    micros = pl.col("fraction").str.slice(1, 6).str.pad_end(6, "0").cast(pl.Int64).fill_null(0)
    total = ((hour * 60 + minute - offset) * 60 + second) * 1_000_000 + micros
    return pl.when(valid).then(total).cast(pl.Duration("us"))
