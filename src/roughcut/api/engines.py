"""Memory or Dask: the one place that chooses. Dask is an extra, so it is imported only for its own frames."""

from collections.abc import Mapping
from typing import Any

from roughcut.frames.reading import numbers_among
from roughcut.frames.sources import Source, library_of
from roughcut.scales.ladders import Ladder
from roughcut.table.encoded_table import EncodedTable
from roughcut.table.encoding import encode_table
from roughcut.table.opening import open_table
from roughcut.table.options import TableOptions
from roughcut.table.target import target_position


def open_anywhere(data: Any, options: TableOptions, ladders: Mapping[str, Ladder] | None = None) -> Source:
    if library_of(data) == "dask":
        from roughcut.cluster.frames import DaskSource

        if marks := options.missing:
            data = data.mask(data.isin([*marks, *numbers_among(marks)]))
        data = DaskSource(data)
    return open_table(data, options, ladders)


def encode(
    source: Source,
    target: Any,
    options: TableOptions,
    sample_weight: Any,
    copy: bool = False,
    pinned: Mapping[str, Ladder] | None = None,
) -> EncodedTable:
    position = target_position(source, target)
    options = options.for_table(source, None if position is None else source.names[position])
    if not source.on_cluster:
        return encode_table(source, target, options, sample_weight, copy, pinned)
    from roughcut.cluster.encoding.table import encode_on_cluster

    return encode_on_cluster(source, target, options, sample_weight, pinned or {})
