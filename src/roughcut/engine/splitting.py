"""Kernels that split blocks. `records` describes the arrays `records`, `layout` and `bounds`.

`masks` stands for a set of fields. It has a row (WORD, BITS) for each word that they use, and two records
agree on the fields if they are equal in those bits.
"""

import numpy as np

from roughcut.engine.records import MASK, SHIFT, START, STOP, WORD, class_at, label_at
from roughcut.parallel import inlined, kernel, signed, unsigned

BITS = 1
BUCKETS = 256
HASHES = 1 << 39  # How many different hashes `locate` gives.
# Odd numbers, by which a key is multiplied so that all its bits affect the highest.
_MIXER = 0x9E3779B97F4A7C15 - (1 << 64)
_OTHER_MIXER = 0x2545F4914F6CDD1D


@kernel
def key_masks(layout: np.ndarray, fields: np.ndarray, width: int) -> tuple[np.ndarray, int, int]:
    """The `masks` of these fields, and the `shift` and `key_count` that `split` takes.

    If the fields all lie in one word, `shift` is their lowest bit, and the masked word shifted by that is
    below `key_count`. Otherwise `key_count` is huge.
    """
    by_word = np.zeros(width, np.int64)
    for field in fields:
        by_word[layout[field, WORD]] |= layout[field, MASK] << layout[field, SHIFT]
    masks = np.zeros((width, 2), np.int64)
    used = 0
    for word in range(width):
        if by_word[word]:
            masks[used, WORD], masks[used, BITS] = word, by_word[word]
            used += 1
    if used > 1:
        return masks[:used], 0, 1 << 62
    shift, stretch = 0, unsigned(masks[0, BITS])
    while stretch and not stretch & unsigned(1):
        shift += 1
        stretch >>= unsigned(1)
    return masks[:1], shift, signed(min(stretch, unsigned(1 << 62))) + 1


@inlined
def _key(records: np.ndarray, row: int, masks: np.ndarray) -> int:
    """The masked word itself if there is one, else a hash of them."""
    key = records[row, unsigned(masks[0, WORD])] & masks[0, BITS]
    for part in range(1, len(masks)):
        key = (key ^ key >> 32) * _OTHER_MIXER ^ records[row, unsigned(masks[part, WORD])] & masks[part, BITS]
    return key


@inlined
def _table_for(keys: int) -> tuple[int, int]:
    """The size of a hash table for so many keys, and the low bits of a hash that are dropped to index it."""
    slot_count, drop = 4, 62
    while slot_count < keys:
        slot_count, drop = slot_count * 2, drop - 1
    return slot_count, drop


@inlined
def _first_slot(key: int, drop: int, slot_count: int) -> int:
    return (key ^ key >> 29) * _MIXER >> drop & slot_count - 1


@inlined
def _rehashed(key: int) -> int:
    """A hash unrelated to `_first_slot`'s, so that keys which share a bucket do not also share slots."""
    return (key ^ key >> 31) * _OTHER_MIXER


@inlined
def _agree(records: np.ndarray, one: int, others: np.ndarray, other: int, masks: np.ndarray) -> bool:
    differing = 0
    for part in range(len(masks)):
        word = unsigned(masks[part, WORD])
        differing |= (records[one, word] ^ others[other, word]) & masks[part, BITS]
    return differing == 0


@inlined
def _copy(records: np.ndarray, row: int, out: np.ndarray, place: int) -> None:
    """Most records have three or four words, for which a loop would cost more than the copying."""
    last = unsigned(records.shape[1] - 1)
    middle = min(unsigned(2), last)
    words = records[row, 0], records[row, 1], records[row, middle], records[row, last]
    out[place, 0], out[place, 1], out[place, middle], out[place, last] = words
    for word in range(3, records.shape[1] - 1):
        out[place, unsigned(word)] = records[row, unsigned(word)]


@inlined
def _number_groups(
    records: np.ndarray,
    start: int,
    size: int,
    masks: np.ndarray,
    scratch: tuple[np.ndarray, np.ndarray, np.ndarray],
    group_of: np.ndarray,
) -> int:
    """Give `size` records from `start` one number in `group_of` if they agree. Returns how many numbers.

    Records claim the slots of a hash table, and the earliest wins. One that agrees with its slot's winner
    joins it, and the rest try again with another hash. So nothing is cleared, and few branches are guessed.
    """
    slots, keys, waiting = scratch
    for offset in range(size):
        keys[offset], waiting[offset] = _key(records, unsigned(start + offset), masks), offset
    groups, count, mixer = 0, size, unsigned(_MIXER)
    while count:
        drop = unsigned(_table_for(4 * count)[1])
        for back in range(count):
            member = waiting[unsigned(count - 1 - back)]
            slots[unsigned(keys[member]) * mixer >> drop] = member
        left = 0
        for place in range(count):
            member = waiting[place]
            winner = slots[unsigned(keys[member]) * mixer >> drop]
            group_of[member] = groups
            group_of[member] = group_of[winner]
            groups += winner == member
            agrees = keys[member] == keys[winner]
            if len(masks) > 1:  # Then a key is only a hash.
                agrees = _agree(records, unsigned(start + member), records, unsigned(start + winner), masks)
            waiting[unsigned(left)] = member
            left += not agrees
        count, mixer = left, mixer * unsigned(_OTHER_MIXER)
    return groups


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

    `masks`, `shift` and `key_count` come from `key_masks`. A *group* is a new block that may yet be dropped.
    Records keep their order within a block. Returns the new bounds and the number of records copied.
    """
    largest = total = 0
    for block in range(len(bounds)):
        largest = max(largest, bounds[block, STOP] - bounds[block, START])
        total += bounds[block, STOP] - bounds[block, START]
    most_groups = min(largest, key_count)
    hashed = min(largest, key_count // 2 + 1)  # The most records of a block whose keys are hashed.
    scratch = np.empty(8 * hashed + 8, np.uint32), np.empty(hashed, np.int64), np.empty(hashed, np.uint32)
    group_of = np.empty(largest + 1, np.int32)  # For each record of the block in hand.
    # For each group: the bits that any of its labels has and those that all have, and its size, which becomes
    # its next place in `out` (negative if it is dropped).
    groups = np.empty((3, min(2 * largest, key_count)), np.int64)
    any_label, all_labels, sizes = groups[0], groups[1], groups[2]
    new_bounds = np.empty((min(total // min(keep_size, 2), len(bounds) * most_groups) + 1, 2), np.int64)
    kept, first_at = 0, at

    for block in range(len(bounds)):
        start, size = bounds[block, START], bounds[block, STOP] - bounds[block, START]
        if key_count <= 2 * size:  # Keys are few enough to be the groups' numbers.
            group_count, word = key_count, unsigned(masks[0, WORD])
            for offset in range(size):
                group_of[offset] = records[unsigned(start + offset), word] >> shift & key_count - 1
        else:
            group_count = _number_groups(records, start, size, masks, scratch, group_of)
            if group_count == size and keep_size > 1:
                continue

        # Each loop reads the next group before it writes, or that read would wait for the write.
        for part in range(group_count):
            sizes[part], any_label[part], all_labels[part] = 0, 0, -1
        group_of[size], following = 0, unsigned(group_of[0])
        for offset in range(size):
            label = label_at(records, unsigned(start + offset))
            group, following = following, unsigned(group_of[offset + 1])
            count, some, every = sizes[group], any_label[group], all_labels[group]
            sizes[group], any_label[group], all_labels[group] = count + 1, some | label, every & label

        block_at = at
        for part in range(group_count):
            count = sizes[part]
            stays = (count >= keep_size) | ((count > 0) & (any_label[part] != all_labels[part]))
            new_bounds[unsigned(kept), START], new_bounds[unsigned(kept), STOP] = at, at + count
            sizes[part], at, kept = at if stays else -1 - size, at + count * stays, kept + stays
        following = unsigned(group_of[0])
        for offset in range(size if at > block_at else 0):
            group, following = following, unsigned(group_of[offset + 1])
            place = sizes[group]
            sizes[group] = place + 1
            # A dropped record goes to the next free place, which costs less than a wrong guess at a branch.
            _copy(records, unsigned(start + offset), out, unsigned(place if place >= 0 else at))
    return new_bounds[:kept], at - first_at


@kernel
def choose_buckets(records: np.ndarray, masks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A bucket for each record, the same for all that agree on the masks; and each bucket's size."""
    buckets = np.empty(len(records), np.int32)
    sizes = np.zeros(BUCKETS, np.int64)
    for row in range(len(records)):
        bucket = _rehashed(_key(records, unsigned(row), masks)) >> 56 & BUCKETS - 1
        buckets[row] = bucket
        sizes[bucket] += 1
    return buckets, sizes


@kernel
def scatter(records: np.ndarray, buckets: np.ndarray, places: np.ndarray, out: np.ndarray) -> None:
    """Copy each record to the next place of its bucket. `places` has that row of `out` for each bucket."""
    for row in range(len(records)):
        bucket = unsigned(buckets[row])
        place = unsigned(places[bucket])
        places[bucket] += 1
        _copy(records, unsigned(row), out, place)


@kernel
def locate(records: np.ndarray, masks: np.ndarray, examples: np.ndarray) -> np.ndarray:
    """For each record, which of the records `examples` agrees with it; else a negative hash of its key."""
    slot_count, drop = _table_for(8 * len(examples))
    slots = np.full(slot_count, -1, np.int32)  # A hash table of examples; -1 is free.
    for example in range(len(examples)):
        key = _key(examples, unsigned(example), masks)
        slot = _first_slot(key, drop, slot_count)
        while slots[slot] >= 0 and not _agree(examples, example, examples, unsigned(slots[slot]), masks):
            slot = slot + 1 & slot_count - 1
        slots[slot] = example
    found = np.empty(len(records), np.int64)
    for row in range(len(records)):
        key = _key(records, unsigned(row), masks)
        slot = _first_slot(key, drop, slot_count)
        while slots[slot] >= 0 and not _agree(records, unsigned(row), examples, unsigned(slots[slot]), masks):
            slot = slot + 1 & slot_count - 1
        found[row] = slots[slot] if slots[slot] >= 0 else ~(_rehashed(key) >> 24 & HASHES - 1)
    return found


@kernel
def sifted(records: np.ndarray, masks: np.ndarray, examples: np.ndarray) -> np.ndarray:
    """The places of all records that agree with one of the `examples`, and of a few others."""
    bit_count, drop = _table_for(64 * len(examples) + 64)
    bits = np.zeros(bit_count >> 6, np.int64)
    for example in range(len(examples)):
        bit = _first_slot(_key(examples, unsigned(example), masks), drop, bit_count)
        bits[bit >> 6] |= 1 << (bit & 63)
    places, count = np.empty(len(records), np.int64), 0
    for row in range(len(records)):
        bit = _first_slot(_key(records, unsigned(row), masks), drop, bit_count)
        if bits[unsigned(bit >> 6)] >> (bit & 63) & 1:
            places[count], count = row, count + 1
    return places[:count]


@kernel
def find_conflict(records: np.ndarray, start: int, stop: int) -> int:
    """A record whose label is not that of the first, of another class if possible; -1 if there is none."""
    found = -1
    for row in range(start + 1, stop):
        if label_at(records, row) != label_at(records, start):
            found = row
            if class_at(records, row) != class_at(records, start):
                break
    return found


@kernel
def varying_bits(records: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """For each word, the bits that are not constant within every block."""
    varying = np.zeros(records.shape[1], np.int64)
    for block in range(len(bounds)):
        for row in range(bounds[block, START] + 1, bounds[block, STOP]):
            for word in range(records.shape[1]):
                varying[word] |= records[row, word] ^ records[row - 1, word]
    return varying
