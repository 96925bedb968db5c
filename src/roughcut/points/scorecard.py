"""The points as a model file holds them. Bins are codes at the kept columns' chosen scales."""

import math
from functools import cached_property
from typing import Literal

import numpy as np
from msgspec import Struct

from roughcut.model.answer import Answer
from roughcut.rules.rule_set import Count, class_array_of
from roughcut.scales.ladders import Stored

ModelName = Literal["points", "rules"]


class Term(Struct, frozen=True, array_like=True):
    points: float
    rows: Count
    mean: float  # Among those rows: the share of the card's class, or the mean of the measurement.


class RuleTerm(Struct, frozen=True):
    when: dict[str, list[int]]  # The codes that each column must be among.
    term: Term


class Card(Struct, frozen=True):
    """A row's points on it add up to the log-odds of a class, or to the measurement."""

    base: Term
    bins: dict[str, list[Term]]  # A category that was never seen gets no points.
    rules: list[RuleTerm]


class Scorecard(Struct, frozen=True, dict=True):
    cards: list[Card]  # One for a measurement, one for two classes, and otherwise one for each class.
    class_values: list[Stored]  # Empty for a measurement.
    event: int | None  # Of two classes, the one that the card is for.
    leanings: list[float]  # Added to each class's log-probability for the decision alone: see `class_weight`.
    predicted: list[float]  # The share of the training rows that it gives each class.

    @cached_property
    def class_array(self) -> np.ndarray:
        return class_array_of(self.class_values)

    def check(self, answer: Answer) -> None:
        classes = 0 if answer.target_type == "measurement" else len(answer.classes)
        if not len(self.class_array) == len(self.leanings) == len(self.predicted) == classes:
            raise ValueError("the classes of its points are not its classes")
        if len(self.cards) != (classes if classes > 2 else 1) or self.event not in (
            (0, 1) if classes == 2 else (None,)
        ):
            raise ValueError("its cards of points do not fit its classes")
        sizes = {
            name: len(ladder.labels(answer.scales[name].scale)) for name, ladder in answer.ladders.items()
        }
        for card in self.cards:
            if [(name, len(terms)) for name, terms in card.bins.items()] != list(sizes.items()):
                raise ValueError("its points do not fit its scales")
            for rule in card.rules:
                conditions = rule.when.items()
                if not conditions or not all(
                    codes and codes == sorted(set(codes) & set(range(sizes.get(name, 0))))
                    for name, codes in conditions
                ):
                    raise ValueError("a rule among its points has a condition that is not on its scales")
            terms = [
                card.base,
                *(term for terms in card.bins.values() for term in terms),
                *(rule.term for rule in card.rules),
            ]
            if not math.isfinite(sum(abs(term.points) for term in terms)):
                raise ValueError("its points are not finite")


class CalibrationBin(Struct, frozen=True):
    predicted: float
    observed: float
    rows: float


class HeldOut(Struct, frozen=True):
    """The models fitted anew to part of the rows, on the kept columns and bins, and tried on the rest."""

    losses: dict[
        str, float
    ]  # Log loss or mean squared error, of "guessing" and of each model that was tried.
    calibration: list[CalibrationBin]  # Of the model that is in use.


class Modelled(Struct, frozen=True):
    """The keys of a model file that say what predicts. The defaults are right for format 1."""

    model: ModelName = "rules"
    points: Scorecard | None = None
    held_out: HeldOut | None = None

    def check(self, answer: Answer) -> None:
        if self.points:
            self.points.check(answer)
        elif self.model == "points":
            raise ValueError("it predicts by points, but has none")
