"""A binary tree over counted blocks. Its leaves are first drafts of rules, and its order is their index."""

import heapq
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from roughcut.entropy import X_LOG_X, x_log_x
from roughcut.parallel import kernel, spans, subkernel, unsigned
from roughcut.rules.slots import Slots

# A node holds the entries from START to STOP. It splits on COLUMN (-1 in a leaf); LABEL is its commonest.
START, STOP, PARENT, COLUMN, LABEL = range(5)
# The weight of a node's entries, that of those with its label, and the bits of choice that its split had.
WEIGHT, MATCHING, CHOICE = range(3)

# The orders in which a column's values are put before a cut is sought among them.
_MISSING_LAST, _MISSING_FIRST, _BY_SHARE, _BY_LEADER = range(4)
_LEFT, _WHOLE = range(2)

_MARKS_A_BATCH = 1 << 20
_GROUPS = 32  # More labels than this share counters within a node, which keeps its histogram small.


class TreeLimits(NamedTuple):
    """When a node is left whole, and what a split pays."""

    most_leaves: int  # It cannot hold one of the so many heaviest leaves of one label.
    least_weight: float = 0.0  # It weighs no more than this.
    tolerated: float = 0.0  # No more than this weight lies outside its label.
    caution: float = 0.0  # The bits that a split pays for each bit of choice that it had.
    naming: float = 0.0  # The bits that a column pays further down, unless it saves as many at the root.


class Tree(NamedTuple):
    cells: np.ndarray  # [entry, column] Slots. The entries are sorted so that each node is a range of them.
    order: np.ndarray  # [entry] Its position before that sorting.
    nodes: np.ndarray  # [node, START … LABEL] Parents come before their children.
    sums: np.ndarray  # [node, WEIGHT … CHOICE]

    @classmethod
    def grow(
        cls, slots: Slots, codes: np.ndarray, labels: np.ndarray, weights: np.ndarray, limits: TreeLimits
    ) -> "Tree":
        """Each split is the one that leaves the least entropy. `codes` is entries × columns."""
        nodes, sums = np.empty((2 * len(codes), 5), np.int64), np.zeros((2 * len(codes), 3))
        tree = cls(codes + slots.starts.astype(np.int32), np.arange(len(codes)), nodes, sums)
        labels, weights = labels.astype(np.int64), weights.astype(np.float64)
        count = _grow(tree, labels, int(labels.max()) + 1, weights, slots, limits, X_LOG_X)
        return tree._replace(nodes=nodes[:count].copy(), sums=sums[:count].copy())


def drafts(tree: Tree, slots: Slots, nodes: Sequence[int] | np.ndarray) -> list[np.ndarray]:
    """For each node, the narrowest conditions, on the columns that lead to it, that all its entries meet."""
    found, width = [], len(slots.columns)
    for a, b in spans(len(nodes), len(nodes) * width // _MARKS_A_BATCH):
        allowed = np.zeros((b - a, width), bool)
        _mark_drafts(tree, slots, np.array(nodes[a:b], np.int64), allowed)
        found += [marks.nonzero()[0] for marks in allowed]
    return found


@kernel
def _mark_drafts(tree: Tree, slots: Slots, chosen: np.ndarray, allowed: np.ndarray) -> None:
    """Set `allowed[place, slot]` for the conditions of the node `chosen[place]`."""
    cells, nodes = tree.cells, tree.nodes
    for place in range(len(chosen)):
        node = chosen[place]
        above = nodes[node, PARENT]
        while above >= 0:
            column, above = nodes[above, COLUMN], nodes[above, PARENT]
            if allowed[place, cells[nodes[node, START], column]]:  # A split further down had this column.
                continue
            missing = slots.starts[column] + slots.sizes[column] - 1
            lowest, highest = missing, -1
            for entry in range(nodes[node, START], nodes[node, STOP]):
                slot = cells[entry, column]
                allowed[place, slot] = True
                if slots.ordered[column] and slot != missing:
                    lowest, highest = min(lowest, slot), max(highest, slot)
            for slot in range(lowest, highest):
                allowed[place, slot] = True


@subkernel
def _sort(values: np.ndarray, count: int, keys: np.ndarray) -> None:
    """Shell's sort of the first `count` by (key, value). Unlike NumPy's, it allocates nothing."""
    gap = 1
    while gap < count // 3:
        gap = 9 * gap // 4 + 1 | 1
    while gap:
        for first in range(gap, count):
            key, value, place = keys[first], values[first], first
            while place >= gap and (keys[place - gap], values[place - gap]) > (key, value):
                keys[place], values[place] = keys[place - gap], values[place - gap]
                place -= gap
            keys[place], values[place] = key, value
        gap = 4 * gap // 9 | (gap > 1)


@subkernel
def _rank(
    values: np.ndarray, count: int, counts: np.ndarray, groups: int, way: int, missing: int, keys: np.ndarray
) -> None:
    """Sort the first `count` slots of `values` in this way. `counts` is slots × groups; `keys` is scratch.

    _BY_SHARE goes by the share of the commonest label, and _BY_LEADER first by each slot's commonest.
    """
    for place in range(count):
        slot = values[place]
        if way < _BY_SHARE:
            keys[place] = -1 if way == _MISSING_FIRST and slot == missing else slot
            continue
        total, leader = 0.0, 0
        for group in range(groups):
            total += counts[slot, group]
            if counts[slot, group] > counts[slot, leader]:
                leader = group
        keys[place] = -counts[slot, 0] / total + (2 * leader if way == _BY_LEADER else 0)
    _sort(values, count, keys)


@subkernel
def _best_cut(
    values: np.ndarray, count: int, counts: np.ndarray, groups: int, sides: np.ndarray, table: np.ndarray
) -> tuple[float, int]:
    """The least entropy that a cut in these sorted slots leaves, and how many lie before it.

    `sides[_WHOLE, group]` is the node's weight, and `sides[_LEFT]` is scratch.
    """
    total = before = 0.0
    for group in range(groups):
        sides[_LEFT, group] = 0.0
        total += sides[_WHOLE, group]
    best, cut = np.inf, 0
    for place in range(count - 1):
        loss = 0.0
        for group in range(groups):
            sides[_LEFT, group] += counts[values[place], group]
            before += counts[values[place], group]
            left = sides[_LEFT, group]
            loss -= x_log_x(left, table) + x_log_x(sides[_WHOLE, group] - left, table)
        loss += x_log_x(before, table) + x_log_x(total - before, table)
        loss += 1e-9 * abs(2 * before - total)  # Where nothing is gained, even halves keep the tree shallow.
        if loss < best:
            best, cut = loss, place + 1
    return best, cut


@kernel
def _grow(
    tree: Tree,
    labels: np.ndarray,
    label_count: int,
    weights: np.ndarray,
    slots: Slots,
    limits: TreeLimits,
    table: np.ndarray,
) -> int:
    """Fill in the tree, and return its number of nodes. `labels` and `weights` move with the entries.

    Within a node the labels are ranked by weight, and a label's *group* is its rank modulo `_GROUPS`.
    """
    cells, order, nodes, sums = tree
    sizes, ordered, starts = slots.sizes, slots.ordered, slots.starts
    most_leaves, least_weight, tolerated, caution, naming = limits
    width, slot_count = len(sizes), len(slots.columns)
    by_label, present = np.zeros(label_count), np.zeros(label_count, np.int64)
    group_of, sides = np.zeros(label_count, np.int64), np.zeros((2, _GROUPS))
    counts, keys = np.zeros((slot_count, min(label_count, _GROUPS))), np.zeros(max(slot_count, label_count))
    # From each column's start, `values` lists the `found[column]` slots that occur in the node.
    values, found = np.zeros(slot_count, np.int64), np.zeros(width, np.int64)
    # [slot] The last node that had it, and the last split that sent it left. Stamps need no clearing.
    met_in, left_in = np.zeros(slot_count, np.int64), np.zeros(slot_count, np.int64)
    surcharges = np.full(width, naming)
    nodes[0, START], nodes[0, STOP], nodes[0, PARENT] = 0, len(cells), -1
    waiting, heaviest, node_count, mark = [0], [0.0], 1, 0
    while waiting:
        node = waiting.pop()
        start, stop = nodes[node, START], nodes[node, STOP]
        kinds, total = 0, 0.0
        for entry in range(start, stop):
            if by_label[labels[entry]] == 0:
                present[kinds] = labels[entry]
                kinds += 1
            by_label[labels[entry]] -= weights[entry]  # Negative, so that the heaviest sorts first.
            total += weights[entry]
        for rank in range(kinds):
            keys[rank] = by_label[present[rank]]
        _sort(present, kinds, keys)
        right, groups = -by_label[present[0]], min(kinds, _GROUPS)
        nodes[node, COLUMN], nodes[node, LABEL] = -1, present[0]
        sums[node, WEIGHT], sums[node, MATCHING] = total, right
        for rank in range(kinds):
            group_of[present[rank]] = rank % _GROUPS
            earlier = sides[_WHOLE, rank % _GROUPS] if rank >= _GROUPS else 0.0
            sides[_WHOLE, rank % _GROUPS] = earlier - by_label[present[rank]]
            by_label[present[rank]] = 0
        if kinds == 1:
            heapq.heappush(heaviest, total)
            if len(heaviest) > most_leaves:
                heapq.heappop(heaviest)
        if kinds == 1 or right <= heaviest[0] or total <= least_weight or total - right <= tolerated:
            continue

        found[:] = 0
        for entry in range(start, stop):
            entry_group, weight = unsigned(group_of[labels[entry]]), weights[entry]
            for column in range(width):
                slot = unsigned(cells[entry, column])
                if met_in[slot] != node + 1:
                    met_in[slot] = node + 1
                    values[starts[column] + found[column]] = slot
                    found[column] += 1
                    for group in range(groups):
                        counts[slot, group] = 0.0
                counts[slot, entry_group] += weight
        best, chosen, unsplit = np.inf, -1, x_log_x(total, table)
        for group in range(groups):
            unsplit -= x_log_x(sides[_WHOLE, group], table)
        for column in range(width):
            count, missing = found[column], starts[column] + sizes[column] - 1
            if count < 2:
                continue
            column_values = values[starts[column] :]
            # `choice` is the bits that it takes to say which cut, or which set of values, was chosen.
            if ordered[column]:
                first, ways, choice = _MISSING_LAST, 1 + (met_in[missing] == node + 1), np.log2(count - 1.0)
            else:
                first, ways, choice = _BY_SHARE, 1 + (groups > 2 and count > 2), count - 2.0
            for way in range(first, first + ways):
                _rank(column_values, count, counts, groups, way, missing, keys)
                loss, cut = _best_cut(column_values, count, counts, groups, sides, table)
                loss += caution * choice + (surcharges[column] if node else 0.0)
                if not node and unsplit - loss > naming:
                    surcharges[column] = 0.0
                if loss < best:
                    best, chosen, mark = loss, column, mark + 1
                    sums[node, CHOICE] = choice
                    for place in range(cut):
                        left_in[column_values[place]] = mark
        if chosen < 0:
            continue

        middle = start
        for entry in range(start, stop):
            if left_in[cells[entry, chosen]] == mark:
                for column in range(width):
                    cells[entry, column], cells[middle, column] = cells[middle, column], cells[entry, column]
                order[entry], order[middle] = order[middle], order[entry]
                labels[entry], labels[middle] = labels[middle], labels[entry]
                weights[entry], weights[middle] = weights[middle], weights[entry]
                middle += 1
        nodes[node, COLUMN] = chosen
        for low, high in ((start, middle), (middle, stop)):
            nodes[node_count, START], nodes[node_count, STOP], nodes[node_count, PARENT] = low, high, node
            waiting.append(node_count)
            node_count += 1
    return node_count
