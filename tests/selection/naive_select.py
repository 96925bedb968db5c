"""Twins of the fast paths, written from the definitions, one row at a time."""

import math
from collections import Counter

import numpy as np
from scipy.stats import hypergeom


def deviance(table):
    """G of a table of rows by bin and class."""
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / max(table.sum(), 1)
    return 2 * sum(
        seen * math.log(seen / due) for seen, due in zip(table.flat, expected.flat, strict=True) if seen
    )


def mean_deviance(table):
    """The mean of G over all shuffles of the classes."""
    total, mean = table.sum(), 0.0
    for size in table.sum(axis=1):
        for members in table.sum(axis=0):
            overlaps = np.arange(1, min(size, members) + 1)
            if len(overlaps):
                chances = hypergeom.pmf(overlaps, total, size, members)
                mean += 2 * chances @ (overlaps * np.log(overlaps * total / (size * members)))
    return mean


def estimate_without(row, leaves, shares, depth, shrinkage):
    """A row's shares from the other rows: down its path, each node shrunk toward its parent."""

    def others(level):
        same = leaves >> depth - level == leaves[row] >> depth - level
        same[row] = False
        return shares[same]

    estimate = others(0).mean(axis=0)
    for level in range(1, depth + 1):
        if len(others(level)) < len(others(level - 1)):
            estimate = (others(level).sum(axis=0) + shrinkage * estimate) / (len(others(level)) + shrinkage)
    return estimate


def ridge(design, shares, rows):
    """The coefficients from some rows. The first feature is constant, and free."""
    penalty = np.diag([0.0] + [1.0] * (design.shape[1] - 1))
    return np.linalg.solve(design[rows].T @ design[rows] + penalty, design[rows].T @ shares[rows])


def similarity(rows, classes):
    blocks, pairs = Counter(rows), Counter(zip(rows, classes, strict=True))
    return sum(count**2 / blocks[row] for (row, _), count in pairs.items()) / len(rows)
