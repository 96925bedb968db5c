"""A binary tree over counted blocks. Its leaves are first drafts of rules, and its order is their index."""

import heapq
from dataclasses import dataclass

import numpy as np

from roughcut.engine.scoring import X_LOG_X
from roughcut.parallel import inlined, kernel, unsigned
from roughcut.rules.slots import Slots

START, STOP, PARENT, COLUMN, LABEL = range(5)  # COLUMN is the one that a node splits on, or -1.
WEIGHT, RIGHT = range(2)  # RIGHT is the weight of the node's commonest label.

_GROUPS = 32  # More labels than this share counters within a node, which keeps its histogram small.


@dataclass(frozen=True)
class Tree:
    cells: np.ndarray  # The entries' slots, moved so that each node is a range of them.
    order: np.ndarray  # Where each entry was before.
    nodes: np.ndarray  # Parents come before their children.
    sums: np.ndarray

    @classmethod
    def grow(
        cls,
        slots: Slots,
        codes: np.ndarray,
        labels: np.ndarray,
        weights: np.ndarray,
        *,
        most_leaves: int,
        least_weight: float = 0.0,
        tolerated: float = 0.0,
        caution: float = 0.0,
    ) -> "Tree":
        """Split nodes that have more than `least_weight`, and more than `tolerated` outside their label.

        A node is also left whole if it cannot hold one of the `most_leaves` heaviest leaves of one label.
        `caution` is the number of bits that a split pays for each bit of choice that it had.
        """
        cells, order = codes + slots.starts.astype(np.int32), np.arange(len(codes))
        nodes, sums = np.empty((2 * len(codes), 5), np.int64), np.empty((2 * len(codes), 2))
        entries = cells, order, labels.astype(np.int64), weights.astype(np.float64)
        limits = most_leaves, float(least_weight), float(tolerated), float(caution)
        count = _grow(*entries, slots.starts, slots.sizes, slots.ordered, *limits, X_LOG_X, nodes, sums)
        return cls(cells, order, nodes[:count].copy(), sums[:count].copy())

    def draft(self, slots: Slots, node: int) -> np.ndarray:
        """The narrowest conditions, on the columns that lead to a node, that all its entries meet."""
        out = np.empty(len(slots.columns), np.int64)
        count = _draft(self.cells, self.nodes, node, slots.starts, slots.sizes, slots.ordered, out)
        return np.sort(out[:count])


@kernel
def _draft(
    cells: np.ndarray,
    nodes: np.ndarray,
    node: int,
    starts: np.ndarray,
    sizes: np.ndarray,
    ordered: np.ndarray,
    out: np.ndarray,
) -> int:
    asked, seen = np.zeros(len(sizes), np.bool_), np.zeros(len(out), np.bool_)
    above = nodes[node, PARENT]
    while above >= 0:
        asked[nodes[above, COLUMN]] = True
        above = nodes[above, PARENT]
    count = 0
    for column in range(len(sizes)):
        if not asked[column]:
            continue
        missing = starts[column] + sizes[column] - 1
        lowest, highest = missing, -1
        for entry in range(nodes[node, START], nodes[node, STOP]):
            slot = cells[entry, column]
            if ordered[column] and slot != missing:
                lowest, highest = min(lowest, slot), max(highest, slot)
            elif not seen[slot]:
                seen[slot], out[count] = True, slot
                count += 1
        for slot in range(lowest, highest + 1):
            out[count] = slot
            count += 1
    return count


@inlined
def _x_log_x(x: float, table: np.ndarray) -> float:
    whole = np.int64(x)
    if whole == x and 0 <= whole < len(table):
        return table[unsigned(whole)]
    return x * np.log2(x) if x > 0 else 0.0


@kernel
def _sort(values: np.ndarray, count: int, keys: np.ndarray) -> None:
    """Shell's sort of both by (key, value). Most lists have a handful of values, and it allocates nothing."""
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


@inlined
def _rank(
    values: np.ndarray, count: int, counts: np.ndarray, groups: int, way: int, missing: int, keys: np.ndarray
) -> None:
    """Ways 0 and 1 are by code, with missing last or first; 2 is by the share of group 0; 3 by leader."""
    for place in range(count):
        slot = values[place]
        if way < 2:
            keys[place] = -1 if way and slot == missing else slot
            continue
        total, leader = 0.0, 0
        for group in range(groups):
            total += counts[slot, group]
            if counts[slot, group] > counts[slot, leader]:
                leader = group
        keys[place] = -counts[slot, 0] / total + (2 * leader if way == 3 else 0)
    _sort(values, count, keys)


@inlined
def _best_cut(
    values: np.ndarray, count: int, counts: np.ndarray, groups: int, sides: np.ndarray, table: np.ndarray
) -> tuple[float, int]:
    """The least entropy of a cut in these values, and how many lie before it. `sides[1]` has the totals."""
    total = before = 0.0
    for group in range(groups):
        sides[0, group] = 0.0
        total += sides[1, group]
    best, cut = np.inf, 0
    for place in range(count - 1):
        loss = 0.0
        for group in range(groups):
            sides[0, group] += counts[values[place], group]
            before += counts[values[place], group]
            loss -= _x_log_x(sides[0, group], table) + _x_log_x(sides[1, group] - sides[0, group], table)
        loss += _x_log_x(before, table) + _x_log_x(total - before, table)
        loss += 1e-9 * abs(2 * before - total)  # Where nothing is gained, even halves keep the tree shallow.
        if loss < best:
            best, cut = loss, place + 1
    return best, cut


@kernel
def _grow(
    cells: np.ndarray,
    order: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    starts: np.ndarray,
    sizes: np.ndarray,
    ordered: np.ndarray,
    most_leaves: int,
    least_weight: float,
    tolerated: float,
    caution: float,
    table: np.ndarray,
    nodes: np.ndarray,
    sums: np.ndarray,
) -> int:
    width, slot_count, label_count = len(sizes), starts[-1] + sizes[-1], 0
    for label in labels:
        label_count = max(label_count, label + 1)
    by_label, present = np.zeros(label_count), np.zeros(label_count, np.int64)
    group_of, sides = np.zeros(label_count, np.int64), np.zeros((2, _GROUPS))
    counts, keys = np.zeros((slot_count, min(label_count, _GROUPS))), np.zeros(max(slot_count, label_count))
    values, found = np.zeros(slot_count, np.int64), np.zeros(width, np.int64)
    met_in, left_in = np.zeros(slot_count, np.int64), np.zeros(slot_count, np.int64)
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
        sums[node, WEIGHT], sums[node, RIGHT] = total, right
        for rank in range(kinds):
            group_of[present[rank]] = rank % _GROUPS
            earlier = sides[1, rank % _GROUPS] if rank >= _GROUPS else 0.0
            sides[1, rank % _GROUPS] = earlier - by_label[present[rank]]
            by_label[present[rank]] = 0
        if kinds == 1:
            heapq.heappush(heaviest, total)
            if len(heaviest) > most_leaves:
                heapq.heappop(heaviest)
        if kinds == 1 or right <= heaviest[0] or total <= least_weight or total - right <= tolerated:
            continue

        for column in range(width):
            found[column] = 0
        for entry in range(start, stop):
            own, weight = unsigned(group_of[labels[entry]]), weights[entry]
            for column in range(width):
                slot = unsigned(cells[entry, column])
                if met_in[slot] != node + 1:
                    met_in[slot] = node + 1
                    values[starts[column] + found[column]] = slot
                    found[column] += 1
                    for group in range(groups):
                        counts[slot, group] = 0.0
                counts[slot, own] += weight
        best, chosen = np.inf, -1
        for column in range(width):
            count, missing = found[column], starts[column] + sizes[column] - 1
            if count < 2:
                continue
            own_values = values[starts[column] :]
            if ordered[column]:
                first, ways, choice = 0, 1 + (met_in[missing] == node + 1), np.log2(count - 1.0)
            else:
                first, ways, choice = 2, 1 + (groups > 2 and count > 2), count - 2.0
            for way in range(first, first + ways):
                _rank(own_values, count, counts, groups, way, missing, keys)
                loss, cut = _best_cut(own_values, count, counts, groups, sides, table)
                if loss + caution * choice < best:
                    best, chosen, mark = loss + caution * choice, column, mark + 1
                    for place in range(cut):
                        left_in[own_values[place]] = mark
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
