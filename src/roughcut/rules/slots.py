"""What rules are made of, and learned from.

The codes of all columns are numbered in one sequence, and each number is a *slot*. A rule's conditions are
the ascending array of the slots that it allows. It asks nothing of a column that has none of its slots there.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from roughcut.engine.partition import condensed
from roughcut.engine.protocol import BlocksLike, Maps
from roughcut.scales.ladders import CutLadder, Ladder

Kind = Literal["certain", "likely", "smoothed", "otherwise", "fallback", "default"]


class Slots(NamedTuple):
    """A tuple, so that kernels can take it whole."""

    sizes: np.ndarray  # [column] Its number of codes.
    ordered: np.ndarray  # [column] Whether its codes, but for the last (missing), may only be taken in runs.
    starts: np.ndarray  # [column] The slot of code 0. The slot before is for unseen values: none allows it.
    columns: np.ndarray  # [slot] Its column.
    naming: float  # The bits that it takes to name one of all the columns that could have been chosen.
    prices: np.ndarray  # [column] The bits that it takes to name it, and one of its cuts or values.

    @classmethod
    def of(cls, sizes: np.ndarray, ordered: np.ndarray, finest: np.ndarray, candidates: int) -> "Slots":
        """`finest` is each column's number of codes at its finest scale."""
        starts, columns = (sizes + 1).cumsum() - sizes, np.repeat(np.arange(len(sizes)), sizes + 1)
        naming = math.log2(max(candidates, len(sizes), 1))
        return cls(sizes, ordered, starts, columns, naming, naming + np.log2(np.maximum(finest, 2)))


def is_ordered(ladder: Ladder, scale: int) -> bool:
    """Whether its codes have an order, with missing values by themselves after it."""
    if isinstance(ladder, CutLadder):
        return True
    level = ladder.groupings[scale - 1]
    last = len(level.labels) - 1
    return ladder.ordered and level.codes[-2] < level.codes[-1] == last and level.codes == sorted(level.codes)


def slots_at(scaled: Sequence[tuple[Ladder, int]], candidates: int = 0) -> Slots:
    """For columns that are given as (ladder, scale), and were chosen among so many candidates."""
    sizes = np.array([len(ladder.labels(scale)) for ladder, scale in scaled], np.int64)
    ordered = np.array([is_ordered(*pair) for pair in scaled], bool)
    return Slots.of(sizes, ordered, np.array([ladder.size for ladder, _ in scaled]), candidates)


def by_column(slots: Slots, rules: Sequence[np.ndarray]) -> Iterator[dict[int, list[int]]]:
    """Each rule's conditions, as the codes that each column allows.

    Equal lists are one object. They would otherwise be most of a large model's memory.
    """
    allowed = np.concatenate([np.empty(0, np.int64), *rules])
    owners, columns = np.repeat(np.arange(len(rules)), [*map(len, rules)]), slots.columns[allowed]
    starts = np.flatnonzero(np.diff(owners * len(slots.sizes) + columns, prepend=-1))
    codes, edges = (allowed - slots.starts[columns]).tobytes(), 8 * np.append(starts, len(allowed))
    listed = cache(lambda piece: np.frombuffer(piece, np.int64).tolist())
    lists, asked = [listed(codes[a:b]) for a, b in pairwise(edges.tolist())], columns[starts].tolist()
    for a, b in pairwise(owners[starts].searchsorted(np.arange(len(rules) + 1)).tolist()):
        yield dict(zip(asked[a:b], lists[a:b], strict=True))


@dataclass(frozen=True)
class BlockCounts:
    """The table with equal rows merged: an *entry* is one class of one block. They are sorted by content."""

    codes: np.ndarray  # Entries × columns.
    classes: np.ndarray
    weights: np.ndarray
    blocks: np.ndarray  # Each entry's block, counted from 0. A block's entries are neighbours, by class.

    @classmethod
    def of(cls, table: BlocksLike, maps: Maps, class_count: int) -> "BlockCounts":
        codes, classes, weights = condensed(table, maps, class_count).entries(range(len(maps)))
        opens = (codes[1:] != codes[:-1]).any(axis=1)
        return cls(codes, classes, weights, np.append(0, opens.cumsum()))


@dataclass(slots=True)
class CountedRule:
    """A rule while it is being learned."""

    conditions: np.ndarray
    kind: Kind
    answer: int
    mix: dict[int, float]  # The rows of each class that it decides, from which come its probabilities.
    support: int = 0  # The weight of the entries that meet its conditions.
    right: int = 0  # Of those, the weight that has its class.
    decides: int = 0  # Of those that meet its conditions, the weight that meets no earlier rule's.
