"""Drop the columns that the rest can do without."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from roughcut.engine.blocks import Pair
from roughcut.engine.criterion import Criterion
from roughcut.engine.halving import core_of, needed, witness
from roughcut.engine.records import NOTHING


def prune(
    criterion: Criterion, order: Sequence[int], keep: Collection[int], proven: Mapping[int, Pair]
) -> dict[int, Pair]:
    """Go through `order` backwards. Returns the columns that are needed, with two rows that prove each so.

    Columns in `keep` stay whether needed or not, and those in `proven` need no test.
    """
    needs = {column: proven[column] for column in order if column in proven}
    doubtful = [column for column in reversed(order) if column not in needs and column not in keep]
    if doubtful:
        certain = [column for column in order if column in needs or column in keep]
        blocks = criterion.root.refine(certain) if certain else criterion.root
        for index, rest in needed(criterion, blocks, np.array(doubtful), np.full(len(doubtful), NOTHING)):
            needs[doubtful[index]] = witness(rest)
    return needs


def needs_of(criterion: Criterion, columns: Sequence[int], proven: Mapping[int, Pair]) -> dict[int, Pair]:
    """The columns that all the others cannot do without, with two rows that prove each so."""
    needs = {column: proven[column] for column in columns if column in proven}
    doubtful = [column for column in columns if column not in needs]
    if doubtful:
        blocks = criterion.root.refine(list(needs)) if needs else criterion.root
        needs |= core_of(criterion, blocks, np.array(doubtful))
    return needs
