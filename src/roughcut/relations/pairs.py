"""The engine over pairs of rows: each row's value under some fields, and the rows that still fall short.

A *field* is a column of `Cells.matrix`. A value lies between 0 and 1, and only rises as fields are added.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from roughcut.engine.protocol import Fields, Pair
from roughcut.engine.records import NOTHING
from roughcut.errors import RoughcutError
from roughcut.parallel import run, spans, task_count
from roughcut.relations.cells import cells_of, code_cells
from roughcut.relations.methods import Likeness
from roughcut.relations.nearest import Tiles, scan, terms, tiles_of
from roughcut.table.encoded_table import EncodedTable, Scales

SAME = 1e-12  # Values this close are equal: distances are sums of floats, added in several orders.
MOST_WORK = 10**13  # Pairs of rows of different classes × columns × the columns that a search may add.
_MOST_STEPS = 40  # Searches seldom add more.
_FIRST_ROWS = 64
_FEW_ROWS = 1024


class Pairs:
    """A table under a relation. Equal rows are folded, and sorted so that their order leaves no trace."""

    def __init__(self, table: EncodedTable, scales: Scales, likeness: Likeness) -> None:
        """There is a field for each of these columns."""
        table.in_memory(f"The method {likeness.relation.name!r}")
        self.table, self.relation, self.limit = table, likeness.relation, likeness.limit
        _refuse_long_search(table, len(scales), likeness)
        cells = cells_of(table, scales, likeness)
        self.directions, self.fields = cells.directions, list(range(len(scales)))
        # Big-endian classes come first in a row's bytes, so the rows are sorted by class.
        content = np.hstack([cells.classes.astype(">i8")[:, np.newaxis].view(np.float64), cells.matrix])
        keys = content.view(f"V{content.shape[1] * 8}")[:, 0]
        # `originals` has each folded row's first row in the table, and `folded` leads the other way.
        _, self.originals, self.folded = np.unique(keys, return_index=True, return_inverse=True)
        self.matrix, self.classes = cells.matrix[self.originals], cells.classes[self.originals]
        self.weights = np.bincount(self.folded, table.target.weights).astype(np.int64)
        self.rows = np.arange(len(self.classes))

    def add_field(self, column: int, scale: int) -> int:
        """Make a field for a coarser scale of a column that has one already. It is not among `fields`."""
        cells = code_cells(self.table, column, scale)[self.originals]
        self.matrix = np.insert(self.matrix, NOTHING, cells, axis=1)
        return self.matrix.shape[1] - 2

    def varying(self) -> np.ndarray:
        """The fields that can tell any rows apart."""
        return np.flatnonzero(np.fmin.reduce(self.matrix) < np.fmax.reduce(self.matrix))

    @cached_property
    def full(self) -> np.ndarray:
        """Each row's value under all fields."""
        return self.values(self.fields)

    def mean(self, values: np.ndarray) -> float:
        return float((values * self.weights).sum() / self.weights.sum())

    def share_alone(self, fields: Sequence[int]) -> float:
        """The share of rows that no other row equals in these fields."""
        blocks = np.unique(self.matrix.take([*fields, NOTHING], axis=1), axis=0, return_inverse=True)[
            1
        ].ravel()
        return self.mean(np.bincount(blocks, self.weights)[blocks] <= self.table.target.unit)

    def values(self, fields: Sequence[int]) -> np.ndarray:
        return self.offers(self.tiles(fields), fields, [NOTHING], self.rows)[:, 0]

    def tiles(self, fields: Sequence[int], offered: Fields = (NOTHING,)) -> Tiles:
        chosen = self.matrix.take(fields or [NOTHING], axis=1)
        return tiles_of(chosen, self.matrix.take(offered, axis=1), self.classes, self.weights)

    def offers(
        self,
        tiles: Tiles,
        fields: Sequence[int],
        offered: Fields,
        rows: np.ndarray,
        most: np.ndarray | None = None,
    ) -> np.ndarray:
        """Rows × offered: each row's value under `fields` and one more. It is known not to exceed `most`."""
        limits = np.full(len(rows), self.limit)
        if self.relation.graded:
            limits *= 1 if most is None else most
            return self._scan(tiles, fields, offered, rows, limits, 0, len(tiles.classes)) / self.limit
        # Each class is sought by itself if classes are counted, and otherwise all together.
        firsts = (
            np.flatnonzero(np.diff(tiles.classes, prepend=-1)).tolist() if self.relation.by_class else [0]
        )
        alike = np.zeros((len(rows), len(offered)))
        for first, stop in zip(firsts, [*firsts[1:], len(tiles.classes)], strict=True):
            alike += self._scan(tiles, fields, offered, rows, limits, first, stop) < self.limit
        return 1 / (1 + alike) if self.relation.by_class else 1 - alike

    def conflicts(self, fields: Sequence[int], offered: Fields) -> np.ndarray:
        """For each offered field: with it and `fields`, the pairs that are alike and differ in class."""
        tiles, total = self.tiles(fields, offered), np.zeros(len(offered))
        limit = self.limit * (1 - SAME)  # At the very limit, a graded likeness is 0.
        for code in np.unique(self.classes)[1:]:  # Each pair is counted from its higher class.
            rows, stop = np.flatnonzero(self.classes == code), int(np.searchsorted(tiles.classes, code))
            counts = self._scan(
                tiles, fields, offered, rows, np.full(len(rows), limit), 0, stop, counting=True
            )
            total += (counts * self.weights[rows, np.newaxis]).sum(axis=0)
        return total

    def _scan(
        self,
        tiles: Tiles,
        fields: Sequence[int],
        offered: Fields,
        rows: np.ndarray,
        limits: np.ndarray,
        first: int,
        stop: int,
        counting: bool = False,
    ) -> np.ndarray:
        def part(start: int, end: int) -> np.ndarray:
            cells, classes = self.matrix.take(rows[start:end], axis=0), self.classes[rows[start:end]]
            asked = (
                cells.take(fields or [NOTHING], axis=1),
                cells.take(offered, axis=1),
                classes,
                limits[start:end],
            )
            return scan(*asked, tiles, first, stop, self.relation.term, self.relation.graded, counting)

        rivals = int(tiles.starts[stop] - tiles.starts[first])
        work = len(rows) * rivals * (len(fields) + len(offered)) // 16  # Most pairs are skipped.
        return np.concatenate(run(part, spans(len(rows), task_count(work))))

    def terms(self, row: int, fields: Fields) -> np.ndarray:
        """Rows × fields: what each field adds to the distance between this row and each other."""
        gaps = self.matrix[row, fields] - self.matrix.take(fields, axis=1)
        gaps *= np.where(self.classes < self.classes[row], 1, -1)[:, np.newaxis]
        return terms(gaps.ravel(), self.relation.term).reshape(gaps.shape)

    def threats(self, row: int) -> np.ndarray:
        """Which rows would lower this row's value, if they were alike enough."""
        rivals = self.classes != self.classes[row]
        if self.relation.by_class:
            alike = self.terms(row, self.fields).sum(axis=1) < self.limit
            return ~np.isin(self.classes, self.classes[alike])
        return rivals & (self.full[row] > 0)


class Shortfall:
    """The rows whose value under some fields is below that under all: this engine's undecided blocks.

    A row that has its full value keeps it under more fields, so it is dropped. Rows are looked at only as
    far as a question needs: one that falls short shows that the fields do not suffice.
    """

    def __init__(
        self, pairs: Pairs, fields: Sequence[int], rows: np.ndarray, values: np.ndarray | None = None
    ) -> None:
        """No row but `rows` falls short. `values` are theirs, if known."""
        self.pairs, self.fields = pairs, list(fields)
        self._unseen = rows if values is None else rows[:0]
        self._rows, self._values = rows[:0], np.empty(0)  # Those that were seen to fall short.
        if values is not None:
            self._note(rows, values)

    def _note(self, rows: np.ndarray, values: np.ndarray) -> None:
        short = values < self.pairs.full[rows] - SAME
        self._rows, self._values = np.append(self._rows, rows[short]), np.append(self._values, values[short])

    def _look(self, at_all: bool) -> None:
        tiles, count = None, len(self._unseen) if at_all else _FIRST_ROWS
        while len(self._unseen) and (at_all or not len(self._rows)):
            tiles = tiles or self.pairs.tiles(self.fields)
            rows, self._unseen, count = self._unseen[:count], self._unseen[count:], 4 * count
            self._note(
                rows, self.pairs.offers(tiles, self.fields, [NOTHING], rows, self.pairs.full[rows])[:, 0]
            )

    @property
    def decided(self) -> bool:
        self._look(at_all=False)
        return not len(self._rows)

    @property
    def size(self) -> int:
        self._look(at_all=True)
        return len(self._rows)

    @property
    def loss(self) -> float:
        """How far the mean value is below that of all fields."""
        self._look(at_all=True)
        return float(self._losses(self._values[:, np.newaxis])[0])

    def _losses(self, values: np.ndarray) -> np.ndarray:
        weights = self.pairs.weights[self._rows, np.newaxis] / self.pairs.weights.sum()
        return ((self.pairs.full[self._rows, np.newaxis] - values) * weights).sum(axis=0)

    def refine(self, fields: Fields) -> "Shortfall":
        more = [int(field) for field in fields if field != NOTHING]
        rows = np.append(self._rows, self._unseen)
        return Shortfall(self.pairs, self.fields + more, rows) if more else self

    def with_best(self, candidates: np.ndarray) -> tuple[int, "Shortfall"]:
        """The candidate that raises the mean value most, and the shortfall with it. The first wins a tie."""
        pairs, now, rows = self.pairs, self.loss, self._rows
        if self.fields or len(rows) <= _FEW_ROWS:
            tiles = pairs.tiles(self.fields, candidates)
            values = pairs.offers(tiles, self.fields, candidates, rows, pairs.full[rows])
        else:  # With no field there is no box by which to skip, so each candidate makes its own tiles.
            values = np.column_stack([pairs.values([field])[rows] for field in candidates.tolist()])
        losses = self._losses(values)
        if losses.min() >= now - SAME and len(candidates) > 1:
            best = int(pairs.conflicts(self.fields, candidates).argmin())  # Nothing gains yet.
        else:
            best = int((losses <= losses.min() + SAME).argmax())
        field = int(candidates[best])
        return field, Shortfall(pairs, [*self.fields, field], rows, values[:, best])

    def conflict(self) -> Pair | None:
        """A row that falls short and the rival that makes it so, as rows of the table."""
        if self.decided:
            return None
        pairs, row = self.pairs, int(self._rows[0])
        distances = pairs.terms(row, self.fields or [NOTHING]).sum(axis=1)
        rival = int(np.where(pairs.threats(row), distances, np.inf).argmin())
        one, other = sorted(pairs.originals[[row, rival]].tolist())
        return one, other


def _refuse_long_search(table: EncodedTable, columns: int, likeness: Likeness) -> None:
    rows = np.bincount(table.target.codes).astype(np.float64)
    work = (rows.sum() ** 2 - (rows**2).sum()) / 2 * columns * min(columns, _MOST_STEPS)
    if work > MOST_WORK:
        most = int(float(f"{0.95 * rows.sum() * (MOST_WORK / work) ** 0.5:.2g}"))
        raise RoughcutError(
            f"The method {likeness.relation.name!r} compares pairs of rows, and on {rows.sum():,.0f} rows of "
            f"{columns:,} columns that could take hours. Give it a sample of at most {most:,} rows, or fewer "
            "columns, or use the method 'adas'."
        )
