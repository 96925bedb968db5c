"""The experiments of the ADAS and VPPE papers: python -m benchmarks published"""

from functools import partial
from statistics import mean

import roughcut as rc
from benchmarks import tables
from benchmarks.measuring import best_time, header, row, seconds
from benchmarks.peer import run_peer

NUMERIC = [
    "iris",
    "wine",
    "glass",
    "sonar",
    "ionosphere",
    "wdbc",
    "vehicle",
    "credit-g",
    "segment",
    "satimage",
    "magic",
    "adult",
]
SETTINGS = [
    ("adas", None),
    ("entropy", None),
    *((own, beta) for own in ("vppe", "positive-region") for beta in (0.6, 0.8, 1)),
]


def adas():
    header("table", "ADAS as published", "ADAS, pruned", "time", "scikit-rough", "time")
    for name in ("soybean-small", "soybean-large", "zoo", "kr-vs-kp", "mushroom"):
        X, y = tables.public_codes(name)
        job = partial(rc.reduce, X, y, scales="none")
        theirs, their_columns = run_peer(X, y)
        sizes = len(job(prune=False).columns), len(job().columns)
        row(name, *sizes, seconds(best_time(job)), len(their_columns), seconds(theirs))


def multi_scale():
    header(
        "columns kept, mean scale, time",
        *(own if beta is None else f"{own} {beta}" for own, beta in SETTINGS),
    )
    for name in NUMERIC:
        frame, cells = tables.public(name), []
        for method, beta in SETTINGS:
            job = partial(rc.reduce, frame, method=method, beta=beta, scales="ladder")
            scales = [own.scale for own in job().scales.values()]
            cells.append(f"{len(scales)}, {mean(scales):.1f}, {seconds(best_time(job, 0.1))}")
        row(f"{name} ({frame.width - 1})", *cells)


if __name__ == "__main__":
    adas()
    multi_scale()
