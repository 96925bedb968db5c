"""`save`, pickling and the report, each as the first thing asked of a result: python -m benchmarks saving

Most of the time goes to learning the rules, and after `select` also the points and the path.
"""

import pickle
import tempfile
import time
from functools import partial
from pathlib import Path

import roughcut as rc
from benchmarks import tables
from benchmarks.measuring import header, row, seconds

SEARCHES = {
    "`reduce`": rc.reduce,
    '`reduce(scales="ladder")`': partial(rc.reduce, scales="ladder"),
    "`select`": rc.select,
}


def first_time(job, result):
    started = time.perf_counter()
    job(result)
    return time.perf_counter() - started


def main():
    header("100,000 × 20", "after", "rules", "`save`", "pickling", "the report")
    with tempfile.TemporaryDirectory() as scratch:
        jobs = (lambda result: result.save(Path(scratch, "model.json")), pickle.dumps, rc.Result.to_html)
        for name, make in (("noisy floats", tables.floats), ("synthetic", tables.synthetic)):
            X, y = make(100_000, 20)
            for search_name, search in SEARCHES.items():
                best = [min(first_time(job, search(X, y)) for _ in range(3)) for job in jobs]
                row(name, search_name, f"{len(search(X, y).rules()):,}", *map(seconds, best))


if __name__ == "__main__":
    main()
