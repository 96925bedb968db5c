"""Files with a column for each sample, as instruments and gene chips write them."""

import numpy as np
import polars as pl

from roughcut.files.grid import Grid, keys_for
from roughcut.files.layout.figures import is_figure
from roughcut.files.limits import check_shape


def transposed(grid: Grid, header: bool) -> Grid:
    """The grid is text, and its headings are the first line. With `header`, its first column has names."""
    check_shape(0, grid.frame.height + 1)
    headings = list(grid.headings or grid.names.values())
    first_line = pl.DataFrame([pl.Series(key, [headings[int(key)]]) for key in grid.frame.columns])
    cells = pl.concat([first_line, grid.frame])
    names = [name or "" for name in cells.to_series(0)] if header else [""] * cells.height
    turned = Grid.named(names)
    turned.frame = (
        cells[:, int(header) :].transpose(column_names=keys_for(cells.height))
        if cells.width > header
        else pl.DataFrame()
    )
    turned.lines, turned.line_word = np.arange(header, cells.width) + 1, "column"
    turned.headings = names if header else None
    turned.separator, turned.shown = grid.separator, grid.shown
    turned.facts = [*grid.facts, "transposed"]
    turned.notes += [note for note in grid.notes if not note.startswith("Repeated column names")]
    if header and len(set(headings)) == len(headings) and not any(map(is_figure, headings[1:])):
        turned.ignore("0", "Ignored the first line, which names the samples")
    return turned
