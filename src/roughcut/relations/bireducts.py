"""An ensemble of bireducts (Ślęzak and Janusz 2011), on the partition engine.

A *bireduct* is some columns with some rows that they decide, such that no column can go and no row can be
added. Each is made in three steps: a forward search among random candidates, which stops a little short;
the choice of one class in each block that is still mixed; and the pruning of the columns on the rows left.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from roughcut import progress
from roughcut.engine.blocks import Blocks
from roughcut.engine.criterion import TIE, undecided_in
from roughcut.engine.methods import ADAS
from roughcut.engine.records import NOTHING, classes_of, weights_of
from roughcut.engine.requirements import Separation
from roughcut.engine.scoring import GINI
from roughcut.parallel import run, spans, thread_count
from roughcut.reduction.forward import add_columns
from roughcut.reduction.prior import find_core
from roughcut.reduction.prune import prune
from roughcut.table.encoded_table import EncodedTable

_MEMBERS_A_REPORT = 4  # For each thread, between two reports of progress.

Member = tuple[list[int], np.ndarray]  # Its columns in table order, and the rows that it leaves out.


@dataclass
class _Descent:
    """One member's forward search. It is met once the blocks' Gini loss is at most `goal`."""

    root: Blocks
    goal: float
    random: np.random.Generator
    candidates: int
    root_losses: np.ndarray  # Of each column alone, with which most members start.
    blocks: Blocks  # The latest, and their loss.
    loss: float

    def met(self, blocks: Blocks) -> bool:
        return self.loss <= self.goal

    def with_best(self, blocks: Blocks, columns: np.ndarray) -> tuple[int, Blocks]:
        """The best of some random columns. They stay shuffled, so that equal columns win equally often."""
        drawn = self.random.permutation(columns)[: self.candidates]
        losses = (self.root_losses[drawn] if blocks is self.root else blocks.losses(drawn, GINI)).tolist()
        least = min(losses) * (1 + TIE)
        best, self.loss = next(pair for pair in zip(drawn.tolist(), losses, strict=True) if pair[1] <= least)
        self.blocks = blocks.refine([best])
        return best, self.blocks


def _loss(blocks: Blocks) -> float:
    return float(blocks.losses([NOTHING], GINI)[0]) if blocks.size else 0.0


def ensemble(
    table: EncodedTable, keep: Sequence[int], count: int, seed: int, tolerance: float, candidates: int
) -> list[Member]:
    """Each member has a seed of its own, so the first of a larger ensemble are those of a smaller one."""
    # Random numbers are dealt to blocks in turn, so the records' order must not be that of the rows.
    whole, columns = table.in_memory("bireducts").table.in_content_order().by_class(), table.varying_columns()
    root, places = whole if whole.conflict() else whole.emptied(), whole.rows().argsort()
    least, most = _loss(root.refine(columns)), _loss(root)
    goal = least + tolerance * (most - least) + TIE * most
    first = root.refine(keep) if keep else root
    first_loss, classes = _loss(first), table.target.codes
    root_losses = root.losses(range(len(table.catalog.names)), GINI) if root.size else np.empty(0)
    # A core column needs no test in a member that keeps both its witnesses.
    core = find_core(table, table.criterion(ADAS))
    core = {column: pair for column, pair in core.items() if classes[pair[0]] != classes[pair[1]]}

    def member(member_seed: np.random.SeedSequence) -> Member:
        random = np.random.default_rng(member_seed)
        descent = _Descent(root, goal, random, candidates, root_losses, first, first_loss)
        with progress.listening(None):
            order = add_columns(descent, descent.with_best, first, columns, keep)
        left_out, kept = _outvoted(random, descent.blocks.compact()), np.ones(whole.size, bool)
        kept[places[left_out]] = False
        rest = Blocks.whole(whole.records.compress(kept, axis=0), whole.layout) if len(left_out) else whole
        proven = {column: (a, b) for column, (a, b) in core.items() if kept[places[a]] and kept[places[b]]}
        needed = prune(Separation(undecided_in(rest.representatives(order)), False), order, keep, proven)
        return sorted({*needed, *keep}), np.sort(left_out)

    seeds = np.random.SeedSequence(seed).spawn(count)
    members: list[Member] = []
    for start, stop in spans(count, -(-count // (_MEMBERS_A_REPORT * thread_count()))):
        progress.report("Finding bireducts", start / count)
        members += run(member, [(member_seed,) for member_seed in seeds[start:stop]])
    return members


def _outvoted(random: np.random.Generator, mixed: Blocks) -> np.ndarray:
    """Each block takes the class of a random one of its rows. These are the rows of any other class."""
    if not mixed.size:
        return np.empty(0, np.int64)
    ends, classes = weights_of(mixed.records).cumsum(), classes_of(mixed.records)
    edges = np.append(0, ends[mixed.sizes().cumsum() - 1])
    drawn = np.searchsorted(ends, random.integers(edges[:-1], edges[1:]), "right")
    return mixed.rows()[classes != np.repeat(classes[drawn], mixed.sizes())]
