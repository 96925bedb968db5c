"""Make each column as coarse as a requirement allows."""

from collections.abc import Sequence

import numpy as np

from roughcut.engine.halving import needed, witness
from roughcut.engine.protocol import BlocksLike, Pair
from roughcut.engine.requirements import Requirement
from roughcut.reduction.prior import Prior
from roughcut.table.encoded_table import Scales


class _ScaleFields:
    """Gives each scale of each column a field, so that trying a scale is an ordinary split."""

    def __init__(self, prior: Prior, requirement: Requirement, finest: Scales) -> None:
        self._prior, self._requirement = prior, requirement
        self.finest = {column: height for column, height in finest.items() if height > 1}
        self._flat = [column for column in finest if column not in self.finest]  # These have one scale.
        steps = [(column, scale) for column, height in self.finest.items() for scale in range(1, height + 1)]
        self._field_of = {step: field for field, step in enumerate(steps)}

    def undecided(self, scales: Scales) -> BlocksLike:
        """The blocks under these scales and the flat columns, with a field for every scale."""
        blocks = self._prior.root(self._requirement, dict.fromkeys(self._flat, 1) | scales)
        # Columns at their finest need no new field. They go first, so that fewer records are recoded.
        ready = self._flat + [column for column, scale in scales.items() if scale == self.finest[column]]
        blocks = blocks.refine(ready) if ready else blocks
        if blocks.decided:
            return blocks
        return blocks.recode(self._prior.table.maps(self._field_of)).refine(self._fields(scales))

    def _fields(self, scales: Scales) -> np.ndarray:
        return np.array([self._field_of[step] for step in scales.items()], np.int64)

    def bisect(self, blocks: BlocksLike, lower: Scales, upper: Scales) -> Scales:
        """Move all columns at once, to scales that still meet the requirement, as `upper` does."""
        while True:
            middle = {column: (lower[column] + upper[column] + 1) // 2 for column in upper}
            if middle == upper:
                return upper
            if self._requirement.met(blocks.refine(self._fields(middle))):
                upper = middle
            else:
                lower = middle

    def lower_each(self, blocks: BlocksLike, floor: Scales, upper: Scales) -> tuple[Scales, dict[int, Pair]]:
        """Lower the columns in turn from `upper`. `blocks` are split by `floor`, below which none goes."""
        movable = {column: scale for column, scale in upper.items() if scale > floor[column]}
        columns, fields = list(movable), self._fields(movable)
        at_floor = self._fields({column: floor[column] for column in columns})
        scales, witnesses = dict(floor), {}
        for index, rest in needed(self._requirement, blocks, fields, at_floor):
            column, scale = columns[index], upper[columns[index]]
            while scale - 1 > floor[column]:
                if not self._requirement.met(coarser := rest.refine([self._field_of[column, scale - 1]])):
                    rest = coarser
                    break
                scale -= 1
            scales[column], witnesses[column] = scale, witness(rest)
            fields[index] = self._field_of[column, scale]
        return scales, witnesses


def coarsen(prior: Prior, requirement: Requirement, columns: Sequence[int]) -> tuple[Scales, dict[int, Pair]]:
    """Scales for columns that meet the requirement at their finest, and a witness for each scale above 1."""
    finest = prior.table.finest(columns)
    if max(finest.values(), default=1) == 1:
        return finest, {}
    fields = _ScaleFields(prior, requirement, finest)
    floor = dict.fromkeys(fields.finest, 1)
    witnesses: dict[int, Pair] = {}
    if prior.scales is None:
        blocks = fields.undecided(floor)
        upper = fields.bisect(blocks, floor, fields.finest)
    else:
        # Raise the old scales only as far as they must go. A column with a witness cannot come down again.
        old = {column: min(prior.scales.get(column, 1), height) for column, height in fields.finest.items()}
        upper, raised = fields.lower_each(fields.undecided(old), old, fields.finest)
        witnesses = prior.witnesses(requirement, finest | upper) | raised
        floor |= {column: upper[column] for column in witnesses}
        if floor == upper:
            return finest | upper, witnesses
        blocks = fields.undecided(floor)
    scales, found = fields.lower_each(blocks, floor, upper)
    return finest | scales, witnesses | found
