"""fuzzy-rough-learn's FRFS and scikit-rough's bireducts, each timed in an environment of its own."""

import json
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.peer import REQUIREMENTS, ROOT, python_with

WARMING_ROWS = 100


def frfs(X, y, columns):
    from frlearn.feature_preprocessors import FRFS

    return np.flatnonzero(FRFS(n_features=columns)(X, y).selection).tolist()


def bireducts(X, y, count, tolerance, candidates):
    from skrough.algorithms.bireducts import get_bireduct_greedy_heuristic
    from skrough.disorder_measures import gini_impurity

    found = get_bireduct_greedy_heuristic(X, y, gini_impurity, tolerance, candidates, count, seed=0)
    return [(member.attrs, member.objs) for member in found]


ENVIRONMENTS = {frfs: ("fuzzy-peer", ["fuzzy-rough-learn==0.2.2"]), bireducts: ("peer", REQUIREMENTS)}


def run_peer(job, X, y, *arguments):
    """The seconds of one run of `job`, after one on a few rows has compiled its kernels; and its answer."""
    with tempfile.TemporaryDirectory() as scratch:
        np.savez(file := str(Path(scratch, "table.npz")), X=X, y=y)
        call = f"from benchmarks.relations_peers import *; serve({job.__name__}, {file!r}, *{arguments!r})"
        command = [python_with(*ENVIRONMENTS[job]), "-c", call]
        return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE, cwd=ROOT).stdout)


def serve(job, file, *arguments):
    with np.load(file) as table:
        X, y = table["X"], table["y"]
    job(X[:: len(X) // WARMING_ROWS].copy(), y[:: len(X) // WARMING_ROWS].copy(), *arguments)
    started = time.perf_counter()
    answer = job(X, y, *arguments)
    print(json.dumps([time.perf_counter() - started, answer], default=int))
