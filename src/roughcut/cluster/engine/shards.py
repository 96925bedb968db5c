"""A *shard* is the blocks that one task left on a worker. Here are its handle and the sizes that suit it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from distributed import Future

from roughcut.cluster import tasks as cluster
from roughcut.engine.blocks import Blocks

SHARD_BYTES = 1 << 24
FEW_BYTES = 1 << 23  # So few records are finished in the client's memory.
_FEWEST_ROWS = 1 << 15
_SHARDS_IN_MEMORY = 64  # A shuffle's overhead grows with the square of the number of shards.


@dataclass(frozen=True)
class Shard:
    future: Future  # Of compact `Blocks`.
    size: int
    in_class_order: bool


def rows_a_shard(rows: int, width: int) -> int:
    """Few enough for a worker's memory, and for several shards a thread."""
    most_bytes = max(SHARD_BYTES, cluster.worker_memory() // _SHARDS_IN_MEMORY)
    return max(1, min(most_bytes // (8 * width), max(rows // (4 * cluster.thread_total()), _FEWEST_ROWS)))


def _size_and_order(blocks: Blocks) -> tuple[int, bool]:
    return blocks.size, blocks.in_class_order


def settled(tasks: Sequence[Any]) -> list[Shard]:
    """Run tasks that give compact blocks. Those that are not empty stay on the workers."""
    started = cluster.start([*tasks, *cluster.each(_size_and_order, tasks)])
    facts = cluster.gather(started[len(tasks) :])
    return [Shard(future, size, order) for future, (size, order) in zip(started, facts, strict=False) if size]


def futures(shards: Sequence[Shard]) -> list[Future]:
    return [shard.future for shard in shards]


def size_of(shards: Sequence[Shard]) -> int:
    return sum(shard.size for shard in shards)


def batches(shards: Sequence[Shard], most_rows: int) -> list[list[Shard]]:
    """Neighbouring shards that are together no larger than one should be."""
    made: list[list[Shard]] = []
    rows = most_rows
    for shard in shards:
        if rows + shard.size > most_rows:
            made.append([])
            rows = 0
        made[-1].append(shard)
        rows += shard.size
    return made
