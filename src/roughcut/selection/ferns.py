"""A set of columns is judged by many small random partitions on it, as one big one runs out of rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from roughcut.selection.fine_bins import joined
from roughcut.selection.leaves import cells_of, estimates_of
from roughcut.selection.questions import questions
from roughcut.selection.sample import Context, Sample
from roughcut.selection.tally_kernels import PRECISION

_SHRINKAGE = 4.0  # In rows.
# A column's levels come one turn apart. Ferns start it up to _STAGGER turns apart, and later picks later.
_STAGGER, _DELAY = 3.0, 0.2
_MOST_FERNS, _MOST_DEPTH = 32, 16
_ROWS_IN_ALL_FERNS, _COUNTS_IN_ALL_FERNS = 1 << 17, 1 << 21
_MOST_CELLS, _COUNTS_A_COLUMN = 1 << 8, 1 << 15


@dataclass(frozen=True)
class _Questions:
    answers: np.ndarray  # By fern, level and atom.
    turns: np.ndarray  # When each fern asks each level; never, if it tells nothing apart.


class Ferns:
    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        class_count = len(sample.class_weights)
        self.count = int(np.clip(_ROWS_IN_ALL_FERNS // sample.rows, 1, _MOST_FERNS))
        room = _COUNTS_IN_ALL_FERNS // (self.count * class_count)
        self.depth = min(math.ceil(math.log2(4 * sample.rows)), room.bit_length() - 1, _MOST_DEPTH)
        self._ladders: dict[int, _Questions] = {}
        self._losses: dict[tuple[int, ...], float] = {}
        # The ferns that the rows are in now: their columns, if they are random ones, and their counts.
        self._columns: tuple[int, ...] | None = None
        self._counts, self._leaves = np.empty(0, np.int64), 1

    def loss(self, columns: Sequence[int]) -> float:
        """The leave-one-out Brier loss of the ferns' mean estimate, as a mean over the rows."""
        key, sample = tuple(columns), self.sample
        if key not in self._losses:
            estimates = estimates_of(self._place(key), sample.unit, _SHRINKAGE)
            by_class = sample.tally.losses(estimates, sample.class_factors) / PRECISION
            # A mean of rough estimates is too timid, the more so the more columns it has. A power mends that.
            loss = (by_class @ sample.class_factors).min() / (sample.class_weights @ sample.class_factors)
            # A row helped to pile up its own category, which leaving it out does not undo.
            fitted = sum(sample.atoms[column].fitted for column in key)
            self._losses[key] = float(loss * (1 + 2 * fitted / sample.rows))
        return self._losses[key]

    def contexts(self, columns: Sequence[int], count: int, width: int, mixing: float) -> list[Context]:
        """Up to `count` ways to hold these columns about fixed. They are valid until the ferns next change.

        A cell is split only while its Gini loss is above `mixing` rows.
        """
        if not columns:
            return [self.whole()]
        counts = self._place(tuple(columns))
        most = int(np.clip(_COUNTS_A_COLUMN // (width * counts.shape[2]), 2, _MOST_CELLS))
        least = mixing * self.sample.unit
        return [Context(fern, cells_of(own, most, least)) for fern, own in enumerate(counts[:count])]

    def coarsen(self, column: int, bins: np.ndarray) -> None:
        """From now on, ask nothing about this column that these bins of its atoms do not answer."""
        self._ladders_of(column, bins)
        self._losses.clear()
        self._columns = None

    def whole(self) -> Context:
        """All rows in one cell."""
        return Context(0, np.zeros(self._leaves, np.int64))

    def partition(self, columns: np.ndarray, bits: np.ndarray, depth: int) -> Context:
        """Put the rows into one given fern, whose leaves are the cells."""
        self.sample.tally.place(columns, bits, depth)
        self._columns, self._leaves = None, 1 << depth
        return Context(0, np.arange(self._leaves))

    def _place(self, columns: tuple[int, ...]) -> np.ndarray:
        """Put the rows into ferns on these columns, and count them by fern, leaf and class."""
        if columns == self._columns:
            return self._counts
        ladders = [self._ladders_of(column) for column in columns]
        parts = [own.turns + _DELAY * at for at, own in enumerate(ladders)]
        turns = np.hstack([np.empty((self.count, 0)), *parts])
        depth = min(int(np.isfinite(turns).sum(axis=1).max()), self.depth)
        shifts = depth - 1 - turns.argsort(kind="stable").argsort()
        worth = np.where(shifts >= 0, 1 << shifts.clip(0), 0).astype(np.uint16)
        bits = np.zeros((self.count, len(columns), self.sample.views.shape[2]), np.uint16)
        for at, own in enumerate(ladders):
            own_worth, worth = np.hsplit(worth, [own.turns.shape[1]])
            bits[:, at, : own.answers.shape[2]] = np.einsum("fl,fla->fa", own_worth, own.answers)
        self.sample.tally.place(np.array(columns, np.int64), bits, depth)
        self._columns, self._counts, self._leaves = columns, self.sample.tally.leaf_counts(), 1 << depth
        return self._counts

    def _ladders_of(self, column: int, bins: np.ndarray | None = None) -> _Questions:
        """They are drawn once, so that two sets of columns differ by their columns and not by luck."""
        if column not in self._ladders or bins is not None:
            random = np.random.RandomState(column)
            counts = self.sample.column_counts(self.whole(), column)[0]
            in_order = self.sample.in_order(column)
            if bins is None:
                answers = questions(counts, in_order, self.count, random)
            else:
                in_order = in_order and int(bins[in_order - 1]) + 1
                answers = questions(joined(counts, bins), in_order, self.count, random)[:, :, bins]
            starts = (random.permutation(self.count)[:, np.newaxis] + 0.5) / self.count
            turns = np.arange(answers.shape[1]) + _STAGGER * starts
            self._ladders[column] = _Questions(answers, np.where(answers.any(axis=2), turns, np.inf))
        return self._ladders[column]
