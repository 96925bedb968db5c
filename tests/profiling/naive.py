"""Keys and dependencies straight from their definitions, and tables to try them on."""

import math
from collections import Counter, defaultdict
from fractions import Fraction
from itertools import combinations

import numpy as np
import pandas as pd


def random_table(seed, most_rows=40, most_columns=7):
    """Numbers, text and dates, with gaps, constants, derived columns and repeated rows."""
    rng = np.random.default_rng(seed)
    rows, columns = int(rng.integers(1, most_rows)), {}
    codes = np.zeros(rows, int)
    for position in range(rng.integers(1, most_columns + 1)):
        codes = codes // 2 if rng.random() < 0.2 else rng.integers(0, rng.choice([1, 2, 2, 3, 5, 12]), rows)
        kinds = codes, codes / 4, [f"v{code}" for code in codes], pd.to_datetime(codes, unit="D")
        column = pd.Series(kinds[rng.integers(4)])
        columns[f"c{position}"] = column.mask(codes == 1) if rng.random() < 0.25 else column
    frame = pd.DataFrame(columns)
    return frame.iloc[rng.integers(0, rows, rows)].reset_index(drop=True) if rng.random() < 0.3 else frame


class Naive:
    def __init__(self, frame, tolerance=0):
        self.names = list(frame)
        self.rows = frame.astype(object).where(frame.notna(), None).to_dict("records")
        self.allowed = math.floor(Fraction(str(tolerance)) * len(frame))
        self.repeats = self.key_error(self.names)

    def groups(self, names):
        groups = defaultdict(list)
        for position, row in enumerate(self.rows):
            groups[tuple(row[name] for name in names)].append(position)
        return list(groups.values())

    def key_error(self, names):
        return len(self.rows) - len(self.groups(names))

    def values(self, group, of):
        return Counter(self.rows[position][of] for position in group)

    def dependency_error(self, names, of):
        return sum(len(group) - max(self.values(group, of).values()) for group in self.groups(names))

    def keys(self):
        return minimal(self.names, lambda names: self.key_error(names) <= max(self.allowed, self.repeats))

    def dependencies(self, of):
        others = [name for name in self.names if name != of]
        return minimal(others, lambda names: self.dependency_error(names, of) <= self.allowed)


def minimal(names, holds):
    found = []
    for size in range(len(names) + 1):
        for subset in combinations(names, size):
            if not any({*smaller} <= {*subset} for smaller in found) and holds(subset):
                found.append(list(subset))
    return found


def orders(rows, spoiled=50, seed=0):
    """Order lines of 20 columns, and the rows that were spoiled.

    Those have the wrong region, and the order and line of the row before. Otherwise (order, line) is a key,
    and postcode → region.
    """
    rng = np.random.default_rng(seed)
    order = np.repeat(np.arange(rows), rng.integers(1, 8, rows))[:rows]
    line = np.arange(rows) - np.searchsorted(order, order) + 1
    customer = rng.integers(0, rows // 20, rows)[order]
    postcode = rng.integers(0, rows // 200, rows)[customer]
    region = rng.integers(0, 12, rows)[postcode]
    product = rng.integers(0, 5000, rows)
    day = rng.integers(0, 1000, rows)[order]
    quantity, price = rng.integers(1, 10, rows), rng.uniform(1, 200, 5000).round(2)[product]
    discount = rng.integers(0, 5, rows) / 20
    bad = np.sort(rng.choice(np.flatnonzero(line == 2), spoiled, replace=False))
    line[bad], region[bad] = 1, (region[bad] + 1) % 12

    def words(stem, codes):
        return np.array([f"{stem}{code}" for code in range(codes.max() + 1)], object)[codes]

    columns = {
        "order": order + 100_000,
        "line": line,
        "customer": customer,
        "postcode": words("P", postcode),
        "region": words("region ", region),
        "product": words("SKU-", product),
        "category": words("category ", product % 40),
        "price": price,
        "quantity": quantity,
        "discount": discount,
        "amount": (price * quantity * (1 - discount)).round(2),
        "ordered": pd.Timestamp(2022, 1, 1) + pd.to_timedelta(day, "D"),
        "shipped": pd.Timestamp(2022, 1, 1) + pd.to_timedelta(day + rng.integers(0, 9, rows), "D"),
        "channel": words("channel ", rng.integers(0, 3, rows)[order]),
        "payment": words("payment ", rng.integers(0, 5, rows)[order]),
        "warehouse": rng.integers(0, 30, rows),
        "carrier": words("carrier ", rng.integers(0, 6, rows)),
        "weight": rng.gamma(2, 1.5, rows).round(3),
        "gift": rng.random(rows) < 0.1,
        "returned": rng.random(rows) < 0.02,
    }
    return pd.DataFrame(columns), bad.tolist()
