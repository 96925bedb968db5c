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
from roughcut.engine.protocol import KEEP_ALL, KEEP_TWINS, Fields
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


def examples(shard: Blocks, fields: Fields) -> np.ndarray:
    """A record of each block under the fields."""
    blocks = shard.refine(fields, KEEP_ALL)
    return blocks.records[blocks.bounds[:, 0]]


def thinned(shard: Blocks, field: int) -> Blocks:
    """The same blocks, each with one record for each code of the field."""
    blocks = np.repeat(np.arange(len(shard.bounds)), shard.sizes())
    places = np.unique(blocks << 32 | record.codes_of(shard.records, shard.layout, field), return_index=True)[
        1
    ]
    sizes = np.bincount(blocks[places])
    bounds = np.column_stack([sizes.cumsum() - sizes, sizes.cumsum()])
    return Blocks(shard.records[places], shard.layout, bounds, len(places))


def sampled(shard: Blocks, masks: np.ndarray, share: float) -> Blocks:
    """Whole blocks, each with a chance of `share` for each of its rows. Hashes serve as random numbers."""
    hashes = Heavy(masks, shard.records[:0]).locate(shard.records[shard.bounds[:, record.START]])
    return shard.only(~hashes / HASHES < share * shard.class_counts().totals).compact()


def labelled(shards: Sequence[Shard], labelling: Labelling) -> list[Any]:
    """Tasks that give each shard's folded records as one block."""
    # A shard numbers its mixed blocks by itself. Either an offset or a table makes the numbers common.
    renumbered: Sequence[np.ndarray | int] = [0] * len(shards)
    if labelling.kind == "apart":
        sizes = cluster.results(cluster.each(_mixed_count, futures(shards)))
        if sum(sizes) + labelling.class_count > record.LABEL_MASK:
            raise RoughcutError(f"These columns leave more than {record.LABEL_MASK:,} blocks undecided.")
        renumbered = np.cumsum([0, *sizes[:-1]]).tolist()
    elif labelling.kind == "ratio":
        ratios = cluster.results(cluster.each(_ratios, futures(shards), labelling))
        renumbered = _common_labels(ratios, labelling)
    pairs = zip(futures(shards), renumbered, strict=True)
    return [cluster.task(_folded, [shard], labelling, numbers) for shard, numbers in pairs]


def _mixed_count(shard: Blocks) -> int:
    return int((shard.class_counts().lengths > 1).sum())


def _ratios(shard: Blocks, labelling: Labelling) -> ClassCounts:
    """The counts of one block for each of the shard's labels, in ascending order of label."""
    return shard.only(np.unique(labelling.labels(shard.class_counts()), return_index=True)[1]).class_counts()


def _common_labels(ratios: list[ClassCounts], labelling: Labelling) -> list[np.ndarray]:
    """For each shard, the label that each of its `_ratios` has among those of all shards."""
    columns = zip(*((counts.lengths, counts.classes, counts.weights) for counts in ratios), strict=True)
    lengths, classes, weights = map(np.concatenate, columns)
    common = labelling.labels(ClassCounts(np.append(0, lengths.cumsum()), classes, weights, weights[:0]))
    return np.split(common, np.cumsum([len(counts.lengths) for counts in ratios[:-1]], dtype=np.int64))


def _folded(shard: Blocks, labelling: Labelling, renumbered: np.ndarray | int) -> Blocks:
    counts = shard.class_counts()
    labels = labelling.labels(counts)
    if isinstance(renumbered, np.ndarray):
        labels = renumbered[np.unique(labels, return_inverse=True)[1]]
    else:
        labels[counts.lengths > 1] += renumbered
    return Blocks.whole(labelling.fold(shard.records, counts, labels), shard.layout)
