"""The log loss by which smoothed rules are judged, in bits.

Each row's class is predicted from the earlier rows of its rule, plus one row in the table's proportions. The
sum does not depend on their order, and since no row predicts itself, a rule gains nothing by memorising.
It is the marginal likelihood under a Dirichlet prior.
"""

import math
from typing import NamedTuple

import numpy as np

from roughcut.parallel import inlined, kernel
from roughcut.rules.learning.tree import COLUMN, PARENT, START, STOP, Tree

_BITS = 1 / math.log(2)


class ClassEntries(NamedTuple):
    classes: np.ndarray  # [entry]
    rows: np.ndarray  # [entry] Its weight, in rows.
    priors: np.ndarray  # [class] Its share of the table.


@inlined
def _bits_to_add(rows: float, alike: float, total: float) -> float:
    """The loss of so many more rows of one class, where `alike` of the `total` so far have that class."""
    if rows == 1:
        return math.log2(total / alike)
    gained = math.lgamma(alike + rows) - math.lgamma(alike)
    return _BITS * (math.lgamma(total + rows) - math.lgamma(total) - gained)


@kernel
def move(
    entries: ClassEntries, which: np.ndarray, owners: np.ndarray, mixes: np.ndarray, sign: float
) -> float:
    """Add entries to their owners' mixes (sign 1) or take them out (-1), and return the change in loss.

    `owners[entry]` is a rule. `mixes[rule]` has its rows of each class, and last their total.
    """
    classes, weights, priors = entries
    bits = 0.0
    for entry in which:
        rule, code, rows = owners[entry], classes[entry], weights[entry]
        without = rows if sign < 0 else 0.0
        alike, total = max(mixes[rule, code] - without, 0.0), max(mixes[rule, -1] - without, 0.0)
        bits += _bits_to_add(rows, alike + priors[code], total + 1)
        mixes[rule, code], mixes[rule, -1] = alike + rows - without, total + rows - without
    return sign * bits


@kernel
def losses_as_leaves(tree: Tree, entries: ClassEntries) -> np.ndarray:
    """Each node's loss if it were not split. The entries are in the tree's order."""
    classes, weights, priors = entries
    losses, mix = np.zeros(len(tree.nodes)), np.zeros(len(priors))
    for node in range(len(losses)):
        start, stop, total = tree.nodes[node, START], tree.nodes[node, STOP], 1.0
        for entry in range(start, stop):
            mix[classes[entry]] += weights[entry]
        for entry in range(start, stop):
            code = classes[entry]
            if mix[code]:
                losses[node] += _bits_to_add(mix[code], priors[code], total)
                total, mix[code] = total + mix[code], 0.0
    return losses


def pruned(tree: Tree, losses: np.ndarray, prices: np.ndarray) -> tuple[list[int], float]:
    """The leaves of the best subtree, if splitting a node costs `prices[node]`, and the bits it saves."""
    parents, inner = tree.nodes[:, PARENT].tolist(), (tree.nodes[:, COLUMN] >= 0).tolist()
    as_leaf, as_split = losses.tolist(), prices.tolist()
    for node in reversed(range(len(parents))):
        inner[node] = inner[node] and as_split[node] < as_leaf[node]
        if node:
            as_split[parents[node]] += as_split[node] if inner[node] else as_leaf[node]
    leaves = []
    for node, parent in enumerate(parents):
        if node and not inner[parent]:
            inner[node] = False
        elif not inner[node]:
            leaves.append(node)
    return leaves, as_leaf[0] - as_split[0] if inner[0] else 0.0
