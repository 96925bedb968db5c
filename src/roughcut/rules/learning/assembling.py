"""The whole list that predicts: the rules, then more general fallbacks, then the default."""

from collections import Counter
from functools import partial
from operator import call

import numpy as np

from roughcut.parallel import run, using_threads
from roughcut.rules.learning.faithful import faithful_rules
from roughcut.rules.learning.smoothed import NO_CONDITION, smoothed_rules
from roughcut.rules.matching import Matcher, shadowed
from roughcut.rules.slots import BlockCounts, CountedRule, Kind, Slots, by_column

MOST_FALLBACKS = 1_000
_FEWEST_FOR_THREADS = 1 << 17  # Cells. With fewer, the time goes to Python, which threads cannot share.
_FEWEST_SOUGHT = 10_000  # A lower cap chooses among the same rules, so it keeps the best supported of them.


class Assembler:
    """`unit` is the weight of one row.

    `factors` is what a row of each class counts for when a smoothed rule picks its class. It moves no
    condition and no probability.
    """

    def __init__(self, slots: Slots, counts: BlockCounts, factors: np.ndarray, unit: float) -> None:
        self._slots, self._counts, self._columns = slots, counts, list(counts.codes.T)
        self._rows = counts.weights / unit
        self.priors = np.bincount(counts.classes, counts.weights, len(factors)) / counts.weights.sum()
        # Where the factors make classes equal, the one with more rows stays a little ahead.
        self._factors = factors * (1 + 1e-9 * self.priors)
        self._heaviest = int((self._factors * self.priors).argmax())

    def rules(self, faithful: bool, most: int) -> list[CountedRule]:
        """Faithful rules repeat the table, and are followed by smoothed ones as fallbacks."""
        if not faithful:
            return self._counted(self._smoothed("smoothed", most))
        searches = partial(self._faithful, most), partial(self._smoothed, "fallback", most)
        with using_threads(None if self._counts.codes.size > _FEWEST_FOR_THREADS else 1):
            found, fallbacks = run(call, [(search,) for search in searches])
        has_room = len(found) < max(most, _FEWEST_SOUGHT)
        if has_room and (left := _class_to_leave(self._slots, found)) is not None:
            # A policy keeps the rules of one class together. Certain rules never disagree, so they can move.
            spelled = [rule for rule in found if rule.answer != left]
            spelled.sort(key=lambda rule: (False, rule.answer) if rule.kind == "certain" else (True, 0))
            otherwise = CountedRule(self._seen_slots(), "otherwise", left, {})
            rest = self._first([rule.conditions for rule in spelled]) == len(spelled)
            if (self._counts.classes[rest] == left).all():  # Not so if the cap has cut the list short.
                implied = [rule for rule in found if rule.answer == left]
                rules = self._counted([*spelled, *implied, otherwise, *self._reachable(spelled, fallbacks)])
                otherwise.mix = {left: float(self._rows[rest].sum())}
                otherwise.support = otherwise.right = otherwise.decides = int(
                    self._counts.weights[rest].sum()
                )
                return rules
        return self._counted(found + self._reachable(found, fallbacks))

    def _reachable(self, earlier: list[CountedRule], fallbacks: list[CountedRule]) -> list[CountedRule]:
        """Without the fallbacks that only repeat an earlier rule, and so could never decide a row."""
        hidden = shadowed(
            self._slots, *([rule.conditions for rule in rules] for rules in (earlier, fallbacks))
        )
        return [
            rule
            for rule, is_hidden in zip(fallbacks, hidden, strict=True)
            if not is_hidden or rule.kind == "default"
        ]

    def _first(self, conditions: list[np.ndarray]) -> np.ndarray:
        """The first of these that each entry meets, or else their number."""
        return Matcher(self._slots, [*conditions, NO_CONDITION]).first(self._columns, len(self._rows))

    def _seen_slots(self) -> np.ndarray:
        """The conditions that every row meets unless it has a category, or a gap, that the table had not."""
        slots = self._slots
        seen = slots.ordered[slots.columns]
        seen[slots.starts - 1] = seen[slots.starts + slots.sizes - 1] = False
        for start, codes in zip(slots.starts, self._columns, strict=True):
            seen[start + codes] = True
        return seen.nonzero()[0]

    def _counted(self, rules: list[CountedRule]) -> list[CountedRule]:
        """The same rules, with their figures filled in."""
        matcher = Matcher(self._slots, [rule.conditions for rule in rules])
        answers = np.array([rule.answer for rule in rules])
        tallies = matcher.tally(self._columns, self._counts.classes, self._counts.weights, answers)
        first = matcher.first(self._columns, len(self._rows))
        decided = np.bincount(first, self._counts.weights, len(rules)).astype(np.int64).tolist()
        for rule, (wrong, right), decides, mix in zip(
            rules, tallies.tolist(), decided, self._mixes(first, len(rules)), strict=True
        ):
            rule.support, rule.right, rule.decides = wrong + right, right, decides
            if rule.kind in ("certain", "likely"):
                rule.mix = mix
        return rules

    def _faithful(self, most: int) -> list[CountedRule]:
        found = faithful_rules(self._slots, self._counts, max(most, _FEWEST_SOUGHT)) if self._columns else []
        return sorted(found[:most], key=lambda rule: rule.kind != "certain")

    def _smoothed(self, kind: Kind, most: int) -> list[CountedRule]:
        """At most `most` rules, those that decide most rows, and then the rule that has no condition."""
        sought = MOST_FALLBACKS if kind == "fallback" else max(most, _FEWEST_SOUGHT)
        listed = []
        if self._columns:
            listed = smoothed_rules(self._slots, self._counts, self._rows, self.priors, sought)
        while True:
            first = self._first(listed)
            decided = np.bincount(first, self._rows, len(listed) + 1)[:-1]
            best = np.argsort(-decided, kind="stable")[: min(most, sought, np.count_nonzero(decided))]
            if len(best) == len(listed):
                break
            listed = [listed[place] for place in sorted(best.tolist())]
        *mixes, rest = self._mixes(first, len(listed) + 1)
        rules = [CountedRule(listed[place], kind, self._leader(mix), mix) for place, mix in enumerate(mixes)]
        return [*rules, CountedRule(NO_CONDITION, "default", self._leader(rest), rest)]

    def _leader(self, mix: dict[int, float]) -> int:
        """The class that counts most, after one row in the table's proportions is added."""
        codes = sorted({*mix, self._heaviest})
        return max(codes, key=lambda code: (mix.get(code, 0.0) + self.priors[code]) * self._factors[code])

    def _mixes(self, first: np.ndarray, rule_count: int) -> list[dict[int, float]]:
        keys, places = np.unique(first * len(self.priors) + self._counts.classes, return_inverse=True)
        mixes: list[dict[int, float]] = [{} for _ in range(rule_count)]
        for key, rows in zip(keys.tolist(), np.bincount(places, self._rows).tolist(), strict=True):
            mixes[key // len(self.priors)][key % len(self.priors)] = rows
        return mixes


def _class_to_leave(slots: Slots, rules: list[CountedRule]) -> int | None:
    """The class with most rules, if all are certain and they are half of the list, in rules or conditions."""
    counts, lengths = Counter[int](), Counter[int]()
    for rule, conditions in zip(rules, by_column(slots, [rule.conditions for rule in rules]), strict=True):
        counts[rule.answer] += 1
        lengths[rule.answer] += len(conditions)
    doubtful = {rule.answer for rule in rules if rule.kind != "certain"}
    halving = [
        code
        for code, count in sorted(counts.items())
        if 1 < count < len(rules) and code not in doubtful
        if 2 * count >= len(rules) or 2 * lengths[code] >= lengths.total()
    ]
    return max(halving, key=lambda code: (counts[code], lengths[code]), default=None)
