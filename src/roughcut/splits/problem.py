"""What the search works on: some distinct rows as ranks, what is asked, and the work done so far."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from roughcut.splits.columns import Kind, Ordered, Rest, Unordered
from roughcut.splits.grouping import multipliers, numbered, scrambled, undecided

Fewest = Literal["size", "splits"]

# Work is counted in units of roughly a nanosecond. These are what a step costs, however few rows it has…
CALL = 25_000
# …and what it costs to find one row's block.
GROUPING = 10


@dataclass(frozen=True)
class Wishes:
    """The options of `reduce` that shape the answer."""

    fewest: Fewest = "size"
    effort: float = 1.0
    keep: Sequence[int] = ()
    max_columns: int | None = None
    bins: int | None = None  # The most that cuts may make, apart from that of the missing values.
    spent: Mapping[int, int] = field(default_factory=dict)  # Cuts that count for that, outside these rows.


@dataclass(frozen=True, eq=False)
class Binning:
    """One column's splits."""

    bins: np.ndarray  # The bin of each code.
    keys: np.ndarray  # What each row's bin adds to the key of its block.
    splits: int
    cost: float  # Its splits, or more if it lists many categories.


Splits = dict[int, Binning]  # By column, in the order in which they were chosen.


class Problem:
    """`codes` is columns × rows. Equal rows are folded, and only their contents decide their order."""

    def __init__(
        self,
        codes: np.ndarray,
        kinds: Sequence[Kind],
        labels: np.ndarray,
        wishes: Wishes,
        classes: np.ndarray | None = None,
        weights: np.ndarray | None = None,
    ) -> None:
        self.kinds, self.wishes = kinds, wishes
        self.multipliers = multipliers(len(kinds) + 1)
        classes = labels if classes is None else classes
        contents = scrambled(self.multipliers[:-1] @ codes) + self.multipliers[-1] * classes
        _, order, folded_into = np.unique(contents, return_index=True, return_inverse=True)
        self.codes = np.ascontiguousarray(codes[:, order], np.int32)
        self.labels, self.classes = labels[order].astype(np.int32), classes[order].astype(np.int32)
        self.ones = np.ones(len(order))
        self.weights = np.bincount(folded_into, weights).astype(np.float64)
        self.rows = np.arange(len(order), dtype=np.int32)
        self.varying = np.flatnonzero((self.codes != self.codes[:, :1]).any(axis=1))
        self.sizes = np.array([kind.size for kind in kinds])
        self.is_text = np.array([isinstance(kind, Unordered) for kind in kinds], bool)
        self.rng = np.random.default_rng(0)
        self.work = 0

    @cached_property
    def lists(self) -> np.ndarray:
        """Columns × rows: the rows in each column's order."""
        narrow = self.codes.astype(np.uint16) if self.codes.max() < 1 << 16 else self.codes
        return narrow.argsort(axis=1, kind="stable").astype(np.int32)

    def binning(self, column: int, bins: np.ndarray) -> Binning:
        self.work += CALL // 2 + 3 * len(self.rows)
        keys = bins.take(self.codes[column]) * self.multipliers[column]
        return Binning(bins, keys, int(bins.max()), self.kinds[column].cost(bins))

    def splits_of(self, bins: Mapping[int, np.ndarray]) -> Splits:
        return {column: self.binning(column, found) for column, found in bins.items() if found.any()}

    def bins_of(self, splits: Splits, column: int) -> np.ndarray:
        return splits[column].bins if column in splits else np.zeros(self.kinds[column].size, np.int32)

    def keys(self, splits: Splits) -> np.ndarray:
        """A key for each row's block."""
        keys = np.zeros(len(self.rows), np.int64)
        for binning in splits.values():
            keys += binning.keys
        self.work += len(splits) * (1000 + len(keys) // 2)
        return keys

    def undecided(self, splits: Splits) -> tuple[np.ndarray, np.ndarray]:
        """The rows in blocks of several labels, and those blocks."""
        self.work += CALL // 2 + GROUPING * len(self.rows)
        return undecided(self.keys(splits), self.rows, self.labels)

    def rest(self, other_keys: np.ndarray, column: int) -> Rest:
        self.work += CALL + GROUPING * len(self.rows) * (3 if self.is_text[column] else 1)
        return Rest(other_keys, self.codes[column], self.labels, self.lists[column])

    def purity(self, rows: np.ndarray, keys: np.ndarray) -> float:
        """The weight of these rows, less the Gini loss of their classes in the blocks that the keys make."""
        weights, blocks = self.weights[rows], numbered(keys)
        cells = numbered(blocks.astype(np.int64) << 32 | self.classes[rows])
        self.work += 2 * (CALL + GROUPING * len(rows))
        return float(
            np.sum(weights * np.bincount(cells, weights)[cells] / np.bincount(blocks, weights)[blocks])
        )

    def room(self, splits: Splits, column: int) -> int:
        """How many more splits the column may have."""
        kind = self.kinds[column]
        if self.wishes.bins is None or not isinstance(kind, Ordered):
            return kind.size
        cuts = splits[column].splits - kind.missing if column in splits else 0
        return self.wishes.bins - 1 - cuts - self.wishes.spent.get(column, 0)

    def total(self, splits: Splits) -> float:
        """The splits, with text at its cost. A column that must be kept has at least one."""
        idle = sum(column not in splits for column in self.wishes.keep)
        return idle + sum(binning.cost for binning in splits.values())

    def cost(self, splits: Splits) -> tuple[float, float]:
        """What answers are compared by: the less, the better."""
        total, columns = self.total(splits), len({*splits, *self.wishes.keep})
        return (total, columns) if self.wishes.fewest == "splits" else (total * columns, total)


def split_count(splits: Splits) -> int:
    return sum(binning.splits for binning in splits.values())
