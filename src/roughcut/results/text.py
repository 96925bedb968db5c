"""A result for a terminal."""

from rich.console import Group
from rich.table import Table
from rich.text import Text

from roughcut.display import notes_grid, plain, table_of
from roughcut.evaluation.figures import Evaluation, rendered_evaluation
from roughcut.model.answer import Answer
from roughcut.model.path import Path
from roughcut.model.wording import Summary, scale_in_words
from roughcut.selection.terminal import path_table
from roughcut.words import score_in_words


def rendered(answer: Answer, summary: Summary, path: Path | None, evaluation: Evaluation | None) -> Group:
    parts: list[Text | Table | Group] = [plain(summary.headline, "bold")]
    if answer.columns:
        parts += [
            path_table(answer, path) if path else _steps_table(answer, summary),
            plain(summary.legend, "dim"),
        ]
    parts += [Text(), notes_grid(summary.notes)]
    if evaluation:
        parts += [Text(), rendered_evaluation(evaluation)]
    return Group(*parts)


def _steps_table(answer: Answer, summary: Summary) -> Table:
    core, cells = ["core"] * summary.has_core, summary.remarks
    if cells is None:
        cells = {
            "scale": [f"{scale.scale}/{scale.of}" for scale in answer.scales.values()],
            "values told apart": [scale_in_words(answer, name) for name in answer.columns],
        }
    table = table_of("column", *core, *cells, "score so far", right=["score so far"])
    for name, score, *said in zip(answer.columns, summary.steps, *cells.values(), strict=True):
        marks = (mark if name in answer.core else "" for mark in core)
        table.add_row(plain(name, "bold"), *map(plain, (*marks, *said, score_in_words(score))))
    return table
