"""The passes over the rows behind `Tally`. `bins` is columns × rows, and has each row's fine bin."""

import numpy as np

from roughcut.engine.records import MASK, SHIFT, WORD
from roughcut.parallel import kernel, signed, unsigned

PRECISION = 1 << 28  # A product is at most 2, and the weights add up to less than 2^34.
_TILE = 1 << 14


@kernel
def unpack(records: np.ndarray, fields: np.ndarray, bins: np.ndarray, start: int, stop: int) -> None:
    """Copy the codes of rows `start` to `stop` into `bins`. `fields` are the layout's rows."""
    words = np.empty(512, np.int64)
    for tile in range(start, stop, len(words)):
        length, held = min(len(words), stop - tile), -1
        for field in range(len(fields)):
            word, shift, mask = fields[field, WORD], fields[field, SHIFT], fields[field, MASK]
            if word != held:  # A copy is contiguous, so the shifts vectorise.
                held = word
                for row in range(length):
                    words[row] = records[unsigned(tile + row), unsigned(word)]
            out = bins[field, tile:]
            for row in range(length):
                out[row] = words[row] >> shift & mask


@kernel
def place(bins: np.ndarray, bits: np.ndarray, leaves: np.ndarray, start: int, stop: int) -> None:
    """Fill in `leaves[fern, row]`. `bits[fern, column, bin]` is what a row's bin adds to it."""
    for fern in range(len(bits)):
        for place in range(len(bins)):
            column, added, out = bins[place], bits[fern, place], leaves[fern]
            for row in range(unsigned(start), unsigned(stop)):
                out[row] |= added[column[row]]


@kernel
def add_by_leaf(leaves: np.ndarray, outputs: np.ndarray, weights: np.ndarray, sums: np.ndarray) -> None:
    """Add each row's weight to `sums[fern, leaf, output]`. `leaves` is ferns × rows."""
    for fern in range(len(leaves)):
        for row in range(len(outputs)):
            sums[fern, leaves[fern, row], outputs[row]] += weights[row]


@kernel
def add_by_bin(
    bins: np.ndarray,
    slots: np.ndarray,
    weights: np.ndarray,
    stride: int,
    columns: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add each row's weight to `sums[place, slots[row] + stride × its bin in columns[place]]`."""
    for tile in range(0, len(slots), _TILE):
        length, tile_slots, tile_weights = min(_TILE, len(slots) - tile), slots[tile:], weights[tile:]
        # Two columns share each row's loads.
        for place in range(0, len(columns), 2):
            partner = min(place + 1, len(columns) - 1)
            one, other = bins[columns[place], tile:], bins[columns[partner], tile:]
            ones, others, paired = sums[place], sums[partner], partner != place
            for row in range(length):
                slot, weight = signed(tile_slots[row]), tile_weights[row]
                ones[unsigned(slot + signed(one[row]) * stride)] += weight
                if paired:
                    others[unsigned(slot + signed(other[row]) * stride)] += weight


@kernel
def add_entries_by_bin(
    usual: np.ndarray,
    starts: np.ndarray,
    rows: np.ndarray,
    bins: np.ndarray,
    slots: np.ndarray,
    weights: np.ndarray,
    totals: np.ndarray,
    stride: int,
    columns: np.ndarray,
    sums: np.ndarray,
) -> None:
    """`add_by_bin` for the four arrays of `SparseCells`. `totals` has the weight of each slot's rows.

    All rows start in the usual bin, and each entry moves its row to another.
    """
    for place in range(len(columns)):
        column = columns[place]
        shift = usual[column] * stride
        for slot in range(len(totals) - shift):
            sums[place, slot + shift] += totals[slot]
        for entry in range(starts[column], starts[column + 1]):
            slot, weight = signed(slots[rows[entry]]), weights[rows[entry]]
            sums[place, slot + shift] -= weight
            sums[place, slot + bins[entry] * stride] += weight


@kernel
def look_up(entries: np.ndarray, tables: np.ndarray, summed: np.ndarray) -> None:
    """Add `tables[term, entries[term, row]]` to `summed[row]`, for every term of a model."""
    for term in range(len(tables)):
        table, entry_of_row = tables[term], entries[term]
        for row in range(len(summed)):
            entry = entry_of_row[row]
            for output in range(summed.shape[1]):
                summed[row, output] += table[entry, output]


@kernel
def opine(summed: np.ndarray, actual: np.ndarray, factors: np.ndarray, opinions: np.ndarray) -> None:
    """A model's shares for some rows, as they are and sharpened, into `opinions[2, output, row]`.

    `summed[row]` has a share for each output, in any unit, and then how much of the row's own
    `actual[output, row]` is among them, which is taken out.
    """
    outputs, rows = actual.shape
    totals = np.zeros((2, rows))
    for output in range(outputs):
        for row in range(rows):
            share = (
                max(summed[row, output] - summed[row, outputs] * actual[output, row], 1e-9) * factors[output]
            )
            opinions[0, output, row], opinions[1, output, row] = share, share * share * share
            totals[0, row] += share
            totals[1, row] += share * share * share
    for kind in range(2):
        for output in range(outputs):
            for row in range(rows):
                opinions[kind, output, row] /= totals[kind, row]


@kernel
def products(vectors: np.ndarray, row_factors: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weighted inner products of `vectors[vector, output, row]`, in units of 1 / PRECISION.

    Each row's product is rounded before it is added, so that the order of the rows cannot matter.
    """
    count, outputs, rows = vectors.shape
    sums, by_row = np.zeros((count, count), np.int64), np.empty(rows)
    for one in range(count):
        for other in range(one + 1):
            for row in range(rows):
                by_row[row] = 0
            for output in range(outputs):
                for row in range(rows):
                    by_row[row] += vectors[one, output, row] * vectors[other, output, row]
            total = 0
            for row in range(rows):
                total += np.int32(np.rint(by_row[row] * row_factors[row] * PRECISION)) * weights[row]
            sums[one, other] = sums[other, one] = total
    return sums
