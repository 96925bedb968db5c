"""How well `select` predicts with no column, with one, with two, and so on."""

from typing import Literal

from msgspec import Struct

# Why no more columns were kept. `selection.wording` has the sentence for each.
Reason = Literal["chance", "no gain", "fleeting", "perfect", "exhausted", "tolerance", "limit", "count"]


class RunnerUp(Struct, frozen=True):
    column: str
    score: float  # With it in place of the step's column.
    stands_in: bool  # Whether the kept columns would do nearly as well with that swap.


class PathStep(Struct, frozen=True):
    column: str | None  # The one that this step adds; None for the first, which has no column.
    score: float
    spread: float  # The score's standard error.
    gain: float  # The share of the whole gain that the columns so far have.
    runners_up: list[RunnerUp]


class Path(Struct, frozen=True):
    """Scores on rows that did not fit the model. All rows chose the columns, so they are a little high."""

    metric: str
    tested_on: str
    steps: list[PathStep]  # `steps[k]` has k columns.
    kept: int  # How many are kept. Any after them were followed, and not needed.
    reason: Reason
    stopped: str  # The reason as a sentence.
