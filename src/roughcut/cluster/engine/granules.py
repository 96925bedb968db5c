"""`Granules` of a table on Dask's workers."""

from functools import cached_property

from roughcut import progress
from roughcut.cluster.engine.blocks import ClusterBlocks
from roughcut.engine.granules import Granules
from roughcut.engine.labels import Labelling
from roughcut.engine.protocol import BlocksLike
from roughcut.engine.records import varying_fields


class ClusterGranules(Granules):
    table: ClusterBlocks

    @cached_property
    def mixed(self) -> BlocksLike:
        """The table's labels are its classes, so these are its undecided granules."""
        progress.report("Finding equal rows")
        varying = varying_fields(self.table.layout)
        # The search for the core starts with the same half, so one shuffle serves both.
        return self.table.refine_and_remember(varying[len(varying) // 2 :]).refine(varying)

    def _folded(self, labelling: Labelling) -> BlocksLike:
        return self.table if self.consistent else self.table.relabelled(self.fields, labelling)
