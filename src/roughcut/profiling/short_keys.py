"""The shortest few keys, after a bounded amount of counted work."""

import math

import numpy as np

from roughcut import progress
from roughcut.enumeration.conflicts import Conflicts
from roughcut.enumeration.search import Search
from roughcut.enumeration.streams import cut_up
from roughcut.profiling.raw import DistinctRows
from roughcut.profiling.searches import key_conflicts
from roughcut.words import counted

WORK, _WORK_A_ROW = 1 << 25, 32  # The larger counts, for each of two stages: see `enumeration.conflicts.CALL`.
_ENOUGH_TO_RANK = 1 << 10

Fields = tuple[int, ...]


def short_keys(table: DistinctRows, allowed: int, count: int) -> tuple[list[Fields], int, int | None]:
    """Up to `count` keys; a size below which there is none; and the number of all keys, if all were seen.

    Sizes are ruled out in turn, which proves that the keys are the shortest. If that is too much work, a
    search for any keys follows, whose ceiling falls as it finds them.
    """
    conflicts, ones = key_conflicts(table, allowed), np.ones(len(table.sizes))
    budget = max(WORK, _WORK_A_ROW * table.whole.size)
    found: set[Fields] = set()

    def is_lucky(key: Fields) -> bool:
        return any(table.facts[field].measurement for field in key)

    def rank(key: Fields) -> tuple[object, ...]:
        # A key that someone designed has few more possible combinations than the table has rows.
        room = math.prod(table.sizes[list(key)].tolist())
        return len(key), is_lucky(key), any(table.facts[field].missing for field in key), room, key

    size, finished = 0, True
    while finished and size <= len(ones) and (len(found) < count or all(map(is_lucky, found))):
        progress.report(f"Searching for keys of {counted(size, 'column')}", conflicts.work / budget)
        finished = _gather(conflicts, found, size, budget)
        size += finished
    least = min([size, *map(len, found)])
    total = len(found) if size > len(ones) else None

    if total is None and len(found) < count:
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


def _gather(conflicts: Conflicts, found: set[Fields], size: int, budget: int) -> bool:
    """Add the keys of at most this size, and say whether all were seen."""
    search = Search(conflicts, np.ones(len(conflicts.owners)))
    while not search.finished and conflicts.work < budget and len(found) < _ENOUGH_TO_RANK:
        found.update(tuple(sorted(key)) for key in cut_up(*search.advance(size + 0.5, 64)))
    return search.finished
