"""Two workers, as `--scheduler local` starts them: python -m benchmarks.on_dask [speed] [huge] [floats]

For the last two, each is limited to 1 GB. Up to 3 GB of Parquet go to a temporary folder, and the workers
spill several times that.
"""

import multiprocessing
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl
from distributed import Client

import roughcut as rc
from benchmarks.measuring import header, resident, row, seconds
from roughcut.cli.cluster import local_cluster
from roughcut.engine.spread import shuffling
from roughcut.tables.files.parts import FileParts

# Rows, columns and rows a file. At a byte a cell, the huge table is twice what the workers hold.
CASES = {
    "speed": (10_000_000, 50, 500_000),
    "huge": (80_000_000, 50, 500_000),
    "floats": (20_000_000, 20, 125_000),
}


def write(folder, case):
    from benchmarks import tables

    rows, columns, step = CASES[case]
    for part in range(rows // step):
        X, y = (
            tables.floats(step, columns, part) if case == "floats" else tables.synthetic(step, columns, part)
        )
        pl.DataFrame(X).with_columns(y=y.astype(np.uint8)).write_parquet(Path(folder, f"{part:04}.parquet"))


def in_memory(folder):
    rc.reduce(pl.read_parquet(Path(folder, "0000.parquet")))
    started = time.perf_counter()
    result = rc.reduce(pl.read_parquet(folder))
    return time.perf_counter() - started, outcome(result)


def outcome(result):
    return result.order, result.scales, result.score, result.ladders


def on_workers(folder, memory_limit):
    shuffles, shuffled = [], shuffling.shuffled

    def counting(*arguments):
        shuffles.append(arguments[-1])
        return shuffled(*arguments)

    shuffling.shuffled = counting
    with local_cluster(2, memory_limit=memory_limit) as local, Client(local) as client:
        rc.reduce(FileParts(str(Path(folder, "000[01].parquet")), compact=True))
        shuffles.clear()
        started = time.perf_counter()
        result = rc.reduce(FileParts(folder, compact=True))
        taken, workers = time.perf_counter() - started, client.run(resident, "VmHWM")
    return taken, outcome(result), sum(shuffles), resident("VmHWM"), max(workers.values())


def alone(job, *arguments):
    """In a process of its own, so that its peak memory is its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(job, *arguments).result()


def main():
    header(
        "table",
        "two workers",
        "in memory",
        "same answer",
        "shards shuffled",
        "client and scheduler",
        "a worker",
    )
    for case in sys.argv[1:] or CASES:
        with tempfile.TemporaryDirectory() as folder:
            alone(write, folder, case)
            taken, found, shards, *peaks = alone(on_workers, folder, "auto" if case == "speed" else "1GB")
            floor, expected = (None, None) if case == "huge" else alone(in_memory, folder)
        compared = (seconds(floor), "yes" if found == expected else "NO") if floor else ("", "")
        name = "{:,} × {}".format(*CASES[case]) + " floats" * (case == "floats")
        row(name, seconds(taken), *compared, f"{shards:,}", *(f"{peak / 1e6:.0f} MB" for peak in peaks))


if __name__ == "__main__":
    main()
