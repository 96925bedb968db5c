"""Seeded tables, and the bridge between a system and its naive twin."""

from bisect import bisect_right
from fractions import Fraction

import numpy as np
import pandas as pd

from tests.naive import Twin

METHODS = [
    ("adas", None),
    ("entropy", None),
    ("vppe", 1),
    ("vppe", 0.6),
    ("positive-region", 1),
    ("positive-region", 0.75),
]


def random_frame(seed, most_rows=60, most_columns=7):
    """Numbers and text with ladders of unequal heights, gaps, copies and contradictions; the target is y."""
    rng = np.random.default_rng(seed)
    rows, columns = rng.integers(2, most_rows), {}
    for index in range(rng.integers(1, most_columns + 1)):
        values = rng.integers(0, rng.choice([1, 2, 2, 3, 4, 7, 25]), rows)
        kind = rng.random()
        if kind < 0.1 and columns:
            values = next(iter(columns.values()))
        elif kind < 0.3:
            values = np.array([f"v{value % 7}" for value in values], object)
        elif kind < 0.45:
            values = np.where(rng.random(rows) < 0.2, np.nan, values / 4)
        columns[f"c{index}"] = values
    frame = pd.DataFrame(columns)
    if rng.random() < 0.5:
        frame = frame.iloc[rng.integers(0, max(rows // 2, 1), rows)].reset_index(drop=True)
    signal = sum(pd.factorize(frame[name], sort=True)[0] // rng.integers(1, 4) for name in frame.columns[:2])
    class_count = rng.integers(2, 5)
    noisy = rng.random(rows) < rng.choice([0, 0.2, 1])
    return frame.assign(y=np.where(noisy, rng.integers(0, class_count, rows), signal % class_count))


def synthetic(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 4, (rows, columns), dtype=np.uint8)
    y = (X[:, :8].astype(int) @ np.arange(1, 9)) // 9 % 3
    noisy = rng.random(rows) < 0.05
    y[noisy] = rng.integers(0, 3, noisy.sum())
    return X, y


def at_scale(value, scale):
    """A value at a scale, from the scale's public description alone."""
    value = None if pd.isna(value) else value
    if scale.cuts is not None:
        return None if value is None else bisect_right(scale.cuts, value)
    return next(label for label, values in scale.groups.items() if value in values)


def twin_of(system, frame, method="adas", beta=None):
    ladders = [system.ladder(name) for name in system.columns]
    rows = [
        [
            tuple(at_scale(value, scale) for scale in ladder)
            for value, ladder in zip(row, ladders, strict=True)
        ]
        for row in frame[system.columns].astype(object).to_numpy().tolist()
    ]
    return Twin(rows, frame[system.target].tolist(), method, Fraction(str(beta or 1)))


def positions(system, names):
    return [system.columns.index(name) for name in names]


def scales_of(system, result):
    return {system.columns.index(name): scale.scale for name, scale in result.scales.items()}


def answer(result):
    """What must not depend on row order, the kind of frame, the threads or the engine."""
    return result.columns, result.order, result.core, result.scales, result.score, result.full_score


def read_shared(shared, name):
    [path] = (shared / "tables").glob(f"{name}.csv*")
    return pd.read_csv(path, na_values="?", keep_default_na=False)
