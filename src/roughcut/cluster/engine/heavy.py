"""What a worker does with its share of the *heavy* blocks, those too large to move to one place.

Each is known by an example record, with which its rows agree on the masks (see `splitting`). All other
blocks are *light*.
"""

from dataclasses import dataclass

import numpy as np

from roughcut.engine import records as record
from roughcut.engine import splitting
from roughcut.engine.blocks import Blocks
from roughcut.engine.records import OFFSET, SIZE, class_at, label_at, slot_at, weight_at
from roughcut.parallel import kernel, unsigned

_ROUTES_AN_ADDRESS = 64


@dataclass(frozen=True)
class Heavy:
    masks: np.ndarray
    examples: np.ndarray

    def locate(self, records: np.ndarray) -> np.ndarray:
        """Each record's heavy block, or else a negative hash that is the same throughout its block."""
        return splitting.locate(records, self.masks, self.examples)

    def routes(self, sampled: np.ndarray, count: int) -> np.ndarray:
        """An address for each remainder of a hash, so that each gets as much of the sampled light blocks."""
        found, size = self.locate(sampled), _ROUTES_AN_ADDRESS * count
        loads = np.bincount(found[found < 0] % size, minlength=size) + 1 / _ROUTES_AN_ADDRESS
        return ((loads.cumsum() - loads / 2) * count / loads.sum()).astype(np.int32)

    def send(self, routes: np.ndarray, count: int, shard: Blocks) -> tuple[np.ndarray, np.ndarray]:
        """A `shuffling.Sender` of the light blocks, to `count` addresses. The heavy ones go nowhere."""
        return _addresses(self.locate(shard.records), routes, count), shard.records


@kernel
def _addresses(found: np.ndarray, routes: np.ndarray, nowhere: int) -> np.ndarray:
    """Each record's address, from the results of `Heavy.locate` and `Heavy.routes`."""
    addresses = np.empty(len(found), np.int32)
    for row in range(len(found)):
        addresses[row] = routes[found[row] % len(routes)] if found[row] < 0 else nowhere
    return addresses


def survey(shard: Blocks, share: float) -> tuple[np.ndarray, np.ndarray]:
    """Random records, so that no period in the table can hide a block; and two that conflict if any do."""
    random = np.random.default_rng(shard.size)
    picked = random.integers(0, max(shard.size, 1), int(share * shard.size + random.random()))
    other = splitting.find_conflict(shard.records, 0, shard.size)
    return shard.records[picked], shard.records[[0, other][: shard.size]]


def census(shard: Blocks, heavy: Heavy) -> tuple[np.ndarray, np.ndarray]:
    """Each heavy block's number of records, and its *dissenter*: a row without the example's label, or -1."""
    return _take_census(shard.records, heavy.locate(shard.records), record.labels_of(heavy.examples))


def add_censuses(parts: list[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    return np.sum([sizes for sizes, _ in parts], axis=0), np.max([rows for _, rows in parts], axis=0)


@kernel
def _take_census(records: np.ndarray, found: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`found` has each record's heavy block, and `labels` the label of each block's example."""
    sizes, dissenters = np.zeros(len(labels), np.int64), np.full(len(labels), -1)
    for row in range(len(records)):
        block = found[row]
        if block >= 0:
            sizes[block] += 1
            if dissenters[block] < 0 and label_at(records, row) != labels[block]:
                dissenters[block] = records[row, record.ROW_WORD] >> record.ROW_SHIFT
    return sizes, dissenters


def inside(shard: Blocks, heavy: Heavy) -> Blocks:
    return Blocks.whole(shard.records.compress(heavy.locate(shard.records) >= 0, axis=0), shard.layout)


def varying_bits(shard: Blocks, heavy: Heavy) -> np.ndarray:
    return np.bitwise_or.reduce(shard.records ^ heavy.examples[heavy.locate(shard.records)], axis=0)


def tally(shard: Blocks, heavy: Heavy, fields: np.ndarray, class_count: int) -> np.ndarray:
    """The weight in each block, class and slot (one code of one field)."""
    ends, plan = fields[:, SIZE].cumsum(), fields.copy()
    plan[:, OFFSET] = ends - fields[:, SIZE]
    counts = np.zeros((len(heavy.examples), class_count, ends[-1]), np.int64)
    _tally(shard.records, heavy.locate(shard.records), plan, counts)
    return counts


@kernel
def _tally(records: np.ndarray, found: np.ndarray, plan: np.ndarray, counts: np.ndarray) -> None:
    """Add to `counts` (heavy blocks × classes × the plan's slots). `found` has each record's block."""
    for row in range(len(records)):
        block, code, weight = unsigned(found[row]), unsigned(class_at(records, row)), weight_at(records, row)
        # Four slots are found before any is added to, or each search would wait for the addition before it.
        for field in range(0, len(plan) - 3, 4):
            a, b = slot_at(records, row, plan, field), slot_at(records, row, plan, field + 1)
            c, d = slot_at(records, row, plan, field + 2), slot_at(records, row, plan, field + 3)
            for slot in (a, b, c, d):
                counts[block, code, slot] += weight
        for field in range(len(plan) & ~3, len(plan)):
            counts[block, code, slot_at(records, row, plan, field)] += weight
