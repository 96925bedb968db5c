"""`reduce` on fixed scales: core, forward search, prune or choose a prefix, coarsen."""

from collections.abc import Callable, Collection, Mapping, Sequence

from roughcut import progress
from roughcut.engine.protocol import Pair
from roughcut.engine.requirements import Requirement, among, keeping_value, tolerating
from roughcut.model.found import Found
from roughcut.reduction.coarsen import coarsen
from roughcut.reduction.forward import forward
from roughcut.reduction.prior import Prior
from roughcut.reduction.prune import needs_of, prune


def reduce(
    prior: Prior,
    *,
    tolerance: float = 0.0,
    keep: Sequence[int] = (),
    pruning: bool = True,
    best_prefix: Callable[[list[int]], int] | None = None,
) -> Found:
    """`prior` has the table and the criterion. If it has scales to start from, this is DADAS."""
    table, criterion = prior.table, prior.criterion
    progress.report("Finding the core")
    core = prior.core()
    enough = tolerating(criterion, tolerance)
    first = core if criterion.method.core_first and not tolerance else {}
    new_core = [column for column in first if column in prior.new_columns]
    order = list(dict.fromkeys([*keep, *(prior.scales or ()), *new_core]))
    blocks = prior.undecided(enough, order) if order else enough.root
    order = forward(enough, criterion.method.loss, blocks, table.varying_columns(), order, first)

    progress.report("Dropping spare columns")
    columns = order[: best_prefix(order)] if best_prefix else order
    if columns != order and not enough.met(criterion.root.refine(columns)):
        return settle(prior, keeping_value(criterion, columns), columns, order, core, proven={})
    if enough.loses_nothing and prior.scales is None:
        enough = among(criterion, columns)
    proven = ({} if tolerance else core) | prior.needs(enough, columns)
    if pruning and not best_prefix:
        proven = prune(enough, order, keep, proven)
        columns = [column for column in order if column in proven or column in keep]
    return settle(prior, enough, columns, order, core, proven)


def settle(
    prior: Prior,
    enough: Requirement,
    columns: list[int],
    order: list[int],
    core: Collection[int],
    proven: Mapping[int, Pair],
) -> Found:
    """Coarsen columns that meet `enough`, and say how they stand against the criterion.

    `proven` has the columns that are already known to be needed.
    """
    table, criterion = prior.table, prior.criterion
    needs = needs_of(enough, columns, proven)
    progress.report("Coarsening")
    scales, witnesses = coarsen(prior, enough, columns)
    undecided = None if enough.loses_nothing else criterion.root.refine_through(table.maps(scales.items()))
    exact = undecided is None or undecided.decided
    if exact:
        prior.note_sufficient(scales)
    # Dropping a column at scale 1 is the step that makes it coarser.
    witnesses = {column: pair for column, pair in needs.items() if scales[column] == 1} | witnesses
    return Found(
        scales=scales,
        score=criterion.score(undecided),
        exact=exact,
        minimal=len(needs) == len(columns),
        order=order,
        core=sorted(core),
        needs=needs if exact else {},
        witnesses={column: witnesses[column] for column in columns if column in witnesses} if exact else {},
    )
