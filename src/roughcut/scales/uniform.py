"""Ladders whose finest bins have equal widths."""

from decimal import Decimal
from typing import Literal

import numpy as np

from roughcut.frames.column import Column, are_whole, plain_value
from roughcut.scales.ladders import CutLadder, Ladder, ordered_ladder


def equal_widths(
    kind: Literal["number", "date"], low: float, high: float, whole: bool, bins: int
) -> CutLadder:
    """Each scale halves the bins of the one above. Between whole numbers there is at most one cut."""
    # As the decimals that people see, so that half way from 0.1 to 0.5 is 0.3.
    (start, below_start), (end, below_end) = (
        Decimal(str(number)).as_integer_ratio() for number in (low, high)
    )
    # In whole multiples of one unit, which are many times as fast as fractions.
    units, width = below_start * below_end * bins, end * below_start - start * below_end
    start *= below_end * bins
    depth_of: dict[int | float, int] = {}
    runs = [(0, bins)] if width else []
    while runs := [(first, stop) for first, stop in runs if stop - first > 1]:
        depth, middles = max(depth_of.values(), default=0) + 1, [(first + stop) // 2 for first, stop in runs]
        for middle in middles:
            edge = start + middle * width
            depth_of.setdefault(-(-edge // units) if whole else plain_value(edge / units), depth)  # type: ignore[arg-type]
        runs = [
            run
            for (first, stop), middle in zip(runs, middles, strict=True)
            for run in ((first, middle), (middle, stop))
        ]
    cuts = sorted(depth_of)
    return CutLadder(kind, cuts, [depth_of[cut] for cut in cuts], missing=False)


def uniform_ladder(column: Column, bins: int) -> Ladder | None:
    """Ordered text is cut as its ranks. None for other text, and for a column with no finite value."""
    values = column.data[~column.missing() & np.isfinite(column.data)]
    if not len(values) or (column.kind == "text" and not column.ordered):
        return None
    kind: Literal["number", "date"] = "date" if column.kind == "date" else "number"
    ladder = equal_widths(kind, values.min().item(), values.max().item(), are_whole(values), bins)
    return ordered_ladder(column.categories, ladder) if column.kind == "text" else ladder
