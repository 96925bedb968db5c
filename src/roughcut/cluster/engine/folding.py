"""Label and fold blocks on the workers, so that a label means the same on all of them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from roughcut.cluster import tasks as cluster
from roughcut.cluster.engine.heavy import Heavy
from roughcut.cluster.engine.shards import Shard, futures
from roughcut.engine import records as record
from roughcut.engine.blocks import Blocks
from roughcut.engine.counts import ClassCounts
from roughcut.engine.labels import Labelling
from roughcut.engine.protocol import KEEP_TWINS, Fields
from roughcut.engine.splitting import HASHES
from roughcut.errors import RoughcutError


def combine(shard: Blocks, fields: Fields) -> Blocks:
    """Fold the records that agree on the fields and in class, so that no block is heavy any more."""
    if shard.refine(fields, KEEP_TWINS).size * 8 < shard.size:
        return shard
    folded = shard.relabelled(fields, Labelling("apart", 0))
    classes = record.classes_of(folded.records)
    record.restamp(folded.records, classes, record.weights_of(folded.records), classes)
    return folded


def sampled(shard: Blocks, masks: np.ndarray, share: float) -> Blocks:
    """Whole blocks, each with a chance of `share` for each of its rows. Their hashes draw the lots."""
    hashes = Heavy(masks, shard.records[:0]).locate(shard.records[shard.bounds[:, 0]])
    return shard.only(~hashes / HASHES < share * shard.class_counts().totals).compact()


def labelled(shards: Sequence[Shard], labelling: Labelling) -> list[Any]:
    """Tasks that give each shard's folded records as one block."""
    renumbered: list[np.ndarray | int] = [0] * len(shards)
    if labelling.kind == "apart":
        sizes = cluster.results(cluster.each(_mixed_count, futures(shards)))
        if sum(sizes) + labelling.class_count > record.LABEL_MASK:
            raise RoughcutError(f"These columns leave more than {record.LABEL_MASK:,} blocks undecided.")
        renumbered = np.cumsum([0, *sizes[:-1]]).tolist()
    elif labelling.kind == "ratio":
        renumbered = list(
            _agreed(cluster.results(cluster.each(_ratios, futures(shards), labelling)), labelling)
        )
    return [
        cluster.task(_folded, [shard.future], labelling, own)
        for shard, own in zip(shards, renumbered, strict=True)
    ]


def _mixed_count(shard: Blocks) -> int:
    return int((shard.class_counts().lengths > 1).sum())


def _ratios(shard: Blocks, labelling: Labelling) -> tuple[np.ndarray, ClassCounts]:
    """The shard's own labels for blocks of several classes, and one block's counts for each."""
    labels, blocks = np.unique(labelling.labels(shard.class_counts()), return_index=True)
    mixed = labels >= labelling.class_count
    return labels[mixed] - labelling.class_count, shard.only(blocks[mixed]).class_counts()


def _agreed(parts: list[tuple[np.ndarray, ClassCounts]], labelling: Labelling) -> list[np.ndarray]:
    """For each shard, the common label of each of its own."""
    lengths, classes, weights = (
        np.concatenate([getattr(counts, name) for _, counts in parts])
        for name in ("lengths", "classes", "weights")
    )
    common = labelling.labels(ClassCounts(np.append(0, lengths.cumsum()), classes, weights, weights[:0]))
    tables = []
    for (own, _), labels in zip(
        parts, np.split(common, np.cumsum([len(own) for own, _ in parts])), strict=False
    ):
        tables.append(np.zeros(own.max(initial=0) + 1, np.int64))
        tables[-1][own] = labels
    return tables


def _folded(shard: Blocks, labelling: Labelling, renumbered: np.ndarray | int) -> Blocks:
    counts = shard.class_counts()
    labels = labelling.labels(counts)
    mixed = counts.lengths > 1
    if isinstance(renumbered, np.ndarray):
        labels[mixed] = renumbered[labels[mixed] - labelling.class_count]
    else:
        labels[mixed] += renumbered
    return Blocks.whole(labelling.fold(shard.records, counts, labels), shard.layout)
