"""Edges: the sets of fields on which two rows with different labels differ.

A set of fields is sufficient exactly when it hits (has a field of) every edge. Edges are kept as bit sets:
field f is bit f % 64 of word f // 64.
"""

import numpy as np

from roughcut.engine.blocks import Blocks
from roughcut.engine.records import LABEL, LABEL_MASK, MASK, SHIFT, WORD, field_sizes
from roughcut.parallel import kernel, signed, unsigned

_VISITS_A_PAIR = 8  # Where most near rows share a label, give up after so many looks for each pair wanted.


def as_matrix(bit_sets: np.ndarray, width: int) -> np.ndarray:
    """Bit sets (sets × words) as zeros and ones (sets × `width`)."""
    return np.unpackbits(bit_sets.view(np.uint8), axis=1, count=width, bitorder="little")


def as_bit_sets(matrix: np.ndarray) -> np.ndarray:
    """The reverse of `as_matrix`."""
    packed = np.zeros((len(matrix), 8 * -(-matrix.shape[1] // 64)), np.uint8)
    packed[:, : -(-matrix.shape[1] // 8)] = np.packbits(matrix, axis=1, bitorder="little")
    return packed.view(np.int64)


def pair_count(blocks: Blocks) -> int:
    sizes = blocks.sizes()
    return int(sizes @ (sizes - 1)) // 2


def sample_edges(undecided: Blocks, pairs: int) -> tuple[np.ndarray, bool]:
    """The edges of up to so many pairs of near rows, and whether there are no others."""
    edges = np.zeros((pairs, -(-len(field_sizes(undecided.layout)) // 64)), np.int64)
    found, every_pair = _differences(undecided.records, undecided.bounds, undecided.layout, edges)
    return by_size(edges[:found]), every_pair


def by_size(edges: np.ndarray) -> np.ndarray:
    """The smallest first, and otherwise in their order."""
    sizes = np.zeros(len(edges), np.min_scalar_type(64 * edges.shape[1]))  # Narrow, for a radix sort.
    for word in edges.view(np.uint64).T:
        sizes += np.bitwise_count(word)
    return edges.take(sizes.argsort(kind="stable"), axis=0)


def minimal_edges(edges: np.ndarray, most: int, known: int = 0) -> tuple[np.ndarray, bool]:
    """The first `most` that hold no earlier one, and whether those are all. `edges` are overwritten.

    The first `known` are neither tested nor returned.
    """
    kept = _drop_supersets(edges, known, known + most + 1)
    return edges[known : min(kept, known + most)].copy(), kept <= known + most


@kernel
def _differences(
    records: np.ndarray, bounds: np.ndarray, layout: np.ndarray, edges: np.ndarray
) -> tuple[int, bool]:
    """Fill `edges` (pairs × words, zeros) from the rows of a block that lie 1 apart, then 2, and so on.

    `records`, `bounds` and `layout` are those of `Blocks`. Returns how many edges were written, and whether
    every pair was seen.
    """
    fields = layout[:LABEL]
    found, visits, distance, more = 0, 0, 0, True
    # Distance 1 is always tried: a block with two labels has two neighbours that differ in label.
    while more and visits <= _VISITS_A_PAIR * len(edges):
        distance, more = distance + 1, False
        for block in range(len(bounds)):
            visits += 1
            for row in range(bounds[block, 0], bounds[block, 1] - distance):
                visits, more = visits + 1, True
                if not (records[row, 1] ^ records[row + distance, 1]) & LABEL_MASK:
                    continue
                if found == len(edges):
                    return found, False
                for word in range(edges.shape[1]):
                    edge = 0
                    for field in range(64 * word, min(64 * word + 64, len(fields))):
                        at = unsigned(fields[field, WORD])
                        differing = (records[row, at] ^ records[row + distance, at]) >> fields[field, SHIFT]
                        edge |= signed(differing & fields[field, MASK] != 0) << (field & 63)
                    edges[found, word] = edge
                found += 1
    return found, not more


@kernel
def _drop_supersets(edges: np.ndarray, known: int, most: int) -> int:
    """Move up to `most` minimal `edges` (edges × words, smallest first) to the front, and count them."""
    kept = known
    for edge in range(known, len(edges)):
        first_word = ~edges[edge, 0]
        for smaller in range(kept):
            if not edges[smaller, 0] & first_word:
                outside = 0
                for word in range(1, edges.shape[1]):
                    outside |= edges[smaller, word] & ~edges[edge, word]
                if not outside:
                    break
        else:
            for word in range(edges.shape[1]):
                edges[kept, word] = edges[edge, word]
            kept += 1
            if kept == most:
                break
    return kept
