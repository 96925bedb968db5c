"""A sample as ranks for the search, and the search's answer as splits for any row, with round cuts."""

import numpy as np

from roughcut.engine import records as record
from roughcut.engine.blocks import Blocks
from roughcut.scales.ladders import CutLadder
from roughcut.splits.columns import Kind, Ordered
from roughcut.splits.problem import Problem, Splits, Wishes, split_count
from roughcut.splits.raw_table import RawTable, Splittings, bins_at
from roughcut.splits.sampling import DrawnRows
from roughcut.table.values import from_words

_MANY_SPLITS = 256  # An answer with more memorises the rows, and its cuts slide only once.


class Ranked:
    def __init__(self, raw: RawTable, sample: DrawnRows, wishes: Wishes) -> None:
        self.raw = raw
        codes = sample.cells.astype(np.int32)
        self._ascending: dict[int, tuple[np.ndarray, np.ndarray]] = {}  # Words, and which are new values.
        kinds: dict[int, Kind] = {}
        for dtype in set(raw.types.values()):
            columns = [column for column in raw.types if raw.types[column] == dtype]
            words = sample.cells[columns]
            order = words.view(dtype).argsort(axis=1)
            words = np.take_along_axis(words, order, axis=1)
            is_missing = from_words(words.ravel(), dtype, "number").missing().reshape(words.shape)
            is_new = ~is_missing
            is_new[:, 1:] &= words[:, 1:] != words[:, :-1]
            distinct = is_new.sum(axis=1).clip(1)
            ranks = np.where(is_missing, distinct[:, np.newaxis], is_new.cumsum(axis=1) - 1)
            codes[np.array(columns)[:, np.newaxis], order] = ranks
            for place, (column, count) in enumerate(zip(columns, distinct.tolist(), strict=True)):
                missing = raw.scaled(column).outline.missing
                kinds[column] = Ordered(count + missing, missing)
                self._ascending[column] = words[place], is_new[place]
        all_kinds = [kinds.get(column) or raw.kind(column) for column in range(len(codes))]
        self.problem = Problem(codes, all_kinds, sample.labels, wishes, sample.classes, sample.weights)

    def records(self) -> Blocks:
        """The rows as one block in memory, with their ranks as fields."""
        problem = self.problem
        weights = problem.weights.astype(np.int64)
        layout = record.lay_out(problem.sizes)
        records = record.new_records(record.width_of(layout), problem.classes, weights)
        record.restamp(records, problem.classes, weights, problem.labels)
        record.pack(records, layout[: len(problem.sizes)], problem.codes.T)
        return Blocks.whole(records, layout)

    def marks(self, column: int) -> np.ndarray:
        """For a column that is cut: the value of each code, or where its bin begins."""
        if column not in self._ascending:
            return self.raw.marks(column)
        words, is_new = self._ascending[column]
        return words[is_new].view(self.raw.types[column]) if is_new.any() else np.zeros(1)

    def splits(self, splittings: Splittings) -> Splits:
        """As these rows show them: at most one cut between two values, and none beyond them all."""
        bins = {}
        for column, splitting in splittings.items():
            if isinstance(splitting, CutLadder):
                codes = bins_at(self.marks(column), splitting)[: self.problem.kinds[column].size]
                splitting = np.cumsum(np.diff(codes, prepend=codes[0]) > 0, dtype=np.int32)
            bins[column] = splitting
        return self.problem.splits_of(bins)

    def splittings(self, splits: Splits, old: Splittings, sliding: bool = True) -> Splittings:
        """Each cut goes to an `old` one if it can, and otherwise to the roundest number.

        With `sliding`, the splits must be sufficient, and a cut may go wherever they stay so. Without, it
        stays between the same two values. Sliding can make a cut spare, which is then dropped.
        """
        values: dict[int, list[int | float]] = {}
        splits = dict(splits)
        # A cut that has slid lets others slide, so there is a second turn.
        for _ in range(2 if sliding and split_count(splits) < _MANY_SPLITS else 1):
            keys = self.problem.keys(splits)
            for column in filter(self.raw.is_cut, list(splits)):
                keys -= splits[column].keys
                bins, values[column] = self._slid(column, splits[column].bins, keys if sliding else None, old)
                splits[column] = self.problem.binning(column, bins)
                keys += splits[column].keys
        return {
            column: self.raw.cut_ladder(column, values[column]) if column in values else binning.bins
            for column, binning in splits.items()
            if binning.splits
        }

    def _slid(
        self, column: int, bins: np.ndarray, other_keys: np.ndarray | None, old: Splittings
    ) -> tuple[np.ndarray, list[int | float]]:
        kind = self.problem.kinds[column]
        assert isinstance(kind, Ordered)
        cuts = kind.cuts(bins)
        lows, highs = cuts - 1, cuts
        if other_keys is not None:
            rest = self.problem.rest(other_keys, column)
            lows, highs = (rest.codes[rows] for rows in rest.conflicts())
            if not len(lows):
                return np.zeros_like(bins), []
        codes, values = self.raw.ruler(column, self.marks(column), old.get(column)).slid(cuts, lows, highs)
        return kind.with_cuts(np.array(codes, np.int32)), values
