"""What the engine has found sufficient, which a system hands on to those that grow from it.

A block that gets no new row keeps its labels. So where some scales were sufficient, only the blocks that
new rows fall in can be undecided, under those scales and under any finer.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from roughcut.engine.blocks import Blocks, Fields, Pair
from roughcut.engine.goal import Goal
from roughcut.engine.labels import Labelling

_REMEMBERED = 8


@dataclass(frozen=True, eq=False)
class Proof:
    labelling: Labelling
    scales: dict[int, int]
    finest: list[int]  # Those of its columns that are at their finest.
    rows: int  # It holds for so many of the first rows.

    def is_for(self, goal: Goal) -> bool:
        return goal.labelling == self.labelling and goal.is_original


@dataclass(frozen=True)
class EarlierCore:
    columns: set[int]  # Any other was spare…
    rows: int  # …in so many of the first rows.


def rows_since(rows: int, goal: Goal, fields: Fields) -> Blocks:
    """One block with every record that agrees on the fields with a row after the first so many."""
    table = goal.granules.table
    if rows == table.size:
        return table.emptied()
    return goal.granules.labelled_near(table.records[rows:], fields, goal.labelling)


class Proofs:
    def __init__(self, known: tuple[Proof, ...] = (), cores: Mapping[Labelling, EarlierCore] = {}) -> None:
        self._known, self._cores = known, dict(cores)
        self.exact_cores: dict[Labelling, dict[int, Pair]] = {}  # Of this very table, so never handed on.
        self._suspects: dict[Proof, Blocks] = {}

    def root_for(self, goal: Goal, scales: dict[int, int]) -> Blocks:
        """In place of `goal.root`, for a split by these scales or finer ones."""
        for proof in reversed(self._known):
            if proof.is_for(goal) and all(
                scales.get(column, 0) >= own for column, own in proof.scales.items()
            ):
                if proof not in self._suspects:
                    self._suspects[proof] = rows_since(proof.rows, goal, proof.finest)
                return self._suspects[proof]
        return goal.root

    def earlier_core(self, goal: Goal) -> EarlierCore | None:
        return self._cores.get(goal.labelling)

    def note_core(self, goal: Goal, core: dict[int, Pair]) -> None:
        self.exact_cores[goal.labelling] = core
        self._cores[goal.labelling] = EarlierCore(set(core), goal.granules.table.size)

    def note(self, goal: Goal, scales: dict[int, int], heights: np.ndarray) -> None:
        """These scales are sufficient."""
        if goal.is_original:
            finest = [column for column, scale in scales.items() if scale == heights[column]]
            others = [own for own in self._known if (own.labelling, own.scales) != (goal.labelling, scales)]
            proof = Proof(goal.labelling, scales, finest, goal.granules.table.size)
            self._known = (*others, proof)[-_REMEMBERED:]

    def handed_on(self) -> "Proofs":
        return Proofs(self._known, self._cores)
