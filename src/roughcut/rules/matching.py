"""Find the rules that rows meet, 64 rules at a time.

Each slot has a row of words with one bit for each rule that allows it. Where rules are many, a few columns
first send a row to a *shelf*, whose words hold only the rules that it can still meet.
"""

from collections.abc import Sequence

import numpy as np

from roughcut.engine.bits import lowest
from roughcut.parallel import inlined, kernel, run, spans, unsigned
from roughcut.rules.slots import Slots

_MOST_WORDS = 1 << 20  # In the shelves, and in the work of filling them: they should stay in the cache.
_ROWS_A_TASK = 1 << 13
_LONG_ROW = 8  # From this many words on, vector instructions pay for their set-up.


class Matcher:
    """Rows are given as one array of codes for each column. The last rule must have no condition."""

    def __init__(self, slots: Slots, rules: Sequence[np.ndarray]) -> None:
        width = -(-len(rules) // 64)
        words, passing = np.zeros((len(slots.columns), width), np.int64), np.zeros(len(slots.sizes))
        ends = np.cumsum([len(rule) for rule in rules])
        _set_bits(np.concatenate(rules), ends, slots.columns, words, passing)
        passing /= len(rules) * (slots.sizes + 1)
        strides, alive = np.zeros(len(slots.sizes), np.int64), np.full((1, width), -1, np.int64)
        lengths = np.array([len(rules)])
        for column in np.argsort(passing, kind="stable").tolist():
            start, size = slots.starts[column] - 1, slots.sizes[column] + 1
            filled = (lengths.mean() * passing[column] / 64 + 1) * len(words)
            if lengths.mean() > 64 and len(alive) * size * max(filled, width) <= _MOST_WORDS:
                strides[column] = len(alive)
                alive = (words[start : start + size, np.newaxis] & alive).reshape(-1, width)
                lengths = np.bitwise_count(alive.view(np.uint64)).sum(axis=1, dtype=np.int64)
        firsts = np.append(0, (-(-lengths // 64)).cumsum())  # The words a slot has in all earlier shelves.
        shelves, numbers = words.ravel(), np.arange(64 * firsts[-1])
        if len(alive) > 1:
            shelves = np.zeros(firsts[-1] * len(words), np.int64)
            _shelve(np.ascontiguousarray(words.T), alive, firsts, shelves, numbers)
        self._tables = slots.starts, strides, firsts, shelves, numbers

    def first(self, codes: Sequence[np.ndarray], rows: int) -> np.ndarray:
        """The first rule that each row meets."""
        out = np.zeros(rows, np.int64)

        def match(start: int, stop: int) -> None:
            _first(_piece(codes, start, stop), *self._tables, out[start:stop])

        if len(codes):
            run(match, spans(rows, rows // _ROWS_A_TASK))
        return out

    def tally(
        self, codes: Sequence[np.ndarray], classes: np.ndarray, weights: np.ndarray, answers: np.ndarray
    ) -> np.ndarray:
        """For each rule, the weight that meets it with another class than its answer, and with that one."""
        out = np.zeros((len(answers), 2), np.int64)
        if not len(codes):
            np.add.at(out[0], (classes == answers[0]).astype(int), weights)
            return out
        for a, b in spans(len(classes), len(classes) // _ROWS_A_TASK):
            _tally(_piece(codes, a, b), *self._tables, classes[a:b], weights[a:b], answers, out)
        return out


def _piece(codes: Sequence[np.ndarray], start: int, stop: int) -> np.ndarray:
    return np.array([own[start:stop] for own in codes], np.int32)


@kernel
def _set_bits(
    allowed: np.ndarray, ends: np.ndarray, columns: np.ndarray, words: np.ndarray, passing: np.ndarray
) -> None:
    """Also count, for each column, the pairs of a rule and a slot that it allows."""
    free, start = np.zeros((len(passing), words.shape[1]), np.int64), 0
    free_rules = np.full(len(passing), len(ends))
    for rule in range(len(ends)):
        word, bit = rule >> 6, 1 << (rule & 63)
        for column in range(len(passing)):
            free[column, word] |= bit
        for slot in allowed[start : ends[rule]]:
            words[slot, word] |= bit
            passing[columns[slot]] += 1
            free_rules[columns[slot]] -= (free[columns[slot], word] & bit) != 0
            free[columns[slot], word] &= ~bit
        start = ends[rule]
    for slot in range(len(columns)):
        passing[columns[slot]] += free_rules[columns[slot]]
        for word in range(words.shape[1]):
            words[slot, word] |= free[columns[slot], word]


@kernel
def _shelve(
    by_word: np.ndarray, alive: np.ndarray, firsts: np.ndarray, shelves: np.ndarray, numbers: np.ndarray
) -> None:
    slot_count = by_word.shape[1]
    for shelf in range(len(alive)):
        first, width, place = firsts[shelf], firsts[shelf + 1] - firsts[shelf], 0
        for word in range(len(by_word)):
            left = alive[shelf, word]
            while left:
                bit, target = lowest(left), first * slot_count + (place >> 6)
                for slot in range(slot_count):
                    shelves[unsigned(target + slot * width)] |= (by_word[word, slot] >> bit & 1) << (
                        place & 63
                    )
                numbers[64 * first + place] = 64 * word + bit
                place, left = place + 1, left & (left - 1)


@inlined
def _to_slots(codes: np.ndarray, starts: np.ndarray, strides: np.ndarray) -> np.ndarray:
    """Turn codes into slots where they lie, and return each row's shelf."""
    shelf_of = np.zeros(codes.shape[1], np.int32)
    for column in range(len(codes)):
        own, start, stride = codes[column], np.int32(starts[column]), np.int32(strides[column])
        for row in range(len(own)):
            shelf_of[row] += (own[row] + 1) * stride
            own[row] += start
    return shelf_of


@inlined
def _meet(cells: np.ndarray, row: int, shelves: np.ndarray, offset: int, width: int, met: np.ndarray) -> None:
    """The words of the rules that a row meets, on the shelf at this offset."""
    if width < _LONG_ROW:
        for word in range(width):
            bits = -1
            for column in range(len(cells)):
                bits &= shelves[unsigned(offset + word + cells[column, row] * width)]
            met[word] = bits
    else:
        for word in range(width):
            met[word] = -1
        for column in range(len(cells)):
            start = unsigned(offset + cells[column, row] * width)
            for word in range(width):
                met[word] &= shelves[start + unsigned(word)]


@kernel
def _first(
    codes: np.ndarray,
    starts: np.ndarray,
    strides: np.ndarray,
    firsts: np.ndarray,
    shelves: np.ndarray,
    numbers: np.ndarray,
    out: np.ndarray,
) -> None:
    shelf_of, slot_count = _to_slots(codes, starts, strides), len(shelves) // firsts[-1]
    starts_in_shelf = np.empty(len(codes), np.uint64)
    for row in range(len(out)):
        first, stop = firsts[unsigned(shelf_of[row])], firsts[unsigned(shelf_of[row] + 1)]
        for column in range(len(codes)):
            starts_in_shelf[column] = first * slot_count + codes[column, row] * (stop - first)
        for word in range(stop - first):
            bits = -1
            for column in range(len(codes)):
                bits &= shelves[starts_in_shelf[column] + unsigned(word)]
            if bits:
                out[row] = numbers[unsigned(64 * (first + word) + lowest(bits))]
                break


@kernel
def _tally(
    codes: np.ndarray,
    starts: np.ndarray,
    strides: np.ndarray,
    firsts: np.ndarray,
    shelves: np.ndarray,
    numbers: np.ndarray,
    classes: np.ndarray,
    weights: np.ndarray,
    answers: np.ndarray,
    out: np.ndarray,
) -> None:
    shelf_of, slot_count = _to_slots(codes, starts, strides), len(shelves) // firsts[-1]
    met = np.empty(firsts[-1], np.int64)
    for row in range(len(classes)):
        first, stop = firsts[shelf_of[row]], firsts[shelf_of[row] + 1]
        _meet(codes, row, shelves, first * slot_count, stop - first, met)
        for word in range(stop - first):
            bits = met[word]
            while bits:
                rule = numbers[64 * (first + word) + lowest(bits)]
                out[rule, np.int64(answers[rule] == classes[row])] += weights[row]
                bits &= bits - 1
