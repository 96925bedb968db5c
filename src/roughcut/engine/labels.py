"""Ways to label blocks by their class counts, and to fold a labelled block's rows into few records."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import count
from typing import Literal

import numpy as np

from roughcut.engine.counts import ClassCounts
from roughcut.engine.records import restamp

LEFT_OUT = -1


def ratio_labels(counts: ClassCounts, class_count: int) -> np.ndarray:
    """A block of one class is labelled with it; other blocks share a label if their classes share a ratio."""
    firsts, mixed = counts.starts[:-1], counts.lengths > 1
    labels = counts.classes[firsts]
    if not mixed.any():
        return labels
    ratios = counts.weights // counts.by_entry(np.gcd.reduceat(counts.weights, firsts))
    entries = (ratios << 24 | counts.classes).view(np.uint64)
    for salt in count(1):
        hashes = (entries + np.uint64(salt)) * np.uint64(0x9E3779B97F4A7C15)
        hashes = (hashes ^ hashes >> np.uint64(32)) * np.uint64(0x2545F4914F6CDD1D)
        kinds = np.unique(np.add.reduceat(hashes ^ hashes >> np.uint64(29), firsts), return_inverse=True)[1]
        # The hash only proposes: each block is compared with one example of its kind.
        examples = np.empty(len(kinds), np.int64)
        examples[kinds] = np.arange(len(kinds))
        example = examples[kinds]
        if np.array_equal(counts.lengths, counts.lengths[example]):
            counterpart = np.arange(len(entries)) + counts.by_entry(firsts[example] - firsts)
            if np.array_equal(entries, entries[counterpart]):
                break
    return np.where(mixed, class_count + kinds, labels)


def reaches(part: np.ndarray, whole: np.ndarray, beta: Fraction) -> np.ndarray:
    """Whether part / whole ≥ β, exactly."""
    if int(whole.max(initial=0)) * beta.denominator >= 1 << 63:
        part, whole = part.astype(object), whole.astype(object)
    return np.asarray(part * beta.denominator >= whole * beta.numerator, bool)


@dataclass(frozen=True)
class Labelling:
    """A way to label blocks. A block of one class always gets that class. Mixed blocks get, by `kind`:

    - "apart": a label each;
    - "ratio": one label for each ratio of classes;
    - "majority": the class that reaches β, or else `otherwise`.
    """

    kind: Literal["apart", "ratio", "majority"]
    class_count: int
    beta: Fraction = Fraction(1)
    otherwise: int = LEFT_OUT  # The label of a block in which no class reaches β.
    becomes_class: bool = False  # Whether all rows of a block take its label as their class.

    def labels(self, counts: ClassCounts) -> np.ndarray:
        """A label for each block."""
        if self.kind == "ratio":
            return ratio_labels(counts, self.class_count)
        if self.kind == "apart":
            mixed = counts.lengths > 1
            return np.where(mixed, self.class_count - 1 + mixed.cumsum(), counts.classes[counts.starts[:-1]])
        reached = reaches(counts.weights[counts.leaders], counts.totals, self.beta)
        return np.where(reached, counts.classes[counts.leaders], self.otherwise)

    def weights(self, counts: ClassCounts) -> np.ndarray:
        """Of a majority labelling: the rows that get each class, and then those in the boundary."""
        labels = self.labels(counts)
        return np.bincount(labels + 1, counts.totals, self.class_count + 2)[1:].astype(np.int64)

    def fold(self, records: np.ndarray, counts: ClassCounts, labels: np.ndarray) -> np.ndarray:
        """One labelled record for each class of each block that is not left out."""
        if self.becomes_class:
            kept = labels != LEFT_OUT
            folded = records.take(counts.places[counts.leaders[kept]], axis=0)
            restamp(folded, labels[kept], counts.totals[kept], labels[kept])
        else:
            folded = records.take(counts.places, axis=0)
            restamp(folded, counts.classes, counts.weights, counts.by_entry(labels))
        return folded
