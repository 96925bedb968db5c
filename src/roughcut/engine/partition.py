"""Every block of a table under some fields, decided or not, as the measures need them."""

from collections.abc import Callable
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np

from roughcut.engine import records as record
from roughcut.engine.blocks import Blocks
from roughcut.engine.counts import ClassCounts
from roughcut.engine.protocol import KEEP_ALL, BlocksLike, Maps
from roughcut.engine.records import MASK, OFFSET, SHIFT, START, STOP, WORD, class_at, weight_at
from roughcut.parallel import kernel, run, spans, task_count, thread_count, unsigned

_CACHED_COUNTS = 1 << 18
_TILE = 256
_NONE = np.empty(0, np.int32)


@dataclass(frozen=True)
class Partition:
    """Blocks with their rows. Each block has a *key*, a small number; not every key need have a block."""

    counts: ClassCounts
    keys: np.ndarray  # Of each row.
    block_keys: np.ndarray  # Of each block, ascending.

    def by_row(self, by_block: np.ndarray) -> np.ndarray:
        """For each row, its block's value."""
        by_key = np.zeros(self.block_keys[-1] + 1, by_block.dtype)
        by_key[self.block_keys] = by_block
        return _look_up(by_key, self.keys)

    def entry_by_row(self, by_entry: np.ndarray, classes: np.ndarray) -> np.ndarray:
        """For each row, the value of the entry of `counts` that has its block and its class."""
        key_count, class_count = int(self.block_keys[-1]) + 1, int(self.counts.classes.max()) + 1
        if key_count * class_count <= _CACHED_COUNTS:
            by_key_and_class = np.zeros((key_count, class_count))
            by_key_and_class[self.counts.by_entry(self.block_keys), self.counts.classes] = by_entry
            return _look_up(by_key_and_class.reshape(-1), self.keys * np.int32(class_count) + classes)
        ranges, starts = np.zeros((key_count, 2), np.int64), self.counts.starts
        ranges[self.block_keys, START], ranges[self.block_keys, STOP] = starts[:-1], starts[1:]
        pieces = spans(len(classes), task_count(4 * len(classes)))
        tasks = [(self.keys[a:b], classes[a:b], ranges, self.counts.classes, by_entry) for a, b in pieces]
        return np.concatenate(run(_find_entries, tasks))

    def numbered(self) -> np.ndarray:
        """Each row's block, counted in order of first appearance."""
        return _number(self.keys, np.full(self.block_keys[-1] + 1, -1, np.int32))


def partition(table: Blocks, maps: Maps, class_count: int, classes: np.ndarray | None = None) -> Partition:
    """The blocks of a table whose records are its rows in order. `classes` may replace those of the rows."""
    maps, keys = record.codes_in_use(table.layout, maps), np.empty(table.size, np.int32)
    if _are_few(maps, class_count):
        classes = _NONE if classes is None else classes.astype(np.int32)
        counts, block_keys = _counted_in_place(table, maps, class_count, classes, keys)
        return Partition(counts, keys, block_keys)
    if classes is not None:
        table = Blocks.whole(table.records.copy(), table.layout)
        record.restamp(table.records, classes, record.weights_of(table.records), classes)
    blocks = table.refine_through(maps, KEEP_ALL)
    _number_rows(blocks.records, blocks.bounds, keys)
    return Partition(blocks.class_counts(), keys, np.arange(len(blocks.bounds)))


def condensed(table: BlocksLike, maps: Maps, class_count: int) -> BlocksLike:
    """`table.recode(maps)`, with equal rows folded where that is cheap. Only classes survive, not labels."""
    if not _are_few(maps, class_count):
        return table.recode(maps)
    counts, block_keys = _counted_in_place(table, maps, class_count)
    layout, keys = record.lay_out(np.array(_sizes(maps), np.int64)), counts.by_entry(block_keys)
    records = record.new_records(record.width_of(layout), counts.classes.astype(np.int32), counts.weights)
    for field, size in enumerate(record.field_sizes(layout)):
        keys, codes = np.divmod(keys, size)
        record.pack(records, layout[field : field + 1], codes[:, np.newaxis])
    return Blocks.whole(records, layout)


def add_up(table: BlocksLike, maps: Maps, class_count: int, measure: Callable[[ClassCounts], Any]) -> Any:
    """A sum over all blocks, wherever the table's rows are."""
    if _are_few(used := record.codes_in_use(table.layout, maps), class_count):
        return measure(_counted_in_place(table, used, class_count)[0])
    return table.over_blocks(maps, measure)


def _sizes(maps: Maps) -> list[int]:
    return [int(codes.max()) + 1 for _, codes in maps]


def _are_few(maps: Maps, class_count: int) -> bool:
    """Whether a counter for each combination of codes and class fits the cache, so no record need move."""
    return len(maps) <= 18 and prod(_sizes(maps)) * class_count <= _CACHED_COUNTS


def _counted_in_place(
    table: BlocksLike, maps: Maps, class_count: int, classes: np.ndarray = _NONE, keys: np.ndarray = _NONE
) -> tuple[ClassCounts, np.ndarray]:
    """The counts, and each block's key: its codes, as the digits of one number. See `_count_keys`."""
    if isinstance(table, Blocks):  # This is free, and sparse blocks then pack no other field.
        table, maps = (
            table.with_fields([field for field, _ in maps]),
            list(enumerate(codes for _, codes in maps)),
        )
    digits, key_count = [], 1
    for (field, codes), size in zip(maps, _sizes(maps), strict=True):
        digits.append((field, codes * key_count))
        key_count *= size
    plan, lookup = record.lookup_plan(table.layout, digits)

    def count(share: Blocks) -> np.ndarray:
        pieces = spans(share.size, min(thread_count(), task_count(share.size * 4)))
        shape = key_count + 8, class_count  # The spare rows keep two threads off one line of the cache.
        tasks = [(share.records[a:b], classes[a:b], plan, lookup, shape, keys[a:b]) for a, b in pieces]
        first, *others = run(_count_keys, tasks)
        return sum(others, first)

    return ClassCounts.of_matrix(table.over_rows(count))


@kernel
def _number_rows(records: np.ndarray, bounds: np.ndarray, keys: np.ndarray) -> None:
    """Write each record's block into `keys`, at its row number."""
    for block in range(len(bounds)):
        for place in range(bounds[block, START], bounds[block, STOP]):
            keys[unsigned(records[place, record.ROW_WORD] >> record.ROW_SHIFT)] = block


@kernel
def _look_up(by_key: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """`by_key[keys]`, without NumPy's copy of the keys as int64."""
    out = np.empty(len(keys), by_key.dtype)
    for row in range(len(keys)):
        out[row] = by_key[np.uint32(keys[row])]
    return out


@kernel
def _count_keys(
    records: np.ndarray,
    classes: np.ndarray,
    plan: np.ndarray,
    lookup: np.ndarray,
    shape: tuple[int, int],
    keys: np.ndarray,
) -> np.ndarray:
    """The weight of each key × class. A record's key is the sum of what it looks up: see `lookup_plan`.

    `classes` and `keys` are empty, or have an entry for each record: the class to use, and room for its key.
    """
    counters = np.zeros(shape[0] * shape[1], np.int64)
    tile_keys, slots = np.empty(_TILE, np.int64), np.zeros(_TILE + 1, np.int64)
    for tile in range(0, len(records), _TILE):
        size = min(_TILE, len(records) - tile)
        tile_keys[:] = 0
        for step in range(len(plan)):
            word, shift, mask = unsigned(plan[step, WORD]), plan[step, SHIFT], plan[step, MASK]
            values = lookup[plan[step, OFFSET] :]
            for row in range(size):
                tile_keys[row] += values[unsigned(records[unsigned(tile + row), word] >> shift & mask)]
        for row in range(size):
            place = unsigned(tile + row)
            code = classes[place] if len(classes) else class_at(records, place)
            slots[row] = tile_keys[row] * shape[1] + code
        following = unsigned(slots[0])  # Read one ahead, or the read would wait for the addition.
        for row in range(size):
            slot, following = following, unsigned(slots[row + 1])
            counters[slot] += weight_at(records, unsigned(tile + row))
        for row in range(size if len(keys) else 0):
            keys[unsigned(tile + row)] = tile_keys[row]
    return counters.reshape(shape)


@kernel
def _find_entries(
    keys: np.ndarray, classes: np.ndarray, ranges: np.ndarray, entry_classes: np.ndarray, by_entry: np.ndarray
) -> np.ndarray:
    """`by_entry` at each row's key and class. `ranges` (keys × START, STOP) has each key's entries."""
    out = np.empty(len(keys), np.float64)
    for row in range(len(keys)):
        entry = ranges[np.uint32(keys[row]), START]
        length = ranges[np.uint32(keys[row]), STOP] - entry
        while length > 1:  # Classes ascend within a block.
            half = length >> 1
            entry += half * (entry_classes[unsigned(entry + half)] <= classes[row])
            length -= half
        out[row] = by_entry[unsigned(entry)]
    return out


@kernel
def _number(keys: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """The rows' `keys`, renumbered in order of first appearance. `numbers` holds -1 for each key."""
    out, count = np.empty(len(keys), np.int64), 0
    for row in range(len(keys)):
        key = np.uint32(keys[row])
        if numbers[key] < 0:
            numbers[key] = count
            count += 1
        out[row] = numbers[key]
    return out
