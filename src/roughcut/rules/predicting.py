"""Rules applied to any table that has the kept columns."""

from typing import Any

import numpy as np

from roughcut.frames.sources import Coded
from roughcut.model.applying import kept_codes, open_for
from roughcut.parallel import using_threads
from roughcut.results.result import Result
from roughcut.rules.learning.cells import Slots
from roughcut.rules.learning.choosing import slots_at
from roughcut.rules.listing import RuleWords
from roughcut.rules.matching import Matcher

_MOST_VALUES = 20  # In one condition of a sentence that is repeated for every row.


def slots_of(result: Result) -> Slots:
    return slots_at([(result.ladders[name], result.scales[name].scale) for name in result.columns])


def _matcher(result: Result) -> Matcher:
    known = vars(result.rule_set)
    if "matcher" not in known:
        slots = slots_of(result)
        starts = dict(zip(result.columns, slots.starts.tolist(), strict=True))
        allowed = [
            np.array([starts[name] + code for name, codes in rule.when.items() for code in codes], np.int64)
            for rule in result.rule_set.rules
        ]
        known["matcher"] = Matcher(slots, allowed)
    return known["matcher"]


def fired(result: Result, data: Any) -> np.ndarray:
    """The position of the first rule that each row meets."""
    source = open_for(result, data)
    codes = list(kept_codes(result, source).values())
    with using_threads(None):
        return _matcher(result).first(codes, source.rows)


def explained(result: Result, data: Any, probabilities: bool) -> Any:
    source, rule_set, words = open_for(result, data), result.rule_set, RuleWords(result, _MOST_VALUES)
    places = fired(result, source)
    used, which = np.unique(places, return_inverse=True)
    rules = [rule_set.rules[place] for place in used.tolist()]
    columns: dict[str, Coded] = {
        "prediction": (rule_set.answers[places], rule_set.class_array.tolist()),
        "probability": (np.array([rule_set.probability(rule) for rule in rules])[which], None),
        "rule": (places + 1, None),
        "because": (which, [words.sentence(rule) for rule in rules] or [""]),
    }
    if probabilities:
        shares = zip(result.classes, rule_set.shares(places).T, strict=True)
        columns |= {f"p({label})": (own, None) for label, own in shares}
    return source.like(columns)
