"""A table in parts becomes an `EncodedTable` whose records are on the workers.

It takes one pass for the target, one for each column's counts, and one to encode. The client learns the
ladders from the merged counts, with the code that learns them in memory.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np

from roughcut import progress
from roughcut.cluster import tasks as cluster
from roughcut.cluster.encoding.counting import Long, ValueCounts
from roughcut.cluster.encoding.ladders import learn_ladders, summaries_of
from roughcut.cluster.encoding.long_columns import LongColumns
from roughcut.cluster.encoding.reading import PartReader
from roughcut.cluster.encoding.values import ClusterValues
from roughcut.cluster.engine import shards
from roughcut.cluster.engine.blocks import ClusterBlocks
from roughcut.cluster.engine.granules import ClusterGranules
from roughcut.cluster.frames import DaskSource, WithSeries
from roughcut.engine import records as record
from roughcut.engine.blocks import Blocks
from roughcut.engine.words import with_words
from roughcut.errors import RoughcutError, needs_memory
from roughcut.frames.column import Column
from roughcut.frames.sources import library_of
from roughcut.scales.ladders import CutLadder, GroupLadder, Ladder
from roughcut.table.catalog import Catalog, Entry
from roughcut.table.encoded_table import EncodedTable
from roughcut.table.encoding import candidate_columns
from roughcut.table.options import TableOptions
from roughcut.table.target import (
    MOST_WEIGHT,
    EncodedTarget,
    even_gaps,
    make_target,
    measurement,
    target_position,
)


def encode_on_cluster(
    source: Any, target: Any, options: TableOptions, sample_weight: Any, pinned: Mapping[str, Ladder]
) -> EncodedTable:
    cluster.client()
    if sample_weight is not None:
        raise needs_memory("sample_weight")
    given_names, position = source.names, target_position(source, target)
    name, alone = target_source(source, target)
    key = name
    names = [source.names[at] for at in candidate_columns(source, options, name, position)]
    if position is None:
        source = WithSeries(source, target)
        key = source.key

    progress.report("Counting the classes")
    reader = PartReader([name], source.loosely_cased)
    made, lengths = _target(alone, reader, options)
    classes = made.cuts or GroupLadder.of("text", made.classes, missing=False)
    reader = replace(reader, names=names, target=key, classes=classes)
    if made.cuts:  # Counted again, now that the bins are known.
        made = _with_bins_counted(source, replace(reader, names=[]), made)

    learned, set_aside = learn_ladders(source, reader, made, options, pinned)
    ladders = {name: scaled.ladder for name, scaled in learned.items()}
    progress.report("Encoding")
    first_rows = list(accumulate(lengths, initial=0))
    heights = np.array([ladder.height for ladder in ladders.values()], np.int64)
    is_binned = np.array([scaled.by_code is None for scaled in learned.values()], bool)
    entries: list[Entry] = [*learned.values()]
    catalog = Catalog(list(ladders), heights, is_binned, entries)
    values = partial(_values, source, reader, first_rows)
    granules = ClusterGranules(_encoded(source, reader, first_rows, ladders, {}), len(made.classes))
    return EncodedTable(
        granules,
        catalog,
        made,
        options,
        set_aside,
        given_names,
        position is not None,
        values,
        lambda classes: _encoded(source, replace(reader, classes=classes), first_rows, ladders, {}),
    )


def target_source(source: Any, target: Any) -> tuple[str, Any]:
    """The target's name, and a source that has it under that name."""
    if (position := target_position(source, target)) is not None:
        return source.names[position], source
    if library_of(target) != "dask" or target.ndim != 1:
        raise RoughcutError(
            "The target of a Dask frame is a column's name, or a Dask series of the same parts."
        )
    name = "y" if target.name in (None, "") else str(target.name)
    return name, DaskSource(target.to_frame(name))


def _target(source: Any, reader: PartReader, options: TableOptions) -> tuple[EncodedTarget, list[int]]:
    """The target, with one entry for each class in place of each row; and the rows of each part."""
    [name] = reader.names
    frames = reader.tasks(source)
    lengths = cluster.start(cluster.each(len, frames))
    summary = summaries_of(frames, reader, [] if name in options.described else [name])[name]
    rows = cluster.gather(lengths)
    if sum(rows) > MOST_WEIGHT:
        raise RoughcutError(f"The table has {sum(rows):,} rows, and the limit is {MOST_WEIGHT:,}.")
    unlabelled = sum(rows) - summary.present
    if isinstance(summary, Long):
        if summary.sample is not None and options.target_bins:
            options = _with_even_cuts(source, reader, summary, options, options.target_bins)
        elif options.target_cuts is None and not (summary.whole or summary.kind == "text"):
            raise measurement(name, "a great many", summary.present)
        if options.target_cuts is None:
            summary = summaries_of(reader.tasks(source), reader, [])[name]
        else:
            any_value = Column(summary.kind, np.zeros(1, np.int64))  # The bins are counted later.
            summary = ValueCounts(any_value, np.zeros(1, np.int32), np.ones(1, np.int64))
    assert isinstance(summary, ValueCounts)
    made = make_target(name, summary.values, options, summary.weights if summary.present else None)
    return replace(made, used=None, given_rows=sum(rows), unlabelled=unlabelled), rows


def _with_even_cuts(
    source: Any, reader: PartReader, summary: Long, options: TableOptions, bins: int
) -> TableOptions:
    [name] = reader.names
    columns = LongColumns(reader.tasks(source), reader, {name: summary}, 1)
    segments = columns.first_segments([name], 1)[name]
    total = int(segments.counts.sum())
    segments = columns.split_at_ranks(name, segments, [total * share // bins for share in range(1, bins)])
    gaps = even_gaps(segments.counts[:-1, 0].cumsum(), total, bins)
    return options.updated({"target_cuts": segments.cuts_below(summary.kind, [gap + 1 for gap in gaps])})


def _with_bins_counted(source: Any, reader: PartReader, made: EncodedTarget) -> EncodedTarget:
    def count(frame: Any) -> np.ndarray:
        return np.bincount(reader(frame)[1], minlength=reader.class_count)[:-1]

    weights = cluster.combined(sum, cluster.each(count, reader.tasks(source)))
    return replace(made, codes=np.arange(len(weights), dtype=np.int32), weights=weights)


def _encoded(
    source: Any,
    reader: PartReader,
    first_rows: Sequence[int],
    ladders: Mapping[str, Ladder],
    raw: Mapping[str, np.dtype],
) -> ClusterBlocks:
    layout = record.lay_out(np.array([max(ladder.size, 1) for ladder in ladders.values()], np.int64))
    [on_workers] = cluster.start([cluster.task(dict, [], ladders)])  # Sent once, and not with each task.
    reader = replace(reader, names=list(ladders))
    parts = zip(reader.tasks(source), first_rows, strict=False)
    tasks = [cluster.task(reader.records, [frame, on_workers], first, layout, raw) for frame, first in parts]
    no_rows = Blocks.whole(np.empty((0, record.width_of(layout)), np.int64), layout)
    layout = with_words(no_rows, [np.empty(0, np.int64)] * len(raw)).layout
    shard_rows = shards.rows_a_shard(first_rows[-1], record.width_of(layout))
    return ClusterBlocks(layout, reader.class_count, shard_rows).one_block(tasks)


def _may_be_huge(ladder: Ladder) -> bool:
    """Whether its values may be too large for floats, which only a look at every part can tell."""
    return isinstance(ladder, CutLadder) and (ladder.whole or ladder.kind == "date")


def _values(
    source: Any, reader: PartReader, first_rows: Sequence[int], catalog: Catalog, binned: Sequence[int]
) -> ClusterValues:
    ladders = {name: catalog.ladder(column) for column, name in enumerate(catalog.names)}
    types = {catalog.names[column]: np.dtype(np.float64) for column in binned}
    if large := [name for name in types if _may_be_huge(ladders[name])]:
        checking = replace(reader, names=large)
        for found in cluster.results(cluster.each(checking.exact_types, checking.tasks(source))):
            types |= {name: dtype for name, dtype in zip(large, found, strict=True) if dtype.kind != "f"}
    kinds = {
        column: ladder.kind if isinstance(ladder, CutLadder) else "number"
        for column, ladder in enumerate(ladders.values())
    }
    table = _encoded(source, reader, first_rows, ladders, types)
    return ClusterValues(table, dict(zip(binned, types.values(), strict=True)), kinds)
