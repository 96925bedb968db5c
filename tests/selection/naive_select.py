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


def estimate_without(row, leaves, classes, depth, class_count, shrinkage):
    """A row's class shares from the other rows: down its path, each node shrunk toward its parent."""

    def others(level):
        same = leaves >> depth - level == leaves[row] >> depth - level
        same[row] = False
        return np.bincount(classes[same], minlength=class_count)

    shares = others(0) / others(0).sum()
    for level in range(1, depth + 1):
        if others(level).sum() < others(level - 1).sum():
            shares = (others(level) + shrinkage * shares) / (others(level).sum() + shrinkage)
    return shares


def brier_losses(ferns, classes, depth, factors, shrinkage):
    """By power and class, for each fern's leaf of each row."""
    losses = np.zeros((3, len(factors)))
    for row, own in enumerate(classes):
        mean = np.mean(
            [estimate_without(row, fern, classes, depth, len(factors), shrinkage) for fern in ferns], 0
        )
        for place, power in enumerate((1, 2, 4)):
            shares = (mean * factors) ** power / ((mean * factors) ** power).sum()
            losses[place, own] += ((shares - np.eye(len(factors))[own]) ** 2).sum()
    return losses


def similarity(rows, classes):
    blocks, pairs = Counter(rows), Counter(zip(rows, classes, strict=True))
    return sum(count**2 / blocks[row] for (row, _), count in pairs.items()) / len(rows)
