"""What the engine has found sufficient, which a system hands on to those that grow from it.

A block that gets no new row keeps its labels. So where some scales were sufficient, only the blocks that
new rows fall in can be undecided, under those scales and under any finer.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from roughcut.engine.blocks import Blocks, Fields, Pair
from roughcut.engine.criterion import Criterion
from roughcut.engine.labels import Labelling

_REMEMBERED = 8


@dataclass(frozen=True, eq=False)
class SufficientScales:
    labelling: Labelling
    scales: dict[int, int]
    finest: list[int]  # Those of its columns that are at their finest.
    rows: int  # It holds for so many of the first rows.

    def is_for(self, criterion: Criterion) -> bool:
        return criterion.labelling == self.labelling and criterion.is_original


@dataclass(frozen=True)
class EarlierCore:
    columns: set[int]  # Any other was spare…
    rows: int  # …in so many of the first rows.


def rows_since(rows: int, criterion: Criterion, fields: Fields) -> Blocks:
    """One block with every record that agrees on the fields with a row after the first so many."""
    table = criterion.granules.table
    if rows == table.size:
        return table.emptied()
    return criterion.granules.labelled_near(table.records[rows:], fields, criterion.labelling)


class SufficiencyCache:
    def __init__(
        self, known: tuple[SufficientScales, ...] = (), cores: Mapping[Labelling, EarlierCore] = {}
    ) -> None:
        self._known, self._cores = known, dict(cores)
        self.exact_cores: dict[Labelling, dict[int, Pair]] = {}  # Of this very table, so never handed on.
        self._suspects: dict[SufficientScales, Blocks] = {}

    def root_for(self, criterion: Criterion, scales: dict[int, int]) -> Blocks:
        """In place of `goal.root`, for a split by these scales or finer ones."""
        for proof in reversed(self._known):
            if proof.is_for(criterion) and all(
                scales.get(column, 0) >= own for column, own in proof.scales.items()
            ):
                if proof not in self._suspects:
                    self._suspects[proof] = rows_since(proof.rows, criterion, proof.finest)
                return self._suspects[proof]
        return criterion.root

    def earlier_core(self, criterion: Criterion) -> EarlierCore | None:
        return self._cores.get(criterion.labelling)

    def note_core(self, criterion: Criterion, core: dict[int, Pair]) -> None:
        self.exact_cores[criterion.labelling] = core
        self._cores[criterion.labelling] = EarlierCore(set(core), criterion.granules.table.size)

    def note(self, criterion: Criterion, scales: dict[int, int], heights: np.ndarray) -> None:
        """These scales are sufficient."""
        if criterion.is_original:
            finest = [column for column, scale in scales.items() if scale == heights[column]]
            others = [
                own for own in self._known if (own.labelling, own.scales) != (criterion.labelling, scales)
            ]
            proof = SufficientScales(criterion.labelling, scales, finest, criterion.granules.table.size)
            self._known = (*others, proof)[-_REMEMBERED:]

    def handed_on(self) -> "SufficiencyCache":
        return SufficiencyCache(self._known, self._cores)
