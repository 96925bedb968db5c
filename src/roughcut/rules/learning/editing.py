"""Improve a rule one condition at a time.

One pass over the entries that fail at most one condition prices every edit of every column: dropping its
condition, changing it, or adding one. An index of the slots in each range of entries skips the rest.
"""

import numpy as np

from roughcut.parallel import inlined, kernel, signed, unsigned
from roughcut.rules.slots import Slots

_CHUNK = 64  # The entries under one leaf of the index.
_SKETCH = 4  # The words in which an entry has a bit for each of its slots, for a first test of all at once.
# Among more slots than this, each look misses the cache, and counts for so many.
_CACHED_SLOTS, _UNCACHED_COST = 1 << 14, 8
_LEAST_GAIN = 1e-4  # Far above rounding, and below any price.
_MOST_EDITS = 16  # For each column, in case enormous weights make rounding look like a gain.


class Editor:
    """For entries whose neighbours are alike, as in a tree's order. `work` counts the cells looked at."""

    def __init__(self, slots: Slots, cells: np.ndarray) -> None:
        self.work = 0
        self._slots, self._cells = slots, cells
        self._cost = _UNCACHED_COST if len(slots.columns) > _CACHED_SLOTS else 1
        leaves = 1 << ((len(cells) - 1) // _CHUNK).bit_length()
        index = np.zeros((2 * leaves, cells.shape[1]), np.int64)
        sketches = np.zeros((_SKETCH, leaves * _CHUNK), np.int64)
        _summarise(cells, index, sketches)
        self._entries = cells, index, sketches, slots.starts, slots.sizes
        self._found = np.empty((len(cells), 2), np.int64)

    def _allowed(self, rule: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        allowed, asked = np.zeros(len(self._slots.columns), bool), np.zeros(len(self._slots.sizes), bool)
        allowed[rule] = asked[self._slots.columns[rule]] = True
        return allowed, asked

    def matches(self, rule: np.ndarray) -> np.ndarray:
        """The entries that meet all the conditions."""
        count, work = _near(*self._entries, *self._allowed(rule), 0, self._found)
        self.work += work * self._cost
        return self._found[:count, 0].copy()

    def improved(
        self, rule: np.ndarray, label: int, labels: np.ndarray, stakes: np.ndarray, price: float, extra: float
    ) -> np.ndarray:
        """The rule after the best edit, again and again, until none gains. It keeps at least one condition.

        A matched entry is worth `stakes[entry, 1]` if it has the label, else `stakes[entry, 0]`. A condition
        costs `price` (twice for a range with two ends), and a set `extra` for each further value it names.
        """
        slots = self._slots
        layout, (allowed, asked) = (slots.starts, slots.sizes), self._allowed(rule)
        for _ in range(_MOST_EDITS * len(asked)):
            count, work = _near(*self._entries, allowed, asked, 1, self._found)
            worth = np.zeros(len(allowed))
            work += _add_up(self._cells, self._found[:count], label, labels, stakes, worth)
            self.work += work * self._cost
            if not _edit(worth, *layout, slots.ordered, allowed, asked, float(price), float(extra)):
                break
        return allowed.nonzero()[0]


@kernel
def _summarise(cells: np.ndarray, index: np.ndarray, sketches: np.ndarray) -> None:
    """A heap of ranges, each with one bit for each slot in it. Slots that share a bit only cost time."""
    leaves = len(index) // 2
    for entry in range(len(cells)):
        for column in range(cells.shape[1]):
            index[leaves + entry // _CHUNK, column] |= 1 << (cells[entry, column] & 63)
            sketches[(cells[entry, column] >> 6) % _SKETCH, entry] |= 1 << (cells[entry, column] & 63)
    for node in range(leaves - 1, 0, -1):
        for column in range(cells.shape[1]):
            index[node, column] = index[2 * node, column] | index[2 * node + 1, column]


@kernel
def _near(
    cells: np.ndarray,
    index: np.ndarray,
    sketches: np.ndarray,
    starts: np.ndarray,
    sizes: np.ndarray,
    allowed: np.ndarray,
    asked: np.ndarray,
    slack: int,
    found: np.ndarray,
) -> tuple[int, int]:
    """List the entries that fail at most `slack` conditions, each with the column that it fails or -1."""
    columns, masks, used = np.zeros(len(sizes), np.uint64), np.zeros(len(sizes), np.int64), 0
    failing, failures = np.full(_SKETCH, -1, np.int64), np.zeros(_CHUNK, np.int64)
    for column in range(len(sizes)):
        for slot in range(starts[column] - 1, starts[column] + sizes[column]):
            masks[used] |= signed(allowed[slot]) << (slot & 63)
            failing[(slot >> 6) % _SKETCH] &= ~(signed(allowed[slot] or not asked[column]) << (slot & 63))
        if asked[column]:
            columns[used] = column
            used += 1
    leaves, node, count, work = len(index) // 2, 1, 0, 4 * len(allowed)
    while node:
        failed, first = 0, (node - leaves) * _CHUNK
        for place in range(used):
            failed += (index[unsigned(node), columns[place]] & masks[place]) == 0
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
                    found[count, 0], found[count, 1] = entry, which
                    count += 1
        while node & 1:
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
def _add_up(
    cells: np.ndarray,
    found: np.ndarray,
    label: int,
    labels: np.ndarray,
    stakes: np.ndarray,
    worth: np.ndarray,
) -> int:
    """What each slot is worth, among the entries that meet the conditions on all other columns."""
    work = 0
    for place in range(len(found)):
        entry, failed = found[place, 0], found[place, 1]
        stake = stakes[entry, np.int64(labels[entry] == label)]
        first, stop = (0, cells.shape[1]) if failed < 0 else (failed, failed + 1)
        for column in range(first, stop):
            worth[unsigned(cells[entry, column])] += stake
        work += stop - first + 2
    return work


@inlined
def _value(worth: np.ndarray, allowed: np.ndarray, ordered: bool, price: float, extra: float) -> float:
    """What one column's condition is worth, less what it costs."""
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
    """Kadane's best run of codes, in which reaching either end saves a price."""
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
    worth: np.ndarray,
    starts: np.ndarray,
    sizes: np.ndarray,
    ordered: np.ndarray,
    allowed: np.ndarray,
    asked: np.ndarray,
    price: float,
    extra: float,
) -> bool:
    """Make the edit that gains most, if any does."""
    proposed, conditions = np.zeros(len(allowed), np.bool_), 0
    for column in range(len(sizes)):
        conditions += asked[column]
    best, chosen, dropping = _LEAST_GAIN, -1, False
    for column in range(len(sizes)):
        span = slice(starts[column], starts[column] + sizes[column])
        own, new, free = worth[span], proposed[span], 0.0
        for code in range(len(own)):
            free += own[code]
            new[code] = own[code] > 0
        if ordered[column]:
            _best_run(own, price, new)
        now = _value(own, allowed[span], ordered[column], price, extra) if asked[column] else free
        if asked[column] and conditions > 1 and free - now > best:
            best, chosen, dropping = free - now, column, True
        gain = _value(own, new, ordered[column], price, extra) - now
        if gain > best:
            best, chosen, dropping = gain, column, False
    if chosen < 0:
        return False
    asked[chosen] = not dropping
    for slot in range(starts[chosen], starts[chosen] + sizes[chosen]):
        allowed[slot] = proposed[slot] and not dropping
    return True
