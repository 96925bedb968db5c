"""Rough-set measures of any columns at any scales.

Arrays have one entry for each row that was given. A row with no target belongs to no block and to no
approximation.
"""

from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from roughcut.api.decision_system import DecisionSystem
from roughcut.engine.counts import ClassCounts
from roughcut.engine.halving import core_of
from roughcut.engine.labels import reaches
from roughcut.engine.methods import POSITIVE_REGION, VPPE, MethodName, checked_method, exact_beta
from roughcut.engine.partition import Partition, add_up, condensed, partition
from roughcut.engine.protocol import BlocksLike
from roughcut.engine.requirements import Requirement, keeping_value
from roughcut.engine.scoring import ENTROPY, GINI, PAIRS
from roughcut.errors import RoughcutError, unknown
from roughcut.frames.column import Value, plain_value
from roughcut.parallel import using_threads
from roughcut.scales.spelling import find_values
from roughcut.table.encoded_table import EncodedTable, Scales

__all__ = [
    "blocks",
    "complementary_entropy",
    "core",
    "dependency",
    "entropy",
    "lower",
    "positive_region",
    "row_similarity",
    "significance",
    "similarity",
    "upper",
    "vppe",
]

_BY_ROW = "A measure with a value for each row"

Columns = str | Iterable[str] | Mapping[str, int] | None


def blocks(system: DecisionSystem, columns: Columns = None) -> np.ndarray:
    """Each row's block, numbered from 0 in order of first appearance; -1 for a row with no target.

    Args:
        system: The table.
        columns: Names, each at its finest scale, or a mapping of name → scale. None means all.
    """
    table = _table(system)
    return _for_given_rows(table, _partition(table, columns).numbered(), -1)


def lower(
    system: DecisionSystem,
    columns: Columns,
    of: Value | np.ndarray,
    *,
    beta: float = 1,
    monotone: bool = False,
) -> np.ndarray:
    """The rows in blocks that lie inside `of` (a class, or a mask of rows), by a share of at least β.

    Args:
        system: The table.
        columns: Names, each at its finest scale, or a mapping of name → scale. None means all.
        of: A class, or a mask of rows.
        beta: The precision β, above 0.5 and at most 1.
        monotone: Apply β under all columns, and then take the plain approximation under these.
    """
    table = _table(system)
    return _for_given_rows(table, _lower(table, columns, of, False, exact_beta(beta), monotone), False)


def upper(
    system: DecisionSystem,
    columns: Columns,
    of: Value | np.ndarray,
    *,
    beta: float = 1,
    monotone: bool = False,
) -> np.ndarray:
    """The rows in blocks that meet `of` (a class, or a mask of rows), by a share above 1 − β.

    Args:
        system: The table.
        columns: Names, each at its finest scale, or a mapping of name → scale. None means all.
        of: A class, or a mask of rows.
        beta: The precision β, above 0.5 and at most 1.
        monotone: Apply β under all columns, and then take the plain approximation under these.
    """
    table = _table(system)
    return _for_given_rows(table, ~_lower(table, columns, of, True, exact_beta(beta), monotone), False)


def positive_region(
    system: DecisionSystem, columns: Columns = None, *, beta: float = 1, monotone: bool = False
) -> np.ndarray:
    """The rows in the lower approximation of any class.

    Args:
        system: The table.
        columns: Names, each at its finest scale, or a mapping of name → scale. None means all.
        beta: The precision β, above 0.5 and at most 1.
        monotone: Apply β under all columns, and then take the plain approximation under these.
    """
    table, share = _table(system), exact_beta(beta)
    labels = None
    if monotone:
        boundary = len(table.target.classes)
        with using_threads(None):
            labels = table.in_memory(_BY_ROW).row_labels(POSITIVE_REGION.labelling(boundary, share))
    parts = _partition(table, columns, labels)
    counts = parts.counts
    inside = reaches(counts.weights[counts.leaders], counts.totals, Fraction(1) if monotone else share)
    inside &= counts.classes[counts.leaders] < len(table.target.classes)
    return _for_given_rows(table, parts.by_row(inside), False)


def dependency(system: DecisionSystem, columns: Columns = None) -> float:
    """γ: the share of rows in blocks of one class.

    Args:
        system: The table.
        columns: Names, each at its finest scale, or a mapping of name → scale. None means all.
    """
    table = _table(system)
    pure = _add_up(
        table, table.whole, table.scales_of(columns), lambda counts: counts.totals[counts.lengths == 1].sum()
    )
    return int(pure) / _weight(table)


def row_similarity(system: DecisionSystem, columns: Columns = None) -> np.ndarray:
    """For each row, the share of its block that has its class; NaN for a row with no target.

    Args:
        system: The table.
        columns: Names, each at its finest scale, or a mapping of name → scale. None means all.
    """
    table = _table(system)
    parts = _partition(table, columns)
    shares = parts.counts.weights / parts.counts.by_entry(parts.counts.totals)
    return _for_given_rows(table, parts.entry_by_row(shares, table.target.codes), np.nan)


def similarity(system: DecisionSystem, columns: Columns = None) -> float:
    """S: the mean of `row_similarity`.

    Args:
        system: The table.
        columns: Names, each at its finest scale, or a mapping of name → scale. None means all.
    """
    return float(1 - _mean_loss(_table(system), columns, GINI))


def significance(system: DecisionSystem, columns: Columns, column: str | Mapping[str, int]) -> float:
    """What S loses without `column` if it is among `columns`, and what S gains with it if it is not.

    Args:
        system: The table.
        columns: Names, each at its finest scale, or a mapping of name → scale. None means all.
        column: A name, or a mapping of one name to its scale.
    """
    table = _table(system)
    scales, single = table.scales_of(columns), table.scales_of(column)
    without = {other: scale for other, scale in scales.items() if other not in single}
    losses = [_loss(table, table.whole, chosen, GINI) for chosen in (without, single | scales)]
    return float((losses[0] - losses[1]) / _weight(table))


def entropy(system: DecisionSystem, columns: Columns = None) -> float:
    """H: the target's entropy within the blocks, in bits.

    Args:
        system: The table.
        columns: Names, each at its finest scale, or a mapping of name → scale. None means all.
    """
    return float(_mean_loss(_table(system), columns, ENTROPY))


def complementary_entropy(system: DecisionSystem, columns: Columns = None) -> float:
    """E: the share of ordered pairs of rows that are in one block and differ in class.

    Args:
        system: The table.
        columns: Names, each at its finest scale, or a mapping of name → scale. None means all.
    """
    table = _table(system)
    return float(_mean_loss(table, columns, PAIRS) / _weight(table))


def vppe(system: DecisionSystem, columns: Columns = None, *, beta: float = 1) -> float:
    """E on the granules in which a class has a share of at least β, with all their rows given that class.

    Args:
        system: The table.
        columns: Names, each at its finest scale, or a mapping of name → scale. None means all.
        beta: The precision β, above 0.5 and at most 1.
    """
    table = _table(system)
    with using_threads(None):
        criterion = table.criterion(VPPE, exact_beta(beta))
    if not criterion.weight:
        raise RoughcutError(f"VPPE is undefined: in no group of equal rows does a class reach β = {beta:g}.")
    return float(_loss(table, criterion.items, table.scales_of(columns), PAIRS) / criterion.weight**2)


def core(
    system: DecisionSystem, columns: Columns = None, *, method: MethodName = "adas", beta: float | None = None
) -> list[str]:
    """The columns without which `columns` lose the method's value, in table order.

    Args:
        system: The table.
        columns: Names, each at its finest scale, or a mapping of name → scale. None means all.
        method: "adas", "entropy", "vppe" or "positive-region".
        beta: The precision β, above 0.5 and at most 1.
    """
    table = _table(system)
    scales = dict(sorted(table.scales_of(columns).items()))
    with using_threads(None):
        criterion = table.searchable_criterion(*checked_method(method, beta))
        requirement: Requirement = criterion
        fields = np.arange(len(scales))
        if len(scales) < len(table.catalog.names) or scales != table.finest(scales):
            items = condensed(criterion.items, table.maps(scales.items()), len(criterion.class_weights))
            requirement = keeping_value(criterion, fields, items)
        found = core_of(requirement, requirement.root, fields)
    return [table.catalog.names[column] for field, column in enumerate(scales) if field in found]


def _table(system: DecisionSystem) -> EncodedTable:
    if not isinstance(system, DecisionSystem):
        raise RoughcutError(
            "A measure takes a DecisionSystem: build one with rc.DecisionSystem(frame, target)."
        )
    return system.table


def _add_up(
    table: EncodedTable, items: BlocksLike, scales: Scales, measure: Callable[[ClassCounts], Any]
) -> Any:
    with using_threads(None):
        return add_up(items, table.maps(scales.items()), len(table.target.classes), measure)


def _loss(table: EncodedTable, items: BlocksLike, scales: Scales, measure: int) -> Fraction:
    return _add_up(table, items, scales, lambda counts: counts.loss(measure))


def _mean_loss(table: EncodedTable, columns: Columns, measure: int) -> Fraction:
    return _loss(table, table.whole, table.scales_of(columns), measure) / _weight(table)


def _weight(table: EncodedTable) -> int:
    return int(table.target.class_weights.sum())


def _partition(table: EncodedTable, columns: Columns, classes: np.ndarray | None = None) -> Partition:
    """The blocks with their rows. `classes` replace the target's, and may use one code more."""
    whole, maps = table.in_memory(_BY_ROW).table, table.maps(table.scales_of(columns).items())
    with using_threads(None):
        return partition(whole, maps, len(table.target.classes) + 1, classes)


def _lower(
    table: EncodedTable, columns: Columns, of: Any, complement: bool, beta: Fraction, monotone: bool
) -> np.ndarray:
    granules = table.in_memory(_BY_ROW)
    inside, mask = _row_set(table, of)
    if monotone:
        mask = (table.target.codes == inside if mask is None else mask) != complement
        with using_threads(None):
            twins = granules.twins
        rows, firsts = twins.rows(), twins.bounds[:, 0]
        if len(rows):
            weights = table.target.weights[rows]
            reached = reaches(
                np.add.reduceat(weights * mask[rows], firsts), np.add.reduceat(weights, firsts), beta
            )
            mask[rows] = np.repeat(reached, twins.sizes())
        inside, complement, beta = 1, False, Fraction(1)
    parts = _partition(table, columns, mask)
    counts = parts.counts
    part = np.add.reduceat(counts.weights * ((counts.classes == inside) != complement), counts.starts[:-1])
    return parts.by_row(reaches(part, counts.totals, beta))


def _row_set(table: EncodedTable, of: Any) -> tuple[int, np.ndarray | None]:
    """A class's code; or 1 and a mask of the used rows."""
    target = table.target
    if np.ndim(of) == 0:
        [code] = find_values([plain_value(of)], target.classes)
        if code < 0:
            raise unknown("class", of, target.classes)
        return code, None
    mask = np.asarray(of)
    if mask.dtype != bool or mask.shape != (target.given_rows,):
        raise RoughcutError(
            f"A set of rows must be a class, or a mask of {target.given_rows:,} truth values."
        )
    return 1, mask if target.used is None else mask[target.used]


def _for_given_rows(table: EncodedTable, values: np.ndarray, filler: Any) -> np.ndarray:
    if table.target.used is None:
        return values
    padded = np.full(table.target.given_rows, filler, values.dtype)
    padded[table.target.used] = values
    return padded
