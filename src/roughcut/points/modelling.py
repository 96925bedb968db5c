"""What `predict` uses, and how that was chosen."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from roughcut.model.answer import Answer
from roughcut.model.training import Training
from roughcut.points.choosing import Trial, rules_far_better, rules_suffice, trial_of
from roughcut.points.from_table import Entries, learn_points, too_large
from roughcut.points.scorecard import HeldOut, ModelName, Scorecard
from roughcut.rules.rule_model import RuleModel


@dataclass(frozen=True)
class Modelling:
    """The points of a fresh result of `select`, and the choice of its model. Each is made when first read."""

    answer: Answer
    training: Training

    @cached_property
    def _entries(self) -> Entries:
        return Entries.of(self.answer, self.training)

    @cached_property
    def scorecard(self) -> Scorecard:
        return learn_points(self.answer, self.training, self._entries)

    @cached_property
    def _contenders(self) -> list[ModelName]:
        options = self.answer.options
        if options.model != "auto":
            return [options.model]
        if self.answer.target_type == "measurement" or options.monotone:
            return ["points"]
        return ["rules", "points"] if self.answer.columns and not too_large(self.answer) else ["rules"]

    @cached_property
    def _trial(self) -> Trial | None:
        return None if too_large(self.answer) else trial_of(self.answer, self._entries, self._contenders)

    def model(self, rules: Callable[[], RuleModel]) -> ModelName:
        """Rules that do as well as the points are taken, unless they leave a kept column unused."""
        if len(self._contenders) == 1 or self._trial is None:
            return self._contenders[0]
        if not rules_suffice(self._trial):
            return "points"
        named = {name for rule in rules().rule_set.rules for name in rule.when}
        return (
            "rules" if len(named) == len(self.answer.columns) or rules_far_better(self._trial) else "points"
        )

    def held_out(self, model: ModelName) -> HeldOut | None:
        return self._trial.held_out(model) if self._trial else None
