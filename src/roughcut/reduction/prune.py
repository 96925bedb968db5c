"""Drop the columns that the rest can do without."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from roughcut.engine.halving import core_of, needed, witness
from roughcut.engine.protocol import Pair
from roughcut.engine.records import NOTHING
from roughcut.engine.requirements import Goal, U


def prune(
    requirement: Goal[U], order: Sequence[int], keep: Collection[int], proven: Mapping[int, Pair]
) -> dict[int, Pair]:
    """Go through `order` backwards. Returns the columns that are needed, with two rows that prove each so.

    Columns in `keep` stay whether needed or not, and those in `proven` need no test.
    """
    needs = {column: proven[column] for column in order if column in proven}
    doubtful = [column for column in reversed(order) if column not in needs and column not in keep]
    if doubtful:
        certain = [column for column in order if column in needs or column in keep]
        blocks = requirement.root.refine(certain) if certain else requirement.root
        for index, rest in needed(requirement, blocks, np.array(doubtful), np.full(len(doubtful), NOTHING)):
            needs[doubtful[index]] = witness(rest)
    return needs


def needs_of(requirement: Goal[U], columns: Sequence[int], proven: Mapping[int, Pair]) -> dict[int, Pair]:
    """The columns that all the others cannot do without, with two rows that prove each so."""
    needs = {column: proven[column] for column in columns if column in proven}
    doubtful = [column for column in columns if column not in needs]
    if doubtful:
        blocks = requirement.root.refine(list(needs)) if needs else requirement.root
        needs |= core_of(requirement, blocks, np.array(doubtful))
    return needs
