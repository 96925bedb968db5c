"""Whether a target of numbers is classes or a measurement."""

from typing import Literal

import numpy as np

from roughcut.engine import records as record
from roughcut.engine.blocks import Blocks
from roughcut.table.encoded_table import EncodedTable
from roughcut.table.measurement import Runs
from roughcut.table.target import FEW_CLASSES, looks_continuous

_MOST_CODES = 100
_MOST_COLUMNS = 1024
_RELATED, _ALIKE = 3.5, 0.35  # Standard errors; and a correlation.

Verdict = Literal["classes", "measurement", "unclear"]


def by_values(runs: Runs) -> Verdict:
    """From 21 to 100 whole numbers, each with enough rows to be a class, only the rows can tell."""
    count = len(runs.weights)
    if count <= FEW_CLASSES and np.array_equal(runs.lowest, runs.highest):
        return "classes"
    finite = runs.lowest[np.isfinite(runs.lowest)]
    rows, fractions = runs.weights.sum() / runs.unit, len(finite) < count or bool((finite % 1).any())
    if count > _MOST_CODES or (runs.lowest != runs.highest).any() or looks_continuous(count, rows, fractions):
        return "measurement"
    return "unclear"


def neighbours_are_alike(table: EncodedTable) -> bool:
    """Whether classes that are neighbours as numbers have like rows, as ages do and codes for letters do not.

    In each column that is related to the class, each class's mean code is a z-score. What is measured is the
    correlation between neighbours' scores, after taking out their noise.
    """
    weights, columns = table.target.class_weights, table.varying_columns()
    columns = columns[:: len(columns) // _MOST_COLUMNS + 1]
    sums, squares = (
        table.whole.with_fields(columns).over_rows(_code_moments, len(weights)) / table.target.unit
    )
    rows = weights / table.target.unit
    means = sums.sum(axis=1, keepdims=True) / rows.sum()
    variances = squares.sum(axis=1, keepdims=True) / rows.sum() - means**2
    scores = (sums - rows * means) / np.sqrt(rows * variances.clip(1e-12))
    signals, with_next = (
        (scores**2).sum(axis=1) - (len(rows) - 1),
        (scores[:, 1:] * scores[:, :-1]).sum(axis=1),
    )
    # A weak relation shows in the trend before it does in the scatter.
    ranks = rows.cumsum() - rows / 2 - rows.sum() / 2
    trends = scores @ (np.sqrt(rows) * ranks) / np.sqrt(rows @ ranks**2)
    bar = _RELATED + np.log10(max(len(columns), 1)) / 2
    related = (signals > bar * np.sqrt(2 * len(rows))) | (abs(trends) > bar)
    along_trend = (trends[related] ** 2).sum()
    return bool(
        related.any() and max(with_next[related].sum(), along_trend) > _ALIKE * signals[related].sum()
    )


def _code_moments(table: Blocks, class_count: int) -> np.ndarray:
    """The weighted sums of the codes and of their squares, by column and class."""
    records = table.compact().records
    classes, weights = record.classes_of(records), record.weights_of(records)
    moments = np.zeros((2, len(record.field_sizes(table.layout)), class_count), np.int64)
    for column in range(moments.shape[1]):
        codes = record.codes_of(records, table.layout, column) % 256  # So that no sum can overflow.
        moments[:, column] = [np.bincount(classes, weights * codes**power, class_count) for power in (1, 2)]
    return moments
