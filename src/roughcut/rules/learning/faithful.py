"""Few rules that give every block its commonest class, and are certain wherever the table is.

A tree is grown until each leaf has one label. Largest first, each leaf that still has an uncovered block is
widened as far as it stays true. Rules that others have made spare are then dropped.
"""

import numpy as np

from roughcut.engine.counts import ClassCounts
from roughcut.rules.learning.editing import Editor, Stakes
from roughcut.rules.learning.tree import LABEL, MATCHING, START, STOP, WEIGHT, Tree, TreeLimits, draft
from roughcut.rules.slots import BlockCounts, CountedRule, Slots

# Cells looked at. After that, the smaller leaves become rules as they are.
MOST_WORK = 8_000_000_000
_OF_WORK_IF_HOPELESS = 0.1  # Where the leaves are so many that no widening would fit them under the cap.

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
    # `covering` counts, for each block, the rules so far that give it its label.
    editor, covering = Editor(slots, tree.cells), np.zeros(len(labels), np.int64)
    earnings, offsets, prices = _FRESH * weights, np.zeros(len(labels)), np.full(len(slots.sizes), _PRICE)
    by_label = np.full(labels.max() + 1, _FORBIDDEN)
    anchor = 2 * _FRESH * weights.sum()
    rules: list[tuple[CountedRule, np.ndarray]] = []
    room = most  # Grows by one for each widened rule, up to twice as much, since those may prove spare.
    for leaf, (start, stop, label) in zip(
        leaves.tolist(), tree.nodes[leaves][:, [START, STOP, LABEL]].tolist(), strict=True
    ):
        while np.count_nonzero(covering[start:stop]) < stop - start and len(rules) < room:
            conditions, covered, certain = draft(tree, slots, leaf), np.arange(start, stop), label % 2 == 0
            if editor.work < budget:
                # One uncovered block outweighs all others, so that the rule cannot wander off its leaf.
                earnings[start + covering[start:stop].argmin()] = anchor
                # Certain rules are tried first, so the others may overlap any block of their class.
                wanted = slice(label if certain else label - 1, label + 1)
                by_label[wanted] = 1
                conditions = editor.improved(
                    conditions, Stakes(labels, by_label, earnings, offsets), prices, 0.0
                )
                by_label[wanted] = _FORBIDDEN
                covered, room = editor.matches(conditions), min(room + 1, 2 * most)
            support, covered = int(weights[covered].sum()), covered[labels[covered] == label]
            covering[covered] += 1
            earnings[covered] = weights[covered]
            rule = CountedRule(conditions, "certain" if certain else "likely", label // 2, {}, support)
            rules.append((rule, covered.astype(np.int32)))
        if len(rules) == room:
            break

    needed = []
    for rule, covered in sorted(rules, key=lambda pair: pair[0].support):
        if covering[covered].min() > 1:
            covering[covered] -= 1
        else:
            needed.append(rule)
    return needed[::-1]
