"""How many rows of each class lie in each block, stored only where there are some."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from roughcut.engine.records import START, STOP, class_at, weight_at
from roughcut.engine.scoring import ENTROPY, GINI
from roughcut.parallel import kernel


@dataclass(frozen=True)
class ClassCounts:
    """One entry for each class of each block, by block and then by class."""

    starts: np.ndarray  # Each block's first entry, and then the number of entries.
    classes: np.ndarray
    weights: np.ndarray
    places: np.ndarray  # The first record of each entry.

    @classmethod
    def of(cls, records: np.ndarray, bounds: np.ndarray, size: int) -> "ClassCounts":
        starts, entries = np.empty(len(bounds) + 1, np.int64), np.empty((3, size), np.int64)
        _count(records, bounds, starts, entries)
        return cls(starts, *entries[:, : starts[-1]])

    @classmethod
    def of_matrix(cls, weights: np.ndarray) -> tuple["ClassCounts", np.ndarray]:
        """From a small matrix with a column for each class, without `places`; also the rows in use."""
        entries = np.flatnonzero(weights)
        rows = entries // weights.shape[1]
        firsts = np.flatnonzero(np.diff(rows, prepend=-1))
        classes = entries - rows * weights.shape[1]
        return cls(np.append(firsts, len(rows)), classes, weights.ravel()[entries], entries[:0]), rows[firsts]

    @cached_property
    def lengths(self) -> np.ndarray:
        """The number of classes in each block."""
        return self.starts[1:] - self.starts[:-1]

    @cached_property
    def totals(self) -> np.ndarray:
        """The weight of each block."""
        return self._totals_and_leaders[0]

    @cached_property
    def leaders(self) -> np.ndarray:
        """Each block's heaviest entry; on a tie, that of the first class."""
        return self._totals_and_leaders[1]

    @cached_property
    def _totals_and_leaders(self) -> tuple[np.ndarray, np.ndarray]:
        return _find_leaders(self.starts, self.weights)

    def by_entry(self, by_block: np.ndarray) -> np.ndarray:
        """Each block's value, repeated for each of its entries."""
        return np.repeat(by_block, self.lengths)

    def loss(self, measure: int) -> Fraction:
        """The terms are added exactly, so the sum depends on no order of rows, blocks or machines."""
        digits = _add_losses(self.starts, self.weights, measure).tolist()
        return Fraction(sum(digit << 32 * place for place, digit in enumerate(reversed(digits))), 1 << 64)


@kernel
def _count(records: np.ndarray, bounds: np.ndarray, starts: np.ndarray, entries: np.ndarray) -> None:
    """Fill in `ClassCounts`: `starts` (blocks + 1), and `entries` (classes, weights, places × records)."""
    classes, weights, places = entries[0], entries[1], entries[2]
    class_count = 0
    for block in range(len(bounds)):
        for row in range(bounds[block, START], bounds[block, STOP]):
            class_count = max(class_count, class_at(records, row) + 1)
    weight_of, place_of = np.zeros(class_count, np.int64), np.zeros(class_count, np.int64)
    end = starts[0] = 0
    for block in range(len(bounds)):
        first = end
        for row in range(bounds[block, START], bounds[block, STOP]):
            code = class_at(records, row)
            if not weight_of[code]:
                place_of[code], classes[end] = row, code
                end += 1
            weight_of[code] += weight_at(records, row)
        if (end - first) ** 2 > 4 * class_count:  # Many classes are sorted by a sweep, few by insertion.
            end = first
            for code in range(class_count):
                if weight_of[code]:
                    classes[end] = code
                    end += 1
        for entry in range(first + 1, end):
            while entry > first and classes[entry - 1] > classes[entry]:
                classes[entry - 1], classes[entry] = classes[entry], classes[entry - 1]
                entry -= 1
        for entry in range(first, end):
            code = classes[entry]
            weights[entry], places[entry], weight_of[code] = weight_of[code], place_of[code], 0
        starts[block + 1] = end


@kernel
def _find_leaders(starts: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`totals` and `leaders`, from those two arrays of `ClassCounts`."""
    totals, leaders = np.empty(len(starts) - 1, np.int64), np.empty(len(starts) - 1, np.int64)
    for block in range(len(starts) - 1):
        total, leader = 0, starts[block]
        for entry in range(starts[block], starts[block + 1]):
            total += weights[entry]
            leader = entry if weights[entry] > weights[leader] else leader
        totals[block], leaders[block] = total, leader
    return totals, leaders


@kernel
def _add_losses(starts: np.ndarray, weights: np.ndarray, measure: int) -> np.ndarray:
    """The loss of `ClassCounts`' arrays, as four digits of base 2^32, two of them after the point."""
    digits = np.zeros(4, np.int64)
    for block in range(len(starts) - 1):
        total = 0.0
        for entry in range(starts[block], starts[block + 1]):
            total += weights[entry]
        for entry in range(starts[block], starts[block + 1]):
            if total == weights[entry]:
                break
            if measure == ENTROPY:
                term = weights[entry] * np.log2(total / weights[entry])
            else:
                term = weights[entry] * (total - weights[entry]) / (total if measure == GINI else 1.0)
            term /= 2.0**32
            for place in range(4):
                digit = np.int64(term)
                digits[place] += digit
                term = (term - digit) * 2.0**32
    return digits
