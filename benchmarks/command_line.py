"""Whole processes, against what any such process must pay: python -m benchmarks command_line"""

import sys
import tempfile
from pathlib import Path

import polars as pl

from benchmarks import tables
from benchmarks.measuring import ROUGHCUT, best_time, header, process, row, seconds, times

ONE_KERNEL = """
import numba, numpy, polars

@numba.njit(cache=True)
def total(numbers):
    return numbers.sum()

total(numpy.ones(3))
"""


def main():
    header("command", "time", "floor", "ratio", "budget")
    with tempfile.TemporaryDirectory() as scratch:
        table, script = Path(scratch, "table.csv"), Path(scratch, "one_kernel.py")
        X, y = tables.synthetic(1_000_000, 50)
        pl.DataFrame(X).with_columns(y=y).write_csv(table)
        script.write_text(ONE_KERNEL)
        mushroom = tables.public_file("mushroom")
        for name, file, floor_name, floor_command, budget in (
            (
                "1,000,000 × 50",
                table,
                "reading it with polars",
                ["-c", f"import polars; polars.read_csv({str(table)!r})"],
                "4×",
            ),
            (
                "mushroom",
                mushroom,
                "importing polars and Numba, and calling a cached kernel",
                [script],
                "1.3×",
            ),
        ):
            ours = best_time(process(*ROUGHCUT, "reduce", file), least=7)
            floor = best_time(process(sys.executable, *floor_command), least=7)
            row(
                f"`reduce`, {name}",
                seconds(ours),
                f"{seconds(floor)}, {floor_name}",
                times(ours / floor),
                budget,
            )
        row("`--help`", seconds(best_time(process(*ROUGHCUT, "--help"))), "", "", "0.3 s")


if __name__ == "__main__":
    main()
