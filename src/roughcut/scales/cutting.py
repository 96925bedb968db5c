"""The kernel that learns where numbers are cut.

It sees no numbers, only *entries* in ascending order of value: a class, a weight, and whether the entry
starts a new value. An entry may be one row or a count of rows, and the cuts are the same.
"""

import math
from dataclasses import dataclass

import numpy as np

from roughcut.parallel import inlined, kernel, signed, unsigned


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
        self._x_log_x = np.empty(0, np.int64)

    def cut(
        self, new_value: np.ndarray, classes: np.ndarray, weights: np.ndarray, ranges: np.ndarray
    ) -> Cuts:
        """`ranges` holds each column's first entry and the one past its last. No weights means all 1."""
        x_log_x = self._x_log_x
        if len(x_log_x) < (wanted := min(self.total_weight, len(classes), 1 << 22) + 1):
            x_log_x = self._x_log_x = _tabulate(wanted, self.precision)
        codes, depths = np.zeros(len(classes), np.int32), np.zeros(len(classes), np.uint8)
        shapes = np.empty((3, len(ranges)), np.int64)
        settings = self.class_count, self.bins, self.supervised, self.unit, self.precision
        _cut_columns(new_value, classes, weights, ranges, *settings, x_log_x, codes, depths, shapes)
        return Cuts(codes, depths, *shapes)


@inlined
def _computed(count: int, precision: float) -> int:
    return int(count * math.log2(max(count, 1)) * precision)


@kernel
def _tabulate(length: int, precision: float) -> np.ndarray:
    table = np.empty(length, np.int64)
    for count in range(length):
        table[count] = _computed(count, precision)
    return table


@inlined
def _f(count: int, table: np.ndarray, precision: float) -> int:
    """count × log2(count). A set's entropy times its size is f(size) − Σ f(class count)."""
    return table[unsigned(count)] if count < len(table) else _computed(count, precision)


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
    x_log_x: np.ndarray,
    codes: np.ndarray,
    depths: np.ndarray,
    shapes: np.ndarray,
) -> None:
    weighted = len(weights) > 0
    # For each class: its rows below the gap, its rows above, and f of the one plus f of the other.
    below, above, terms = (
        np.zeros(class_count, np.int64),
        np.zeros(class_count, np.int64),
        np.zeros(class_count, np.int64),
    )
    present = np.zeros(class_count, np.int64)
    edges = np.zeros(2 * most_bins + 2, np.int64)
    gaps, sizes = np.zeros(most_bins, np.int64), np.zeros(most_bins, np.int64)

    for column in range(len(ranges)):
        first, last = ranges[column, 0], ranges[column, 1]
        values = min(last - first, 1)
        for entry in range(first + 1, last):
            values += new_value[unsigned(entry)]
        edges[0], edges[1] = first, last
        bins, height = 1, 0

        while bins < min(values, most_bins) and 1 << height < most_bins:
            height += 1
            if 1 << height >= most_bins and values <= most_bins:  # The values replace the last level.
                for entry in range(first + 1, last):
                    if new_value[entry] and not depths[entry]:
                        depths[entry] = height
                bins = values
                break

            for bin_ in range(bins):
                start, stop = edges[bin_], edges[bin_ + 1]
                total = kinds = 0
                # Each loop reads the next class before it writes, or that read would wait for the write.
                following, final = unsigned(classes[start]), unsigned(stop - 1)
                for entry in range(unsigned(start), unsigned(stop)):
                    own, following = following, unsigned(classes[min(entry + unsigned(1), final)])
                    weight = weights[entry] if weighted else 1
                    if not above[own]:
                        present[kinds] = own
                        kinds += 1
                    above[own] += weight
                    total += weight
                all_terms = 0
                for kind in range(kinds):
                    terms[present[kind]] = _f(above[present[kind]], x_log_x, precision)
                    all_terms += terms[present[kind]]
                whole = _f(total, x_log_x, precision) - all_terms
                tie = signed(1e-14 * (whole + all_terms)) + 2 * kinds

                weigh = supervised and kinds > 1
                even, unevenness, best, least = -1, total, -1, 1 << 62
                passed, following = 0, unsigned(classes[start])
                for entry in range(unsigned(start), unsigned(stop)):
                    if new_value[entry] and passed:
                        if abs(2 * passed - total) < unevenness:
                            even, unevenness = signed(entry), abs(2 * passed - total)
                        if weigh:
                            sides = _f(passed, x_log_x, precision) + _f(total - passed, x_log_x, precision)
                            if sides - all_terms < least - tie:
                                best, least = signed(entry), sides - all_terms
                        elif 2 * passed >= total:
                            break
                    own, following = following, unsigned(classes[min(entry + unsigned(1), final)])
                    weight = weights[entry] if weighted else 1
                    passed += weight
                    if weigh:
                        count = below[own] + weight
                        term = _f(count, x_log_x, precision) + _f(above[own] - count, x_log_x, precision)
                        all_terms += term - terms[own]
                        below[own], terms[own] = count, term

                gaps[bin_], sizes[bin_] = even, total
                # The Fayyad–Irani test. Its first term alone rules most cuts out, and costs no pass.
                gain = (whole - least) / precision / unit
                length = math.log2(max(total / unit - 1, 1.0))
                if best >= 0 and best != even and gain > length - kinds * whole / precision / total:
                    for kind in range(kinds):
                        below[present[kind]] = 0
                    passed = 0
                    for entry in range(unsigned(start), unsigned(best)):
                        weight = weights[entry] if weighted else 1
                        below[unsigned(classes[entry])] += weight
                        passed += weight
                    lower = _f(passed, x_log_x, precision)
                    lower_kinds = upper_kinds = 0
                    for kind in range(kinds):
                        lower -= _f(below[present[kind]], x_log_x, precision)
                        lower_kinds += below[present[kind]] > 0
                        upper_kinds += below[present[kind]] < above[present[kind]]
                    length += kinds * math.log2(3.0) + math.log2(1 - 2 * 3.0 ** -float(kinds))
                    length -= kinds * (whole / precision) / total
                    length += lower_kinds * (lower / precision) / passed
                    length += upper_kinds * ((least - lower) / precision) / (total - passed)
                    if gain > length:
                        gaps[bin_] = best
                for kind in range(kinds):
                    below[present[kind]] = above[present[kind]] = 0

            splits = 0
            for bin_ in range(bins):
                splits += gaps[bin_] >= 0
            while bins + splits > most_bins:  # The largest bins split first.
                smallest = -1
                for bin_ in range(bins):
                    if gaps[bin_] >= 0 and (smallest < 0 or sizes[bin_] <= sizes[smallest]):
                        smallest = bin_
                gaps[smallest] = -1
                splits -= 1
            place = bins + splits
            for bin_ in range(bins - 1, -1, -1):
                edges[place] = edges[bin_ + 1]
                place -= 1
                if gaps[bin_] >= 0:
                    edges[place], depths[gaps[bin_]] = gaps[bin_], height
                    place -= 1
            bins += splits

        code = 0
        for entry in range(unsigned(first), unsigned(last)):
            code += depths[entry] > 0
            codes[entry] = code
        shapes[0, column], shapes[1, column], shapes[2, column] = bins, max(height, 1), values
