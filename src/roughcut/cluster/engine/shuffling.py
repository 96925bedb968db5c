"""Rows of 64-bit words, moved between workers in *parcels*, one from each sender to each receiver.

While parcels are few, each is a task. Beyond that they go by Dask's shuffle of data frames, which needs no
task for each but copies them several times. There a parcel is one binary value: as cells of a frame, Dask
would hash, sort and copy them word by word.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from operator import getitem
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa

from roughcut.cluster import tasks as cluster
from roughcut.engine.splitting import scatter

# From an item, an address for each of some rows, and those rows. The address one past the last drops a row.
Sender = Callable[[Any], tuple[np.ndarray, np.ndarray]]

MOST_TASKS = 1 << 10


def shuffled(
    items: Sequence[Any], send: Sender, receive: Callable[[np.ndarray], Any], width: int, count: int
) -> list[Any]:
    """For each of `count` addresses, a task that gives what `receive` makes of the rows sent there."""
    if count > 1 and len(items) * count > MOST_TASKS:
        return _in_frames(items, send, receive, width, count)

    def pack(item: Any) -> list[np.ndarray]:
        packed, edges = by_address(*send(item), count)
        return [packed[start:stop] for start, stop in pairwise(edges.tolist())]

    def unpack(*parcels: np.ndarray) -> Any:
        return receive(np.concatenate(parcels))

    packed = cluster.each(pack, items)
    return [cluster.task(unpack, cluster.each(getitem, packed, address)) for address in range(count)]


def _in_frames(
    items: Sequence[Any], send: Sender, receive: Callable[[np.ndarray], Any], width: int, count: int
) -> list[Any]:
    def pack(item: Any) -> pd.DataFrame:
        return _parcels(*send(item), count)

    def unpack(*frames: pd.DataFrame) -> Any:
        return receive(_rows(frames, width))

    packed = cluster.each(pack, items)
    meta = _parcels(np.empty(0, np.int32), np.empty((0, width), np.int64), 0)
    frame = dd.from_delayed(packed, meta, verify_meta=False)
    moved = frame.set_index("address", divisions=list(range(count + 1)), shuffle_method="p2p")
    return cluster.each(unpack, moved.to_delayed())


def by_address(addresses: np.ndarray, rows: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows in order of address, and where each address's rows start and the last one's end."""
    edges = np.append(0, np.bincount(addresses, minlength=count).cumsum())
    packed = np.empty_like(rows, order="C")
    scatter(rows, addresses.astype(np.int32, copy=False), edges.copy(), packed)
    if edges[count] < len(packed) // 2:  # Dask would not count the dropped rows' memory.
        packed = packed[: edges[count]].copy()
    return packed, edges[: count + 1]


def _parcels(addresses: np.ndarray, rows: np.ndarray, count: int) -> pd.DataFrame:
    packed, edges = by_address(addresses, rows, count)
    buffers = [None, pa.py_buffer(edges * 8 * rows.shape[1]), pa.py_buffer(packed.reshape(-1))]
    parcels = pd.arrays.ArrowExtensionArray(pa.Array.from_buffers(pa.large_binary(), count, buffers))
    return pd.DataFrame({"address": np.arange(count), "parcel": parcels}, copy=False)


def _rows(frames: Sequence[pd.DataFrame], width: int) -> np.ndarray:
    pa.default_memory_pool().release_unused()  # Dask counts it against the worker, and cannot spill it.
    parts = [np.empty(0, np.uint8)]
    for frame in filter(len, frames):
        for chunk in pa.table({"parcel": frame["parcel"]})["parcel"].chunks:
            _, edges, data = chunk.buffers()
            start, stop = np.frombuffer(edges, np.int64)[[chunk.offset, chunk.offset + len(chunk)]]
            parts.append(np.frombuffer(data, np.uint8)[start:stop])
    return np.concatenate(parts).view(np.int64).reshape(-1, width)
