"""`predict` against scikit-learn's decision tree, both on one thread and fitted to the same rows.

python -m benchmarks.predict_speed [--rows 1000000] [--train 100000]
"""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from timeit import repeat
from typing import Any

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

from roughcut.estimators import RuleClassifier
from tests.tables import synthetic


def tables(rows: int) -> Iterator[tuple[str, Any, np.ndarray]]:
    yield "50 columns of bytes, a hard target", *synthetic(rows, 50)
    rng = np.random.default_rng(0)
    X = rng.random((rows, 20))
    y = ((X[:, 0] > 0.37) & (X[:, 1] < 0.62) | (X[:, 2] + X[:, 3] > 1.6)) ^ (rng.random(rows) < 0.05)
    yield "20 columns of floats, a simple target", X, y
    yield "the same as a pandas frame", pd.DataFrame(X).add_prefix("c"), y


def seconds(call: Callable[[], Any]) -> float:
    """The best of five, so the first call's compiling and set-up do not count."""
    return min(repeat(call, number=1, repeat=5))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000, help="the rows to predict, all of them unseen")
    parser.add_argument("--train", type=int, default=100_000)
    given = parser.parse_args()
    print("| table | task | rules | rules, s | tree's depth | leaves | tree, s | rules ÷ tree |")
    print(f"| --- | --- |{' ---: |' * 6}")
    for name, X, y in tables(given.train + given.rows):
        train, new = (X[: given.train], y[: given.train]), X[given.train :]
        for task in ("reduce", "rules"):
            model = RuleClassifier(task).fit(*train)
            rules = len(model.result_.rules(fallbacks=True))
            # Rules that repeat the table face a full tree, and smoothed ones a tree of twice as many leaves.
            tree = DecisionTreeClassifier(
                max_leaf_nodes=None if task == "reduce" else 2 * rules, random_state=0
            )
            tree.fit(*train)
            ours, theirs = (seconds(partial(own.predict, new)) for own in (model, tree))
            print(
                f"| {name} | {task} | {rules:,} | {ours:.3f} "
                f"| {tree.get_depth()} | {tree.get_n_leaves():,} | {theirs:.3f} | {ours / theirs:.2f} |"
            )


if __name__ == "__main__":
    main()
