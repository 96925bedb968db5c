"""Kernels that score blocks.

Each measure is a *loss*: a sum over blocks that is zero for a block of one class. For a block of n rows
with n_j of class j, it is the sum over j of

    GINI      n_j (n − n_j) / n       similarity is 1 − loss / rows
    ENTROPY   n_j log2(n / n_j)       conditional entropy is loss / rows
    PAIRS     n_j (n − n_j)           complementary entropy is loss / rows²
"""

import math

import numpy as np

from roughcut.engine.records import MASK, OFFSET, SHIFT, SIZE, START, STOP, WORD, class_at, slot_at, weight_at
from roughcut.parallel import inlined, kernel, subkernel, unsigned

GINI, ENTROPY, PAIRS = range(3)

_SMALL = 1024  # Above this, a difference of x log x would lose too many digits.
_ONE, _TWO, _THREE = map(unsigned, (1, 2, 3))


@inlined
def entropy_of_mixing(one: float, other: float, x_log_x: np.ndarray) -> float:
    """What the entropy loss rises by when two sets of rows with no class in common are put together."""
    if one + other < _SMALL:
        return x_log_x[np.uint32(one + other)] - x_log_x[np.uint32(one)] - x_log_x[np.uint32(other)]
    if one == 0 or other == 0:
        return 0.0
    return (one * math.log1p(other / one) + other * math.log1p(one / other)) / math.log(2)


@subkernel
def _count_codes(records: np.ndarray, start: int, stop: int, plan: np.ndarray, counters: np.ndarray) -> None:
    """Add the weight of records[start:stop] to `counters`, the plan's flat array, once for each field."""
    # Four rows at a time, so that the plan is read once for them all and no addition waits for another.
    row, end = unsigned(start), unsigned(stop)
    while row + _THREE < end:
        a, b, c, d = row, row + _ONE, row + _TWO, row + _THREE
        weight_a, weight_b = float(weight_at(records, a)), float(weight_at(records, b))
        weight_c, weight_d = float(weight_at(records, c)), float(weight_at(records, d))
        for field in range(len(plan)):
            slot_a, slot_b = slot_at(records, a, plan, field), slot_at(records, b, plan, field)
            slot_c, slot_d = slot_at(records, c, plan, field), slot_at(records, d, plan, field)
            counters[slot_a] += weight_a
            counters[slot_b] += weight_b
            counters[slot_c] += weight_c
            counters[slot_d] += weight_d
        row = d + _ONE
    for last in range(row, end):
        weight = float(weight_at(records, last))
        for field in range(len(plan)):
            counters[slot_at(records, last, plan, field)] += weight


@kernel
def candidate_losses(
    records: np.ndarray, bounds: np.ndarray, fields: np.ndarray, measure: int, x_log_x: np.ndarray
) -> np.ndarray:
    """The loss of these blocks if they were split by each field. A block's records must lie by class.

    `records` describes the first three arrays, and `x_log_x` is `entropy.X_LOG_X`.

    A *slot* is one code of one field. A block is read one class at a time, so the only storage is a few
    numbers for each slot. Only positive terms are added up, so nothing cancels.
    """
    count = len(fields)
    rows = squares = 0.0
    for block in range(len(bounds)):
        size = float(bounds[block, STOP] - bounds[block, START])
        rows, squares = rows + size, squares + size * size
    # Neighbouring fields form a *bundle*, whose bits together are a *pattern*. Patterns are counted with one
    # addition a row, and taken apart afterwards. The larger the typical block, the wider a bundle pays.
    bits = 8 if squares > 6000 * rows else 6 if squares > 800 * rows else 4
    patterns = 1 << bits
    plan, bundles, bundle_of = fields.copy(), fields.copy(), np.zeros(count, np.int64)
    last, slot_count, can_bundle = -1, 0, True
    for field in range(count):
        word, shift, mask = fields[field, WORD], fields[field, SHIFT], fields[field, MASK]
        plan[field, OFFSET], slot_count = slot_count, slot_count + fields[field, SIZE]
        can_bundle &= mask < patterns
        above = shift - bundles[last, SHIFT] if last >= 0 and word == bundles[last, WORD] else -1
        if not (0 <= above < bits and mask << above < patterns):
            last += 1
            bundles[last, WORD], bundles[last, SHIFT] = word, shift
            bundles[last, MASK], bundles[last, OFFSET] = patterns - 1, last * patterns
        bundle_of[field] = last
    bundles = bundles[: last + 1]
    can_bundle &= 3 * len(bundles) <= 2 * count

    losses = np.zeros(count, np.float64)
    by_pattern = np.zeros(patterns * len(bundles) if can_bundle else 0, np.float64)
    # For each slot. A pattern that no record has may point past the last slot, and adds 0 there.
    in_class = np.zeros(slot_count + 256, np.float64)  # The weight of the class in hand.
    in_block = np.zeros(slot_count, np.float64)  # That of the block's earlier classes.
    mixing = np.zeros(slot_count, np.float64)  # The block's pairs of rows that differ in class.
    by_slot = np.zeros(slot_count, np.float64)  # The loss, over all blocks so far.
    touched = np.zeros(slot_count, np.int64)  # A list of the slots that a small block has used.

    for block in range(len(bounds)):
        start, stop = bounds[block, START], bounds[block, STOP]
        if stop - start == 2:
            if class_at(records, start) != class_at(records, start + 1):
                one, other = weight_at(records, start), weight_at(records, start + 1)
                loss = float(one) * other / (one + other if measure == GINI else 1)
                if measure == ENTROPY:
                    loss = entropy_of_mixing(float(one), float(other), x_log_x)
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
            while end < stop and class_at(records, end) == class_at(records, row):
                end += 1
            class_touches = touches
            if can_bundle and end - row >= 2 * patterns and not sparse:
                _count_codes(records, row, end, bundles, by_pattern)
                for field in range(count):
                    shift, mask = plan[field, SHIFT] - bundles[bundle_of[field], SHIFT], plan[field, MASK]
                    first_slot, first_pattern = plan[field, OFFSET], bundles[bundle_of[field], OFFSET]
                    for pattern in range(patterns):
                        weight = by_pattern[unsigned(first_pattern + pattern)]
                        in_class[unsigned(first_slot + (pattern >> shift & mask))] += weight
                for pattern in range(len(by_pattern)):
                    by_pattern[pattern] = 0
            elif not sparse and row == start:  # The first class mixes with nothing, so it needs no sweep.
                _count_codes(records, row, end, plan, in_block)
                row = end
                continue
            elif not sparse:
                _count_codes(records, row, end, plan, in_class)
            else:
                for member in range(unsigned(row), unsigned(end)):
                    weight = float(weight_at(records, member))
                    for field in range(count):
                        at = touched[unsigned(touches + field)] = slot_at(records, member, plan, field)
                        in_class[at] += weight
                    touches += count
            row = end

            if sparse or measure == ENTROPY:
                for touch in range(class_touches, touches) if sparse else range(slot_count):
                    at = unsigned(touched[touch] if sparse else touch)
                    if measure == ENTROPY:
                        by_slot[at] += entropy_of_mixing(in_class[at], in_block[at], x_log_x)
                    else:
                        mixing[at] += in_class[at] * in_block[at]
                    in_block[at] += in_class[at]
                    in_class[at] = 0
            elif row < stop:  # The last class is swept with the block.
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
                last_class, earlier = in_class[slot], in_block[slot]
                pairs = mixing[slot] + last_class * earlier
                by_slot[slot] += pairs / max((earlier + last_class) * divide, 1.0)
                mixing[slot] = in_block[slot] = in_class[slot] = 0

    for field in range(count):
        for slot in range(plan[field, OFFSET], plan[field, OFFSET] + fields[field, SIZE]):
            losses[field] += by_slot[slot]
        losses[field] *= 1 if measure == ENTROPY else 2  # Each pair of classes was met once.
    return losses
