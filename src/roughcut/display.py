"""Text and tables for a terminal."""

import re
from collections.abc import Iterable
from io import StringIO

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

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


def as_text(content: RenderableType, width: int = 100) -> str:
    text = StringIO()
    Console(file=text, width=width, color_system=None, force_jupyter=False, highlight=False).print(content)
    return re.sub(r" +$", "", text.getvalue().rstrip(), flags=re.MULTILINE)
