"""`Granules` of a table on Dask's workers."""

from functools import cached_property

import numpy as np

from roughcut.cluster.engine.blocks import ClusterBlocks
from roughcut.engine.blocks import Blocks, Fields
from roughcut.engine.granules import Granules
from roughcut.engine.labels import LEFT_OUT, Labelling


class ClusterGranules(Granules):
    @cached_property
    def mixed(self) -> Blocks:
        """The table's labels are its classes, so these are its undecided granules."""
        # The search for the core starts with the same half, so one shuffle serves both.
        assert isinstance(self.table, ClusterBlocks)
        varying = self.table.varying_fields()
        return self.table.refine_and_remember(varying[len(varying) // 2 :]).refine(varying)

    def _folded(self, labelling: Labelling) -> Blocks:
        return self.table if self.consistent else self.table.relabelled(self._fields, labelling)

    def look_up(
        self, rows: np.ndarray, fields: Fields, labelling: Labelling
    ) -> tuple[np.ndarray, np.ndarray]:
        """Rows are not at hand, so none serves as evidence and the search tests everything again."""
        return np.full(rows.shape, LEFT_OUT), np.zeros((*rows.shape, len(fields)), np.int64)
