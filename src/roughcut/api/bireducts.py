"""`bireducts`."""

from typing import Unpack

import numpy as np

from roughcut.api.decision_system import DecisionSystem
from roughcut.api.inputs import table_of
from roughcut.engine.methods import checked_tolerance
from roughcut.frames.types import RowValues, Table, Target
from roughcut.parallel import using_threads
from roughcut.relations.bireducts import ensemble
from roughcut.relations.ensemble import Bireduct, Bireducts
from roughcut.table.options import TableKeywords, whole_number

_MOST_MEMBERS = 100_000


def bireducts(
    data: Table | DecisionSystem,
    target: Target | None = None,
    *,
    count: int = 100,
    seed: int = 0,
    tolerance: float = 0.05,
    candidates: int | None = None,
    sample_weight: RowValues | None = None,
    threads: int | None = None,
    **options: Unpack[TableKeywords],
) -> Bireducts:
    """A random ensemble of small sets of columns, each with the rows that it decides.

    Each column's share of the ensemble shows which columns matter, and how easily they are replaced.

    Args:
        data: A table, as for `DecisionSystem`, or such a system.
        target: A column's name or position (by default the last), or one value for each row.
        count: The number of bireducts, at most 100,000.
        seed: The same seed gives the same ensemble.
        tolerance: The share of what all columns gain that each search may lose. More gives fewer columns,
            which decide fewer rows.
        candidates: How many random columns each step chooses among (default: a third of those that vary).
        sample_weight: How much each row counts.
        threads: By default, one for each core.
        **options: How the table is encoded: see `TableKeywords`.
    """
    count, seed = whole_number("count", count, 1, _MOST_MEMBERS), whole_number("seed", seed, 0)
    tolerance = checked_tolerance(tolerance)
    candidates = None if candidates is None else whole_number("candidates", candidates, 1)
    with using_threads(threads):
        table, keep = table_of(data, target, options, sample_weight, in_memory="bireducts")
        candidates = candidates or -(-len(table.varying_columns()) // 3)
        found = ensemble(table, keep, count, seed, tolerance, candidates)
    names = table.catalog.names
    used = np.arange(table.whole.size) if table.target.used is None else table.target.used
    members = [Bireduct([names[column] for column in columns], used[rows], used) for columns, rows in found]
    return Bireducts(members, table.target.name, len(used), list(names), dict(table.set_aside))
