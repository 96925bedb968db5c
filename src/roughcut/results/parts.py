"""What a result holds beside its answer: read from a model file, or worked out when first asked for."""

from dataclasses import dataclass
from functools import cached_property

from roughcut.model.answer import Answer, Details
from roughcut.model.applying import no_bins
from roughcut.model.diagnostics import details_of
from roughcut.model.path import Path
from roughcut.model.training import Training
from roughcut.report.class_mixes import portray
from roughcut.report.portrait import Portrait
from roughcut.rules.from_table import learn_rules
from roughcut.rules.rule_model import RuleModel


@dataclass(frozen=True)
class StoredParts:
    answer: Answer
    details: Details
    rules: RuleModel
    portraits: list[Portrait]
    path: Path | None
    training = None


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


@dataclass(frozen=True)
class RawParts:
    """Of an answer that has no bins. Nothing more can be learned for it, so it needs no table."""

    answer: Answer
    details: Details
    training = path = None

    @property
    def rules(self) -> RuleModel:
        raise no_bins(self.answer, "rules or predictions")

    @property
    def portraits(self) -> list[Portrait]:
        return []


Parts = StoredParts | FreshParts | RawParts
