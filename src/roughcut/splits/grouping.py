"""Rows that share a key lie in one block. These kernels find the blocks that hold two labels."""

import numpy as np

from roughcut.parallel import kernel, unsigned

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def scrambled(words: np.ndarray) -> np.ndarray:
    """64-bit words, mixed so that their order says nothing about them. Different words stay different."""
    mixed = words.view(np.uint64) * _GOLDEN
    mixed ^= mixed >> np.uint64(32)
    mixed *= np.uint64(0xD6E8FEB86659FD93)
    mixed ^= mixed >> np.uint64(32)
    return mixed.view(np.int64)


def multipliers(count: int) -> np.ndarray:
    """Random odd words. Σ multiplier × bin over the columns is a key for a row's block."""
    return np.random.PCG64(0).random_raw(count).view(np.int64) | 1


@kernel
def predecessors(keys: np.ndarray) -> np.ndarray:
    """For each place, the last one before it that has the same key, or -1."""
    bits = 2
    while 1 << bits < 4 * len(keys):
        bits += 1
    latest = np.empty(1 << bits, np.int32)
    latest[:] = -1
    before = np.empty(len(keys), np.int32)
    for place in range(len(keys)):
        slot = unsigned(keys[place]) * _GOLDEN >> unsigned(64 - bits)
        while latest[slot] >= 0 and keys[unsigned(latest[slot])] != keys[place]:
            slot = (slot + unsigned(1)) & unsigned(len(latest) - 1)
        before[place], latest[slot] = latest[slot], place
    return before


@kernel
def numbered(keys: np.ndarray) -> np.ndarray:
    """The keys as 0, 1, 2 … in the order of their first appearance."""
    numbers, count = predecessors(keys), 0
    for place in range(len(keys)):
        before = numbers[place]
        numbers[place] = count if before < 0 else numbers[unsigned(before)]
        count += before < 0
    return numbers


@kernel
def undecided(keys: np.ndarray, rows: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Those of `rows` whose block holds two labels, and a number for the block of each.

    `keys` goes with `rows`, and `labels` has an entry for every row of the table.
    """
    blocks = numbered(keys)
    label_of, number_of = np.empty(len(rows), np.int32), np.empty(len(rows), np.int32)
    seen, mixed = 0, 0
    for place in range(len(rows)):
        block, label = unsigned(blocks[place]), labels[unsigned(rows[place])]
        if blocks[place] == seen:
            label_of[block], number_of[block] = label, -1
            seen += 1
        elif label != label_of[block] and number_of[block] < 0:
            number_of[block] = mixed
            mixed += 1
    kept, count = np.empty(len(rows), np.int32), 0
    for place in range(len(rows)):
        number = number_of[unsigned(blocks[place])]
        kept[unsigned(count)], blocks[unsigned(count)] = rows[place], number
        count += number >= 0
    return kept[:count], blocks[:count]


@kernel
def conflicts(keys: np.ndarray, order: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Going through the rows in `order`: each that differs in label from the one before it in its block.

    Returns the earlier rows and the later ones. `keys` and `labels` have an entry for every row.
    """
    in_order = np.empty(len(order), np.int64)
    for place in range(len(order)):
        in_order[place] = keys[unsigned(order[place])]
    earlier, later, count = predecessors(in_order), np.empty(len(order), np.int32), 0
    for place in range(len(order)):
        row, before = order[place], earlier[place]
        other = order[unsigned(place if before < 0 else before)]
        earlier[unsigned(count)], later[unsigned(count)] = other, row
        count += labels[unsigned(row)] != labels[unsigned(other)]
    return earlier[:count], later[:count]
