"""How long `reduce` takes to place its own cuts: python -m benchmarks cuts_speed"""

from functools import partial

import numpy as np
import pandas as pd

import roughcut as rc
from benchmarks import tables
from benchmarks.cuts import KNOWN
from benchmarks.measuring import best_time, header, row, seconds, time_and_memory, times
from tests.splits import planted

ROWS = 1_000_000


def timed(*table, **options):
    return best_time(partial(rc.reduce, *table, **options), budget=0, least=2)


def short_tables():
    header("table", "cells", "`effort=0`", "by default", "budget")
    rng = np.random.default_rng(0)
    frames = {name: tables.public(name) for name in KNOWN}
    for rows, columns in (25, 2_000), (1_000, 50), (10_000, 5), (25_000, 2), (50_000, 1):
        noise = pd.DataFrame(rng.random((rows, columns)))
        frames[f"noise, {rows:,} × {columns:,}"] = noise.assign(y=rng.integers(0, 2, rows))
    text = pd.DataFrame(rng.integers(0, 400, (5_000, 10))).astype(str)
    frames["noise in text, 5,000 × 10"] = text.assign(y=rng.integers(0, 2, 5_000))
    for name, frame in frames.items():
        cells = frame.shape[0] * (frame.shape[1] - 1)
        budget = seconds(0.3 if cells <= 50_000 else 2)
        row(name, f"{cells:,}", seconds(timed(frame, effort=0)), seconds(timed(frame)), budget)


def long_tables():
    header(
        "1,000,000 rows",
        "on ladders",
        "by default",
        "ratio",
        "memory on ladders",
        "by default",
        "columns, splits",
    )
    cases = {
        "synthetic, 50 columns": lambda: tables.synthetic(ROWS, 50),
        "noisy floats, 50 columns": lambda: tables.floats(ROWS, 50),
        "the loan log, 27 columns": lambda: [planted.log(tables.SHARED, "loans", 0, ROWS)],
    }
    for name, make in cases.items():
        table = make()
        before, after = timed(*table, scales="ladder"), timed(*table)
        peaks = (
            time_and_memory(partial(rc.reduce, *table, scales=scales))[1] for scales in ("ladder", "auto")
        )
        result = rc.reduce(*table)
        shape = f"{len(result.columns)}, {result.splits}"
        row(
            name,
            seconds(before),
            seconds(after),
            times(after / before),
            *(f"{peak >> 20} MB" for peak in peaks),
            shape,
        )


if __name__ == "__main__":
    short_tables()
    long_tables()
