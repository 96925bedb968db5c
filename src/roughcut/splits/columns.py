"""The three ways in which a column can be split: by cuts, into groups, or by the scales of its hierarchy.

A column's splits are held as `bins`, the bin of each of its codes, counting from 0. So it has `bins.max()`
splits, and none if it is not used.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from roughcut.parallel import kernel, unsigned
from roughcut.splits.grouping import conflicts, undecided

# A group is one split however many categories it lists, so size alone would let text memorise the rows.
# When answers are compared, so many listed categories count as one split.
CATEGORIES_A_SPLIT = 4


class Rest(NamedTuple):
    """What one column has left to do: rows, in the blocks of all the other columns."""

    keys: np.ndarray  # Of each row's block.
    codes: np.ndarray  # In this column.
    labels: np.ndarray
    order: np.ndarray  # The rows by ascending code.

    def conflicts(self) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of rows, the lower code first. Cuts that part these part all that must be parted."""
        return conflicts(self.keys, self.order, self.labels)


@dataclass(frozen=True)
class Ordered:
    """Numbers, dates or ordered text. A *cut* is the first code of a bin."""

    size: int
    missing: bool = False  # Whether the last code is for missing values, which always have their own bin.

    def with_cuts(self, cuts: np.ndarray) -> np.ndarray:
        bins = np.empty(self.size, np.int32)
        _fill_bins(cuts.astype(np.int32, copy=False), bins)
        if self.missing:
            bins[-1] = bins[-2] + 1
        return bins

    def cuts(self, bins: np.ndarray) -> np.ndarray:
        """Without the one before the missing values."""
        return bins.searchsorted(np.arange(1, bins[-1] + 1 - self.missing, dtype=np.int32))

    def cost(self, bins: np.ndarray) -> float:
        return int(bins[-1])

    def split(self, bins: np.ndarray, codes: np.ndarray, gaps: np.ndarray) -> np.ndarray:
        """With a cut before each of these places in a list of ascending codes."""
        middles = (codes[gaps - 1] + codes[gaps] + 1) // 2
        if self.missing:
            middles = middles[codes[gaps] < self.size - 1]
        return self.with_cuts(np.sort(np.concatenate([self.cuts(bins), middles])))

    def join_count(self, bins: np.ndarray) -> int:
        """In how many ways the column can be made one step coarser."""
        return max(int(bins[-1]) - self.missing, 1)

    def joined(self, bins: np.ndarray, way: int) -> np.ndarray:
        return bins - (bins > way)

    def least(self, bins: np.ndarray) -> np.ndarray:
        """Only one of its splits."""
        return (bins > (bins[-1] - 1 if self.missing else (bins[-1] - 1) // 2)).astype(np.int32)

    def pruned(self, bins: np.ndarray, rest: Rest) -> np.ndarray:
        """The fewest of its cuts that the rest needs."""
        lower, upper = rest.conflicts()
        if not len(lower):
            return np.zeros_like(bins)
        cuts = self.cuts(bins)
        needed = self._stabbed(bins[rest.codes[lower]], bins[rest.codes[upper]], len(cuts))
        return self.with_cuts(cuts[needed - 1])

    def redone(self, bins: np.ndarray, rest: Rest, rng: np.random.Generator) -> np.ndarray:
        """The fewest cuts that the rest needs, anywhere."""
        lower, upper = rest.conflicts()
        if not len(lower):
            return np.zeros_like(bins)
        return self.with_cuts(
            self._stabbed(rest.codes[lower], rest.codes[upper], self.size - 1 - self.missing, rng)
        )

    @staticmethod
    def _stabbed(
        lows: np.ndarray, highs: np.ndarray, last: int, rng: np.random.Generator | None = None
    ) -> np.ndarray:
        count = highs.searchsorted(np.int32(last), "right")  # The others end in a missing value.
        return _stab(lows[:count], highs[:count], rng.random() if rng else 1.0)


@kernel
def _fill_bins(cuts: np.ndarray, bins: np.ndarray) -> None:
    start = 0
    for number in range(len(cuts) + 1):
        stop = cuts[number] if number < len(cuts) else len(bins)
        for code in range(unsigned(start), unsigned(stop)):
            bins[code] = number
        start = stop


@kernel
def _stab(lows: np.ndarray, highs: np.ndarray, lean: float) -> np.ndarray:
    """The fewest cuts such that each interval has one with low < cut ≤ high. `highs` ascend.

    Going up, each cut is put as high as it may be. Going back down, it moves 1 − `lean` of the way to the
    lowest place that the cut above it allows.
    """
    cuts, count = np.empty(len(lows), np.int32), 0
    for interval in range(len(lows)):
        if count == 0 or lows[interval] >= cuts[count - 1]:
            cuts[count] = highs[interval]
            count += 1
    interval = len(lows) - 1
    for number in range(count - 1, -1, -1):
        # The intervals that end below the next cut are left to this one and those before it.
        while interval >= 0 and (number + 1 < count and highs[interval] >= cuts[number + 1]):
            interval -= 1
        floor = -1
        for other in range(interval, -1, -1):
            if highs[other] <= floor:
                break
            floor = max(floor, lows[other])
        cuts[number] -= int((1 - lean) * (cuts[number] - floor))
    return cuts[:count]


@dataclass(frozen=True)
class Unordered:
    """Text, whose categories may be grouped in any way."""

    size: int

    def cost(self, bins: np.ndarray) -> float:
        members = np.bincount(bins)
        return max(len(members) - 1, (self.size - int(members.max())) / CATEGORIES_A_SPLIT)

    def split(self, bins: np.ndarray, codes: np.ndarray, gaps: np.ndarray) -> np.ndarray:
        """With the group at one place in a list of codes divided there. The list goes group by group."""
        bins, groups, [gap] = bins.copy(), bins[codes], gaps
        start, stop = groups.searchsorted([groups[gap], groups[gap] + 1])
        sides = [np.flatnonzero(np.bincount(side)) for side in (codes[start:gap], codes[gap:stop])]
        bins[min(sides, key=len)] = bins.max() + 1  # Categories with no undecided row stay with the many.
        return bins

    def join_count(self, bins: np.ndarray) -> int:
        splits = int(bins.max())
        return splits * (splits + 1) // 2

    def joined(self, bins: np.ndarray, way: int) -> np.ndarray:
        later = int((1 + (1 + 8 * way) ** 0.5) / 2)
        earlier = way - later * (later - 1) // 2
        return np.where(bins == later, np.int32(earlier), bins - (bins > later))

    def least(self, bins: np.ndarray) -> np.ndarray:
        return bins.clip(max=1)

    def pruned(self, bins: np.ndarray, rest: Rest) -> np.ndarray:
        """Its groups, joined until no two can be."""
        turns = np.argsort(-np.bincount(bins), kind="stable").argsort()
        return self._coloured(turns[bins], rest)

    def redone(self, bins: np.ndarray, rest: Rest, rng: np.random.Generator) -> np.ndarray:
        """Its categories grouped anew. Taken group by group they cannot need more groups (Culberson)."""
        members = np.bincount(bins)
        priority = rng.random(len(members))
        priority[members.argmax()] = -1
        return self._coloured(np.lexsort([rng.random(self.size), priority[bins]]).argsort(), rest)

    @staticmethod
    def _coloured(turns: np.ndarray, rest: Rest) -> np.ndarray:
        """Each category in its turn joins the first group that it can. Those of one turn go together."""
        rows, blocks = undecided(rest.keys, np.arange(len(rest.keys), dtype=np.int32), rest.labels)
        row_turns = turns[rest.codes[rows]]
        order = np.unique(row_turns << 32 | blocks, return_index=True)[1]
        groups = np.zeros(len(turns), np.int32)
        _first_fit(row_turns[order], blocks[order], rest.labels[rows[order]], groups)
        return groups[turns]


@kernel
def _first_fit(turns: np.ndarray, blocks: np.ndarray, labels: np.ndarray, groups: np.ndarray) -> None:
    """Fill in each turn's group. The other three arrays have an entry for each row, by ascending turn."""
    # Each block has a chain of rows: one for each group that has entered it.
    head, link = np.empty(len(turns), np.int32), np.empty(len(turns), np.int32)
    head[:] = -1
    barred_at = np.empty(len(groups) + 1, np.int32)  # For each group, the last turn that clashed with it.
    barred_at[:] = -1
    start = 0
    while start < len(turns):
        turn, stop = turns[start], start
        while stop < len(turns) and turns[stop] == turn:
            other = head[blocks[stop]]
            while other >= 0:
                if labels[other] != labels[stop]:
                    barred_at[groups[turns[other]]] = turn
                other = link[other]
            stop += 1
        while barred_at[groups[turn]] == turn:
            groups[turn] += 1
        for row in range(start, stop):
            other = head[blocks[row]]
            while other >= 0 and groups[turns[other]] != groups[turn]:
                other = link[other]
            if other < 0:
                link[row], head[blocks[row]] = head[blocks[row]], row
        start = stop


@dataclass(frozen=True)
class Nested:
    """A column with a hierarchy, which can take only its scales."""

    levels: Sequence[np.ndarray]  # The bins of each scale, after those of the column when it is not used.

    @property
    def size(self) -> int:
        return len(self.levels[0])

    def scale(self, bins: np.ndarray) -> int:
        """The coarsest that has so many bins."""
        return next(scale for scale, level in enumerate(self.levels) if level.max() >= bins.max())

    def cost(self, bins: np.ndarray) -> float:
        return int(bins.max())

    def split(self, bins: np.ndarray, codes: np.ndarray, gaps: np.ndarray) -> np.ndarray:
        """The next scale, wherever the gaps are."""
        return next(level for level in self.levels if level.max() > bins.max())

    def join_count(self, bins: np.ndarray) -> int:
        return 1

    def joined(self, bins: np.ndarray, way: int) -> np.ndarray:
        return self.levels[self.scale(bins) - 1]

    def least(self, bins: np.ndarray) -> np.ndarray:
        return next(level for level in self.levels if level.any())

    def pruned(self, bins: np.ndarray, rest: Rest) -> np.ndarray:
        """The coarsest scale that the rest needs."""
        rows, blocks = undecided(rest.keys, np.arange(len(rest.keys), dtype=np.int32), rest.labels)
        keys, codes = blocks.astype(np.int64) << 32, rest.codes[rows]
        for level in self.levels[: self.scale(bins)]:
            if not len(undecided(keys + level[codes], rows, rest.labels)[0]):
                return level
        return bins

    def redone(self, bins: np.ndarray, rest: Rest, rng: np.random.Generator) -> np.ndarray:
        return self.pruned(bins, rest)


Kind = Ordered | Unordered | Nested


def joined_while(kind: Kind, bins: np.ndarray, will_do: Callable[[np.ndarray], bool]) -> np.ndarray:
    """Take each step to coarser bins that will do. One that will not is no better after later steps."""
    way = kind.join_count(bins) - 1
    while way >= 0 and bins.any():
        if will_do(coarser := kind.joined(bins, way)):
            bins = coarser
            way = min(way, kind.join_count(bins) - 1)
        else:
            way -= 1
    return bins
