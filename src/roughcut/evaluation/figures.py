"""What cross-validating a whole search showed, in figures and in words."""

from typing import Any

from msgspec import Struct, field, to_builtins
from rich.console import Group
from rich.table import Table

from roughcut.display import as_text, notes_grid, plain, table_of
from roughcut.evaluation.scores import HEADINGS, Scores, figure_in_words, spread_in_words
from roughcut.model.wording import set_aside_note
from roughcut.words import Note, counted, listed

_MOST_PREDICTED, _MOST_CLASSES = 8, 30  # The columns and rows of a confusion table that is shown.


class Evaluation(Struct, dict=True, kw_only=True):
    """Scores on rows that took no part in choosing the columns, learning their scales or training."""

    task: str
    classifier: str
    folds: int
    model: Scores | None = None  # Of each fold's own rules or points: the model that would be saved.
    kept: Scores  # Of the classifier, with the columns that were chosen inside each fold.
    all_columns: Scores
    guessing: Scores  # With no column: the classes' shares, or the mean.
    column_counts: list[int]  # How many were kept in each fold.
    chosen: dict[str, float]  # The share of folds that chose each column, commonest first.
    at_scales: Scores | None = None  # With the kept columns only as fine as their chosen scales.
    target: str = ""
    rows: int = 0
    candidates: int = 0  # The number of columns that could be chosen.
    splitting: str = ""  # How the folds were made.
    best_prefix: bool = False  # Whether the classifier also chose `reduce`'s prefix.
    set_aside: dict[str, str] = field(default_factory=dict)
    event: str | None = None  # Of two classes, the one that average precision is for.
    scoring: str | None = None  # The name of the figure that the user asked for.

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return to_builtins(self)

    def __str__(self) -> str:
        return as_text(rendered_evaluation(self))

    def __repr__(self) -> str:
        name = leading_figure(self)
        first = f"{HEADINGS[name]} {_mean(self.model or self.kept, name)}"
        others = f"all columns {_mean(self.all_columns, name)}; guessing {_mean(self.guessing, name)}"
        return f"<Evaluation of {self.task}: {first}; {others}>"


def _mean(scores: Scores, name: str) -> str:
    return figure_in_words(name, getattr(scores, name).mean)


def compared(evaluation: Evaluation) -> dict[str, Scores]:
    """Each way of predicting, by the name that it is shown under."""
    judge = f"{evaluation.classifier}, " if evaluation.model else ""
    named = {
        "the model itself": evaluation.model,
        f"{judge}the kept columns": evaluation.kept,
        f"{judge}the kept columns, at their scales": evaluation.at_scales,
        f"{judge}all columns": evaluation.all_columns,
        f"nothing (the {'commonest class' if evaluation.kept.accuracy else 'mean'})": evaluation.guessing,
    }
    return {name: scores for name, scores in named.items() if scores}


def headings(evaluation: Evaluation) -> dict[str, str]:
    """The figures that any of them has."""
    named, everyone = HEADINGS | {"scoring": evaluation.scoring or ""}, compared(evaluation).values()
    return {name: named[name] for name in named if any(getattr(scores, name) for scores in everyone)}


def leading_figure(evaluation: Evaluation) -> str:
    """Accuracy, unless guessing is right so often that it would hide what the columns tell."""
    guessing = evaluation.guessing.accuracy
    order = ["auc"] * bool(guessing and guessing.mean >= 2 / 3) + ["accuracy", "r2", "rmse"]
    everyone = evaluation.model or evaluation.kept, evaluation.all_columns, evaluation.guessing
    return next(name for name in order if all(getattr(scores, name) for scores in everyone))


def evaluation_headline(evaluation: Evaluation) -> str:
    """How well it does, and against what, in one sentence."""
    fewest, most = min(evaluation.column_counts), max(evaluation.column_counts)
    count = f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}"
    columns = f"the {count} of {counted(evaluation.candidates, 'column')} that {evaluation.task} keeps"
    name, target, model = leading_figure(evaluation), repr(evaluation.target), evaluation.model
    figure, whole = _mean(model or evaluation.kept, name), _mean(evaluation.all_columns, name)
    gets, predicts = ("gets", "predicts") if model else ("get", "predict")
    does = (
        f"{gets} {target} right for"
        if name == "accuracy"
        else f"{predicts} {target} with an {HEADINGS[name]} of"
    )
    if not model:
        return f"On unseen rows, {columns} {does} {figure}, against {whole} with all columns."
    return (
        f"On unseen rows, the model on {columns} {does} {figure}, against {whole} for "
        f"{evaluation.classifier} on all columns and {_mean(evaluation.guessing, name)} for guessing."
    )


def evaluation_notes(evaluation: Evaluation) -> list[Note]:
    chosen = (f"{name} ({round(share * evaluation.folds)})" for name, share in evaluation.chosen.items())
    judge = evaluation.classifier + ", which also chose the best prefix" * evaluation.best_prefix
    judge += ". It only judges the columns, and is not saved." * bool(evaluation.model)
    folds = f"{evaluation.folds} of {counted(evaluation.rows, 'row')}, {evaluation.splitting}"
    inside = "The scales and the columns were chosen anew inside each, and ± is their standard deviation."
    return [
        ("Folds", f"{folds}. {inside}"),
        ("Classifier" if evaluation.kept.accuracy else "Regressor", judge),
        *([("Event", f"Average precision is for {evaluation.event!r}.")] if evaluation.event else []),
        ("Times chosen", listed(chosen, 30) or "no column, in any fold"),
        *([set_aside_note(evaluation.set_aside)] if evaluation.set_aside else []),
    ]


def by_class(evaluation: Evaluation) -> list[list[str]]:
    """The model's confusion table with recall and precision, as text. The first row has the headings."""
    scores = evaluation.model or evaluation.kept
    if not (scores.confusion and scores.recall and scores.precision):
        return []
    confusion = scores.confusion
    answers = list(dict.fromkeys([*confusion, *(answer for row in confusion.values() for answer in row)]))
    answers = answers if len(answers) <= _MOST_PREDICTED else []
    largest = sorted(confusion, key=lambda label: -sum(confusion[label].values()))[:_MOST_CLASSES]
    first = "true class" if len(largest) == len(confusion) else f"{len(largest)} largest classes"
    lines = [[first, "rows", *(f"predicted {answer}" for answer in answers), "recall", "precision"]]
    for label in (label for label in confusion if label in largest):
        counts = [sum(confusion[label].values()), *(confusion[label].get(answer, 0) for answer in answers)]
        shares = scores.recall[label], scores.precision[label]
        lines.append(
            [
                label,
                *(f"{rows:,.8g}" for rows in counts),
                *("–" if share is None else f"{share:.1%}" for share in shares),
            ]
        )
    return lines


def _table(lines: list[list[str]]) -> Table:
    table = table_of(*lines[0], right=lines[0][1:])
    table.columns[0].no_wrap = not lines[0][0]  # Where it names the figures.
    for line in lines[1:]:
        table.add_row(*map(plain, line))
    return table


def rendered_evaluation(evaluation: Evaluation) -> Group:
    figures, ways = headings(evaluation), compared(evaluation)
    lines = [["predicting from", *figures.values()]]
    lines += [[way, *(spread_in_words(name, getattr(ways[way], name)) for name in figures)] for way in ways]
    if len(figures) > 3:  # Side by side they would not fit a terminal.
        lines = [list(line) for line in zip(*lines, strict=True)]
        lines[0][0] = ""
    tables = [_table(shown) for shown in (lines, by_class(evaluation)) if shown]
    headline = plain(evaluation_headline(evaluation), "bold")
    return Group(headline, *tables, notes_grid(evaluation_notes(evaluation)))
