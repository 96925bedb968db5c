"""`Tally` on Dask's workers: each shard has its own, and their answers add up."""

from collections.abc import Callable
from copy import copy
from typing import Any

import numpy as np
from dask.sizeof import sizeof

from roughcut.engine.blocks import Blocks
from roughcut.engine.predictive import Tally
from roughcut.engine.spread import cluster
from roughcut.engine.spread.blocks import SpreadBlocks
from roughcut.engine.spread.shards import futures


@sizeof.register(Tally)
def _size_of_tally(tally: Tally) -> int:
    return sum(part.nbytes for part in vars(tally).values() if isinstance(part, np.ndarray))


def _changed(tally: Tally, change: Callable[..., None], *arguments: Any) -> Tally:
    """A copy, since Dask may run a task again."""
    tally = copy(tally)
    change(tally, *arguments)
    return tally


def _added_up(question: Callable[..., Any]) -> Any:
    def ask(self: "SpreadTally", *arguments: Any) -> Any:
        return cluster.combined(sum, cluster.each(question, self._placed, *arguments))

    return ask


class SpreadTally(Tally):
    def __init__(self, table: Blocks, class_groups: np.ndarray) -> None:
        assert isinstance(table, SpreadBlocks)
        self._unplaced = self._placed = cluster.start(
            cluster.each(Tally, futures(table.shared), class_groups)
        )

    def set_atoms(self, *arguments: Any) -> None:
        tasks = cluster.each(_changed, self._unplaced, Tally.set_atoms, *arguments)
        self._unplaced = self._placed = cluster.start(tasks)

    def place(self, *arguments: Any) -> None:
        # Left as tasks: placing is cheap beside spilling what it makes.
        self._placed = cluster.each(_changed, self._unplaced, Tally.place, *arguments)

    squared_weight = _added_up(Tally.squared_weight)
    code_counts = _added_up(Tally.code_counts)
    leaf_counts = _added_up(Tally.leaf_counts)
    cell_counts = _added_up(Tally.cell_counts)
    losses = _added_up(Tally.losses)
