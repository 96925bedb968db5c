"""Fit points by penalised Newton steps, one card at a time, and add the rules that pay."""

from dataclasses import dataclass, field

import numpy as np

from roughcut import progress
from roughcut.points import interactions
from roughcut.points.losses import Loss
from roughcut.points.smoothing import shape_of
from roughcut.points.terms import BASE, Bins, Rule, Terms

_MOST_SWEEPS, _SWEEPS_WITH_NEW_PRIORS, _SWEEPS_A_ROUND = 30, 6, 2
_SETTLED = 0.3  # The χ² of a step that is not worth another.
_LONGEST_STEP = 2.5  # In log-odds or standard deviations. Newton's step overshoots in a bin of one class.
RULE_SPREAD = 2.0  # The same units: the standard deviation of a rule's points, before any row is seen.
_MOST_ROUNDS, _MOST_WORK = 8, 4e8  # Of looking for rules; and pairs of terms, over all entries and cards.
_SHARE_A_RULE = 0.0005  # Of the gain of all bins. On a long table a rule must matter, and not only be real.


@dataclass
class DraftCard:
    """The points for one class, or for a measurement, while they are fitted."""

    points: np.ndarray  # By term.
    terms: Terms
    rules: list[Rule] = field(default_factory=list)
    priors: list[np.ndarray] = field(default_factory=list)  # Each column's `Shape.features`.


def fitted_cards(bins: Bins, loss: Loss) -> list[DraftCard]:
    fitter = _Fitter(bins, loss)
    fitter.settle(_MOST_SWEEPS)
    least_gain = _SHARE_A_RULE * fitter.gained() / len(fitter.cards)
    open_cards = list(range(len(fitter.cards))) if np.count_nonzero(np.equal(bins.directions, 0)) > 1 else []
    work = 0.0
    for _ in range(_MOST_ROUNDS):
        progress.report("Looking for rules that add to the points")
        work += sum((len(bins.sizes) + len(fitter.cards[card].rules) / 4) ** 2 for card in open_cards) * len(
            loss.rows
        )
        open_cards = [card for card in open_cards if fitter.revise_rules(card, least_gain)]
        if not open_cards or work > _MOST_WORK:
            break
        fitter.settle(_SWEEPS_A_ROUND)
    if any(card.rules for card in fitter.cards):
        fitter.settle(_MOST_SWEEPS)
    return fitter.cards


class _Fitter:
    def __init__(self, bins: Bins, loss: Loss) -> None:
        self._bins, self._loss = bins, loss
        terms = bins.terms([])
        self.cards = [DraftCard(np.append(base, np.zeros(bins.first_rule - 1)), terms) for base in loss.start]
        self._first_loss, self._parameters = loss.total(), 1.0

    def gained(self) -> float:
        """The χ² of the points so far."""
        return (self._first_loss - self._loss.total()) / self._loss.dispersion(self._parameters)

    def settle(self, most_sweeps: int) -> None:
        """The priors follow the fit at first. Then they stay, so that the steps converge."""
        for sweep in range(most_sweeps):
            steps = [self._step(card, sweep < _SWEEPS_WITH_NEW_PRIORS) for card in range(len(self.cards))]
            if max(steps) < _SETTLED:
                return

    def revise_rules(self, place: int, least_gain: float) -> bool:
        """Give one card the rules that pay, and drop those that no longer do. Returns whether any is new."""
        card, bins = self.cards[place], self._bins
        slopes = interactions.Slopes(*self._slopes(place), self._loss.rows)
        proposed, price = interactions.proposals(bins, card.rules, card.points, slopes)
        price = max(price, least_gain)
        pool = card.rules + [rule for rule, gain in proposed.items() if gain > price / 2]
        if pool == card.rules:
            return False
        terms, points = bins.terms(pool), np.append(card.points, np.zeros(len(pool) - len(card.rules)))
        curvatures = terms.pair_sums(slopes.curvatures)
        _, matrix, pulls = self._system(card, curvatures, terms.sums(slopes.residuals) + curvatures @ points)
        # Where residuals are larger than elsewhere, so is luck.
        noise = terms.sums(slopes.squares) / curvatures.diagonal().clip(1e-12)
        prices = price * noise[bins.first_rule :].clip(1)
        kept = interactions.paying(matrix, pulls, prices, len(card.rules))
        if not (kept >= len(card.rules)).any():
            return False
        card.rules = [pool[rule] for rule in kept.tolist()]
        card.terms = Terms(terms.bins, np.ascontiguousarray(terms.met[:, kept]), terms.first_rule)
        card.points = np.append(points[: bins.first_rule], points[bins.first_rule :][kept])
        self._loss.rescore(place, card.terms.scores(card.points))
        return True

    def _slopes(self, place: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """In units in which a step's χ² is its square times the curvature."""
        residuals, curvatures, squares = self._loss.slopes(place)
        variance = 2 * self._loss.dispersion(self._parameters)
        return residuals / variance, curvatures / variance, squares / variance**2

    def _step(self, place: int, new_priors: bool) -> float:
        """One Newton step for one card. Returns its χ²."""
        card, bins = self.cards[place], self._bins
        residuals, by_entry, _ = self._slopes(place)
        gradient, curvatures = card.terms.sums(residuals), card.terms.pair_sums(by_entry)
        if new_priors:
            weights = curvatures.diagonal()
            sums = gradient + weights * card.points
            card.priors = [
                shape_of(weights[span], sums[span, np.newaxis], in_order).features
                for span, in_order in zip(bins.spans, bins.in_order, strict=True)
            ]
        basis, matrix, pulls = self._system(card, curvatures, gradient + curvatures @ card.points)
        step = basis @ _solved(matrix, pulls, self._rises(len(card.points)) @ basis) - card.points
        self._parameters = len(matrix) / 2  # Smoothing leaves about half of them free.
        size = float(step @ curvatures @ step)
        card.points = card.points + step * min(
            1, _LONGEST_STEP / max(abs(step[BASE + 1 :]).max(initial=0), 1e-12)
        )
        self._loss.rescore(place, card.terms.scores(card.points))
        return size

    def _system(self, card: DraftCard, curvatures: np.ndarray, pulls: np.ndarray) -> tuple[np.ndarray, ...]:
        """A basis, terms × coefficients, whose prior is standard normal; and Newton's equations in it."""
        rules = len(pulls) - self._bins.first_rule
        blocks = [
            np.full((1, 1), 100.0),
            *card.priors,
            RULE_SPREAD * np.eye(rules),
        ]  # The base is all but free.
        basis = np.zeros(np.sum([block.shape for block in blocks], axis=0))
        term = coefficient = 0
        for block in blocks:
            basis[term : term + len(block), coefficient : coefficient + block.shape[1]] = block
            term, coefficient = term + len(block), coefficient + block.shape[1]
        return basis, basis.T @ curvatures @ basis + np.eye(coefficient), basis.T @ pulls

    def _rises(self, term_count: int) -> np.ndarray:
        """A row for each difference of two terms' points that must not be negative."""
        bins, rows = self._bins, []
        for span, in_order, direction in zip(bins.spans, bins.in_order, bins.directions, strict=True):
            for term in range(span.start, span.start + in_order - 1) if direction else ():
                rows.append(np.zeros(term_count))
                rows[-1][term : term + 2] = -direction, direction
        return np.array(rows).reshape(-1, term_count)


def _solved(matrix: np.ndarray, pulls: np.ndarray, rises: np.ndarray) -> np.ndarray:
    """The x that minimises x·matrix·x / 2 − pulls·x, with no entry of `rises @ x` below 0."""
    if not len(rises):
        return np.linalg.solve(matrix, pulls)
    from scipy.optimize import nnls  # It is slow to import.

    # The dual problem is least squares with no negative multiplier.
    root = np.linalg.cholesky(matrix)
    multipliers = nnls(
        np.linalg.solve(root, rises.T), -np.linalg.solve(root, pulls), maxiter=100 * len(rises)
    )[0]
    return np.linalg.solve(matrix, pulls + rises.T @ multipliers)
