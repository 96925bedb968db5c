"""`reduce` under a relation: the core, the forward search, then pruning or a prefix."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from roughcut import progress
from roughcut.engine.halving import core_of, witness
from roughcut.engine.protocol import Pair
from roughcut.errors import RoughcutError
from roughcut.model.found import Found
from roughcut.reduction.forward import add_columns
from roughcut.reduction.prune import needs_of, prune
from roughcut.relations.pairs import SAME, Pairs, Shortfall

_NO_COLUMN = "Every column is constant or was set aside. To use one that was set aside, name it in keep."


@dataclass(frozen=True)
class Enough:
    """Met by fields whose mean value is within `slack` of that of all fields."""

    root: Shortfall
    slack: float = 0

    def met(self, blocks: Shortfall) -> bool:
        return blocks.loss <= self.slack + SAME if self.slack else blocks.decided


def reduce(
    pairs: Pairs,
    *,
    tolerance: float,
    keep: Sequence[int],
    pruning: bool,
    best_prefix: Callable[[list[int]], int] | None,
) -> Found:
    """The fields of `pairs` are all the table's columns, in order and at their finest."""
    progress.report("Comparing the rows in all columns")
    root = Shortfall(pairs, [], pairs.rows, pairs.values([]))
    if root.decided and pairs.classes[0] != pairs.classes[-1]:
        remedy = pairs.relation.remedy if pairs.varying().size else _NO_COLUMN
        raise RoughcutError(
            f"With the method {pairs.relation.name!r}, all columns together do no better than none, so there "
            f"is nothing to keep. {remedy}"
        )
    enough, candidates = Enough(root, tolerance * root.loss), pairs.varying()
    progress.report("Finding the core")
    core = core_of(Enough(root), root, candidates)
    losses: dict[frozenset[int], float] = {}  # Of each step, which often is one of the answer's too.

    def with_best(shortfall: Shortfall, offered: np.ndarray) -> tuple[int, Shortfall]:
        best, shortfall = shortfall.with_best(offered)
        losses[frozenset(shortfall.fields)] = shortfall.loss
        return best, shortfall

    order = add_columns(enough, with_best, root.refine(keep), candidates, keep)

    progress.report("Dropping spare columns")
    columns = order[: best_prefix(order)] if best_prefix else order
    proven = {} if tolerance else core
    if columns != order:  # What the prefix loses is given up, but no more.
        enough, proven = Enough(root, root.refine(columns).loss), {}
    elif pruning and not best_prefix:
        proven = prune(enough, order, keep, proven)
        columns = [column for column in order if column in proven or column in keep]
    needs = needs_of(enough, columns, proven)

    scales, fields, witnesses = _coarsened(pairs, enough, columns)
    progress.report("Scoring each step")
    steps, shortfall, best = [], root, pairs.mean(pairs.full)
    for field in fields:
        shortfall = shortfall.refine([field])
        known = losses.get(frozenset(shortfall.fields))
        steps.append(best - (shortfall.loss if known is None else known))
    exact, witnesses = not enough.slack or shortfall.decided, needs | witnesses
    return Found(
        scales=scales,
        score=steps[-1] if steps else best - root.loss,
        steps=steps,
        exact=exact,
        minimal=len(needs) == len(columns),
        order=order,
        core=sorted(core),
        needs=needs if exact else {},
        witnesses={column: witnesses[column] for column in columns if column in witnesses} if exact else {},
    )


def _coarsened(
    pairs: Pairs, enough: Enough, columns: list[int]
) -> tuple[dict[int, int], list[int], dict[int, Pair]]:
    """Each column's scale and its field, and two rows for each column that cannot go one scale down.

    The columns go down a scale at a time, in turn, so that the first does not use up all the room.
    """
    scales, fields = pairs.table.finest(columns), dict(zip(columns, columns, strict=True))
    witnesses: dict[int, Pair] = {}
    while pairs.relation.on_scales and (
        movable := [column for column in columns if scales[column] > 1 and column not in witnesses]
    ):
        progress.report("Coarsening")
        for column in reversed(movable):
            trial = fields | {column: pairs.add_field(column, scales[column] - 1)}
            if enough.met(shortfall := enough.root.refine(np.array(list(trial.values())))):
                scales[column], fields = scales[column] - 1, trial
            else:
                witnesses[column] = witness(shortfall)
    return scales, list(fields.values()), witnesses
