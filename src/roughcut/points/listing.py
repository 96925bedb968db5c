"""The points as the table that a credit analyst or a clinician expects."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, Any

from roughcut.errors import RoughcutError
from roughcut.points.points_model import PointsModel
from roughcut.points.scorecard import Card, Term

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class Scaling:
    """The usual scale of a scorecard, on which a higher score makes the event less likely."""

    base_score: float = 600
    pdo: float = 20  # The points that double the odds against the event.
    base_odds: float = 50  # Against the event, at the base score.

    @classmethod
    def asked(cls, model: PointsModel, whole: bool, **given: Any) -> "Scaling | None":
        """None unless whole points are asked for, or one of its numbers is given."""
        given = {name: value for name, value in given.items() if value is not None}
        for name, value in given.items():
            least = -1e9 if name == "base_score" else 0
            if isinstance(value, bool) or not isinstance(value, Real) or not least < float(value) < 1e9:
                raise RoughcutError(
                    f"{name} must be a number{' above 0' * (not least)}, below 10^9, not {value!r}."
                )
        if (whole or given) and model.scorecard.event is None:
            raise RoughcutError(
                "Whole points scale the odds of an event, so they need a target of two classes."
            )
        return cls(**given) if whole or given else None

    def whole(self, log_odds: float, is_base: bool) -> int:
        at_even_odds = self.base_score - self.pdo * math.log2(self.base_odds)
        return round(is_base * at_even_odds - self.pdo * log_odds / math.log(2))


@dataclass(frozen=True)
class Line:
    kind: str  # "base", "bin" or "rule".
    column: str | None
    words: str | None
    term: Term


def lines_of(model: PointsModel, card: Card) -> Iterator[Line]:
    """A bin that had no rows is left out, unless it has points."""
    yield Line("base", None, None, card.base)
    for name, terms in card.bins.items():
        labels = model.answer.ladders[name].labels(model.answer.scales[name].scale)
        yield from (
            Line("bin", name, label, term)
            for label, term in zip(labels, terms, strict=True)
            if term.rows or term.points
        )
    for rule in card.rules:
        yield Line("rule", None, model.sentence(rule.when), rule.term)


def weight_of_evidence(term: Term, base: Term) -> float:
    """The log of the odds among the term's rows over those among all. Half a row stands in for none."""

    def log_odds(of: Term) -> float:
        events, others = (
            count if count > 1e-9 * of.rows else 0.5 for count in (of.rows * of.mean, of.rows * (1 - of.mean))
        )
        return math.log(events / others)

    return log_odds(term) - log_odds(base)


def points_frame(model: PointsModel, scaling: Scaling | None) -> "pl.DataFrame":
    import polars as pl

    cards = model.scorecard.cards
    placed = [(place, line) for place, card in enumerate(cards) for line in lines_of(model, card)]
    lines, labels = [line for _, line in placed], list(model.answer.classes)
    rows = [line.term.rows for line in lines]
    columns = [pl.Series("class", [labels[place] for place, _ in placed])] if len(cards) > 1 else []
    columns += [
        pl.Series("term", [line.kind for line in lines]),
        pl.Series("column", [line.column for line in lines], pl.String),
        pl.Series("bin", [line.words for line in lines], pl.String),
        pl.Series("rows", rows, pl.Int64 if all(isinstance(count, int) for count in rows) else pl.Float64),
        pl.Series(
            "mean" if model.is_measurement else "event_rate", [line.term.mean for line in lines], pl.Float64
        ),
    ]
    if not model.is_measurement:
        evidence = [weight_of_evidence(line.term, cards[place].base) for place, line in placed]
        columns.append(pl.Series("weight_of_evidence", evidence))
    points = [
        scaling.whole(line.term.points, line.kind == "base") if scaling else line.term.points
        for line in lines
    ]
    return pl.DataFrame([*columns, pl.Series("points", points, pl.Int64 if scaling else pl.Float64)])
