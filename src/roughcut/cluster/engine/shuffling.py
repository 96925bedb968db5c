"""Rows of 64-bit words, moved between workers by Dask's shuffle of data frames.

Rows travel in *parcels*, one binary value from each sender to each receiver: as cells of a frame, Dask would
hash, sort and copy them word by word.
"""

from collections.abc import Callable, Sequence
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa

from roughcut.cluster import tasks as cluster
from roughcut.engine.splitting import scatter

# From an item, an address for each of some rows, and those rows. The address one past the last drops a row.
Sender = Callable[[Any], tuple[np.ndarray, np.ndarray]]


def shuffled(
    items: Sequence[Any], send: Sender, receive: Callable[[np.ndarray], Any], width: int, count: int
) -> list[Any]:
    """For each of `count` addresses, a task that gives what `receive` makes of the rows sent there."""

    def pack(item: Any) -> pd.DataFrame:
        return _parcels(*send(item), count)

    def unpack(*frames: pd.DataFrame) -> Any:
        return receive(_rows(frames, width))

    packed = cluster.each(pack, items)
    if count == 1:
        return [cluster.task(unpack, packed)]
    meta = _parcels(np.empty(0, np.int32), np.empty((0, width), np.int64), 0)
    frame = dd.from_delayed(packed, meta, verify_meta=False)
    moved = frame.set_index("address", divisions=list(range(count + 1)), shuffle_method="p2p")
    return cluster.each(unpack, moved.to_delayed())


def _parcels(addresses: np.ndarray, rows: np.ndarray, count: int) -> pd.DataFrame:
    edges = np.append(0, np.bincount(addresses, minlength=count).cumsum())
    packed = np.empty_like(rows, order="C")
    scatter(rows, addresses.astype(np.int32, copy=False), edges.copy(), packed)
    if edges[count] < len(packed) // 2:  # Dask would not count the dropped rows' memory.
        packed = packed[: edges[count]].copy()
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
