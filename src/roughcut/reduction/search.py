"""`reduce`: core, forward search, prune or choose a prefix, coarsen. With a start, it is DADAS."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from roughcut import progress
from roughcut.engine.blocks import Pair
from roughcut.engine.criterion import Criterion
from roughcut.engine.halving import core_of
from roughcut.reduction.coarsen import coarsen
from roughcut.reduction.forward import forward
from roughcut.reduction.prune import needs_of, prune
from roughcut.table.encoded_table import EncodedTable, Scales
from roughcut.updating.evidence import still_needed
from roughcut.updating.sufficiency_cache import rows_since


@dataclass(frozen=True)
class Start:
    """What an earlier result claims about the columns that remain. None of it is trusted."""

    scales: Scales
    new_columns: Collection[int]
    needs: Mapping[int, Pair]
    witnesses: Mapping[int, Pair]


@dataclass(frozen=True)
class Reduction:
    scales: Scales  # The kept columns, in the order chosen.
    score: float
    full_score: float
    exact: bool
    minimal: bool
    order: list[int] = field(default_factory=list)
    core: list[int] = field(default_factory=list)
    needs: Mapping[int, Pair] = field(default_factory=dict)  # Two rows that only this column tells apart.
    witnesses: Mapping[int, Pair] = field(default_factory=dict)  # Two that merge if it is one step coarser.


def find_core(
    table: EncodedTable, criterion: Criterion, pairs: Mapping[int, Pair] | None = None
) -> dict[int, Pair]:
    """`pairs` may prove some columns at once."""
    progress.report("Finding the core")
    if (known := table.proofs.exact_cores.get(criterion.labelling)) is not None:
        return known
    columns, earlier = table.varying_columns(), table.proofs.earlier_core(criterion)
    possible = earlier.columns if earlier else set(columns.tolist())
    core = still_needed(criterion, columns.tolist(), pairs) if pairs and possible else {}
    if earlier or not core:
        halves = columns[: len(columns) // 2], columns[len(columns) // 2 :]
        for half, other in (halves, halves[::-1]):
            if earlier:  # A column that was spare can be needed only for the rows that came since.
                core |= core_of(criterion, rows_since(earlier.rows, criterion, other).refine(other), half)
            else:
                core |= core_of(criterion, table.undecided(criterion, other.tolist()), half)
                possible.difference_update(half.tolist())
    if doubtful := sorted(possible.difference(core)):
        core |= core_of(
            criterion, criterion.root.refine(np.setdiff1d(columns, doubtful, True)), np.array(doubtful)
        )
    table.proofs.note_core(criterion, core)
    return core


def reduce(
    table: EncodedTable,
    criterion: Criterion,
    *,
    tolerance: float = 0.0,
    keep: Sequence[int] = (),
    pruning: bool = True,
    best_prefix: Callable[[list[int]], int] | None = None,
    start: Start | None = None,
) -> Reduction:
    core = find_core(table, criterion, start.needs if start else None)
    enough = criterion.tolerating(tolerance)
    core_first = () if criterion.method == "vppe" or tolerance else core
    begun = [*keep]
    if start:
        begun += [*start.scales, *(column for column in core_first if column in start.new_columns)]
    order = forward(table, enough, list(dict.fromkeys(begun)), core_first)

    progress.report("Dropping spare columns")
    columns = order[: best_prefix(order)] if best_prefix else order
    proven: dict[int, Pair] = {}
    if columns != order and not enough.met(criterion.root.refine(columns)):
        enough = criterion.value_in(criterion.items, columns)
    else:
        enough = enough if start else enough.within(columns)
        proven = {} if tolerance else dict(core)
        if start:
            proven |= still_needed(enough, columns, start.needs)
        if pruning and not best_prefix:
            proven = prune(enough, order, keep, proven)
            columns = [column for column in order if column in proven or column in keep]
    return settle(table, criterion, enough, columns, order=order, core=core, proven=proven, start=start)


def settle(
    table: EncodedTable,
    criterion: Criterion,
    enough: Criterion,
    columns: list[int],
    *,
    order: list[int],
    core: Collection[int],
    proven: Mapping[int, Pair],
    start: Start | None = None,
) -> Reduction:
    """Coarsen columns that meet `enough`, and say how they stand against `goal`."""
    needs = needs_of(enough, columns, proven)
    progress.report("Coarsening")
    scales, witnesses = coarsen(table, enough, columns, *((start.scales, start.witnesses) if start else ()))
    asks_for_all = not enough.slack and enough.is_original
    undecided = None if asks_for_all else criterion.root.refine_through(table.maps(scales.items()))
    exact = undecided is None or undecided.decided
    if exact:
        table.proofs.note(criterion, scales, table.catalog.heights)
    # Dropping a column at scale 1 is the step that makes it coarser.
    witnesses = {column: pair for column, pair in needs.items() if scales[column] == 1} | witnesses
    return Reduction(
        scales=scales,
        score=criterion.score(undecided),
        full_score=criterion.score(),
        exact=exact,
        minimal=len(needs) == len(columns),
        order=order,
        core=sorted(core),
        needs=needs if exact else {},
        witnesses={column: witnesses[column] for column in columns if column in witnesses} if exact else {},
    )
