"""Find the rules that rows meet, 64 rules at a time.

A word has one bit for each of 64 rules, and each slot has the word of the rules that allow it. Where rules
are many, a few columns first send a row to a *shelf* that holds only the rules which it can still meet.
"""

from collections.abc import Sequence

import numpy as np

from roughcut.engine.rule_cells import Slots
from roughcut.parallel import inlined, kernel, run, spans, unsigned

_MOST_WORDS = 1 << 20  # In the shelves, and in the work of filling them: they should stay in the cache.
_ROWS_A_TASK = 1 << 14

# De Bruijn's way to the position of a single bit.
_MULTIPLIER = 0x03F79D71B4CB0A89
_POSITIONS = np.argsort([(_MULTIPLIER << bit) % (1 << 64) >> 58 for bit in range(64)])


class Matcher:
    """Rows are given as one array of codes for each column. The last rule must have no condition."""

    def __init__(self, slots: Slots, rules: Sequence[np.ndarray]) -> None:
        words = np.zeros((-(-len(rules) // 64), len(slots.columns)), np.int64)
        ends = np.cumsum([len(rule) for rule in rules])
        passing = np.zeros(len(slots.sizes))
        _set_bits(np.concatenate(rules), ends, slots.columns, words, passing)
        strides, shelves, kept = np.zeros(len(slots.sizes), np.int64), 1, float(len(rules))
        alive = np.full((1, len(words)), -1, np.int64)
        passing /= len(rules) * (slots.sizes + 1)
        for column in np.argsort(passing, kind="stable").tolist():
            start, size = slots.starts[column] - 1, slots.sizes[column] + 1
            filled = shelves * size * (kept * passing[column] / 64 + 1) * len(slots.columns)
            if kept > 64 and max(filled, shelves * size * len(words)) <= _MOST_WORDS:
                alive = (words[:, start : start + size].T[:, np.newaxis] & alive).reshape(-1, len(words))
                strides[column], shelves = shelves, shelves * size
                kept = float(np.bitwise_count(alive.view(np.uint64)).sum()) / shelves
        firsts, numbers = np.array([0, len(words)]), np.arange(64 * len(words))
        if shelves > 1:
            lengths = np.bitwise_count(alive.view(np.uint64)).sum(axis=1, dtype=np.int64)
            firsts = np.append(0, (-(-lengths // 64)).cumsum())
            shelved, numbers = (
                np.zeros((firsts[-1], words.shape[1]), np.int64),
                np.zeros(64 * firsts[-1], int),
            )
            _shelve(words, np.ascontiguousarray(alive), firsts, shelved, numbers)
            words = shelved
        self._tables = slots.starts, strides, firsts, words, numbers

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


@inlined
def _lowest_bit(word: int) -> int:
    return _POSITIONS[unsigned((word & -word) * _MULTIPLIER) >> unsigned(58)]


@kernel
def _set_bits(
    allowed: np.ndarray, ends: np.ndarray, columns: np.ndarray, words: np.ndarray, passing: np.ndarray
) -> None:
    """Also count, for each column, the pairs of a rule and a slot that it allows."""
    free, start = np.zeros((len(words), len(passing)), np.int64), 0
    free_rules = np.full(len(passing), len(ends))
    for rule in range(len(ends)):
        word, bit = rule >> 6, 1 << (rule & 63)
        for column in range(len(passing)):
            free[word, column] |= bit
        for slot in allowed[start : ends[rule]]:
            words[word, slot] |= bit
            passing[columns[slot]] += 1
            free_rules[columns[slot]] -= (free[word, columns[slot]] & bit) != 0
            free[word, columns[slot]] &= ~bit
        start = ends[rule]
    for slot in range(len(columns)):
        passing[columns[slot]] += free_rules[columns[slot]]
    for word in range(len(words)):
        for slot in range(len(columns)):
            words[word, slot] |= free[word, columns[slot]]


@kernel
def _shelve(
    words: np.ndarray, alive: np.ndarray, firsts: np.ndarray, shelved: np.ndarray, numbers: np.ndarray
) -> None:
    for shelf in range(len(alive)):
        place = 64 * firsts[shelf]
        for word in range(len(words)):
            left = alive[shelf, word]
            while left:
                bit = _lowest_bit(left)
                source, target = words[word], shelved[place >> 6]
                for slot in range(len(source)):
                    target[slot] |= (source[slot] >> bit & 1) << (place & 63)
                numbers[place] = 64 * word + bit
                place, left = place + 1, left & (left - 1)


@inlined
def _to_slots(codes: np.ndarray, starts: np.ndarray, strides: np.ndarray) -> np.ndarray:
    """Turn codes into slots where they lie, and return each row's shelf."""
    shelves = np.zeros(codes.shape[1], np.int64)
    for column in range(len(codes)):
        own, start, stride = codes[column], starts[column], strides[column]
        for row in range(len(own)):
            shelves[row] += (own[row] + 1) * stride
            own[row] += start
    return shelves


@inlined
def _met(cells: np.ndarray, row: int, words: np.ndarray, word: int) -> int:
    met = -1
    for column in range(len(cells)):
        met &= words[unsigned(word), unsigned(cells[column, row])]
    return met


@kernel
def _first(
    codes: np.ndarray,
    starts: np.ndarray,
    strides: np.ndarray,
    firsts: np.ndarray,
    words: np.ndarray,
    numbers: np.ndarray,
    out: np.ndarray,
) -> None:
    shelves = _to_slots(codes, starts, strides)
    for row in range(len(out)):
        for word in range(firsts[shelves[row]], firsts[shelves[row] + 1]):
            met = _met(codes, row, words, word)
            if met:
                out[row] = numbers[64 * word + _lowest_bit(met)]
                break


@kernel
def _tally(
    codes: np.ndarray,
    starts: np.ndarray,
    strides: np.ndarray,
    firsts: np.ndarray,
    words: np.ndarray,
    numbers: np.ndarray,
    classes: np.ndarray,
    weights: np.ndarray,
    answers: np.ndarray,
    out: np.ndarray,
) -> None:
    shelves = _to_slots(codes, starts, strides)
    for row in range(len(classes)):
        for word in range(firsts[shelves[row]], firsts[shelves[row] + 1]):
            met = _met(codes, row, words, word)
            while met:
                rule = numbers[64 * word + _lowest_bit(met)]
                out[rule, np.int64(answers[rule] == classes[row])] += weights[row]
                met &= met - 1
