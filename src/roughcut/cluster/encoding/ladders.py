"""Each column's ladder, or the reason to set it aside, from counts that are merged on the workers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import dask.dataframe as dd
import msgspec
import numpy as np
import pandas as pd

from roughcut import progress
from roughcut.cluster import tasks as cluster
from roughcut.cluster.encoding.counting import Long, Summary, ValueCounts, joined, merged
from roughcut.cluster.encoding.long_columns import LongColumns
from roughcut.cluster.encoding.reading import PartReader
from roughcut.cluster.engine import shards
from roughcut.frames.column import Column
from roughcut.scales import hierarchies
from roughcut.scales.encoded import Scaled
from roughcut.scales.ladders import CutLadder, Ladder
from roughcut.table import identifiers
from roughcut.table.encoder import encode_column, learner_for
from roughcut.table.options import TableOptions
from roughcut.table.target import EncodedTarget


def summaries_of(frames: Sequence[Any], reader: PartReader, may_be_long: Sequence[str]) -> dict[str, Summary]:
    def merge(parts: list[dict[str, Summary]]) -> dict[str, Summary]:
        return {
            name: merged([part[name] for part in parts], reader.class_count, name in may_be_long, name)
            for name in reader.names
        }

    return cluster.combined(merge, cluster.each(reader.summaries, frames, frozenset(may_be_long)))


def learn_ladders(
    source: Any,
    reader: PartReader,
    target: EncodedTarget,
    options: TableOptions,
    pinned: Mapping[str, Ladder],
) -> tuple[dict[str, Scaled], dict[str, str]]:
    """The ladders, without the rows' values; and the columns set aside."""
    progress.report("Learning the scales")
    by_cuts = {name: given for name, given in options.hierarchies.items() if given.cuts is not None}
    may_be_long = [name for name in reader.names if name in by_cuts or name not in options.described]
    frames = reader.tasks(source)
    summaries, part_count = summaries_of(frames, reader, may_be_long), len(frames)
    screened = set(reader.names).difference(options.described, options.keep)
    if options.keep_identifiers or target.given_rows < identifiers.FEWEST_ROWS:
        screened = set()
    reasons = {name: _reason(source, reader, name, summaries[name]) for name in screened}
    long = {name: column for name, column in summaries.items() if isinstance(column, Long)}
    long = {name: column for name, column in long.items() if not reasons.get(name)}

    learner = learner_for(target, options, copy=False)
    ladders: dict[str, CutLadder] = {}
    for name, column in long.items():
        given = pinned.get(name)
        if name in by_cuts:
            given = hierarchies.ladder_of(name, by_cuts[name], Column(column.kind, np.empty(0)))
        if isinstance(given, CutLadder) and given.kind == column.kind:
            ladders[name] = msgspec.structs.replace(given, missing=column.missing)
    numbers = {name: long[name] for name in long if long[name].sample is not None and name not in ladders}
    runs = [name for name, column in numbers.items() if name in screened and _could_be_a_run(column)]
    codes = {name for name, column in numbers.items() if column.whole and identifiers.is_named_id(name)}
    to_cut = numbers.keys() - codes if learner.cut_numbers else set()
    to_sort = [name for name in numbers if name in to_cut or name in runs]
    # A few columns at a time, so that what one part sends stays small.
    step = max(1, shards.SHARD_BYTES // 32 * part_count // target.given_rows)
    for first in range(0, len(to_sort), step):
        narrowed = replace(reader, names=to_sort[first : first + step])
        group = {name: numbers[name] for name in narrowed.names}
        ranges = LongColumns(narrowed.tasks(source), narrowed, group, len(target.classes))
        for name in group.keys() & runs:
            reasons[name] = identifiers.whole_number_reason(
                name, ranges.distinct[name], group[name].present, True
            )
        wanted = [name for name in group if name in to_cut and not reasons.get(name)]
        if options.scales == "uniform":
            ladders |= ranges.uniform_ladders(wanted, options.ladder_bins)
        elif learner.cut_numbers:
            ladders |= ranges.ladders(wanted, learner.cutter)
        del ranges  # The workers let go of them before the next are made.
    learned = {name: _of_long(ladder, long[name]) for name, ladder in ladders.items()}

    # A ladder that lists its values needs them all, however many they are.
    if listed := [name for name in long if name not in ladders and not reasons.get(name)]:
        narrowed = replace(reader, names=listed)
        summaries |= summaries_of(narrowed.tasks(source), narrowed, [])
    for name, summary in summaries.items():
        if isinstance(summary, ValueCounts) and not reasons.get(name):
            summary = summary.take(np.flatnonzero(summary.classes < len(target.classes)))
            given = _levels(source, reader, name, options) if name in options.levels else pinned.get(name)
            weighted = replace(learner, classes=summary.classes, weights=summary.weights, weighted=True)
            encoded = encode_column(name, summary.values, options, weighted, given)
            scaled = encoded.scaled(0)
            learned[name] = Scaled(scaled.ladder, scaled.by_code, ends=scaled.extent())
    set_aside = {name: reason for name in reader.names if (reason := reasons.get(name))}
    return {name: learned[name] for name in reader.names if name not in set_aside}, set_aside


def _of_long(ladder: CutLadder, column: Long) -> Scaled:
    sample = [] if column.sample is None else column.sample.tolist()
    ladder = msgspec.structs.replace(ladder, whole=column.kind == "number" and column.whole)
    return Scaled(ladder, ends=(sample[0], sample[-1]) if sample else None)


def _could_be_a_run(column: Long) -> bool:
    if not column.whole or column.sample is None:
        return False
    return identifiers.could_be_a_run(column.sample[0], column.sample[-1], column.present)


def _reason(source: Any, reader: PartReader, name: str, summary: Summary) -> str | None:
    """Why the column is set aside, if it is. Long columns that could be row numbers are judged later."""
    if isinstance(summary, ValueCounts):
        return identifiers.reason_to_set_aside(name, summary.values, summary.present)
    if summary.kind == "text":
        return identifiers.text_reason(
            _distinct_texts(source, replace(reader, names=[name])), summary.present
        )
    if (
        summary.kind == "number"
        and summary.whole
        and identifiers.is_named_id(name)
        and not _could_be_a_run(summary)
    ):
        distinct = _distinct_texts(source, replace(reader, names=[name]))
        return identifiers.whole_number_reason(name, distinct, summary.present, False)
    return None


def _distinct_texts(source: Any, reader: PartReader) -> int:
    def texts(frame: Any) -> pd.DataFrame:
        [column] = reader(frame)[0].values()
        return pd.DataFrame({"text": pd.array([*map(repr, column.distinct()[0])], "string[pyarrow]")})

    meta = pd.DataFrame({"text": pd.array([], "string[pyarrow]")})
    frame = dd.from_delayed(cluster.each(texts, reader.tasks(source)), meta, verify_meta=False)
    return len(frame.drop_duplicates(split_out=frame.npartitions))


def _levels(source: Any, reader: PartReader, name: str, options: TableOptions) -> Ladder:
    def merge(parts: list[list[Column]]) -> list[Column]:
        return hierarchies.distinct_rows([joined(columns) for columns in zip(*parts, strict=True)])

    reader = replace(reader, names=[name, *options.levels[name]])
    column, *coarser = cluster.combined(merge, cluster.each(reader.combinations, reader.tasks(source)))
    return hierarchies.ladder_of_columns(name, column, coarser)
