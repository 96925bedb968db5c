"""The four methods. Each is a record of all that sets it apart, and nothing else looks at its name."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from numbers import Real
from typing import Literal, get_args

from roughcut.engine.labels import LEFT_OUT, Labelling
from roughcut.engine.scoring import ENTROPY, GINI, PAIRS
from roughcut.errors import RoughcutError, unknown

MethodName = Literal["adas", "vppe", "positive-region", "entropy"]
RelationName = Literal["incomplete", "neighbourhood", "fuzzy", "dominance"]  # These live in `relations`.


@dataclass(frozen=True, kw_only=True)
class Method:
    name: str
    wording: str  # What its score is, for a newcomer.
    loss: int  # What ranks the candidates: see `scoring`.
    score: Callable[[Fraction, int], Fraction]  # From the loss and the rows that have a label.
    best_score: int
    # From the number of classes and β: how granules are labelled.
    labelling: Callable[[int, Fraction], Labelling] = lambda classes, _: Labelling("ratio", classes)
    # From the number of classes: blocks that get one label by this can merge without changing the score.
    merging: Callable[[int], Labelling] = lambda classes: Labelling("ratio", classes)
    core_first: bool = True
    scores_rows: bool = False  # Whether the score counts the undecided rows in place of their loss.
    below_beta: str | None = None  # What becomes of rows in which no class reaches β, if it has one.


ADAS = Method(
    name="adas",
    wording="similarity: the mean share of a row's block that has the row's class (1 is best)",
    loss=GINI,
    score=lambda loss, rows: 1 - loss / rows,
    best_score=1,
)
VPPE = Method(
    name="vppe",
    wording="VPPE: the share of pairs of rows that are in one block but differ in class (0 is best)",
    loss=PAIRS,
    score=lambda loss, rows: loss / rows**2,
    best_score=0,
    labelling=lambda classes, beta: Labelling("majority", classes, beta, LEFT_OUT, becomes_class=True),
    merging=lambda classes: Labelling("apart", classes),
    core_first=False,  # As published.
    below_beta="left out",
)
POSITIVE_REGION = Method(
    name="positive-region",
    wording="the share of rows in blocks that decide their class (1 is best)",
    loss=GINI,
    score=lambda undecided, rows: 1 - undecided / rows,
    best_score=1,
    # The boundary is one more class, after the target's.
    labelling=lambda classes, beta: Labelling("majority", classes, beta, classes, becomes_class=True),
    merging=lambda classes: Labelling("majority", classes, otherwise=classes),
    scores_rows=True,
    below_beta="kept apart as the boundary",
)
BY_ENTROPY = Method(
    name="entropy",
    wording="conditional entropy: the bits still unknown about the target (0 is best)",
    loss=ENTROPY,
    score=lambda loss, rows: loss / rows,
    best_score=0,
)
METHODS = {method.name: method for method in (ADAS, VPPE, POSITIVE_REGION, BY_ENTROPY)}


def exact_beta(beta: object) -> Fraction:
    """β as the fraction that was meant: 0.8 is 4/5 and 2/3 is 2/3, though their floats are not."""
    if beta is None:
        return Fraction(1)
    if isinstance(beta, bool) or not isinstance(beta, Real) or not 0.5 < float(beta) <= 1:
        raise RoughcutError(f"β (beta) must be above 0.5 and at most 1, not {beta!r}.")
    written = Fraction(str(beta))
    simple = written.limit_denominator(10**6)
    return simple if float(simple) == float(written) else written


def checked_method(name: object, beta: object) -> tuple[Method, Fraction]:
    """A method and its β, from what a user gave."""
    if isinstance(name, str) and name in get_args(RelationName):
        raise RoughcutError(f"The method {name!r} is for reduce. Here, use one of {', '.join(METHODS)}.")
    if not isinstance(name, str) or name not in METHODS:
        raise unknown("method", name, [*METHODS, *get_args(RelationName)])
    if beta is not None and not METHODS[name].below_beta:
        takers = " or ".join(repr(method.name) for method in METHODS.values() if method.below_beta)
        raise RoughcutError(f"The method {name!r} has no β. Use beta with {takers}.")
    return METHODS[name], exact_beta(beta)


def checked_tolerance(tolerance: object) -> float:
    if isinstance(tolerance, bool) or not isinstance(tolerance, Real) or not 0 <= float(tolerance) < 1:
        raise RoughcutError(f"tolerance must be at least 0 and below 1, not {tolerance!r}.")
    return float(tolerance)
