"""How many rows must go for a key or a dependency to hold: the g3 error of Kivinen and Mannila."""

from collections.abc import Sequence

import numpy as np

from roughcut.engine.blocks import Blocks
from roughcut.engine.records import MASK, SHIFT, WEIGHT_SHIFT, WORD
from roughcut.parallel import kernel, unsigned
from roughcut.profiling.raw import DistinctRows

_FEWEST_SAMPLED = 1 << 13
# A sample can refute only what more than `allowed` of its rows break. These are its rows for each of those.
_FOR_KEYS, _FOR_DEPENDENCIES = 2, 6


class Breakage:
    """Tests blocks of `table.twins` against the number of rows that are `allowed` to go."""

    def __init__(self, table: DistinctRows, allowed: int, of_keys: bool = False) -> None:
        self.table, self.allowed = table, allowed
        self._counts = np.zeros(table.sizes.max(), np.int64)
        self._sampled = max(_FEWEST_SAMPLED, (_FOR_KEYS if of_keys else _FOR_DEPENDENCIES) * allowed)
        self._samples: dict[int, Blocks] = {}

    def is_key(self, blocks: Blocks) -> bool:
        """Repeats count against the tolerance, but a set that parts all distinct rows is always a key."""
        return blocks.decided or self.table.repeats + blocks.size - len(blocks.bounds) <= self.allowed

    def broken(self, blocks: Blocks, targets: np.ndarray) -> np.ndarray:
        """For each target field, the rows outside their block's commonest value. Past `allowed`, it stops."""
        fields = self.table.whole.layout[targets]
        return _broken(blocks.records, blocks.bounds, fields, self.allowed, self._counts)

    def sample(self, fields: Sequence[int]) -> Blocks | None:
        """Some rows of a long table, of which many agree on the fields. What fails on them fails on all.

        They are those with the first values of the most varied field: random rows would seldom agree.
        """
        whole, rows = self.table.whole, self._sampled
        if not len(fields) or 2 * rows > whole.size:
            return None
        field = max(fields, key=self.table.sizes.__getitem__)
        if field not in self._samples:
            codes = self.table.codes(field)
            last = np.searchsorted(np.bincount(codes).cumsum(), rows)
            chosen = np.flatnonzero(codes <= last)[:rows]
            self._samples[field] = Blocks.whole(whole.records.take(chosen, axis=0), whole.layout)
        return self._samples[field]


@kernel
def _broken(
    records: np.ndarray,  # With `bounds`: those of `Blocks`.
    bounds: np.ndarray,
    targets: np.ndarray,  # Rows of a layout.
    allowed: int,
    counts: np.ndarray,  # A zero for each code of any target. It is left so.
) -> np.ndarray:
    broken = np.zeros(len(targets), np.int64)
    for target in range(len(targets)):
        word, shift, mask = unsigned(targets[target, WORD]), targets[target, SHIFT], targets[target, MASK]
        for block in range(len(bounds)):
            rows = range(unsigned(bounds[block, 0]), unsigned(bounds[block, 1]))
            total = commonest = 0
            for row in rows:
                code, weight = unsigned(records[row, word] >> shift & mask), records[row, 1] >> WEIGHT_SHIFT
                counts[code] += weight
                total, commonest = total + weight, max(commonest, counts[code])
            for row in rows:
                counts[unsigned(records[row, word] >> shift & mask)] = 0
            broken[target] += total - commonest
            if broken[target] > allowed:
                break
    return broken
