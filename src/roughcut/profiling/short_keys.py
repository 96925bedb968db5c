"""The shortest few keys, after a bounded amount of counted work."""

import math
from collections.abc import Iterator
from heapq import nsmallest
from itertools import combinations

import numpy as np

from roughcut import progress
from roughcut.enumeration.conflicts import CALL, Conflicts
from roughcut.enumeration.search import Search
from roughcut.enumeration.streams import cut_up
from roughcut.profiling.breaking import Breakage
from roughcut.profiling.raw import DistinctRows
from roughcut.profiling.searches import key_conflicts, one_key
from roughcut.words import counted

WORK, _WORK_A_ROW = (
    1 << 25,
    32,
)  # The larger counts, in each stage: see `enumeration.conflicts.CALL`.
_ENOUGH_TO_RANK = 1 << 10
_MOST_PAIRED, _TIGHTEST = 256, 12

Fields = tuple[int, ...]


def short_keys(table: DistinctRows, allowed: int, count: int) -> tuple[list[Fields], int, int | None]:
    """Up to `count` keys; a size below which there is none; and the number of all keys, if all were seen.

    Sizes are ruled out in turn, which proves that the keys are the shortest. If that is too much work, a
    search for any keys follows, whose ceiling falls as it finds them.
    """
    conflicts, ones = key_conflicts(table, allowed), np.ones(len(table.sizes))
    budget = max(WORK, _WORK_A_ROW * table.whole.size)
    found = set(_tightest_pairs(table, allowed))

    def is_lucky(key: Fields) -> bool:
        return any(table.facts[field].measurement for field in key)

    def rank(key: Fields) -> tuple[object, ...]:
        # A key that someone designed has few more possible combinations than the table has rows.
        room = math.prod(table.sizes[list(key)].tolist())
        return len(key), is_lucky(key), any(table.facts[field].missing for field in key), room, key

    def enough(size: int) -> bool:
        shorter = [key for key in found if len(key) < size]
        return len(shorter) >= count and not all(map(is_lucky, found))

    size, finished = 0, True
    while finished and size <= len(ones) and not enough(size):
        progress.report(f"Searching for keys of {counted(size, 'column')}", conflicts.work / budget)
        finished = _gather(conflicts, found, size, budget)
        size += finished
    least = min([size, *map(len, found)])
    total = len(found) if size > len(ones) else None

    if total is None and allowed > table.repeats:
        found = found or _shrunk(table, allowed, short_keys(table, 0, count)[0], budget)
    elif total is None and len(found) < count:
        progress.report("Searching for longer keys")
        search, ceiling = Search(conflicts, ones), math.inf
        while not search.finished and (conflicts.work < 2 * budget or not found):
            found.update(tuple(sorted(key)) for key in cut_up(*search.advance(ceiling, count)))
            if len(found) >= count:
                found = set(sorted(found, key=rank)[:count])
                ceiling = max(map(len, found)) - 0.5

    # Measurements are often keys alone, and must not crowd out the keys that mean something.
    ranked = sorted(found, key=rank)
    sound = [key for key in ranked if not is_lucky(key)][: (count + 1) // 2]
    return sorted(list(dict.fromkeys(sound + ranked))[:count], key=rank), least, total


def _tightest_pairs(table: DistinctRows, allowed: int) -> Iterator[Fields]:
    """The minimal keys among the pairs of fields that have the fewest combinations to spare.

    A designed key such as (order, line) is one of them, and on a long table the work may run out before it.
    """
    breakage, least = Breakage(table, allowed, of_keys=True), table.rows - max(allowed, table.repeats)
    sizes = table.sizes.tolist()
    fields = [
        field for field, facts in enumerate(table.facts) if not facts.measurement and sizes[field] < least
    ]
    rooms = (
        (sizes[one] * sizes[other], (one, other)) for one, other in combinations(fields[:_MOST_PAIRED], 2)
    )
    for _, pair in nsmallest(_TIGHTEST, (entry for entry in rooms if entry[0] >= least)):
        if all(
            breakage.is_key(rows.refine(pair)) for rows in filter(None, [breakage.sample(pair), table.twins])
        ):
            yield pair


def _shrunk(table: DistinctRows, allowed: int, exact: list[Fields], budget: int) -> set[Fields]:
    """Keys within the tolerance, cut from exact ones, which are much the quicker to find."""
    # `one_key` splits the table about four times for each field.
    affordable = max(1, budget // (4 * len(exact[-1]) * (table.whole.size + CALL)))
    return {tuple(sorted(one_key(table.distinct, table.rows - allowed, key))) for key in exact[:affordable]}


def _gather(conflicts: Conflicts, found: set[Fields], size: int, budget: int) -> bool:
    """Add the keys of at most this size, and say whether all were seen."""
    search = Search(conflicts, np.ones(len(conflicts.owners)))
    while not search.finished and conflicts.work < budget and len(found) < _ENOUGH_TO_RANK:
        found.update(tuple(sorted(key)) for key in cut_up(*search.advance(size + 0.5, 64)))
    return search.finished
