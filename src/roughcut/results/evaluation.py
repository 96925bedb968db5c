"""What cross-validating a whole selection showed."""

from msgspec import Struct


class Spread(Struct, frozen=True):
    """One figure over the folds."""

    mean: float
    sd: float
    folds: list[float]


class Scores(Struct, frozen=True):
    accuracy: Spread
    balanced_accuracy: Spread


class Evaluation(Struct, dict=True, kw_only=True):
    task: str
    classifier: str
    folds: int
    kept: Scores  # With the columns that were chosen inside each fold.
    all_columns: Scores
    guessing: Scores  # Always the commonest class.
    column_counts: list[int]  # How many were kept in each fold.
    chosen: dict[str, float]  # The share of folds that chose each column, commonest first.
