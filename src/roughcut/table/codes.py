"""Batches of encoded columns, put in table order and packed into records."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import repeat

import numpy as np

from roughcut.engine import records as record
from roughcut.engine.blocks import Blocks
from roughcut.engine.sparse.blocks import SparseBlocks
from roughcut.engine.sparse.cells import SparseCells
from roughcut.scales.encoded import Encoded
from roughcut.scales.sparse_numbers import SparseEncoded
from roughcut.table.catalog import Catalog, Entry

Part = tuple[Sequence[int], Encoded]  # A batch of columns, with their positions in the table.


@dataclass(frozen=True)
class Codes:
    """Encoded columns in table order, ready to be packed into records."""

    catalog: Catalog
    sizes: np.ndarray
    parts: list[tuple[np.ndarray, Encoded]]  # Each batch, after its positions in the catalog.

    @classmethod
    def of(cls, names: Sequence[str], parts: Sequence[Part]) -> "Codes":
        entries: list[Entry] = []
        for columns, encoded in parts:
            entries += zip(repeat(encoded.scaled), range(len(columns)))
        positions = np.concatenate([np.empty(0, np.int64), *(np.array(part[0], np.int64) for part in parts)])
        sizes, heights, binned = (
            np.concatenate([np.empty(0, dtype), *(getattr(part[1], name) for part in parts)])
            for name, dtype in (("sizes", np.int64), ("heights", np.int64), ("binned", bool))
        )
        catalog = Catalog([names[at] for at in positions.tolist()], heights, binned, entries)
        places = np.arange(len(positions))
        if (positions[1:] < positions[:-1]).any():
            order = positions.argsort()
            catalog, sizes, places = catalog.take(order.tolist()), sizes[order], order.argsort()
        ends = np.cumsum([len(part[0]) for part in parts]).tolist()
        return cls(
            catalog,
            sizes,
            [(places[end - len(at) : end], part) for end, (at, part) in zip(ends, parts, strict=True)],
        )

    def pack(self, records: np.ndarray, layout: np.ndarray) -> None:
        dense = []
        for places, part in self.parts:
            if isinstance(part, SparseEncoded):
                _cells(part, len(records)).pack(records, layout[places])
            else:
                dense.append((places, part.codes))
        pack_columns(records, layout, dense)

    def cells(self, rows: int) -> SparseCells:
        cells = SparseCells.side_by_side([_cells(part, rows) for _, part in self.parts])
        return cells.of_columns(np.concatenate([places for places, _ in self.parts]).argsort())

    def blocks(self, classes: np.ndarray, weights: np.ndarray, may_be_sparse: bool) -> Blocks:
        """The whole table. If it is mostly columns of a sparse matrix, it stays sparse."""
        sparse_columns = sum(len(places) for places, part in self.parts if isinstance(part, SparseEncoded))
        if may_be_sparse and 2 * sparse_columns > len(self.sizes):
            heads = record.new_records(record.HEAD, classes, weights)
            return SparseBlocks.of(heads, self.cells(len(heads)), self.sizes)
        layout = record.lay_out(self.sizes)
        records = record.new_records(record.width_of(layout), classes, weights)
        self.pack(records, layout)
        return Blocks.whole(records, layout)


def _cells(part: Encoded, rows: int) -> SparseCells:
    if isinstance(part, SparseEncoded):
        return SparseCells.of(rows, part.codes[0], *part.others)
    return SparseCells.of_matrix(part.codes)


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
