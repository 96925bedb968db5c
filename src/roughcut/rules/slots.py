"""What rules are made of, and learned from.

Every code of every column has a *slot*. A rule's conditions are the ascending array of the slots that it
allows, and a column with none of its slots there is free.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from roughcut.engine.partition import condensed
from roughcut.engine.protocol import BlocksLike, Maps


@dataclass(frozen=True)
class Slots:
    sizes: np.ndarray  # Each column's number of codes.
    ordered: np.ndarray  # Whether its codes, but for the last (missing), may only be taken in runs.

    @cached_property
    def starts(self) -> np.ndarray:
        """The slot of each column's code 0. The one before it is for -1, which no condition allows."""
        return (self.sizes + 1).cumsum() - self.sizes

    @cached_property
    def columns(self) -> np.ndarray:
        """Each slot's column."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes + 1)


@dataclass(frozen=True)
class BlockCounts:
    """One entry for each class of each distinct block, in an order that the rows' order does not affect."""

    codes: np.ndarray  # Entries × columns.
    classes: np.ndarray
    weights: np.ndarray
    blocks: np.ndarray  # Each entry's block, counted from 0. A block's entries are neighbours, by class.

    @classmethod
    def of(cls, table: BlocksLike, maps: Maps, class_count: int) -> "BlockCounts":
        codes, classes, weights = condensed(table, maps, class_count).entries(range(len(maps)))
        opens = (codes[1:] != codes[:-1]).any(axis=1)
        return cls(codes, classes, weights, np.append(0, opens.cumsum()))
