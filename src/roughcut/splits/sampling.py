"""Rows to search on: all of a short table, and of a long one those that a hash of their contents picks.

Every function of a share here gives something that adds up, however the records are divided. So the same rows
are picked in any row order, and on Dask.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import partial

import numpy as np

from roughcut.engine import records as record
from roughcut.engine.blocks import Blocks
from roughcut.engine.protocol import BlocksLike
from roughcut.engine.words import packed, with_words
from roughcut.parallel import run, spans
from roughcut.scales.ladders import CutLadder
from roughcut.splits.grouping import numbered, scrambled
from roughcut.splits.raw_table import RawTable, Splittings
from roughcut.table.values import Reader, from_words, to_words

_ROWS_A_PIECE = 1 << 14  # So few stay in the cache while all their columns are read.
_ROWS_A_LABEL = 8  # The most that one undecided block contributes. A power of two.


@dataclass(frozen=True)
class DrawnRows:
    cells: np.ndarray  # Columns × rows: the table's codes, or words for the values that those hide.
    labels: np.ndarray
    classes: np.ndarray
    weights: np.ndarray

    def __len__(self) -> int:
        return len(self.labels)

    def __add__(self, other: "DrawnRows | int") -> "DrawnRows":
        if isinstance(other, int):  # The 0 that a sum starts from.
            return self
        return DrawnRows(
            *(np.hstack([getattr(self, part.name), getattr(other, part.name)]) for part in fields(self))
        )

    __radd__ = __add__

    def take(self, rows: np.ndarray | slice) -> "DrawnRows":
        return DrawnRows(self.cells[:, rows], self.labels[rows], self.classes[rows], self.weights[rows])

    def keys(self, raw: RawTable, splittings: Splittings) -> np.ndarray:
        """A key for each row's block."""
        bins = [np.zeros(len(self), np.int64)]
        for column, splitting in splittings.items():
            if column in raw.types and isinstance(splitting, CutLadder):
                bins.append(
                    splitting.encode(from_words(self.cells[column], raw.types[column], splitting.kind), "")
                )
            else:
                bins.append(raw.bins(column, splitting)[self.cells[column]])
        return _hash(bins)


@dataclass(frozen=True)
class _Lots:
    """Rows that may be picked. Of those with one `slot` the lowest hash wins, and then the lowest `draws`."""

    slots: np.ndarray
    draws: np.ndarray
    hashes: np.ndarray
    rows: np.ndarray
    count: int  # How many are wanted. Those that tie with the last are picked too.

    def __add__(self, other: "_Lots | int") -> "_Lots":
        if isinstance(other, int):
            return self
        return _Lots(
            np.append(self.slots, other.slots),
            np.append(self.draws, other.draws),
            np.append(self.hashes, other.hashes),
            np.append(self.rows, other.rows),
            self.count,
        ).winners()

    __radd__ = __add__

    def winners(self) -> "_Lots":
        # Most lose by their draw alone. Only if too few slots are left does the net have to be wider.
        for reach in (2 * self.count, 32 * self.count, len(self.rows)):
            lots = (
                self._best_of_each_slot()
                if reach >= len(self.rows)
                else self._lowest(reach)._best_of_each_slot()
            )
            if len(lots.rows) >= self.count or reach >= len(self.rows):
                break
        return lots._lowest(self.count)

    def _lowest(self, count: int) -> "_Lots":
        if len(self.rows) <= count:
            return self
        return self._take(np.flatnonzero(self.draws <= np.partition(self.draws, count - 1)[count - 1]))

    def _best_of_each_slot(self) -> "_Lots":
        slots = numbered(self.slots)
        lowest = np.full(slots.max(initial=-1) + 1, np.iinfo(np.int64).max)
        np.minimum.at(lowest, slots, self.hashes)
        chosen, places = np.empty(len(lowest), np.int64), np.flatnonzero(self.hashes == lowest[slots])
        chosen[slots[places]] = places  # Rows with one hash are equal, so any of them will do.
        return self._take(chosen)

    def _take(self, places: np.ndarray) -> "_Lots":
        return _Lots(
            self.slots[places], self.draws[places], self.hashes[places], self.rows[places], self.count
        )


def everything(raw: RawTable, items: BlocksLike) -> DrawnRows:
    return items.over_rows(_sample, len(raw.sizes), raw.types, raw.read)


class Sampler:
    def __init__(self, raw: RawTable) -> None:
        self.raw = raw
        self.hash_field = len(record.field_sizes(raw.criterion.items.layout))
        self.items = raw.criterion.items.mapped(partial(_hashed, len(raw.sizes), raw.types, raw.read))

    def lowest(self, count: int) -> DrawnRows:
        """So many distinct rows, those with the lowest hashes first."""
        return self._fetched(self.items.over_rows(_any_rows, self.hash_field, count))

    def folded(self) -> BlocksLike:
        """The items with equal rows as one. Those of an inconsistent table are so already."""
        criterion = self.raw.criterion
        if not criterion.granules.consistent:
            return self.items
        return self.items.relabelled([self.hash_field], criterion.labelling)

    def failing(self, undecided: BlocksLike, count: int) -> DrawnRows:
        """About so many rows: a few of each label of each block. The blocks' last field is the hash."""
        return self._fetched(undecided.over_rows(_rows_of_each_label, count))

    def _fetched(self, lots: _Lots) -> DrawnRows:
        raw, wanted = self.raw, np.sort(lots.rows)
        sample = self.items.over_rows(_among, wanted, self.hash_field, len(raw.sizes), raw.types, raw.read)
        # Which of some equal records was drawn is chance, so its class and weight must not count.
        cells, labels = sample.cells[:-1], sample.labels
        return DrawnRows(cells, labels, labels, np.ones(len(labels))).take(sample.cells[-1].argsort())


def _sample(share: Blocks, columns: int, types: Mapping[int, np.dtype], read: Reader) -> DrawnRows:
    records = share.compact().records
    cells = np.ascontiguousarray(record.codes_of(records, share.layout, np.arange(columns)).T)
    for column, values in zip(types, read(share.compact(), list(types)), strict=True):
        cells[column] = to_words(values, types[column])
    return DrawnRows(cells, record.labels_of(records), record.classes_of(records), record.weights_of(records))


def _among(
    share: Blocks,
    wanted: np.ndarray,
    hash_field: int,
    columns: int,
    types: Mapping[int, np.dtype],
    read: Reader,
) -> DrawnRows:
    """The rows' hashes come after their cells."""
    records = share.records.compress(
        np.isin(share.rows(), wanted, kind="table" if len(wanted) else None), axis=0
    )
    sample = _sample(Blocks.whole(records, share.layout), columns, types, read)
    cells = np.vstack([sample.cells, record.codes_of(records, share.layout, hash_field)])
    return DrawnRows(cells, sample.labels, sample.classes, sample.weights)


def _hash(words: Sequence[np.ndarray]) -> np.ndarray:
    hashes = np.zeros(len(words[0]), np.int64)
    for word in words:
        hashes = scrambled(hashes + word + 1)
    return hashes


def _hashed(columns: int, types: Mapping[int, np.dtype], read: Reader, share: Blocks) -> Blocks:
    def of_piece(start: int, stop: int) -> np.ndarray:
        piece = Blocks.whole(share.records[start:stop], share.layout)
        values = map(to_words, read(piece, list(types)), types.values())
        return _hash([*packed(piece, np.arange(columns)), *values])

    return with_words(share, [np.concatenate(run(of_piece, spans(share.size, share.size // _ROWS_A_PIECE)))])


def _any_rows(share: Blocks, hash_field: int, count: int) -> _Lots:
    hashes = record.codes_of(share.records, share.layout, hash_field)
    return _Lots(hashes, hashes, hashes, share.rows(), count).winners()


def _rows_of_each_label(share: Blocks, count: int) -> _Lots:
    share, hash_field = share.compact(), len(record.field_sizes(share.layout)) - 1
    hashes = record.codes_of(share.records, share.layout, hash_field)
    blocks = _hash(packed(share, np.arange(hash_field)))
    slots = blocks + record.labels_of(share.records) * _ROWS_A_LABEL + (hashes & _ROWS_A_LABEL - 1)
    return _Lots(slots, blocks, hashes, share.rows(), count).winners()
