"""The few things that are asked of Dask, which does all scheduling, shuffling, spilling and retrying.

Every piece of data on a worker is the result of a task, never scattered, so Dask can make it again.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
from dask import delayed
from dask.sizeof import sizeof
from distributed import Client, Future, default_client

from roughcut.engine.blocks import Blocks
from roughcut.engine.splitting import scatter
from roughcut.errors import RoughcutError

_FAN_IN = 8
_PARCELS = 16  # For each shard. Dask deals them out by a hash, so more of them come out more even.


@sizeof.register(Blocks)
def _size_of_blocks(blocks: Blocks) -> int:
    return blocks.records.nbytes + blocks.bounds.nbytes


def client() -> Client:
    try:
        return default_client()
    except ValueError:
        raise RoughcutError(
            "A Dask frame needs a running client: start one with distributed.Client()."
        ) from None


def thread_total() -> int:
    return max(1, sum(client().nthreads().values()))


def worker_memory() -> int:
    """The least limit of a worker, or 0 if one has none."""
    return min((own["memory_limit"] or 0 for own in client().scheduler_info()["workers"].values()), default=0)


class _Call:
    """A function with arguments that Dask must not search for tasks, or copy into each."""

    def __init__(self, function: Callable[..., Any], arguments: Sequence[Any]) -> None:
        self.function, self.arguments = function, arguments
        self.__name__ = function.__name__.strip("_")  # Dask names the tasks after it.

    def __call__(self, *items: Any) -> Any:
        return self.function(*items, *self.arguments)


def task(function: Callable[..., Any], items: Sequence[Any], *arguments: Any) -> Any:
    """`function(*items, *arguments)`, not yet started. The items are futures or other tasks."""
    return delayed(_Call(function, arguments), pure=False, traverse=False)(*items)


def each(function: Callable[..., Any], items: Iterable[Any], *arguments: Any) -> list[Any]:
    """A task for each item."""
    call = delayed(_Call(function, arguments), pure=False, traverse=False)
    return [call(item) for item in items]


def start(tasks: Sequence[Any]) -> list[Future]:
    return client().compute(list(tasks), optimize_graph=False) if tasks else []


def results(tasks: Sequence[Any]) -> list[Any]:
    return client().gather(start(tasks))


def combined(function: Callable[..., Any], tasks: Sequence[Any], *arguments: Any) -> Any:
    """`function` of a list of the tasks' results, applied in a tree on the workers."""

    def combine(*items: Any) -> Any:
        return function(list(items), *arguments)

    while True:
        tasks = [task(combine, tasks[first : first + _FAN_IN]) for first in range(0, len(tasks), _FAN_IN)]
        if len(tasks) == 1:
            return results(tasks)[0]


def shuffled(pieces: Sequence[Any], width: int, count: int) -> list[Any]:
    """From tasks that give (keys, rows of `width` words) to `count` tasks that give rows; equal keys meet."""
    if count <= 1:
        return [task(_rows_of, pieces)]
    meta = _as_frame((np.empty(0, np.int64), np.empty((0, width), np.int64)), 1)
    frame = dd.from_delayed(each(_as_frame, pieces, _PARCELS * count), meta, verify_meta=False)
    moved = frame.shuffle(on="address", npartitions=count, ignore_index=True, shuffle_method="p2p")
    return each(_as_rows, moved.to_delayed(), width)


def _rows_of(*pieces: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    return np.concatenate([rows for _, rows in pieces])


def _as_frame(piece: tuple[np.ndarray, np.ndarray], addresses: int) -> pd.DataFrame:
    """Rows travel in parcels, each one binary value: Dask would hash, sort and copy them word by word."""
    keys, rows = piece
    buckets = (keys % addresses).astype(np.int32)
    edges = np.append(0, np.bincount(buckets, minlength=addresses).cumsum())
    packed = np.empty_like(rows, order="C")
    scatter(rows, buckets, edges[:-1].copy(), packed)
    buffers = [None, pa.py_buffer(edges * 8 * rows.shape[1]), pa.py_buffer(packed.reshape(-1))]
    parcels = pd.arrays.ArrowExtensionArray(pa.Array.from_buffers(pa.large_binary(), addresses, buffers))
    return pd.DataFrame({"address": np.arange(addresses), "parcel": parcels}, copy=False)


def _as_rows(frame: pd.DataFrame, width: int) -> np.ndarray:
    pa.default_memory_pool().release_unused()  # Dask counts it against the worker, and cannot spill it.
    parts = [np.empty(0, np.uint8)]
    for chunk in pa.table({"parcel": frame["parcel"]})["parcel"].chunks if len(frame) else ():
        _, edges, data = chunk.buffers()
        start, stop = np.frombuffer(edges, np.int64)[[chunk.offset, chunk.offset + len(chunk)]]
        parts.append(np.frombuffer(data, np.uint8)[start:stop])
    return np.concatenate(parts).view(np.int64).reshape(-1, width)
