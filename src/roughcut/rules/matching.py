"""Find the rules that rows meet, 64 rules at a time.

Each slot has a row of words with one bit for each rule that allows it. Where rules are many, a few columns
first send a row to a *shelf*, whose words hold only the rules that it can still meet.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from roughcut.engine.bits import lowest
from roughcut.parallel import inlined, kernel, run, spans, unsigned
from roughcut.rules.slots import Slots

_MOST_WORDS = 1 << 20  # In the shelves, and in the work of filling them: they should stay in the cache.
_ROWS_A_TASK = 1 << 13


class _Shelves(NamedTuple):
    starts: np.ndarray  # [column] The slot of its code 0.
    strides: np.ndarray  # [column] A row's shelf is the sum of (code + 1) × stride.
    firsts: np.ndarray  # [shelf] The widths, in words, of all earlier shelves together; last, of all.
    words: np.ndarray  # Shelf after shelf, each of slots × its width. A bit is set if a rule allows the slot.
    numbers: np.ndarray  # [64 × firsts[shelf] + bit] The rule that the bit stands for.


class Matcher:
    """Rows are given as one array of codes for each column. The last rule must have no condition."""

    def __init__(self, slots: Slots, rules: Sequence[np.ndarray], places: np.ndarray | None = None) -> None:
        """`places` are the numbers by which the rules are reported, if not their positions."""
        words = _bits_by_slot(slots, rules)
        width = words.shape[1]
        # For each column, the share of the rules that its slots let pass on average.
        allowing = np.bitwise_count(words.view(np.uint64)).sum(axis=1)
        passing = np.bincount(slots.columns, allowing) / (len(rules) * (slots.sizes + 1))
        # The most selective columns split the shelves. `alive` has the rules on each, and `lengths` how many.
        strides, alive = np.zeros(len(slots.sizes), np.int64), np.full((1, width), -1, np.int64)
        lengths = np.array([len(rules)])
        for column in np.argsort(passing, kind="stable").tolist():
            start, size = slots.starts[column] - 1, slots.sizes[column] + 1
            filled = (lengths.mean() * passing[column] / 64 + 1) * len(words)
            if lengths.mean() > 64 and len(alive) * size * max(filled, width) <= _MOST_WORDS:
                strides[column] = len(alive)
                alive = (words[start : start + size, np.newaxis] & alive).reshape(-1, width)
                lengths = np.bitwise_count(alive.view(np.uint64)).sum(axis=1, dtype=np.int64)
        firsts = np.append(0, (-(-lengths // 64)).cumsum())
        shelves, numbers = words.ravel(), np.arange(64 * firsts[-1])
        if len(alive) > 1:
            shelves = np.zeros(firsts[-1] * len(words), np.int64)
            _shelve(np.ascontiguousarray(words.T), alive, firsts, shelves, numbers)
        if places is not None:
            numbers = places.take(numbers, mode="clip")
        self._shelves = _Shelves(slots.starts, strides, firsts, shelves, numbers)

    def first(self, codes: Sequence[np.ndarray], rows: int) -> np.ndarray:
        """The first rule that each row meets."""
        out = np.zeros(rows, np.int64)

        def match(start: int, stop: int) -> None:
            _first(_piece(codes, start, stop), self._shelves, out[start:stop])

        run(match, spans(rows, rows // _ROWS_A_TASK))
        return out

    def tally(
        self, codes: Sequence[np.ndarray], classes: np.ndarray, weights: np.ndarray, answers: np.ndarray
    ) -> np.ndarray:
        """For each rule, the weight that meets it with another class than its answer, and with that one."""
        out = np.zeros((len(answers), 2), np.int64)
        for start, stop in spans(len(classes), len(classes) // _ROWS_A_TASK):
            cells = _piece(codes, start, stop)
            _tally(cells, self._shelves, classes[start:stop], weights[start:stop], answers, out)
        return out


def shadowed(slots: Slots, earlier: Sequence[np.ndarray], rules: Sequence[np.ndarray]) -> list[bool]:
    """For each rule, whether one of the earlier ones takes every row that could meet it."""
    if not earlier:
        return [False] * len(rules)
    words = _bits_by_slot(slots, earlier)

    def is_shadowed(rule: np.ndarray) -> bool:
        # Only a rule that asks nothing of a column allows its slot for unseen values.
        free = np.delete(slots.starts - 1, slots.columns[rule])
        return bool(np.bitwise_and.reduce(words[np.append(rule, free)]).any())

    return [is_shadowed(rule) for rule in rules]


def _piece(codes: Sequence[np.ndarray], start: int, stop: int) -> np.ndarray:
    return np.array([column[start:stop] for column in codes], np.int32).reshape(len(codes), stop - start)


def _bits_by_slot(slots: Slots, rules: Sequence[np.ndarray]) -> np.ndarray:
    """Slots × words. A rule that asks nothing of a column allows all its slots."""
    width, owners = -(-len(rules) // 64), np.repeat(np.arange(len(rules)), [len(rule) for rule in rules])
    words = np.zeros((len(slots.columns), width), np.int64)
    np.add.at(words.reshape(-1), np.concatenate(rules) * width + (owners >> 6), 1 << (owners & 63))
    every_rule = np.packbits(np.arange(64 * width) < len(rules), bitorder="little").view("<i8")
    return words | (every_rule & ~np.bitwise_or.reduceat(words, slots.starts - 1))[slots.columns]


@kernel
def _shelve(
    by_word: np.ndarray, alive: np.ndarray, firsts: np.ndarray, shelves: np.ndarray, numbers: np.ndarray
) -> None:
    """Copy each shelf's rules (`alive`, shelves × words) from `by_word` (words × slots) to `shelves`."""
    slot_count = by_word.shape[1]
    for shelf in range(len(alive)):
        first, width, place = firsts[shelf], firsts[shelf + 1] - firsts[shelf], 0
        for word in range(len(by_word)):
            left = alive[shelf, word]
            while left:
                bit, target = lowest(left), first * slot_count + (place >> 6)
                for slot in range(slot_count):
                    allows = by_word[word, slot] >> bit & 1
                    shelves[unsigned(target + slot * width)] |= allows << (place & 63)
                numbers[64 * first + place] = 64 * word + bit
                place, left = place + 1, left & (left - 1)


@inlined
def _to_slots(codes: np.ndarray, starts: np.ndarray, strides: np.ndarray) -> np.ndarray:
    """Overwrite codes (columns × rows) with their slots, and return each row's shelf."""
    shelf_of = np.zeros(codes.shape[1], np.int32)
    for column in range(len(codes)):
        cells, start, stride = codes[column], np.int32(starts[column]), np.int32(strides[column])
        for row in range(len(cells)):
            shelf_of[row] += (cells[row] + 1) * stride
            cells[row] += start
    return shelf_of


@kernel
def _first(codes: np.ndarray, shelves: _Shelves, out: np.ndarray) -> None:
    """`codes` is columns × rows, and is overwritten. `out[row]` becomes the first rule that it meets."""
    starts, strides, firsts, words, numbers = shelves
    shelf_of, slot_count = _to_slots(codes, starts, strides), len(words) // firsts[-1]
    starts_in_shelf = np.empty(len(codes), np.uint64)
    for row in range(len(out)):
        first, stop = firsts[unsigned(shelf_of[row])], firsts[unsigned(shelf_of[row] + 1)]
        for column in range(len(codes)):
            starts_in_shelf[column] = first * slot_count + codes[column, row] * (stop - first)
        for word in range(stop - first):
            bits = -1
            for column in range(len(codes)):
                bits &= words[starts_in_shelf[column] + unsigned(word)]
            if bits:
                out[row] = numbers[unsigned(64 * (first + word) + lowest(bits))]
                break


@kernel
def _tally(
    codes: np.ndarray,
    shelves: _Shelves,
    classes: np.ndarray,
    weights: np.ndarray,
    answers: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add each row's weight to `out[rule, whether it has the rule's answer]`, for every rule it meets."""
    starts, strides, firsts, words, numbers = shelves
    shelf_of, slot_count = _to_slots(codes, starts, strides), len(words) // firsts[-1]
    met = np.empty(firsts[-1], np.int64)
    for row in range(len(classes)):
        first, width = firsts[shelf_of[row]], firsts[shelf_of[row] + 1] - firsts[shelf_of[row]]
        met[:width] = -1 if len(codes) else 1  # With no column there is only one rule.
        for column in range(len(codes)):
            start = unsigned(first * slot_count + codes[column, row] * width)
            for word in range(width):
                met[word] &= words[start + unsigned(word)]
        for word in range(width):
            bits = met[word]
            while bits:
                rule = numbers[64 * (first + word) + lowest(bits)]
                out[rule, np.int64(answers[rule] == classes[row])] += weights[row]
                bits &= bits - 1
