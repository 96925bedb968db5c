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
_ONE, _TWO, _THREE = map(unsigned, (1, 2, 3))
X_LOG_X = np.arange(_SMALL) * np.log2(np.arange(_SMALL).clip(1))


@inlined
def _entropy_of_mixing(one: float, other: float, x_log_x: np.ndarray) -> float:
    """What the entropy loss rises by when two sets of rows with no class in common are put together."""
    if one + other < _SMALL:
        return x_log_x[np.uint32(one + other)] - x_log_x[np.uint32(one)] - x_log_x[np.uint32(other)]
    if one == 0 or other == 0:
        return 0.0
    return (one * math.log1p(other / one) + other * math.log1p(one / other)) / math.log(2)


@inlined
def _slot(records: np.ndarray, row: int, plan: np.ndarray, field: int) -> int:
    at = unsigned(4 * field)
    code = records[row, unsigned(plan[at])] >> plan[at + _ONE] & plan[at + _TWO]
    return unsigned(plan[at + _THREE] + code)


@inlined
def _weight(records: np.ndarray, row: int) -> float:
    return float(records[row, 1] >> WEIGHT_SHIFT)


@kernel
def _count_codes(
    records: np.ndarray, start: int, stop: int, plan: np.ndarray, count: int, counters: np.ndarray
) -> None:
    # Four rows at a time, so that the plan is read once for them all and no addition waits for another.
    row, end = unsigned(start), unsigned(stop)
    while row + _THREE < end:
        a, b, c, d = row, row + _ONE, row + _TWO, row + _THREE
        weights = _weight(records, a), _weight(records, b), _weight(records, c), _weight(records, d)
        for field in range(count):
            first, second = _slot(records, a, plan, field), _slot(records, b, plan, field)
            third, fourth = _slot(records, c, plan, field), _slot(records, d, plan, field)
            counters[first] += weights[0]
            counters[second] += weights[1]
            counters[third] += weights[2]
            counters[fourth] += weights[3]
        row = d + _ONE
    for last in range(row, end):
        weight = _weight(records, last)
        for field in range(count):
            counters[_slot(records, last, plan, field)] += weight


@kernel
def candidate_losses(
    records: np.ndarray, bounds: np.ndarray, fields: np.ndarray, measure: int, x_log_x: np.ndarray
) -> np.ndarray:
    """The loss of these blocks if they were split by each field. A block's records must lie by class.

    A *slot* is one code of one field. A block is read one class at a time, so the only storage is a few
    numbers for each slot. Only positive terms are added up, so nothing cancels.
    """
    count = len(fields)
    rows = squares = 0.0
    for block in range(len(bounds)):
        size = float(bounds[block, 1] - bounds[block, 0])
        rows, squares = rows + size, squares + size * size
    # Neighbouring fields form a *bundle*, counted with one addition a row and taken apart afterwards.
    # The larger the typical block, the more bits of a bundle are worth taking apart.
    bits = 8 if squares > 6000 * rows else 6 if squares > 800 * rows else 4
    patterns = 1 << bits
    # Both hold a word, a shift, a mask and where their counters start.
    plan, bundles = np.zeros(4 * count + 4, np.int64), np.zeros(4 * count, np.int64)
    bundle_of = np.zeros(count, np.int64)
    last, can_bundle = -4, True
    for field in range(count):
        word, shift, mask = fields[field, WORD], fields[field, SHIFT], fields[field, MASK]
        plan[4 * field], plan[4 * field + 1], plan[4 * field + 2] = word, shift, mask
        plan[4 * field + 7] = plan[4 * field + 3] + fields[field, SIZE]
        can_bundle &= mask < patterns
        above = shift - bundles[last + 1] if last >= 0 and word == bundles[last] else -1
        if not (0 <= above < bits and mask << above < patterns):
            last += 4
            bundles[last], bundles[last + 1] = word, shift
            bundles[last + 2], bundles[last + 3] = patterns - 1, last // 4 * patterns
        bundle_of[field] = last
    bundle_count, slot_count = last // 4 + 1, plan[4 * count + 3]
    can_bundle &= 3 * bundle_count <= 2 * count

    losses = np.zeros(count, np.float64)
    by_pattern = np.zeros(patterns * bundle_count if can_bundle else 0, np.float64)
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
            class_touches = touches
            bundled = can_bundle and end - row >= 2 * patterns and not sparse
            if bundled:
                _count_codes(records, row, end, bundles, bundle_count, by_pattern)
                for pattern in range(patterns):
                    for field in range(count):
                        at, bundle = unsigned(4 * field), unsigned(bundle_of[field])
                        code = pattern >> plan[at + _ONE] - bundles[bundle + _ONE] & plan[at + _TWO]
                        weight = by_pattern[unsigned(bundles[bundle + _THREE] + pattern)]
                        in_class[unsigned(plan[at + _THREE] + code)] += weight
                for pattern in range(len(by_pattern)):
                    by_pattern[pattern] = 0
            elif not sparse:
                _count_codes(records, row, end, plan, count, in_class)
            else:
                for member in range(unsigned(row), unsigned(end)):
                    weight = _weight(records, member)
                    for field in range(count):
                        at = touched[unsigned(touches + field)] = _slot(records, member, plan, field)
                        in_class[at] += weight
                    touches += count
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
        for slot in range(plan[4 * field + 3], plan[4 * field + 7]):
            losses[field] += by_slot[slot]
        losses[field] *= 1 if measure == ENTROPY else 2  # Each pair of classes was met once.
    return losses
