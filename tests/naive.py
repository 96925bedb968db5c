"""The naive twin: every definition written out directly, in exact fractions, sharing no code with roughcut.

A table is a list of rows. A row holds, for each column, the tuple of its values at scales 1, 2, ….
A choice of columns is a dict of column → scale.
"""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

BOUNDARY = "boundary"


def key(row, scales):
    return tuple(row[column][scale - 1] for column, scale in scales.items())


def blocks(rows, scales, among=None):
    groups = defaultdict(list)
    for index in range(len(rows)) if among is None else among:
        groups[key(rows[index], scales)].append(index)
    return list(groups.values())


def class_counts(block, classes):
    return Counter(classes[index] for index in block)


def similarity(parts, classes):
    total = sum(Fraction(n * n, len(block)) for block in parts for n in class_counts(block, classes).values())
    return total / sum(map(len, parts))


def entropy(parts, classes):
    terms = [n * math.log2(len(block) / n) for block in parts for n in class_counts(block, classes).values()]
    return math.fsum(terms) / sum(map(len, parts))


def complementary_entropy(parts, classes):
    pairs = sum(n * (len(block) - n) for block in parts for n in class_counts(block, classes).values())
    return Fraction(pairs, sum(map(len, parts)) ** 2)


def lower(parts, members, beta=1):
    return {i for block in parts if Fraction(len(members & set(block)), len(block)) >= beta for i in block}


def upper(parts, members, beta=1):
    return {i for block in parts if Fraction(len(members & set(block)), len(block)) > 1 - beta for i in block}


def distribution(block, classes):
    return frozenset((value, Fraction(n, len(block))) for value, n in class_counts(block, classes).items())


@dataclass
class Twin:
    rows: list
    classes: list
    method: str = "adas"
    beta: Fraction = Fraction(1)

    def finest(self, columns=None):
        columns = range(len(self.rows[0])) if columns is None else columns
        return {column: len(self.rows[0][column]) for column in columns}

    @cached_property
    def labels(self):
        """Row → label, for the rows that have one."""
        labels = {}
        for granule in blocks(self.rows, self.finest()):
            leader, count = class_counts(granule, self.classes).most_common(1)[0]
            if self.method in ("adas", "entropy"):
                labels |= dict.fromkeys(granule, distribution(granule, self.classes))
            elif Fraction(count, len(granule)) >= self.beta:
                labels |= dict.fromkeys(granule, leader)
            elif self.method == "positive-region":
                labels |= dict.fromkeys(granule, BOUNDARY)
        return labels

    @property
    def degenerate(self):
        """Whether β leaves a target of several classes with fewer than two labels."""
        few = len(set(self.labels.values())) < min(2, len(set(self.classes)))
        return few and self.method in ("vppe", "positive-region")

    def blocks(self, scales):
        return blocks(self.rows, scales, sorted(self.labels))

    def undecided(self, scales):
        return [block for block in self.blocks(scales) if len(class_counts(block, self.labels)) > 1]

    def sufficient(self, scales):
        return not self.undecided(scales)

    def score(self, scales):
        parts = self.blocks(scales)
        if self.method == "adas":
            return similarity(parts, self.classes)
        if self.method == "entropy":
            return entropy(parts, self.classes)
        if self.method == "vppe":
            return complementary_entropy(parts, self.labels)
        labels = [set(class_counts(block, self.labels)) for block in parts]
        inside = sum(
            len(block)
            for block, own in zip(parts, labels, strict=True)
            if len(own) == 1 and own != {BOUNDARY}
        )
        return Fraction(inside, len(self.rows))

    def loss(self, scales):
        """What the search ranks by; lower is better."""
        if self.method == "positive-region":
            return -similarity(self.blocks(scales), self.labels)
        return -self.score(scales) if self.method == "adas" else self.score(scales)

    def within(self, tolerance):
        """The test that a choice of columns must pass."""
        if not tolerance:
            return self.sufficient
        full = self.score(self.finest())
        allowed = Fraction(str(tolerance)) * abs(full - self.score({}))
        slop = 1e-12 if self.method == "entropy" else 0
        return lambda scales: abs(full - self.score(scales)) <= allowed + slop

    def keeps_value_of(self, columns):
        finest = self.finest(columns)

        def keeps(scales):
            if self.method == "entropy":  # S is exact, and stays the same for the same merges.
                return similarity(self.blocks(scales), self.classes) == similarity(
                    self.blocks(finest), self.classes
                )
            return self.score(scales) == self.score(finest)

        return keeps

    def core(self, columns=None, enough=None):
        finest, enough = self.finest(columns), enough or self.sufficient
        return [column for column in sorted(finest) if not enough(without(finest, column))]

    def forward(self, start=(), tolerance=0):
        order, enough = list(start), self.within(tolerance)
        core = [] if self.method == "vppe" or tolerance else self.core()
        while not enough(self.finest(order)):
            undecided = self.undecided(self.finest(order))
            candidates = [column for column in core if column not in order] or [
                column
                for column in self.finest()
                if any(len({self.rows[index][column] for index in block}) > 1 for block in undecided)
            ]
            losses = {column: self.loss(self.finest([*order, column])) for column in candidates}
            slop = 1e-12 if self.method == "entropy" else 0
            order.append(
                next(column for column in candidates if losses[column] <= min(losses.values()) + slop)
            )
        return order

    def prune(self, order, enough, keep=()):
        columns = list(order)
        for column in reversed(order):
            if column not in keep and enough(without(self.finest(columns), column)):
                columns.remove(column)
        return columns

    def coarsen(self, columns, enough):
        low, high, middle = dict.fromkeys(columns, 1), self.finest(columns), None
        while middle != (
            middle := {column: math.ceil((low[column] + high[column]) / 2) for column in columns}
        ):
            if enough(middle):
                high = middle
            else:
                low = middle
        for column in columns:
            while high[column] > 1 and enough(coarser(high, column)):
                high = coarser(high, column)
        return high

    def is_witness(self, scales, column, pair):
        one, other = pair
        same = key(self.rows[one], coarser(scales, column)) == key(self.rows[other], coarser(scales, column))
        return same and self.labels[one] != self.labels[other]

    def is_optimal_reduct(self, scales):
        """Sufficient, with no column to spare at the finest scales and none that could be coarser."""
        needed = self.core(scales) == sorted(scales)
        return (
            self.sufficient(scales)
            and needed
            and not any(self.sufficient(coarser(scales, c)) for c in scales)
        )


def without(scales, column):
    return {other: scale for other, scale in scales.items() if other != column}


def coarser(scales, column):
    """One step coarser; from scale 1, that is dropping the column."""
    return without(scales, column) if scales[column] == 1 else scales | {column: scales[column] - 1}


def learn_ladder(values, classes, bins=16, supervised=True):
    """The levels of a ladder, each as the sorted values at which a bin starts."""
    pairs = sorted((value, own) for value, own in zip(values, classes, strict=True) if math.isfinite(value))
    distinct = sorted({value for value, _ in pairs})
    parts, levels = [pairs], []
    height = math.ceil(math.log2(bins))
    for level in range(1, height + 1):
        if level == height and len(distinct) <= bins:
            levels.append(distinct[1:])
            break
        splittable = [index for index, part in enumerate(parts) if part and part[0][0] != part[-1][0]]
        chosen = sorted(splittable, key=lambda index: -len(parts[index]))[: bins - len(parts)]
        halves = [
            _halves(part, supervised) if index in chosen else [part] for index, part in enumerate(parts)
        ]
        parts = [half for pieces in halves for half in pieces]
        levels.append([part[0][0] for part in parts[1:]])
    return [level for index, level in enumerate(levels) if index == 0 or level != levels[index - 1]]


def _bits(part):
    return entropy([range(len(part))], [own for _, own in part])


def _halves(part, supervised):
    n = len(part)
    gaps = [at for at in range(1, n) if part[at - 1][0] != part[at][0]]
    at = min(gaps, key=lambda at: abs(2 * at - n))
    if supervised:
        mixed = {gap: (gap * _bits(part[:gap]) + (n - gap) * _bits(part[gap:])) / n for gap in gaps}
        best = next(gap for gap in gaps if mixed[gap] <= min(mixed.values()) + 1e-12)
        (k, h), (k1, h1), (k2, h2) = (
            (len({own for _, own in p}), _bits(p)) for p in (part, part[:best], part[best:])
        )
        if h - mixed[best] > (math.log2(n - 1) + math.log2(3**k - 2) - (k * h - k1 * h1 - k2 * h2)) / n:
            at = best
    return [part[:at], part[at:]]
