"""Counts of one column against others. On many rows, one pass serves several such *anchors*."""

from collections.abc import Iterator, Mapping

import numpy as np

from roughcut.selection.ferns import Ferns

_MOST_BITS, _ROWS_A_COUNT = 8, 16


def bundles(ferns: Ferns, anchors: Mapping[int, np.ndarray]) -> Iterator[dict[int, np.ndarray]]:
    """The anchors, each with the bins of its atoms, in runs whose joint table is small beside the rows."""
    sample = ferns.sample
    room = sample.rows // (_ROWS_A_COUNT * sample.views.shape[2] * len(sample.class_weights))
    most, bits = min(int(room).bit_length() - 1, _MOST_BITS), 0
    bundle: dict[int, np.ndarray] = {}
    for anchor, bins in anchors.items():
        if bundle and bits + _bits(bins) > most:
            yield bundle
            bundle, bits = {}, 0
        bundle[anchor], bits = bins, bits + _bits(bins)
    if bundle:
        yield bundle


def crossed(
    ferns: Ferns, bundle: Mapping[int, np.ndarray], columns: np.ndarray
) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """Each anchor with batches of the columns, and their rows by column, anchor's bin, atom and class."""
    bits, depth = np.zeros((1, len(bundle), ferns.sample.views.shape[2]), np.uint16), 0
    shifts = []
    for at, bins in enumerate(bundle.values()):
        bits[0, at, : len(bins)] = bins << depth
        shifts.append(depth)
        depth += _bits(bins)
    context = ferns.partition(np.array(list(bundle)), bits, depth)
    for batch, weights in ferns.sample.weights(context, columns):
        for (anchor, bins), shift in zip(bundle.items(), shifts, strict=True):
            own = weights
            if len(bundle) > 1:
                own = weights.reshape(len(batch), -1, 1 << _bits(bins), 1 << shift, *own.shape[2:])
                own = own.sum(axis=1).sum(axis=2)
            yield anchor, batch, ferns.sample.as_rows(own)


def _bits(bins: np.ndarray) -> int:
    return int(bins.max()).bit_length()
