"""Cuts around pockets: narrow ranges of a number in which all rows have a class that is rare around them.

A ladder is learned one cut at a time. Neither end of a pocket in the middle of a bin gains anything alone, so
the ladder misses it, and no rule could name it.
"""

import math

import numpy as np
from msgspec.structs import replace

from roughcut.scales.ladders import CutLadder, Ladder
from roughcut.scales.rounding import cut_between
from roughcut.table.encoded_table import EncodedTable

_MOST_POCKETS = 16  # In one column.
_EVIDENCE = 4.0  # Bits beyond those that name a pocket's place: chance makes one in about a table in 16.


def ladders_with_pockets(table: EncodedTable) -> dict[str, Ladder]:
    """For each column that has pockets, its ladder with one more scale, which cuts at their ends."""
    found: dict[str, Ladder] = {}
    for column in np.flatnonzero(table.catalog.binned).tolist():
        ladder, name = table.catalog.ladder(column), table.catalog.names[column]
        if isinstance(ladder, CutLadder) and name not in table.options.hierarchies:
            depths = dict.fromkeys(_pocket_cuts(table, column, ladder), ladder.height + bool(ladder.cuts))
            if depths:
                depths |= dict(zip(ladder.cuts, ladder.depths, strict=True))
                found[name] = replace(
                    ladder, cuts=sorted(depths), depths=[depths[cut] for cut in sorted(depths)]
                )
    return found


def _pocket_cuts(table: EncodedTable, column: int, ladder: CutLadder) -> list[int | float]:
    original, target = table.original(column), table.target
    rows = np.flatnonzero(~original.missing() & np.isfinite(original.data))
    rows = rows[original.data[rows].argsort()]
    if not len(rows):
        return []
    values, bins, classes = (
        original.data[rows],
        table.codes(column)[rows].astype(np.int64),
        target.codes[rows],
    )
    weights = target.weights[rows] / target.unit

    # A row's surprise is the bits that its class takes, at the class's share of the row's bin.
    pairs = bins * len(target.classes) + classes
    surprise = weights * np.log2(np.bincount(bins, weights)[bins] / np.bincount(pairs, weights)[pairs])
    # Each distinct value's (bin, class), or -1 if its rows differ in class. A run is neighbours that agree.
    firsts = np.flatnonzero(np.append(True, values[1:] != values[:-1]))
    least, most = np.minimum.reduceat(pairs, firsts), np.maximum.reduceat(pairs, firsts)
    kinds = np.where(least == most, least, -1)
    opens = np.append(True, kinds[1:] != kinds[:-1])
    edges = np.append(firsts[opens], len(rows))
    bits = np.where(kinds[opens] < 0, 0, np.add.reduceat(surprise, edges[:-1]))

    chance = math.log2(max(weights.sum(), 1) * len(table.catalog.names))
    pockets = np.flatnonzero(bits > chance + _EVIDENCE)
    pockets = pockets[np.argsort(-bits[pockets], kind="stable")[:_MOST_POCKETS]]
    ends = [end for end in np.union1d(edges[pockets], edges[pockets + 1]).tolist() if 0 < end < len(rows)]
    return [
        cut_between(ladder.kind, *values[end - 1 : end + 1].tolist())
        for end in ends
        if bins[end - 1] == bins[end]
    ]
