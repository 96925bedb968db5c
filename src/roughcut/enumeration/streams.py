"""Answers that are too many to hold: they are found as they are read."""

import gc
import math
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Generic, TypeVar

import numpy as np
from msgspec import Struct

from roughcut.enumeration.conflicts import Batch
from roughcut.errors import warn
from roughcut.model.diagnostics import undecided_weights
from roughcut.scales.ladders import CutLadder
from roughcut.table.encoded_table import EncodedTable

T = TypeVar("T")


@dataclass(frozen=True)
class Limits:
    """A search stops after so many answers or seconds, and leaves out those of more than `size` columns."""

    answers: float = math.inf
    size: float = math.inf
    seconds: float = math.inf


class Stream(Generic[T]):
    """An iterator. Once it has ended, `complete` says whether it gave every answer or was cut short."""

    def __init__(self, batches: Iterator[Batch], step_count: int, limits: Limits) -> None:
        self.count = 0  # The answers read so far.
        self.complete = False
        self._by_step, self._by_size = np.zeros(step_count, np.int64), np.zeros(step_count + 1, np.int64)
        self._batches = self._limited(batches, limits)
        self._waiting: Iterator[T] = iter(())

    def _limited(self, batches: Iterator[Batch], limits: Limits) -> Iterator[Batch]:
        """The batches up to the limits, tallied as they pass."""
        found, seconds = 0, limits.seconds
        while seconds > 0:
            started = time.monotonic()
            if (batch := next(batches, None)) is None:
                self.complete = True
                return
            seconds -= time.monotonic() - started  # What the reader does between batches is not counted.
            if len(batch[1]):
                sizes = batch[1][: int(min(len(batch[1]), limits.answers - found))]
                steps, found = batch[0][: sizes.sum()], found + len(sizes)
                self._by_step += np.bincount(steps, minlength=len(self._by_step))
                self._by_size += np.bincount(sizes, minlength=len(self._by_size))
                yield steps, sizes
                if len(sizes) < len(batch[1]):
                    return
        text = f"Time ran out after {found:,} answers. There may be more."
        warn(text)

    def _answers(self, steps: np.ndarray, sizes: np.ndarray) -> Iterable[T]:
        raise NotImplementedError

    def __iter__(self) -> "Stream[T]":
        return self

    def __next__(self) -> T:
        while (answer := next(self._waiting, None)) is None:
            self._waiting = iter(self._answers(*next(self._batches)))
        self.count += 1
        return answer

    def _count_by_size(self, offset: int = 0) -> dict[int, int]:
        """Run to the end, storing nothing. `offset` is added to each answer's number of steps."""
        for _ in self._batches:
            pass
        self._waiting, self.count = iter(()), int(self._by_size.sum())
        return {size: count for size, count in enumerate(self._by_size.tolist(), offset) if count}


def cut_up(items: np.ndarray, sizes: np.ndarray) -> list[list[Any]]:
    """Sets that lie end to end, each as a list."""
    listed, collecting = items.tolist(), gc.isenabled()
    gc.disable()  # So many new lists would set off collections that find nothing, and take most of the time.
    try:
        return [listed[a:b] for a, b in pairwise([0, *sizes.cumsum().tolist()])]
    finally:
        if collecting:
            gc.enable()


class ReductSummary(Struct, frozen=True):
    count: int
    complete: bool
    by_size: dict[int, int]
    core: list[str]
    shares: dict[str, float]  # The share of the reducts that hold each column, for those in any.
    set_aside: dict[str, str]  # The columns that were not searched, and why.
    undecided: float  # The rows that agree on every column with a row of another class.
    undecided_by_binning: float
    cuts: dict[str, int]  # For each column of numbers or dates that is binned, how many cuts were on offer.


class Reducts(Stream[list[str]]):
    """Each reduct as names in table order. All hold the `certain` columns; `owners` has each step's."""

    def __init__(
        self,
        batches: Iterator[Batch],
        limits: Limits,
        table: EncodedTable,
        owners: list[int],
        certain: list[int],
        core: list[int],
    ) -> None:
        super().__init__(batches, len(owners), limits)
        names = table.catalog.names
        self.core = [names[column] for column in core]
        self._table, self._names, self._owners, self._certain = table, names, owners, certain

    def _answers(self, steps: np.ndarray, sizes: np.ndarray) -> Iterator[list[str]]:
        for columns in cut_up(np.take(self._owners, steps), sizes):
            yield [self._names[column] for column in sorted(self._certain + columns)]

    def summary(self) -> ReductSummary:
        """Count the reducts that are left, storing none, and describe all of them."""
        by_size = self._count_by_size(len(self._certain))
        holding = [(column, self.count) for column in self._certain]
        holding += zip(self._owners, self._by_step.tolist(), strict=True)
        ranked = Counter(dict(sorted(holding))).most_common()
        shares = {self._names[column]: count / self.count for column, count in ranked if count}
        undecided, by_binning = map(self._table.target.as_rows, undecided_weights(self._table))
        ladders = {self._names[at]: self._table.catalog.ladder(at) for at in self._table.hiding_values()}
        cuts = {name: len(ladder.cuts) for name, ladder in ladders.items() if isinstance(ladder, CutLadder)}
        set_aside = dict(self._table.set_aside)
        return ReductSummary(
            self.count, self.complete, by_size, self.core, shares, set_aside, undecided, by_binning, cuts
        )


class ScaleCombinations(Stream[dict[str, int]]):
    """Each combination as name → scale."""

    def __init__(
        self,
        batches: Iterator[Batch],
        limits: Limits,
        heights: dict[str, int],
        steps: list[tuple[str, int]],
    ) -> None:
        super().__init__(batches, len(steps), limits)
        self.heights = heights
        self._steps = steps

    def _answers(self, steps: np.ndarray, sizes: np.ndarray) -> Iterator[dict[str, int]]:
        for chosen in cut_up(steps, sizes):
            yield dict.fromkeys(self.heights, 1) | dict(self._steps[step] for step in chosen)
