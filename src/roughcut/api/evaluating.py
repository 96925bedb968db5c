"""`evaluate`."""

from typing import Any, Literal

import numpy as np

from roughcut import progress
from roughcut.api.costs import checked_costs
from roughcut.api.decision_system import DecisionSystem
from roughcut.api.engines import open_anywhere
from roughcut.api.evaluated_tasks import Task, by_method, methods_of, task_and_options
from roughcut.api.inputs import table_of
from roughcut.api.select_inputs import prepared
from roughcut.api.selecting import class_factors, weights_by_label
from roughcut.api.trials import Contender, table_of_fold
from roughcut.errors import RoughcutError, needs_memory
from roughcut.evaluation.classifiers import make_judge
from roughcut.evaluation.comparison import Comparison
from roughcut.evaluation.figures import Evaluation
from roughcut.evaluation.folds import checked_folds, ranks_of, splits_of
from roughcut.evaluation.judging import Fold, Truth
from roughcut.evaluation.measuring import checked_scorer
from roughcut.evaluation.scores import Scores
from roughcut.evaluation.types import Classifier, Folds, Scoring
from roughcut.frames.adapting import as_column
from roughcut.frames.column import Column
from roughcut.frames.sources import Source
from roughcut.frames.types import RowValues, Table, Target
from roughcut.parallel import using_threads
from roughcut.results.result import Result
from roughcut.table.encoded_table import EncodedTable
from roughcut.table.options import TableOptions
from roughcut.table.target import find_target


def evaluate(
    data: Table,
    target: Target | None = None,
    *,
    task: Literal["select", "reduce", "shortest"] | None = None,
    classifier: Classifier | None = None,
    best_prefix: bool | None = None,
    scoring: Scoring | None = None,
    folds: int | None = None,
    cv: Folds | None = None,
    groups: str | RowValues | None = None,
    time: str | RowValues | None = None,
    sample_weight: RowValues | None = None,
    threads: int | None = None,
    **options: Any,
) -> Evaluation | Comparison:
    """How the model would do on new rows: cross-validation with the whole search inside each fold.

    With a list of methods as `method`, the result is a `Comparison` of them on the same folds.

    Args:
        data: A table, as for `DecisionSystem`.
        target: A column's name or position (by default the last), or one value for each row.
        task: The search to evaluate. By default "select", or "reduce" for a list of methods.
        classifier: The judge of the columns: "forest" (the default), "knn", "tree", "svm", "bayes" or any
            scikit-learn classifier. For a measurement, a regressor.
        best_prefix: Whether the judge also chooses the prefix of `reduce`. By default it does if it is given.
        scoring: One more figure, as scikit-learn names or makes it. The best prefix is chosen by it too.
        folds: The number of stratified folds (default 5).
        cv: In place of those, any scikit-learn splitter, or (train, test) positions.
        groups: A column's name, or a value for each row. No group is both trained and tested on.
        time: Likewise. Each fold is tested on rows later than all that it was trained on.
        sample_weight: How much each row counts. A whole number is the same as repeating the row.
        threads: By default, one for each core.
        **options: Those of the task's function.
    """
    if isinstance(data, DecisionSystem):
        raise RoughcutError(
            "evaluate learns the scales inside each fold, so give it the table, not a system."
        )
    searching, asked = task_and_options(task, options, classifier, best_prefix, scoring)
    judge, scorer = "forest" if classifier is None else classifier, scoring and checked_scorer(scoring)
    cv = checked_folds(folds, cv, groups is not None, time is not None)

    with using_threads(threads):
        table_options = TableOptions().updated(options)
        keywords = options | {"hierarchies": table_options.hierarchies}  # Their files are read once.
        source = open_anywhere(data, table_options)
        if source.on_cluster:
            raise needs_memory("evaluate")
        whole, truth = _whole(
            searching, asked, source, target, _without(keywords, groups, time), sample_weight
        )
        make_judge(judge, 1, truth.measurement is not None)  # A bad one is refused before any search.
        parting = {name: _ranks(source, whole, name, by) for name, by in (("groups", groups), ("time", time))}
        splitting, splits = splits_of(whole, cv, **parting)
        used = source if whole.target.used is None else source.take(whole.target.used)
        trials = {method: Contender(searching, keywords) for method, keywords in by_method(asked).items()}
        all_columns, guessing = [], []
        for number, (train, test) in enumerate(splits):
            progress.report(f"Fold {number + 1} of {len(splits)}", number / len(splits))
            with progress.listening(None):
                fold = Fold(judge, scorer, table_of_fold(whole, used, truth, train), used, truth, train, test)
                for trial in trials.values():
                    trial.run(fold, parting)
                all_columns.append(fold.with_columns(whole.catalog.names))
                guessing.append(fold.guessing())

    shared = {
        "task": searching.name,
        "classifier": _name_of(judge),
        "folds": len(splits),
        "all_columns": Scores.of(all_columns, truth.names),
        "guessing": Scores.of(guessing, truth.names),
        "target": whole.target.name,
        "rows": whole.whole.size,
        "candidates": len(whole.catalog.names),
        "splitting": splitting,
        "best_prefix": "classifier" in asked,
        "set_aside": dict(whole.set_aside),
        "event": None if truth.event is None else truth.names[truth.event],
        "scoring": scoring and _name_of(scoring),
    }
    evaluations = {method: trial.evaluation(truth.names, shared) for method, trial in trials.items()}
    if methods_of(asked) is None:
        return evaluations[""]
    return Comparison(evaluations, {method: trial.seconds for method, trial in trials.items()})


def on_all_rows(
    evaluation: Evaluation,
    data: Any,
    *,
    task: str | None,
    classifier: Any = None,
    best_prefix: bool | None,
    scoring: Any = None,
    groups: Any,
    time: Any,
    **options: Any,
) -> Result:
    """The search that `evaluate` judged with these arguments, once more on the whole table."""
    searching, asked = task_and_options(task, options, classifier, best_prefix, scoring)
    if searching.takes("groups"):
        asked |= {"groups": groups, "time": time}
    result = searching.search(data, **asked, **_without(options, groups, time))
    result.evaluation = evaluation
    return result


def _whole(
    task: Task, asked: dict[str, Any], source: Source, target: Any, keywords: dict[str, Any], weights: Any
) -> tuple[EncodedTable, Truth]:
    """All rows, encoded. What must be the same in every fold is settled here, and written into `asked`."""
    values = None
    if task.takes("target_type"):
        given = prepared(source, target, keywords, weights, asked.get("target_type"), None, None)
        whole, asked["target_type"] = given.table, "measurement" if given.measured else "classes"
        if given.measured:
            values = _used(whole, find_target(source, target)[1]).data.astype(float)
            if not np.isfinite(values).all():
                raise RoughcutError(
                    f"The target {whole.target.name!r} is infinite in some rows, so no error is finite."
                )
    else:
        whole, _ = table_of(source, target, keywords, weights)
    if "costs" in asked:
        asked["costs"] = checked_costs(whole, asked["costs"])
    factors = class_factors(whole.target, asked.get("class_weight"))
    if hasattr(asked.get("class_weight"), "items"):  # With every class named, a fold may lack some.
        asked["class_weight"] = weights_by_label(whole.target, factors)
    return whole, Truth(whole.target, values, factors)


def _name_of(given: Any) -> str:
    """Of an estimator or a scorer."""
    if isinstance(given, str):
        return given
    return getattr(given, "__name__", type(given).__name__ if hasattr(given, "fit") else "scoring")


def _without(keywords: dict[str, Any], *splitters: Any) -> dict[str, Any]:
    """A column that makes the folds is no candidate, unless it is to be kept."""
    given = TableOptions().updated({name: keywords.get(name) for name in ("ignore", "keep")})
    named = [name for name in splitters if isinstance(name, str) and name not in given.keep]
    return keywords | {"ignore": [*given.ignore, *named]}


def _used(whole: EncodedTable, column: Column) -> Column:
    return column if whole.target.used is None else column.take(whole.target.used)


def _ranks(source: Source, whole: EncodedTable, option: str, given: Any) -> np.ndarray | None:
    """Of `groups` or `time`, for the rows that are used."""
    if given is None:
        return None
    if isinstance(given, str):
        column = source.column(source.position(given))
    elif np.ndim(given) != 1 or len(given) != source.rows:
        raise RoughcutError(f"{option} takes a column's name, or one value for each of {source.rows:,} rows.")
    else:
        column = as_column(given)[1]
    return ranks_of(option, _used(whole, column))
