"""`evaluate`."""

from collections import Counter
from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from msgspec.structs import replace

from roughcut import progress
from roughcut.api.costs import checked_costs
from roughcut.api.decision_system import DecisionSystem
from roughcut.api.engines import open_anywhere
from roughcut.api.inputs import table_of
from roughcut.api.reducing import reduce
from roughcut.api.selecting import class_factors, select, weights_by_label
from roughcut.errors import RoughcutError, unknown
from roughcut.evaluation.classifiers import make_classifier
from roughcut.evaluation.figures import Evaluation, Scores
from roughcut.evaluation.folds import checked_folds, splits_of
from roughcut.evaluation.judging import Judge
from roughcut.evaluation.types import Classifier, Folds
from roughcut.frames.adapting import as_column
from roughcut.frames.column import Column
from roughcut.frames.sources import Source
from roughcut.frames.types import RowValues, Table, Target
from roughcut.parallel import using_threads
from roughcut.results.result import Result
from roughcut.scales.spelling import spell, unique_labels
from roughcut.table.encoded_table import EncodedTable
from roughcut.table.encoding import encode_table
from roughcut.table.options import TableOptions

_TASKS: dict[str, tuple[Callable[..., Result], tuple[str, ...]]] = {
    "select": (select, ("max_columns", "n_columns", "class_weight", "costs")),
    "reduce": (reduce, ("method", "beta", "radius", "directions", "tolerance", "prune", "scoring")),
}


def evaluate(
    data: Table,
    target: Target | None = None,
    *,
    task: Literal["select", "reduce"] = "select",
    classifier: Classifier | None = None,
    best_prefix: bool | None = None,
    folds: int | None = None,
    cv: Folds | None = None,
    groups: str | RowValues | None = None,
    time: str | RowValues | None = None,
    sample_weight: RowValues | None = None,
    threads: int | None = None,
    **options: Any,
) -> Evaluation:
    """What the cut costs: cross-validation with the ladders and the whole search inside each fold.

    Args:
        data: A table, as for `DecisionSystem`.
        target: A column's name or position (by default the last), or one value for each row.
        task: The search to evaluate.
        classifier: The judge of the columns: "forest" (the default), "knn", "tree", "svm", "bayes" or any
            scikit-learn classifier.
        best_prefix: Whether the judge also chooses the prefix of `reduce`. By default it does if it is given.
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
    search, asked = _task_options(task, options, classifier, best_prefix)
    classifier = "forest" if classifier is None else classifier
    judge_name = classifier if isinstance(classifier, str) else type(classifier).__name__
    make_classifier(classifier, 1)  # A bad one is refused before any work.
    cv = checked_folds(folds, cv, groups is not None, time is not None)

    with using_threads(threads):
        whole_options = TableOptions().updated(options)
        keywords = options | {"hierarchies": whole_options.hierarchies}  # Their files are read once.
        source = open_anywhere(data, whole_options)
        whole, _ = table_of(
            source, target, _without(keywords, groups, time), sample_weight, in_memory="evaluate"
        )
        splitting, splits = splits_of(whole, cv, *(_values(source, whole, by) for by in (groups, time)))
        if "costs" in asked:
            asked["costs"] = checked_costs(whole, asked["costs"])
        factors = class_factors(whole.target, asked.get("class_weight"))
        if hasattr(asked.get("class_weight"), "items"):  # With every class named, a fold may lack some.
            asked["class_weight"] = weights_by_label(whole.target, factors)
        used = source if whole.target.used is None else source.take(whole.target.used)

        results, scores = [], []
        for number, (train, test) in enumerate(splits):
            progress.report(f"Fold {number + 1} of {len(splits)}", number / len(splits))
            with progress.listening(None):
                table = _table_of_fold(whole, used, train)
                result = search(DecisionSystem.of(table), **_for_fold(asked, table))
            judge = Judge(classifier, table, used, whole.target, factors, train, test)
            scales = {name: (result.ladders[name], at.scale) for name, at in result.scales.items()}
            scores.append(judge.compare(scales))
            results.append(result.columns)

    kept, at_scales, all_columns, guessing = map(Scores.of, zip(*scores, strict=True))
    times_chosen = Counter(name for columns in results for name in columns).most_common()
    return Evaluation(
        task=task,
        classifier=judge_name,
        folds=len(splits),
        kept=kept,
        all_columns=all_columns,
        guessing=guessing,
        column_counts=list(map(len, results)),
        chosen={name: times / len(splits) for name, times in times_chosen},
        at_scales=None if result.raw else at_scales,
        target=whole.target.name,
        rows=whole.whole.size,
        candidates=len(whole.catalog.names),
        splitting=splitting,
        best_prefix="classifier" in asked,
        set_aside=dict(whole.set_aside),
    )


def on_all_rows(
    evaluation: Evaluation,
    data: Any,
    *,
    task: str,
    classifier: Any = None,
    best_prefix: bool | None,
    groups: Any,
    time: Any,
    **options: Any,
) -> Result:
    """The search that `evaluate` judged with these arguments, once more on the whole table."""
    search, asked = _task_options(task, options, classifier, best_prefix)
    result = search(data, **asked, **_without(options, groups, time))
    result.evaluation = evaluation
    return result


def _without(keywords: dict[str, Any], *splitters: Any) -> dict[str, Any]:
    """A column that makes the folds is no candidate, unless it is to be kept."""
    given = TableOptions().updated({name: keywords.get(name) for name in ("ignore", "keep")})
    named = [name for name in splitters if isinstance(name, str) and name not in given.keep]
    return keywords | {"ignore": [*given.ignore, *named]}


def _task_options(
    task: Any, options: dict[str, Any], classifier: Any, best_prefix: bool | None
) -> tuple[Callable[..., Result], dict[str, Any]]:
    """The task's function and its own options, which are taken out of `options`."""
    if not isinstance(task, str) or task not in _TASKS:
        raise unknown("task", task, _TASKS)
    asked = {}
    for owner, (_, names) in _TASKS.items():
        for name in names:
            if (value := options.pop(name, None)) is not None:
                if owner != task:
                    raise RoughcutError(f"{name} is an option of the task {owner!r}, not of {task!r}.")
                asked[name] = value
    if best_prefix and task != "reduce":
        raise RoughcutError(f"best_prefix is an option of the task 'reduce', not of {task!r}.")
    if task == "reduce" and (classifier is not None if best_prefix is None else best_prefix):
        asked["classifier"] = "forest" if classifier is None else classifier
    return _TASKS[task][0], asked


def _values(source: Source, whole: EncodedTable, given: Any) -> Column | None:
    """`groups` or `time`, for the rows that are used."""
    if given is None:
        return None
    if isinstance(given, str):
        column = source.column(source.position(given))
    elif np.ndim(given) != 1 or len(given) != source.rows:
        raise RoughcutError(
            f"groups and time take a column's name, or one value for each of {source.rows:,} rows."
        )
    else:
        column = as_column(given)[1]
    return column if whole.target.used is None else column.take(whole.target.used)


def _table_of_fold(whole: EncodedTable, source: Source, rows: np.ndarray) -> EncodedTable:
    """The training rows, encoded afresh. Only the classes, and what is set aside, come from all rows."""
    target = whole.target
    left_out = [*whole.options.ignore, *whole.set_aside, *([target.name] if whole.target_is_column else [])]
    others = [name for name in source.names if name != target.name or not whole.target_is_column]
    fixed = {"ignore": left_out, "keep_identifiers": True, "target_bins": None, "target_cuts": None}
    options = replace(whole.options.restricted(others), **fixed)
    labels = unique_labels([spell(value) for value in target.classes])
    classes = Column("text", target.codes[rows], categories=labels, ordered=target.ordered)
    weights = target.weights[rows] / target.unit if target.weighted else None
    return encode_table(source.take(rows), classes, options, weights)


def _for_fold(asked: dict[str, Any], table: EncodedTable) -> dict[str, Any]:
    """A fold's ladder may be of another height than the costs are for, and that is no error."""
    if "costs" not in asked:
        return asked
    costs = {name: asked["costs"][name] for name in table.catalog.names}
    for name, height in zip(costs, table.catalog.heights.tolist(), strict=True):
        if isinstance(costs[name], list):
            costs[name] = (costs[name] + costs[name][-1:] * height)[:height]
    return asked | {"costs": costs}
