"""From a table's columns to their codes, each by the route that its type and the options call for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import repeat

import numpy as np

from roughcut import progress
from roughcut.engine import records as record
from roughcut.errors import RoughcutError
from roughcut.parallel import run, spans, task_count, thread_count
from roughcut.scales import hierarchies
from roughcut.scales.cutting import Cutter
from roughcut.scales.encoded import Encoded, encode_values, encode_with
from roughcut.scales.known_numbers import KnownNumbers
from roughcut.scales.ladders import CutLadder, Ladder
from roughcut.scales.learning import Learner
from roughcut.scales.sorting import in_columns
from roughcut.system import identifiers
from roughcut.system.catalog import Catalog, Entry
from roughcut.system.options import TableOptions
from roughcut.system.target import Target
from roughcut.tables.column import Column
from roughcut.tables.sources import Source, as_slice

_HEAD_ROWS = 64
_COUNTED_CELLS = 1 << 23  # In one batch of a frame's columns, which may be copied into a matrix.
_SORTED_CELLS = 1 << 17
_NEIGHBOURS = 4  # Columns of an array that lies by row are fetched together: they share cache lines.

Part = tuple[Sequence[int], Encoded]


@dataclass(frozen=True)
class Codes:
    """Encoded columns in table order, ready to be packed into records."""

    catalog: Catalog
    sizes: np.ndarray
    parts: list[tuple[np.ndarray, np.ndarray]]  # Positions in the catalog, and their rows × columns codes.

    @classmethod
    def of(cls, names: Sequence[str], parts: Sequence[Part]) -> "Codes":
        entries: list[Entry] = []
        for own, encoded in parts:
            entries += zip(repeat(encoded.scaled), range(len(own)))
        positions = np.concatenate([np.empty(0, np.int64), *(np.array(part[0], np.int64) for part in parts)])
        sizes, heights, binned = (
            np.concatenate([np.empty(0, dtype), *(getattr(part[1], name) for part in parts)])
            for name, dtype in (("sizes", np.int64), ("heights", np.int64), ("binned", bool))
        )
        known = KnownNumbers.joined([part.known or KnownNumbers.none(len(own)) for own, part in parts])
        catalog = Catalog([names[at] for at in positions.tolist()], heights, binned, entries, known)
        places = np.arange(len(positions))
        if (positions[1:] < positions[:-1]).any():
            order = positions.argsort()
            catalog, sizes, places = catalog.take(order.tolist()), sizes[order], order.argsort()
        ends = np.cumsum([len(part[0]) for part in parts]).tolist()
        return cls(
            catalog,
            sizes,
            [(places[end - len(at) : end], part.codes) for end, (at, part) in zip(ends, parts, strict=True)],
        )

    def pack(self, records: np.ndarray, layout: np.ndarray) -> None:
        pack_columns(records, layout, self.parts)


def pack_columns(
    records: np.ndarray, layout: np.ndarray, parts: Sequence[tuple[np.ndarray, np.ndarray]]
) -> None:
    narrow = [part for part in parts if part[1].dtype == np.uint8]
    if len(narrow) > 1:  # One pass over the records, however many batches there were.
        cells = np.empty((sum(len(places) for places, _ in narrow), len(records)), np.uint8)
        np.concatenate([codes.T for _, codes in narrow], out=cells)
        narrow = [(np.concatenate([places for places, _ in narrow]), cells.T)]
    for places, codes in [*narrow, *(part for part in parts if part[1].dtype != np.uint8)]:
        record.pack(records, layout[places], codes)


def learner_for(target: Target, options: TableOptions, copy: bool) -> Learner:
    total = int(target.class_weights.sum())
    cutter = Cutter(len(target.classes), total, target.unit, options.bins, options.scales == "auto")
    return Learner(target.codes, target.weights, target.weighted, cutter, options.scales != "none", copy)


def candidate_columns(
    source: Source, options: TableOptions, target: str | None = None, own_position: int | None = None
) -> list[int]:
    """The positions of the columns that may be chosen, after checking the names in the options."""
    for name in (*options.described, *options.coarser_columns, *options.ignore, *options.keep):
        if name not in source.positions and name != target:
            source.position(name)
    for name in options.keep:
        if name in options.ignore or name in options.coarser_columns:
            raise RoughcutError(f"Column {name!r} cannot be kept: it is also named in ignore or levels.")
    scaled = [name for name in options.described if name != target]
    if twice := next((name for name in scaled if scaled.count(name) > 1), None):
        raise RoughcutError(f"Name {twice!r} in only one of categorical, ordinal, hierarchies and levels.")
    declared = set(source.declared_ignored).difference(options.keep, options.described)
    left_out = {*options.ignore, *options.coarser_columns, *declared}
    if own_position is not None:
        if target in (*options.keep, *options.ignore, *options.coarser_columns):
            raise RoughcutError(f"{target!r} is the target, so it cannot be named in keep, ignore or levels.")
        left_out.add(source.names[own_position])
    positions = list(range(len(source.names)))
    if left_out:
        positions = [position for position, name in enumerate(source.names) if name not in left_out]
    if target and not positions:
        raise RoughcutError(f"The table has no columns to choose from, only the target {target!r}.")
    return positions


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
    elif isinstance(ladder, CutLadder) and ladder.kind != column.kind:
        ladder = None
    return (ladder and encode_with(ladder, column, name)) or learner.column(column, name)


class Encoder:
    def __init__(
        self, source: Source, target: Target, options: TableOptions, copy: bool, pinned: Mapping[str, Ladder]
    ) -> None:
        self.source = source
        self.used = source if target.used is None else source.take(target.used)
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
        by_type: dict[object, list[int]] = {}
        types = source.number_types()
        if special or len(set(types)) > 1:
            for position in positions:
                by_type.setdefault(None if source.names[position] in special else types[position], []).append(
                    position
                )
        elif positions:
            by_type[types[0]] = positions
        jobs = [partial(self._single, position) for position in by_type.pop(None, [])]
        for group in by_type.values():
            jobs += self._number_jobs(group)
        if len(jobs) > 1 and task_count(source.rows * len(positions)) > 1 and source.rows > 1 << 14:
            results = run(_call, [(job,) for job in jobs])
        else:
            results = [job() for job in jobs]
        reasons = {source.names[position]: self.set_aside[position] for position in sorted(self.set_aside)}
        return Codes.of(source.names, [part for parts in results for part in parts]), reasons

    def _is_set_aside(self, position: int, column: Column | None = None) -> bool:
        name = self.source.names[position]
        if self._screening and name not in self._protected:
            # Rows with no target count here, or they would break a run of row numbers.
            whole = (
                column if column is not None and self.used is self.source else self.source.column(position)
            )
            if reason := identifiers.reason_to_set_aside(name, whole):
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

    def _number_jobs(self, group: list[int]) -> list[partial[list[Part]]]:
        rows = self.used.rows
        if (
            self.source.is_array
            and self.source.native.dtype == np.uint8
            and not hasattr(self.source.native, "nnz")
        ):
            return [partial(self._counted, group)]
        head = self.source.matrix(group, slice(_HEAD_ROWS))
        if self._screening:
            names = [self.source.names[position] for position in group]
            aside = [at for at in identifiers.suspects(names, head) if self._is_set_aside(group[at])]
            if aside:
                group, head = np.delete(group, aside).tolist(), np.delete(head, aside, axis=1)
        with np.errstate(invalid="ignore", over="ignore"):
            small = np.subtract(head.max(axis=0), head.min(axis=0), dtype=np.float64) < 256
        if head.dtype.kind == "f":
            small &= (np.floor(head) == head).all(axis=0)
        counted, others = (
            (group, []) if small.all() else (np.compress(mask, group).tolist() for mask in (small, ~small))
        )
        # A slice of an array is no copy, so it is counted whole, by all threads.
        in_place = (
            isinstance(self.source.native, np.ndarray) and counted and isinstance(as_slice(counted), slice)
        )
        batches = 1 if in_place else -(-rows * len(counted) // _COUNTED_CELLS)
        jobs = [partial(self._counted, counted[a:b]) for a, b in spans(len(counted), batches) if a < b]
        return jobs + self._sorting_jobs(others)

    def _counted(self, positions: list[int]) -> list[Part]:
        if encoded := self.learner.small(self.used.matrix(positions)):
            return [(positions, encoded)]
        # Some column is not as small as its first rows were. Halving finds it.
        if len(positions) > 1 and self.used.rows > _SORTED_CELLS // 16:
            return self._counted(positions[: len(positions) // 2]) + self._counted(
                positions[len(positions) // 2 :]
            )
        return [
            part for parts in run(_call, [(job,) for job in self._sorting_jobs(positions)]) for part in parts
        ]

    def _sorting_jobs(self, positions: list[int]) -> list[partial[list[Part]]]:
        if not self.learner.cut_numbers:
            return [partial(self._single, position) for position in positions]
        batches = spans(len(positions), -(-self.used.rows * len(positions) // _SORTED_CELLS))
        native = self.used.native
        if isinstance(native, np.ndarray) and native.flags.c_contiguous and len(batches) > 4 * _NEIGHBOURS:
            batches = spans(len(positions), max(len(batches) // _NEIGHBOURS, thread_count()))
        return [partial(self._sorted, positions[a:b]) for a, b in batches if a < b]

    def _sorted(self, positions: list[int]) -> list[Part]:
        matrix = self.used.matrix(positions)
        pieces = spans(len(positions), matrix.size // _SORTED_CELLS)
        by_column = in_columns(matrix) if len(pieces) > 1 else matrix
        return [(positions[a:b], self.learner.sorted(by_column[:, a:b], matrix[:, a:b])) for a, b in pieces]


def _call(job: Callable[[], list[Part]]) -> list[Part]:
    return job()
