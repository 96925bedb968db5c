"""The passes over the rows behind `Tally`."""

import numpy as np

from roughcut.engine.records import MASK, SHIFT, WORD
from roughcut.parallel import kernel, signed, unsigned

PRECISION = 1 << 28  # A row loses at most 2, and the weights add up to less than 2^34.
POWERS = 3
_TILE = 1 << 14


@kernel
def unpack(records: np.ndarray, fields: np.ndarray, atoms: np.ndarray, start: int, stop: int) -> None:
    words = np.empty(512, np.int64)
    for tile in range(start, stop, len(words)):
        length, held = min(len(words), stop - tile), -1
        for field in range(len(fields)):
            word, shift, mask = fields[field, WORD], fields[field, SHIFT], fields[field, MASK]
            if word != held:  # A copy is contiguous, so the shifts vectorise.
                held = word
                for row in range(length):
                    words[row] = records[unsigned(tile + row), unsigned(word)]
            out = atoms[field, tile:]
            for row in range(length):
                out[row] = words[row] >> shift & mask


@kernel
def place(
    atoms: np.ndarray, columns: np.ndarray, bits: np.ndarray, leaves: np.ndarray, start: int, stop: int
) -> None:
    for fern in range(len(bits)):
        for at in range(len(columns)):
            own, table, out = atoms[columns[at]], bits[fern, at], leaves[fern]
            for row in range(unsigned(start), unsigned(stop)):
                out[row] |= table[own[row]]


@kernel
def count_leaves(leaves: np.ndarray, classes: np.ndarray, weights: np.ndarray, counts: np.ndarray) -> None:
    for fern in range(len(leaves)):
        for row in range(len(classes)):
            counts[fern, leaves[fern, row], classes[row]] += weights[row]


@kernel
def count_cells(
    atoms: np.ndarray,
    leaves: np.ndarray,
    classes: np.ndarray,
    weights: np.ndarray,
    starts: np.ndarray,
    class_count: int,
    columns: np.ndarray,
    counts: np.ndarray,
) -> None:
    slots = np.empty(min(_TILE, len(classes)), np.uint32)
    for tile in range(0, len(classes), _TILE):
        length, own_weights = min(_TILE, len(classes) - tile), weights[tile:]
        for row in range(length):
            slots[row] = starts[leaves[tile + row]] + classes[tile + row]
        # Two columns share each row's loads.
        for at in range(0, len(columns), 2):
            partner = min(at + 1, len(columns) - 1)
            one, other = atoms[columns[at], tile:], atoms[columns[partner], tile:]
            ones, others, paired = counts[at], counts[partner], partner != at
            for row in range(length):
                slot, weight = signed(slots[row]), own_weights[row]
                ones[unsigned(slot + signed(one[row]) * class_count)] += weight
                if paired:
                    others[unsigned(slot + signed(other[row]) * class_count)] += weight


@kernel
def add_losses(
    leaves: np.ndarray,
    classes: np.ndarray,
    weights: np.ndarray,
    estimates: np.ndarray,
    class_factors: np.ndarray,
    start: int,
    stop: int,
) -> np.ndarray:
    class_count = len(class_factors)
    losses, shares = np.zeros((POWERS, class_count), np.int64), np.empty((256, class_count + 1), np.float64)
    for tile in range(start, stop, len(shares)):
        length = min(len(shares), stop - tile)
        for fern in range(len(leaves)):
            for row in range(length):
                leaf = leaves[fern, unsigned(tile + row)]
                for kind in range(class_count + 1):
                    shares[row, kind] = (shares[row, kind] if fern else 0.0) + estimates[fern, leaf, kind]
        for row in range(length):
            own = classes[unsigned(tile + row)]
            shares[row, own] = max(shares[row, own] - shares[row, class_count], 0.0)
            firsts = seconds = fourths = eighths = 1e-200  # Sums of the shares' powers.
            for kind in range(class_count):
                share = shares[row, kind] * class_factors[kind]
                square = share * share
                firsts, seconds = firsts + share, seconds + square
                fourths, eighths = fourths + square * square, eighths + (square * square) * (square * square)
            share, sums = shares[row, own] * class_factors[own], (firsts, seconds, fourths, eighths)
            for power in range(POWERS):
                loss = 1 + (sums[power + 1] / sums[power] - 2 * share) / sums[power] if firsts > 1e-9 else 2.0
                losses[power, own] += signed(loss * PRECISION + 0.5) * weights[unsigned(tile + row)]
                share *= share
    return losses
