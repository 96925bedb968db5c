"""roughcut beside scikit-rough, with both answers checked: python -m benchmarks against_peer"""

from functools import partial

import polars as pl

import roughcut as rc
from benchmarks import tables
from benchmarks.measuring import best_time, header, row, seconds, times
from benchmarks.peer import as_frame, run_peer
from roughcut.estimators import ReductSelector

CASES = {
    "synthetic 1,000,000 × 50": partial(tables.synthetic, 1_000_000, 50),
    "synthetic 100,000 × 50": partial(tables.synthetic, 100_000, 50),
    "connect-4": partial(tables.public_codes, "connect-4"),
    "synthetic 200 × 10,000": partial(tables.synthetic, 200, 10_000),
    "skewed 150 × 8,000": partial(tables.skewed, 150, 8_000),
    **{name: partial(tables.public_codes, name) for name in ("kr-vs-kp", "mushroom", "dermatology")},
}


def check_reduct(kept, y, whose):
    """By polars alone: the columns decide every row of a consistent table, and none can go."""
    frame = pl.DataFrame(kept).with_columns(y=y)

    def decide(names):
        return frame.n_unique([*names, "y"]) == (frame.n_unique(names) if names else 1)

    names = frame.columns[:-1]
    if not decide(names) or any(decide([other for other in names if other != name]) for name in names):
        raise SystemExit(f"{whose} answer is not a reduct.")


def main():
    same_job = partial(rc.reduce, scales="none")
    others = "`ReductSelector`", "pandas, numbers", "pandas, text", "by default"
    header("table", "scikit-rough", "`rc.reduce`", "ratio", *others, "columns", "columns by default")
    for name, make in CASES.items():
        X, y = make()
        theirs, their_columns = run_peer(X, y)
        ours, results = best_time(partial(same_job, X, y), least=5), (same_job(X, y), rc.reduce(X, y))
        check_reduct(X[:, their_columns], y, "scikit-rough's")
        for result in results:
            check_reduct(result.transform(X, "codes"), y, "roughcut's")
        ratios = [theirs / best_time(partial(ReductSelector(scales="none").fit, X, y), least=5)]
        for form in ("numbers", "text"):
            ratios.append(run_peer(X, y, form)[0] / best_time(partial(same_job, as_frame(X, y, form), "y")))
        ratios.append(theirs / best_time(partial(rc.reduce, X, y)))
        sizes = f"{len(results[0].columns)} (peer {len(their_columns)})", len(results[1].columns)
        row(name, seconds(theirs), seconds(ours), times(theirs / ours), *map(times, ratios), *sizes)


if __name__ == "__main__":
    main()
