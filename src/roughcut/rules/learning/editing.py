"""Improve a rule one condition at a time.

One pass over the entries that fail at most one condition prices every edit of every column: dropping its
condition, changing it, or adding one.
"""

from typing import NamedTuple

import numpy as np

from roughcut.engine.bits import lowest
from roughcut.parallel import inlined, kernel, subkernel, unsigned
from roughcut.rules.learning.bitmaps import EXACTLY, NEARLY, Bitmaps, meet, members
from roughcut.rules.slots import Slots

_LEAST_GAIN = 1e-4  # Far above rounding, and below any price.
_MOST_EDITS = 16  # For each column, in case enormous weights make rounding look like a gain.
_SLOT_COST = 8  # The work of weighing the edits of one slot.


class Stakes(NamedTuple):
    """Matching entry e is worth `weights[e] × by_label[labels[e]] − offsets[e]` to a rule."""

    labels: np.ndarray
    by_label: np.ndarray
    weights: np.ndarray
    offsets: np.ndarray


class Editor:
    """`cells` is entries × columns, of slots. `work` counts what the edits have cost."""

    def __init__(self, slots: Slots, cells: np.ndarray) -> None:
        self.work, self._slots, self._bitmaps = 0, slots, Bitmaps.of(slots, cells)
        self._found = np.empty(len(cells), np.int64)

    def _masks(self, rule: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Whether the rule allows each slot, and whether it has a condition on each column."""
        allowed, asked = np.zeros(len(self._slots.columns), bool), np.zeros(len(self._slots.sizes), bool)
        allowed[rule] = asked[self._slots.columns[rule]] = True
        return allowed, asked

    def matches(self, rule: np.ndarray) -> np.ndarray:
        """The entries that meet all the conditions."""
        return self._found[: members(self._bitmaps, self._slots, *self._masks(rule), self._found)].copy()

    def improved(self, rule: np.ndarray, stakes: Stakes, prices: np.ndarray, extra: float) -> np.ndarray:
        """The rule after the best edit, again and again, until none gains. It keeps at least one condition.

        A condition costs `prices[column]` (twice for a range with two ends), and a set `extra` for each
        further value that it names.
        """
        allowed, asked = self._masks(rule)
        self.work += _improve(self._bitmaps, self._slots, allowed, asked, stakes, prices, float(extra))
        return allowed.nonzero()[0]


@kernel
def _improve(
    bitmaps: Bitmaps,
    slots: Slots,
    allowed: np.ndarray,
    asked: np.ndarray,
    stakes: Stakes,
    prices: np.ndarray,
    extra: float,
) -> int:
    """`Editor.improved`, in place in `allowed` (by slot) and `asked` (by column). Returns the work."""
    work = 0
    for _ in range(_MOST_EDITS * len(asked)):
        worth = np.zeros(len(allowed))
        work += meet(bitmaps, slots, allowed, asked) + _SLOT_COST * len(allowed)
        work += _add_up(bitmaps, asked, stakes, worth)
        if not _edit(worth, slots, allowed, asked, prices, extra):
            break
    return work


@inlined
def _add_up(bitmaps: Bitmaps, asked: np.ndarray, stakes: Stakes, worth: np.ndarray) -> int:
    """Add to `worth[slot]` the stakes of the entries in it that meet the conditions on all other columns."""
    labels, by_label, weights, offsets = stakes
    cells, meeting, by_column, work = bitmaps.cells, bitmaps.meeting, bitmaps.by_column, 0
    stake_of = np.zeros(64)
    for word in range(meeting.shape[1]):
        bits = meeting[NEARLY, word]
        if not bits:
            continue
        while bits:
            entry = unsigned(64 * word + lowest(bits))
            stake_of[entry & unsigned(63)] = (
                weights[entry] * by_label[unsigned(labels[entry])] - offsets[entry]
            )
            bits, work = bits & bits - 1, work + 2
        for column in range(len(asked)):
            bits = meeting[EXACTLY, word] | (meeting[NEARLY, word] & ~by_column[column, word]) * asked[column]
            while bits:
                place = lowest(bits)
                worth[unsigned(cells[unsigned(64 * word + place), column])] += stake_of[unsigned(place)]
                bits, work = bits & bits - 1, work + 1
        work += 2 * len(asked)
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


@subkernel
def _edit(
    worth: np.ndarray, slots: Slots, allowed: np.ndarray, asked: np.ndarray, prices: np.ndarray, extra: float
) -> bool:
    """Make the edit that gains most, if any does, in `allowed` (by slot) and `asked` (by column)."""
    sizes, ordered, starts = slots.sizes, slots.ordered, slots.starts
    proposed, conditions = np.zeros(len(allowed), np.bool_), 0
    for is_asked in asked:
        conditions += is_asked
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
