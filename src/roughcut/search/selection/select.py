"""`select`: choose the columns, then the scale of each given the others."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from roughcut import progress
from roughcut.scales.ladders import Ladder
from roughcut.scales.regrouping import regrouped
from roughcut.search.selection.ferns import Ferns
from roughcut.search.selection.forward import Forward
from roughcut.search.selection.grouping import best_level, merged_levels
from roughcut.search.selection.sample import Sample
from roughcut.system.state import Scales, State

_CONTEXTS = 4
_CHEAPEST = 0.1  # Of the mean cost. A free column must still gain something.

Regrouped = dict[int, tuple[Ladder, np.ndarray]]


@dataclass(frozen=True)
class Selection:
    scales: Scales  # The kept columns, in the order chosen.
    order: list[int]
    regrouped: (
        Regrouped  # The columns with a ladder of their own, and its finest code for each of the table's.
    )


def select(
    state: State,
    *,
    keep: Sequence[int],
    most: int,
    exactly: bool,
    class_factors: np.ndarray,
    cost: Callable[[int, int], float] | None = None,
    fixed: Sequence[int] = (),
) -> Selection:
    """`cost(column, scale)` prices the table's own scales. Columns in `fixed` stay on the table's ladders."""
    progress.report("Counting")
    ferns = Ferns(Sample(state, class_factors))
    heights = state.catalog.heights.tolist()
    costs = [
        np.array([cost(column, scale + 1) if cost else 1.0 for scale in range(height)])
        for column, height in enumerate(heights)
    ]
    usual = np.mean([own.mean() for own in costs]) if costs else 0
    prices = [own / usual if usual else own + 1 for own in costs]
    search = Forward(ferns, keep, np.array([own.mean() for own in prices]).clip(_CHEAPEST))
    search.grow(most, exactly)

    progress.report("Coarsening")
    scales: Scales = {}
    ladders: Regrouped = {}
    for column in search.chosen:
        others = [other for other in search.chosen if other != column]
        scales[column], own = _scale(
            state, ferns, column, others, prices[column] if column in fixed else None
        )
        if own:
            ladders[column] = own
    return Selection(scales, search.order, ladders)


def _scale(
    state: State, ferns: Ferns, column: int, others: list[int], prices: np.ndarray | None
) -> tuple[int, tuple[Ladder, np.ndarray] | None]:
    """A column's scale: on the table's ladder if that has `prices`, else on a new ladder, which is returned."""
    sample, ladder = ferns.sample, state.catalog.ladder(column)
    atoms, classes = sample.atoms[column], sample.class_weights / sample.unit
    if atoms.size <= 2 and len(atoms.of_code) <= 2:
        return 1, None
    contexts = ferns.contexts(others, _CONTEXTS, atoms.size, 16)
    counts = np.concatenate([sample.column_counts(context, column) for context in contexts])
    if prices is None:
        levels = merged_levels(counts, atoms.in_order)
        best = best_level(counts, levels, len(contexts), classes, np.zeros(len(levels)))
        return best + 1, regrouped(ladder, [level[atoms.of_code] for level in levels])
    levels = [ladder.parents(scale + 1)[: len(atoms.of_code)] for scale in range(ladder.height)]
    if atoms.size < len(atoms.of_code):  # Its atoms cannot spell every scale, so it is judged alone.
        counts, contexts = sample.code_counts(column)[np.newaxis], contexts[:1]
    return best_level(counts, levels, len(contexts), classes, prices - prices[0]) + 1, None
