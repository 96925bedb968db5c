"""A result for a terminal."""

import re
from collections.abc import Iterable
from io import StringIO

from rich import box
from rich.console import Console, Group
from rich.table import Table
from rich.text import Text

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
        table = table_of(
            "column", "core", "scale", "values told apart", "score so far", right=["score so far"]
        )
        for name, score in zip(result.columns, result.steps, strict=True):
            scale = result.scales[name]
            cells = "core" if name in result.core else "", f"{scale.scale}/{scale.of}"
            words = wording.scale_in_words(result, name), wording.score_in_words(score)
            table.add_row(plain(name, "bold"), *map(plain, (*cells, *words)))
        parts += [table, plain(wording.legend(result), "dim")]
    return Group(*parts, Text(), notes_grid(wording.notes(result)))


def as_text(result: Result) -> str:
    text = StringIO()
    Console(file=text, width=100, color_system=None, force_jupyter=False).print(rendered(result))
    return re.sub(r" +$", "", text.getvalue().rstrip(), flags=re.MULTILINE)
