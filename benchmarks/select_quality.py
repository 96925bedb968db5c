"""`select` against other selectors that get the same number of columns, with selection inside the folds.

uv run --with fast-select==0.3.0 python -m benchmarks.select_quality [development|held-out] [--cache DIR]
"""

import argparse
import json
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import mutual_info_classif
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

import roughcut as rc
from benchmarks.quality_tables import HALVES, folds, load

JUDGES = {
    "forest": lambda: RandomForestClassifier(100, random_state=0),
    "kNN": lambda: KNeighborsClassifier(5),
    "logistic": lambda: LogisticRegression(max_iter=300),
}
RIVALS = ("forest importance", "CMIM", "mRMR", "mutual information")
RANKED = 40  # How many columns each rival ranks.
BINS = 8  # Of equal frequency, for the rivals that need discrete values.


class Fold:
    """One split of one table. Rankings and scores are kept in `cache`, as they take most of the time."""

    def __init__(
        self, X: pd.DataFrame, y: np.ndarray, rows: tuple[np.ndarray, np.ndarray], cache: Path | None
    ):
        self.X, self.y, (self.train, self.test), self.cache = X, y, rows, cache
        self.known = json.loads(cache.read_text()) if cache and cache.exists() else {}

    def remembered(self, key: str, compute: Callable[[], Any]) -> Any:
        if key not in self.known:
            self.known[key] = compute()
            if self.cache:
                self.cache.write_text(json.dumps(self.known))
        return self.known[key]

    @cached_property
    def features(self) -> list[np.ndarray]:
        """Each column for the judges: numbers standardised, with gaps at the mean; text one-hot."""
        parts = []
        for _, column in self.X.items():
            if pd.api.types.is_numeric_dtype(column):
                values = column.to_numpy(float)
                spread = np.nanstd(values[self.train]) or 1
                parts.append(np.nan_to_num((values - np.nanmean(values[self.train])) / spread)[:, None])
            else:
                codes = pd.factorize(column, sort=True)[0]
                parts.append((codes[:, None] == np.unique(codes[self.train])).astype(float))
        return parts

    @cached_property
    def discrete(self) -> np.ndarray:
        parts = []
        for _, column in self.X.iloc[self.train].items():
            if pd.api.types.is_numeric_dtype(column) and column.nunique() > BINS:
                cuts = np.unique(column.quantile(np.arange(1, BINS) / BINS))
                column = pd.Series(np.searchsorted(cuts, column)).where(column.notna().to_numpy())
            parts.append(pd.factorize(column, use_na_sentinel=False)[0])
        return np.column_stack(parts)

    def selected(self) -> list[int]:
        result = rc.select(self.X.iloc[self.train], self.y[self.train], threads=1)
        return [self.X.columns.get_loc(name) for name in result.columns]

    def ranking(self, rival: str) -> list[int]:
        return self.remembered(rival, lambda: [int(column) for column in self._rank(rival)[:RANKED]])

    def _rank(self, rival: str) -> Any:
        y, count = np.unique(self.y[self.train], return_inverse=True)[1], min(RANKED, self.X.shape[1])
        if rival == "forest importance":
            forest = JUDGES["forest"]().fit(np.hstack(self.features)[self.train], y)
            owners = np.repeat(np.arange(self.X.shape[1]), [part.shape[1] for part in self.features])
            return (-np.bincount(owners, forest.feature_importances_)).argsort(kind="stable")
        if rival == "mutual information":
            return (-mutual_info_classif(self.discrete, y, discrete_features=True)).argsort(kind="stable")
        if rival == "mRMR":
            from fast_select import mRMR

            return mRMR(count, backend="cpu").fit(self.discrete, y).top_features_
        return cmim(self.discrete, y, count)

    def accuracy(self, judge: str, columns: list[int]) -> float:
        def measure() -> float:
            if not columns:
                return float((self.y[self.test] == pd.Series(self.y[self.train]).mode()[0]).mean())
            matrix = np.hstack([self.features[column] for column in sorted(columns)])
            model = JUDGES[judge]().fit(matrix[self.train], self.y[self.train])
            return model.score(matrix[self.test], self.y[self.test])

        return 100 * self.remembered(f"{judge} {sorted(columns)}", measure)


def cmim(codes: np.ndarray, y: np.ndarray, count: int) -> list[int]:
    """Fleuret's rule: next is the column whose least information, given any one chosen column, is most."""

    def uncertainty(keys: np.ndarray) -> float:
        joint, alone = np.bincount(keys * (y.max() + 1) + y), np.bincount(keys)
        return alone @ np.log(alone.clip(1)) - joint @ np.log(joint.clip(1))

    least, chosen, given = np.full(codes.shape[1], np.inf), [], np.zeros(len(y), int)
    for _ in range(count):
        both = [uncertainty(given * (column.max() + 1) + column) for column in codes.T]
        least = np.minimum(least, uncertainty(given) - np.array(both))
        chosen.append(int(least.argmax()))
        least[chosen[-1]], given = -np.inf, codes[:, chosen[-1]]
    return chosen


def splits(name: str, cache: Path | None) -> list[Fold]:
    """Three folds; of a table under 1,000 rows, whose figures are noisier, three times over."""
    X, y = load(name)
    return [
        Fold(X, y, rows, cache and cache / f"{name}-{seed}-{number}.json")
        for seed in range(3 if len(y) < 1_000 else 1)
        for number, rows in enumerate(folds(y, 3, seed))
    ]


def measured(name: str, cache: Path | None) -> pd.DataFrame:
    """Mean accuracy by judge and selector."""
    rows = []
    for fold in splits(name, cache):
        own = fold.selected()
        assert len(own) <= RANKED
        choices = {"all columns": list(range(fold.X.shape[1])), "select": own}
        choices |= {rival: fold.ranking(rival)[: len(own)] for rival in RIVALS}
        for judge in JUDGES:
            scores = {selector: fold.accuracy(judge, columns) for selector, columns in choices.items()}
            rows.append({"table": name, "judge": judge, "of": fold.X.shape[1], "kept": len(own), **scores})
    return pd.DataFrame(rows).groupby(["table", "judge"], sort=False).mean()


def markdown(frame: pd.DataFrame, decimals: int = 1) -> str:
    cells = frame.map(lambda cell: f"{cell:.{decimals}f}" if isinstance(cell, float) else cell).reset_index()
    lines = [cells.columns, ["---"] * cells.shape[1], *cells.to_numpy()]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("half", nargs="?", choices=HALVES)
    parser.add_argument(
        "--cache", type=Path, help="an existing folder for the rivals' rankings and all scores"
    )
    given = parser.parse_args()
    for half in [given.half] if given.half else HALVES:
        scores = pd.concat([measured(name, given.cache) for name in HALVES[half]])
        means = scores.groupby("judge", sort=False).mean()
        best = means[list(RIVALS)].max(axis=1)
        means["lead"] = means["select"] - best
        leads = {
            judge: (own["select"] - own[own[list(RIVALS)].mean().idxmax()])
            for judge, own in scores.groupby("judge")
        }
        means["its standard error"] = pd.Series({judge: own.sem() for judge, own in leads.items()})
        lost = means["all columns"] - best  # The ratio means nothing where the best rival loses nothing.
        means["loss / best rival's"] = (lost - means["lead"]) / lost.where(lost > 0)
        print(f"\n## {half}\n\n{markdown(means, 2)}\n\nWith the forest:\n")
        print(markdown(scores.xs("forest", level="judge")))


if __name__ == "__main__":
    main()
