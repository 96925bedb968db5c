"""The top of the report: how well the answer does on new rows, and against what."""

from dataclasses import dataclass

from roughcut.evaluation.figures import Evaluation, leading_figure
from roughcut.evaluation.scores import HEADINGS, figure_in_words
from roughcut.model.path import Path

_MEANINGS = {
    "accuracy": "Accuracy is the share of rows that get their class.",
    "balanced accuracy": "Balanced accuracy is the mean share of a class's rows that get it.",
    "AUC": "AUC is how often a row of a class is ranked above a row of another: 0.5 is chance, 1 perfect.",
    "R²": "R² is the share of the target's variation that is explained: 0 is none, and 1 is all.",
    "RMSE": "RMSE is the typical error, in the target's units.",
}


@dataclass(frozen=True)
class Scoreboard:
    metric: str
    figures: list[tuple[str, str]]  # What predicts, and its score. The first is the answer itself.
    remark: str


def verdict_of(evaluation: Evaluation | None, path: Path | None) -> Scoreboard | None:
    """An evaluation is the better witness, since its test rows did not choose the columns either."""
    if evaluation:
        name, judge = leading_figure(evaluation), evaluation.classifier
        ways = {
            "this model" if evaluation.model else f"{judge} on these columns": evaluation.model
            or evaluation.kept,
            f"{judge} on all {evaluation.candidates:,} columns": evaluation.all_columns,
            "guessing": evaluation.guessing,
        }
        figures = [(way, figure_in_words(name, getattr(scores, name).mean)) for way, scores in ways.items()]
        how = f"The whole search was repeated in {evaluation.folds} folds, and tested on other rows."
        return Scoreboard(HEADINGS[name], figures, f"{_MEANINGS[HEADINGS[name]]} {how}")
    if not (path and path.kept):
        return None
    steps = {"these columns": path.steps[path.kept], "guessing": path.steps[0]}
    figures = [(way, figure_in_words(path.metric, step.score)) for way, step in steps.items()]
    how = f"It was tested on {path.tested_on}. All rows chose the columns, so it is a little high."
    return Scoreboard(path.metric, figures, f"{_MEANINGS.get(path.metric, '')} {how}")
