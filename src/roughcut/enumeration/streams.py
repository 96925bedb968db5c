"""Answers that are too many to hold: they are found as they are read."""

import warnings
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import Generic, TypeVar

import numpy as np
from msgspec import Struct

from roughcut.enumeration.conflicts import Batch
from roughcut.errors import RoughcutWarning

T = TypeVar("T")


class Stream(Generic[T]):
    """An iterator. Once it has ended, `complete` says whether it gave every answer or was cut short."""

    def __init__(self, batches: Iterator[Batch | None], step_count: int, limit: float) -> None:
        self.count = 0  # The answers read so far.
        self.complete = False
        self._by_step, self._by_size = np.zeros(step_count, np.int64), np.zeros(step_count + 1, np.int64)
        self._batches = self._limited(batches, limit)
        self._waiting: Iterator[list[int]] = iter(())

    def _limited(self, batches: Iterator[Batch | None], limit: float) -> Iterator[Batch]:
        """The batches up to the limit, tallied as they pass."""
        for batch in batches:
            found = int(self._by_size.sum())
            if batch is None:
                text = f"Time ran out after {found:,} answers. There may be more."
                warnings.warn(text, RoughcutWarning, stacklevel=3)
                return
            sizes = batch[1][: int(min(len(batch[1]), limit - found))]
            steps = batch[0][: sizes.sum()]
            self._by_step += np.bincount(steps, minlength=len(self._by_step))
            self._by_size += np.bincount(sizes, minlength=len(self._by_size))
            yield steps, sizes
            if len(sizes) < len(batch[1]):
                return
        self.complete = True

    def _answer(self, steps: list[int]) -> T:
        raise NotImplementedError

    def __iter__(self) -> "Stream[T]":
        return self

    def __next__(self) -> T:
        while (steps := next(self._waiting, None)) is None:
            flat, sizes = next(self._batches)
            listed = flat.tolist()
            self._waiting = iter([listed[a:b] for a, b in pairwise([0, *sizes.cumsum().tolist()])])
        self.count += 1
        return self._answer(steps)


class ReductSummary(Struct, frozen=True):
    count: int
    complete: bool
    by_size: dict[int, int]
    core: list[str]
    shares: dict[str, float]  # The share of the reducts that hold each column, for those in any.


class Reducts(Stream[list[str]]):
    """Each reduct as names in table order. All hold the `certain` columns; `owners` has each step's."""

    def __init__(
        self,
        batches: Iterator[Batch | None],
        limit: float,
        names: list[str],
        owners: list[int],
        certain: list[int],
        core: list[int],
    ) -> None:
        super().__init__(batches, len(owners), limit)
        self.core = [names[column] for column in core]
        self._names, self._owners, self._certain = names, owners, certain

    def _answer(self, steps: list[int]) -> list[str]:
        columns = self._certain + [self._owners[step] for step in steps]
        return [self._names[column] for column in sorted(columns)]

    def summary(self) -> ReductSummary:
        """Count the reducts that are left, storing none, and describe all of them."""
        for _ in self._batches:
            pass
        self._waiting, self.count = iter(()), int(self._by_size.sum())
        holding = [(column, self.count) for column in self._certain]
        holding += zip(self._owners, self._by_step.tolist(), strict=True)
        ranked = Counter(dict(sorted(holding))).most_common()
        shares = {self._names[column]: count / self.count for column, count in ranked if count}
        by_size = {
            size: count for size, count in enumerate(self._by_size.tolist(), len(self._certain)) if count
        }
        return ReductSummary(self.count, self.complete, by_size, self.core, shares)


class ScaleCombinations(Stream[dict[str, int]]):
    """Each combination as name → scale."""

    def __init__(
        self,
        batches: Iterator[Batch | None],
        limit: float,
        heights: dict[str, int],
        steps: list[tuple[str, int]],
    ) -> None:
        super().__init__(batches, len(steps), limit)
        self.heights = heights
        self._steps = steps

    def _answer(self, steps: list[int]) -> dict[str, int]:
        return dict.fromkeys(self.heights, 1) | dict(self._steps[step] for step in steps)
