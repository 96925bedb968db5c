"""`Granules` of a table on Dask's workers."""

from functools import cached_property

import numpy as np

from roughcut import progress
from roughcut.cluster.engine.blocks import ClusterBlocks
from roughcut.engine.granules import Granules, Totals
from roughcut.engine.labels import Labelling
from roughcut.engine.protocol import BlocksLike
from roughcut.engine.records import varying_fields


class ClusterGranules(Granules):
    table: ClusterBlocks

    def __init__(
        self,
        table: ClusterBlocks,
        class_count: int,
        fields: np.ndarray | None = None,
        totals: Totals | None = None,
    ) -> None:
        """`fields` are those that tell granules apart: by default all that vary."""
        super().__init__(table, class_count, totals)
        self.fields = varying_fields(table.layout) if fields is None else fields

    @cached_property
    def mixed(self) -> BlocksLike:
        """The table's labels are its classes, so these are its undecided granules."""
        progress.report("Finding equal rows")
        # The search for the core starts with the same half, so one shuffle serves both.
        return self.table.refine_and_remember(self.fields[len(self.fields) // 2 :]).refine(self.fields)

    def _folded(self, labelling: Labelling) -> BlocksLike:
        return self.table if self.consistent else self.table.relabelled(self.fields, labelling)
