"""A model that sees interactions: many small random partitions, as one on all columns runs out of rows.

A *fern* is a partition by a few yes-or-no questions, the same for every row. The answers spell the leaf.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from roughcut.engine.protocol import Resident
from roughcut.selection.fine_bins import joined
from roughcut.selection.leaves import cells_of, estimates_of
from roughcut.selection.questions import questions
from roughcut.selection.sample import Context, Sample
from roughcut.selection.tally import Tally

# A fern asks its questions in turn, a column's one turn apart. Columns start up to _STAGGER turns apart, and
# each starts _DELAY later than the one chosen before it.
_STAGGER, _DELAY = 3.0, 0.2
_MOST_FERNS, _MOST_DEPTH = 32, 16
_ROWS_IN_ALL_FERNS, _SUMS_IN_ALL_FERNS = 1 << 17, 1 << 21
_MOST_CELLS, _COUNTS_A_COLUMN = 1 << 8, 1 << 15


@dataclass(frozen=True)
class _Questions:
    answers: np.ndarray  # By fern, level and bin.
    turns: np.ndarray  # When each fern asks each level; never, if it tells nothing apart.


class Ferns:
    def __init__(self, sample: Sample) -> None:
        self._sample = sample
        self._count = int(np.clip(_ROWS_IN_ALL_FERNS // sample.rows, 1, _MOST_FERNS))
        room = _SUMS_IN_ALL_FERNS // (self._count * len(sample.outcomes.factors) * sample.holdout.parts)
        self._depth = min(math.ceil(math.log2(sample.rows + 1)), room.bit_length() - 1, _MOST_DEPTH)
        self._unit = sample.unit * sample.outcomes.full_share
        self._questions: dict[int, _Questions] = {}

    def fitted(self, columns: Sequence[int]) -> tuple[Resident, np.ndarray]:
        """The rows in ferns on these columns, and the estimates by part, fern and leaf."""
        tallies, sums = self._placed(columns, self._count)
        holdout = self._sample.holdout
        by_fern = holdout.training(sums).reshape(-1, *sums.shape[2:])
        return tallies, estimates_of(by_fern, self._unit, holdout.leaves_one_out).reshape(*sums.shape[:3], -1)

    def contexts(self, columns: Sequence[int], count: int, width: int, mixing: float) -> list[Context]:
        """Up to `count` ways to hold these columns about fixed, for counting columns of `width` bins.

        A cell is split only while its Gini loss is above `mixing` rows.
        """
        if not columns:
            return [self._sample.whole]
        tallies, sums = self._placed(columns, count)
        most = int(np.clip(_COUNTS_A_COLUMN // (width * self._sample.outcomes.class_count), 2, _MOST_CELLS))
        cells = [cells_of(by_leaf, most, mixing * self._unit) for by_leaf in sums.sum(axis=0)]
        return [Context(tallies, fern, cell_of_leaf) for fern, cell_of_leaf in enumerate(cells)]

    def coarsen(self, column: int, bins: np.ndarray) -> None:
        """From now on, ask nothing about this column that these bins of its fine bins do not answer."""
        self._questions[column] = self._drawn(column, bins)

    def _placed(self, columns: Sequence[int], count: int) -> tuple[Resident, np.ndarray]:
        """The rows in the first `count` ferns, and their sums by part, fern, leaf and output."""
        count = min(count, self._count)
        # A column that starts this late gets no turn.
        columns = columns[: self._depth + round(_STAGGER / _DELAY)]
        asked = [self._questions_of(column) for column in columns]
        by_column = [about.turns[:count] + _DELAY * place for place, about in enumerate(asked)]
        turns = np.hstack([np.empty((count, 0)), *by_column])
        depth = min(int(np.isfinite(turns).sum(axis=1).max()), self._depth)
        shifts = depth - 1 - turns.argsort(kind="stable").argsort()
        worths = np.where(shifts >= 0, 1 << shifts.clip(0), 0).astype(np.uint16)  # Of a yes, to the leaf.
        bits = np.zeros((count, len(columns), self._sample.width), np.uint16)
        for place, about in enumerate(asked):
            _, levels, size = about.answers.shape
            bits[:, place, :size] = np.einsum("fl,flb->fb", worths[:, :levels], about.answers[:count])
            worths = worths[:, levels:]
        tallies = self._sample.tallies.derived(Tally.placed, np.array(columns, np.int64), bits)
        return tallies, tallies.total(Tally.leaf_sums, depth)

    def _questions_of(self, column: int) -> _Questions:
        """They are drawn once, so that two sets of columns differ by their columns and not by luck."""
        if column not in self._questions:
            self.coarsen(column, np.arange(self._sample.sizes[column]))
        return self._questions[column]

    def _drawn(self, column: int, bins: np.ndarray) -> _Questions:
        random, in_order = np.random.RandomState(column), self._sample.bins_of(column).in_order
        counts = joined(self._sample.class_counts[column, : len(bins)], bins)
        if (
            not self._sample.holdout.leaves_one_out
        ):  # Questions that suit the classes would suit held-out parts.
            counts = counts.sum(axis=1, keepdims=True)
        answers = questions(counts, in_order and int(bins[in_order - 1]) + 1, self._count, random)[:, :, bins]
        starts = (random.permutation(self._count)[:, np.newaxis] + 0.5) / self._count
        turns = np.arange(answers.shape[1]) + _STAGGER * starts
        return _Questions(answers, np.where(answers.any(axis=2), turns, np.inf))
