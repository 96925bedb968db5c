"""Rules together with the answer whose scales their conditions refer to."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from roughcut.model.answer import Answer
from roughcut.rules.matching import Matcher
from roughcut.rules.rule_set import RuleSet
from roughcut.rules.slots import Slots, slots_at


def slots_of(answer: Answer) -> Slots:
    scaled = [(answer.ladders[name], answer.scales[name].scale) for name in answer.columns]
    return slots_at(scaled, len(answer.columns) + len(answer.dropped))


@dataclass(frozen=True)
class RuleModel:
    answer: Answer
    rule_set: RuleSet

    @cached_property
    def matcher(self) -> Matcher:
        """It gives positions in `rule_set.rules`."""
        slots = slots_of(self.answer)
        starts = dict(zip(self.answer.columns, slots.starts.tolist(), strict=True))
        allowed = [
            np.array([starts[name] + code for name, codes in rule.when.items() for code in codes], np.int64)
            for rule in self.rule_set.tried
        ]
        return Matcher(slots, allowed, np.array(self.rule_set.tried_places))
