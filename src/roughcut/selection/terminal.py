"""The kept columns and the path, for a terminal."""

from rich.table import Table

from roughcut.display import plain, table_of
from roughcut.model.answer import Answer
from roughcut.model.path import Path
from roughcut.model.wording import scale_in_words

_MOST_NOT_KEPT = 3


def path_table(answer: Answer, path: Path) -> Table:
    table = table_of("", "column", "values told apart", path.metric, "runners-up", right=["", path.metric])
    table.columns[3].no_wrap = True
    for count, step in enumerate(path.steps[: path.kept + 1 + _MOST_NOT_KEPT]):
        kept = step.column is not None and count <= path.kept
        told_apart = (
            scale_in_words(answer, step.column)
            if step.column is not None and kept
            else "(not kept)" * bool(count)
        )
        runners_up = ", ".join(rival.column + "*" * rival.stands_in for rival in step.runners_up)
        cells = told_apart, f"{step.score:.3f} ± {step.spread:.3f}", runners_up
        name = "no column" if step.column is None else step.column
        table.add_row(
            str(count), plain(name, "bold" if kept else ""), *map(plain, cells), style="" if kept else "dim"
        )
    return table
