"""A result for a terminal."""

import re
from collections.abc import Iterable
from io import StringIO

from rich import box
from rich.console import Console, Group
from rich.table import Table
from rich.text import Text

from roughcut.evaluation.figures import Evaluation
from roughcut.results import wording
from roughcut.results.result import Result
from roughcut.terminal import printable


def plain(text: str, style: str = "") -> Text:
    """Text that is shown as it is: neither markup nor control characters take effect."""
    return Text(printable(text), style)


def table_of(*headings: str, right: Iterable[str] = ()) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for heading in headings:
        table.add_column(plain(heading), justify="right" if heading in right else "left", overflow="fold")
    return table


def notes_grid(notes: Iterable[tuple[str, str]]) -> Table:
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="bold", no_wrap=True)
    grid.add_column(overflow="fold")
    for heading, text in notes:
        grid.add_row(plain(heading), plain(text))
    return grid


def rendered(result: Result) -> Group:
    parts: list[Text | Table] = [plain(wording.headline(result), "bold")]
    if result.columns:
        core = [] if result.task == "select" else ["core"]
        table = table_of(
            "column", *core, "scale", "values told apart", "score so far", right=["score so far"]
        )
        for name, score in zip(result.columns, result.steps, strict=True):
            scale = result.scales[name]
            cells = *(mark if name in result.core else "" for mark in core), f"{scale.scale}/{scale.of}"
            words = wording.scale_in_words(result, name), wording.score_in_words(score)
            table.add_row(plain(name, "bold"), *map(plain, (*cells, *words)))
        parts += [table, plain(wording.legend(result), "dim")]
    evaluation: list[Text | Group] = (
        [Text(), rendered_evaluation(result.evaluation)] if result.evaluation else []
    )
    return Group(*parts, Text(), notes_grid(wording.notes(result)), *evaluation)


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
            table.add_row(name, *map(wording.spread_in_words, (scores.accuracy, scores.balanced_accuracy)))
    headline = plain(wording.evaluation_headline(evaluation), "bold")
    return Group(headline, table, notes_grid(wording.evaluation_notes(evaluation)))


def as_text(result: Result | Evaluation) -> str:
    text = StringIO()
    content = rendered(result) if isinstance(result, Result) else rendered_evaluation(result)
    Console(file=text, width=100, color_system=None, force_jupyter=False).print(content)
    return re.sub(r" +$", "", text.getvalue().rstrip(), flags=re.MULTILINE)
