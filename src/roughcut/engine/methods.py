"""A method and its β, as users give them."""

from fractions import Fraction
from numbers import Real
from typing import Any, Literal

from roughcut.engine.criterion import MEASURES, WITH_BETA
from roughcut.errors import RoughcutError, unknown

Method = Literal["adas", "vppe", "positive-region", "entropy"]


def exact_beta(beta: Any) -> Fraction:
    """β as the fraction that was meant: 0.8 is 4/5 and 2/3 is 2/3, though their floats are not."""
    if beta is None:
        return Fraction(1)
    if isinstance(beta, bool) or not isinstance(beta, Real) or not 0.5 < float(beta) <= 1:
        raise RoughcutError(f"β (beta) must be above 0.5 and at most 1, not {beta!r}.")
    written = Fraction(str(beta))
    simple = written.limit_denominator(10**6)
    return simple if float(simple) == float(written) else written


def checked_beta(method: Any, beta: Any) -> Fraction:
    if not isinstance(method, str) or method not in MEASURES:
        raise unknown("method", method, MEASURES)
    if beta is not None and method not in WITH_BETA:
        raise RoughcutError(f"The method {method!r} has no β. Use beta with 'vppe' or 'positive-region'.")
    return exact_beta(beta)


def checked_tolerance(tolerance: Any) -> float:
    if isinstance(tolerance, bool) or not isinstance(tolerance, Real) or not 0 <= float(tolerance) < 1:
        raise RoughcutError(f"tolerance must be at least 0 and below 1, not {tolerance!r}.")
    return float(tolerance)
