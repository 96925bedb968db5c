"""Values that are unlike any in training. A model answers for them all the same, so they are pointed out."""

import math
from dataclasses import dataclass
from datetime import datetime
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from typing import Any, Literal

import numpy as np

from roughcut.errors import warn
from roughcut.frames.column import Column, Kind, plain_value, to_datetime
from roughcut.model.answer import Answer
from roughcut.scales.spelling import spell
from roughcut.words import counted

_DAY = 86_400_000_000


def rounded_outward(kind: Kind, low: float, high: float) -> list[float]:
    """A range that gives away no row's exact number: in tenths or so of its width, or in whole days."""
    if kind == "date":
        return [int(low) // _DAY * _DAY, (int(high) // _DAY + 1) * _DAY]
    ends = Decimal(str(low)), Decimal(str(high))
    step = Decimal(10) ** ((ends[1] - ends[0]) / 2 or ends[1] or Decimal(1)).adjusted()
    outward = [
        (end / step).to_integral_value(way) * step
        for end, way in zip(ends, (ROUND_FLOOR, ROUND_CEILING), strict=True)
    ]
    rounded: list[Any] = [plain_value(end) for end in outward]
    return rounded if all(map(math.isfinite, rounded)) else [low, high]


@dataclass(frozen=True)
class Unusual:
    """Some rows of one column."""

    name: str
    kind: Literal["unseen", "blank", "out of range"]
    rows: np.ndarray
    values: Column
    phrase: str  # It follows "a value" or "values".

    def warn(self) -> None:
        values = self.values.distinct()[0]
        shown = ", ".join(repr(value) if isinstance(value, str) else spell(value) for value in values[:5])
        rows = counted(len(self.rows), "row") + (" has" if len(self.rows) == 1 else " have")
        if self.kind == "blank":
            warn(f"In {self.name!r}, {rows} no value, as no row had in training.")
        else:
            noun = "a value" if len(self.rows) == 1 else "values"
            warn(f"In {self.name!r}, {rows} {noun} {self.phrase}: {shown}{', …' * (len(values) > 5)}.")


def unusual_in(answer: Answer, name: str, column: Column, codes: np.ndarray) -> list[Unusual]:
    """`column` is in the kind that it had in training, and `codes` are its bins."""
    masks: dict[tuple[Literal["unseen", "blank", "out of range"], str], np.ndarray] = {}
    if len(codes) and codes.min() < 0:
        masks["unseen", "never seen before"] = codes < 0
    if not answer.ladders[name].missing and (
        column.kind == "text" or column.gaps is not None or column.data.dtype.kind == "f"
    ):
        masks["blank", "blank"] = column.missing()
    if name in answer.ranges and len(codes):
        low, high = answer.ranges[name]
        # New rows often lie a little beyond the old. Half the range's width again is no longer a little.
        floor, ceiling = low - (high - low) / 2, high + (high - low) / 2
        if np.fmin.reduce(column.data) < floor or np.fmax.reduce(column.data) > ceiling:
            ends: list[datetime | float] = [
                to_datetime(int(end)) if column.kind == "date" else end for end in (low, high)
            ]
            phrase = f"far outside the training range of {spell(ends[0])} to {spell(ends[1])}"
            masks["out of range", phrase] = (
                (column.data < floor) | (column.data > ceiling)
            ) & ~column.missing()
    found = ((kind, phrase, np.flatnonzero(mask)) for (kind, phrase), mask in masks.items())
    return [Unusual(name, kind, rows, column.take(rows), phrase) for kind, phrase, rows in found if len(rows)]


def remarks(found: list[Unusual], rows: int) -> tuple[np.ndarray, list[str | None]]:
    """What is unusual about each row, as an index into a list of remarks. The first is None."""
    which, texts = np.zeros(rows, np.int64), [""]
    for unusual in found:
        earlier, places = np.unique(which[unusual.rows], return_inverse=True)
        which[unusual.rows] = len(texts) + places
        texts += [
            f"{texts[index]}; {unusual.name} is {unusual.kind}".removeprefix("; ")
            for index in earlier.tolist()
        ]
    return which, [None, *texts[1:]]
