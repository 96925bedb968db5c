"""Commands with no kernel compiled, against the same once warm: python -m benchmarks first_run"""

import os
import tempfile
import time
from pathlib import Path

from benchmarks import tables
from benchmarks.measuring import ROUGHCUT, header, process, row, seconds, times

EXAMPLES = Path(__file__).parents[1] / "examples"


def tour(files, scratch):
    saving = "--save", Path(scratch, "model.json"), "--report", Path(scratch, "report.html")
    return [
        command
        for file in files
        for command in (
            ["reduce", file],
            ["reduce", file, *saving],
            ["select", file],
            ["reducts", file, "--shortest"],
        )
    ]


def taken(commands):
    started = time.perf_counter()
    for command in commands:
        process(*ROUGHCUT, *command)()
    return time.perf_counter() - started


def main():
    wine, mushroom = EXAMPLES / "wine.csv", tables.public_file("mushroom")
    header("commands", "first", "warm", "ratio")
    with tempfile.TemporaryDirectory() as scratch:
        for name, commands in {
            "`reduce` on wine": [["reduce", wine]],
            "`reduce` on mushroom": [["reduce", mushroom]],
            "a tour of twelve": tour([wine, mushroom, tables.public_file("vehicle")], scratch),
            "`compile`": [["compile"]],
        }.items():
            os.environ["NUMBA_CACHE_DIR"] = tempfile.mkdtemp(dir=scratch)
            first, warm = taken(commands), taken(commands)
            row(name, seconds(first), seconds(warm), times(first / warm))


if __name__ == "__main__":
    main()
