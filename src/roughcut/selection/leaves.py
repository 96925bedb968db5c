"""What a fern's sums say. Its nodes are numbered as in a heap: 1 is the root, and n has 2n and 2n + 1."""

import numpy as np

from roughcut.parallel import kernel, run, spans, task_count

SHRINKAGE = 4.0  # In rows.


def estimates_of(sums: np.ndarray, unit: float, leave_one_out: bool) -> np.ndarray:
    """From sums by fern, leaf and output to shares, as `tally_kernels.opine` takes them.

    A node's shares are its own, shrunk toward its parent's. Leaving a row out of them is linear in the row's
    outcome, so one number more than the shares describes that for every row of a leaf. `unit` is one row.
    """
    estimates = np.empty((*sums.shape[:2], sums.shape[2] + 1), np.float32)
    pieces = spans(len(sums), task_count(sums.size))
    left_out = unit if leave_one_out else 0.0
    run(_estimate, [(sums[a:b], left_out, SHRINKAGE * unit, estimates[a:b]) for a, b in pieces])
    return estimates


@kernel
def _node_sums(sums: np.ndarray, nodes: np.ndarray) -> None:
    """Fill in `nodes[node]`: each output's sum, and then their total. Of an empty node, only the total."""
    leaves, outputs = sums.shape
    for leaf in range(leaves):
        total = 0
        for output in range(outputs):
            total += sums[leaf, output]
        nodes[leaves + leaf, outputs] = total
        for output in range(outputs if total else 0):
            nodes[leaves + leaf, output] = sums[leaf, output]
    for node in range(leaves - 1, 0, -1):
        left, right = nodes[2 * node, outputs] > 0, nodes[2 * node + 1, outputs] > 0
        nodes[node, outputs] = 0
        for output in range(outputs + 1 if left or right else 0):
            nodes[node, output] = nodes[2 * node, output] * left + nodes[2 * node + 1, output] * right


@kernel
def _estimate(sums: np.ndarray, left_out: float, shrinkage: float, estimates: np.ndarray) -> None:
    """Fill in `estimates[fern, leaf]`. If rows are left out of their own leaves, no empty leaf is read."""
    ferns, leaves, outputs = sums.shape
    nodes, totals = np.zeros((2 * leaves, outputs + 1)), np.zeros(2 * leaves)
    for fern in range(ferns):
        _node_sums(sums[fern], nodes)
        for node in range(1, 2 * leaves):  # Estimates take the place of sums, from the root down.
            total = totals[node] = nodes[node, outputs]
            if left_out and not total:
                continue
            if not total or (node > 1 and total == totals[node >> 1]):  # The question told nothing apart.
                for output in range(outputs + 1):
                    nodes[node, output] = nodes[node >> 1, output]
            else:
                nodes[node, outputs] = left_out
                scale = 1 / max(total - left_out + (shrinkage if node > 1 else 0.0), 1e-4 * shrinkage)
                for output in range(outputs + 1):
                    nodes[node, output] = (nodes[node, output] + shrinkage * nodes[node >> 1, output]) * scale
            for output in range(outputs + 1 if node >= leaves else 0):
                estimates[fern, node - leaves, output] = nodes[node, output]


def cells_of(sums: np.ndarray, most: int, least_mixing: float) -> np.ndarray:
    """One fern's leaves joined into at most `most` cells, which are smallest where the outputs mix most."""
    mixing = _mixing(sums)
    mixed = mixing[mixing > least_mixing]
    threshold = (
        np.partition(mixed, -most)[-most] if most <= len(mixed) and most < len(mixing) else least_mixing
    )
    return _cells(mixing > threshold)


@kernel
def _mixing(sums: np.ndarray) -> np.ndarray:
    """The Gini loss of each node that its question splits, else 0."""
    leaves, outputs = sums.shape
    nodes, mixing = np.zeros((2 * leaves, outputs + 1)), np.zeros(leaves)
    _node_sums(sums, nodes)
    for node in range(1, leaves):
        if nodes[2 * node, outputs] and nodes[2 * node + 1, outputs]:
            total = nodes[node, outputs]
            for output in range(outputs):
                mixing[node] += nodes[node, output] * (total - nodes[node, output]) / total
    return mixing


@kernel
def _cells(splits: np.ndarray) -> np.ndarray:
    """Each leaf's cell, if only the nodes marked in `splits` are split."""
    cells, count = np.zeros(2 * len(splits), np.int64), 1
    for node in range(1, len(splits)):
        cells[2 * node] = cells[node]
        cells[2 * node + 1] = count if splits[node] else cells[node]
        count += splits[node]
    return cells[len(splits) :]
