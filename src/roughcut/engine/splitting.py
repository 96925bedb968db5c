"""Kernels that split blocks. `bounds` holds each block's first record and the one past its last."""

import numpy as np

from roughcut.engine.records import CLASS_MASK, LABEL_MASK, MASK, SHIFT, WORD
from roughcut.parallel import inlined, kernel, signed, unsigned

BUCKETS = 256
_SPREAD = 0x9E3779B97F4A7C15 - (1 << 64)
_OTHER_SPREAD = 0x2545F4914F6CDD1D


@kernel
def key_masks(layout: np.ndarray, fields: np.ndarray, width: int) -> tuple[np.ndarray, int, int]:
    """(word, mask) for each word that the fields use.

    If they all lie in a short stretch of one word, also its lowest bit and how many keys it can hold.
    """
    by_word = np.zeros(width, np.int64)
    for field in fields:
        by_word[layout[field, WORD]] |= layout[field, MASK] << layout[field, SHIFT]
    masks = np.zeros((width, 2), np.int64)
    used = 0
    for word in range(width):
        if by_word[word]:
            masks[used, 0], masks[used, 1] = word, by_word[word]
            used += 1
    if used > 1:
        return masks[:used], 0, 1 << 62
    shift, stretch = 0, unsigned(masks[0, 1])
    while stretch and not stretch & unsigned(1):
        shift += 1
        stretch >>= unsigned(1)
    return masks[:1], shift, signed(min(stretch, unsigned(1 << 62))) + 1


@inlined
def _key(records: np.ndarray, row: int, masks: np.ndarray) -> int:
    """The masked word itself if there is one, else a hash of them."""
    key = records[row, unsigned(masks[0, 0])] & masks[0, 1]
    for part in range(1, len(masks)):
        key = (key ^ key >> 32) * _OTHER_SPREAD ^ records[row, unsigned(masks[part, 0])] & masks[part, 1]
    return key


@inlined
def _agree(records: np.ndarray, one: int, others: np.ndarray, other: int, masks: np.ndarray) -> bool:
    differing = 0
    for part in range(len(masks)):
        word = unsigned(masks[part, 0])
        differing |= (records[one, word] ^ others[other, word]) & masks[part, 1]
    return differing == 0


@kernel
def split(
    records: np.ndarray,
    bounds: np.ndarray,
    masks: np.ndarray,
    shift: int,
    key_count: int,
    keep_size: int,
    out: np.ndarray,
    at: int,
) -> tuple[np.ndarray, int]:
    """Copy to out[at:] each new block that has two labels, or at least `keep_size` records.

    Records keep their order within a block. Returns the new bounds and the number of records copied.
    """
    largest = total = 0
    for block in range(len(bounds)):
        largest = max(largest, bounds[block, 1] - bounds[block, 0])
        total += bounds[block, 1] - bounds[block, 0]
    most_groups = min(largest, key_count)
    slots = np.empty(8 * most_groups + 8, np.int32)
    group_of = np.empty(largest, np.int32)
    # For each group: its key, its first record, its size (later its place in `out`), and its label or -1.
    groups = np.empty((most_groups, 4), np.int64)
    new_bounds = np.empty((min(total // min(keep_size, 2), len(bounds) * most_groups), 2), np.int64)
    kept, first_at = 0, at

    for block in range(len(bounds)):
        start, size = bounds[block, 0], bounds[block, 1] - bounds[block, 0]
        direct = key_count <= 8 * size
        slot_count, drop = 4, 62
        while slot_count < (key_count if direct else 4 * size):
            slot_count, drop = slot_count * 2, drop - 1
        for slot in range(key_count if direct else slot_count):
            slots[slot] = -1

        group_count = 0
        for offset in range(size):
            row = unsigned(start + offset)
            key = _key(records, row, masks)
            label = records[row, 1] & LABEL_MASK
            slot = (key >> shift if direct else (key ^ key >> 29) * _SPREAD >> drop) & slot_count - 1
            while True:
                group = signed(slots[unsigned(slot)])
                if group < 0:
                    group = slots[unsigned(slot)] = group_count
                    groups[group, 0], groups[group, 1] = key, start + offset
                    groups[group, 2], groups[group, 3] = 1, label
                    group_count += 1
                    break
                if groups[group, 0] == key and (
                    len(masks) == 1 or _agree(records, row, records, unsigned(groups[group, 1]), masks)
                ):
                    groups[group, 2] += 1
                    groups[group, 3] = label if groups[group, 3] == label else -1
                    break
                slot = slot + 1 & slot_count - 1
            group_of[offset] = group

        block_at = at
        for group in range(group_count):
            if groups[group, 3] < 0 or groups[group, 2] >= keep_size:
                new_bounds[kept, 0], new_bounds[kept, 1] = at, at + groups[group, 2]
                groups[group, 2], at = at, at + groups[group, 2]
                kept += 1
            else:
                groups[group, 2] = -1
        for offset in range(size if at > block_at else 0):
            owner = unsigned(group_of[offset])
            place = groups[owner, 2]
            if place >= 0:
                groups[owner, 2] = place + 1
                for word in range(records.shape[1]):
                    out[place, word] = records[unsigned(start + offset), word]
    return new_bounds[:kept], at - first_at


@kernel
def choose_buckets(records: np.ndarray, masks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A bucket for each record, the same for all that agree on the masks; and each bucket's size."""
    buckets = np.empty(len(records), np.int32)
    sizes = np.zeros(BUCKETS, np.int64)
    for row in range(len(records)):
        key = _key(records, unsigned(row), masks)
        bucket = (key ^ key >> 31) * _OTHER_SPREAD >> 56 & BUCKETS - 1
        buckets[row] = bucket
        sizes[bucket] += 1
    return buckets, sizes


@kernel
def scatter(records: np.ndarray, buckets: np.ndarray, places: np.ndarray, out: np.ndarray) -> None:
    """Copy each record to the next place of its bucket."""
    for row in range(len(records)):
        bucket = unsigned(buckets[row])
        place = unsigned(places[bucket])
        places[bucket] += 1
        for word in range(records.shape[1]):
            out[place, word] = records[row, word]


@kernel
def locate(records: np.ndarray, masks: np.ndarray, examples: np.ndarray, found: np.ndarray) -> None:
    """For each record, the example that agrees with it on the masks; else a negative hash of its key."""
    slot_count, drop = 4, 62
    while slot_count < 8 * len(examples):
        slot_count, drop = slot_count * 2, drop - 1
    slots = np.zeros(slot_count, np.int32)
    for example in range(len(examples)):
        key = _key(examples, unsigned(example), masks)
        slot = (key ^ key >> 29) * _SPREAD >> drop & slot_count - 1
        while slots[slot] and not _agree(examples, unsigned(example), examples, unsigned(slots[slot] - 1), masks):
            slot = slot + 1 & slot_count - 1
        slots[slot] = example + 1
    for row in range(len(records)):
        key = _key(records, unsigned(row), masks)
        slot = (key ^ key >> 29) * _SPREAD >> drop & slot_count - 1
        while slots[slot] and not _agree(records, unsigned(row), examples, unsigned(slots[slot] - 1), masks):
            slot = slot + 1 & slot_count - 1
        found[row] = (
            slots[slot] - 1 if slots[slot] else ~((key ^ key >> 31) * _OTHER_SPREAD >> 24 & (1 << 39) - 1)
        )


@kernel
def find_conflict(records: np.ndarray, start: int, stop: int) -> int:
    """A record whose label is not that of the first, of another class if possible; -1 if there is none."""
    found = -1
    for row in range(start + 1, stop):
        if (records[row, 1] ^ records[start, 1]) & LABEL_MASK:
            found = row
            if (records[row, 0] ^ records[start, 0]) & CLASS_MASK:
                break
    return found


@kernel
def varying_bits(records: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """For each word, the bits that are not constant within every block."""
    varying = np.zeros(records.shape[1], np.int64)
    for block in range(len(bounds)):
        for row in range(bounds[block, 0] + 1, bounds[block, 1]):
            for word in range(records.shape[1]):
                varying[word] |= records[row, word] ^ records[row - 1, word]
    return varying
