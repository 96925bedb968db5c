"""What a set of splits must be, from the definitions and a result's public description alone."""

from bisect import bisect_right
from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pandas as pd

from tests.naive import Twin
from tests.tables import random_frame

LEVELS = ["xs", "s", "m", "l", "xl"] + [f"{number}xl" for number in range(2, 22)]
HIERARCHY = [[f"leaf{leaf}", f"twig{leaf // 2}", f"branch{leaf // 4}"] for leaf in range(8)]


def mixed_frame(seed, most_rows=60, most_columns=6):
    """`random_frame` with some columns made dates, ordered text, huge or infinite; and its options."""
    frame, rng, options = random_frame(seed, most_rows, most_columns), np.random.default_rng(seed), {}
    for name in frame.columns[:-1]:
        codes, kind = pd.factorize(frame[name], sort=True)[0], rng.integers(12)
        if kind == 0:
            frame[name] = (pd.Timestamp("2020-01-05") + pd.to_timedelta(codes * 11, "D")).where(codes >= 0)
        elif kind == 1:
            frame[name] = pd.Categorical.from_codes(codes, LEVELS, ordered=True)
        elif kind == 2:
            frame[name] = [None if code < 0 else f"leaf{code % 8}" for code in codes]
            options.setdefault("hierarchies", {})[name] = HIERARCHY
        elif kind == 3:
            frame[name] = codes + 2**60
        elif kind == 4:
            frame[name] = np.select([codes == 0, codes == codes.max()], [-np.inf, np.inf], codes / 3)
    return frame, {"keep_identifiers": True, **options}


def small_frame(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.integers(0, 4, (rng.integers(6, 20), 4)), columns=[*"abcd"])
    return frame.assign(d=frame.d.map("wxyz".__getitem__), y=rng.integers(0, 2, len(frame)))


def cells(frame, name):
    return [None if pd.isna(value) else value for value in frame[name].astype(object)]


class Checker:
    def __init__(self, frame, method="adas", beta=None, options=None):
        self.frame, self.hierarchies = frame, (options or {}).get("hierarchies", {})
        self.cells = {name: cells(frame, name) for name in frame.columns[:-1]}
        rows = [[(value,) for value in row] for row in zip(*self.cells.values(), strict=True)]
        self.twin = Twin(rows, frame.iloc[:, -1].tolist(), method, Fraction(str(beta or 1)))
        self.labels = self.twin.labels

    def sufficient(self, bins):
        seen = {}
        keys = ((tuple(column[row] for column in bins.values()), label) for row, label in self.labels.items())
        return all(seen.setdefault(key, label) == label for key, label in keys)

    def core(self):
        return [name for name in self.cells if not self.sufficient(without(self.cells, name))]

    def is_ordered(self, name):
        dtype = self.frame[name].dtype
        return getattr(dtype, "ordered", dtype.kind in "iufM")

    def bins(self, result):
        """Each kept column's bin for each row: None for a missing number, and otherwise from 0."""
        return {
            name: [_bin(value, scale) for value in self.cells[name]] for name, scale in result.scales.items()
        }

    def coarser(self, name, scale, bins):
        """Every way to make one column's bins one step coarser, but for dropping it."""
        if name in self.hierarchies:
            ancestors = {row[0]: row[::-1] for row in self.hierarchies[name]}
            return [[value and ancestors[value][scale.scale - 2] for value in self.cells[name]]] * (
                scale.scale > 1
            )
        count = len(scale.groups) if scale.cuts is None else len(scale.cuts) + 1
        if not self.is_ordered(name):
            return [_joined(bins, *pair) for pair in combinations(range(count), 2)]
        count -= scale.cuts is None and None in self.cells[name]
        return [_joined(bins, cut, cut + 1) for cut in range(count - 1)]

    def shows_need(self, bins, pair):
        one, other = pair
        return self.labels[one] != self.labels[other] and all(
            each[one] == each[other] for each in bins.values()
        )

    def check(self, result, keep=()):
        """Sufficient on the raw values, irreducible, and with a real witness for each column and cut."""
        bins = self.bins(result)
        assert result.exact and self.sufficient(bins)
        needed = [name for name in bins if not self.sufficient(without(bins, name))]
        assert set(bins) - set(needed) <= set(keep) and result.columns[: len(keep)] == list(keep)
        assert result.minimal == (needed == result.columns) and list(result.witnesses) == needed
        for name in needed:
            scale = result.scales[name]
            assert self.shows_need(without(bins, name), result.witnesses[name])
            steps = self.coarser(name, scale, bins[name])
            assert not any(self.sufficient(bins | {name: step}) for step in steps)
            if name not in self.hierarchies:
                assert (scale.scale, scale.of) == (1, 1)
                for step, pair in zip(steps, scale.witnesses, strict=True) if self.is_ordered(name) else ():
                    assert self.shows_need(bins | {name: step}, pair)

    def least_size(self):
        """By trying every set of splits. For a few small columns with no missing values."""
        sizes = []
        for choice in product(*map(self._splittings, self.cells)):
            bins = {name: each for name, each in zip(self.cells, choice, strict=True) if any(each)}
            size = len(bins) * sum(map(max, bins.values()))
            if (not sizes or size < min(sizes)) and self.sufficient(bins):
                sizes.append(size)
        return min(sizes)

    def _splittings(self, name):
        values, ways = sorted(set(self.cells[name])), [[0]]
        for _ in values[1:]:
            ways = [
                [*way, group]
                for way in ways
                for group in range(way[-1] * self.is_ordered(name), max(way) + 2)
            ]
        return [[way[values.index(value)] for value in self.cells[name]] for way in ways]


def without(bins, name):
    return {other: each for other, each in bins.items() if other != name}


def _bin(value, scale):
    if scale.cuts is not None:
        return None if value is None else bisect_right(scale.cuts, value)
    return next(number for number, values in enumerate(scale.groups.values()) if value in values)


def _joined(bins, one, other):
    return [one if each == other else each for each in bins]
