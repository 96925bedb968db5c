"""`Tally` on Dask's workers: each shard has its own, and their answers add up."""

from collections.abc import Callable
from copy import copy
from typing import Any

import numpy as np
from dask.sizeof import sizeof

from roughcut.cluster import tasks as cluster
from roughcut.cluster.engine.blocks import ClusterBlocks
from roughcut.cluster.engine.shards import futures
from roughcut.engine.blocks import Blocks
from roughcut.selection.tally import Tally


@sizeof.register(Tally)
def _size_of_tally(tally: Tally) -> int:
    return sum(part.nbytes for part in vars(tally).values() if isinstance(part, np.ndarray))


def _answer(tally: Tally, placing: tuple[Any, ...], question: Callable[..., Any], *arguments: Any) -> Any:
    """Placing the rows anew for each question is cheap beside spilling what it makes."""
    if placing:
        tally = copy(tally)  # Other tasks share it.
        tally.place(*placing)
    return question(tally, *arguments)


def _added_up(question: Callable[..., Any]) -> Any:
    def ask(self: "ClusterTally", *arguments: Any) -> Any:
        return cluster.combined(sum, cluster.each(_answer, self._parts, self._placing, question, *arguments))

    return ask


class ClusterTally(Tally):
    def __init__(self, table: Blocks, *arguments: Any) -> None:
        assert isinstance(table, ClusterBlocks)
        self._parts = cluster.start(cluster.each(Tally, futures(table.shared), *arguments))
        self._placing: tuple[Any, ...] = ()

    def place(self, *arguments: Any) -> None:
        self._placing = arguments

    leaf_counts = _added_up(Tally.leaf_counts)
    cell_counts = _added_up(Tally.cell_counts)
    losses = _added_up(Tally.losses)
