"""What an update knows before it searches: an earlier result's claims, and what a system has proved.

No claim is trusted. A pair of rows counts as proof only after it has been checked against the table.
"""

from collections.abc import Callable, Mapping
from itertools import compress

import numpy as np

from roughcut.engine.criterion import Criterion
from roughcut.engine.halving import core_of
from roughcut.engine.protocol import BlocksLike, Pair
from roughcut.engine.requirements import Requirement
from roughcut.model.answer import Answer
from roughcut.reduction.prior import Prior
from roughcut.table.encoded_table import EncodedTable, Scales
from roughcut.updating.granules import labels_of
from roughcut.updating.sufficiency_cache import EarlierCore, SufficiencyCache, SufficientScales, rows_since


class Memory(Prior):
    def __init__(
        self, table: EncodedTable, criterion: Criterion, cache: SufficiencyCache, start: Answer | None
    ) -> None:
        super().__init__(table, criterion)
        self._cache, self._labelling = cache, criterion.labelling
        self._needs: dict[int, Pair] = {}
        self._witnesses: dict[int, Pair] = {}
        if start:
            positions = table.catalog.positions
            self.scales = {
                positions[name]: scale.scale for name, scale in start.scales.items() if name in positions
            }
            self.new_columns = {
                positions[name] for name in positions.keys() - {*start.columns, *start.dropped}
            }
            if not table.on_cluster:  # There, fetching two rows costs as much as the test that they save.
                self._needs, self._witnesses = self._in_table(start.needs), self._in_table(start.witnesses)

    def _in_table(self, pairs: Mapping[str, list[int]]) -> dict[int, Pair]:
        """The pairs whose column and rows this table still has."""
        positions = self.table.catalog.positions
        rows = {
            positions[name]: map(self.table.used_row, pair)
            for name, pair in pairs.items()
            if name in positions
        }
        return {column: (a, b) for column, (a, b) in rows.items() if a is not None and b is not None}

    def core(self) -> dict[int, Pair]:
        if self._labelling not in self._cache.cores:
            self._cache.cores[self._labelling] = EarlierCore(self._core_now(), self.table.whole.size)
        return self._cache.cores[self._labelling].columns

    def _core_now(self) -> dict[int, Pair]:
        columns, criterion = self.table.varying_columns(), self.criterion
        earlier = self._cache.earlier_cores.get(self._labelling)
        doubtful = set(earlier.columns if earlier else columns.tolist())
        core = self.needs(criterion, columns.tolist()) if doubtful else {}
        if earlier or not core:
            # The first step of halving is taken here, because a half may be known to be sufficient.
            halves = columns[: len(columns) // 2], columns[len(columns) // 2 :]
            for half, other in (halves, halves[::-1]):
                if earlier:  # A column that was spare can be needed only for the rows that came since.
                    blocks = rows_since(self.table, self._labelling, earlier.rows, other).refine(other)
                else:
                    blocks = self.undecided(criterion, other.tolist())
                    doubtful.difference_update(half.tolist())
                core |= core_of(criterion, blocks, half)
        if rest := sorted(doubtful.difference(core)):
            core |= core_of(
                criterion, criterion.root.refine(np.setdiff1d(columns, rest, True)), np.array(rest)
            )
        return core

    def root(self, requirement: Requirement, scales: Scales) -> BlocksLike:
        if not requirement.loses_nothing:
            return requirement.root
        return self._cache.suspects(self.table, self._labelling, scales) or requirement.root

    def note_sufficient(self, scales: Scales) -> None:
        self._cache.note(SufficientScales(self._labelling, scales, self.table.whole.size))

    def needs(self, requirement: Requirement, columns: list[int]) -> dict[int, Pair]:
        return self._still_proof(requirement, self._needs, self.table.finest(columns), lambda scale: 0)

    def witnesses(self, requirement: Requirement, scales: Scales) -> dict[int, Pair]:
        pairs = {column: pair for column, pair in self._witnesses.items() if scales.get(column, 1) > 1}
        return self._still_proof(requirement, pairs, scales, lambda scale: scale - 1)

    def _still_proof(
        self,
        requirement: Requirement,
        pairs: Mapping[int, Pair],
        scales: Scales,
        coarser: Callable[[int], int],
    ) -> dict[int, Pair]:
        """The pairs that differ in label, yet share a block once their column is at `coarser(scale)`.

        Scale 0 drops the column.
        """
        pairs = {column: pairs[column] for column in scales if column in pairs}
        if not (pairs and requirement.loses_nothing):  # If something may be lost, one pair proves nothing.
            return {}
        rows = np.array(list(pairs.values())).ravel()
        labels = labels_of(self.table.in_memory("Updating"), self._labelling, rows).reshape(-1, 2)
        codes = self.table.whole.rows_at(rows.tolist(), list(scales))[0].reshape(len(pairs), 2, -1)
        differ = codes[:, 0] != codes[:, 1]  # Pairs × columns, at the finest scales.
        pair_of, heights = {column: place for place, column in enumerate(pairs)}, self.table.finest(scales)

        def apart(column: int, scale: int, finest: np.ndarray) -> np.ndarray | bool:
            if not scale:
                return False
            coarse = self.table.catalog.ladder(column).parents(scale)[finest]
            return coarse[..., 0] != coarse[..., 1]

        for place, (column, scale) in enumerate(scales.items()):
            if scale < heights[column]:
                differ[:, place] = apart(column, scale, codes[:, :, place])
            if column in pair_of:
                differ[pair_of[column], place] = apart(
                    column, coarser(scale), codes[pair_of[column], :, place]
                )
        holds = (labels[:, 0] != labels[:, 1]) & (labels.min(axis=1) >= 0) & ~differ.any(axis=1)
        return dict(compress(pairs.items(), holds.tolist()))
