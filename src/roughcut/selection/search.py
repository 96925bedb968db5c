"""`select`: follow the columns that beat chance, keep the fewest with nearly all the gain, and bin them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from roughcut import progress
from roughcut.model.path import Path
from roughcut.scales.ladders import CutLadder
from roughcut.selection.coarsening import Coarsener
from roughcut.selection.forward import Forward
from roughcut.selection.holdout import EACH_ROW, Holdout
from roughcut.selection.judge import Verdict
from roughcut.selection.sample import Sample
from roughcut.selection.tracing import traced
from roughcut.table.encoded_table import EncodedTable, Regrouped, Scales
from roughcut.table.measurement import Measured

# A share of the gain moves R² about twice as far as it moves an AUC.
TOLERANCES = {"classes": 0.02, "measurement": 0.01}
_CHEAPEST = 0.1  # Of the mean cost. A free column must still gain something.


@dataclass(frozen=True, kw_only=True)
class Request:
    keep: Sequence[int]
    most: int
    exactly: bool  # Whether to keep `most` columns, though they do not pay.
    tolerance: float
    class_factors: np.ndarray
    measured: Measured | None = None
    holdout: Holdout = EACH_ROW
    dates_must_last: bool = True  # Whether a date must help on rows of later dates.
    cost: Callable[[int, int], float] | None = None  # Of a column at one of the table's scales.
    fixed: Sequence[int] = ()  # Columns that stay on the table's ladders.


@dataclass(frozen=True)
class Selection:
    scales: Scales  # The kept columns, in the order chosen.
    order: list[int]  # Every column that was followed.
    regrouped: Regrouped
    path: Callable[[], Path]  # It takes more passes, so it waits until it is read.


def select(table: EncodedTable, request: Request) -> Selection:
    progress.report("Counting")
    sample = Sample(table, request.class_factors, request.measured, request.holdout)
    by_scale = _prices(table, request.cost) if request.cost else None
    prices = np.array([cost.mean() for cost in by_scale]) if by_scale else np.ones(len(table.catalog.names))

    def must_last(column: int) -> bool:
        ladder = table.catalog.ladder(column)
        return request.dates_must_last and isinstance(ladder, CutLadder) and ladder.kind == "date"

    search = Forward(sample, request.keep, prices.clip(_CHEAPEST), must_last)
    reason = search.follow(request.most)
    unjudged: list[int] = []
    if request.exactly:
        unjudged, reason = search.fill(request.most), "count"
        kept = search.verdicts[-1]
    else:
        kept = _fewest(search, request, prices)
        if len(kept.columns) < len(search.chosen):
            reason = "tolerance"

    progress.report("Coarsening")
    extra = {column: by_scale[column] - by_scale[column][0] if by_scale else 0.0 for column in request.fixed}
    coarsener = Coarsener(table, kept.fit, search.crossings.residuals(kept.fit))
    scales, ladders = coarsener.scales([*kept.columns, *unjudged], extra)
    path = partial(traced, search, kept, unjudged, table.catalog.names, reason, request.tolerance)
    return Selection(scales, [*search.chosen, *unjudged], ladders, path)


def _fewest(search: Forward, request: Request, prices: np.ndarray) -> Verdict:
    """The shortest start of the search that gives up no more than the tolerance, less what it can spare."""
    verdicts = search.verdicts[len(request.keep) :]
    best = min(verdict.loss for verdict in verdicts)
    allowed = best + request.tolerance * max(1 - best, 0)
    kept = next(verdict for verdict in verdicts if verdict.loss <= allowed)

    def without(column: int) -> Verdict:
        return search.judge.verdict(kept.fit.only([other for other in kept.columns if other != column]))

    # Later columns may have made an earlier one spare. Those that give least for their price go first.
    losses = {column: without(column).loss for column in kept.columns[len(request.keep) : -1]}
    spare = [column for column, loss in losses.items() if loss <= allowed]
    for column in sorted(spare, key=lambda column: (losses[column] - best) / prices[column].clip(_CHEAPEST)):
        if (shorter := without(column)).loss <= allowed:
            kept = shorter
    return kept


def _prices(table: EncodedTable, cost: Callable[[int, int], float]) -> list[np.ndarray]:
    """The cost of each column's scales, where 1 is usual."""
    costs = [
        np.array([cost(column, scale + 1) for scale in range(height)])
        for column, height in enumerate(table.catalog.heights.tolist())
    ]
    usual = sum(by_scale.mean() for by_scale in costs) / max(len(costs), 1)
    return [by_scale / usual if usual else by_scale + 1 for by_scale in costs]
