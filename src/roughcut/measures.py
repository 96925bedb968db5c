"""Rough-set measures of any columns at any scales.

`columns` is a list of names, each at its finest scale, or a mapping of name → scale (1 is the coarsest).
None means all columns. Arrays have one entry for each row that was given; a row with no target belongs
to no block and to no approximation.
"""

from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from roughcut.engine.blocks import Blocks
from roughcut.engine.counts import ClassCounts
from roughcut.engine.halving import core_of
from roughcut.engine.labels import Labelling, reaches
from roughcut.engine.partition import Partition, add_up, condensed, partition
from roughcut.engine.scoring import ENTROPY, GINI, PAIRS
from roughcut.errors import RoughcutError, unknown
from roughcut.parallel import using_threads
from roughcut.scales.spelling import find_values
from roughcut.system import DecisionSystem
from roughcut.system.methods import Method, checked_beta, exact_beta
from roughcut.system.state import Scales, State
from roughcut.tables.column import plain_value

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
    """Each row's block, numbered from 0 in order of first appearance; -1 for a row with no target."""
    state = _state(system)
    return _for_given_rows(state, _partition(state, columns).numbered(), -1)


def lower(
    system: DecisionSystem, columns: Columns, of: Any, *, beta: float = 1, monotone: bool = False
) -> np.ndarray:
    """The rows in blocks that lie inside `of` (a class, or a mask of rows), by a share of at least β.

    `monotone` applies β under all columns, and then takes the plain approximation under these.
    """
    state = _state(system)
    return _for_given_rows(state, _lower(state, columns, of, False, exact_beta(beta), monotone), False)


def upper(
    system: DecisionSystem, columns: Columns, of: Any, *, beta: float = 1, monotone: bool = False
) -> np.ndarray:
    """The rows in blocks that meet `of` (a class, or a mask of rows), by a share above 1 − β."""
    state = _state(system)
    return _for_given_rows(state, ~_lower(state, columns, of, True, exact_beta(beta), monotone), False)


def positive_region(
    system: DecisionSystem, columns: Columns = None, *, beta: float = 1, monotone: bool = False
) -> np.ndarray:
    """The rows in the lower approximation of any class."""
    state, share = _state(system), exact_beta(beta)
    labels = None
    if monotone:
        boundary = len(state.in_memory(_BY_ROW).target.classes)
        with using_threads(None):
            labels = state.granules.row_labels(Labelling("majority", boundary, share, boundary, True))
    parts = _partition(state, columns, labels)
    counts = parts.counts
    inside = reaches(counts.weights[counts.leaders], counts.totals, Fraction(1) if monotone else share)
    inside &= counts.classes[counts.leaders] < len(state.target.classes)
    return _for_given_rows(state, parts.by_row(inside), False)


def dependency(system: DecisionSystem, columns: Columns = None) -> float:
    """γ: the share of rows in blocks of one class."""
    state = _state(system)
    pure = _add_up(
        state, state.table, state.scales_of(columns), lambda own: own.totals[own.lengths == 1].sum()
    )
    return int(pure) / int(state.target.class_weights.sum())


def row_similarity(system: DecisionSystem, columns: Columns = None) -> np.ndarray:
    """For each row, the share of its block that has its class; NaN for a row with no target."""
    state = _state(system)
    parts = _partition(state, columns)
    shares = parts.counts.weights / parts.counts.by_entry(parts.counts.totals)
    return _for_given_rows(state, parts.entry_by_row(shares, state.target.codes), np.nan)


def similarity(system: DecisionSystem, columns: Columns = None) -> float:
    """S: the mean of `row_similarity`."""
    return float(1 - _mean_loss(_state(system), columns, GINI))


def significance(system: DecisionSystem, columns: Columns, column: str | Mapping[str, int]) -> float:
    """What S loses without `column` if it is among `columns`, and what S gains with it if it is not."""
    state = _state(system)
    scales, own = state.scales_of(columns), state.scales_of(column)
    without = {other: scale for other, scale in scales.items() if other not in own}
    losses = [_loss(state, state.table, chosen, GINI) for chosen in (without, own | scales)]
    return float((losses[0] - losses[1]) / int(state.target.class_weights.sum()))


def entropy(system: DecisionSystem, columns: Columns = None) -> float:
    """H: the target's entropy within the blocks, in bits."""
    return float(_mean_loss(_state(system), columns, ENTROPY))


def complementary_entropy(system: DecisionSystem, columns: Columns = None) -> float:
    """E: the share of ordered pairs of rows that are in one block and differ in class."""
    state = _state(system)
    return float(_mean_loss(state, columns, PAIRS) / int(state.target.class_weights.sum()))


def vppe(system: DecisionSystem, columns: Columns = None, *, beta: float = 1) -> float:
    """E on the granules in which a class has a share of at least β, with all their rows given that class."""
    state = _state(system)
    with using_threads(None):
        goal = state.goal("vppe", exact_beta(beta))
    if not goal.weight:
        raise RoughcutError(f"VPPE is undefined: in no group of equal rows does a class reach β = {beta:g}.")
    return float(_loss(state, goal.items, state.scales_of(columns), PAIRS) / goal.weight**2)


def core(
    system: DecisionSystem, columns: Columns = None, *, method: Method = "adas", beta: float | None = None
) -> list[str]:
    """The columns without which `columns` lose the method's value, in table order."""
    state = _state(system)
    scales = dict(sorted(state.scales_of(columns).items()))
    with using_threads(None):
        goal = state.searchable_goal(method, checked_beta(method, beta))
        fields = np.arange(len(scales))
        if len(scales) < len(state.catalog.names) or scales != state.finest(scales):
            items = condensed(goal.items, state.maps(scales.items()), len(goal.class_weights))
            goal = goal.value_in(items, fields)
        found = core_of(goal, goal.root, fields)
    return [state.catalog.names[column] for field, column in enumerate(scales) if field in found]


def _state(system: DecisionSystem) -> State:
    if not isinstance(system, DecisionSystem):
        raise RoughcutError(
            "A measure takes a DecisionSystem: build one with rc.DecisionSystem(frame, target)."
        )
    return system.state


def _add_up(state: State, table: Blocks, scales: Scales, measure: Callable[[ClassCounts], Any]) -> Any:
    with using_threads(None):
        return add_up(table, state.maps(scales.items()), len(state.target.classes), measure)


def _loss(state: State, table: Blocks, scales: Scales, measure: int) -> Fraction:
    return _add_up(state, table, scales, lambda counts: counts.loss(measure))


def _mean_loss(state: State, columns: Columns, measure: int) -> Fraction:
    return _loss(state, state.table, state.scales_of(columns), measure) / int(
        state.target.class_weights.sum()
    )


def _partition(state: State, columns: Columns, classes: np.ndarray | None = None) -> Partition:
    """The blocks with their rows. `classes`, which may use one code more than the target, replace its own."""
    maps = state.in_memory(_BY_ROW).maps(state.scales_of(columns).items())
    with using_threads(None):
        return partition(state.table, maps, len(state.target.classes) + 1, with_rows=True, classes=classes)


def _lower(
    state: State, columns: Columns, of: Any, complement: bool, beta: Fraction, monotone: bool
) -> np.ndarray:
    inside, mask = _row_set(state.in_memory(_BY_ROW), of)
    if monotone:
        mask = (state.target.codes == inside if mask is None else mask) != complement
        with using_threads(None):
            twins = state.granules.twins
        rows, firsts = twins.rows(), twins.bounds[:, 0]
        if len(rows):
            weights = state.target.weights[rows]
            reached = reaches(
                np.add.reduceat(weights * mask[rows], firsts), np.add.reduceat(weights, firsts), beta
            )
            mask[rows] = np.repeat(reached, twins.sizes())
        inside, complement, beta = 1, False, Fraction(1)
    parts = _partition(state, columns, mask)
    counts = parts.counts
    part = np.add.reduceat(counts.weights * ((counts.classes == inside) != complement), counts.starts[:-1])
    return parts.by_row(reaches(part, counts.totals, beta))


def _row_set(state: State, of: Any) -> tuple[int, np.ndarray | None]:
    """A class's code; or 1 and a mask of the used rows."""
    target = state.target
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


def _for_given_rows(state: State, values: np.ndarray, filler: Any) -> np.ndarray:
    if state.target.used is None:
        return values
    padded = np.full(state.target.given_rows, filler, values.dtype)
    padded[state.target.used] = values
    return padded
