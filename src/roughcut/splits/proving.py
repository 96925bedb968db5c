"""The last step of every search: on the whole table, take out each split that can go, and prove the rest.

As with columns, each half is tested given the other half, and so on down. One column is then left with
the few rows that all the others leave undecided, and one pass over those settles all its splits.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np

from roughcut.engine import records as record
from roughcut.engine.blocks import Blocks
from roughcut.engine.protocol import BlocksLike, Pair
from roughcut.engine.requirements import Requirement, Tolerance
from roughcut.scales.ladders import CutLadder
from roughcut.splits.columns import Kind, Nested, Ordered, Rest, joined_while
from roughcut.splits.raw_table import RawTable, Splitting, Splittings


@dataclass
class Proof:
    splittings: Splittings
    # For each column that is needed, two rows that no other column tells apart. With a hierarchy, one scale
    # down does not either. Under a tolerance no pair proves anything, and these are None.
    needs: dict[int, Pair | None] = field(default_factory=dict)
    witnesses: dict[int, list[Pair]] = field(
        default_factory=dict
    )  # For each cut, two rows that only it parts.


class Pruning:
    """`blocks` have a field for each column's bins. The last columns are the first to be tested."""

    def __init__(
        self, raw: RawTable, splittings: Splittings, requirement: Requirement, keep: Collection[int]
    ) -> None:
        self.raw, self.requirement, self.keep = raw, requirement, keep
        self.proof = Proof(dict(splittings))
        self._steps: dict[int, np.ndarray] = {}  # For each column that is done, the new bin of each old one.

    def run(self, blocks: BlocksLike, proven: Mapping[int, list[Pair]] | None = None) -> Proof:
        """Columns that are `proven`, with a witness for each cut, need no test."""
        fields = {column: place for place, column in enumerate(self.proof.splittings)}
        for column, pairs in (proven or {}).items():
            self.proof.needs[column], self.proof.witnesses[column] = pairs[0], pairs
        doubtful = fields.keys() - self.proof.needs
        if columns := sorted(doubtful, key=lambda column: (column in self.keep, -fields[column])):
            blocks = blocks.refine([fields[column] for column in proven]) if proven else blocks
            self._visit(blocks, columns, [fields[column] for column in columns])
        return self.proof

    def _visit(self, blocks: BlocksLike, columns: list[int], fields: list[int]) -> None:
        """`blocks` are split by every column but these."""
        if self.requirement.met(blocks):
            for column in columns:
                kind, bins = self._bins(column)
                self._settle(column, bins, kind.least(bins) if column in self.keep else np.zeros_like(bins))
        elif len(columns) == 1:
            self._thin(blocks, columns[0], fields[0])
        else:
            middle = len(columns) // 2
            self._visit(blocks.refine(fields[middle:]), columns[:middle], fields[:middle])
            sizes = record.field_sizes(blocks.layout)
            steps = [
                self._steps.get(column, np.arange(sizes[at]))
                for column, at in zip(columns, fields, strict=True)
            ]
            maps = list(zip(fields, steps, strict=True))
            if not record.change_nothing(blocks.layout, maps):
                blocks, fields = blocks.recode(maps), list(range(len(maps)))
            self._visit(blocks.refine(fields[:middle]), columns[middle:], fields[middle:])

    def _bins(self, column: int) -> tuple[Kind, np.ndarray]:
        splitting = self.proof.splittings[column]
        if isinstance(splitting, CutLadder):
            return Ordered(splitting.size, splitting.missing), np.arange(splitting.size, dtype=np.int32)
        return self.raw.kind(column), splitting

    def _thin(self, blocks: BlocksLike, column: int, at: int) -> None:
        """Make a column that is needed as coarse as it can be."""
        kind, bins = self._bins(column)
        examples = _examples(bins)
        if isinstance(self.requirement, Tolerance):
            met = self.requirement.met
            coarser = joined_while(
                kind, bins, lambda each: met(blocks.refine_through([(at, each[examples])]))
            )
            self.proof.needs[column] = None
            return self._settle(column, bins, coarser)

        found = blocks.collected(at)
        codes = examples[record.codes_of(found.records, found.layout, at)].astype(np.int32)
        keys = np.repeat(np.arange(len(found.sizes())), found.sizes())
        labels = record.labels_of(found.records).astype(np.int32)
        coarser = kind.pruned(bins, Rest(keys, codes, labels, codes.argsort().astype(np.int32)))
        self._settle(column, bins, coarser)

        if isinstance(kind, Nested):
            keys = keys << 32 | kind.joined(coarser, 0)[codes]
        lower, upper = Rest(keys, codes, labels, codes.argsort().astype(np.int32)).conflicts()
        pairs = np.sort(found.rows()[np.column_stack([lower, upper])], axis=1)
        self.proof.needs[column] = tuple(pairs[0].tolist())
        if isinstance(splitting := self.proof.splittings[column], CutLadder):
            below, above = coarser[codes[lower]], coarser[codes[upper]]
            parted = np.flatnonzero(above - below == 1)
            firsts = parted[np.unique(above[parted], return_index=True)[1][: len(splitting.cuts)]]
            self.proof.witnesses[column] = list(map(tuple, pairs[firsts].tolist()))
        return None

    def _settle(self, column: int, bins: np.ndarray, coarser: np.ndarray) -> None:
        self._steps[column] = coarser[_examples(bins)].astype(np.int64)
        if not coarser.any():
            del self.proof.splittings[column]
        else:
            self.proof.splittings[column] = self._coarsened(column, coarser)

    def _coarsened(self, column: int, coarser: np.ndarray) -> Splitting:
        splitting = self.proof.splittings[column]
        if not isinstance(splitting, CutLadder):
            return coarser
        stay = zip(splitting.cuts, np.diff(coarser).tolist(), strict=False)
        return self.raw.cut_ladder(column, [cut for cut, step in stay if step])


def still_proven(
    items: BlocksLike, splittings: Splittings, claims: Mapping[int, list[Pair]]
) -> dict[int, list[Pair]]:
    """The columns whose claimed witnesses are all real. `items` have a field for each column's bins."""
    claims = {
        column: claims[column]
        for column, splitting in splittings.items()
        if isinstance(splitting, CutLadder) and 0 < len(splitting.cuts) == len(claims.get(column, ()))
    }
    if not claims:
        return {}
    rows, proven = np.unique(np.concatenate(list(claims.values()))), {}
    found = items.over_rows(_looked_up, rows, len(splittings))
    for column, pairs in claims.items():
        one, other = found[rows.searchsorted(pairs)].transpose(1, 0, 2)
        at = list(splittings).index(column) + 1
        labelled_apart = (one[:, 0] != other[:, 0]) & (np.minimum(one[:, 0], other[:, 0]) > 0)
        beside_cut = np.minimum(one[:, at], other[:, at]) == np.arange(len(pairs))
        one_step = (abs(one - other)[:, 1:].sum(axis=1) == 1) & (one[:, at] != other[:, at])
        if (labelled_apart & beside_cut & one_step).all():
            proven[column] = pairs
    return proven


def _looked_up(share: Blocks, rows: np.ndarray, fields: int) -> np.ndarray:
    """Rows × (label + 1, and the bins). All 0 for a row that is not in this share, or was folded away."""
    records = share.records.take(rows, axis=0, mode="clip") if share.size else share.records
    if not np.array_equal(record.rows_of(records), rows):  # The records are not the table's rows in order.
        records = share.records.compress(np.isin(share.rows(), rows, kind="table"), axis=0)
    found = np.zeros((len(rows), 1 + fields), np.int64)
    found[rows.searchsorted(record.rows_of(records))] = np.column_stack(
        [record.labels_of(records) + 1, record.codes_of(records, share.layout, np.arange(fields))]
    )
    return found


def _examples(bins: np.ndarray) -> np.ndarray:
    """A code of each bin."""
    examples = np.zeros(bins.max() + 1, np.int64)
    examples[bins] = np.arange(len(bins))
    return examples
