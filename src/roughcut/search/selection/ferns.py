"""A set of columns is judged by many small random partitions on it, as one big one runs out of rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from roughcut.search.selection.leaves import cells_of, estimates_of
from roughcut.search.selection.questions import LEVELS, questions
from roughcut.search.selection.sample import ONE_CELL, Context, Sample

_SHRINKAGE = 4
_MOST_FERNS, _MOST_DEPTH = 32, 16
_ROWS_IN_ALL_FERNS, _COUNTS_IN_ALL_FERNS = 1 << 17, 1 << 21
_MOST_CELLS, _COUNTS_A_COLUMN = 1 << 10, 1 << 15


@dataclass(frozen=True)
class _Ladders:
    answers: np.ndarray  # By fern, level and atom.
    turns: np.ndarray  # When each fern asks each level; never, if it tells nothing apart.


class Ferns:
    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        class_count = len(sample.class_weights)
        self.count = int(np.clip(_ROWS_IN_ALL_FERNS // sample.rows, 1, _MOST_FERNS))
        room = _COUNTS_IN_ALL_FERNS // (self.count * class_count)
        self.depth = min(math.ceil(math.log2(sample.rows) + 2), room.bit_length() - 1, _MOST_DEPTH)
        self._ladders: dict[int, _Ladders] = {}
        self._losses: dict[tuple[int, ...], float] = {}
        self._placed: tuple[tuple[int, ...], np.ndarray] | None = None

    def loss(self, columns: Sequence[int]) -> float:
        """The leave-one-out Brier loss of the ferns' mean estimate, as a mean over the rows."""
        key, sample = tuple(columns), self.sample
        if key not in self._losses:
            estimates = estimates_of(self._place(key), sample.unit, _SHRINKAGE)
            by_class = np.array(sample.tally.losses(estimates, sample.class_factors), np.float64)
            loss = by_class @ sample.class_factors / (sample.class_weights @ sample.class_factors)
            # A row helped to pile up its own category, which leaving it out does not undo.
            fitted = sum(sample.atoms[column].fitted for column in key)
            self._losses[key] = float(loss * (1 + 2 * fitted / sample.rows))
        return self._losses[key]

    def contexts(self, columns: Sequence[int], count: int, width: int, mixing: float = 4) -> list[Context]:
        """Up to `count` ways to hold these columns about fixed. They are valid until the next call."""
        if not columns:
            return [self.whole()]
        counts = self._place(tuple(columns))
        most = int(np.clip(_COUNTS_A_COLUMN // (width * counts.shape[2]), 2, _MOST_CELLS))
        least = mixing * self.sample.unit
        return [Context(fern, cells_of(own, most, least)) for fern, own in enumerate(counts[:count])]

    def whole(self) -> Context:
        """All rows in one cell."""
        return Context(0, ONE_CELL if self._placed is None else np.zeros(self._depth_now(), np.int64))

    def split_by(self, column: int, bins: np.ndarray) -> Context:
        """The bins of one column as cells."""
        depth = int(bins.max()).bit_length()
        self.sample.tally.place(np.array([column]), bins.astype(np.uint16).reshape(1, 1, -1), depth)
        self._placed = (-1,), np.empty((1, 1 << depth, 0))
        return Context(0, np.arange(1 << depth).clip(max=bins.max()))

    def _depth_now(self) -> int:
        assert self._placed
        return self._placed[1].shape[1]

    def _place(self, columns: tuple[int, ...]) -> np.ndarray:
        """Put the rows into ferns on these columns, and count them by fern, leaf and class."""
        if self._placed and self._placed[0] == columns:
            return self._placed[1]
        ladders = [self._ladders_of(column) for column in columns]
        turns = np.empty((self.count, len(columns), LEVELS))
        for at, own in enumerate(ladders):
            turns[:, at] = own.turns + 0.1 * at
        flat = turns.reshape(self.count, -1)
        depth = min(int(np.isfinite(flat).sum(axis=1).max()), self.depth)
        shifts = depth - 1 - flat.argsort(kind="stable").argsort().reshape(turns.shape)
        worth = np.where(shifts >= 0, 1 << shifts.clip(0), 0).astype(np.uint16)
        bits = np.zeros((self.count, len(columns), self.sample.views.shape[2]), np.uint16)
        for at, own in enumerate(ladders):
            bits[:, at, : own.answers.shape[2]] = np.einsum("fl,fla->fa", worth[:, at], own.answers)
        self.sample.tally.place(np.array(columns, np.int64), bits, depth)
        self._placed = columns, self.sample.tally.leaf_counts()
        return self._placed[1]

    def _ladders_of(self, column: int) -> _Ladders:
        """They are drawn once, so that two sets of columns differ by their columns and not by luck."""
        if column not in self._ladders:
            random = np.random.RandomState(column)
            counts = self.sample.column_counts(self.whole(), column)[0]
            answers = questions(self.sample.atoms[column], counts, self.count, random)
            starts = (random.permutation(self.count)[:, np.newaxis] + 0.5) / self.count
            turns = np.arange(LEVELS) + 2 * starts
            self._ladders[column] = _Ladders(answers, np.where(answers.any(axis=2), turns, np.inf))
        return self._ladders[column]
