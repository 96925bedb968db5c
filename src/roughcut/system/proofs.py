"""What the engine has found sufficient, which a system hands on to those that grow from it.

A block that gets no new row keeps its labels. So where some scales were sufficient, only the blocks that
new rows fall in can be undecided, under those scales and under any finer.
"""

from dataclasses import dataclass

import numpy as np

from roughcut.engine.blocks import Blocks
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


class Proofs:
    def __init__(self, known: tuple[Proof, ...] = ()) -> None:
        self._known = known
        self._found: dict[Proof, Blocks] = {}

    def for_goal(self, goal: Goal) -> list[Proof]:
        return [proof for proof in self._known if proof.is_for(goal)]

    def root_for(self, goal: Goal, scales: dict[int, int]) -> Blocks:
        """In place of `goal.root`, for a split by these scales or finer ones."""
        for proof in reversed(self.for_goal(goal)):
            if all(scales.get(column, 0) >= scale for column, scale in proof.scales.items()):
                return self._suspects(proof, goal)
        return goal.root

    def _suspects(self, proof: Proof, goal: Goal) -> Blocks:
        """One block with every record that the proof leaves in doubt."""
        table = goal.granules.table
        if proof.rows == table.size:
            return table.emptied()
        if proof not in self._found:
            self._found[proof] = goal.granules.labelled_near(
                table.records[proof.rows :], proof.finest, goal.labelling
            )
        return self._found[proof]

    def note(self, goal: Goal, scales: dict[int, int], heights: np.ndarray) -> None:
        """These scales are sufficient."""
        if goal.is_original:
            finest = [column for column, scale in scales.items() if scale == heights[column]]
            others = [own for own in self._known if (own.labelling, own.scales) != (goal.labelling, scales)]
            self._known = (*others, Proof(goal.labelling, scales, finest, goal.granules.table.size))[
                -_REMEMBERED:
            ]

    def handed_on(self) -> "Proofs":
        return Proofs(self._known)
