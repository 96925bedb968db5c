"""Times of day and durations, such as `08:30`, `1:05 PM` and `30:00:00`."""

from datetime import timedelta

import polars as pl

DAY = 86_400 * 10**6  # In microseconds.
_CLOCK = (
    r"^(?<minus>-)?(?<hours>[0-9]{1,7}):(?<minutes>[0-5][0-9])(?::(?<seconds>[0-5][0-9](?:\.[0-9]+)?))?"
    r"\s?(?<half>[AaPp][Mm])?$"
)


def read_clocks(values: pl.DataFrame) -> pl.DataFrame:
    """For the distinct values that are one: `time` if it is within a day, and `duration`.

    `sure_clock` is false for the likes of `1:20` and `45:30`, which may be a ratio or a score.
    """
    text, hours, half = pl.col("text"), pl.col("hours").cast(pl.Int64), pl.col("half").str.to_lowercase()
    parts = (
        values.filter(text.str.contains(_CLOCK)).select("id", text.str.extract_groups(_CLOCK)).unnest("text")
    )
    hours = pl.when(half == "am").then(hours % 12).when(half == "pm").then(hours % 12 + 12).otherwise(hours)
    seconds = (hours * 60 + pl.col("minutes").cast(pl.Int64)) * 60 + pl.col("seconds").cast(
        pl.Float64
    ).fill_null(0)
    length = (seconds * 1e6).round().cast(pl.Int64) * pl.when(pl.col("minus").is_null()).then(1).otherwise(-1)
    return parts.select(
        "id",
        time=(pl.when(length.is_between(0, DAY - 1)).then(length) * 1000).cast(pl.Time),
        duration=length.cast(pl.Duration("us")),
        sure_clock=pl.coalesce("seconds", "half").is_not_null() | pl.col("hours").str.contains("^[012].$"),
    )


def spell_duration(length: timedelta) -> str:
    minutes, rest = divmod(abs(length), timedelta(minutes=1))
    sign, seconds = "-" * (length.days < 0), f"{rest.total_seconds():09.6f}".removesuffix(".000000")
    return f"{sign}{minutes // 60}:{minutes % 60:02}:{seconds}"
