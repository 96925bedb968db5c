"""An answer's rules, applied to any table that has the kept columns."""

from typing import Any

import numpy as np

from roughcut.frames.sources import Coded, Source
from roughcut.frames.types import Names, Table
from roughcut.model.applying import BinnedRows, binned
from roughcut.parallel import using_threads
from roughcut.rules.listing import RuleWords
from roughcut.rules.rule_model import RuleModel

_MOST_VALUES = 20  # In one condition of a sentence that is repeated for every row.


def fired(model: RuleModel, data: Table | Source) -> np.ndarray:
    """The position of the first rule that each row meets."""
    return _first_rules(model, binned(model.answer, data))


def _first_rules(model: RuleModel, rows: BinnedRows) -> np.ndarray:
    with using_threads(None):
        return model.matcher.first(list(rows.codes.values()), rows.source.rows)


def predicted(model: RuleModel, data: Table) -> np.ndarray:
    return model.rule_set.class_array[model.rule_set.answers].take(fired(model, data))


def class_shares(model: RuleModel, data: Table) -> np.ndarray:
    return model.rule_set.shares(fired(model, data))


def explained(model: RuleModel, data: Table, probabilities: bool, carry: Names) -> Any:
    rows, rule_set, words = binned(model.answer, data), model.rule_set, RuleWords(model.answer, _MOST_VALUES)
    places = _first_rules(model, rows)
    used, which = np.unique(places, return_inverse=True)
    rules = [rule_set.rules[place] for place in used.tolist()]
    columns: dict[str, Coded] = {
        "prediction": (rule_set.answers[places], rule_set.class_array.tolist()),
        "probability": (np.array([rule_set.probability(rule) for rule in rules])[which], None),
        "rule": (places + 1, None),
        "because": (which, [words.sentence(rule) for rule in rules] or [""]),
    }
    if probabilities:
        by_class = zip(model.answer.classes, rule_set.shares(places).T, strict=True)
        columns |= {f"p({label})": (shares, None) for label, shares in by_class}
    return rows.explanation(columns, carry)
