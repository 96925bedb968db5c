"""What is known about each encoded column, apart from its codes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from roughcut.scales.encoded import LazyCuts, Scaled
from roughcut.scales.ladders import Ladder

Entry = Scaled | tuple[Callable[[int], Scaled], int]


@dataclass(frozen=True)
class Catalog:
    names: list[str]
    heights: np.ndarray
    binned: np.ndarray  # Whether some of a column's codes stand for several values.
    entries: list[Entry]  # A column's `Scaled`, or the function and the argument that will make it.

    @cached_property
    def positions(self) -> dict[str, int]:
        return dict(zip(self.names, range(len(self.names)), strict=True))

    @cached_property
    def _made(self) -> dict[int, Scaled]:
        """Apart from `entries`, whose batches can encode new rows of many columns at once."""
        return {}

    def scaled(self, column: int) -> Scaled:
        if column not in self._made:
            self._made[column] = self._make(column)
        return self._made[column]

    def _make(self, column: int) -> Scaled:
        entry = self.entries[column]
        return entry if isinstance(entry, Scaled) else entry[0](entry[1])

    def outline(self, column: int) -> Ladder | LazyCuts:
        """For a look at every column of a wide table: nothing is kept."""
        return self._make(column).outline

    def ladder(self, column: int) -> Ladder:
        return self.scaled(column).ladder

    def take(self, columns: Sequence[int]) -> "Catalog":
        names, entries = [self.names[at] for at in columns], [self.entries[at] for at in columns]
        index = np.array(columns, np.int64)
        return Catalog(names, self.heights[index], self.binned[index], entries)

    def __add__(self, other: "Catalog") -> "Catalog":
        heights, binned = np.append(self.heights, other.heights), np.append(self.binned, other.binned)
        return Catalog(self.names + other.names, heights, binned, self.entries + other.entries)
