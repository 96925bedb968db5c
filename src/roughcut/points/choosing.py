"""Points or rules: both are fitted anew to part of the rows, and tried on the rest."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from roughcut import progress
from roughcut.model.answer import Answer
from roughcut.parallel import using_threads
from roughcut.points.from_table import Entries
from roughcut.points.losses import softmax
from roughcut.points.scorecard import CalibrationBin, HeldOut, ModelName
from roughcut.rules.learning.unseen import shares_of_unseen
from roughcut.rules.rule_model import slots_of

_FOLDS, _ROWS_TESTED, _MOST_FITTED = 4, 2_000, 100_000
_TIE = 0.01  # Of the gain over guessing.
_FAR_BETTER = 0.8  # Of the points' loss.
_CALIBRATION_BINS = 10


@dataclass(frozen=True)
class Trial:
    """The tested entries of all folds, one after another."""

    entries: Entries  # The whole table's.
    outcomes: np.ndarray
    rows: np.ndarray
    predictions: dict[str, np.ndarray]  # By model: classes × entries, or for a measurement 1 × entries.

    def loss(self, model: str) -> float:
        predicted = self.predictions[model]
        if not self.entries.class_count:
            return float(np.average((predicted[0] - self.outcomes) ** 2, weights=self.rows))
        shares = predicted[self.outcomes, np.arange(len(self.outcomes))]
        return float(np.average(-np.log(shares.clip(1e-12)), weights=self.rows))

    def held_out(self, model: ModelName) -> HeldOut:
        predictions = self.predictions[model]
        predicted, observed = predictions[-1], self.outcomes
        if self.entries.class_count > 2:
            predicted, observed = predictions.max(axis=0), predictions.argmax(axis=0) == self.outcomes
        # Bins of about equal rows, which do not part equal predictions.
        distinct = np.unique(predicted, return_inverse=True)[1]
        totals = np.bincount(distinct, self.rows)
        bins = ((totals.cumsum() - totals / 2) * _CALIBRATION_BINS // totals.sum()).astype(np.int64)[distinct]
        sums = [np.bincount(bins, self.rows * values).tolist() for values in (predicted, observed, 1)]
        calibration = [
            CalibrationBin(a / rows, b / rows, rows) for a, b, rows in zip(*sums, strict=True) if rows
        ]
        return HeldOut({name: self.loss(name) for name in self.predictions}, calibration)


def trial_of(answer: Answer, entries: Entries, models: list[ModelName]) -> Trial | None:
    """None if there are too few rows to hold any out."""
    progress.report("Trying the model on held-out rows")
    with using_threads(None):
        folds = [
            (test, {model: _PREDICTORS[model](answer, train, test) for model in ("guessing", *models)})
            for train, test in _folds(entries)
        ]
    if not folds:
        return None
    outcomes = np.concatenate([test.outcomes for test, _ in folds])
    rows = np.concatenate([test.counts.weights for test, _ in folds]) / entries.unit
    predictions = {model: np.hstack([fold[model] for _, fold in folds]) for model in folds[0][1]}
    return Trial(entries, outcomes, rows, predictions)


def rules_suffice(trial: Trial) -> bool:
    """Whether they do as well as the points, but for a tie."""
    guessing, points, rules = map(trial.loss, ("guessing", "points", "rules"))
    return rules <= points + _TIE * max(guessing - points, 0) + 1 / trial.rows.sum()


def rules_far_better(trial: Trial) -> bool:
    return trial.loss("rules") < _FAR_BETTER * trial.loss("points")


def _folds(entries: Entries) -> Iterator[tuple[Entries, Entries]]:
    """Each entry's rows are dealt at random. The entries are sorted, so no order of rows changes this."""
    random, weights = np.random.RandomState(0), entries.counts.weights
    rows = np.rint(weights / entries.unit).astype(np.int64).clip(1)
    drawn = rows if rows.sum() <= _MOST_FITTED else random.binomial(rows, _MOST_FITTED / rows.sum())
    left, tested = drawn, 0
    for fold in range(_FOLDS):
        test = random.binomial(left, 1 / (_FOLDS - fold))
        left, tested = left - test, tested + int(test.sum())
        if 0 < test.sum() < drawn.sum():
            train_weights, test_weights = (
                np.ceil(weights * (part / rows)).astype(np.int64) if entries.unit != 1 else part
                for part in (drawn - test, test)
            )
            yield entries.weighing(train_weights), entries.weighing(test_weights)
        if tested >= _ROWS_TESTED:
            return


def _guessed(answer: Answer, train: Entries, test: Entries) -> np.ndarray:
    if not train.class_count:
        return np.full((1, len(test.outcomes)), train.centre_and_spread()[0])
    rows = (
        np.bincount(train.outcomes, train.counts.weights / train.unit, train.class_count)
        + 1 / train.class_count
    )
    return np.repeat(rows[:, np.newaxis] / rows.sum(), len(test.outcomes), axis=1)


def _by_points(answer: Answer, train: Entries, test: Entries) -> np.ndarray:
    scores = np.array([test.bins.terms(card.rules).scores(card.points) for card in train.fitted()])
    if not train.class_count:
        return scores
    return softmax(scores if len(scores) > 1 else np.vstack([np.zeros_like(scores), scores]))


def _by_rules(answer: Answer, train: Entries, test: Entries) -> np.ndarray:
    shares, _ = shares_of_unseen(
        slots_of(answer),
        train.counts,
        test.counts.codes,
        train.class_count,
        train.unit,
        answer.options.max_rules,
    )
    return shares.T[::-1] if train.event == 0 else shares.T


_PREDICTORS = {"guessing": _guessed, "points": _by_points, "rules": _by_rules}
