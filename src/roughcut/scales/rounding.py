"""The roundest cut between two neighbouring values: 40, not 39.999998."""

from decimal import Decimal
from typing import Any

from roughcut.frames.column import plain_value, to_datetime, to_microseconds

_SECOND = 1_000_000
_CLOCK_STEPS = (86_400 * _SECOND, 3_600 * _SECOND, 60 * _SECOND)


def round_cut(lower: float, upper: float) -> float:
    """The multiple of the largest power of ten in (lower, upper] that is nearest the middle."""
    if isinstance(lower, int) and isinstance(upper, int):
        return upper if upper - lower == 1 else _round_whole(lower, upper)
    # Work on the decimals that people see: 0.3 is a multiple of 0.1, though its float is not.
    (low, low_power), (high, high_power) = _decimal(lower), _decimal(upper)
    power = min(low_power, high_power)
    digits = _round_whole(low * 10 ** (low_power - power), high * 10 ** (high_power - power))
    cut = float(f"{digits}e{power}")
    return plain_value(cut if lower < cut <= upper else upper)  # type: ignore[return-value]


def cut_between(kind: str, lower: Any, upper: Any) -> float:
    return round_moment(lower, upper) if kind == "date" else round_cut(lower, upper)


def _decimal(number: float) -> tuple[int, int]:
    sign, digits, power = Decimal(repr(number)).as_tuple()
    return int("".join(map(str, digits))) * (-1 if sign else 1), int(power)


def _round_whole(lower: int, upper: int) -> int:
    step = 10 ** len(str(max(abs(lower), abs(upper))))
    while (cut := _nearest_multiple(lower, upper, step)) is None:
        step //= 10
    return cut


def _nearest_multiple(lower: int, upper: int, step: int) -> int | None:
    first, last = lower // step + 1, upper // step
    if first > last:
        return None
    middle = -((step - lower - upper) // (2 * step))  # Of two that are equally near, the lower.
    return min(max(middle, first), last) * step


def round_moment(lower: int, upper: int) -> int:
    """The same for times in microseconds: the start of a year, else of a month, a day, an hour…"""
    start, end = to_datetime(lower), to_datetime(upper)
    for months in (12, 1):
        month = _nearest_multiple(start.year * 12 + start.month - 1, end.year * 12 + end.month - 1, months)
        if month is not None:
            return to_microseconds(start.min.replace(year=month // 12, month=month % 12 + 1))
    for step in _CLOCK_STEPS:
        if (cut := _nearest_multiple(lower, upper, step)) is not None:
            return cut
    return _round_whole(lower, upper)
