"""Fitting `PointsClassifier` and `PointsRegressor`, selection included, against optbinning's scorecard.

uv run --with optbinning python -m benchmarks.points_speed [--rows 100000]
"""

import argparse
from functools import partial

import numpy as np
import pandas as pd

import roughcut as rc
from benchmarks.measuring import best_time, header, row, seconds, times
from benchmarks.select_rivals import optbinning_scorecard
from roughcut.estimators import PointsClassifier, PointsRegressor


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    rng, rows = np.random.default_rng(0), parser.parse_args().rows
    X = pd.DataFrame(rng.normal(size=(rows, 20))).add_prefix("x")
    latent = X.to_numpy()[:, :8] @ np.linspace(0.8, 0.2, 8) + rng.logistic(size=rows)
    header(
        f"{rows:,} × 20 normal columns, of which 8 matter", "fit", "of which select", "optbinning", "÷ fit"
    )
    for estimator, y in (
        (PointsClassifier(n_jobs=-1), (latent > 3).astype(int)),
        (PointsRegressor(n_jobs=-1), latent),
    ):
        ours = best_time(partial(estimator.fit, X, y))
        theirs = best_time(partial(optbinning_scorecard(list(X), [], y is latent).fit, X, y), least=2)
        row(
            type(estimator).__name__,
            seconds(ours),
            seconds(best_time(partial(rc.select, X, y))),
            seconds(theirs),
            times(theirs / ours),
        )


if __name__ == "__main__":
    main()
