"""The four relations, from their definitions and in exact arithmetic. None is a missing value."""

from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache
from itertools import combinations

import numpy as np
import polars as pl

METHODS = ["incomplete", "neighbourhood", "fuzzy", "dominance"]


@dataclass(eq=False)
class Twin:
    rows: list
    classes: list
    method: str
    radius: Fraction | None = None
    signs: dict = field(default_factory=dict)  # +1 or -1, for each column that has an order.
    weights: list | None = None

    def __post_init__(self):
        self.columns = list(range(len(self.rows[0])))
        self.weights = self.weights or [1] * len(self.rows)
        self.gap, self._values = cache(self.gap), cache(self._values)

    def gap(self, x, y, column):
        a, b = self.rows[x][column], self.rows[y][column]
        if a == b:
            return 0
        if a is None or b is None or isinstance(a, str):
            return 1
        present = [row[column] for row in self.rows if row[column] is not None]
        return Fraction(abs(a - b)) / Fraction(max(present) - min(present))

    def at_least_as_good(self, x, y, column):
        a, b = self.rows[x][column], self.rows[y][column]
        if a is None or b is None or column not in self.signs:
            return a == b
        return self.signs[column] * (a - b) >= 0

    def likeness(self, x, y, columns):
        """Of two rows that differ in class. Under dominance: whether they conflict."""
        if self.method == "incomplete":
            cells = [(self.rows[x][column], self.rows[y][column]) for column in columns]
            return all(a == b or a is None or b is None for a, b in cells)
        if self.method == "neighbourhood":
            return sum(self.gap(x, y, column) ** 2 for column in columns) <= self.radius**2
        if self.method == "fuzzy":
            return max(0, 1 - sum(self.gap(x, y, column) for column in columns) / self.radius)
        low, high = sorted((x, y), key=self.classes.__getitem__)
        return all(self.at_least_as_good(low, high, column) for column in columns)

    def values(self, columns):
        return self._values(frozenset(columns))

    def _values(self, columns):
        values = []
        for x, label in enumerate(self.classes):
            rivals = {
                y: self.likeness(x, y, columns) for y, other in enumerate(self.classes) if other != label
            }
            if self.method == "incomplete":
                values.append(Fraction(1, 1 + len({self.classes[y] for y in rivals if rivals[y]})))
            else:
                values.append(1 - Fraction(max(rivals.values(), default=0)))
        return values

    def score(self, columns):
        return sum(map(Fraction.__mul__, self.values(columns), self.weights)) / sum(self.weights)

    def conflicts(self, columns):
        return sum(
            self.weights[x] * self.weights[y]
            for x, y in combinations(range(len(self.rows)), 2)
            if self.classes[x] != self.classes[y] and self.likeness(x, y, columns)
        )

    def suffices(self, columns, tolerance=0):
        best = self.score(self.columns)
        return best - self.score(columns) <= tolerance * (best - self.score([]))

    def core(self):
        return [column for column in self.columns if not self.suffices(set(self.columns) - {column})]

    def reduce(self, keep=(), tolerance=0):
        """The order of the forward search, and what pruning leaves of it."""
        order = list(keep)
        varying = list(filter(self._varies, self.columns))
        while not self.suffices(order, tolerance):
            others = [column for column in varying if column not in order]
            best = max(others, key=lambda column: self.score([*order, column]))
            if self.score([*order, best]) == self.score(order):
                best = min(others, key=lambda column: self.conflicts([*order, column]))
            order.append(best)
        kept = list(order)
        for column in reversed(order[len(keep) :]):
            if self.suffices(set(kept) - {column}, tolerance):
                kept.remove(column)
        return order, kept

    def _varies(self, column):
        values = {row[column] for row in self.rows}
        return len(values - {None} if self.method == "incomplete" else values) > 1


def random_case(method, seed):
    """A frame whose target is `y`, the keywords that go with it, and its twin."""
    rng = np.random.default_rng(seed)
    count, columns = int(rng.integers(6, 26)), []
    for _ in range(rng.integers(3, 7)):
        cells = rng.integers(0, rng.choice([1, 2, 3, 5, 21]), count).tolist()
        cells = [f"v{cell % 3}" for cell in cells] if rng.random() < 0.25 else cells
        missing = rng.choice([0, 0.15])
        columns.append([None if at and rng.random() < missing else cell for at, cell in enumerate(cells)])
    classes = [0, 1, *rng.integers(0, rng.integers(2, 5), count - 2).tolist()]
    frame = pl.DataFrame({str(at): cells for at, cells in enumerate(columns)} | {"y": classes})
    twin = Twin(list(zip(*columns, strict=True)), classes, method)
    keywords = {"scales": "none"} if method == "incomplete" or seed % 2 else {}
    if seed % 3 == 0:
        twin.weights = keywords["sample_weight"] = rng.integers(1, 4, count).tolist()
    options = {"method": method}
    if method in ("neighbourhood", "fuzzy"):
        twin.radius = Fraction(int(rng.choice([3, 5, 10, 20, 30])), 20)
        options["radius"] = float(twin.radius)
    if method == "dominance":
        numbers = [at for at, cells in enumerate(columns) if not isinstance(cells[0], str)]
        twin.signs = {at: int(rng.choice([-1, 1])) for at in numbers}
        options["directions"] = {str(at): "up" if sign > 0 else "down" for at, sign in twin.signs.items()}
    return frame, keywords, options, twin
