"""An encoded table as the search sees it: labelled records, raw values, and how each column can be split."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np
from msgspec.structs import replace

from roughcut.engine.blocks import Blocks
from roughcut.engine.criterion import Criterion
from roughcut.engine.protocol import BlocksLike
from roughcut.engine.records import codes_of, field_sizes
from roughcut.engine.words import with_codes, with_words
from roughcut.frames.column import Column, python_values
from roughcut.scales.encoded import Scaled
from roughcut.scales.ladders import CutLadder, GroupLadder, Ladder, ordered_ladder
from roughcut.scales.regrouping import regrouped
from roughcut.splits.columns import Kind, Nested, Ordered, Unordered
from roughcut.splits.placing import Ruler, is_just_above
from roughcut.table.encoded_table import EncodedTable
from roughcut.table.values import RawValues, Reader

# One column's splits, for any row of the table. A column that is cut has a ladder of one scale, whose cuts
# are ranks if it is ordered text. Any other has the bin of each of the table's codes.
Splitting = CutLadder | np.ndarray
Splittings = dict[int, Splitting]


def has_splits(splitting: Splitting) -> bool:
    return splitting.size > 1 if isinstance(splitting, CutLadder) else bool(splitting.any())


class RawTable:
    """`criterion` has the labels. Without `values`, the ladders' finest bins stand for the raw values."""

    def __init__(self, table: EncodedTable, criterion: Criterion, values: RawValues | None) -> None:
        self.table, self.criterion, self.values = table, criterion, values
        self.types = values.types if values else {}  # Of the columns whose records hide their values.
        self.read: Reader = values.read if values else _nothing
        self.sizes = field_sizes(table.whole.layout).tolist()
        self.nested = table.with_hierarchy()
        self.scaled = table.catalog.scaled

    def is_cut(self, column: int) -> bool:
        return self.scaled(column).ordered and column not in self.nested

    def kind(self, column: int) -> Kind:
        """Of the table's codes."""
        size = self.sizes[column]
        if column in self.nested:
            ladder = self.scaled(column).ladder
            scales = [ladder.parents(scale)[:size] for scale in range(1, ladder.height + 1)]
            return Nested([level.astype(np.int32) for level in (np.zeros(size), *scales)])
        if self.is_cut(column):
            return Ordered(size, self.scaled(column).outline.missing and size > 1)
        return Unordered(size) if size > 2 else Ordered(size)  # Two categories have only one split.

    def cut_ladder(self, column: int, cuts: Sequence[int | float]) -> CutLadder:
        like = self.scaled(column).ladder
        like = like if isinstance(like, CutLadder) else CutLadder("number", [], [], like.missing)
        return replace(like, cuts=list(cuts), depths=[1] * len(cuts), upper=list(filter(is_just_above, cuts)))

    def has_values(self, column: int) -> bool:
        """Whether a cut may lie anywhere between two of its values, and not only on its ladder."""
        scaled = self.scaled(column)
        known = column in self.types or scaled.by_code is not None
        return known and scaled.outline.kind != "text"

    def marks(self, column: int) -> np.ndarray:
        """For a column that is cut: the value of each of the table's codes, or where its bin begins."""
        scaled = self.scaled(column)
        if scaled.by_code is not None and self.has_values(column):
            return scaled.by_code.data[:-1]
        return np.array([-np.inf, *_cuts_of(scaled)], object)

    def bins(self, column: int, splitting: Splitting) -> np.ndarray:
        """The bin of each of the table's codes, for a column that hides no values."""
        if not isinstance(splitting, CutLadder):
            return splitting
        return bins_at(self.marks(column), splitting)[: self.sizes[column]]

    def on_ladder(self, column: int, scale: int) -> Splitting:
        """The splits of one scale of the table's own ladder."""
        parents = self.scaled(column).ladder.parents(scale)[: self.sizes[column]].astype(np.int32)
        if not self.is_cut(column):
            return parents
        cuts = zip(_cuts_of(self.scaled(column)), np.diff(parents).tolist(), strict=False)
        return self.cut_ladder(column, [cut for cut, step in cuts if step])

    def split(self, items: BlocksLike, splittings: Splittings, carried: int | None = None) -> BlocksLike:
        """The items with a field for each column's bins, and after those the field `carried`."""
        hidden = {
            at: cuts for at, cuts in splittings.items() if at in self.types and isinstance(cuts, CutLadder)
        }
        maps = {
            column: self.bins(column, splittings[column]).astype(np.int64)
            for column in splittings
            if column not in hidden
        }
        if not hidden and carried is None:
            return items.recode(list(maps.items()))
        return items.mapped(partial(_split, list(splittings), maps, hidden, self.read, carried))

    def ruler(self, column: int, marks: np.ndarray, old: Splitting | None = None) -> Ruler:
        """The places where a column with these ascending marks may be cut. It prefers the `old` cuts."""
        between = self.has_values(column)
        whole = between and self.cut_ladder(column, []).whole
        old_cuts = old.cuts if isinstance(old, CutLadder) else []
        listed = python_values("number", marks) if whole else marks.tolist()
        if not (between or column in self.types):  # Bins cannot be cut, so an old cut moves to the next one.
            old_cuts = [listed[at] for cut in old_cuts if (at := bisect_left(listed, cut)) < len(listed)]
        return Ruler(self.scaled(column).outline.kind, listed, between, whole, old_cuts)

    def ladder(self, column: int, cuts: CutLadder) -> Ladder:
        """What a model holds for a column that is cut."""
        old = self.scaled(column).ladder
        return ordered_ladder(old.values, cuts) if isinstance(old, GroupLadder) else cuts

    def regrouped(self, column: int, splitting: Splitting) -> tuple[Ladder, np.ndarray]:
        """For a column that hides no values: a model's ladder, and its code for each of the table's."""
        if not isinstance(splitting, CutLadder):
            return regrouped(self.scaled(column).ladder, [splitting])
        with_missing = replace(splitting, missing=True)
        return self.ladder(column, splitting), bins_at(self.marks(column), with_missing).astype(np.int64)


def _nothing(share: Blocks, columns: Sequence[int]) -> Iterator[Column]:
    return iter(())


def _cuts_of(scaled: Scaled) -> Sequence[int | float]:
    if isinstance(ladder := scaled.ladder, CutLadder):
        return ladder.cuts
    return (np.flatnonzero(np.diff(ladder.groupings[-1].codes[:-1])) + 1).tolist()


def bins_at(marks: np.ndarray, ladder: CutLadder) -> np.ndarray:
    """The bin of each of some ascending values, and then that of the missing ones if there are any."""
    bins = np.searchsorted(np.array(ladder.cuts, object), marks.astype(object), "right")
    return np.append(bins, [len(ladder.cuts) + 1] * ladder.missing).astype(np.int32)


def _split(
    columns: Sequence[int],
    maps: Mapping[int, np.ndarray],
    hidden: Mapping[int, CutLadder],
    read: Reader,
    carried: int | None,
    share: Blocks,
) -> Blocks:
    ladders = hidden.values()
    codes = (
        ladder.encode(values, "") for ladder, values in zip(ladders, read(share, list(hidden)), strict=True)
    )
    split = with_codes(share.recode(list(maps.items())), codes, [ladder.size for ladder in ladders])
    places = {column: place for place, column in enumerate([*maps, *hidden])}
    fields = [places[column] for column in columns]
    if carried is not None:
        split = with_words(split, [codes_of(share.records, share.layout, carried)])
        fields.append(len(columns))
    return split.with_fields(fields)
