"""The judge and the rivals on the noisy tables. Their scores can be cached."""

import argparse
import json
import warnings
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score, roc_auc_score

import roughcut as rc
from benchmarks import noisy_tables
from benchmarks.measuring import header, row


def lightgbm(measured: bool, **changes: Any) -> Any:
    """120 trees of 10 leaves."""
    from lightgbm import LGBMClassifier, LGBMRegressor

    settings = {"n_estimators": 120, "num_leaves": 10, "learning_rate": 0.06, "importance_type": "gain"}
    settings |= {"n_jobs": 1, "verbose": -1, "random_state": 0}
    return (LGBMRegressor if measured else LGBMClassifier)(**settings | changes)


def elimination_order(X: pd.DataFrame, y: np.ndarray, until: int = 1, **changes: Any) -> list[int]:
    """Recursive elimination by LightGBM's gains, one column a round. The last to go comes first."""
    left, gone = list(range(X.shape[1])), []
    while len(left) > until:
        gains = lightgbm(y.dtype.kind == "f", **changes).fit(X.iloc[:, left], y).feature_importances_
        gone.append(left.pop(int(gains.argmin())))
    return left + gone[::-1]


class Fold:
    """One split of one table."""

    def __init__(self, X: pd.DataFrame, y: np.ndarray, rows: Sequence[np.ndarray], cache: Path | None):
        self.X, self.y, (self.train, self.test), self.cache = X, y, rows, cache
        self.measured = y.dtype.kind == "f"
        self.text = [name for name in X if not pd.api.types.is_numeric_dtype(X[name])]

    def remembered(self, key: str, compute: Callable[[], Any]) -> Any:
        """Each answer is a line of the cache, so that several runs can add to it at once."""
        if key not in self._known:
            self._known[key] = compute()
            if self.cache:
                with self.cache.open("a") as file:
                    print(json.dumps([key, self._known[key]]), file=file)
        return self._known[key]

    @cached_property
    def _known(self) -> dict[str, Any]:
        lines = self.cache.read_text().splitlines() if self.cache and self.cache.exists() else []
        return dict(map(json.loads, lines))

    @cached_property
    def typed(self) -> pd.DataFrame:
        """With text as categories, and names that LightGBM accepts."""
        frame = self.X.astype(dict.fromkeys(self.text, "category"))
        return frame.set_axis([f"c{at}" for at in range(frame.shape[1])], axis=1)

    def score(self, predicted: np.ndarray) -> float:
        """R² or AUC on the test rows."""
        return float((r2_score if self.measured else roc_auc_score)(self.y[self.test], predicted))

    def _tested(self, model: Any, X: pd.DataFrame, nudge: float = 0) -> float:
        model.fit(X.iloc[self.train], self.y[self.train] + nudge)
        rows = X.iloc[self.test]
        return self.score(model.predict(rows) if self.measured else model.predict_proba(rows)[:, 1])

    def selected(self) -> rc.Result:
        """pol's measurement has only 11 values, so it would be taken for classes."""
        kind = "measurement" if self.measured else "classes"
        return rc.select(self.X.iloc[self.train], self.y[self.train], target_type=kind, threads=1)

    def judged(self, columns: Sequence[int] | None = None) -> float:
        """LightGBM's score on these columns, or on all."""
        columns = sorted(range(self.X.shape[1]) if columns is None else columns)
        if not columns:
            return self.score(np.full(len(self.test), self.y[self.train].mean()))
        return self.remembered(
            f"LightGBM {columns}", lambda: self._tested(lightgbm(self.measured), self.typed.iloc[:, columns])
        )

    def elimination(self) -> list[int]:
        return self.remembered(
            "elimination", lambda: elimination_order(self.typed.iloc[self.train], self.y[self.train])
        )

    def boruta(self) -> list[int]:
        """The columns that 20 rounds of Boruta confirm or leave tentative, with 50 trees of depth 5."""

        def confirmed() -> list[int]:
            from boruta import BorutaPy
            from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

            kind = RandomForestRegressor if self.measured else RandomForestClassifier
            numbers = self.typed.apply(lambda cells: cells.cat.codes if cells.dtype == "category" else cells)
            numbers = numbers.astype(float).fillna(numbers.median()).to_numpy()[self.train]
            forest = kind(max_depth=5, max_features="sqrt", max_samples=0.5)
            found = BorutaPy(forest, 50, max_iter=20, random_state=0).fit(numbers, self.y[self.train])
            return np.flatnonzero(found.support_ | found.support_weak_).tolist()

        return self.remembered("Boruta", confirmed)

    def scorecard(self, columns: int | None = None) -> list[float]:
        """The score and the number of bins of optbinning's scorecard, on its best so many columns."""

        def fitted() -> list[float]:
            card = optbinning_scorecard(list(self.X), self.text, self.measured, columns)
            X = self.X.astype(dict.fromkeys(self.text, object))
            nudge = 1e-9 if self.measured else 0  # It takes whole numbers for classes.
            score, table = self._tested(card, X, nudge), card.table("detailed")
            return [score, int((table["Count"] > 0).sum())]

        return self.remembered(f"scorecard {columns}", fitted)

    def figs(self, splits: int) -> list[float]:
        """The score and the number of leaves of FIGS, with text one-hot and gaps at the median."""

        def fitted() -> list[float]:
            from imodels import FIGSClassifier, FIGSRegressor

            model = (FIGSRegressor if self.measured else FIGSClassifier)(max_rules=splits)
            X = pd.get_dummies(self.typed).astype(float)
            score = self._tested(model, X.fillna(X.iloc[self.train].median()))
            return [score, int(model.complexity_) + len(model.trees_)]

        return self.remembered(f"FIGS {splits}", fitted)

    def ebm(self) -> list[float]:
        """The score and the number of terms of interpret's EBM, with one bag, 5 pairs and larger steps."""

        def fitted() -> list[float]:
            from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor

            kind = ExplainableBoostingRegressor if self.measured else ExplainableBoostingClassifier
            settings = {"max_bins": 256, "learning_rate": 0.05, "smoothing_rounds": 50, "max_rounds": 600}
            model = kind(outer_bags=1, interactions=5, early_stopping_rounds=30, n_jobs=1, **settings)
            return [self._tested(model, self.typed), int(sum(map(np.count_nonzero, model.term_scores_)))]

        return self.remembered("EBM", fitted)


def optbinning_scorecard(
    names: list[str], text: list[str], measured: bool, columns: int | None = None
) -> Any:
    from optbinning import BinningProcess, Scorecard
    from sklearn.linear_model import LinearRegression, LogisticRegression

    best = columns and {"woe" if measured else "iv": {"strategy": "highest", "top": columns}}
    process = BinningProcess(names, categorical_variables=text, selection_criteria=best)
    return Scorecard(process, LinearRegression() if measured else LogisticRegression(max_iter=300))


def splits(name: str, cache: Path | None) -> list[Fold]:
    X, y = noisy_tables.load(name)
    numbered = enumerate(noisy_tables.folds(y))
    return [Fold(X, y, rows, cache and cache / f"{name}-{number}.jsonl") for number, rows in numbered]


def report(figures: Callable[[Fold], dict[str, float]], description: str) -> None:
    """A table of each table's mean figures over its folds, for each half and each kind of target."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("half", nargs="?", choices=noisy_tables.CLASSES)
    parser.add_argument(
        "--cache", type=Path, help="an existing folder for the judge's and the rivals' scores"
    )
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    for half in [given.half] if given.half else noisy_tables.CLASSES:
        for metric, halves in (("AUC", noisy_tables.CLASSES), ("R²", noisy_tables.MEASUREMENTS)):
            means = {
                name: pd.DataFrame(map(figures, splits(name, given.cache))).mean() for name in halves[half]
            }
            table = pd.DataFrame(means).T
            header(f"{half}, {metric}", *table.columns)
            for name, cells in [*table.iterrows(), ("mean", table.mean()), ("standard error", table.sem())]:
                row(name, *(f"{cell:.4f}" if abs(cell) < 1 else f"{cell:.1f}" for cell in cells))
