"""What cross-validating a whole selection showed, in figures and in words."""

from collections.abc import Iterable
from statistics import fmean, stdev
from typing import Any

from msgspec import Struct, field, to_builtins
from rich.console import Group

from roughcut.display import as_text, notes_grid, plain, table_of
from roughcut.model.wording import set_aside_note
from roughcut.words import Note, counted, listed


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
        return cls(*(Spread.of(list(figure)) for figure in zip(*folds, strict=True)))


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
        return as_text(rendered_evaluation(self))

    def __repr__(self) -> str:
        kept, whole, guess = (each.accuracy.mean for each in (self.kept, self.all_columns, self.guessing))
        return (
            f"<Evaluation of {self.task}: accuracy {kept:.1%}; all columns {whole:.1%}; guessing {guess:.1%}>"
        )


def spread_in_words(spread: Spread) -> str:
    return f"{spread.mean:.1%} ± {100 * spread.sd:.1f}"


def evaluation_headline(evaluation: Evaluation) -> str:
    """What the cut costs, in one sentence."""
    fewest, most = min(evaluation.column_counts), max(evaluation.column_counts)
    count = f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}"
    kept, whole = evaluation.kept.accuracy.mean, evaluation.all_columns.accuracy.mean
    return (
        f"On unseen rows, the {count} of {counted(evaluation.candidates, 'column')} that {evaluation.task} "
        f"keeps get {evaluation.target!r} right for {kept:.1%}, against {whole:.1%} with all columns."
    )


def evaluation_notes(evaluation: Evaluation) -> list[Note]:
    chosen = (f"{name} ({round(share * evaluation.folds)})" for name, share in evaluation.chosen.items())
    judge = evaluation.classifier + ", which also chose the best prefix" * evaluation.best_prefix
    folds = f"{evaluation.folds} of {counted(evaluation.rows, 'row')}, {evaluation.splitting}"
    inside = "The scales and the columns were chosen anew inside each, and ± is their standard deviation."
    return [
        ("Folds", f"{folds}. {inside}"),
        ("Classifier", judge),
        ("Times chosen", listed(chosen, 30) or "no column, in any fold"),
        *([set_aside_note(evaluation.set_aside)] if evaluation.set_aside else []),
    ]


def rendered_evaluation(evaluation: Evaluation) -> Group:
    figures = "accuracy", "balanced accuracy"
    table = table_of("predicting from", *figures, right=figures)
    for name, scores in (
        ("the kept columns", evaluation.kept),
        ("the kept columns, at their scales", evaluation.at_scales),
        ("all columns", evaluation.all_columns),
        ("nothing (the commonest class)", evaluation.guessing),
    ):
        if scores:
            table.add_row(name, *map(spread_in_words, (scores.accuracy, scores.balanced_accuracy)))
    headline = plain(evaluation_headline(evaluation), "bold")
    return Group(headline, table, notes_grid(evaluation_notes(evaluation)))
