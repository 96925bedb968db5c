"""The numbers of a target that is spread over the workers, as few runs."""

from typing import Any

import numpy as np

from roughcut.cluster import tasks as cluster
from roughcut.cluster.encoding.counting import ValueCounts
from roughcut.cluster.encoding.ladders import summaries_of
from roughcut.cluster.encoding.long_columns import LongColumns
from roughcut.cluster.encoding.reading import PartReader
from roughcut.cluster.encoding.table import target_source
from roughcut.table.measurement import Runs, level_ranks, runs_of


def target_runs(source: Any, target: Any) -> tuple[str, Runs | None]:
    """The target's name, and its runs if it has numbers."""
    cluster.client()
    name, alone = target_source(source, target)
    reader = PartReader([name], source.loosely_cased)
    summary = summaries_of(reader.tasks(alone), reader, [name])[name]
    if isinstance(summary, ValueCounts):
        return name, runs_of(summary.values, summary.weights)
    if summary.kind != "number" or summary.sample is None:
        return name, None
    columns = LongColumns(reader.tasks(alone), reader, {name: summary}, 1)
    segments = columns.first_segments([name], 1)[name]
    total = int(segments.counts.sum())
    if (
        total < summary.present
    ):  # Segments leave out the infinite values, which `Measurement` must see to refuse.
        return name, Runs(np.array([-np.inf]), np.array([np.inf]), np.array([summary.present]))
    segments = columns.split_at_ranks(name, segments, level_ranks(total, 1))
    return name, Runs(segments.lowest, segments.highest, segments.counts[:, 0])
