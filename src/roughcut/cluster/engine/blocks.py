"""`BlocksLike` whose records are on Dask's workers.

Every score is a sum over blocks. A *heavy* block stays where its rows are, and its counts are added up. Any
other is shuffled once, by the hash of the fields so far; all its finer blocks then lie in one shard, where
the in-memory engine works on them. So no worker ever gets more than its share, however skewed a column is.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from roughcut.cluster import tasks as cluster
from roughcut.cluster.engine import folding, heavy, shards, shuffling
from roughcut.cluster.engine.heavy import Heavy
from roughcut.cluster.engine.resident import OnWorkers
from roughcut.cluster.engine.shards import Shard, futures, settled, size_of
from roughcut.engine import records as record
from roughcut.engine import splitting
from roughcut.engine.blocks import Blocks
from roughcut.engine.counts import ClassCounts
from roughcut.engine.labels import Labelling
from roughcut.engine.protocol import KEEP_ALL, KEEP_UNDECIDED, BlocksLike, Fields, Maps, Pair, T

MOST_GATHERED = 1 << 18
_SAMPLES_A_SHARD = 32
_MOST_COUNTS = 1 << 21  # In one tally of the heavy blocks.
_NO_RECORDS = partial(np.empty, (0, record.HEAD), np.int64)


@dataclass(frozen=True, eq=False, repr=False)
class ClusterBlocks:
    layout: np.ndarray
    class_count: int
    shard_rows: int
    local: Sequence[Shard] = ()  # Each holds whole blocks.
    shared: Sequence[Shard] = ()  # Together these hold the heavy blocks.
    keys: Sequence[int] = ()  # The fields that tell the heavy blocks apart.
    examples: np.ndarray = field(default_factory=_NO_RECORDS)  # A record of each heavy block.
    sampled: np.ndarray = field(default_factory=_NO_RECORDS)  # A random sample of `shared`.
    pair: Pair | None = None  # A conflict within a heavy block.
    _remembered: dict[tuple[tuple[int, ...], int], BlocksLike] = field(default_factory=dict, init=False)

    @property
    def size(self) -> int:
        return size_of(self.local) + size_of(self.shared)

    @property
    def decided(self) -> bool:
        return not (self.local or self.shared)

    @property
    def width(self) -> int:
        return record.width_of(self.layout)

    def emptied(self) -> Blocks:
        return Blocks.none(self.layout)

    def _fetched(self, started: Sequence[Any]) -> Blocks:
        return Blocks.side_by_side(cluster.gather(started) or [self.emptied()])

    def one_block(self, tasks: Sequence[Any]) -> "ClusterBlocks":
        """All the records of tasks that give `Blocks.whole`, with this layout."""
        started = cluster.start([*tasks, *cluster.each(heavy.survey, tasks, self._sampled_share)])
        shared, surveys = settled(tasks), cluster.gather(started[len(tasks) :])
        sampled, ends = map(np.concatenate, zip(*surveys, [self.emptied().records] * 2, strict=True))
        pair = Blocks.whole(ends, self.layout).conflict()
        return replace(self, local=(), shared=shared, keys=(), examples=ends[:1], sampled=sampled, pair=pair)

    @property
    def _sampled_share(self) -> float:
        return min(1, _SAMPLES_A_SHARD / self.shard_rows)

    def _heavy(self, keys: Sequence[int] | None = None) -> Heavy:
        fields = np.array(self.keys if keys is None else keys, np.int64)
        return Heavy(splitting.key_masks(self.layout, fields, self.width)[0], self.examples)

    def _census(self, blocks: Heavy) -> tuple[np.ndarray, np.ndarray]:
        return cluster.combined(heavy.add_censuses, cluster.each(heavy.census, futures(self.shared), blocks))

    def _find_heavy(self, keys: Sequence[int]) -> Heavy:
        """The blocks that seem heavy in the sample. A wrong guess costs time, but changes no answer."""
        examples = self.sampled[:0]
        if size_of(self.shared) > self.shard_rows:
            common = Blocks.whole(self.sampled, self.layout).refine(keys, KEEP_ALL)
            least = self._sampled_share * self.shard_rows
            examples = common.records[common.bounds[common.sizes() >= least, record.START]]
        return replace(self._heavy(keys), examples=examples)

    def _moved(self, rows: int, keys: Sequence[int], keep: int, staying: Heavy) -> list[Any]:
        """Tasks that give the light blocks under the keys, each in one piece. They hold so many `rows`."""
        count = -(-rows // self.shard_rows)
        send = partial(staying.send, staying.routes(self.sampled, count), count)
        receive = partial(_grouped, self.layout, keys, keep)
        return shuffling.shuffled(futures(self.shared), send, receive, self.width, count)

    def refine_and_remember(self, fields: Fields) -> BlocksLike:
        """The next call of `refine` with the same fields gets the same blocks."""
        blocks = self._remembered[tuple(map(int, fields)), KEEP_UNDECIDED] = self.refine(fields)
        return blocks

    def refine(self, fields: Fields, keep: int = KEEP_UNDECIDED) -> BlocksLike:
        fields = list(map(int, fields))
        if known := self._remembered.pop((tuple(fields), keep), None):
            return known
        batches = shards.batches(self.local, self.shard_rows)
        tasks = [cluster.task(partial(_refined, fields, keep), futures(batch)) for batch in batches]
        finer = replace(self, shared=(), pair=None)
        if self.shared:
            keys = [*self.keys, *fields]
            blocks, total = self._find_heavy(keys), size_of(self.shared)
            sizes, dissenters = self._census(blocks) if len(blocks.examples) else np.empty((2, 0), np.int64)
            if light := total - int(sizes.sum()):
                tasks += self._moved(light, keys, keep, blocks)
            if (stay := (dissenters >= 0) | (sizes >= keep)).any():
                finer = replace(finer, keys=keys, pair=_pair(blocks.examples, dissenters))
                blocks = replace(blocks, examples=blocks.examples[stay])
                shared = self.shared
                if sizes[stay].sum() < total:
                    shared = settled(cluster.each(heavy.inside, futures(self.shared), blocks))
                sampled = self.sampled[blocks.locate(self.sampled) >= 0]
                finer = replace(finer, shared=shared, examples=blocks.examples, sampled=sampled)
        return replace(finer, local=settled(tasks)).fetched_if_few()

    def fetched_if_few(self) -> BlocksLike:
        if self.shared or 8 * self.width * self.size > shards.FEW_BYTES:
            return self
        return self._fetched(futures(self.local))

    def by_class(self) -> "ClusterBlocks":
        unsorted = futures([shard for shard in self.local if not shard.in_class_order])
        if not unsorted:
            return self
        ready = [shard for shard in self.local if shard.in_class_order]
        return replace(self, local=ready + settled(cluster.each(Blocks.by_class, unsorted)))

    def _sum(self, function: Callable[..., Any], parts: Sequence[Shard], *arguments: Any) -> Any:
        return cluster.combined(sum, cluster.each(function, futures(parts), *arguments)) if parts else 0

    def _heavy_counts(self, fields: np.ndarray) -> list[ClassCounts]:
        """The heavy blocks' counts after a split by each field."""
        counts = self._sum(heavy.tally, self.shared, self._heavy(), self.layout[fields], self.class_count)
        parts = np.split(counts.transpose(0, 2, 1), self.layout[fields, record.SIZE].cumsum()[:-1], axis=1)
        return [ClassCounts.of_matrix(part.reshape(-1, self.class_count))[0] for part in parts]

    def losses(self, fields: Fields, measure: int) -> np.ndarray:
        fields = np.asarray(fields, np.int64)
        losses = np.zeros(len(fields)) + self._sum(Blocks.losses, self.local, fields, measure)
        if self.shared:
            cells = self.layout[fields, record.SIZE] * len(self.examples) * self.class_count
            too_many = (cells > _MOST_COUNTS) & (fields != record.NOTHING)
            for place in np.flatnonzero(too_many):
                blocks = replace(self, local=()).refine([fields[place]], KEEP_ALL)
                losses[place] += float(blocks.loss(measure))
            places = np.flatnonzero(~too_many)
            batch_of = cells[places].cumsum() // _MOST_COUNTS
            for batch in np.split(places, np.flatnonzero(np.diff(batch_of)) + 1) if len(places) else ():
                losses[batch] += [float(counts.loss(measure)) for counts in self._heavy_counts(fields[batch])]
        return losses

    def _over_counts(self, measure: Callable[[ClassCounts], Any]) -> Any:
        """A measure of the heavy blocks as they are, or 0."""
        return measure(self._heavy_counts(np.array([record.NOTHING]))[0]) if self.shared else 0

    def loss(self, measure: int) -> Fraction:
        shared = Fraction(self._over_counts(lambda counts: counts.loss(measure)))
        return shared + self._sum(Blocks.loss, self.local, measure)

    def class_weights(self, class_count: int) -> np.ndarray:
        return np.zeros(class_count, np.int64) + self.over_rows(Blocks.class_weights, class_count)

    def label_weights(self, labelling: Labelling) -> np.ndarray:
        return self._over_counts(labelling.weights) + self._sum(Blocks.label_weights, self.local, labelling)

    def splits(self, fields: Fields) -> np.ndarray:
        splits = np.zeros(len(fields), np.int64) + self._sum(Blocks.splits, self.local, fields)
        for varying in cluster.results(cluster.each(heavy.varying_bits, futures(self.shared), self._heavy())):
            splits += record.codes_of(varying[np.newaxis], self.layout, fields)[0] != 0
        return splits > 0

    def conflict(self) -> Pair | None:
        if self.pair or not self.local:
            return self.pair
        return cluster.results(cluster.each(Blocks.conflict, futures(self.local[:1])))[0]

    def recode(self, maps: Maps) -> "ClusterBlocks":
        # The heavy blocks' keys come along, after the fields that were asked for.
        carried = [key for key in dict.fromkeys(self.keys) if key >= 0] if self.shared else []
        keys = [key for key in self.keys if key < 0] + list(range(len(maps), len(maps) + len(carried)))
        maps = [*maps, *((key, np.arange(self.layout[key, record.SIZE])) for key in carried)]
        examples, layout = record.recode(self.examples, self.layout, maps)
        sampled = record.recode(self.sampled, self.layout, maps)[0]
        local = settled(cluster.each(Blocks.recode, futures(self.local), maps))
        shared = settled(cluster.each(Blocks.recode, futures(self.shared), maps))
        recoded = replace(self, layout=layout, local=local, shared=shared)
        return replace(recoded, keys=keys, examples=examples, sampled=sampled)

    def refine_through(self, maps: Maps, keep: int = KEEP_UNDECIDED) -> BlocksLike:
        if record.change_nothing(self.layout, maps):
            return self.refine([field for field, _ in maps], keep)
        return self.recode(maps).refine(range(len(maps)), keep)

    def representatives(self, fields: Fields) -> "ClusterBlocks":
        return self  # Finding them would take a shuffle, which is all that they could save.

    def folded(self, fields: Fields) -> BlocksLike:
        """Each shard alone, which needs no shuffle. It pays if few enough are left for the client."""
        parts = settled(cluster.each(Blocks.folded, futures(self.shared), list(fields)))
        if 8 * record.width_of(self.layout) * sum(part.size for part in parts) > shards.FEW_BYTES:
            return self
        records = [self.sampled[:0], *(part.records for part in cluster.gather(futures(parts)))]
        return Blocks.whole(np.concatenate(records), self.layout)

    def collected(self, field: int) -> Blocks:
        examples = cluster.results(cluster.each(folding.examples, futures(self.shared), [*self.keys, field]))
        heavy_blocks = Blocks.whole(np.concatenate([self.sampled[:0], *examples]), self.layout).refine(
            self.keys
        )
        parts = cluster.results(cluster.each(folding.thinned, futures(self.local), field))
        return Blocks.side_by_side([heavy_blocks, *parts])

    def mapped(self, function: Callable[[Blocks], Blocks]) -> "ClusterBlocks":
        like = function(Blocks.whole(self.sampled[:0], self.layout))
        other = replace(self, layout=like.layout)
        return other.one_block(cluster.each(function, futures(self.shared)))

    def with_fields(self, fields: Fields) -> "ClusterBlocks":
        return self.recode([(int(kept), np.arange(self.layout[kept, record.SIZE])) for kept in fields])

    def grouped(self, fields: Fields) -> list[Any]:
        """Tasks that split a single block by the fields. Each new block is folded, on one worker."""
        fields = list(map(int, fields))
        folded = settled(cluster.each(folding.combine, futures(self.shared), fields))
        light = replace(self, shared=folded, examples=self.sampled[:0], sampled=self.sampled[:0])
        return light._moved(size_of(folded), fields, KEEP_ALL, light._heavy(fields)) if folded else []

    def over_rows(self, function: Callable[..., T], *arguments: Any) -> T:
        return self._sum(function, [*self.local, *self.shared], *arguments)

    def over_blocks(self, maps: Maps, measure: Callable[[ClassCounts], Any]) -> Any:
        def measured(blocks: Blocks) -> Any:
            return measure(blocks.class_counts()) if blocks.size else 0

        return sum(cluster.results(cluster.each(measured, self.recode(maps).grouped(range(len(maps))))))

    def resident(self, make: Callable[..., Any], *arguments: Any) -> OnWorkers:
        return OnWorkers(cluster.start(cluster.each(make, futures(self.shared), *arguments)))

    def entries(self, fields: Fields) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        grouped = settled(self.grouped(fields))
        tasks = futures(grouped)
        if size_of(grouped) > MOST_GATHERED:
            share = MOST_GATHERED / self.class_weights(self.class_count).sum()
            masks = self._heavy(list(fields)).masks
            tasks = cluster.start(cluster.each(folding.sampled, tasks, masks, share))
        return self._fetched(tasks).entries_of_blocks(fields)

    def rows_at(self, rows: Sequence[int], fields: Fields) -> tuple[np.ndarray, np.ndarray]:
        found = np.concatenate(cluster.results(cluster.each(_among, futures(self.shared), np.array(rows))))
        places = np.searchsorted(record.rows_of(found), rows).tolist()
        return Blocks.whole(found, self.layout).rows_at(places, fields)

    def relabelled(self, fields: Fields, labelling: Labelling) -> "ClusterBlocks":
        return self.one_block(folding.labelled(settled(self.grouped(fields)), labelling))


def _among(shard: Blocks, rows: np.ndarray) -> np.ndarray:
    return shard.records[np.isin(shard.rows(), rows)]


def _pair(examples: np.ndarray, dissenters: np.ndarray) -> Pair | None:
    block = int(dissenters.argmax())
    one, other = sorted([int(record.rows_of(examples)[block]), int(dissenters[block])])
    return None if one < 0 else (one, other)


def _refined(fields: Fields, keep: int, *parts: Blocks) -> Blocks:
    return Blocks.side_by_side(parts).refine(fields, keep).compact()


def _grouped(layout: np.ndarray, fields: Fields, keep: int, records: np.ndarray) -> Blocks:
    return _refined(fields, keep, Blocks.whole(records, layout))
