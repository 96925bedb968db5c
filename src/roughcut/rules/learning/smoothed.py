"""A short list of rules for new rows. The first that a row meets gives its probabilities.

Everything is measured in bits of log loss, and a condition costs the bits that it takes to name it among all
that could have been chosen. Unless some tree saves more than that, the table is noise and gets no rule.
Otherwise the list starts as the leaves of a pruned tree. Then each rule, from the last to the first, is
edited to lower the loss given all the others, and dropped if it does not pay.
"""

import numpy as np

from roughcut.rules.learning.editing import Editor, Stakes
from roughcut.rules.learning.surprise import ClassEntries, losses_as_leaves, move, pruned
from roughcut.rules.learning.tree import CHOICE, COLUMN, LABEL, MATCHING, WEIGHT, Tree, TreeLimits, drafts
from roughcut.rules.matching import Matcher
from roughcut.rules.slots import BlockCounts, Slots

MOST_WORK = 50_000_000  # After that, rules are still judged but no longer edited.
NO_CONDITION = np.empty(0, np.int64)

EVIDENCE = 3.0  # The bits that the best tree must save, after paying in full, for there to be any rule.

# Once a table is known not to be noise, an exception in it is real more often the less noise it has. So
# prices are scaled by the share of the loss that the best tree leaves, from the first of these to the second.
# These constants were set on the development half of the quality benchmarks.
IF_CLEAN, IF_NOISY = 0.2, 1.1
FURTHER = 0.4  # What a rule pays for each condition but its dearest: other rules share them.
VALUE = 1.0  # Bits for each further value that a set names.
ALONE = 0.1  # What a row that an earlier rule takes counts for, so that a rule also holds when read alone.
PASSES = 4


def smoothed_rules(
    slots: Slots, counts: BlockCounts, rows: np.ndarray, priors: np.ndarray, most: int
) -> list[np.ndarray]:
    """The conditions of about `most` rules at most, in order. `rows` are the entries' weights."""
    limits = TreeLimits(
        len(rows) + 1, float(2 * rows.sum() / most), tolerated=1.0, caution=1.0, naming=slots.naming
    )
    tree = Tree.grow(slots, counts.codes, counts.classes, rows, limits)
    entries = ClassEntries(counts.classes[tree.order].astype(np.int64), rows[tree.order], priors)
    losses, split_on = losses_as_leaves(tree, entries), tree.nodes[:, COLUMN]
    prices = np.maximum(slots.prices[split_on], slots.naming + tree.sums[:, CHOICE])
    leaves, saved = pruned(tree, losses, prices)
    if saved <= EVIDENCE:
        return []
    noise = losses[leaves].sum() / losses[0]
    scaling = IF_CLEAN + (IF_NOISY - IF_CLEAN) * noise
    slots = slots._replace(prices=scaling * slots.prices)
    # Editing will improve on the tree's splits, so they are scaled down once more.
    leaves, _ = pruned(tree, losses, noise * scaling * prices)
    # The leaf with most of the commonest class is left to "otherwise". Of the others the purest go first,
    # since later rules may then leave out whatever earlier ones have taken.
    matching, labels = tree.sums[:, MATCHING], tree.nodes[:, LABEL]
    leaves.remove(max(leaves, key=lambda leaf: (labels[leaf] == priors.argmax(), matching[leaf])))
    leaves.sort(key=lambda leaf: -(matching[leaf] + 1) / (tree.sums[leaf, WEIGHT] + 2))
    rules, editor = drafts(tree, slots, leaves), Editor(slots, tree.cells)
    columns = list((tree.cells - slots.starts.astype(np.int32)).T)
    for _ in range(PASSES):
        first = Matcher(slots, [*rules, NO_CONDITION]).first(columns, len(rows))
        before, rules = rules, _polished(rules, first, slots, editor, entries)
        settled = len(before) == len(rules) and all(map(np.array_equal, before, rules))
        if settled or editor.work >= MOST_WORK:
            break
    return rules


def _polished(
    rules: list[np.ndarray], first: np.ndarray, slots: Slots, editor: Editor, entries: ClassEntries
) -> list[np.ndarray]:
    """One pass over the list, from its end. `first` is the rule that decides each entry so far."""
    classes, rows, priors = entries
    by_rule = np.split(np.argsort(first, kind="stable"), np.bincount(first, None, len(rules) + 1).cumsum())
    mixes = np.zeros((len(rules) + 1, len(priors) + 1))
    move(entries, np.arange(len(rows)), first, mixes, 1.0)
    # The first rule that each entry meets after the one that is being edited, and that one where it is met.
    later, current = np.full(len(rows), len(rules)), np.empty_like(first)
    # Two sets of stakes, in which entries that an earlier rule takes count for a little, and for nothing.
    weights = np.outer([ALONE, 0], rows)
    offsets = weights * np.log2(priors[classes])

    def offer(which: np.ndarray) -> None:
        """These entries meet no earlier rule, so they are worth what a rule saves over the later ones."""
        owners, codes = later[which], classes[which]
        shares = (mixes[owners, codes] + priors[codes]) / (mixes[owners, -1] + 1)
        weights[:, which], offsets[:, which] = rows[which], rows[which] * np.log2(shares)

    def shift(which: np.ndarray, source: np.ndarray, destination: np.ndarray) -> float:
        return move(entries, which, source, mixes, -1.0) + move(entries, which, destination, mixes, 1.0)

    offer(by_rule[len(rules)])
    kept = []
    for place in reversed(range(len(rules))):
        if not len(by_rule[place]):
            continue
        by_class = np.log2((mixes[place, :-1] + priors).clip(1e-300) / (mixes[place, -1] + 1))
        saved_before = shift(by_rule[place], first, later)
        offer(by_rule[place])
        for attempt in range(2):
            conditions = rules[place]
            if editor.work < MOST_WORK:
                stakes = Stakes(classes, by_class, weights[attempt], offsets[attempt])
                conditions = editor.improved(conditions, stakes, slots.prices, VALUE)
            met = editor.matches(conditions)
            taken = met[first[met] >= place]
            current[taken] = place
            saved = -shift(taken, later, current)
            # Very many rows that earlier rules take can outweigh a pocket. If so, try again without them.
            if attempt or saved > saved_before - slots.prices.max():
                break
            shift(taken, current, later)
        if saved > _price(slots, conditions):
            kept.append(conditions)
            later[met] = place
            offer(taken)
        else:
            shift(taken, current, later)
    return kept[::-1]


def _price(slots: Slots, conditions: np.ndarray) -> float:
    named = np.bincount(slots.columns[conditions])
    columns, named = named.nonzero()[0], named[named > 0]
    # A set is named by its values, or by those that it lacks.
    values = np.where(slots.ordered[columns], 1, np.minimum(named, slots.sizes[columns] - 1 - named))
    prices = slots.prices[columns]
    return prices.max() + FURTHER * (prices.sum() - prices.max()) + VALUE * np.maximum(values - 1, 0).sum()
