"""`RuleClassifier` against scikit-learn's decision tree with its depth tuned, on unseen rows.

python -m benchmarks.rules_quality [development|held-out]
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeClassifier

from benchmarks.quality_tables import HALVES, folds, load
from roughcut import RoughcutWarning
from roughcut.estimators import RuleClassifier

DEPTHS = [1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, None]
HEADINGS = ["rules, % right", "tree, % right", "rules", "leaves", "rules ÷ leaves"]


def tuned_tree(X: pd.DataFrame, y: np.ndarray, train: np.ndarray, test: np.ndarray) -> tuple[float, int]:
    """Its accuracy and leaves. Text is one-hot, and the depth is chosen within the training rows."""
    cells = pd.get_dummies(X, dummy_na=True).to_numpy(np.float32)
    inner = list(folds(y[train], 5))
    search = GridSearchCV(DecisionTreeClassifier(random_state=0), {"max_depth": DEPTHS}, cv=inner)
    tree = search.fit(cells[train], y[train]).best_estimator_
    return tree.score(cells[test], y[test]), tree.get_n_leaves()


def rule_list(X: pd.DataFrame, y: np.ndarray, train: np.ndarray, test: np.ndarray) -> tuple[float, int]:
    """Its accuracy and rules, of which the last, "otherwise the commonest class", counts too."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RoughcutWarning)  # Test rows hold categories never seen before.
        model = RuleClassifier().fit(X.iloc[train], y[train])
        return model.score(X.iloc[test], y[test]), len(model.result_.rules(fallbacks=True))


def measure(name: str) -> list[float]:
    X, y = load(name)
    runs = [(*rule_list(X, y, *rows), *tuned_tree(X, y, *rows)) for rows in folds(y)]
    right, rules, tree_right, leaves = np.mean(runs, axis=0)
    return [100 * right, 100 * tree_right, rules, leaves, rules / leaves]


def line(name: str, figures: list[float]) -> str:
    return "| {} | {:.1f} | {:.1f} | {:.1f} | {:.1f} | {:.2f} |".format(name, *figures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("half", nargs="?", choices=list(HALVES))
    chosen = parser.parse_args().half
    print(f"| table | {' | '.join(HEADINGS)} |\n| --- |{' ---: |' * len(HEADINGS)}")
    everything = []
    for half in [chosen] if chosen else HALVES:
        rows = []
        for name in HALVES[half]:
            rows.append(measure(name))
            print(line(name, rows[-1]), flush=True)
        print(line(f"**mean, {half}**", np.mean(rows, axis=0)))
        everything += rows
    if not chosen:
        print(line("**mean, all**", np.mean(everything, axis=0)))


if __name__ == "__main__":
    main()
