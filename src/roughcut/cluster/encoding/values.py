"""`RawValues` on Dask: the table is read once more, into records that carry a word for each raw value."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from roughcut.cluster.engine.blocks import ClusterBlocks
from roughcut.cluster.engine.granules import ClusterGranules
from roughcut.engine.blocks import Blocks
from roughcut.engine.criterion import Criterion
from roughcut.engine.halving import core_of
from roughcut.engine.protocol import Pair
from roughcut.engine.records import codes_of, field_sizes, varying_fields
from roughcut.frames.column import Column
from roughcut.table.values import from_words


class ClusterValues:
    """`table` has a field for each column's ladder, and then one for each column in `types`."""

    def __init__(self, table: ClusterBlocks, types: Mapping[int, np.dtype], kinds: Mapping[int, str]) -> None:
        self.types, self._table = types, table
        count = len(field_sizes(table.layout)) - len(types)
        words = dict(zip(types, range(count, count + len(types)), strict=True))
        self._columns = {words.get(column, column): column for column in range(count)}  # By their field.
        self._varying = np.intersect1d(varying_fields(table.layout), list(self._columns))
        self.granules = ClusterGranules(table, table.class_count - 1, self._varying)
        self.read = partial(_read, words, types, kinds)

    def mixed_weight(self) -> int:
        return int(self.granules.mixed_weights.sum())

    def core(self, criterion: Criterion) -> dict[int, Pair]:
        return {
            self._columns[at]: pair for at, pair in core_of(criterion, criterion.root, self._varying).items()
        }

    def granules_of(self, remade: Callable[[Blocks], Blocks]) -> ClusterGranules:
        old = self.granules
        return ClusterGranules(self._table.mapped(remade), old.class_count, self._varying, old.totals)


def _read(
    fields: Mapping[int, int],
    types: Mapping[int, np.dtype],
    kinds: Mapping[int, str],
    share: Blocks,
    columns: Sequence[int],
) -> Iterator[Column]:
    for column in columns:
        yield from_words(codes_of(share.records, share.layout, fields[column]), types[column], kinds[column])
