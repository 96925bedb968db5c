"""The whole list that predicts: the rules, then more general fallbacks, then the commonest class."""

from functools import partial
from operator import call

import numpy as np

from roughcut.parallel import run, using_threads
from roughcut.rules.learning.faithful import faithful_rules
from roughcut.rules.learning.smoothed import NO_CONDITION, smoothed_rules
from roughcut.rules.matching import Matcher
from roughcut.rules.slots import BlockCounts, CountedRule, Kind, Slots

MOST_FALLBACKS = 1_000
_FEWEST_FOR_THREADS = 1 << 17  # Cells. With fewer, the time goes to Python, which threads cannot share.
_FEWEST_SOUGHT = 10_000  # A lower cap chooses among the same rules, so it keeps the best supported of them.


class Assembler:
    """`factors` is what a row of each class counts for, and `unit` the weight of one row."""

    def __init__(self, slots: Slots, counts: BlockCounts, factors: np.ndarray, unit: float) -> None:
        self._slots, self._counts, self._columns = slots, counts, list(counts.codes.T)
        totals = np.bincount(counts.classes, counts.weights, len(factors))
        factors = factors * (totals.sum() / (factors @ totals))  # Prices are in rows, so their total stays.
        self._rows = counts.weights * (factors / unit)[counts.classes]
        # Where the factors make classes equal, the one with more rows stays a little ahead.
        weighted = totals * (factors + 1e-9 * (factors != 1))
        self.priors = weighted / weighted.sum()
        self._commonest = int(self.priors.argmax())

    def rules(self, faithful: bool, most: int) -> list[CountedRule]:
        if faithful:
            searches = partial(self._faithful, most), partial(self._smoothed, "fallback", most)
            with using_threads(None if self._counts.codes.size > _FEWEST_FOR_THREADS else 1):
                certain, fallbacks = run(call, [(search,) for search in searches])
            rules = certain + fallbacks
        else:
            rules = self._smoothed("smoothed", most)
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
            listed = smoothed_rules(self._slots, self._counts, self._rows, self._commonest, sought)
        while True:
            first = Matcher(self._slots, [*listed, NO_CONDITION]).first(self._columns, len(self._rows))
            decided = np.bincount(first, self._rows, len(listed) + 1)[:-1]
            best = np.argsort(-decided, kind="stable")[: min(most, sought, np.count_nonzero(decided))]
            if len(best) == len(listed):
                break
            listed = [listed[place] for place in sorted(best.tolist())]
        *mixes, rest = self._mixes(first, len(listed) + 1)
        rules = [CountedRule(listed[place], kind, self._leader(mix), mix) for place, mix in enumerate(mixes)]
        rest = rest if self._leader(rest) == self._commonest else {}
        return [*rules, CountedRule(NO_CONDITION, "default", self._commonest, rest)]

    def _leader(self, mix: dict[int, float]) -> int:
        """The likeliest class, after one row in the table's proportions is added."""
        return max(sorted({*mix, self._commonest}), key=lambda code: mix.get(code, 0.0) + self.priors[code])

    def _mixes(self, first: np.ndarray, rule_count: int) -> list[dict[int, float]]:
        keys, places = np.unique(first * len(self.priors) + self._counts.classes, return_inverse=True)
        mixes: list[dict[int, float]] = [{} for _ in range(rule_count)]
        for key, rows in zip(keys.tolist(), np.bincount(places, self._rows).tolist(), strict=True):
            mixes[key // len(self.priors)][key % len(self.priors)] = rows
        return mixes
