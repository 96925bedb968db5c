"""From a table's columns to their codes, each by the route that its type and the options call for."""

from collections import defaultdict
from collections.abc import Mapping
from functools import partial
from itertools import islice
from operator import call

import numpy as np

from roughcut import progress
from roughcut.engine.sparse import cells as sparse_cells
from roughcut.frames.column import Column
from roughcut.frames.decimals import as_doubles
from roughcut.frames.sources import Source, as_slice
from roughcut.parallel import run, spans, thread_count
from roughcut.scales import hierarchies
from roughcut.scales.cutting import Cutter
from roughcut.scales.encoded import Encoded, encode_values, encode_with
from roughcut.scales.ladders import CutLadder, Ladder
from roughcut.scales.learning import Learner
from roughcut.scales.sorting import in_columns
from roughcut.scales.sparse_numbers import encode_sparse
from roughcut.scales.texts import Texts
from roughcut.scales.uniform import uniform_ladder
from roughcut.table import identifiers
from roughcut.table.codes import Codes, Part
from roughcut.table.options import TableOptions
from roughcut.table.target import EncodedTarget
from roughcut.table.values import exact_type

_HEAD_ROWS = 64
_COUNTED_CELLS = 1 << 23  # In one batch of a frame's columns, which may be copied into a matrix.
_SORTED_CELLS = _STACKED_CELLS = 1 << 17
_FEWEST_CELLS = 1 << 14
_LONG_COLUMN = 1 << 13  # Rows beside which the cost of a job for each column is small.
_ENTRIES_A_BATCH = 1 << 17
_NEIGHBOURS = 4  # Columns of an array that lies by row are fetched together: they share cache lines.


def learner_for(target: EncodedTarget, options: TableOptions, copy: bool) -> Learner:
    total = int(target.class_weights.sum())
    cutter = Cutter(
        len(target.classes), total, target.unit, options.ladder_bins, options.scales in ("auto", "ladder")
    )
    return Learner(target.codes, target.weights, target.weighted, cutter, options.scales != "none", copy)


def encode_column(
    name: str, column: Column, options: TableOptions, learner: Learner, ladder: Ladder | None
) -> Encoded:
    """One column: on the user's hierarchy, else on `ladder` if that has all its values, else on a new one."""
    if name in options.hierarchies:
        ladder = hierarchies.ladder_of(name, options.hierarchies[name], column)
    elif name in options.ordinal:
        column = hierarchies.in_order(name, column, options.ordinal[name])
    elif name in options.categorical:
        return encode_values(column)
    elif not isinstance(ladder, CutLadder) and identifiers.is_code(name, column):
        column = column.as_text()
    elif isinstance(ladder, CutLadder) and ladder.kind != column.kind:
        ladder = None
    encoded = ladder and encode_with(ladder, column, name)
    if (
        not encoded
        and options.scales == "uniform"
        and (ladder := uniform_ladder(column, options.ladder_bins))
    ):
        encoded = encode_with(ladder, column, name)
    return encoded or learner.column(column, name)


def _in_threads(jobs: list[partial[list[Part]]]) -> list[Part]:
    return [part for parts in run(call, [(job,) for job in jobs]) for part in parts]


def _ranges(matrix: np.ndarray) -> np.ndarray:
    """Each column's greatest number less its least, or NaN if it has none."""
    exact = np.float64 if matrix.dtype.kind == "f" else np.uint64  # Whole numbers wrap round alike.
    with np.errstate(invalid="ignore", over="ignore"):
        return np.fmax.reduce(matrix).astype(exact) - np.fmin.reduce(matrix).astype(exact)


class Encoder:
    def __init__(
        self,
        source: Source,
        target: EncodedTarget,
        options: TableOptions,
        copy: bool,
        pinned: Mapping[str, Ladder],
    ) -> None:
        self.source = source
        self.used = source if target.used is None else source.take(target.used)
        self._rows = target.used
        self.options = options
        self.pinned = pinned
        self.learner = learner_for(target, options, copy and source.may_change)
        self.set_aside: dict[int, str] = {}
        self._protected = {*options.described, *options.keep}
        self._screening = (
            not (source.is_array or options.keep_identifiers) and source.rows >= identifiers.FEWEST_ROWS
        )

    def encode(self, positions: list[int]) -> tuple[Codes, dict[str, str]]:
        """The codes of these columns, and why any was set aside instead."""
        progress.report("Learning the scales")
        source, special = self.source, {*self.options.described, *self.pinned}
        if not source.is_array:
            special.update(filter(identifiers.is_named_id, source.names))
        by_type = defaultdict[object, list[int]](list)
        types = source.number_types()
        if special or len(set(types)) > 1:
            for position in positions:
                by_type[None if source.names[position] in special else types[position]].append(position)
        elif positions:
            by_type[types[0]] = positions
        jobs = self._other_jobs(by_type.pop(None, []), special)
        for group in by_type.values():
            one_by_one = self.options.scales == "uniform"  # Each column has cuts that no other shares.
            jobs += [partial(self._single, at) for at in group] if one_by_one else self._batch_jobs(group)
        # Threads gain nothing on short jobs, which spend their time in Python.
        if source.rows * len(positions) > max(_SORTED_CELLS, len(jobs) * _FEWEST_CELLS):
            parts = _in_threads(jobs)
        else:
            parts = [part for job in jobs for part in job()]
        reasons = {source.names[position]: self.set_aside[position] for position in sorted(self.set_aside)}
        return Codes.of(source.names, parts), reasons

    def _is_screened(self, position: int) -> bool:
        return self._screening and self.source.names[position] not in self._protected

    def _is_set_aside(self, position: int, column: Column | None = None) -> bool:
        name = self.source.names[position]
        if self._is_screened(position):
            # Rows with no target count here, or they would break a run of row numbers.
            if column is None or self.used is not self.source:
                column = self.source.column(position)
            if reason := identifiers.reason_to_set_aside(name, column):
                self.set_aside[position] = reason
        return position in self.set_aside

    def _single(self, position: int) -> list[Part]:
        name, column = self.source.names[position], self.used.column(position)
        if self._is_set_aside(position, column):
            return []
        ladder = self.pinned.get(name)
        if name in self.options.levels:
            coarser = [self.used.column(self.source.position(other)) for other in self.options.levels[name]]
            ladder = hierarchies.ladder_of_columns(name, column, coarser)
        return [([position], encode_column(name, column, self.options, self.learner, ladder))]

    def _other_jobs(self, positions: list[int], special: set[str]) -> list[partial[list[Part]]]:
        source, by_type = self.source, defaultdict[object, list[int]](list)
        if len(positions) > 1 and source.rows <= _STACKED_CELLS // 2:
            for position, key in zip(positions, source.text_types(positions), strict=True):
                by_type[None if source.names[position] in special else key].append(position)
            positions = by_type.pop(None, [])
        return [partial(self._single, position) for position in positions] + [
            partial(self._stacked, group[a:b])
            for group in by_type.values()
            for a, b in spans(len(group), -(-source.rows * len(group) // _STACKED_CELLS))
        ]

    def _stacked(self, positions: list[int]) -> list[Part]:
        stacked, rows = self.source.texts(positions), self.source.rows
        if stacked is None:
            return [part for position in positions for part in self._single(position)]
        texts = Texts.of(stacked, stacked.data.reshape(-1, rows))
        for at in np.flatnonzero(texts.counts > identifiers.FEW_WORDS).tolist():
            reason = identifiers.text_reason(int(texts.counts[at]), rows - int(texts.gaps[at]))
            if reason and self._is_screened(positions[at]):
                self.set_aside[positions[at]] = reason
        kept = [at for at, position in enumerate(positions) if position not in self.set_aside]
        if len(kept) < len(positions) or self._rows is not None:
            texts = Texts.of(stacked, texts.cells[kept][:, slice(None) if self._rows is None else self._rows])
        return [([positions[at] for at in kept], texts.encoded())] if kept else []

    def _batch_jobs(self, group: list[int]) -> list[partial[list[Part]]]:
        cells = self.used.rows * len(group)
        matrix = self.used.sparse(group) if cells >= sparse_cells.FEWEST_CELLS else None
        if matrix is None or matrix.nnz * sparse_cells.CELLS_AN_ENTRY > cells:
            return self._number_jobs(group)
        if exact_type(Column("number", matrix.data)) != np.float64:
            return self._number_jobs(group)
        # Columns with NaN or an infinity go the dense way.
        odd = np.unique(
            np.searchsorted(matrix.indptr, np.flatnonzero(~np.isfinite(matrix.data)), "right") - 1
        )
        jobs = self._sorting_jobs(np.take(group, odd).tolist())
        finite = np.delete(group, odd).tolist()
        entries = matrix.nnz + len(finite) * self.learner.cutter.class_count
        batches = spans(len(finite), entries // _ENTRIES_A_BATCH)
        return jobs + [partial(self._sparse, finite[a:b]) for a, b in batches if a < b]

    def _sparse(self, positions: list[int]) -> list[Part]:
        return [(positions, encode_sparse(self.used.sparse(positions), self.learner))]

    def _number_jobs(self, group: list[int]) -> list[partial[list[Part]]]:
        rows = self.used.rows
        native = self.source.native
        if isinstance(native, np.ndarray) and native.dtype == np.uint8:
            return [partial(self._counted, group)]
        head = self.source.matrix(group, slice(_HEAD_ROWS))
        if self._screening:
            narrow = np.flatnonzero(~(_ranges(head) >= self.source.rows))  # As row numbers are.
            suspects = narrow[identifiers.suspects(head[:, narrow])].tolist()
            if aside := [at for at in suspects if self._is_set_aside(group[at])]:
                group, head = np.delete(group, aside).tolist(), np.delete(head, aside, axis=1)
        small = _ranges(head) < self.learner.widest
        if head.dtype.kind == "f":
            # Far from 0, a narrow float does not print as the whole number that it is.
            small &= ((np.floor(head) == head) & (abs(head) < 2.0 ** np.finfo(head.dtype).nmant)).all(axis=0)
        counted, others = (
            (group, []) if small.all() else (np.compress(mask, group).tolist() for mask in (small, ~small))
        )
        # A slice of an array is no copy, so it is counted whole, by all threads.
        in_place = isinstance(native, np.ndarray) and counted and isinstance(as_slice(counted), slice)
        batches = 1 if in_place else -(-rows * len(counted) // _COUNTED_CELLS)
        jobs = [partial(self._counted, counted[a:b]) for a, b in spans(len(counted), batches) if a < b]
        return jobs + self._sorting_jobs(others)

    def _counted(self, positions: list[int]) -> list[Part]:
        if batches := self.learner.small(self.used.matrix(positions)):
            remaining = iter(positions)
            return [(list(islice(remaining, len(batch.sizes))), batch) for batch in batches]
        # Some column is not as small as its first rows were. Halving finds it.
        if len(positions) > 1 and self.used.rows > _LONG_COLUMN:
            middle = len(positions) // 2
            return self._counted(positions[:middle]) + self._counted(positions[middle:])
        return _in_threads(self._sorting_jobs(positions))

    def _sorting_jobs(self, positions: list[int]) -> list[partial[list[Part]]]:
        if not positions:
            return []
        # A long column of whole numbers can often be ranked with no sorting.
        long_and_uncut = self.used.rows > _LONG_COLUMN and not self.learner.cut_numbers
        if long_and_uncut and self.used.matrix(positions[:1], slice(1)).dtype.kind != "f":
            return [partial(self._single, position) for position in positions]
        batches = spans(len(positions), -(-self.used.rows * len(positions) // _SORTED_CELLS))
        native = self.used.native
        if isinstance(native, np.ndarray) and native.flags.c_contiguous and len(batches) > 4 * _NEIGHBOURS:
            batches = spans(len(positions), max(len(batches) // _NEIGHBOURS, thread_count()))
        return [partial(self._sorted, positions[a:b]) for a, b in batches]

    def _sorted(self, positions: list[int]) -> list[Part]:
        matrix = self.used.matrix(positions)
        matrix = as_doubles(matrix) if matrix.dtype.kind == "f" else matrix
        pieces = spans(len(positions), matrix.size // _SORTED_CELLS)
        by_column = in_columns(matrix) if len(pieces) > 1 else matrix
        return [(positions[a:b], self.learner.sorted(by_column[:, a:b], matrix[:, a:b])) for a, b in pieces]
