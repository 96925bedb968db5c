"""Pairs of columns that say together what neither says alone, as in an exclusive-or."""

import math
from collections.abc import Iterator, Mapping
from itertools import repeat

import numpy as np

from roughcut import progress
from roughcut.selection.sample import Context, Sample
from roughcut.selection.screening import Screen
from roughcut.selection.tally import Tally

_RISK = 0.01  # The chance that noise gives a pair.
_MOST_PAIRS, _PAIR_CELLS, _FEWEST_ANCHORS = 1 << 18, 1 << 28, 4
_ANCHOR_BINS, _PARTNER_VIEWS = 5, 2
_MOST_BITS, _ROWS_A_COUNT = 8, 16

Anchors = Mapping[int, np.ndarray]  # Columns that others are counted against, each with a few coarse bins.


def striking_pairs(sample: Sample, screen: Screen) -> list[tuple[int, int]]:
    """Those that beat chance, the best first."""
    columns = np.array([column for column in sample.candidates if not sample.bins[column].piled], np.int64)
    columns = columns[(-screen.alone[columns]).argsort(kind="stable")]
    budget = max(min(_MOST_PAIRS, _PAIR_CELLS // sample.rows), _FEWEST_ANCHORS * len(columns))
    # Each anchor is paired with every column after it, the strongest anchors first.
    totals = np.arange(len(columns) - 1, 0, -1).cumsum()
    anchors = {
        column: _coarse_bins(sample, column) for column in columns[: (totals <= budget).sum()].tolist()
    }
    places = np.empty(len(sample.bins), np.int64)
    places[columns] = np.arange(len(columns))
    needed = math.log(totals[len(anchors) - 1] / _RISK) if anchors else 0
    found: list[tuple[float, int, int]] = []
    for bundle in bundles(sample, anchors):
        first = places[next(iter(bundle))]
        progress.report("Looking at pairs of columns", first / len(anchors))
        for anchor, partners, counts in counted_against(sample, bundle, columns[first + 1 :]):
            gains = screen.best_view(partners, counts, _PARTNER_VIEWS) - screen.alone[partners].clip(0)
            passed = (gains > needed) & (places[partners] > places[anchor])
            found += zip((-gains[passed]).tolist(), repeat(anchor), partners[passed].tolist())
    return [(anchor, partner) for _, anchor, partner in sorted(found)]


def _coarse_bins(sample: Sample, column: int) -> np.ndarray:
    views = sample.bins[column].views
    return views[max(int((views.max(axis=1) < _ANCHOR_BINS).sum()) - 1, 0)]


def bundles(sample: Sample, anchors: Anchors) -> Iterator[Anchors]:
    """The anchors in runs that can share a pass: their joint table is small beside the rows."""
    room = sample.rows // (_ROWS_A_COUNT * sample.width * sample.outcomes.class_count)
    most, bits = min(int(room).bit_length() - 1, _MOST_BITS), 0
    bundle: dict[int, np.ndarray] = {}
    for anchor, bins in anchors.items():
        if bundle and bits + _bits(bins) > most:
            yield bundle
            bundle, bits = {}, 0
        bundle[anchor], bits = bins, bits + _bits(bins)
    if bundle:
        yield bundle


def counted_against(
    sample: Sample, bundle: Anchors, columns: np.ndarray
) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """Each anchor with batches of the columns, and their rows by column, anchor's bin, bin and class."""
    bits, depth = np.zeros((1, len(bundle), sample.width), np.uint16), 0
    shifts = []
    for place, bins in enumerate(bundle.values()):
        bits[0, place, : len(bins)] = bins << depth
        shifts.append(depth)
        depth += _bits(bins)
    # One fern, whose leaves are the combinations of the anchors' bins.
    tallies = sample.tallies.derived(Tally.placed, np.array(list(bundle)), bits)
    for batch, joint in sample.cell_weights(Context(tallies, 0, np.arange(1 << depth)), columns):
        for (anchor, bins), shift in zip(bundle.items(), shifts, strict=True):
            weights = joint
            if len(bundle) > 1:
                weights = joint.reshape(len(batch), -1, 1 << _bits(bins), 1 << shift, *joint.shape[2:])
                weights = weights.sum(axis=1).sum(axis=2)
            yield anchor, batch, sample.as_rows(weights)


def _bits(bins: np.ndarray) -> int:
    return int(bins.max()).bit_length()
