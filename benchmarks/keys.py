"""Keys and dependencies beside Desbordante, and on planted orders: python -m benchmarks keys

Desbordante is under the AGPL, so it runs in an environment of its own and is no dependency.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

from benchmarks.measuring import ROUGHCUT, best_time, header, process, row, seconds, times

ROOT = Path(__file__).parents[1]
KEYS = [
    "keys/flight.csv.gz",
    "tables/dermatology.csv",
    "tables/adult.csv.gz",
    "tables/letter.csv.gz",
    "tables/ionosphere.csv",
    "tables/audiology.csv",
    "tables/pendigits.csv.gz",
    "tables/connect-4.csv.gz",
]
DEPENDENCIES = [
    "regression/abalone.csv.gz",
    "keys/hepatitis.csv",
    "keys/horse.csv",
    "tables/adult.csv.gz",
    "tables/letter.csv.gz",
    "tables/segment.csv",
    "tables/vehicle.csv",
    "tables/magic.csv.gz",
]


def in_memory(path):
    """The same pandas frame for both. Repeats are dropped, since with any the peer finds no key."""
    import pandas as pd

    return pd.read_csv(path, keep_default_na=False, low_memory=False).drop_duplicates()


def peer_python():
    folder = Path(os.environ.get("DESBORDANTE_ENV", ROOT / ".venv-desbordante"))
    if not (python := folder / "bin" / "python").exists():
        venv.create(folder, with_pip=True)
        subprocess.run(
            [python, "-m", "pip", "install", "--quiet", "desbordante==2.5.0", "pandas"], check=True
        )
    return python


def serve(task, path):
    """In the peer's environment: its count, and its best times with and without taking the frame in."""
    import desbordante

    frame, runs = in_memory(path), []
    while len(runs) < 5 and sum(whole for whole, _ in runs) < 2:
        algorithm = (
            desbordante.ucc.algorithms.HPIValid() if task == "keys" else desbordante.fd.algorithms.HyFD()
        )
        started = time.perf_counter()
        algorithm.load_data(table=frame)
        loaded = time.perf_counter()
        algorithm.execute()
        found = algorithm.get_uccs() if task == "keys" else algorithm.get_fds()
        ended = time.perf_counter()
        runs.append((ended - started, ended - loaded))
    print(json.dumps([len(found), *map(min, zip(*runs, strict=True))]))


def against_peer(task, paths):
    import roughcut as rc
    from benchmarks.tables import SHARED

    header("table", task, "roughcut", "Desbordante", "ratio", "without its loading", "ratio")
    for path in paths:
        call = f"from benchmarks.keys import serve; serve({task!r}, {str(SHARED / path)!r})"
        done = subprocess.run([peer_python(), "-c", call], check=True, stdout=subprocess.PIPE, cwd=ROOT)
        theirs, whole, searching = json.loads(done.stdout)
        frame, function = in_memory(SHARED / path), getattr(rc, task)
        taken = best_time(lambda: list(function(frame, threads=1)), least=1)  # noqa: B023
        ours = function(frame).summary().count
        count = f"{ours:,}" + f" (Desbordante: {theirs:,})" * (ours != theirs)
        figures = seconds(whole), times(whole / taken), seconds(searching), times(searching / taken)
        row(Path(path).name.partition(".")[0], count, seconds(taken), *figures)


def planted():
    """The whole command, from starting Python to its last line, on a Parquet file."""
    from tests.profiling.naive import orders

    header(
        "orders",
        "`keys --tolerance 0.001`",
        "(order, line) is",
        "`dependencies`, likewise",
        "postcode → region is",
    )
    with tempfile.TemporaryDirectory() as scratch:
        for rows in (100_000, 1_000_000, 10_000_000):
            frame, spoiled = orders(rows)
            frame.to_parquet(path := Path(scratch, "orders.parquet"))
            cells = []
            for task, columns in (("keys", ["order", "line"]), ("dependencies", ["postcode"])):
                job = process(*ROUGHCUT, task, path, "--tolerance", 0.001, "--json")
                found = json.loads(job().stdout)[task]
                place = [entry["columns"] for entry in found].index(columns)
                if found[place]["broken"] != 50 or not {*spoiled} <= {*found[place]["offending"]}:
                    sys.exit(f"{task} does not list the spoiled rows.")
                cells += [seconds(best_time(job, least=1)), f"number {place + 1}"]
            row(f"{rows:,}", *cells)


if __name__ == "__main__":
    against_peer("keys", KEYS)
    against_peer("dependencies", DEPENDENCIES)
    planted()
