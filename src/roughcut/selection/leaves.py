"""What a fern's counts say. Its nodes are numbered as in a heap: 1 is the root, and n has 2n and 2n + 1."""

import numpy as np

from roughcut.parallel import kernel, run, spans, task_count


def estimates_of(counts: np.ndarray, unit: float, shrinkage: float) -> np.ndarray:
    """Leave-one-out class shares by fern and leaf, as `Tally.losses` takes them.

    A node's estimate is its counts without the row, shrunk toward its parent's estimate. That is linear in
    the row's class, so one number more than the shares describes it for every row of the leaf.
    """
    estimates = np.empty((*counts.shape[:2], counts.shape[2] + 1), np.float32)
    pieces = spans(len(counts), task_count(counts.size))
    run(_estimate, [(counts[a:b], unit, shrinkage * unit, estimates[a:b]) for a, b in pieces])
    return estimates


@kernel
def _node_counts(counts: np.ndarray, nodes: np.ndarray) -> None:
    """Fill in the classes' weights and then their total. Of an empty node, only the total is written."""
    leaves, class_count = counts.shape
    for leaf in range(leaves):
        total = 0
        for kind in range(class_count):
            total += counts[leaf, kind]
        nodes[leaves + leaf, class_count] = total
        for kind in range(class_count if total else 0):
            nodes[leaves + leaf, kind] = counts[leaf, kind]
    for node in range(leaves - 1, 0, -1):
        left, right = nodes[2 * node, class_count] > 0, nodes[2 * node + 1, class_count] > 0
        nodes[node, class_count] = 0
        for kind in range(class_count + 1 if left or right else 0):
            nodes[node, kind] = nodes[2 * node, kind] * left + nodes[2 * node + 1, kind] * right


@kernel
def _estimate(counts: np.ndarray, unit: float, prior: float, estimates: np.ndarray) -> None:
    ferns, leaves, class_count = counts.shape
    nodes, totals = np.zeros((2 * leaves, class_count + 1)), np.zeros(2 * leaves)
    for fern in range(ferns):
        _node_counts(counts[fern], nodes)
        for node in range(1, 2 * leaves):  # Estimates take the place of counts, from the root down.
            total = totals[node] = nodes[node, class_count]
            if not total:
                continue
            if node > 1 and total == totals[node >> 1]:  # The question told nothing apart.
                for kind in range(class_count + 1):
                    nodes[node, kind] = nodes[node >> 1, kind]
            else:
                nodes[node, class_count] = unit
                scale = 1 / max(total - unit + (prior if node > 1 else 0.0), 1e-3 * unit)
                for kind in range(class_count + 1):
                    nodes[node, kind] = (nodes[node, kind] + prior * nodes[node >> 1, kind]) * scale
            for kind in range(class_count + 1 if node >= leaves else 0):
                estimates[fern, node - leaves, kind] = nodes[node, kind]


def cells_of(counts: np.ndarray, most: int, least_weight: float) -> np.ndarray:
    """One fern's leaves joined into at most `most` cells, which are smallest where the classes mix most."""
    mixing = _mixing(counts)
    heavy = mixing[mixing > least_weight]
    threshold = (
        np.partition(heavy, -most)[-most] if most <= len(heavy) and most < len(mixing) else least_weight
    )
    return _cells(mixing > threshold)


@kernel
def _mixing(counts: np.ndarray) -> np.ndarray:
    """The Gini loss of each node that its question splits, else 0."""
    leaves, class_count = counts.shape
    nodes, mixing = np.zeros((2 * leaves, class_count + 1)), np.zeros(leaves)
    _node_counts(counts, nodes)
    for node in range(1, leaves):
        if nodes[2 * node, class_count] and nodes[2 * node + 1, class_count]:
            total = nodes[node, class_count]
            for kind in range(class_count):
                mixing[node] += nodes[node, kind] * (total - nodes[node, kind]) / total
    return mixing


@kernel
def _cells(splits: np.ndarray) -> np.ndarray:
    cells, count = np.zeros(2 * len(splits), np.int64), 1
    for node in range(1, len(splits)):
        cells[2 * node] = cells[node]
        cells[2 * node + 1] = count if splits[node] else cells[node]
        count += splits[node]
    return cells[len(splits) :]
