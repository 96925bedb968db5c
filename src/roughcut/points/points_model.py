"""Points together with the answer whose bins they are for, applied to any table that has the kept columns."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from roughcut.errors import RoughcutError
from roughcut.frames.sources import Coded, Source
from roughcut.frames.types import Names, Table
from roughcut.model.answer import Answer
from roughcut.model.applying import BinnedRows, binned
from roughcut.points.adding import Codes, largest_terms, points_by_term
from roughcut.points.losses import softmax
from roughcut.points.scorecard import Scorecard
from roughcut.rules.conditions import Conditions

# Points have six decimals. So this settles a tie for the first class, and no rounding error in a sum can.
TIE_BREAK = 1e-8
_MOST_VALUES = 6  # In one condition of a sentence that is repeated for every row.


@dataclass(frozen=True)
class PointsModel:
    answer: Answer
    scorecard: Scorecard

    @property
    def is_measurement(self) -> bool:
        return self.answer.target_type == "measurement"

    @cached_property
    def conditions(self) -> dict[str, Conditions]:
        answer = self.answer
        return {
            name: Conditions(name, ladder, answer.scales[name].scale)
            for name, ladder in answer.ladders.items()
        }

    def sentence(self, when: Mapping[str, list[int]], most_values: int | None = None) -> str:
        return " and ".join(
            self.conditions[name].in_words(codes, most_values) for name, codes in when.items()
        )

    def needs_classes(self) -> None:
        if self.is_measurement:
            raise RoughcutError(
                f"{self.answer.target!r} is a measurement, so it has no classes or probabilities."
            )

    def predicted(self, data: Table | Source) -> np.ndarray:
        if self.is_measurement:
            return self.scores(binned(self.answer, data))[0]
        return self.scorecard.class_array.take(self.class_codes(data))

    def class_codes(self, data: Table | Source) -> np.ndarray:
        return self.decisions(self.scores(binned(self.answer, data)))

    def class_shares(self, data: Table | Source) -> np.ndarray:
        self.needs_classes()
        return np.ascontiguousarray(self.shares(self.scores(binned(self.answer, data))).T)

    def explained(self, data: Table, probabilities: bool, carry: Names) -> Any:
        if probabilities:
            self.needs_classes()
        rows = binned(self.answer, data)
        scores, zeros = self.scores(rows), np.zeros(rows.source.rows, np.int64)
        if self.is_measurement:
            because = self._reasons(rows.codes, zeros)
            return rows.explanation(
                {"prediction": (scores[0], None), "rule": (zeros, [None]), "because": because}, carry
            )
        decisions, shares = self.decisions(scores), self.shares(scores)
        columns: dict[str, Coded] = {
            "prediction": (decisions, self.scorecard.class_array.tolist()),
            "probability": (shares[decisions, np.arange(len(zeros))], None),
            "rule": (zeros, [None]),
            "because": self._reasons(rows.codes, decisions if len(scores) > 1 else zeros),
        }
        if probabilities:
            columns |= {
                f"p({label})": (row, None) for label, row in zip(self.answer.classes, shares, strict=True)
            }
        return rows.explanation(columns, carry)

    def scores(self, rows: BinnedRows) -> np.ndarray:
        """Cards × rows."""
        scores = np.empty((len(self.scorecard.cards), rows.source.rows))
        for card, total in zip(self.scorecard.cards, scores, strict=True):
            total[:] = card.base.points
            for points, entries in points_by_term(card, rows.codes):
                total += points.take(entries)
        return scores

    def _by_class(self, scores: np.ndarray) -> np.ndarray:
        """A score for each class. Of two, the one that is not the event has 0."""
        if self.scorecard.event is None:
            return scores
        both = np.zeros((2, scores.shape[1]))
        both[self.scorecard.event] = scores[0]
        return both

    def shares(self, scores: np.ndarray) -> np.ndarray:
        """Classes × rows."""
        return softmax(self._by_class(scores))

    @cached_property
    def leanings(self) -> np.ndarray:
        """What is added to each class's score to decide."""
        return self.scorecard.leanings - TIE_BREAK * np.linspace(0, 1, len(self.scorecard.leanings))

    def decisions(self, scores: np.ndarray) -> np.ndarray:
        """Each row's class, by position."""
        return (self._by_class(scores) + self.leanings[:, np.newaxis]).argmax(axis=0)

    def _reasons(self, codes: Codes, card_of_row: np.ndarray) -> Coded:
        """For each row, the bins or rules of its card that have most points either way."""
        which, sentences = np.zeros(len(card_of_row), np.int64), list[str]()
        for place in np.unique(card_of_row).tolist():
            rows = np.flatnonzero(card_of_row == place)
            of_rows = {name: column[rows] for name, column in codes.items()}
            kinds, by_kind = largest_terms(self.scorecard.cards[place], of_rows, len(rows), self._in_words)
            which[rows] = len(sentences) + kinds
            sentences += ["; ".join(terms) or "the base points alone" for terms in by_kind]
        return which, sentences or [""]

    def _in_words(self, when: Mapping[str, list[int]], points: float) -> str:
        return f"{self.sentence(when, _MOST_VALUES)} ({points:+,.{self.decimals}f})"

    @cached_property
    def decimals(self) -> int:
        """How many are worth showing: two of log-odds, or three digits of a measurement's largest points."""
        card = self.scorecard.cards[0]
        largest = max((abs(term.points) for terms in card.bins.values() for term in terms), default=0)
        largest = largest or abs(card.base.points) or 1
        return max(2 - int(np.floor(np.log10(largest))), 0) if self.is_measurement else 2
