"""The terms of a card, numbered in one sequence: the base, each bin of each column, and then each rule."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from roughcut.parallel import kernel, unsigned

BASE = 0
Rule = tuple[
    tuple[int, tuple[int, ...]], ...
]  # Columns in ascending order, each with the codes that it allows.


@dataclass(frozen=True)
class Bins:
    """The kept columns of the entries that points are fitted to."""

    codes: np.ndarray  # Columns × entries.
    sizes: list[int]  # Each column's number of bins.
    in_order: list[
        int
    ]  # How many of them lie in order. Any other bin of such a column is for missing values.
    directions: list[int]  # 1 where points may only rise, -1 where they may only fall, and else 0.

    @cached_property
    def spans(self) -> list[slice]:
        """Each column's terms."""
        ends = (1 + np.cumsum(self.sizes, dtype=np.int64)).tolist()
        return [slice(end - size, end) for end, size in zip(ends, self.sizes, strict=True)]

    @property
    def first_rule(self) -> int:
        return 1 + sum(self.sizes)

    def meets(self, rule: Rule) -> np.ndarray:
        met = np.ones(self.codes.shape[1], bool)
        for column, codes in rule:
            allowed = np.zeros(self.sizes[column], bool)
            allowed[list(codes)] = True
            met &= allowed.take(self.codes[column])
        return met

    @cached_property
    def _bin_terms(self) -> np.ndarray:
        starts = np.array([span.start for span in self.spans], np.int32)
        return np.ascontiguousarray(self.codes.T + starts, np.int32)

    def terms(self, rules: Sequence[Rule]) -> "Terms":
        met = np.array([self.meets(rule) for rule in rules], bool).reshape(len(rules), self.codes.shape[1])
        return Terms(self._bin_terms, np.ascontiguousarray(met.T), self.first_rule)


@dataclass(frozen=True)
class Terms:
    """Which terms each entry has."""

    bins: np.ndarray  # Entries × columns: the term of the entry's bin.
    met: np.ndarray  # Entries × rules.
    first_rule: int

    def scores(self, points: np.ndarray) -> np.ndarray:
        return _scores(self.bins, self.met, points)

    def sums(self, values: np.ndarray) -> np.ndarray:
        """For each term, the sum over the entries that have it."""
        return _sums(self.bins, self.met, values, self.first_rule)

    def pair_sums(self, values: np.ndarray) -> np.ndarray:
        """For each two terms, the sum over the entries that have both."""
        lower = _pair_sums(self.bins, self.met, values, self.first_rule)
        lower[:, BASE] = lower.diagonal()
        return lower + np.tril(lower, -1).T


@kernel
def _scores(bins: np.ndarray, met: np.ndarray, points: np.ndarray) -> np.ndarray:
    scores, of_rules = np.empty(len(bins)), points[len(points) - met.shape[1] :]
    for entry in range(len(bins)):
        score = points[BASE]
        for column in range(bins.shape[1]):
            score += points[unsigned(bins[entry, column])]
        for rule in range(met.shape[1]):
            score += of_rules[rule] * met[entry, rule]
        scores[entry] = score
    return scores


@kernel
def _sums(bins: np.ndarray, met: np.ndarray, values: np.ndarray, first_rule: int) -> np.ndarray:
    sums = np.zeros(first_rule + met.shape[1])
    for entry in range(len(bins)):
        value = values[entry]
        sums[BASE] += value
        for column in range(bins.shape[1] if value else 0):
            sums[unsigned(bins[entry, column])] += value
        for rule in range(met.shape[1]):
            sums[unsigned(first_rule + rule)] += value * met[entry, rule]
    return sums


@kernel
def _pair_sums(bins: np.ndarray, met: np.ndarray, values: np.ndarray, first_rule: int) -> np.ndarray:
    """The lower triangle and the diagonal, but for the base's column."""
    columns, rules = bins.shape[1], met.shape[1]
    sums, held = np.zeros((first_rule + rules, first_rule + rules)), np.zeros(columns + rules + 1, np.uint32)
    for entry in range(len(bins)):
        value, count = values[entry], columns
        sums[BASE, BASE] += value
        for column in range(columns):
            held[column] = bins[entry, column]
        for rule in range(rules):
            held[count] = first_rule + rule
            count += met[entry, rule]
        for later in range(count):
            with_later = sums[held[later]]
            for earlier in range(later + 1):
                with_later[held[earlier]] += value
    return sums
