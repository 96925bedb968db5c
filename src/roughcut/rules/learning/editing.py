"""Improve a rule one condition at a time.

One pass over the entries that fail at most one condition prices every edit of every column: dropping its
condition, changing it, or adding one. An index of the slots in each range of entries skips the rest.
"""

from typing import NamedTuple

import numpy as np

from roughcut.parallel import inlined, kernel, signed, unsigned
from roughcut.rules.slots import Slots

_CHUNK = 64  # The entries under one leaf of the index.
_SKETCH = 4  # The words in an entry's sketch.
# With more slots than the first, look-ups miss the processor's cache, so each counts as the second.
_CACHED_SLOTS, _UNCACHED_COST = 1 << 14, 8
_LEAST_GAIN = 1e-4  # Far above rounding, and below any price.
_MOST_EDITS = 16  # For each column, in case enormous weights make rounding look like a gain.

_ENTRY, _FAILED = range(2)  # In a list of entries: its position, and the column that it fails or -1.


class Stakes(NamedTuple):
    """Matching entry e is worth `weights[e] × by_label[labels[e]] − offsets[e]` to a rule."""

    labels: np.ndarray
    by_label: np.ndarray
    weights: np.ndarray
    offsets: np.ndarray


class _Index(NamedTuple):
    """Slot s is bit s % 64. Slots that share a bit let more entries through to the exact test, no more."""

    cells: np.ndarray  # [entry, column] Slots.
    ranges: np.ndarray  # [node, column] The slots in a range of entries. Node n has the halves 2n and 2n + 1.
    sketches: np.ndarray  # [word, entry] All the entry's slots, for a first test of all conditions at once.


class Editor:
    """Fast if neighbouring entries are alike, as in a tree's order. `work` counts the cells looked at."""

    def __init__(self, slots: Slots, cells: np.ndarray) -> None:
        self.work, self._slots = 0, slots
        self._cost = _UNCACHED_COST if len(slots.columns) > _CACHED_SLOTS else 1
        leaves = 1 << ((len(cells) - 1) // _CHUNK).bit_length()
        ranges = np.zeros((2 * leaves, cells.shape[1]), np.int64)
        self._index = _Index(cells, ranges, np.zeros((_SKETCH, leaves * _CHUNK), np.int64))
        _summarise(*self._index)
        self._found = np.empty((len(cells), 2), np.int64)

    def _masks(self, rule: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Whether the rule allows each slot, and whether it has a condition on each column."""
        allowed, asked = np.zeros(len(self._slots.columns), bool), np.zeros(len(self._slots.sizes), bool)
        allowed[rule] = asked[self._slots.columns[rule]] = True
        return allowed, asked

    def matches(self, rule: np.ndarray) -> np.ndarray:
        """The entries that meet all the conditions."""
        count, work = _near(self._index, self._slots, *self._masks(rule), 0, self._found)
        self.work += work * self._cost
        return self._found[:count, _ENTRY].copy()

    def improved(self, rule: np.ndarray, stakes: Stakes, prices: np.ndarray, extra: float) -> np.ndarray:
        """The rule after the best edit, again and again, until none gains. It keeps at least one condition.

        A condition costs `prices[column]` (twice for a range with two ends), and a set `extra` for each
        further value that it names.
        """
        allowed, asked = self._masks(rule)
        for _ in range(_MOST_EDITS * len(asked)):
            count, work = _near(self._index, self._slots, allowed, asked, 1, self._found)
            worth = np.zeros(len(allowed))
            work += _add_up(self._index.cells, self._found[:count], stakes, worth)
            self.work += work * self._cost
            if not _edit(worth, self._slots, allowed, asked, prices, float(extra)):
                break
        return allowed.nonzero()[0]


@kernel
def _summarise(cells: np.ndarray, ranges: np.ndarray, sketches: np.ndarray) -> None:
    """Fill in the arrays of an `_Index`."""
    leaves = len(ranges) // 2
    for entry in range(len(cells)):
        for column in range(cells.shape[1]):
            ranges[leaves + entry // _CHUNK, column] |= 1 << (cells[entry, column] & 63)
            sketches[(cells[entry, column] >> 6) % _SKETCH, entry] |= 1 << (cells[entry, column] & 63)
    for node in range(leaves - 1, 0, -1):
        for column in range(cells.shape[1]):
            ranges[node, column] = ranges[2 * node, column] | ranges[2 * node + 1, column]


@kernel
def _near(
    index: _Index, slots: Slots, allowed: np.ndarray, asked: np.ndarray, slack: int, found: np.ndarray
) -> tuple[int, int]:
    """List in `found` the entries that fail at most `slack` conditions. Returns their number, and the work.

    It walks the ranges depth first, and skips those in which too many conditions are met by no entry.
    """
    cells, ranges, sketches = index
    sizes, starts = slots.sizes, slots.starts
    # The first `used` of these are the columns that are asked about, and the bits that each allows.
    columns, masks, used = np.zeros(len(sizes), np.uint64), np.zeros(len(sizes), np.int64), 0
    # The bits of a sketch that stand only for forbidden slots, and each entry's count of them.
    failing, failures = np.full(_SKETCH, -1, np.int64), np.zeros(_CHUNK, np.int64)
    for column in range(len(sizes)):
        for slot in range(starts[column] - 1, starts[column] + sizes[column]):
            masks[used] |= signed(allowed[slot]) << (slot & 63)
            failing[(slot >> 6) % _SKETCH] &= ~(signed(allowed[slot] or not asked[column]) << (slot & 63))
        if asked[column]:
            columns[used] = column
            used += 1
    leaves, node, count, work = len(ranges) // 2, 1, 0, 4 * len(allowed)
    while node:
        failed, first = 0, (node - leaves) * _CHUNK
        for place in range(used):
            failed += (ranges[unsigned(node), columns[place]] & masks[place]) == 0
        work += used + 2
        if failed <= slack and node < leaves:
            node *= 2
            continue
        if failed <= slack:
            _sketched_failures(sketches, unsigned(first), failing, failures)
            work += 2 * _CHUNK
            for entry in range(first, min(first + _CHUNK, len(cells))):
                if failures[unsigned(entry - first)] > slack:
                    continue
                failed, which = 0, -1
                for place in range(used):
                    fails = signed(not allowed[unsigned(cells[unsigned(entry), columns[place]])])
                    failed += fails
                    which += fails * (signed(columns[place]) + 1)
                work += used + 2
                if failed <= slack:
                    found[count, _ENTRY], found[count, _FAILED] = entry, which
                    count += 1
        while node & 1:  # Climb out of the second halves, then step to the next range.
            node >>= 1
        node += node > 0
    return count, work


@inlined
def _sketched_failures(sketches: np.ndarray, first: int, failing: np.ndarray, out: np.ndarray) -> None:
    """At least how many conditions each entry of a chunk fails, counting to two in each word."""
    for place in range(_CHUNK):
        out[place] = 0
    for word in range(_SKETCH):
        mask = failing[word]
        for place in range(_CHUNK):
            bits = sketches[word, first + unsigned(place)] & mask
            out[place] += signed(bits != 0) + signed(bits & (bits - 1) != 0)


@kernel
def _add_up(cells: np.ndarray, found: np.ndarray, stakes: Stakes, worth: np.ndarray) -> int:
    """Add to `worth[slot]` the stakes of the entries in it that meet the conditions on all other columns."""
    labels, by_label, weights, offsets = stakes
    work = 0
    for place in range(len(found)):
        entry, failed = found[place, _ENTRY], found[place, _FAILED]
        stake = weights[entry] * by_label[unsigned(labels[entry])] - offsets[entry]
        first, stop = (0, cells.shape[1]) if failed < 0 else (failed, failed + 1)
        for column in range(first, stop):
            worth[unsigned(cells[entry, column])] += stake
        work += stop - first + 2
    return work


@inlined
def _value(worth: np.ndarray, allowed: np.ndarray, ordered: bool, price: float, extra: float) -> float:
    """What one column's condition is worth, less what it costs. The arrays are by code, missing last."""
    total, count = 0.0, 0
    for code in range(len(worth)):
        if allowed[code]:
            total, count = total + worth[code], count + 1
    if not count:
        return -np.inf
    if ordered:
        two_ends = count > allowed[-1] and not allowed[0] and not allowed[-2]
        return total - price * (1 + two_ends)
    return total - price - extra * max(min(count, len(worth) - 1 - count) - 1, 0)


@inlined
def _best_run(worth: np.ndarray, price: float, out: np.ndarray) -> None:
    """Mark in `out` the run of codes of most worth (Kadane's method). An open end saves a price."""
    last = len(worth) - 2
    best, low, high, run, start = -np.inf, 0, -1, price, 0
    for code in range(last + 1):
        if run < 0:
            run, start = 0.0, code
        run += worth[code]
        total = run + (price if code == last and start else 0.0)
        if total > best:
            best, low, high = total, start, code
    for code in range(last + 1):
        out[code] = low <= code <= high and (best > price or worth[-1] <= 0)
    out[-1] = worth[-1] > 0


@kernel
def _edit(
    worth: np.ndarray, slots: Slots, allowed: np.ndarray, asked: np.ndarray, prices: np.ndarray, extra: float
) -> bool:
    """Make the edit that gains most, if any does, in `allowed` (by slot) and `asked` (by column)."""
    sizes, ordered, starts = slots.sizes, slots.ordered, slots.starts
    proposed, conditions = np.zeros(len(allowed), np.bool_), asked.sum()
    best, chosen, dropping = _LEAST_GAIN, -1, False
    for column in range(len(sizes)):
        span = slice(starts[column], starts[column] + sizes[column])
        by_code, new, free, price = worth[span], proposed[span], 0.0, prices[column]
        for code in range(len(by_code)):
            free += by_code[code]
            new[code] = by_code[code] > 0
        if ordered[column]:
            _best_run(by_code, price, new)
        now = _value(by_code, allowed[span], ordered[column], price, extra) if asked[column] else free
        if asked[column] and conditions > 1 and free - now > best:
            best, chosen, dropping = free - now, column, True
        gain = _value(by_code, new, ordered[column], price, extra) - now
        if gain > best:
            best, chosen, dropping = gain, column, False
    if chosen < 0:
        return False
    asked[chosen] = not dropping
    for slot in range(starts[chosen], starts[chosen] + sizes[chosen]):
        allowed[slot] = proposed[slot] and not dropping
    return True
