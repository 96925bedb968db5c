"""scikit-rough 0.1.3, the fastest peer, in an environment of its own: it needs older libraries."""

import json
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[1]
REQUIREMENTS = ["scikit-rough==0.1.3", "numpy<2", "pandas<3", "scikit-learn<1.7"]


def python_with(name, requirements):
    """The interpreter of an environment beside the checkout's files, which is made on first use."""
    folder = ROOT / f".venv-{name}"
    python = folder / ("Scripts" if sys.platform == "win32" else "bin") / "python"
    if not (folder / "ready").exists():
        venv.create(folder, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *requirements], check=True)
        (folder / "ready").touch()
    return python


def run_peer(X, y, form="array"):
    """Its best warm time and its reduct. `form` is "array", or "numbers" or "text" for a pandas frame."""
    python = python_with("peer", REQUIREMENTS)
    with tempfile.TemporaryDirectory() as scratch:
        np.savez(Path(scratch, "table.npz"), X=X, y=y)
        call = f"from benchmarks.peer import serve; serve({scratch!r}, {form!r})"
        return json.loads(
            subprocess.run([python, "-c", call], check=True, stdout=subprocess.PIPE, cwd=ROOT).stdout
        )


def as_frame(X, y, form):
    import pandas as pd

    cells = np.array([f"v{code}" for code in range(X.max() + 1)], object)[X] if form == "text" else X
    return pd.DataFrame(cells, columns=[f"x{column}" for column in range(X.shape[1])]).assign(y=y)


def serve(folder, form):
    import time

    from skrough.algorithms.reducts import get_approx_reduct_greedy_heuristic
    from skrough.disorder_measures import gini_impurity

    from benchmarks.measuring import best_time

    with np.load(Path(folder, "table.npz")) as table:
        X, y = table["X"], table["y"]
    frame, found = None if form == "array" else as_frame(X, y, form), []

    def job(rows=slice(None)):
        data = (X, y) if frame is None else (frame.drop(columns="y").to_numpy(), frame["y"].to_numpy())
        found[:] = get_approx_reduct_greedy_heuristic(
            data[0][rows], data[1][rows], disorder_fun=gini_impurity, epsilon=0.0, seed=0
        )

    if X.size > 10**7:  # One run of it is long enough to need no second, once its kernels are warm.
        job(slice(2000))
        started = time.perf_counter()
        job()
        taken = time.perf_counter() - started
    else:
        taken = best_time(job)
    print(json.dumps([taken, [int(column) for column in found[0].attrs]]))
