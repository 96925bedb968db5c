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

# Equal rows are copies if they are this many times as common as independent columns would make them.
_BEYOND_CHANCE = 3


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
    table: EncodedTable, cv: Any, groups: np.ndarray | None, time: np.ndarray | None
) -> tuple[str, list[Split]]:
    """How the rows are split, in words, and the splits. `groups` and `time` are from `ranks_of`."""
    classes = table.target.codes
    if not isinstance(cv, Integral):
        name = type(cv).__name__ if hasattr(cv, "split") else "the given folds"
        return f"by {name}", given_splits(table, cv, groups)
    count = int(cv)
    if time is not None:
        return "each later than its training rows", _in_time(time, count)
    available, unit = (len(classes), "rows") if groups is None else (groups.max() + 1, "groups")
    if available < count:
        raise RoughcutError(f"{count} folds need {count} {unit}, and the table has {available}.")
    if groups is not None:
        return "with no group in two", given_splits(table, StratifiedGroupKFold(count), groups)
    keys = content_keys(table.in_memory("evaluate").table.records)
    if table.in_memory().twins.size:  # Rows that binning has made equal are put in order by their values.
        keys[:0] = [table.original(column).data for column in np.flatnonzero(table.catalog.binned).tolist()]
        if (copies := _copies(table, count)) is not None:
            return "stratified, with the copies of a row in one fold", _by_copies(classes, copies, count)
    return "stratified", list(stratified_folds(classes, keys, count))


def _copies(table: EncodedTable, count: int) -> np.ndarray | None:
    """A number for each distinct row, in the order of their contents; None if rows agree only by chance."""
    rows, chance = table.whole.size, 1.0
    distinct = np.zeros(rows, np.int64)
    for column in range(len(table.catalog.names)):
        codes = (
            table.original(column).distinct()[1] + 1 if table.catalog.binned[column] else table.codes(column)
        )
        chance *= ((np.bincount(codes) / rows) ** 2).sum()
        distinct = np.unique(distinct * (int(codes.max()) + 1) + codes, return_inverse=True)[1]
        if distinct.max() == rows - 1:
            return None
    sizes = np.bincount(distinct)
    agreeing = (sizes * (sizes - 1)).sum() / (rows * (rows - 1))
    # Columns that restate each other also agree beyond chance, but they make a few large groups.
    return distinct if agreeing > _BEYOND_CHANCE * chance and len(sizes) >= max(count, rows**0.5) else None


def _by_copies(classes: np.ndarray, copies: np.ndarray, count: int) -> list[Split]:
    """The distinct rows are dealt to the folds, stratified by the first class that each has."""
    first_class = np.full(copies.max() + 1, classes.max())
    np.minimum.at(first_class, copies, classes)
    dealt = stratified_folds(first_class, [np.arange(len(first_class))], count)
    held = (np.isin(copies, test) for _, test in dealt)
    return [(np.flatnonzero(~test), np.flatnonzero(test)) for test in held]


def ranks_of(option: str, column: Column) -> np.ndarray:
    if option == "time" and column.kind == "text" and not column.ordered:
        column = as_kind(column, "date", "time")
    if lacking := int(column.missing().sum()):
        raise RoughcutError(f"{option} has no value in {lacking:,} of the rows, so they fit no fold.")
    return column.distinct()[1]


def _in_time(moments: np.ndarray, count: int) -> list[Split]:
    ends = np.bincount(moments).cumsum()
    if len(ends) <= count:
        raise RoughcutError(f"{count} folds need {count + 1} different times, and the table has {len(ends)}.")
    # Periods of about equal rows, each with at least one moment. Rows of one moment are never parted.
    periods = np.arange(count)
    lasts = np.searchsorted(ends, (periods + 1) * len(moments) / (count + 1))
    lasts = np.minimum(np.maximum.accumulate(lasts - periods), len(ends) - 1 - count) + periods
    period = np.searchsorted(lasts, moments)
    return [(np.flatnonzero(period <= last), np.flatnonzero(period == last + 1)) for last in range(count)]


def given_splits(table: EncodedTable, cv: Any, groups: np.ndarray | None) -> list[Split]:
    """Those of a splitter, or of a list of (train, test) positions."""
    target = table.target
    try:
        if hasattr(cv, "split"):
            splits = list(cv.split(np.zeros((len(target.codes), 1)), target.codes, groups))
        else:  # Positions count the rows that were given, and some of those may not be used.
            rows = np.full(target.given_rows, -1)
            rows[slice(None) if target.used is None else target.used] = np.arange(len(target.codes))
            splits = [(rows[train], rows[test]) for train, test in cv]
    except (ValueError, TypeError, IndexError) as error:
        hint = " Give evaluate the groups, or pass list(cv.split(X, y, groups))." * (
            "groups" in str(error) and groups is None
        )
        raise RoughcutError(f"cv could not split the rows: {error}{hint}") from error
    splits = [(train[train >= 0], test[test >= 0]) for train, test in splits]
    if not splits or not all(len(rows) for split in splits for rows in split):
        raise RoughcutError("cv must give at least one fold, each with rows to train on and rows to test on.")
    if any(np.isin(test, train).any() for train, test in splits):
        raise RoughcutError("cv has a fold that is tested on rows that it is trained on.")
    return splits
