"""Every block of a table under some fields, decided or not, as the measures need them."""

from collections.abc import Callable
from functools import cached_property
from math import prod
from typing import Any

import numpy as np

from roughcut.engine.blocks import Blocks
from roughcut.engine.counts import ClassCounts
from roughcut.engine.protocol import KEEP_ALL, BlocksLike, Maps
from roughcut.engine.records import (
    CLASS_MASK,
    ROW_SHIFT,
    SIZE,
    WEIGHT_SHIFT,
    classes_of,
    lay_out,
    new_records,
    pack,
    restamp,
    weights_of,
    width_of,
)
from roughcut.parallel import kernel, run, spans, task_count, thread_count, unsigned

_CACHED_COUNTS = 1 << 18
_NONE = np.empty(0, np.int32)


class Partition:
    """`keys` tells each row's block: they are equal within one, and below `key_count`."""

    counts: ClassCounts
    keys: np.ndarray
    block_keys: np.ndarray
    key_count: int

    def by_row(self, by_block: np.ndarray) -> np.ndarray:
        """A value for each block, spread over its rows."""
        by_key = np.zeros(self.key_count, by_block.dtype)
        by_key[self.block_keys] = by_block
        return _by_row(by_key, self.keys)

    def entry_by_row(self, by_entry: np.ndarray, classes: np.ndarray) -> np.ndarray:
        """A value for each entry of `counts`, spread over its rows."""
        ranges = np.zeros((self.key_count, 2), np.int64)
        ranges[self.block_keys, 0], ranges[self.block_keys, 1] = (
            self.counts.starts[:-1],
            self.counts.starts[1:],
        )
        out = np.empty(len(self.keys), np.float64)
        tasks = [
            (self.keys[a:b], classes[a:b], ranges, self.counts.classes, by_entry, out[a:b])
            for a, b in spans(len(out), task_count(4 * len(out)))
        ]
        run(_find_entries, tasks)
        return out

    def numbered(self) -> np.ndarray:
        """Each row's block, counted in order of first appearance."""
        out = np.empty(len(self.keys), np.int64)
        _number(self.keys, np.full(self.key_count, -1, np.int32), out)
        return out


class _Sorted(Partition):
    """Records are moved until each block is contiguous."""

    def __init__(self, blocks: Blocks) -> None:
        self._blocks = blocks
        self.counts = blocks.class_counts()
        self.key_count = len(blocks.bounds)

    @cached_property
    def block_keys(self) -> np.ndarray:  # type: ignore[override]
        return np.arange(self.key_count, dtype=np.int32)

    @cached_property
    def keys(self) -> np.ndarray:  # type: ignore[override]
        keys = np.empty(self._blocks.size, np.int32)
        _number_rows(self._blocks.records, self._blocks.bounds, keys)
        return keys


class _CountedInPlace(Partition):
    """Blocks are few, so records are counted where they lie."""

    def __init__(
        self, table: BlocksLike, maps: Maps, class_count: int, with_rows: bool, classes: np.ndarray
    ) -> None:
        steps, tables, self.key_count, offset = [], [np.empty(0, np.int64)], 1, 0
        for field, codes in maps:
            steps.append((*table.layout[field, :SIZE], offset))
            tables.append(codes * self.key_count)
            self.key_count, offset = self.key_count * (int(codes.max()) + 1), offset + len(codes)
        plan, lookup = np.array(steps, np.int64).reshape(-1, 4), np.concatenate(tables)
        self.keys = np.empty(table.size if with_rows else 0, np.int32)
        shape = self.key_count + 8, class_count
        counters = table.over_rows(_counters, plan, lookup, shape, classes, self.keys)
        self.counts, self.block_keys = ClassCounts.of_matrix(counters)
        self._maps, self._class_count = maps, class_count

    def entry_by_row(self, by_entry: np.ndarray, classes: np.ndarray) -> np.ndarray:
        by_slot = np.zeros((self.key_count, self._class_count))
        by_slot[self.counts.by_entry(self.block_keys), self.counts.classes] = by_entry
        return _by_row(by_slot.reshape(-1), self.keys * np.int32(self._class_count) + classes)

    def folded(self) -> Blocks:
        """One block with a record for each entry, and a field for each map. Its rows are not the table's."""
        sizes = [int(codes.max()) + 1 for _, codes in self._maps]
        layout = lay_out(np.array(sizes, np.int64))
        records = new_records(width_of(layout), self.counts.classes.astype(np.int32), self.counts.weights)
        keys = self.counts.by_entry(self.block_keys)
        for field, size in enumerate(sizes):
            keys, codes = np.divmod(keys, size)
            pack(records, layout[field : field + 1], codes[:, np.newaxis])
        return Blocks.whole(records, layout)


def _counters(
    table: Blocks,
    plan: np.ndarray,
    lookup: np.ndarray,
    shape: tuple[int, int],
    classes: np.ndarray,
    keys: np.ndarray,
) -> np.ndarray:
    """The weight of each key and class. Unless `keys` is empty, each row's goes there."""
    pieces = spans(table.size, min(thread_count(), task_count(table.size * 4)))
    counters = [np.zeros(shape, np.int64) for _ in pieces]
    tasks = [
        (table.records[a:b], classes[a:b], plan, lookup, counter, keys[a:b])
        for (a, b), counter in zip(pieces, counters, strict=True)
    ]
    run(_count_keys, tasks)
    return sum(counters[1:], counters[0])


def partition(
    table: Blocks, maps: Maps, class_count: int, with_rows: bool = False, classes: np.ndarray | None = None
) -> Partition:
    """The blocks of a table that is one block, optionally with other `classes` for its records.

    Values by row need `with_rows`, and a table whose records are its rows in order.
    """
    maps = _in_use(table, maps)
    if _are_few(maps, class_count):
        return _CountedInPlace(
            table, maps, class_count, with_rows, _NONE if classes is None else classes.astype(np.int32)
        )
    if classes is not None:
        table = Blocks.whole(table.records.copy(), table.layout)
        restamp(table.records, classes, weights_of(table.records), classes_of(table.records))
    return _Sorted(table.refine_through(maps, KEEP_ALL))


def _in_use(table: BlocksLike, maps: Maps) -> Maps:
    """Without the code for missing values where a column has none."""
    return [(field, codes[: table.layout[field, SIZE]]) for field, codes in maps]


def _are_few(maps: Maps, class_count: int) -> bool:
    return len(maps) <= 18 and prod(int(codes.max()) + 1 for _, codes in maps) * class_count <= _CACHED_COUNTS


def condensed(table: BlocksLike, maps: Maps, class_count: int) -> BlocksLike:
    """`table.recode(maps)`, with equal rows folded where that is cheap. Only classes survive, not labels."""
    if _are_few(maps, class_count):
        return _CountedInPlace(table, maps, class_count, False, _NONE).folded()
    return table.recode(maps)


def add_up(table: BlocksLike, maps: Maps, class_count: int, measure: Callable[[ClassCounts], Any]) -> Any:
    """A sum over all blocks, wherever the table's rows are."""
    if _are_few(used := _in_use(table, maps), class_count):
        return measure(_CountedInPlace(table, used, class_count, False, _NONE).counts)
    return table.over_blocks(maps, measure)


def _by_row(by_key: np.ndarray, keys: np.ndarray) -> np.ndarray:
    out = np.empty(len(keys), by_key.dtype)
    _look_up(by_key, keys, out)
    return out


@kernel
def _number_rows(records: np.ndarray, bounds: np.ndarray, keys: np.ndarray) -> None:
    for block in range(len(bounds)):
        for place in range(bounds[block, 0], bounds[block, 1]):
            keys[unsigned(records[place, 0] >> ROW_SHIFT)] = block


@kernel
def _look_up(by_key: np.ndarray, keys: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(keys)):
        out[row] = by_key[np.uint32(keys[row])]


@kernel
def _count_keys(
    records: np.ndarray,
    classes: np.ndarray,
    steps: np.ndarray,
    lookup: np.ndarray,
    counters: np.ndarray,
    keys: np.ndarray,
) -> None:
    own_keys, slots, flat = np.empty(256, np.int64), np.zeros(257, np.int64), counters.reshape(-1)
    for tile in range(0, len(records), 256):
        size = min(256, len(records) - tile)
        for row in range(size):
            own_keys[row] = 0
        for step in range(len(steps)):
            word, shift, mask, offset = (
                unsigned(steps[step, 0]),
                steps[step, 1],
                steps[step, 2],
                steps[step, 3],
            )
            for row in range(size):
                own_keys[row] += lookup[
                    unsigned(offset + (records[unsigned(tile + row), word] >> shift & mask))
                ]
        for row in range(size):
            own = (
                classes[unsigned(tile + row)]
                if len(classes)
                else records[unsigned(tile + row), 0] & CLASS_MASK
            )
            slots[row] = own_keys[row] * counters.shape[1] + own
        following = unsigned(slots[0])
        for row in range(size):
            slot, following = following, unsigned(slots[row + 1])
            flat[slot] += records[unsigned(tile + row), 1] >> WEIGHT_SHIFT
        for row in range(size if len(keys) else 0):
            keys[unsigned(tile + row)] = own_keys[row]


@kernel
def _find_entries(
    keys: np.ndarray,
    classes: np.ndarray,
    ranges: np.ndarray,
    entry_classes: np.ndarray,
    by_entry: np.ndarray,
    out: np.ndarray,
) -> None:
    for row in range(len(keys)):
        entry, end = ranges[np.uint32(keys[row]), 0], ranges[np.uint32(keys[row]), 1]
        length = end - entry
        while length > 1:  # Classes ascend within a block.
            half = length >> 1
            entry += half * (entry_classes[unsigned(entry + half)] <= classes[row])
            length -= half
        out[row] = by_entry[unsigned(entry)]


@kernel
def _number(keys: np.ndarray, numbers: np.ndarray, out: np.ndarray) -> None:
    count = 0
    for row in range(len(keys)):
        key = np.uint32(keys[row])
        if numbers[key] < 0:
            numbers[key] = count
            count += 1
        out[row] = numbers[key]
