"""A search inside the folds of an evaluation."""

import warnings
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any

import numpy as np
from msgspec.structs import replace

from roughcut.api.decision_system import DecisionSystem
from roughcut.api.evaluated_tasks import Task
from roughcut.errors import RoughcutWarning
from roughcut.evaluation.figures import Evaluation
from roughcut.evaluation.judging import Fold, Truth
from roughcut.evaluation.scores import FoldScores, Scores
from roughcut.frames.column import Column
from roughcut.frames.sources import Source
from roughcut.results.result import Result
from roughcut.table.encoded_table import EncodedTable
from roughcut.table.encoding import encode_table
from roughcut.table.options import TableKeywords, TableOptions


@dataclass
class Contender:
    """One search with its options, and how it has done in the folds so far."""

    task: Task
    asked: dict[str, Any]
    scores: dict[str, list[FoldScores]] = field(default_factory=lambda: defaultdict(list))
    columns: list[list[str]] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)

    def run(self, fold: Fold, parting: dict[str, np.ndarray | None]) -> None:
        start = perf_counter()
        result = self._search(fold, parting)
        self.seconds.append(perf_counter() - start)
        self.columns.append(result.columns)
        self.scores["kept"].append(fold.with_columns(result.columns))
        if not result.raw:  # It has bins, and a model on them.
            scales = {name: (result.ladders[name], at.scale) for name, at in result.scales.items()}
            self.scores["at_scales"].append(fold.with_bins(scales))
            self.scores["model"].append(_scores_of_model(fold, result))

    def _search(self, fold: Fold, parting: dict[str, np.ndarray | None]) -> Result:
        asked, table, truth, rows = _for_fold(self.asked, fold.learned), fold.learned, fold.truth, fold.train
        if not self.task.takes("groups"):
            # Encoded afresh, it has nothing that another method worked out, so that all are timed alike.
            return self.task.search(
                DecisionSystem.of(_encoded(fold.source, truth, rows, table.options)), **asked
            )
        for name, ranks in parting.items():
            # The search holds out groups or periods of its own, if the training rows have enough of them.
            if ranks is not None and 2 * np.bincount(ranks[rows]).max() <= len(rows):
                asked = asked | {name: ranks[rows]}
        y = _classes(truth, rows) if truth.measurement is None else truth.measurement[rows]
        keywords = {name: getattr(table.options, name) for name in TableKeywords.__annotations__}
        return self.task.search(
            fold.source.take(rows), y, sample_weight=_weights(truth, rows), **keywords, **asked
        )

    def evaluation(self, classes: list[str], shared: dict[str, Any]) -> Evaluation:
        times = Counter(name for columns in self.columns for name in columns).most_common()
        scores: dict[str, Any] = {way: Scores.of(folds, classes) for way, folds in self.scores.items()}
        chosen = {name: count / len(self.columns) for name, count in times}
        return Evaluation(column_counts=list(map(len, self.columns)), chosen=chosen, **scores, **shared)


def _scores_of_model(fold: Fold, result: Result) -> FoldScores:
    """Through `predict` and `predict_proba`, as a user of the saved model would get them."""
    rows: Any = fold.source.take(fold.test)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RoughcutWarning)  # Test rows have values that training did not.
        predicted = result.predict(rows)
        if fold.truth.measurement is not None:
            return fold.of_values(predicted)
        codes = {name: code for code, name in enumerate(fold.truth.names)}
        shares = np.zeros((len(predicted), len(codes)))
        shares[:, [codes[name] for name in result.class_values]] = result.predict_proba(rows)
    return fold.of_classes(np.array([codes[name] for name in predicted]), shares)


def table_of_fold(whole: EncodedTable, source: Source, truth: Truth, rows: np.ndarray) -> EncodedTable:
    """The training rows, encoded afresh. Only the classes, and what is set aside, come from all rows."""
    target = whole.target
    left_out = [*whole.options.ignore, *whole.set_aside, *([target.name] if whole.target_is_column else [])]
    others = [name for name in source.names if name != target.name or not whole.target_is_column]
    fixed = {"ignore": left_out, "keep_identifiers": True, "target_bins": None, "target_cuts": None}
    return _encoded(source, truth, rows, replace(whole.options.restricted(others), **fixed))


def _encoded(source: Source, truth: Truth, rows: np.ndarray, options: TableOptions) -> EncodedTable:
    return encode_table(source.take(rows), _classes(truth, rows), options, _weights(truth, rows))


def _classes(truth: Truth, rows: np.ndarray) -> Column:
    return Column("text", truth.target.codes[rows], categories=truth.names, ordered=truth.target.ordered)


def _weights(truth: Truth, rows: np.ndarray) -> np.ndarray | None:
    return truth.weights[rows] if truth.target.weighted else None


def _for_fold(asked: dict[str, Any], table: EncodedTable) -> dict[str, Any]:
    """A fold's ladder may be of another height than the costs are for, and that is no error."""
    if "costs" not in asked:
        return asked
    costs = {name: asked["costs"][name] for name in table.catalog.names}
    for name, height in zip(costs, table.catalog.heights.tolist(), strict=True):
        if isinstance(costs[name], list):
            costs[name] = (costs[name] + costs[name][-1:] * height)[:height]
    return asked | {"costs": costs}
