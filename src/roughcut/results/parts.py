"""What a result holds beside its answer: read from a model file, or worked out when first asked for."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from roughcut.errors import RoughcutError
from roughcut.model.answer import Answer, Details
from roughcut.model.applying import no_bins
from roughcut.model.diagnostics import details_of
from roughcut.model.path import Path
from roughcut.model.training import Training
from roughcut.monitoring.baseline import Baseline
from roughcut.points.from_table import too_large
from roughcut.points.modelling import Modelling
from roughcut.points.points_model import PointsModel
from roughcut.points.scorecard import HeldOut, ModelName, Scorecard
from roughcut.report.class_mixes import portray
from roughcut.report.portrait import Portrait
from roughcut.rules.from_table import learn_rules
from roughcut.rules.rule_model import RuleModel
from roughcut.rules.rule_set import class_array_of
from roughcut.scales.ladders import to_stored


@dataclass(frozen=True)
class StoredParts:
    answer: Answer
    details: Details
    rules: RuleModel
    portraits: list[Portrait]
    path: Path | None
    model: ModelName
    scorecard: Scorecard | None
    held_out: HeldOut | None
    baseline: Baseline
    training = None

    @cached_property
    def points(self) -> PointsModel:
        return _points_model(self.answer, self.scorecard)

    @property
    def class_array(self) -> np.ndarray:
        return self.rules.rule_set.class_array


@dataclass(frozen=True)
class FreshParts:
    """Each of these takes more passes over the table, often longer ones than the search did."""

    answer: Answer
    training: Training

    @cached_property
    def details(self) -> Details:
        return details_of(self.training)

    @cached_property
    def path(self) -> Path | None:
        return self.training.trace_path() if self.training.trace_path else None

    @cached_property
    def rules(self) -> RuleModel:
        return RuleModel(self.answer, learn_rules(self.answer, self.training))

    @cached_property
    def portraits(self) -> list[Portrait]:
        return portray(self.answer, self.training)

    @cached_property
    def baseline(self) -> Baseline:
        return Baseline.of(self.answer, self.training)

    @cached_property
    def _modelling(self) -> Modelling | None:
        """Only `select` has points."""
        return Modelling(self.answer, self.training) if self.training.trace_path else None

    @cached_property
    def model(self) -> ModelName:
        return self._modelling.model(lambda: self.rules) if self._modelling else "rules"

    @property
    def scorecard(self) -> Scorecard | None:
        return self._modelling.scorecard if self._modelling and not too_large(self.answer) else None

    @cached_property
    def held_out(self) -> HeldOut | None:
        return self._modelling.held_out(self.model) if self._modelling else None

    @cached_property
    def points(self) -> PointsModel:
        return _points_model(self.answer, self.scorecard)

    @cached_property
    def class_array(self) -> np.ndarray:
        return class_array_of([to_stored(value) for value in self.training.table.target.classes])


@dataclass(frozen=True)
class RawParts:
    """Of an answer that has no bins. Nothing more can be learned for it, so it needs no table."""

    answer: Answer
    details: Details
    training = path = scorecard = held_out = None
    model: ClassVar[ModelName] = "rules"
    baseline = Baseline()

    @property
    def rules(self) -> RuleModel:
        raise no_bins(self.answer, "rules or predictions")

    @property
    def portraits(self) -> list[Portrait]:
        return []

    @property
    def points(self) -> PointsModel:
        raise no_bins(self.answer, "points")

    @property
    def class_array(self) -> np.ndarray:
        return self.rules.rule_set.class_array


def _points_model(answer: Answer, scorecard: Scorecard | None) -> PointsModel:
    if scorecard is None:
        lacking = "This model has only rules. Points come with a new result of select."
        raise RoughcutError((answer.task == "select" and too_large(answer)) or lacking)
    return PointsModel(answer, scorecard)


Parts = StoredParts | FreshParts | RawParts
