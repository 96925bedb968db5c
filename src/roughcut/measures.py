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
from roughcut.engine.methods import POSITIVE_REGION, MethodName, RelationName, checked_method, exact_beta
from roughcut.engine.partition import Partition, add_up, condensed, partition
from roughcut.engine.protocol import BlocksLike
from roughcut.engine.requirements import Requirement, keeping_value
from roughcut.engine.scoring import ENTROPY, GINI, PAIRS
from roughcut.errors import RoughcutError, unknown
from roughcut.frames.column import Value, plain_value
from roughcut.parallel import using_threads
from roughcut.relations import discernibility
from roughcut.relations.methods import Directions, checked_likeness
from roughcut.relations.pairs import Pairs
from roughcut.scales.spelling import find_values
from roughcut.table.encoded_table import EncodedTable, Scales

__all__ = [
    "blocks",
    "complementary_entropy",
    "core",
    "dependency",
    "discernibility_matrix",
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


def dependency(
    system: DecisionSystem,
    columns: Columns = None,
    *,
    method: MethodName | RelationName = "positive-region",
    beta: float | None = None,
    radius: float | None = None,
    directions: Directions | None = None,
) -> float:
    """γ, the share of rows in blocks of one class; or any other method's score, as `reduce` reports it.

    Args:
        system: The table.
        columns: Names, each at its finest scale, or a mapping of name → scale. None means all.
        method: Any of `reduce`'s. For "entropy" and "vppe", less is better.
        beta: For "vppe" and "positive-region": the precision β, above 0.5 and at most 1.
        radius: For "neighbourhood" and "fuzzy".
        directions: For "dominance": whether a column is better "up" or "down". The others' are inferred.
    """
    table = _table(system)
    return _score(table, table.scales_of(columns), method, beta, radius, directions)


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


def significance(
    system: DecisionSystem,
    columns: Columns,
    column: str | Mapping[str, int],
    *,
    method: MethodName | RelationName = "adas",
    beta: float | None = None,
    radius: float | None = None,
    directions: Directions | None = None,
) -> float:
    """What the method's score loses without `column` if it is among `columns`, or else gains with it.

    Args:
        system: The table.
        columns: Names, each at its finest scale, or a mapping of name → scale. None means all.
        column: A name, or a mapping of one name to its scale.
        method: Any of `reduce`'s. The score of "adas" is S.
        beta: For "vppe" and "positive-region": the precision β, above 0.5 and at most 1.
        radius: For "neighbourhood" and "fuzzy".
        directions: For "dominance": whether a column is better "up" or "down". The others' are inferred.
    """
    table = _table(system)
    scales, single = table.scales_of(columns), table.scales_of(column)
    without = {other: scale for other, scale in scales.items() if other not in single}
    before, after = (
        _score(table, part, method, beta, radius, directions) for part in (without, single | scales)
    )
    return abs(after - before)  # A column can only improve a score, which for some methods is to lower it.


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
    return dependency(system, columns, method="vppe", beta=beta)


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


def discernibility_matrix(
    system: DecisionSystem,
    columns: Columns = None,
    *,
    method: MethodName | RelationName = "adas",
    beta: float | None = None,
    directions: Directions | None = None,
) -> dict[tuple[int, int], list[str]]:
    """For each two rows that the method keeps apart, the columns that tell them apart.

    The keys are the rows' positions, the lower first. The reducts of `columns` are the minimal sets that meet
    every entry. The limits are 1,000 rows, and 20,000,000 for pairs of rows × columns.

    Args:
        system: The table.
        columns: Names, each at its finest scale, or a mapping of name → scale. None means all.
        method: Any of `reduce`'s but "neighbourhood" and "fuzzy", whose gaps add up over the columns.
        beta: For "vppe" and "positive-region": the precision β, above 0.5 and at most 1.
        directions: For "dominance": whether a column is better "up" or "down". The others' are inferred.
    """
    table = _table(system)
    scales = dict(sorted(table.scales_of(columns).items()))
    discernibility.check_size(table, scales)
    with using_threads(None):
        if likeness := checked_likeness(method, beta, None, directions):
            return discernibility.under_relation(table, scales, likeness)
        return discernibility.under_method(table, scales, *checked_method(method, beta))


def _score(
    table: EncodedTable, scales: Scales, name: str, beta: float | None, radius: float | None, directions: Any
) -> float:
    with using_threads(None):
        if likeness := checked_likeness(name, beta, radius, directions):
            pairs = Pairs(table, scales, likeness)
            return pairs.mean(pairs.full)
        method, share = checked_method(name, beta)
        # The granules are found only if the method relabels rows, or leaves some out.
        items, weight, boundary = table.whole, _weight(table), len(table.target.classes)
        if share < 1 or (method.below_beta and not method.scores_rows):
            criterion = table.criterion(method, share)
            items, weight = criterion.items, criterion.weight
    if not weight:
        raise RoughcutError(
            f"VPPE is undefined: in no group of equal rows does a class reach β = {float(share):g}."
        )

    def loss(counts: ClassCounts) -> Fraction:
        if not method.scores_rows:
            return counts.loss(method.loss)
        decided = (counts.lengths == 1) & (counts.classes[counts.starts[:-1]] != boundary)
        return Fraction(int(counts.totals[~decided].sum()))

    return float(method.score(_add_up(table, items, scales, loss), weight))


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
        # One class more, for the rows that a method puts in the boundary.
        return add_up(items, table.maps(scales.items()), len(table.target.classes) + 1, measure)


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
