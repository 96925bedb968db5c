"""`select`: choose the columns, then the scale of each given the others."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from roughcut import progress
from roughcut.scales.ladders import Ladder
from roughcut.scales.regrouping import regrouped
from roughcut.selection.ferns import Ferns
from roughcut.selection.forward import Forward
from roughcut.selection.grouping import best_level, merged_levels
from roughcut.selection.sample import Sample
from roughcut.table.encoded_table import EncodedTable, Regrouped, Scales

_CONTEXTS, _MIXING = 4, 16
_CHEAPEST = 0.1  # Of the mean cost. A free column must still gain something.


@dataclass(frozen=True)
class Selection:
    scales: Scales  # The kept columns, in the order chosen.
    order: list[int]
    regrouped: Regrouped


def select(
    table: EncodedTable,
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
    ferns = Ferns(Sample(table, class_factors))
    prices = _prices(table, cost) if cost else None
    by_column = np.array([own.mean() for own in prices]) if prices else np.ones(len(table.catalog.names))
    search = Forward(ferns, keep, by_column.clip(_CHEAPEST))
    search.grow(most, exactly)

    progress.report("Coarsening")
    scales: Scales = dict.fromkeys(search.chosen, 1)
    ladders = {}
    # The last goes first, and each sees the others as coarse as they are by then. Otherwise two columns
    # would each leave to the other what both can tell.
    for column in reversed(search.chosen):
        ladder, atoms = table.catalog.ladder(column), ferns.sample.atoms[column]
        others = [other for other in search.chosen if other != column]
        if column in fixed:
            extra = prices[column] - prices[column][0] if prices else 0.0
            scales[column] = _scale_on(ladder, ferns, column, others, extra)
        elif ladder.size > 2:
            levels, scales[column] = _new_levels(ferns, column, others)
            ladders[column] = regrouped(ladder, [level[atoms.of_code] for level in levels])
    return Selection(scales, search.order, ladders)


def _prices(table: EncodedTable, cost: Callable[[int, int], float]) -> list[np.ndarray]:
    """The cost of each column's scales, where 1 is usual."""
    costs = [
        np.array([cost(column, scale + 1) for scale in range(height)])
        for column, height in enumerate(table.catalog.heights.tolist())
    ]
    usual = sum(own.mean() for own in costs) / max(len(costs), 1)
    return [own / usual if usual else own + 1 for own in costs]


def _counts_given(ferns: Ferns, column: int, others: list[int]) -> list[np.ndarray]:
    contexts = ferns.contexts(others, _CONTEXTS, ferns.sample.atoms[column].size, _MIXING)
    return [ferns.sample.column_counts(context, column) for context in contexts]


def _new_levels(ferns: Ferns, column: int, others: list[int]) -> tuple[list[np.ndarray], int]:
    """A ladder of the column's atoms that suits the other columns, and the best scale on it."""
    tables = _counts_given(ferns, column, others)
    levels = merged_levels(np.concatenate(tables), ferns.sample.in_order(column))
    atoms = ferns.sample.atoms[column]
    best = best_level(tables, levels, grouped=0 if atoms.ordered else atoms.fitted or atoms.size)
    ferns.coarsen(column, levels[best])
    return levels, best + 1


def _scale_on(ladder: Ladder, ferns: Ferns, column: int, others: list[int], extra: np.ndarray | float) -> int:
    """The best scale on a ladder that is given."""
    atoms = ferns.sample.atoms[column]
    levels = [ladder.parents(scale + 1)[: len(atoms.of_code)] for scale in range(ladder.height)]
    if atoms.size < len(atoms.of_code):  # Its atoms cannot spell every scale, so it is judged alone.
        return best_level([ferns.sample.code_counts(column)[np.newaxis]], levels, extra) + 1
    best = best_level(_counts_given(ferns, column, others), levels, extra)
    ferns.coarsen(column, levels[best])
    return best + 1
