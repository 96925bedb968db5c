"""A short list of rules for new rows: the first that a row meets decides, and else the commonest class.

The list starts as the leaves of a pruned tree. Then each rule, from the last to the first, is edited to get
the most rows right given all the others, at a price for each condition; one that does not pay is dropped.
"""

import numpy as np

from roughcut.rules.learning.editing import RIGHT, WRONG, Editor
from roughcut.rules.learning.tree import COLUMN, LABEL, MATCHING, PARENT, WEIGHT, Limits, Tree, draft
from roughcut.rules.matching import Matcher
from roughcut.rules.slots import BlockCounts, Slots

MOST_WORK = 600_000_000  # Cells looked at. After that, the list stays as it is.
NO_CONDITION = np.empty(0, np.int64)

# Prices are in rows that must be put right. They were set on the quality benchmark's development tables.
LEAF_PRICE, RULE_PRICE, CONDITION_PRICE, VALUE_PRICE = 1.0, 2.0, 0.25, 0.25
CAUTION = 1.0
DOUBT = 3.0  # A rule that also spoils rows must gain this many times their chance variation besides.
ALONE = 0.1  # What every row that meets a rule counts for, so that the rule also holds when read by itself.
PASSES = 4

Listed = list[tuple[np.ndarray, int]]


def smoothed_rules(
    slots: Slots, counts: BlockCounts, weights: np.ndarray, commonest: int, most: int
) -> list[np.ndarray]:
    """The conditions of about `most` rules at most, in order. `weights` are the entries', in rows."""
    limits = Limits(len(weights) + 1, float(2 * weights.sum() / most), LEAF_PRICE, CAUTION)
    tree = Tree.grow(slots, counts.codes, counts.classes, weights, limits)
    leaves = _pruned(tree)
    if leaves == [0]:
        return []
    # The purest go first: later rules may then leave out whatever earlier ones have taken.
    leaves.sort(key=lambda leaf: -(tree.sums[leaf, MATCHING] + 1) / (tree.sums[leaf, WEIGHT] + 2))
    rules = [(draft(tree, slots, leaf), int(tree.nodes[leaf, LABEL])) for leaf in leaves]
    columns = list((tree.cells - slots.starts.astype(np.int32)).T)
    editor, classes, weights = Editor(slots, tree.cells), counts.classes[tree.order], weights[tree.order]
    for _ in range(PASSES):
        if editor.work < MOST_WORK:
            matcher = Matcher(slots, [*(conditions for conditions, _ in rules), NO_CONDITION])
            first = matcher.first(columns, len(classes))
            rules = _polished(rules, editor, first, classes, weights, commonest)
    return [conditions for conditions, _ in rules]


def _pruned(tree: Tree) -> list[int]:
    """The leaves of the subtree with the fewest errors, if each leaf counts as `LEAF_PRICE` more."""
    parents, inner = tree.nodes[:, PARENT].tolist(), (tree.nodes[:, COLUMN] >= 0).tolist()
    as_leaf = (tree.sums[:, WEIGHT] - tree.sums[:, MATCHING] + LEAF_PRICE).tolist()
    below = [0.0] * len(parents)
    for node in reversed(range(len(parents))):
        inner[node] = inner[node] and below[node] < as_leaf[node]
        if node:
            below[parents[node]] += below[node] if inner[node] else as_leaf[node]
    leaves = []
    for node, parent in enumerate(parents):
        if node and not inner[parent]:
            inner[node] = False
        elif not inner[node]:
            leaves.append(node)
    return leaves


def _polished(
    rules: Listed, editor: Editor, first: np.ndarray, classes: np.ndarray, weights: np.ndarray, commonest: int
) -> Listed:
    """One pass over the list, from its end. `first` is the rule that decides each entry so far."""
    by_rule = np.split(np.argsort(first, kind="stable"), np.bincount(first, None, len(rules) + 1).cumsum())
    # Whether an entry would get its class from the rules after the one that is being edited.
    right_later = classes == commonest
    stakes = np.outer(weights, [-ALONE, ALONE])

    def reprice(entries: np.ndarray) -> None:
        """For entries that no earlier rule takes, by what the later ones would make of them."""
        stakes[entries, WRONG] = weights[entries] * (-ALONE - right_later[entries])
        stakes[entries, RIGHT] = weights[entries] * (ALONE + ~right_later[entries])

    reprice(by_rule[len(rules)])
    kept: Listed = []
    for place in reversed(range(len(rules))):
        if editor.work >= MOST_WORK:
            return rules[: place + 1] + kept[::-1]
        reprice(by_rule[place])
        conditions, answer = rules[place]
        conditions = editor.improved(conditions, answer, classes, stakes, CONDITION_PRICE, VALUE_PRICE)
        met = editor.matches(conditions)
        taken = met[first[met] >= place]
        change = (classes[taken] == answer).astype(np.int64) - right_later[taken]
        mended, spoilt = weights[taken[change > 0]].sum(), weights[taken[change < 0]].sum()
        if mended - spoilt > RULE_PRICE + DOUBT * spoilt**0.5:
            kept.append((conditions, answer))
            right_later[met] = classes[met] == answer
            reprice(taken)
    return kept[::-1]
