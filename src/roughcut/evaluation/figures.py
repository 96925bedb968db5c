"""What cross-validating a whole selection showed."""

from collections.abc import Iterable
from statistics import fmean, stdev
from typing import Any

from msgspec import Struct, field, to_builtins


class Spread(Struct, frozen=True):
    """One figure over the folds."""

    mean: float
    sd: float
    folds: list[float]

    @classmethod
    def of(cls, folds: list[float]) -> "Spread":
        return cls(fmean(folds), stdev(folds) if len(folds) > 1 else 0.0, folds)


class Scores(Struct, frozen=True):
    accuracy: Spread
    balanced_accuracy: Spread

    @classmethod
    def of(cls, folds: Iterable[tuple[float, float]]) -> "Scores":
        return cls(*(Spread.of(list(own)) for own in zip(*folds, strict=True)))


class Evaluation(Struct, dict=True, kw_only=True):
    """Scores on rows that took no part in choosing the columns, learning their scales or training."""

    task: str
    classifier: str
    folds: int
    kept: Scores  # With the columns that were chosen inside each fold.
    all_columns: Scores
    guessing: Scores  # Always the commonest class.
    column_counts: list[int]  # How many were kept in each fold.
    chosen: dict[str, float]  # The share of folds that chose each column, commonest first.
    at_scales: Scores | None = None  # With the kept columns only as fine as their chosen scales.
    target: str = ""
    rows: int = 0
    candidates: int = 0  # The number of columns that could be chosen.
    splitting: str = ""  # How the folds were made.
    best_prefix: bool = False  # Whether the classifier also chose `reduce`'s prefix.
    set_aside: dict[str, str] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return to_builtins(self)

    def __str__(self) -> str:
        from roughcut.results.text import as_text

        return as_text(self)

    def __repr__(self) -> str:
        kept, whole, guess = (own.accuracy.mean for own in (self.kept, self.all_columns, self.guessing))
        return (
            f"<Evaluation of {self.task}: accuracy {kept:.1%}; all columns {whole:.1%}; guessing {guess:.1%}>"
        )
