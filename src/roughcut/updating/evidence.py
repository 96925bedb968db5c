"""Pairs of rows that an earlier result gave as proof. Each is checked against the table before it counts."""

from collections.abc import Mapping

import numpy as np

from roughcut.engine.blocks import Pair
from roughcut.engine.criterion import Criterion
from roughcut.table.encoded_table import EncodedTable, Scales


def still_needed(criterion: Criterion, columns: list[int], pairs: Mapping[int, Pair]) -> dict[int, Pair]:
    """The pairs that have different labels and agree on all these columns but their own."""
    pairs = {column: pairs[column] for column in columns if column in pairs}
    if criterion.slack or not pairs:  # Under a tolerance, one pair proves nothing.
        return {}
    labels, codes = criterion.look_up(np.array(list(pairs.values())), columns)
    differ = codes[:, 0] != codes[:, 1]
    differ[range(len(pairs)), [columns.index(column) for column in pairs]] = False
    return _valid(pairs, labels, differ)


def still_witnessed(
    table: EncodedTable, criterion: Criterion, scales: Scales, pairs: Mapping[int, Pair]
) -> dict[int, Pair]:
    """The pairs that have different labels and share a block once their own column is one step coarser."""
    pairs = {column: pairs[column] for column in scales if column in pairs and scales[column] > 1}
    if criterion.slack or not pairs:
        return {}
    labels, codes = criterion.look_up(np.array(list(pairs.values())), list(scales))
    differ = np.empty((len(pairs), len(scales)), bool)
    own = {column: place for place, column in enumerate(pairs)}
    for place, (column, parents) in enumerate(table.maps(scales.items())):
        coarse = parents[codes[:, :, place]]
        if column in own:
            coarser = table.catalog.ladder(column).parents(scales[column] - 1)
            coarse[own[column]] = coarser[codes[own[column], :, place]]
        differ[:, place] = coarse[:, 0] != coarse[:, 1]
    return _valid(pairs, labels, differ)


def _valid(pairs: Mapping[int, Pair], labels: np.ndarray, differ: np.ndarray) -> dict[int, Pair]:
    valid = (labels[:, 0] != labels[:, 1]) & (labels.min(axis=1) >= 0) & ~differ.any(axis=1)
    return {
        column: pair for (column, pair), holds in zip(pairs.items(), valid.tolist(), strict=True) if holds
    }
