"""Smoothed rules tried on rows that they were not learned from, so that they can be compared with points."""

import numpy as np

from roughcut.rules.learning.assembling import Assembler
from roughcut.rules.matching import Matcher
from roughcut.rules.slots import BlockCounts, Slots


def shares_of_unseen(
    slots: Slots, train: BlockCounts, codes: np.ndarray, class_count: int, unit: float, most_rules: int
) -> tuple[np.ndarray, set[int]]:
    """The probabilities (entries × classes) for `codes` (entries × columns), and the columns that are used.

    `unit` is the weight of one row in `train`.
    """
    assembler = Assembler(slots, train, np.ones(class_count), unit)
    rules = assembler.rules(False, most_rules)
    shares = np.tile(assembler.priors, (len(rules), 1))
    for row, rule in zip(shares, rules, strict=True):
        row[list(rule.mix)] += list(rule.mix.values())
    shares /= shares.sum(axis=1, keepdims=True)
    conditions = [rule.conditions for rule in rules]
    first = Matcher(slots, conditions).first(list(codes.T), len(codes))
    return shares[first], set(slots.columns[np.concatenate(conditions)].tolist())
