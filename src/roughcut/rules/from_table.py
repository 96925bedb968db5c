"""From a fresh result's table to its rules."""

import numpy as np

from roughcut import progress
from roughcut.model.answer import Answer
from roughcut.model.training import Training
from roughcut.parallel import using_threads
from roughcut.rules.learning.assembling import Assembler
from roughcut.rules.rule_model import slots_of
from roughcut.rules.rule_set import FALLBACKS, Rule, RuleSet
from roughcut.rules.slots import BlockCounts, CountedRule, by_column
from roughcut.scales.ladders import to_stored
from roughcut.table.target import EncodedTarget


def learn_rules(answer: Answer, training: Training) -> RuleSet:
    progress.report("Finding rules")
    target, slots = training.table.target, slots_of(answer)
    with using_threads(None):
        counts = BlockCounts.of(training.table.whole, training.maps, len(target.classes))
        # A cluster may hand back only a sample of its blocks, and then no rule can be called certain.
        share = int(counts.weights.sum()) / int(target.class_weights.sum())
        assembler = Assembler(slots, counts, class_factors_of(answer, target), target.unit)
        found = assembler.rules(answer.task != "select" and share == 1, answer.options.max_rules)

    def named(rule: CountedRule, conditions: dict[int, list[int]]) -> Rule:
        return Rule(
            kind=rule.kind,
            when={answer.columns[column]: codes for column, codes in conditions.items()},
            then=rule.answer,
            support=target.as_rows(rule.support),
            confidence=rule.right / rule.support,
            decides=target.as_rows(rule.decides),
            classes=list(rule.mix),
            counts=[int(rows) if rows.is_integer() else rows for rows in rule.mix.values()],
        )

    covered = sum(rule.decides for rule in found if rule.kind not in FALLBACKS)
    classes = [to_stored(value) for value in target.classes]
    return RuleSet(
        classes,
        assembler.priors.tolist(),
        covered / found[-1].support,
        [*map(named, found, by_column(slots, [rule.conditions for rule in found]))],
        share,
        by_log_loss=True,
    )


def class_factors_of(answer: Answer, target: EncodedTarget) -> np.ndarray:
    """What a row of each class counts for, by the `class_weight` that the result holds."""
    given = answer.options.class_weight
    if isinstance(given, dict):
        return np.array([given.get(label, 1.0) for label in answer.classes])
    return np.ones(len(target.classes)) if given is None else target.balancing_factors()
