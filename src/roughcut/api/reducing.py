"""`reduce` and `coarsen`."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any, Unpack

from roughcut.api.inputs import options_used, table_of
from roughcut.engine.methods import Method, checked_beta, checked_tolerance
from roughcut.errors import RoughcutError
from roughcut.parallel import using_threads
from roughcut.reduction import search
from roughcut.results.from_search import changes_between, reduct_result, start_from
from roughcut.results.result import Prefixes, Result, SearchOptions
from roughcut.table.options import TableKeywords, as_names

_DEFAULTS = SearchOptions()


def reduce(
    data: Any,
    target: Any = None,
    *,
    method: Method | None = None,
    beta: float | None = None,
    tolerance: float | None = None,
    prune: bool | None = None,
    classifier: Any = None,
    cv: Any = None,
    scoring: Any = None,
    start: Result | None = None,
    relearn: bool = False,
    max_rules: int | None = None,
    sample_weight: Any = None,
    threads: int | None = None,
    **options: Unpack[TableKeywords],
) -> Result:
    """The fewest columns, at their coarsest scales, that decide the target as well as all columns do.

    `data` and `target` are as for `DecisionSystem`, which also takes `options`; or `data` is such a system.

    - `method`: "adas" (the default), "entropy", or, with `beta` in (0.5, 1], "vppe" or "positive-region".
    - `tolerance`: the share of what all columns gain that may be lost (default 0).
    - `prune=False` keeps every column that the forward search added.
    - `classifier`: "knn", "tree", "svm", "bayes", "forest" or any scikit-learn classifier. It keeps the best
      prefix of the forward search, by `scoring` (default "accuracy") over `cv` (default 5 folds).
    - `start`: an earlier result to bring up to date. Options that are not given are taken from it, and its
      columns keep their cuts unless `relearn` is set.
    """
    before = _DEFAULTS
    if start is not None:
        if not isinstance(start, Result):
            raise RoughcutError("start must be a result of reduce. To start from a file, use rc.load(path).")
        if start.task == "select":
            raise RoughcutError(
                "Only a result of reduce can be updated. This one is of select: run that again."
            )
        before = start.options
        if method in (None, start.method):
            method, beta = start.method, before.beta if beta is None else beta  # type: ignore[assignment]
    method = "adas" if method is None else method
    share = checked_beta(method, beta)
    tolerance = checked_tolerance(before.tolerance if tolerance is None else tolerance)
    prune = before.prune if prune is None else bool(prune)
    judging = _judging({"classifier": classifier, "cv": cv, "scoring": scoring}, before, start)

    with using_threads(threads):
        table, keep = table_of(data, target, options, sample_weight, start, relearn)
        criterion = table.searchable_criterion(method, share)
        judge = None
        if judging["classifier"] is not None:
            from roughcut.evaluation.prefixes import PrefixJudge

            judge = PrefixJudge(table.in_memory("A classifier"), **judging, shortest=len(keep))
        found = search.reduce(
            table,
            criterion,
            tolerance=tolerance,
            keep=keep,
            pruning=prune,
            best_prefix=judge.best_prefix if judge else None,
            start=start_from(table, start) if start else None,
        )
        plain = {
            name: int(value) if isinstance(value, Integral) else value for name, value in judging.items()
        }
        objects = {
            name: _name_of(value) for name, value in plain.items() if not isinstance(value, str | int | None)
        }
        plain = {name: value for name, value in plain.items() if name not in objects}
        used = options_used(
            table,
            keep,
            beta=beta and float(share),
            tolerance=tolerance,
            prune=prune,
            objects=objects,
            max_rules=before.max_rules if max_rules is None else max_rules,
            **plain,
        )
        result = reduct_result(table, criterion, found, "reduce", used)
    if judge:
        names: dict[str, Any] = plain | objects
        result.prefixes = Prefixes(names["classifier"], names["scoring"], judge.scores, judge.baseline)
    if start is not None:
        result.changes = changes_between(start, result)
    vars(result)["judging"] = judging
    return result


def _judging(given: dict[str, Any], before: SearchOptions, start: Result | None) -> dict[str, Any]:
    """The classifier, its folds and its scoring: as given, else as the start had them."""
    live = vars(start).get("judging", {}) if start else {}
    chosen = {}
    for name, value in given.items():
        if value is None and name in before.objects and name not in live:
            raise RoughcutError(
                f"The start was made with {name}={before.objects[name]}, "
                "which a model file cannot hold. Give it again."
            )
        chosen[name] = live.get(name, getattr(before, name)) if value is None else value
    if chosen["classifier"] is None and (given["cv"] is not None or given["scoring"] is not None):
        raise RoughcutError("cv and scoring say how a classifier is scored, so they need classifier too.")
    return chosen


def _name_of(thing: Any) -> str:
    return getattr(thing, "__name__", type(thing).__name__)


def coarsen(
    system: Any,
    columns: str | Iterable[str],
    *,
    method: Method = "adas",
    beta: float | None = None,
    tolerance: float = 0.0,
    threads: int | None = None,
) -> Result:
    """The coarsest scales at which these columns keep the value that they have at their finest."""
    share, tolerance = checked_beta(method, beta), checked_tolerance(tolerance)
    with using_threads(threads):
        table, _ = table_of(system, None, {})
        chosen = [table.position(name) for name in as_names(columns)]
        criterion = table.searchable_criterion(method, share)
        enough = (
            criterion.tolerating(tolerance, criterion.root.refine(chosen))
            if tolerance
            else criterion.value_of(chosen)
        )
        core = search.find_core(table, criterion)
        found = search.settle(table, criterion, enough, chosen, order=chosen, core=core, proven={})
        used = options_used(table, [], beta=beta and float(share), tolerance=tolerance)
        return reduct_result(table, criterion, found, "coarsen", used)
