"""Give each kept column its scale, given the others."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from roughcut.scales.ladders import Ladder
from roughcut.scales.regrouping import regrouped
from roughcut.selection import grouping
from roughcut.selection.additive import AdditiveFit, Residuals
from roughcut.selection.ferns import Ferns
from roughcut.selection.grouping import Effect, InCells
from roughcut.table.encoded_table import EncodedTable, Regrouped, Scales

_CONTEXTS, _MIXING = 4, 16


class Coarsener:
    def __init__(self, table: EncodedTable, fit: AdditiveFit, residuals: Residuals) -> None:
        self._table, self._fit, self._residuals, self._sample = table, fit, residuals, fit.sample
        self._ferns = Ferns(fit.sample)  # New ones, as they are changed here.
        prior, rows = fit.sample.prior, fit.sample.rows
        # Of one row and one output, with no column.
        self._variance = max(fit.sample.squares / rows - prior @ prior, 1e-12) / fit.sample.freedom
        self._whole_gain = rows * fit.sample.freedom * (self._variance / residuals.variance - 1)

    def scales(
        self, columns: Sequence[int], fixed: Mapping[int, np.ndarray | float]
    ) -> tuple[Scales, Regrouped]:
        """Columns in `fixed` stay on the table's ladders, and it has what their scales cost extra."""
        scales, ladders = dict.fromkeys(columns, 1), {}
        # The last goes first, and each sees the others as coarse as they are by then. Otherwise two columns
        # would each leave to the other what both can tell.
        for column in reversed(columns):
            ladder, bins = self._table.catalog.ladder(column), self._sample.bins_of(column)
            if column in fixed:
                scales[column] = self._scale_on(ladder, column, fixed[column])
            elif ladder.size > 2:
                levels, scales[column] = grouping.merged_levels(self._views(column), bins.size, bins.in_order)
                self._ferns.coarsen(column, levels[scales[column] - 1])
                ladders[column] = regrouped(ladder, [level[bins.of_code] for level in levels])
        return scales, ladders

    def _views(self, column: int) -> list[Effect | InCells]:
        sample, bins, noise = self._sample, self._sample.bins_of(column), np.sqrt(self._residuals.variance)
        rows, sums = self._residuals.standardised(column)
        if column in self._fit.columns:
            sums = sums + self._fit.effect_of(column) * rows[:, np.newaxis] / noise
        # A bin whose classes mix more than the table's do is the noisier for it.
        shares = sample.sums[column, : bins.size] / rows.clip(1e-12)[:, np.newaxis]
        trust = 1 / ((1 - (shares**2).sum(axis=1)) / max(1 - sample.prior @ sample.prior, 1e-12)).clip(1)
        partial = Effect(rows * trust, sums * trust[:, np.newaxis], 1)
        views: list[Effect | InCells] = [
            grouping.additive_effect(partial, bins, sample.freedom, self._whole_gain)
        ]
        if column in self._fit.columns:
            views.append(replace(self._in_cells(column), luck=grouping.luck_of(bins)))
        if not bins.in_order:
            plain = shares * (rows * trust)[:, np.newaxis] / np.sqrt(self._variance)
            views.append(grouping.plain_effect(Effect(rows * trust, plain, 1), bins, sample.freedom))
        return views

    def _in_cells(self, column: int) -> InCells:
        others = [other for other in self._fit.columns if other != column]
        contexts = self._ferns.contexts(others, _CONTEXTS, self._sample.bins[column].size, _MIXING)
        counts = np.concatenate([self._sample.cell_counts(context, column) for context in contexts])
        return InCells(counts.transpose(1, 0, 2).astype(np.float64, order="C"), len(contexts))

    def _scale_on(self, ladder: Ladder, column: int, extra: np.ndarray | float) -> int:
        bins = self._sample.bins_of(column)
        levels = [ladder.parents(scale + 1)[: len(bins.of_code)] for scale in range(ladder.height)]
        if bins.size < len(bins.of_code):  # Its fine bins cannot spell every scale, so it is judged alone.
            counts = self._sample.code_counts(column).sum(axis=0)[:, np.newaxis]
            return grouping.best_scale(InCells(counts, 1), levels, extra)
        scale = grouping.best_scale(self._in_cells(column), levels, extra)
        self._ferns.coarsen(column, levels[scale - 1])
        return scale
