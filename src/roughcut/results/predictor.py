"""What a result predicts with. Neither kind refers to the table, so either can be sent to a cluster."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from roughcut.frames.types import Names, Table
from roughcut.points.points_model import PointsModel
from roughcut.results.parts import Parts
from roughcut.rules import predicting
from roughcut.rules.rule_model import RuleModel


@dataclass(frozen=True)
class _ByRules:
    """Rules, behind the methods of `PointsModel`."""

    rules: RuleModel

    def predicted(self, data: Table) -> np.ndarray:
        return predicting.predicted(self.rules, data)

    def class_shares(self, data: Table) -> np.ndarray:
        return predicting.class_shares(self.rules, data)

    def explained(self, data: Table, probabilities: bool, carry: Names) -> Any:
        return predicting.explained(self.rules, data, probabilities, carry)


def predictor_of(parts: Parts) -> PointsModel | _ByRules:
    return parts.points if parts.model == "points" else _ByRules(parts.rules)
