"""Two workers, as `--scheduler local` starts them: python -m benchmarks.on_dask [CASE ...]

For `huge` and `floats`, each is limited to 1 GB. Up to 3 GB of Parquet go to a temporary folder, and the
workers spill several times that. All four take about half an hour, and 16 GB in memory.
"""

import multiprocessing
import os
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import polars as pl
from distributed import Client

import roughcut as rc
from benchmarks.measuring import header, resident, row, seconds, times
from roughcut.cluster.client import local_cluster
from roughcut.cluster.files.parts import FileParts

# Rows, columns and rows a file. At a byte a cell, the huge table is twice what the workers hold.
CASES = {
    "speed": (10_000_000, 50, 500_000),
    "few-floats": (4_000_000, 20, 125_000),
    "huge": (80_000_000, 50, 500_000),
    "floats": (20_000_000, 20, 125_000),
}
READERS = {"`dd.read_parquet`": dd.read_parquet, "the command": partial(FileParts, compact=True)}


def write(folder, case):
    from benchmarks import tables

    rows, columns, step = CASES[case]
    for part in range(rows // step):
        X, y = (
            tables.floats(step, columns, part) if "floats" in case else tables.synthetic(step, columns, part)
        )
        pl.DataFrame(X).with_columns(y=y.astype(np.uint8)).write_parquet(Path(folder, f"{part:04}.parquet"))


def in_memory(folder):
    rc.reduce(pl.read_parquet(Path(folder, "0000.parquet")), scales="ladder")
    started = time.perf_counter()
    result = rc.reduce(pl.read_parquet(folder), scales="ladder")
    return time.perf_counter() - started, outcome(result)


def outcome(result):
    return result.order, result.scales, result.score, result.ladders


def metered(dask_worker):
    """By Dask's own count, the bytes that a worker's shuffles stored, and those read back after spilling."""
    totals = {key: total for key, total in dask_worker.digests_total.items() if key[-1] == "bytes"}
    return [
        sum(total for key, total in totals.items() if key[0] == origin and key[-2] == action)
        for origin, action in (("p2p", "disk-write"), ("execute", "disk-read"))
    ]


def on_workers(folder, memory_limit, read):
    with local_cluster(2, memory_limit=memory_limit) as local, Client(local) as client:
        rc.reduce(read(str(Path(folder, "0000.parquet"))), scales="ladder")
        workers, before = client.run(os.getpid), np.sum([*client.run(metered).values()], axis=0)
        started = time.perf_counter()
        result = rc.reduce(read(folder), scales="ladder")
        taken = time.perf_counter() - started
        if workers != client.run(os.getpid):
            raise SystemExit("A worker ran out of memory and was restarted.")
        moved = np.sum([*client.run(metered).values()], axis=0) - before
        return taken, outcome(result), moved, resident("VmHWM"), max(client.run(resident, "VmHWM").values())


def alone(job, *arguments):
    """In a process of its own, so that its peak memory is its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(job, *arguments).result()


def main():
    columns = (
        "two workers",
        "in memory",
        "ratio",
        "same answer",
        "by Dask's shuffle",
        "unspilled",
        "the client",
        "a worker",
    )
    header("table", "read by", *columns)
    for case in sys.argv[1:] or CASES:
        name = "{:,} × {}".format(*CASES[case]) + " floats" * ("floats" in case)
        with tempfile.TemporaryDirectory() as folder:
            alone(write, folder, case)
            floor, expected = alone(in_memory, folder)
            for door, read in READERS.items():
                limit = "1GB" if case in ("huge", "floats") else "auto"
                taken, found, moved, *peaks = alone(on_workers, folder, limit, read)
                sizes = [f"{size / 1e9:.1f} GB" for size in moved] + [
                    f"{peak / 1e6:.0f} MB" for peak in peaks
                ]
                row(
                    name,
                    door,
                    seconds(taken),
                    seconds(floor),
                    times(taken / floor),
                    "yes" if found == expected else "NO",
                    *sizes,
                )


if __name__ == "__main__":
    main()
