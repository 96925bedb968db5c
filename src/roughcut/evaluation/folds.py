"""The folds of an evaluation."""

from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

from roughcut.engine.records import content_keys
from roughcut.errors import RoughcutError
from roughcut.evaluation.classifiers import stratified_folds
from roughcut.frames.column import Column
from roughcut.scales.spelling import as_kind
from roughcut.table.encoded_table import EncodedTable
from roughcut.table.options import whole_number

Split = tuple[np.ndarray, np.ndarray]  # Rows to train on, and rows to test on.


def checked_folds(folds: Any, cv: Any, grouped: bool, timed: bool) -> Any:
    """A number of folds, or the user's splitter."""
    if folds is not None and cv is not None:
        raise RoughcutError("Give folds or cv, not both.")
    if grouped and timed:
        raise RoughcutError("Give groups or time, not both. For folds that respect both, pass them as cv.")
    if cv is None or isinstance(cv, str) or not (hasattr(cv, "split") or hasattr(cv, "__iter__")):
        return whole_number("folds", 5 if folds is None and cv is None else folds if cv is None else cv, 2)
    if timed or (grouped and not hasattr(cv, "split")):
        raise RoughcutError(f"These folds are made already, so {'time' if timed else 'groups'} has no use.")
    return cv


def splits_of(
    table: EncodedTable, cv: Any, groups: Column | None, time: Column | None
) -> tuple[str, list[Split]]:
    """How the rows are split, in words, and the splits."""
    classes = table.target.codes
    members = None if groups is None else _ranks("groups", groups)
    if not isinstance(cv, Integral):
        name = type(cv).__name__ if hasattr(cv, "split") else "the given folds"
        return f"by {name}", _given(table, cv, members)
    count = int(cv)
    if time is not None:
        return "each later than its training rows", _in_time(time, count)
    available, unit = (len(classes), "rows") if members is None else (members.max() + 1, "groups")
    if available < count:
        raise RoughcutError(f"{count} folds need {count} {unit}, and the table has {available}.")
    if members is not None:
        return "with no group in two", _given(table, StratifiedGroupKFold(count), members)
    keys = content_keys(table.in_memory("evaluate").table.records)
    if table.in_memory().twins.size:  # Rows that binning has made equal are put in order by their values.
        keys[:0] = [table.original(column).data for column in np.flatnonzero(table.catalog.binned).tolist()]
    return "stratified", list(stratified_folds(classes, keys, count))


def _ranks(option: str, column: Column) -> np.ndarray:
    if lacking := int(column.missing().sum()):
        raise RoughcutError(f"{option} has no value in {lacking:,} of the rows, so they fit no fold.")
    return column.distinct()[1]


def _in_time(time: Column, count: int) -> list[Split]:
    if time.kind == "text" and not time.ordered:
        time = as_kind(time, "date", "time")
    moments = _ranks("time", time)
    ends = np.bincount(moments).cumsum()
    if len(ends) <= count:
        raise RoughcutError(f"{count} folds need {count + 1} different times, and the table has {len(ends)}.")
    # Periods of about equal rows, each with at least one moment. Rows of one moment are never parted.
    periods = np.arange(count)
    lasts = np.searchsorted(ends, (periods + 1) * len(moments) / (count + 1))
    lasts = np.minimum(np.maximum.accumulate(lasts - periods), len(ends) - 1 - count) + periods
    period = np.searchsorted(lasts, moments)
    return [(np.flatnonzero(period <= last), np.flatnonzero(period == last + 1)) for last in range(count)]


def _given(table: EncodedTable, cv: Any, groups: np.ndarray | None) -> list[Split]:
    target = table.target
    try:
        if hasattr(cv, "split"):
            splits = list(cv.split(np.zeros((len(target.codes), 1)), target.codes, groups))
        else:  # Positions count the rows that were given, and some of those may not be used.
            rows = np.full(target.given_rows, -1)
            rows[slice(None) if target.used is None else target.used] = np.arange(len(target.codes))
            splits = [(rows[train], rows[test]) for train, test in cv]
    except (ValueError, TypeError, IndexError) as error:
        raise RoughcutError(f"cv could not split the rows: {error}") from error
    splits = [(train[train >= 0], test[test >= 0]) for train, test in splits]
    if not splits or not all(len(rows) for split in splits for rows in split):
        raise RoughcutError("cv must give at least one fold, each with rows to train on and rows to test on.")
    if any(np.isin(test, train).any() for train, test in splits):
        raise RoughcutError("cv has a fold that is tested on rows that it is trained on.")
    return splits
