"""How much a dependency says that is new, and whether luck could have said it.

Each row that agrees with an earlier one on the deciding fields is a *trial*: it agrees on the target, or not.
"""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from roughcut.engine.blocks import Blocks
from roughcut.profiling.checks import commonest_counts
from roughcut.profiling.raw import DistinctRows

_FALSE_ALARMS = 0.01  # How many dependencies may be shown by luck, where all columns are independent.


def new_trials(table: DistinctRows, fields: Sequence[int], target: int, twins: Blocks) -> tuple[int, float]:
    """The trials that no smaller set of the fields decides, and how often those sets guess them right.

    `twins` are the blocks under all the fields. Otherwise a field that decides most rows would earn the
    credit for any others that merely scatter the rest.
    """
    guessed = np.zeros(len(twins.bounds))
    examples = twins.rows()[twins.sizes().cumsum() - 1]  # A block lies within one group of any smaller set.
    for part in combinations(fields, len(fields) - 1):
        groups = table.groups(part)
        commonest = commonest_counts(groups, table.groups([*part, target]), table.weights)[0]
        guessed = np.maximum(guessed, (commonest / np.bincount(groups, table.weights))[groups[examples]])
    trials = (twins.sizes() - 1) * (guessed < 1)
    return int(trials.sum()), float(trials @ guessed / max(trials.sum(), 1))


def beyond_chance(right: int, trials: int, chance: float, claims: int) -> bool:
    """Whether too many trials came out right for any of so many claims to have done it by luck."""
    if right < trials:  # A group is judged by its own majority, which flatters small ones: so ask for more.
        chance = (1 + chance) / 2
    if right <= chance * trials:
        return False
    # Chernoff's bound on the binomial tail.
    surprise = right * math.log(right / trials / chance)
    if wrong := trials - right:
        surprise += wrong * math.log(wrong / trials / (1 - chance))
    return surprise > math.log(claims / _FALSE_ALARMS)
