"""Rules that add points where columns matter together: which to try, and which of those pay."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from roughcut.points.terms import Bins, Rule

MOST_RULES, _MOST_CONDITIONS = 40, 4  # On one card; and in one rule.
_PROPOSED = 12  # In one round: so many on two columns, and so many that extend a rule.
_DAMPING = 0.5  # Curvature that is added to each region, so that a few rows cannot look like much.
_PRICE = 1.3  # Times the log of the number of pairs of tests. It is below 2, as neighbouring cuts overlap.


@dataclass(frozen=True)
class Slopes:
    """By entry, as `Loss.slopes` and `Loss.rows` give them."""

    residuals: np.ndarray
    curvatures: np.ndarray
    squares: np.ndarray
    rows: np.ndarray


@dataclass(frozen=True)
class _Tests:
    """Yes-or-no questions, each about the bin of one column."""

    columns: np.ndarray
    yes: np.ndarray  # Tests × terms: 1 for the bins that pass.
    no: np.ndarray  # And for the column's other bins.

    def condition(self, bins: Bins, test: int, passed: bool) -> Rule:
        column = int(self.columns[test])
        chosen = (self.yes if passed else self.no)[test, bins.spans[column]]
        return ((column, tuple(np.flatnonzero(chosen).tolist())),)


def _tests(bins: Bins, points: np.ndarray) -> _Tests:
    """Each cut; for categories, each cut of their order by points; and each bin that has no order, alone."""
    columns, yes, no = [], [], []
    for column, (span, size, in_order) in enumerate(zip(bins.spans, bins.sizes, bins.in_order, strict=True)):
        order = np.arange(size) if in_order else points[span].argsort(kind="stable")
        sets = [order[:count] for count in range(1, size)] + [[code] for code in order[1:-1] if not in_order]
        for codes in [] if bins.directions[column] else sets:  # A rule could undo a column's direction.
            sides = np.zeros((2, bins.first_rule))
            sides[0, span][codes] = 1
            sides[1, span] = 1 - sides[0, span]
            columns.append(column)
            yes.append(sides[0])
            no.append(sides[1])
    return _Tests(
        np.array(columns, np.int64), *(np.reshape(side, (-1, bins.first_rule)) for side in (yes, no))
    )


def proposals(
    bins: Bins, rules: list[Rule], points: np.ndarray, slopes: Slopes
) -> tuple[dict[Rule, float], float]:
    """New rules, each with about the χ² that it would gain; and the χ² that luck could give one."""
    tests = _tests(bins, points)
    found: dict[Rule, float] = {}
    for proposed in (_on_two_columns(bins, tests, slopes), _extensions(bins, tests, rules, slopes)):
        new = [(rule, gain) for rule, gain in proposed if rule not in rules]
        found.update(sorted(new, key=lambda pair: -pair[1])[:_PROPOSED])
    return found, _PRICE * math.log(max(len(tests.columns), 8) ** 2)


def _on_two_columns(bins: Bins, tests: _Tests, slopes: Slopes) -> Iterator[tuple[Rule, float]]:
    """For the best pairs of columns, the two tests whose four corners are least a sum of two effects."""
    terms = bins.terms([])
    residuals, curvatures = terms.pair_sums(slopes.residuals), terms.pair_sums(slopes.curvatures)
    corners = [(one, other) for one in (tests.yes, tests.no) for other in (tests.yes, tests.no)]
    weights = np.array([one @ curvatures @ other.T for one, other in corners]) + _DAMPING
    means = np.array([one @ residuals @ other.T for one, other in corners]) / weights
    gains = (means[0] - means[1] - means[2] + means[3]) ** 2 / (1 / weights).sum(axis=0)
    gains *= tests.columns[:, np.newaxis] < tests.columns
    few_pass = ((tests.yes - tests.no) @ terms.sums(slopes.rows) < 0).tolist()
    for _ in range(_PROPOSED):
        if not gains.any():
            return
        first, second = divmod(int(gains.argmax()), len(gains))
        # Given the columns' own points, any corner would do. The smallest reads best, as an exception.
        rule = tests.condition(bins, first, few_pass[first]) + tests.condition(bins, second, few_pass[second])
        yield rule, float(gains[first, second])
        gains[np.ix_(tests.columns == tests.columns[first], tests.columns == tests.columns[second])] = 0


def _extensions(bins: Bins, tests: _Tests, rules: list[Rule], slopes: Slopes) -> Iterator[tuple[Rule, float]]:
    """The best further test within each rule, and within each region that fails just one condition of it."""
    terms = bins.terms([])
    for parent in dict.fromkeys(region for rule in rules for region in _regions_about(bins, rule)):
        met = bins.meets(parent)
        sides = np.array([tests.yes, tests.no])
        weights = sides @ terms.sums(slopes.curvatures * met) + _DAMPING
        means = sides @ terms.sums(slopes.residuals * met) / weights
        gains = (means[0] - means[1]) ** 2 / (1 / weights).sum(axis=0)
        if len(parent) >= _MOST_CONDITIONS:
            gains *= np.isin(tests.columns, [column for column, _ in parent])
        test = int(gains.argmax())
        [(column, codes)] = tests.condition(bins, test, bool(weights[0, test] < weights[1, test]))
        allowed = dict(parent)
        allowed[column] = tuple(code for code in codes if code in allowed.get(column, codes))
        if allowed[column]:
            yield tuple(sorted(allowed.items())), float(gains[test])


def _regions_about(bins: Bins, rule: Rule) -> Iterator[Rule]:
    yield rule
    for place, (column, codes) in enumerate(rule):
        others = tuple(code for code in range(bins.sizes[column]) if code not in codes)
        yield (*rule[:place], (column, others), *rule[place + 1 :])


def paying(matrix: np.ndarray, pulls: np.ndarray, prices: np.ndarray, held: int) -> np.ndarray:
    """Which rules to have, by stepwise selection in Newton's equations, whose last unknowns are the rules'.

    The first `held` rules are on the card now.
    """
    fixed = len(pulls) - len(prices)
    # Eliminate the bins' unknowns, so that a rule gains only what they cannot.
    solved = np.linalg.solve(matrix[:fixed, :fixed], np.column_stack([matrix[:fixed, fixed:], pulls[:fixed]]))
    reduced = np.column_stack([matrix[fixed:, fixed:], pulls[fixed:]]) - matrix[fixed:, :fixed] @ solved
    matrix, pulls = reduced[:, :-1], reduced[:, -1]
    chosen = np.arange(len(prices)) < held
    for _ in range(2 * len(prices)):
        inverse, overlaps = np.linalg.inv(matrix[np.ix_(chosen, chosen)]), matrix[:, chosen]
        coefficients = inverse @ pulls[chosen]
        left = matrix.diagonal() - ((overlaps @ inverse) * overlaps).sum(axis=1)
        # What taking each rule in, or out, would gain after its price.
        profits = (pulls - overlaps @ coefficients) ** 2 / left.clip(1) - prices
        profits[chosen.sum() >= MOST_RULES] = 0
        profits[chosen] = prices[chosen] - coefficients**2 / inverse.diagonal()
        if profits.max() <= 0:
            break
        chosen[profits.argmax()] ^= True
    return np.flatnonzero(chosen)
