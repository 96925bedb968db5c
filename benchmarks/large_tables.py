"""Memory, growth, floats, coarsening and measures at a million rows: python -m benchmarks large_tables"""

from functools import partial

import numpy as np
import polars as pl

import roughcut as rc
from benchmarks import tables
from benchmarks.measuring import best_time, header, row, seconds, time_and_memory, times
from roughcut.engine.methods import ADAS
from roughcut.parallel import using_threads
from roughcut.reduction.coarsen import coarsen
from roughcut.reduction.prior import Prior

ROWS = 1_000_000


def costs():
    header("what", "measured", "budget")
    X, y = tables.synthetic(ROWS, 50)
    million = best_time(partial(rc.reduce, X, y, scales="ladder"))
    row(
        "peak memory beyond the input",
        f"{time_and_memory(partial(rc.reduce, X, y, scales='ladder'))[1] / X.size:.1f} bytes a cell",
        4,
    )
    taken = best_time(partial(rc.reduce, *tables.synthetic(10 * ROWS, 50), scales="ladder"), least=2)
    row(
        "10,000,000 rows against 1,000,000",
        f"{seconds(taken)} / {seconds(million)} = {times(taken / million)}",
        "15×",
    )

    X, y = tables.floats(ROWS, 50)
    taken, floor = (
        best_time(partial(rc.reduce, X, y, scales="ladder")),
        best_time(lambda: [np.argsort(X[:, at]) for at in range(10)]),
    )
    row(
        "floats against `argsort` of 10 columns",
        f"{seconds(taken)} / {seconds(floor)} = {times(taken / floor)}",
        "5×",
    )

    X, y = tables.four_levels(ROWS, 50)
    whole, table = (
        best_time(partial(rc.reduce, X, y, scales="ladder")),
        rc.DecisionSystem(X, y, scales="ladder").table,
    )
    criterion = table.criterion(ADAS)
    columns = [table.position(name) for name in rc.reduce(X, y, scales="ladder").columns]
    with using_threads(None):
        taken = best_time(partial(coarsen, Prior(table, criterion), criterion, columns))
    row(
        "what coarsening adds, on four-level ladders", f"{seconds(taken)} to {seconds(whole - taken)}", "half"
    )


def measures():
    X, y = tables.synthetic(ROWS, 50)
    system, widths = rc.DecisionSystem(X, y), (1, 3, 8, 12, 50)
    frame = pl.DataFrame(X, schema=system.columns)
    floors = [
        best_time(lambda width=width: frame.group_by(system.columns[:width]).len(), 0.3) for width in widths
    ]
    header("measure, as a share of polars' `group_by(…).len()`", *(f"{width} columns" for width in widths))
    row("polars", *map(seconds, floors))
    jobs = {name: getattr(rc.measures, name) for name in rc.measures.__all__}
    jobs |= {name: partial(jobs[name], of=0) for name in ("lower", "upper")}
    jobs["significance"] = partial(jobs["significance"], column="x0")
    for name, job in jobs.items():
        taken = [best_time(partial(job, system, system.columns[:width]), 0.2, 2) for width in widths]
        row(f"`{name}`", *(times(own / floor) for own, floor in zip(taken, floors, strict=True)))


if __name__ == "__main__":
    costs()
    measures()
