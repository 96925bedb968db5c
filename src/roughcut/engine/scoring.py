"""Kernels that score blocks.

Each measure is a *loss*: a sum over blocks that is zero for a block of one class. For a block of n rows
with n_j of class j, it is the sum over j of

    GINI      n_j (n − n_j) / n       similarity is 1 − loss / rows
    ENTROPY   n_j log2(n / n_j)       conditional entropy is loss / rows
    PAIRS     n_j (n − n_j)           complementary entropy is loss / rows²
"""

import math

import numpy as np

from roughcut.engine.records import CLASS_MASK, MASK, SHIFT, SIZE, WEIGHT_SHIFT, WORD
from roughcut.parallel import inlined, kernel, unsigned

GINI, ENTROPY, PAIRS = range(3)

_SMALL = 1024
X_LOG_X = np.arange(_SMALL) * np.log2(np.arange(_SMALL).clip(1))
_LONG_RUN = 768


@inlined
def _entropy_of_mixing(one: float, other: float, x_log_x: np.ndarray) -> float:
    """What the entropy loss rises by when two sets of rows with no class in common are put together."""
    if one + other < _SMALL:
        return x_log_x[np.uint32(one + other)] - x_log_x[np.uint32(one)] - x_log_x[np.uint32(other)]
    if one == 0 or other == 0:
        return 0.0
    return (one * math.log1p(other / one) + other * math.log1p(one / other)) / math.log(2)


@kernel
def candidate_losses(
    records: np.ndarray, bounds: np.ndarray, fields: np.ndarray, measure: int, x_log_x: np.ndarray
) -> np.ndarray:
    """The loss of these blocks if they were split by each field. A block's records must lie by class.

    A *slot* is one code of one field. A block is read one class at a time, so the only storage is a few
    numbers for each slot. Only positive terms are added up, so nothing cancels.
    """
    count = len(fields)
    first_slot = np.zeros(count + 1, np.int64)
    # Neighbouring fields that fit in a byte form a bundle (word, shift), counted with one addition a row.
    bundles, bundle_of = np.zeros((count, 2), np.int64), np.zeros(count, np.int64)
    bundle_count, can_bundle = 0, True
    for field in range(count):
        first_slot[field + 1] = first_slot[field] + fields[field, SIZE]
        can_bundle &= fields[field, MASK] < 256
        above = fields[field, SHIFT] - bundles[bundle_count - 1, 1]
        same_word = bundle_count > 0 and fields[field, WORD] == bundles[bundle_count - 1, 0]
        if not (same_word and 0 <= above < 8 and fields[field, MASK] << above < 256):
            bundles[bundle_count, 0], bundles[bundle_count, 1] = fields[field, WORD], fields[field, SHIFT]
            bundle_count += 1
        bundle_of[field] = bundle_count - 1
    can_bundle &= 3 * bundle_count <= 2 * count
    slot_count = first_slot[count]

    losses = np.zeros(count, np.float64)
    by_byte = np.zeros(256 * bundle_count if can_bundle else 0, np.float64)
    in_class = np.zeros(slot_count + 256, np.float64)
    in_block = np.zeros(slot_count, np.float64)
    mixing = np.zeros(slot_count, np.float64)
    by_slot = np.zeros(slot_count, np.float64)
    touched = np.zeros(slot_count, np.int64)

    for block in range(len(bounds)):
        start, stop = bounds[block, 0], bounds[block, 1]
        if stop - start == 2:
            if (records[start, 0] ^ records[start + 1, 0]) & CLASS_MASK:
                one, other = records[start, 1] >> WEIGHT_SHIFT, records[start + 1, 1] >> WEIGHT_SHIFT
                loss = float(one) * other / (one + other if measure == GINI else 1)
                if measure == ENTROPY:
                    loss = _entropy_of_mixing(float(one), float(other), x_log_x)
                for field in range(count):
                    word = unsigned(fields[field, WORD])
                    differing = (records[start, word] ^ records[start + 1, word]) >> fields[field, SHIFT]
                    losses[field] += loss * ((differing & fields[field, MASK]) == 0)
            continue

        # A small block notes the slots that it touches. A large one sweeps them all, which vectorises.
        sparse = (stop - start) * count * (1 if measure == ENTROPY else 2) <= slot_count
        touches, row = 0, start
        while row < stop:
            end = row + 1
            while end < stop and not (records[end, 0] ^ records[row, 0]) & CLASS_MASK:
                end += 1
            members = range(unsigned(row), unsigned(end))
            class_touches = touches
            if can_bundle and end - row >= _LONG_RUN and not sparse:
                for member in members:
                    weight = float(records[member, 1] >> WEIGHT_SHIFT)
                    for bundle in range(bundle_count):
                        byte = records[member, unsigned(bundles[bundle, 0])] >> bundles[bundle, 1] & 255
                        by_byte[unsigned(256 * bundle + byte)] += weight
                for byte in range(256):
                    for field in range(count):
                        bundle = bundle_of[field]
                        code = byte >> fields[field, SHIFT] - bundles[bundle, 1] & fields[field, MASK]
                        in_class[unsigned(first_slot[field] + code)] += by_byte[256 * bundle + byte]
                for byte in range(len(by_byte)):
                    by_byte[byte] = 0
            else:
                for member in members:
                    weight = float(records[member, 1] >> WEIGHT_SHIFT)
                    for field in range(count):
                        word = records[member, unsigned(fields[field, WORD])]
                        slot = first_slot[field] + (word >> fields[field, SHIFT] & fields[field, MASK])
                        in_class[unsigned(slot)] += weight
                        if sparse:
                            touched[unsigned(touches)] = slot
                            touches += 1
            row = end

            if sparse or measure == ENTROPY:
                for touch in range(class_touches, touches) if sparse else range(slot_count):
                    at = unsigned(touched[touch] if sparse else touch)
                    if measure == ENTROPY:
                        by_slot[at] += _entropy_of_mixing(in_class[at], in_block[at], x_log_x)
                    else:
                        mixing[at] += in_class[at] * in_block[at]
                    in_block[at] += in_class[at]
                    in_class[at] = 0
            else:
                for slot in range(slot_count):
                    mixing[slot] += in_class[slot] * in_block[slot]
                    in_block[slot] += in_class[slot]
                    in_class[slot] = 0

        divide = 1.0 if measure == GINI else 0.0
        if sparse:
            for touch in range(touches):
                at = unsigned(touched[touch])
                by_slot[at] += mixing[at] / max(in_block[at] * divide, 1.0)
                mixing[at] = in_block[at] = 0
        else:
            for slot in range(slot_count):
                by_slot[slot] += mixing[slot] / max(in_block[slot] * divide, 1.0)
                mixing[slot] = in_block[slot] = 0

    for field in range(count):
        for slot in range(first_slot[field], first_slot[field + 1]):
            losses[field] += by_slot[slot]
        losses[field] *= 1 if measure == ENTROPY else 2  # Each pair of classes was met once.
    return losses
