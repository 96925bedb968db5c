"""`Granules` of a table on Dask's workers."""

import numpy as np

from roughcut.engine.blocks import Blocks, Fields
from roughcut.engine.granules import Granules
from roughcut.engine.labels import LEFT_OUT, Labelling
from roughcut.engine.records import LABEL
from roughcut.engine.spread.blocks import SpreadBlocks


class SpreadGranules(Granules):
    table: SpreadBlocks

    def __init__(self, table: Blocks) -> None:
        assert isinstance(table, SpreadBlocks)
        self.table = table
        self._items = {}
        self._fields = range(len(table.layout) + LABEL)
        # The table's labels are its classes, so the granules that are undecided are the mixed ones.
        vars(self)["mixed"] = table.refine(self._fields)

    def _folded(self, labelling: Labelling) -> Blocks:
        return self.table if self.mixed.decided else self.table.relabelled(self._fields, labelling)

    def look_up(
        self, rows: np.ndarray, fields: Fields, labelling: Labelling
    ) -> tuple[np.ndarray, np.ndarray]:
        """Rows are not at hand, so none serves as evidence and the search tests everything again."""
        return np.full(rows.shape, LEFT_OUT), np.zeros((*rows.shape, len(fields)), np.int64)
