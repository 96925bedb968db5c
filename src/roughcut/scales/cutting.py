"""The kernel that learns where numbers are cut.

It sees no numbers, only *entries* in ascending order of value: a class, a weight, and whether the entry
starts a new value. An entry may be one row or a count of rows, and the cuts are the same.
"""

import math
from dataclasses import dataclass

import numpy as np

from roughcut.entropy import computed_x_log_x
from roughcut.parallel import inlined, kernel, signed, subkernel, unsigned

_STRIDE = 128  # So many rows are passed over at once where no cut among them could pass the test.
_FEW_CLASSES = 8


@dataclass(frozen=True)
class Cuts:
    """What was learned for several columns."""

    codes: np.ndarray  # Each entry's finest bin.
    depths: np.ndarray  # The coarsest scale that cuts just below each entry, or 0.
    bins: np.ndarray  # For each column.
    heights: np.ndarray
    values: np.ndarray  # How many distinct ones each column has.


class Cutter:
    def __init__(self, class_count: int, total_weight: int, unit: float, bins: int, supervised: bool) -> None:
        self.class_count = class_count
        self.total_weight = total_weight
        self.unit = float(unit)  # The weight of one row.
        self.bins = bins
        self.supervised = supervised
        # Entropies are whole multiples of 1 / precision, so that no order of adding them changes a sum.
        self.precision = 2.0 ** (60 - math.ceil(math.log2(total_weight * math.log2(total_weight) + 2)))
        self._table = np.empty(0, np.int64)

    def cut(
        self, new_value: np.ndarray, classes: np.ndarray, weights: np.ndarray, ranges: np.ndarray
    ) -> Cuts:
        """`ranges` holds each column's first entry and the one past its last. No weights means all 1."""
        table = self._table
        if len(table) < (wanted := min(self.total_weight, len(classes), 1 << 22) + 1):
            table = self._table = _tabulate(wanted, self.precision)
        codes, depths = np.zeros(len(classes), np.int32), np.zeros(len(classes), np.uint8)
        shapes = np.empty((3, len(ranges)), np.int64)
        settings = self.class_count, self.bins, self.supervised, self.unit, self.precision
        _cut_columns(new_value, classes, weights, ranges, *settings, table, codes, depths, shapes)
        return Cuts(codes, depths, *shapes)


@subkernel
def _f(count: int, table: np.ndarray, precision: float) -> int:
    """x log x in whole units of 1 / precision."""
    return table[unsigned(count)] if count < len(table) else int(computed_x_log_x(count) * precision)


@kernel
def _tabulate(length: int, precision: float) -> np.ndarray:
    table = np.empty(length, np.int64)
    for count in range(length):
        table[count] = _f(count, table[:0], precision)
    return table


@inlined
def _most_gain(below: np.ndarray, whole: np.ndarray, present: np.ndarray, passed: int, total: int) -> float:
    """No gap in the next `_STRIDE` rows gains more bits than this: information is at most χ² / ln 2."""
    squares = 0.0
    for label in present:
        share = whole[label] / total
        reach = abs(below[label] - share * passed) + _STRIDE
        squares += reach * reach / share
    return squares * total / (passed * float(total - passed - _STRIDE) * math.log(2))


@subkernel
def _choose_gap(
    new_value: np.ndarray,
    classes: np.ndarray,
    weights: np.ndarray,
    start: int,
    stop: int,
    quota: int,
    supervised: bool,
    unit: float,
    precision: float,
    table: np.ndarray,
    scratch: np.ndarray,
) -> tuple[int, int]:
    """Where to cut the bin of entries start to stop (-1 if it has one value), and the bin's weight.

    It is the gap of least class entropy if that passes the Fayyad–Irani test, and else the most even one.
    `scratch` (4 × classes) is zero before and after.
    """
    # For each class: its rows below the gap, all its rows, and f of the one side plus f of the other.
    below, whole, terms, present = scratch[0], scratch[1], scratch[2], scratch[3]
    weighted, total, kinds = len(weights) > 0, 0, 0
    # The next class is read before this one is written, or that read would wait for the write.
    following, final = unsigned(classes[start]), unsigned(stop - 1)
    for entry in range(unsigned(start), unsigned(stop)):
        label, following = following, unsigned(classes[min(entry + unsigned(1), final)])
        weight = weights[entry] if weighted else 1
        if not whole[label]:
            present[kinds], kinds = label, kinds + 1
        whole[label] += weight
        total += weight
    present = present[:kinds]

    # The most even gap: it shares out the rows as the bin's quota of finest bins is shared out.
    even, unevenness, passed, wanted = -1, quota * total, 0, quota // 2 * total
    for entry in range(unsigned(start), unsigned(stop)):
        if new_value[entry] and passed:
            if abs(quota * passed - wanted) < unevenness:
                even, unevenness = signed(entry), abs(quota * passed - wanted)
            if quota * passed >= wanted:
                break
        passed += weights[entry] if weighted else 1

    all_terms = 0
    for kind in present:
        terms[kind] = _f(whole[kind], table, precision)
        all_terms += terms[kind]
    uncut = _f(total, table, precision) - all_terms
    tie = signed(1e-14 * (uncut + all_terms)) + 2 * kinds
    # The bits that a cut must gain in the Fayyad–Irani test, but for the terms that depend on where it lies.
    needed = math.log2(max(total / unit - 1, 1.0)) - kinds * uncut / precision / total
    needed += kinds * math.log2(3.0) + math.log2(1 - 2 * 3.0 ** -float(kinds))

    # The gap of least entropy. After a stride is skipped, `terms` are stale.
    best, least, passed, stale = -1, 1 << 62, 0, False
    for first in range(start, stop if supervised and kinds > 1 and even >= 0 else start, _STRIDE):
        stride = range(unsigned(first), unsigned(min(first + _STRIDE, stop)))
        if (
            not weighted
            and kinds <= _FEW_CLASSES
            and 0 < passed < total - _STRIDE
            and _most_gain(below, whole, present, passed, total) < needed
        ):
            for kind in present:
                count = 0
                for entry in stride:
                    count += classes[entry] == kind
                below[kind] += count
            passed, stale = passed + _STRIDE, True
            continue
        for kind in present[: kinds * stale]:
            term = _f(below[kind], table, precision) + _f(whole[kind] - below[kind], table, precision)
            all_terms, terms[kind] = all_terms + term - terms[kind], term
        stale = False
        for entry in stride:
            if new_value[entry] and passed:
                cut = _f(passed, table, precision) + _f(total - passed, table, precision) - all_terms
                if cut < least - tie:
                    best, least = signed(entry), cut
            label, weight = unsigned(classes[entry]), weights[entry] if weighted else 1
            count, passed = below[label] + weight, passed + weight
            term = _f(count, table, precision) + _f(whole[label] - count, table, precision)
            all_terms += term - terms[label]
            below[label], terms[label] = count, term

    # The rest of the test, which depends on the classes on either side.
    gain = (uncut - least) / precision / unit
    if best >= 0 and best != even and gain > needed:
        for kind in present:
            below[kind] = 0
        passed = 0
        for entry in range(unsigned(start), unsigned(best)):
            weight = weights[entry] if weighted else 1
            below[unsigned(classes[entry])] += weight
            passed += weight
        lower, lower_kinds, upper_kinds = _f(passed, table, precision), 0, 0
        for kind in present:
            lower -= _f(below[kind], table, precision)
            lower_kinds += below[kind] > 0
            upper_kinds += below[kind] < whole[kind]
        needed += lower_kinds * (lower / precision) / passed
        needed += upper_kinds * ((least - lower) / precision) / (total - passed)
    for kind in present:
        below[kind] = whole[kind] = 0
    return best if best >= 0 and gain > needed else even, total


@kernel
def _cut_columns(
    new_value: np.ndarray,
    classes: np.ndarray,
    weights: np.ndarray,
    ranges: np.ndarray,
    class_count: int,
    most_bins: int,
    supervised: bool,
    unit: float,
    precision: float,
    table: np.ndarray,
    codes: np.ndarray,
    depths: np.ndarray,
    shapes: np.ndarray,
) -> None:
    """Fill in `Cuts`: `codes` and `depths` by entry, and in `shapes` (3 × columns) its other three fields."""
    scratch, by_bin = np.zeros((4, class_count), np.int64), np.zeros((4, most_bins + 1), np.int64)
    # For each bin: its first entry, the entry below which it would be cut, its weight, and how many of
    # the finest bins it is to become if they are to be of equal frequency.
    edges, gaps, sizes, quotas = by_bin[0], by_bin[1], by_bin[2], by_bin[3]
    settings = supervised, unit, precision, table, scratch
    for column in range(len(ranges)):
        first, last = ranges[column, 0], ranges[column, 1]
        values = min(last - first, 1)
        for entry in range(first + 1, last):
            values += new_value[unsigned(entry)]
        edges[0], edges[1], quotas[0] = first, last, most_bins
        bins, height = 1, 0

        while bins < min(values, most_bins) and 1 << height < most_bins:
            height += 1
            if 1 << height >= most_bins and values <= most_bins:  # The values replace the last level.
                for entry in range(first + 1, last):
                    if new_value[entry] and not depths[entry]:
                        depths[entry] = height
                bins = values
                break
            splits = 0
            for old_bin in range(bins):
                start, stop = edges[old_bin], edges[old_bin + 1]
                quota = 2 if supervised else max(quotas[old_bin], 2)
                gaps[old_bin], sizes[old_bin] = _choose_gap(
                    new_value, classes, weights, start, stop, quota, *settings
                )
                if quotas[old_bin] < 2 and not supervised:
                    gaps[old_bin] = -1
                splits += gaps[old_bin] >= 0
            if not splits:
                height -= 1
                break
            while bins + splits > most_bins:  # The largest bins split first.
                smallest = -1
                for old_bin in range(bins):
                    if gaps[old_bin] >= 0 and (smallest < 0 or sizes[old_bin] <= sizes[smallest]):
                        smallest = old_bin
                gaps[smallest] = -1
                splits -= 1
            place = bins + splits  # Insert the new edges from the back, so that none is overwritten.
            for old_bin in range(bins - 1, -1, -1):
                quota = quotas[old_bin]
                edges[place], quotas[place - 1] = edges[old_bin + 1], quota - quota // 2
                place -= 1
                if gaps[old_bin] >= 0:
                    edges[place], depths[gaps[old_bin]] = gaps[old_bin], height
                    place -= 1
                    quotas[place] = quota // 2
            bins += splits

        code = 0
        for entry in range(unsigned(first), unsigned(last)):
            code += depths[entry] > 0
            codes[entry] = code
        shapes[0, column], shapes[1, column], shapes[2, column] = bins, max(height, 1), values
