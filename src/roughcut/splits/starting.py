"""An earlier result's splits, as splits of the table as it is now."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from roughcut.engine.protocol import Pair
from roughcut.frames.column import Column
from roughcut.scales.ladders import CutLadder, GroupLadder, Ladder, codes_at
from roughcut.splits.columns import Nested
from roughcut.splits.problem import Wishes
from roughcut.splits.raw_table import RawTable, Splitting, Splittings, has_splits
from roughcut.table.encoded_table import EncodedTable


class Earlier(NamedTuple):
    """One column of an earlier result."""

    ladder: Ladder
    scale: int
    witnesses: list[Pair]  # For each cut, in this table's rows. They are claims, and may be absent.


Start = Mapping[int, Earlier]


def carried_over(raw: RawTable, start: Start, wishes: Wishes) -> Splittings | None:
    """Without the columns that have changed their kind. None if none is left, or if they break a new cap."""
    old = {column: _carried(raw, column, start[column].ladder, start[column].scale) for column in start}
    splittings = {
        column: splitting
        for column, splitting in old.items()
        if splitting is not None and has_splits(splitting)
    }
    most_cuts = max(
        (len(each.cuts) for each in splittings.values() if isinstance(each, CutLadder)), default=0
    )
    columns = len({*splittings, *wishes.keep})
    if columns > (wishes.max_columns or columns) or (wishes.bins and most_cuts >= wishes.bins):
        return None
    return splittings or None


def _carried(raw: RawTable, column: int, old: Ladder, scale: int) -> Splitting | None:
    ladder = raw.scaled(column).ladder
    if isinstance(kind := raw.kind(column), Nested):
        return kind.levels[min(scale, ladder.height)]
    if isinstance(old, CutLadder):
        return raw.cut_ladder(column, _cuts_at(old, scale)) if _alike(old, ladder) else None
    if not isinstance(ladder, GroupLadder):
        return None
    codes = np.append(np.arange(len(ladder.values)), np.full(int(ladder.missing), -1))
    values = Column("text", codes, categories=ladder.values)
    groups = codes_at(old, old.encode(values, ""), scale).astype(np.int64)
    if raw.is_cut(column):
        known = np.flatnonzero(groups[: len(ladder.values)] >= 0)
        return raw.cut_ladder(column, known[1:][np.diff(groups[known]) != 0].tolist())
    # A new category starts as a group of its own, which pruning joins to another if it can.
    groups[groups < 0] = len(old.labels(scale)) + np.arange((groups < 0).sum())
    bins = np.unique(groups, return_inverse=True)[1].astype(np.int32)
    return bins if len(bins) != 2 else np.sort(bins)


def with_old_cuts(table: EncodedTable, start: Start) -> EncodedTable:
    """The table with the old cuts on its ladders, for a search that can cut only there."""
    ladders = {}
    for column in set(table.hiding_values()).intersection(start):
        (old, scale, _), ladder = start[column], table.catalog.ladder(column)
        if isinstance(old, CutLadder) and isinstance(ladder, CutLadder) and _alike(old, ladder):
            depths = dict.fromkeys(_cuts_at(old, scale), ladder.height)
            depths.update(zip(ladder.cuts, ladder.depths, strict=True))
            if len(cuts := sorted(depths)) > len(ladder.cuts):
                ladders[column] = replace(ladder, cuts=cuts, depths=[depths[cut] for cut in cuts])
    return table.with_ladders(table.raw_values(list(ladders)), ladders).binned_again() if ladders else table


def _alike(old: CutLadder, ladder: Ladder) -> bool:
    return isinstance(ladder, CutLadder) and ladder.kind == old.kind


def _cuts_at(ladder: CutLadder, scale: int) -> list[int | float]:
    return [cut for cut, depth in zip(ladder.cuts, ladder.depths, strict=True) if depth <= scale]
