"""From a fresh result's table to its points."""

from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from roughcut import progress
from roughcut.errors import RoughcutError
from roughcut.frames.column import Value
from roughcut.model.answer import Answer
from roughcut.model.training import Training
from roughcut.parallel import using_threads
from roughcut.points import fitting
from roughcut.points.losses import LogLoss, Loss, SquaredLoss
from roughcut.points.points_model import PointsModel
from roughcut.points.scorecard import Card, RuleTerm, Scorecard, Term
from roughcut.points.terms import BASE, Bins
from roughcut.rules.from_table import class_factors_of
from roughcut.rules.slots import BlockCounts, is_ordered
from roughcut.scales.ladders import to_stored, used_labels
from roughcut.table.target import EncodedTarget

MOST_BINS, MOST_CLASSES = 3_000, 100
_DECIMALS = 6
_AFFIRMATIVE = ("1", "y", "yes", "t", "true", "positive")


def too_large(answer: Answer) -> str | None:
    """Why there can be no points, if there cannot."""
    bins = sum(len(ladder.labels(answer.scales[name].scale)) for name, ladder in answer.ladders.items())
    if bins > MOST_BINS:
        return f"Points are limited to {MOST_BINS:,} bins, and the kept columns have {bins:,}. Use the rules."
    if len(answer.classes) > MOST_CLASSES:
        return f"Points are limited to {MOST_CLASSES} classes, not {len(answer.classes):,}. Use the rules."
    return None


def event_of(target: EncodedTarget) -> int:
    """Of two classes, the one that people count: 1, true, yes or the upper range; and otherwise the rarer."""
    values: list[Value] = target.classes
    if target.cuts or not all(isinstance(value, str) for value in values):
        return 1
    affirmed = [str(value).lower() in _AFFIRMATIVE for value in values]
    if affirmed[0] != affirmed[1]:
        return affirmed.index(True)
    return int(target.class_weights[1] <= target.class_weights[0])


@dataclass(frozen=True)
class Entries:
    """The table on the kept columns' bins, with equal rows merged, as points are fitted to it."""

    counts: BlockCounts
    bins: Bins
    unit: float  # The weight of one row, as evidence.
    class_count: int  # 0 for a measurement.
    event: int | None
    outcomes: np.ndarray  # By entry: the class, but of two classes 1 for the event; or the measurement.

    @classmethod
    def of(cls, answer: Answer, training: Training) -> "Entries":
        if reason := too_large(answer):
            raise RoughcutError(reason)
        target, measured = training.table.target, training.measured
        with using_threads(None):
            if measured:
                values = measured.measurement.values
                counts = BlockCounts.of(measured.by_level, training.maps, len(values))
            else:
                counts = BlockCounts.of(training.table.whole, training.maps, len(target.classes))
        event = event_of(target) if len(target.classes) == 2 and not measured else None
        outcomes = values[counts.classes] if measured else counts.classes ^ (event == 0)
        # Weights that are not whole say only how much each row counts: Kish's effective sample size.
        unit = (
            1.0 if target.unit == 1 else float(np.average(target.weights * 1.0, weights=target.weights * 1.0))
        )
        return cls(
            counts, _bins(answer, counts), unit, 0 if measured else len(target.classes), event, outcomes
        )

    def weighing(self, weights: np.ndarray) -> "Entries":
        """With other weights, and without the entries that then have none."""
        kept, counts = np.flatnonzero(weights), self.counts
        blocks = np.unique(counts.blocks[kept], return_inverse=True)[1]
        counts = BlockCounts(counts.codes[kept], counts.classes[kept], weights[kept], blocks)
        bins = replace(self.bins, codes=self.bins.codes.take(kept, axis=1))
        return replace(self, counts=counts, bins=bins, outcomes=self.outcomes[kept])

    def fitted(self) -> list[fitting.DraftCard]:
        """A measurement's points are in its own units."""
        rows = self.counts.weights / self.unit
        if self.class_count:
            return fitting.fitted_cards(self.bins, LogLoss(self.outcomes, rows, max(self.class_count, 2)))
        centre, spread = self.centre_and_spread()
        loss: Loss = SquaredLoss((self.outcomes - centre) / spread, rows)
        [card] = fitting.fitted_cards(self.bins, loss)
        card.points *= spread
        card.points[BASE] += centre
        return [card]

    def centre_and_spread(self) -> tuple[float, float]:
        shares = self.counts.weights / self.counts.weights.sum()
        centre = float(shares @ self.outcomes)
        reach = float(abs(self.outcomes - centre).max()) or 1.0  # So that tiny values have squares.
        return centre, reach * float(np.sqrt(shares @ ((self.outcomes - centre) / reach) ** 2)) or 1.0


def _bins(answer: Answer, counts: BlockCounts) -> Bins:
    sizes, in_order = [], []
    for name, ladder in answer.ladders.items():
        scale = answer.scales[name].scale
        sizes.append(len(used_labels(ladder, scale)))
        if is_ordered(ladder, scale):
            in_order.append(sizes[-1] - ladder.missing)
        else:  # Two categories lie in an order either way.
            in_order.append(min(sizes[-1], 2) if ladder.size - ladder.missing <= 2 else 0)
    directions = [
        {"up": 1, "down": -1}.get(answer.options.monotone.get(name, ""), 0) for name in answer.columns
    ]
    return Bins(np.ascontiguousarray(counts.codes.T, np.int32), sizes, in_order, directions)


def learn_points(answer: Answer, training: Training, entries: Entries) -> Scorecard:
    progress.report("Fitting the points")
    target, weights = training.table.target, entries.counts.weights
    # On a cluster the entries may be a sample.
    rows = weights * (int(target.class_weights.sum()) / int(weights.sum()) / target.unit)
    fitted = entries.fitted()
    if not entries.class_count:
        decimals = _DECIMALS - int(np.floor(np.log10(entries.centre_and_spread()[1])))
        card = _named(answer, entries.bins, fitted[0], rows, entries.outcomes, decimals)
        return Scorecard([card], [], None, [], [])
    kinds = range(len(fitted)) if len(fitted) > 1 else [int(entries.class_count == 2)]
    cards = [
        _named(answer, entries.bins, card, rows, entries.outcomes == kind, _DECIMALS)
        for kind, card in zip(kinds, fitted, strict=True)
    ]
    leanings = np.log(class_factors_of(answer, target)).round(_DECIMALS).tolist()
    scorecard = Scorecard(cards, [to_stored(value) for value in target.classes], entries.event, leanings, [])
    decisions = PointsModel(answer, scorecard).decisions(
        np.array([card.terms.scores(card.points) for card in fitted])
    )
    return structs.replace(
        scorecard, predicted=(np.bincount(decisions, rows, len(leanings)) / rows.sum()).tolist()
    )


def _named(
    answer: Answer, bins: Bins, card: fitting.DraftCard, rows: np.ndarray, outcomes: np.ndarray, decimals: int
) -> Card:
    """Each column's points are centred on its rows, so that no points are neutral for what was never seen."""
    totals, points = card.terms.sums(rows), card.points.copy()
    means = card.terms.sums(rows * outcomes) / totals.clip(1e-300)
    for span, in_order, direction in zip(bins.spans, bins.in_order, bins.directions, strict=True):
        if direction:  # The solver leaves ties a rounding error apart.
            points[span][:in_order] = direction * np.maximum.accumulate(direction * points[span][:in_order])
        centre = totals[span] @ points[span] / totals[BASE]
        points[span] -= centre
        points[BASE] += centre
    terms = [
        Term(round(worth, decimals) + 0.0, int(count) if count.is_integer() else count, mean)
        for worth, count, mean in zip(points.tolist(), totals.round(6).tolist(), means.tolist(), strict=True)
    ]
    by_column = {}
    for name, span in zip(answer.columns, bins.spans, strict=True):
        unused = len(answer.ladders[name].labels(answer.scales[name].scale)) - len(terms[span])
        by_column[name] = terms[span] + [Term(0.0, 0, 0.0)] * unused
    rules = [
        RuleTerm({answer.columns[column]: list(codes) for column, codes in rule}, term)
        for rule, term in zip(card.rules, terms[bins.first_rule :], strict=True)
    ]
    return Card(
        terms[BASE], by_column, sorted(rules, key=lambda rule: -abs(rule.term.points) * rule.term.rows**0.5)
    )
