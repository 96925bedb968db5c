"""What a worker does with its share of the *heavy* blocks, those too large to move to one place.

Each is known by an example record, with which its rows agree on the masks.
"""

from dataclasses import dataclass

import numpy as np

from roughcut.engine import records as record
from roughcut.engine import splitting
from roughcut.engine.blocks import Blocks
from roughcut.engine.records import CLASS_MASK, MASK, SHIFT, SIZE, WEIGHT_SHIFT, WORD
from roughcut.parallel import kernel, unsigned

_ROUTES_AN_ADDRESS = 64


@dataclass(frozen=True)
class Heavy:
    masks: np.ndarray
    examples: np.ndarray

    def locate(self, records: np.ndarray) -> np.ndarray:
        """Each record's heavy block, or else a negative hash that is the same throughout its block."""
        found = np.empty(len(records), np.int64)
        splitting.locate(records, self.masks, self.examples, found)
        return found

    def routes(self, sampled: np.ndarray, count: int) -> np.ndarray:
        """An address for each remainder of a hash, so that each gets as much of the sampled light blocks."""
        found, size = self.locate(sampled), _ROUTES_AN_ADDRESS * count
        loads = np.bincount(found[found < 0] % size, minlength=size) + 1 / _ROUTES_AN_ADDRESS
        return ((loads.cumsum() - loads / 2) * count / loads.sum()).astype(np.int32)

    def send(self, routes: np.ndarray, count: int, shard: Blocks) -> tuple[np.ndarray, np.ndarray]:
        """The light blocks go to `count` addresses."""
        addresses = np.empty(shard.size, np.int32)
        _address(self.locate(shard.records), routes, count, addresses)
        return addresses, shard.records


@kernel
def _address(found: np.ndarray, routes: np.ndarray, nowhere: int, addresses: np.ndarray) -> None:
    for row in range(len(found)):
        addresses[row] = routes[found[row] % len(routes)] if found[row] < 0 else nowhere


def survey(shard: Blocks, share: float) -> tuple[np.ndarray, np.ndarray]:
    """Random records, so that no period in the table can hide a block; and two that conflict if any do."""
    random = np.random.default_rng(shard.size)
    picked = random.integers(0, max(shard.size, 1), int(share * shard.size + random.random()))
    other = splitting.find_conflict(shard.records, 0, shard.size)
    return shard.records[picked], shard.records[[0, other][: shard.size]]


def census(shard: Blocks, heavy: Heavy) -> tuple[np.ndarray, np.ndarray]:
    """Each block's records, and a row whose label is not its example's (or -1)."""
    found = heavy.locate(shard.records)
    sizes, dissenters = np.zeros(len(heavy.examples), np.int64), np.full(len(heavy.examples), -1)
    _take_census(shard.records, found, record.labels_of(heavy.examples), sizes, dissenters)
    return sizes, dissenters


def add_censuses(parts: list[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    return np.sum([sizes for sizes, _ in parts], axis=0), np.max([rows for _, rows in parts], axis=0)


@kernel
def _take_census(
    records: np.ndarray, found: np.ndarray, labels: np.ndarray, sizes: np.ndarray, dissenters: np.ndarray
) -> None:
    for row in range(len(records)):
        block = found[row]
        if block >= 0:
            sizes[block] += 1
            if dissenters[block] < 0 and records[row, 1] & record.LABEL_MASK != labels[block]:
                dissenters[block] = records[row, 0] >> record.ROW_SHIFT


def inside(shard: Blocks, heavy: Heavy) -> Blocks:
    return Blocks.whole(shard.records.compress(heavy.locate(shard.records) >= 0, axis=0), shard.layout)


def varying_bits(shard: Blocks, heavy: Heavy) -> np.ndarray:
    return np.bitwise_or.reduce(shard.records ^ heavy.examples[heavy.locate(shard.records)], axis=0)


def tally(shard: Blocks, heavy: Heavy, fields: np.ndarray, class_count: int) -> np.ndarray:
    """The weight in each block, class and slot (one code of one field)."""
    ends = fields[:, SIZE].cumsum()
    counts = np.zeros((len(heavy.examples), class_count, ends[-1]), np.int64)
    _tally(shard.records, heavy.locate(shard.records), fields, ends - fields[:, SIZE], counts)
    return counts


@kernel
def _tally(
    records: np.ndarray, found: np.ndarray, fields: np.ndarray, first_slots: np.ndarray, counts: np.ndarray
) -> None:
    for row in range(len(records)):
        block, own = unsigned(found[row]), unsigned(records[row, 0] & CLASS_MASK)
        weight = records[row, 1] >> WEIGHT_SHIFT
        for field in range(len(fields)):
            code = records[row, unsigned(fields[field, WORD])] >> fields[field, SHIFT] & fields[field, MASK]
            counts[block, own, unsigned(first_slots[field] + code)] += weight
