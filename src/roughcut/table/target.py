"""The target: which column it is, its classes, and which rows count."""

import math
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from roughcut.engine.records import CLASS_MASK
from roughcut.errors import RoughcutError
from roughcut.frames.adapting import as_column
from roughcut.frames.column import Column, Value
from roughcut.frames.sources import Source
from roughcut.parallel import kernel, unsigned
from roughcut.scales.hierarchies import in_order
from roughcut.scales.ladders import CutLadder
from roughcut.scales.rounding import cut_between
from roughcut.scales.spelling import as_kind, find_values
from roughcut.table.options import TableOptions

MOST_WEIGHT = 10**10
FEW_CLASSES = 20  # So many numbers are classes, whatever they are.


@dataclass(frozen=True)
class EncodedTarget:
    name: str
    classes: list[Value]
    cuts: CutLadder | None  # If the classes are bins of a measurement.
    codes: np.ndarray  # The class of each row that is used.
    weights: np.ndarray  # Whole numbers.
    unit: float  # The weight of one row.
    used: np.ndarray | None  # The positions of those rows, if some are left out.
    given_rows: int
    unlabelled: int  # Rows with no target.
    ordered: bool = False  # Whether the classes have an order, and are listed lowest first.

    @cached_property
    def class_weights(self) -> np.ndarray:
        return _add_weights(self.codes, self.weights, np.zeros(len(self.classes), np.int64))

    @cached_property
    def weighted(self) -> bool:
        return bool(self.weights.max() > 1)

    def balancing_factors(self) -> np.ndarray:
        """What a row of each class counts for if every class is to count equally."""
        return self.class_weights.mean() / self.class_weights.clip(1)

    def as_rows(self, weight: int) -> float:
        """A weight as the number of rows that it stands for."""
        return int(weight) if self.unit == 1 else weight / self.unit


@kernel
def _add_weights(codes: np.ndarray, weights: np.ndarray, totals: np.ndarray) -> np.ndarray:
    for row in range(len(codes)):
        totals[unsigned(codes[row])] += weights[row]
    return totals


def target_position(source: Source, target: Any) -> int | None:
    """Which column the target is; None if it is given as values."""
    if not source.names:
        raise RoughcutError("The table has no columns.")
    if target is None:
        target = source.declared_target or source.names[-1]
    if isinstance(target, tuple) and str(target) in source.positions:  # A label of a MultiIndex.
        target = str(target)
    if not isinstance(target, str | Integral):
        return None
    name, count = str(target), len(source.names)
    if name in source.positions or not name.removeprefix("-").isdecimal():
        return source.position(name)
    if not -count <= int(name) < count:
        raise RoughcutError(f"There is no column {name}: they count from 0 to {count - 1}.")
    return int(name) % count


def find_target(source: Source, target: Any) -> tuple[str, Column, int | None]:
    """The target's name, its values, and its position if it is a column of the table."""
    if (position := target_position(source, target)) is not None:
        return source.names[position], source.column(position), position
    given_name, column = as_column(target)
    if len(column) != source.rows:
        raise RoughcutError(f"The table has {source.rows:,} rows, but the target has {len(column):,} values.")
    return given_name or "y", column, None


def make_target(name: str, column: Column, options: TableOptions, sample_weight: Any) -> EncodedTarget:
    used, weights, unit = usable_rows(column, sample_weight)
    if not len(weights):
        reason = "has no value" if sample_weight is None else "has no value in a row whose weight is not zero"
        raise RoughcutError(f"The target {name!r} {reason}." if len(column) else "The table has no rows.")
    given, unlabelled = len(column), int(column.missing().sum())
    column = column if used is None else column.take(used)
    cuts = None
    if options.target_bins or options.target_cuts is not None:
        cuts = _bins(name, column, weights, options)
        classes, codes = list(cuts.labels(1)[:-1]), cuts.encode(column, name)
    else:
        if name in options.ordinal:
            column = in_order(name, column, options.ordinal[name])
        classes, codes = column.distinct()  # type: ignore[assignment]
        if column.kind != "text" and name not in options.categorical and len(classes) > FEW_CLASSES:
            rows = weights.sum() / unit
            if looks_continuous(len(classes), rows, any(isinstance(value, float) for value in classes)):
                raise measurement(name, f"{len(classes):,}", rows)
    if len(classes) >= CLASS_MASK:
        raise RoughcutError(f"The target {name!r} has more than {CLASS_MASK - 1:,} classes.")
    ordered = cuts is not None or column.ordered or column.kind != "text"
    return EncodedTarget(name, list(classes), cuts, codes, weights, unit, used, given, unlabelled, ordered)


def extend_target(
    old: EncodedTarget, column: Column, sample_weight: Any
) -> tuple[EncodedTarget, np.ndarray | None]:
    """The target with more rows, and which of the new ones are used. Old classes keep their codes."""
    used, weights, unit = usable_rows(column, sample_weight)
    taken = column if used is None else column.take(used)
    classes = list(old.classes)
    if old.cuts:
        codes = old.cuts.encode(taken, old.name)
    else:
        values, codes = taken.distinct()
        found = find_values(values, classes, column.loosely_cased)
        for place, value in enumerate(values):
            if found[place] < 0:
                found[place] = len(classes)
                classes.append(value)
        codes = np.array(found, np.int32)[codes]
    if unit != old.unit:
        if unit != 1 and (old.unit / unit) % 1:
            raise RoughcutError("The new rows' weights are finer than the old ones. Build the system again.")
        weights = np.rint(weights * (old.unit / unit)).astype(np.int64).clip(1)
    everyone = None
    if used is not None or old.used is not None:
        earlier = np.arange(old.given_rows) if old.used is None else old.used
        everyone = np.concatenate(
            [earlier, old.given_rows + (np.arange(len(column)) if used is None else used)]
        )
    codes, weights = np.concatenate([old.codes, codes]), np.concatenate([old.weights, weights])
    given, unlabelled = old.given_rows + len(column), old.unlabelled + int(column.missing().sum())
    ordered = old.ordered and len(classes) == len(old.classes)
    longer = EncodedTarget(
        old.name, classes, old.cuts, codes, weights, old.unit, everyone, given, unlabelled, ordered
    )
    before = np.append(old.class_weights, np.zeros(len(classes) - len(old.classes), np.int64))
    vars(longer)["class_weights"] = _add_weights(codes[len(old.codes) :], weights[len(old.codes) :], before)
    return longer, used


def looks_continuous(values: int, rows: float, fractions: bool) -> bool:
    """Whether more than a few numbers cannot be meant as classes."""
    return fractions or rows < 10 * values


def measurement(name: str, values: str, rows: float) -> RoughcutError:
    return RoughcutError(
        f"The target {name!r} looks like a continuous measurement, not classes: it has {values} values in "
        f"{rows:,.0f} rows. Cut it into classes with target_bins (--target-bins 3) or target_cuts "
        "(--target-cuts 10,20), or name it in categorical (--categorical) if each value is a class."
    )


def usable_rows(column: Column, sample_weight: Any) -> tuple[np.ndarray | None, np.ndarray, float]:
    usable = ~column.missing()
    if sample_weight is None:
        used = None if usable.all() else np.flatnonzero(usable)
        return used, np.ones(len(column) if used is None else len(used), np.int64), 1
    try:
        weights = np.asarray(sample_weight, np.float64)
    except (TypeError, ValueError):
        raise RoughcutError("sample_weight must be numbers.") from None
    if weights.shape != usable.shape:
        raise RoughcutError(
            f"The table has {len(column):,} rows, but sample_weight has the shape {weights.shape}."
        )
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise RoughcutError("sample_weight must be finite and not negative.")
    usable &= weights > 0
    used = None if usable.all() else np.flatnonzero(usable)
    weights, unit = weights[usable], 1.0
    if weights.sum() > MOST_WEIGHT or (weights % 1).any():
        # Shares are compared exactly, so weights must be whole. A power of ten keeps 0.1 + 0.2 = 0.3.
        unit = 10.0 ** math.floor(math.log10(MOST_WEIGHT / weights.sum()))
    return used, np.rint(weights * unit).astype(np.int64).clip(1), unit


def _bins(name: str, column: Column, weights: np.ndarray, options: TableOptions) -> CutLadder:
    column = column if column.kind != "text" else as_kind(column, "number", name)
    assert column.kind != "text"
    cuts = options.target_cuts
    if cuts is None:
        finite = np.isfinite(column.data)
        values, codes = np.unique(column.data[finite], return_inverse=True)
        below = np.bincount(codes, weights[finite])[:-1].cumsum()
        gaps = even_gaps(below, weights[finite].sum(), options.target_bins or 1)
        cuts = [cut_between(column.kind, *values[gap : gap + 2].tolist()) for gap in gaps]
    return CutLadder(column.kind, cuts, [1] * len(cuts), missing=False)


def even_gaps(below: np.ndarray, total: int, bins: int) -> list[int]:
    """The gaps between values that are nearest to equal shares. `below` is the weight below each."""
    return sorted({int(abs(below * bins - total * share).argmin()) for share in range(1, bins) if len(below)})
