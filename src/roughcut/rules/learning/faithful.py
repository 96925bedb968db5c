"""Few rules that give every block its commonest class, and are certain wherever the table is.

A tree is grown until each leaf has one label. Largest first, each leaf that still has an uncovered block is
widened as far as it stays true. Rules that others have made spare are then dropped.
"""

import numpy as np

from roughcut.engine.counts import ClassCounts
from roughcut.rules.learning.editing import Editor, Stakes
from roughcut.rules.learning.tree import LABEL, MATCHING, START, STOP, WEIGHT, Tree, TreeLimits, drafts
from roughcut.rules.slots import BlockCounts, CountedRule, Slots

MOST_WORK = 4_000_000_000  # After that, the smaller leaves become rules as they are.
_OF_WORK_IF_HOPELESS = 0.01  # Where the leaves are so many that no widening would fit them under the cap.

# What a rule earns for a row that it is the first to cover, against 1 for any other. A condition costs less.
_FRESH, _FORBIDDEN, _PRICE = 64.0, -1e30, 0.25


def faithful_rules(slots: Slots, counts: BlockCounts, most: int) -> list[CountedRule]:
    """Best supported first. If far more than `most` are needed, they cover only the larger leaves."""
    firsts = np.flatnonzero(np.diff(counts.blocks, prepend=-1))
    by_block = ClassCounts(np.append(firsts, len(counts.blocks)), counts.classes, counts.weights, firsts)
    leaders = counts.classes[by_block.leaders]
    labels = 2 * leaders + (by_block.lengths > 1)  # Odd for a block of several classes.
    codes = counts.codes if len(firsts) == len(counts.codes) else counts.codes[firsts]
    tree = Tree.grow(slots, codes, labels, by_block.totals, TreeLimits(4 * most))
    if len(tree.nodes) == 1:
        return []
    labels, weights = labels[tree.order].astype(np.int64), by_block.totals[tree.order]
    leaves = np.flatnonzero(tree.sums[:, WEIGHT] == tree.sums[:, MATCHING])
    leaves = leaves[np.argsort(-tree.sums[leaves, WEIGHT], kind="stable")]

    budget = MOST_WORK * (1 if len(leaves) <= 2 * most else _OF_WORK_IF_HOPELESS)
    cover = _Cover(slots, tree, labels, weights)
    for place, leaf in enumerate(leaves.tolist()):
        # Up to half of the widened rules may prove spare, so there is room for twice as many.
        if not cover.widen(leaf, budget, 2 * most):
            cover.copy(leaves[place:], min(most, 2 * most - len(cover.widened)))
            break
    return cover.needed()


class _Cover:
    """Rules that are being gathered. `labels` and `weights` are those of the blocks, in the tree's order."""

    def __init__(self, slots: Slots, tree: Tree, labels: np.ndarray, weights: np.ndarray) -> None:
        self._slots, self._tree, self._editor = slots, tree, Editor(slots, tree.cells)
        self._labels, self._weights, self._prices = labels, weights, np.full(len(slots.sizes), _PRICE)
        self._stakes = Stakes(
            labels, np.full(labels.max() + 1, _FORBIDDEN), _FRESH * weights, np.zeros(len(labels))
        )
        self._anchor = 2 * _FRESH * weights.sum()
        self._covering = np.zeros(len(labels), np.int64)  # The rules so far that give each block its label.
        self.widened: list[tuple[CountedRule, np.ndarray]] = []  # Each with those blocks.
        self._copied: list[CountedRule] = []

    def widen(self, leaf: int, budget: float, most: int) -> bool:
        """Add widened rules until they cover the leaf. False if the work or the room runs out first."""
        start, stop, _, _, label = self._tree.nodes[leaf].tolist()
        _, by_label, earnings, _ = self._stakes
        while not self._covering[bare := start + self._covering[start:stop].argmin()]:
            if self._editor.work >= budget or len(self.widened) == most:
                return False
            earnings[bare] = self._anchor  # It outweighs all others, so the rule cannot wander off its leaf.
            # Certain rules are tried first, so the others may overlap any block of their class.
            wanted = slice(label - label % 2, label + 1)
            by_label[wanted] = 1
            [conditions] = drafts(self._tree, self._slots, [leaf])
            conditions = self._editor.improved(conditions, self._stakes, self._prices, 0.0)
            by_label[wanted] = _FORBIDDEN
            met = self._editor.matches(conditions)
            covered = met[self._labels[met] == label]
            self._covering[covered] += 1
            earnings[covered] = self._weights[covered]
            rule = _rule(conditions, label, int(self._weights[met].sum()))
            self.widened.append((rule, covered.astype(np.int32)))
        return True

    def copy(self, leaves: np.ndarray, most: int) -> None:
        """The first `most` of these leaves that have an uncovered block become rules as they are."""
        nodes, bare_before = self._tree.nodes, np.append(0, (self._covering == 0).cumsum())
        leaves = leaves[bare_before[nodes[leaves, START]] < bare_before[nodes[leaves, STOP]]][:most]
        steps = np.zeros(len(bare_before), np.int64)
        steps[nodes[leaves, START]] += 1
        steps[nodes[leaves, STOP]] -= 1
        self._covering += steps.cumsum()[:-1]
        labels, supports = nodes[leaves, LABEL].tolist(), self._tree.sums[leaves, WEIGHT].astype(int).tolist()
        self._copied = list(map(_rule, drafts(self._tree, self._slots, leaves), labels, supports))

    def needed(self) -> list[CountedRule]:
        """Without the widened rules that others have made spare. Best supported first."""
        needed = []
        for rule, covered in sorted(self.widened, key=lambda pair: pair[0].support):
            if self._covering[covered].min() > 1:
                self._covering[covered] -= 1
            else:
                needed.append(rule)
        return sorted(needed + self._copied, key=lambda rule: rule.support)[::-1]


def _rule(conditions: np.ndarray, label: int, support: int) -> CountedRule:
    return CountedRule(conditions, "likely" if label % 2 else "certain", label // 2, {}, support)
