"""`reduce` that places its own cuts and groups: the core, a search for splits, and their proof."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from roughcut import progress
from roughcut.engine.criterion import undecided_in
from roughcut.engine.methods import Method
from roughcut.engine.protocol import BlocksLike, Pair
from roughcut.engine.requirements import Requirement, Separation, Tolerance, keeping_value, tolerating
from roughcut.errors import RoughcutError
from roughcut.model.found import Found
from roughcut.model.training import Training
from roughcut.reduction import search
from roughcut.reduction.forward import forward
from roughcut.reduction.prior import Prior
from roughcut.scales.ladders import CutLadder, Ladder
from roughcut.splits import routes
from roughcut.splits.columns import Nested
from roughcut.splits.problem import Wishes
from roughcut.splits.proving import Proof, Pruning, still_proven
from roughcut.splits.raw_table import RawTable, Splittings, has_splits
from roughcut.splits.starting import Start, carried_over, with_old_cuts
from roughcut.table.encoded_table import EncodedTable


def reduce(
    prior: Prior, wishes: Wishes, beta: Fraction, tolerance: float = 0.0, start: Start | None = None
) -> Training:
    """`prior` has the table on its ladders, and their criterion."""
    table, method = prior.table, prior.criterion.method
    if wishes.max_columns and len(wishes.keep) > wishes.max_columns:
        raise RoughcutError(
            f"keep names {len(wishes.keep)} columns, but max_columns is {wishes.max_columns}."
        )
    # Raw measurements make every row a granule, so a search that allows for noise takes the ladders' bins.
    binned = bool(tolerance) or beta < 1
    if binned and start and (table := with_old_cuts(table, start)) is not prior.table:
        prior = Prior(table, table.criterion(method, beta))
    values = None if binned or not table.hiding_values() else table.raw_values(table.hiding_values())
    labelled = replace(table, granules=values.granules) if values else table
    criterion = labelled.searchable_criterion(method, beta)
    progress.report("Finding the core")
    core = sorted(values.core(criterion) if values else prior.core())

    raw, enough = RawTable(table, criterion, values), tolerating(criterion, tolerance)
    allowing = enough if isinstance(enough, Tolerance) else None
    splittings: Splittings = {}
    items = None  # With a field for each column's bins.
    if not criterion.root.decided:
        progress.report("Placing the cuts")
        if old := None if start is None else carried_over(raw, start, wishes):
            splittings = _with_kept(raw, old, wishes)
            items = raw.split(criterion.items, splittings)
        if not (items and enough.met(items.refine(range(len(splittings))))):
            on_ladders = _OnLadders(prior, raw, wishes, tolerance, core)
            splittings, items = routes.find(raw, wishes, allowing, old, on_ladders), None
    progress.report("Dropping spare cuts")
    claims = {column: earlier.witnesses for column, earlier in (start or {}).items()}
    proof, undecided = _proved(raw, _with_kept(raw, splittings, wishes), wishes, allowing, claims, items)
    return _training(raw, proof, undecided, wishes, core, beta, capped=not enough.met(undecided))


def needed_ladders(
    table: EncodedTable, method: Method, beta: Fraction, keep: Sequence[int] = ()
) -> dict[int, Ladder]:
    """The cuts that `reduce` needs, as a ladder of one scale for each column that it cuts."""
    training = reduce(
        Prior(table, table.criterion(method, beta)), Wishes(keep=keep, bins=table.options.bins), beta
    )
    cut = {column for column in training.found.scales if table.catalog.scaled(column).ordered}
    return {column: training.found.ladder(training.table, column) for column in cut - table.with_hierarchy()}


@dataclass(frozen=True)
class _OnLadders:
    """The column search on the table's ladders, for when it is asked for."""

    prior: Prior
    raw: RawTable
    wishes: Wishes
    tolerance: float
    core: list[int]

    def __call__(self, start: Sequence[int]) -> Splittings:
        table, criterion = self.prior.table, self.prior.criterion
        keep = list(dict.fromkeys([*self.wishes.keep, *start]))
        if self.tolerance:
            scales = search.reduce(self.prior, tolerance=self.tolerance, keep=keep).scales
        else:
            varying = table.varying_columns()
            first = set(self.core).intersection(varying.tolist())
            blocks = criterion.root.refine(keep) if keep else criterion.root
            scales = table.finest(forward(criterion, criterion.method.loss, blocks, varying, keep, first))
        chosen = list(scales.items())[: self.wishes.max_columns]
        return {column: self.raw.on_ladder(column, scale) for column, scale in chosen}


def _with_kept(raw: RawTable, splittings: Splittings, wishes: Wishes) -> Splittings:
    """The columns that must be kept come first, each with at least one split unless it is constant."""
    splittings = {column: splitting for column, splitting in splittings.items() if has_splits(splitting)}
    kept: Splittings = {}
    for column in wishes.keep:
        if column in splittings:
            kept[column] = splittings[column]
        elif raw.sizes[column] > 1:
            coarsest = raw.on_ladder(column, 1)
            kept[column] = coarsest if isinstance(coarsest, CutLadder) else raw.kind(column).least(coarsest)
    return kept | splittings


def _proved(
    raw: RawTable,
    splittings: Splittings,
    wishes: Wishes,
    tolerance: Tolerance | None,
    claims: Mapping[int, list[Pair]],
    items: BlocksLike | None = None,
) -> tuple[Proof, BlocksLike]:
    """The splits with none to spare, and the blocks that they leave undecided.

    `items` are the criterion's with a field for each column's bins, if they are at hand.
    """
    criterion, fields = raw.criterion, range(len(splittings))
    items = items or raw.split(criterion.items, splittings)
    proven, items = still_proven(items, splittings, claims), items.folded(fields)
    may_fall_short = tolerance or wishes.max_columns or wishes.bins
    undecided = undecided_in(items).refine(fields) if may_fall_short else items.emptied()
    if undecided.decided and not tolerance:
        root = undecided_in(items)
        return Pruning(raw, splittings, Separation(root, True), wishes.keep).run(root, proven), undecided

    if tolerance and tolerance.met(undecided):
        proof = Pruning(raw, splittings, tolerance, wishes.keep).run(undecided_in(items))
    else:  # A cap stood in the way. What has been reached is kept.
        reached: Requirement = keeping_value(criterion, fields, items)
        proof = Pruning(raw, splittings, reached, wishes.keep).run(reached.root)
    splittings = proof.splittings
    undecided = undecided_in(raw.split(criterion.items, splittings)).refine(range(len(splittings)))
    if undecided.decided:  # Nothing was lost after all, so there are witnesses.
        return _proved(raw, splittings, Wishes(keep=wishes.keep), None, {})
    return proof, undecided


def _training(
    raw: RawTable,
    proof: Proof,
    undecided: BlocksLike,
    wishes: Wishes,
    core: list[int],
    beta: Fraction,
    capped: bool,
) -> Training:
    """On a table whose fields show the cuts, so that rules and reports need know nothing of the search."""
    scales = dict.fromkeys([*wishes.keep, *proof.splittings], 1)
    recut, regrouped = {}, {}
    for column, splitting in proof.splittings.items():
        if isinstance(splitting, np.ndarray) and isinstance(kind := raw.kind(column), Nested):
            scales[column] = kind.scale(splitting)
        elif isinstance(splitting, CutLadder) and column in raw.types:
            recut[column] = raw.ladder(column, splitting)
        else:
            regrouped[column] = raw.regrouped(column, splitting)
    table = raw.table.with_ladders(raw.values, recut) if raw.values else raw.table
    needs = {column: pair for column, pair in proof.needs.items() if pair and undecided.decided}
    found = Found(
        scales=scales,
        score=raw.criterion.score(undecided),
        exact=undecided.decided,
        capped=capped,
        minimal=len(proof.needs) == len(scales),
        order=list(scales),
        core=core,
        needs=needs,
        witnesses={column: needs[column] for column in scales if column in needs},
        regrouped=regrouped,
        cut_witnesses=proof.witnesses if undecided.decided else {},
    )
    return Training(table, table.criterion(raw.criterion.method, beta), found)
