"""Where the marks of the report's two plots lie. The templates draw them as SVG."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from roughcut.model.path import Path
from roughcut.points.scorecard import HeldOut

_MOST_NAMED = 24  # The steps of a path that have room for their columns' names.


@dataclass(frozen=True)
class Axis:
    """Round values that span some numbers, and their positions from `start` to `end` in the picture."""

    ticks: list[float]
    start: float
    end: float

    @classmethod
    def over(cls, values: Iterable[float], start: float, end: float) -> "Axis":
        values = list(values)
        low, high = min(values), max(values)
        rough = max(high - low, 1e-3 * abs(high)) / 5 or 0.2
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        first = math.floor(low / step + 1e-9)
        last = max(math.ceil(high / step - 1e-9), first + 1)
        return cls([step * count for count in range(first, last + 1)], start, end)

    def at(self, value: float) -> float:
        return self.start + (self.end - self.start) * (value - self.ticks[0]) / (
            self.ticks[-1] - self.ticks[0]
        )

    def labels(self, percent: bool = False) -> list[tuple[float, str]]:
        return [(self.at(tick), f"{100 * tick:.6g}%" if percent else f"{tick:,.8g}") for tick in self.ticks]


class Mark(NamedTuple):
    x: float
    y: float
    low: float  # The ends of its error bar.
    high: float
    name: str
    kept: bool = True


@dataclass(frozen=True)
class PathChart:
    scores: Axis
    marks: list[Mark]  # One for each number of columns, from none.


def path_chart(path: Path) -> PathChart:
    """In a picture of 900 × 230."""
    steps = path.steps
    # No score is above 1, whatever its spread.
    bars = [(step.score - step.spread, min(step.score + step.spread, 1)) for step in steps]
    scores, gap = Axis.over((end for bar in bars for end in bar), 150, 10), 820 / len(steps)
    marks = []
    for count, (step, (low, high)) in enumerate(zip(steps, bars, strict=True)):
        name = "no column" if step.column is None else f"+ {step.column}"
        if len(steps) > _MOST_NAMED:
            name = str(count) * (count % math.ceil(len(steps) / 12) == 0)
        place = 70 + gap * (count + 0.5)
        marks.append(
            Mark(place, scores.at(step.score), scores.at(low), scores.at(high), name, count <= path.kept)
        )
    return PathChart(scores, marks)


@dataclass(frozen=True)
class CalibrationChart:
    across: Axis
    up: Axis
    marks: list[Mark]


def calibration_chart(held_out: HeldOut, of_shares: bool) -> CalibrationChart | None:
    """In a picture of 380 × 320. A share's bar is two standard errors, if its prediction is true."""
    bins = held_out.calibration
    if len(bins) < 2:
        return None
    values = [value for each in bins for value in (each.predicted, each.observed)]
    across, up = Axis.over(values, 75, 355), Axis.over(values, 275, 10)
    marks = []
    for each in bins:
        chance = 2 * math.sqrt(max(each.predicted * (1 - each.predicted), 0) / each.rows) if of_shares else 0
        ends = max(each.observed - chance, up.ticks[0]), min(each.observed + chance, up.ticks[-1])
        hint = f"{each.rows:,.0f} rows: predicted {each.predicted:,.6g}, observed {each.observed:,.6g}"
        marks.append(
            Mark(across.at(each.predicted), up.at(each.observed), up.at(ends[0]), up.at(ends[1]), hint)
        )
    return CalibrationChart(across, up, marks)
