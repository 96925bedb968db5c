"""`reduce` and `coarsen`."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any, Unpack, get_args

from msgspec.structs import replace

from roughcut.api.decision_system import DecisionSystem
from roughcut.api.inputs import options_used, result_of, table_of
from roughcut.api.relations import reduce_by_relation
from roughcut.engine.criterion import Criterion
from roughcut.engine.methods import MethodName, RelationName, checked_method, checked_tolerance
from roughcut.engine.requirements import keeping_value, tolerating
from roughcut.errors import RoughcutError, unknown
from roughcut.evaluation.types import Classifier, Folds, Scoring
from roughcut.frames.types import Names, RowValues, Table, Target
from roughcut.model.answer import Answer, Prefixes
from roughcut.model.naming import answer_of
from roughcut.model.options import SearchOptions
from roughcut.model.training import Training
from roughcut.parallel import using_threads
from roughcut.reduction import placing, search
from roughcut.reduction.prior import Prior
from roughcut.reduction.wording import has_placed_splits
from roughcut.relations.methods import Directions, checked_likeness, refuse_update
from roughcut.results.parts import FreshParts
from roughcut.results.result import Result
from roughcut.splits.problem import Fewest, Wishes
from roughcut.table.encoded_table import EncodedTable
from roughcut.table.options import TableKeywords, as_names, whole_number
from roughcut.updating.changes import changes_between, start_of
from roughcut.updating.memory import Memory
from roughcut.updating.sufficiency_cache import SufficiencyCache

_DEFAULTS = SearchOptions()
_MOST_EFFORT = 10_000


def reduce(
    data: Table | DecisionSystem,
    target: Target | None = None,
    *,
    method: MethodName | RelationName | None = None,
    beta: float | None = None,
    radius: float | None = None,
    directions: Directions | None = None,
    tolerance: float | None = None,
    fewest: Fewest | None = None,
    max_columns: int | None = None,
    effort: float | None = None,
    prune: bool | None = None,
    classifier: Classifier | None = None,
    cv: Folds | None = None,
    scoring: Scoring | None = None,
    start: Result | None = None,
    relearn: bool = False,
    max_rules: int | None = None,
    sample_weight: RowValues | None = None,
    threads: int | None = None,
    **options: Unpack[TableKeywords],
) -> Result:
    """The fewest columns, with the fewest cuts and groups, that decide the target as well as all columns do.

    By default it places the cuts itself, and loses nothing of the raw values. With other `scales`, with
    `prune=False` or with a `classifier`, it chooses among each column's fixed scales.

    Args:
        data: A table, as for `DecisionSystem`, or such a system.
        target: A column's name or position (by default the last), or one value for each row.
        method: "adas" (the default), "entropy", "vppe" or "positive-region". Or one in which rows are alike
            without being equal: "incomplete", "neighbourhood", "fuzzy" or "dominance".
        beta: For "vppe" and "positive-region": the share of a granule's rows that a class needs, in (0.5, 1]
            (default 1).
        radius: For "neighbourhood" (default 0.15) and "fuzzy" (0.25), as a share of each column's range.
        directions: For "dominance": whether a column is better "up" or "down". The others' are inferred.
        tolerance: The share of what all columns gain that may be lost (default 0).
        fewest: What is made small: "size" (the default), which is columns × splits, or "splits".
        max_columns: The most columns to keep. If no exact answer is found within it, `exact` is false.
        effort: A multiple of the default amount of search (default 1). 0 gives the greedy answer.
        prune: False keeps every column that the forward search added.
        classifier: "knn", "tree", "svm", "bayes", "forest" or any scikit-learn classifier. In place of
            pruning, it keeps the prefix of the forward search that it scores best on.
        cv: The classifier's folds: a number (default 5), or a scikit-learn splitter.
        scoring: The classifier's score, as scikit-learn names or makes it (default "accuracy").
        start: An earlier result to bring up to date. Options that are not given are taken from it.
        relearn: Place or learn the cuts anew, in place of starting from those of the start.
        max_rules: The most rules that the result will hold (default 10,000).
        sample_weight: How much each row counts. A whole number is the same as repeating the row.
        threads: By default, one for each core.
        **options: How the table is encoded: see `TableKeywords`.
    """
    before = _options_of(start)
    if start:
        refuse_update(method, start.method)
        if method in (None, start.method):
            method, beta = start.method, before.beta if beta is None else beta  # type: ignore[assignment]
    likeness = checked_likeness(method, beta, radius, directions)
    checked, share = checked_method("adas" if method is None or likeness else method, beta)
    tolerance = checked_tolerance(before.tolerance if tolerance is None else tolerance)
    prune = before.prune if prune is None else bool(prune)
    judging = _judging({"classifier": classifier, "cv": cv, "scoring": scoring}, before, start)
    plain, objects = _as_stored(judging)
    earlier, is_system = start.parts.answer if start else None, isinstance(data, DecisionSystem)
    scales = data.table.options.scales if isinstance(data, DecisionSystem) else options.get("scales")
    fixed = likeness or not prune or judging["classifier"] is not None
    places_splits = (scales or before.scales) == "auto" and not fixed
    asked = _asked({"fewest": fewest, "max_columns": max_columns, "effort": effort}, before, places_splits)
    if likeness:
        stored = plain | {"tolerance": tolerance, "prune": prune, "objects": objects, "max_rules": max_rules}
        return reduce_by_relation(likeness, (data, target, options, sample_weight), judging, threads, stored)
    if before.weighted and sample_weight is None and not is_system:
        raise RoughcutError(
            "The start was made with sample_weight, which a model does not hold. "
            "Give the weights again: all 1, if the rows now count equally."
        )
    # A search's own cuts are too few to serve as a ladder, and it starts from old ones in another way.
    unpinned = places_splits or bool(earlier and has_placed_splits(earlier))

    with using_threads(threads):
        table, keep = table_of(
            data, target, options, sample_weight, earlier, relearn or (unpinned and not is_system)
        )
        judge = None
        if places_splits:
            prior = _prior(data, table, table.criterion(checked, share), earlier)
            wishes = Wishes(**asked, keep=keep, bins=table.options.bins)
            old = None if earlier is None or relearn else start_of(table, earlier)
            training = placing.reduce(prior, wishes, share, tolerance, old)
        else:
            criterion = table.searchable_criterion(checked, share)
            if judging["classifier"] is not None:
                from roughcut.evaluation.prefixes import PrefixJudge  # scikit-learn is slow to import.

                table.in_memory("A classifier")
                judge = PrefixJudge(table, **judging, shortest=len(keep))
            found = search.reduce(
                _prior(data, table, criterion, earlier),
                tolerance=tolerance,
                keep=keep,
                pruning=prune,
                best_prefix=judge.best_prefix if judge else None,
            )
            training = Training(table, criterion, found, judging)
        used = options_used(
            table,
            keep,
            beta=beta and float(share),
            tolerance=tolerance,
            prune=prune,
            objects=objects,
            max_rules=before.max_rules if max_rules is None else max_rules,
            weighted=table.target.weighted or table.target.unit != 1,
            **asked,
            **plain,
        )
        answer = answer_of(training, "reduce", used)
    if judge:
        names = plain | objects
        answer = replace(
            answer, prefixes=Prefixes(names["classifier"], names["scoring"], judge.scores, judge.baseline)
        )
    if earlier:
        answer = replace(answer, changes=changes_between(earlier, answer))
    return Result(FreshParts(answer, training))


def _options_of(start: Result | None) -> SearchOptions:
    if start is None:
        return _DEFAULTS
    if not isinstance(start, Result):
        raise RoughcutError("start must be a result of reduce. To start from a file, use rc.load(path).")
    if start.task == "select":
        raise RoughcutError("Only a result of reduce can be updated. This one is of select: run that again.")
    return start.options


def _asked(given: dict[str, Any], before: SearchOptions, places_splits: bool) -> dict[str, Any]:
    """The options of the search for splits: as given, else as the start had them."""
    if not places_splits:
        if misplaced := [
            name for name, value in given.items() if value not in (None, getattr(_DEFAULTS, name))
        ]:
            raise RoughcutError(
                f"{misplaced[0]} is for the search that places its own cuts, so it cannot be given with "
                "prune=False, a classifier, scales other than 'auto', or a method for rows that are alike."
            )
        return {}
    fewest, most, effort = (
        getattr(before, name) if value is None else value for name, value in given.items()
    )
    if not isinstance(fewest, str) or fewest not in get_args(Fewest):
        raise unknown("value of fewest", fewest, get_args(Fewest))
    if isinstance(effort, bool) or not isinstance(effort, Real) or not 0 <= float(effort) <= _MOST_EFFORT:
        raise RoughcutError(f"effort must be a number from 0 to {_MOST_EFFORT:,}, not {effort!r}.")
    most = None if most is None else whole_number("max_columns", most, 1)
    return {"fewest": fewest, "max_columns": most, "effort": float(effort)}


def _prior(data: object, table: EncodedTable, criterion: Criterion, start: Answer | None) -> Prior:
    if isinstance(data, DecisionSystem):
        return Memory(table, criterion, data.cache, start)
    return Memory(table, criterion, SufficiencyCache(), start) if start else Prior(table, criterion)


def _as_stored(judging: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those options that a model file can hold, and the names of the objects given for the others."""
    plain, objects = {}, {}
    for name, value in judging.items():
        if isinstance(value, str | Integral | None):
            plain[name] = int(value) if isinstance(value, Integral) else value
        else:
            objects[name] = getattr(value, "__name__", type(value).__name__)
    return plain, objects


def _judging(given: dict[str, Any], before: SearchOptions, start: Result | None) -> dict[str, Any]:
    """The classifier, its folds and its scoring: as given, else as the start had them."""
    live = start.parts.training.objects if start and start.parts.training else {}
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


def coarsen(
    system: DecisionSystem | Table,
    columns: Names,
    *,
    method: MethodName = "adas",
    beta: float | None = None,
    tolerance: float = 0.0,
    threads: int | None = None,
) -> Result:
    """The coarsest scales at which these columns keep the value that they have at their finest.

    Args:
        system: A `DecisionSystem`, or a table whose target is its last column.
        columns: A name, or several.
        method: "adas" (the default), "entropy", "vppe" or "positive-region".
        beta: For the last two: the share of a granule's rows that a class needs, in (0.5, 1] (default 1).
        tolerance: The share of what these columns gain that may be lost.
        threads: By default, one for each core.
    """
    (checked, share), tolerance = checked_method(method, beta), checked_tolerance(tolerance)
    with using_threads(threads):
        table, _ = table_of(system, None, {})
        scales = table.scales_of(columns if isinstance(columns, Mapping) else as_names(columns))
        chosen = list(scales)
        if scales != table.finest(chosen):
            raise RoughcutError(
                "coarsen starts from each column's finest scale, so it cannot take others. "
                "Give the names alone, or a system whose hierarchies end at those scales."
            )
        criterion = table.searchable_criterion(checked, share)
        if tolerance:
            enough = tolerating(criterion, tolerance, criterion.root.refine(chosen))
        else:
            enough = keeping_value(criterion, chosen)
        prior = _prior(system, table, criterion, None)
        found = search.settle(prior, enough, chosen, chosen, prior.core(), proven={})
        used = options_used(table, [], beta=beta and float(share), tolerance=tolerance)
        return result_of(Training(table, criterion, found), "coarsen", used)
