"""What is known about each encoded column, apart from its codes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from roughcut.scales.encoded import Scaled
from roughcut.scales.known_numbers import KnownNumbers
from roughcut.scales.ladders import Ladder

Entry = Scaled | tuple[Callable[[int], Scaled], int]


@dataclass(frozen=True)
class Catalog:
    names: list[str]
    heights: np.ndarray
    binned: np.ndarray
    entries: list[Entry]  # A column's `Scaled`, or the call that will make it.
    known: KnownNumbers

    @cached_property
    def positions(self) -> dict[str, int]:
        return dict(zip(self.names, range(len(self.names)), strict=True))

    def scaled(self, column: int) -> Scaled:
        entry = self.entries[column]
        if not isinstance(entry, Scaled):
            entry = self.entries[column] = entry[0](entry[1])
        return entry

    def ladder(self, column: int) -> Ladder:
        return self.scaled(column).ladder

    def take(self, columns: Sequence[int]) -> "Catalog":
        names, entries = [self.names[at] for at in columns], [self.entries[at] for at in columns]
        index = np.array(columns, np.int64)
        return Catalog(names, self.heights[index], self.binned[index], entries, self.known.take(index))

    def __add__(self, other: "Catalog") -> "Catalog":
        heights, binned = np.append(self.heights, other.heights), np.append(self.binned, other.binned)
        known = KnownNumbers.joined([self.known, other.known])
        return Catalog(self.names + other.names, heights, binned, self.entries + other.entries, known)
