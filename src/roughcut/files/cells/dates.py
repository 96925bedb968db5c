"""Dates as people write them. Patterns find the parts, and polars checks and converts them."""

import polars as pl

from roughcut.files.cells.conventions import assumed_order, order_in_words
from roughcut.files.grid import Grid
from roughcut.files.options import ReadOptions

# Hours ahead of UTC. CST is taken as American, as Java and Google's forms mean it; IST has no usual meaning.
_ZONES = {"Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3}
_ZONES |= {"MSK": 3, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13, "HST": -10}
_ZONES |= {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_WEEKDAY = r"^(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? )?"
_TIME = (
    r"(?:(?:T|,? +)(?<hour>[01]?[0-9]|2[0-3]):(?<minute>[0-5][0-9])"
    r"(?::(?<second>[0-5][0-9]|60)(?:[.,](?<fraction>[0-9]+))?)?\s*(?<half>[AaPp][Mm])? ?"
    rf"(?<zone>{'|'.join(_ZONES)})?"
    r"(?:(?<east>[-+])(?<zone_hours>[0-9]{1,2}?):?(?<zone_minutes>[0-9]{2})?)?)?$"
)
_SHORT, _YEAR, _NAME = "[0-9]{1,2}", "[0-9]{4}|[0-9]{2}", r"(?<month>[A-Za-z]{3,9})\.?"
_DAY = rf"(?<day>{_SHORT})(?:st|nd|rd|th|\.)?"
# Where a spelling captures its `divider`, day and month may be the other way round.
_SPELLINGS = (
    rf"(?<year>[0-9]{{4}})[-/.年](?<month>{_SHORT})[-/.月](?<day>{_SHORT})日?",
    rf"(?<day>{_SHORT})(?<divider>/)(?<month>{_SHORT})/(?<year>{_YEAR})",
    rf"(?<day>{_SHORT})(?<divider>[-.])(?<month>{_SHORT})[-.](?<year>[0-9]{{4}})",
    r"(?<day>[0-9]{2})(?<divider>\.)(?<month>[0-9]{2})\.(?<year>[0-9]{2})",
    rf"{_DAY}[-/ ]?{_NAME},?[-/ ]?(?<year>{_YEAR})",
    rf"{_NAME}[- ]{_DAY},?[- ](?<year>{_YEAR})",
)


def read_dates(values: pl.DataFrame, grid: Grid, options: ReadOptions) -> pl.DataFrame:
    """For the distinct values that are dates: `moment`, and whether the order of day and month is open."""
    text, year, day, month, divider = map(pl.col, ("text", "year", "day", "month", "divider"))
    candidates = values.filter(
        pl.col("length").is_between(6, 60),
        text.str.contains(r"[0-9][-/. 年A-Za-z,].*[0-9]{2}|^[0-9]{4}[-/.年]"),
    )
    patterns = [_WEEKDAY + spelling + _TIME for spelling in _SPELLINGS]  # No text fits two of them.
    found = [
        candidates.filter(text.str.contains(p)).with_columns(text.str.extract_groups(p)) for p in patterns
    ]
    parts = pl.concat([matches.unnest("text") for matches in found], how="diagonal")
    parts = _choose_order(parts, grid, options)

    swap = divider.is_not_null() & pl.col("first").eq_missing("month")
    century = pl.when(year.str.len_bytes() > 2).then(0).when(year < "69").then(2000).otherwise(1900)
    written = pl.format(
        "{} {} {}",
        year.cast(pl.Int64) + century,
        pl.when(swap).then(day).otherwise(month.str.replace("(?i)^sept$", "sep")),
        pl.when(swap).then(month).otherwise(day),
    )
    date = pl.coalesce(written.str.to_date(form, strict=False) for form in ("%Y %m %d", "%Y %B %d"))
    return parts.select(
        "id",
        moment=date.cast(pl.Datetime("us")) + _time_of_day(),
        date_doubt=pl.col("first").is_null() & divider.is_not_null() & (_number("day") != _number("month")),
        zoned=pl.col("east").is_not_null() | (_zone_hours() != 0),
    ).drop_nulls("moment")


def _choose_order(parts: pl.DataFrame, grid: Grid, options: ReadOptions) -> pl.DataFrame:
    """Add what comes `first` in each column, "day" or "month", or null if nothing tells."""
    # A number above 12 is a day, so each date with one votes for an order.
    votes = (_number("day") > 12).cast(int) - (_number("month") > 12).cast(int)
    divider = pl.col("divider").filter(pl.col("divider") != ".").max().fill_null(".")
    columns = parts.drop_nulls("divider").group_by("column").agg(votes.sum(), divider).rows()
    firsts: dict[int, str | None] = {at: "day" if vote > 0 else "month" for at, vote, _ in columns if vote}
    grid.shown.update(filter(None, firsts.values()))
    for position, _, written in columns:
        given = {True: "day", False: "month", None: None}[options.day_first]
        first = given or firsts.get(position) or assumed_order(grid, options, written, str(position))
        firsts[position] = first
        if first:
            grid.conventions[str(position)] = order_in_words(first, written)
    return parts.with_columns(
        first=pl.col("column").replace_strict(firsts, default=None, return_dtype=pl.String)
    )


def _number(part: str) -> pl.Expr:
    return pl.col(part).cast(pl.Int64, strict=False).fill_null(0)


def _zone_hours() -> pl.Expr:
    return pl.col("zone").replace_strict(_ZONES, default=0, return_dtype=pl.Int64)


def _time_of_day() -> pl.Expr:
    """In UTC, where an offset is given."""
    hour, half = _number("hour"), pl.col("half").str.to_lowercase()
    offset = _number("zone_hours") * 60 + _number("zone_minutes")
    hour = pl.when(half == "am").then(hour % 12).when(half == "pm").then(hour % 12 + 12).otherwise(hour)
    return pl.duration(
        hours=hour - _zone_hours(),
        minutes=_number("minute") + pl.when(pl.col("east") == "-").then(offset).otherwise(-offset),
        seconds=_number("second"),
        microseconds=pl.col("fraction").str.head(6).str.pad_end(6, "0").cast(pl.Int64).fill_null(0),
    )
