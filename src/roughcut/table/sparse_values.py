"""`RawValues` of a sparse table. The values' ranks are a second set of sparse cells."""

from collections.abc import Callable, Sequence

import numpy as np

from roughcut.engine.blocks import Blocks
from roughcut.engine.granules import MemoryGranules
from roughcut.engine.sparse.blocks import SparseBlocks
from roughcut.engine.sparse.cells import SparseCells
from roughcut.frames.column import Column
from roughcut.table.values import MemoryValues


class SparseValues(MemoryValues):
    """`ranks` has a column for each of `hidden`, whose values floats hold exactly."""

    def __init__(
        self,
        binned: MemoryGranules,
        values_of: Callable[[int], Column],
        hidden: Sequence[int],
        ranks: SparseCells,
    ) -> None:
        super().__init__(binned, values_of, dict.fromkeys(hidden, np.dtype(np.float64)))
        self._ranks, self._places = ranks, dict(zip(hidden, range(len(hidden)), strict=True))

    def _by_values(self, blocks: Blocks, columns: Sequence[int], keep: int) -> Blocks:
        places = [self._places[column] for column in columns if column in self._places] if blocks.size else []
        if not places:
            return blocks
        assert isinstance(blocks, SparseBlocks)
        return blocks.refine_by(self._ranks, places, keep)
