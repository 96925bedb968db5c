"""The rules as a model file holds them. Their conditions are codes at the kept columns' chosen scales."""

from datetime import datetime
from functools import cached_property
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from roughcut.model.answer import Answer
from roughcut.rules.slots import Kind
from roughcut.scales.ladders import Stored, from_stored

Count = Annotated[int, Meta(ge=0)] | Annotated[float, Meta(ge=0)]
Share = Annotated[float, Meta(ge=0, le=1)]

FALLBACKS = ("otherwise", "fallback", "default")
_UNSMOOTHED = ("certain", "likely", "otherwise")


class Rule(Struct, frozen=True):
    kind: Kind
    when: dict[str, list[int]]  # The codes that each column must be among.
    then: int
    support: Count  # The rows that meet the conditions.
    confidence: Share  # The share of them that have the class.
    decides: Count  # Those of them that meet no earlier rule.
    classes: list[int]  # These classes, with these counts of rows, are the mix that gives its probabilities.
    counts: list[Count]

    @property
    def smoothing(self) -> int:
        """How many rows in the table's proportions join its mix."""
        return self.kind not in _UNSMOOTHED


def class_array_of(class_values: list[Stored]) -> np.ndarray:
    """The classes in their own type, if NumPy has one that holds them all."""
    values = [from_stored(value) for value in class_values]
    types = set(map(type, values))
    if types == {datetime}:
        return np.array(values, "M8[us]")
    if types == {bool} or types <= {int, float}:
        numbers = np.array(values)
        if numbers.tolist() == values:  # Floats would round large whole numbers.
            return numbers
    return np.array(values, object)


class RuleSet(Struct, frozen=True, dict=True):
    class_values: list[Stored]
    priors: list[Share]
    coverage: Share
    rules: list[Rule]  # The first of `tried` that a row meets decides it. The last has no condition.
    learned_from: Share = 1.0  # The share of the rows that the rules and their counts come from.
    by_log_loss: bool = False  # False in format 1, whose smoothed rules were chosen for their classes alone.

    @cached_property
    def otherwise(self) -> Rule | None:
        """The rule that stands in for all certain rules of its class. Its conditions only bar new values."""
        return next((rule for rule in self.rules if rule.kind == "otherwise"), None)

    @cached_property
    def tried_places(self) -> list[int]:
        left = self.otherwise and ("certain", self.otherwise.then)
        return [place for place, rule in enumerate(self.rules) if (rule.kind, rule.then) != left]

    @property
    def tried(self) -> list[Rule]:
        """The list that predicts."""
        return [self.rules[place] for place in self.tried_places]

    @cached_property
    def class_array(self) -> np.ndarray:
        return class_array_of(self.class_values)

    @cached_property
    def answers(self) -> np.ndarray:
        return np.array([rule.then for rule in self.rules])

    def shares(self, places: np.ndarray) -> np.ndarray:
        """The probabilities of all classes, for each of these rules."""
        used = np.bincount(places, minlength=len(self.rules)) > 0
        rules = [self.rules[place] for place in used.nonzero()[0].tolist()]
        table = np.outer([rule.smoothing for rule in rules], self.priors)
        for row, rule in zip(table, rules, strict=True):
            row[rule.classes] += rule.counts
        table /= table.sum(axis=1, keepdims=True)
        return table.take((used.cumsum() - 1).take(places), axis=0)

    def probability(self, rule: Rule) -> float:
        """That of the rule's own class."""
        rows = dict(zip(rule.classes, rule.counts, strict=True)).get(rule.then, 0)
        return (rows + rule.smoothing * self.priors[rule.then]) / (sum(rule.counts) + rule.smoothing)

    def check(self, answer: Answer) -> None:
        class_count = len(answer.classes)
        if not len(self.class_array) == len(self.priors) == class_count or abs(sum(self.priors) - 1) > 1e-6:
            raise ValueError("the classes of its rules are not its classes")
        defaults = [place for place, rule in enumerate(self.rules) if rule.kind == "default" or not rule.when]
        if defaults != [len(self.rules) - 1] or self.rules[-1].when or self.rules[-1].kind != "default":
            raise ValueError("its last rule, and no other, must be the default, with no condition")
        sizes = {name: len(answer.ladders[name].labels(at.scale)) for name, at in answer.scales.items()}
        for number, rule in enumerate(self.rules, 1):
            if not all(codes and _ascend(codes, sizes.get(name, 0)) for name, codes in rule.when.items()):
                raise ValueError(f"rule {number} has a condition that is not on its scales")
            if not (0 <= rule.then < class_count and _ascend(rule.classes, class_count)):
                raise ValueError(f"rule {number} has an unknown class")
            if len(rule.classes) != len(rule.counts) or not 0 < sum(rule.counts) + rule.smoothing < np.inf:
                raise ValueError(f"the counts of rule {number} do not fit its classes")


def _ascend(codes: list[int], stop: int) -> bool:
    return not codes or (codes[0] >= 0 and codes[-1] < stop and codes == sorted(set(codes)))
