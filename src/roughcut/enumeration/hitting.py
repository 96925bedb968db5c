"""Sets of fields as bit sets: those that tell conflicting rows apart, and the minimal sets that hit them all.

An *edge* is the fields on which two rows of different labels differ. The search is Murakami and Uno's MMCS.
It meets every set after all its subsets, which is why edges may be added while it runs.
"""

import numpy as np

from roughcut.engine.bits import lowest, ones
from roughcut.engine.blocks import Blocks
from roughcut.engine.records import LABEL, LABEL_MASK, MASK, SHIFT, WORD
from roughcut.parallel import kernel, signed, unsigned

_EDGES_TO_COMPARE = 48  # How many uncovered edges are looked at for the one with the fewest branches.


def sample_edges(undecided: Blocks, pairs: int, most: int) -> tuple[np.ndarray, bool]:
    """The `most` smallest minimal edges among so many pairs of near rows, and whether that is all."""
    fields = undecided.layout[:LABEL]
    edges, sizes = np.zeros((pairs, -(-len(fields) // 64)), np.int64), np.zeros(pairs, np.int64)
    found, every_pair = _differences(undecided.records, undecided.bounds, fields, edges, sizes)
    edges = edges[sizes[:found].argsort(kind="stable")]
    kept = _drop_supersets(edges, most + 1)
    return edges[: min(kept, most)].copy(), every_pair and kept <= most


@kernel
def _differences(
    records: np.ndarray, bounds: np.ndarray, fields: np.ndarray, edges: np.ndarray, sizes: np.ndarray
) -> tuple[int, bool]:
    found, visits, distance, more = 0, 0, 0, True
    while more:
        distance, more = distance + 1, False
        if visits > 8 * len(edges):  # Never before the neighbours, among which there is always a conflict.
            return found, False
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
                    sizes[found] += ones(edge)
                found += 1
    return found, True


@kernel
def _drop_supersets(edges: np.ndarray, most: int) -> int:
    """Move the minimal edges to the front, and count them. They come in order of size."""
    kept = 0
    for edge in range(len(edges)):
        covered, first_word = False, ~edges[edge, 0]
        for smaller in range(kept):
            if not edges[smaller, 0] & first_word:
                outside = 0
                for word in range(1, edges.shape[1]):
                    outside |= edges[smaller, word] & ~edges[edge, word]
                if not outside:
                    covered = True
                    break
        if not covered:
            for word in range(edges.shape[1]):
                edges[kept, word] = edges[edge, word]
            kept += 1
            if kept == most:
                break
    return kept


def as_matrix(bit_sets: np.ndarray, width: int) -> np.ndarray:
    return np.unpackbits(bit_sets.view(np.uint8), axis=1, count=width, bitorder="little")


def _as_bit_sets(matrix: np.ndarray, words: int) -> np.ndarray:
    packed = np.zeros((len(matrix), 8 * words), np.uint8)
    packed[:, : -(-matrix.shape[1] // 8)] = np.packbits(matrix, axis=1, bitorder="little")
    return packed.view(np.int64)


class HittingSets:
    """A search that can pause. Fields with one `owner` are a column's scales, coarsest first and adjacent.

    A set has at most one field of each owner, and is minimal: no field can go, or be the next coarser one.
    """

    def __init__(self, edges: np.ndarray, owners: np.ndarray, costs: np.ndarray) -> None:
        self.owners, self.costs = owners, costs
        self.edges = edges[:0]
        self.finished = False
        self.depth = 0
        # Both are fields × edges: those that a field hits, and those that it hits but its coarser one misses.
        self._hits = np.zeros((2, len(owners), 0), np.int64)
        # For each level: the edges not hit and those hit once; the fields still allowed and those to try.
        self._edge_sets: np.ndarray = np.zeros((2, 2, 0), np.int64)
        self._field_sets: np.ndarray = np.zeros((2, 2, edges.shape[1]), np.int64)
        self._field_sets[0, 0] = _as_bit_sets(np.ones((1, len(owners)), bool), edges.shape[1])
        self._path: np.ndarray = np.zeros(2, np.int64)
        self._spent: np.ndarray = np.zeros(2)
        self._entering = True
        self.add(edges)

    def add(self, edges: np.ndarray) -> None:
        """More edges, none of which the set that was found last hits. The search goes on below that set."""
        first, count = len(self.edges), len(self.edges) + len(edges)
        self.edges = np.concatenate([self.edges, edges])
        word, words = first // 64, -(-count // 64)
        if more := words - self._hits.shape[2]:
            self._hits, self._edge_sets = (
                np.concatenate([sets, np.zeros((*sets.shape[:2], more), np.int64)], axis=2)
                for sets in (self._hits, self._edge_sets)
            )
        hits = _as_bit_sets(as_matrix(self.edges[64 * word :], len(self.owners)).T, words - word)
        self._hits[:, :, word:] = hits
        finer = np.flatnonzero(self.owners[1:] == self.owners[:-1]) + 1
        self._hits[1, finer, word:] &= ~hits[finer - 1]
        new = np.arange(64 * word, count) >= first
        self._edge_sets[:, 0, word:] |= _as_bit_sets(new[np.newaxis], words - word)
        self._entering = True

    def search(self, ceiling: float, most: int, steps: int) -> tuple[np.ndarray, np.ndarray]:
        """Up to `most` more sets that cost less than `ceiling`: their fields end to end, and their sizes."""
        if self.depth + 2 >= len(self._path):
            self._edge_sets, self._field_sets, self._path, self._spent = (
                np.concatenate([levels, levels])
                for levels in (self._edge_sets, self._field_sets, self._path, self._spent)
            )
        fields, sizes = np.empty(most * len(self._path), np.int64), np.empty(most, np.int64)
        levels = self._edge_sets, self._field_sets, self._path, self._spent
        self.depth, self._entering, found, used = _search(
            self.edges,
            self._hits,
            self.owners,
            self.costs,
            ceiling,
            *levels,
            self.depth,
            self._entering,
            steps,
            fields,
            sizes,
        )
        self.finished = self.depth < 0
        return fields[:used], sizes[:found]


@kernel
def _search(
    edges: np.ndarray,
    hits: np.ndarray,
    owners: np.ndarray,
    costs: np.ndarray,
    ceiling: float,
    edge_sets: np.ndarray,
    field_sets: np.ndarray,
    path: np.ndarray,
    spent: np.ndarray,
    depth: int,
    entering: bool,
    steps: int,
    out: np.ndarray,
    sizes: np.ndarray,
) -> tuple[int, bool, int, int]:
    edge_words, field_words = hits.shape[2], edges.shape[1]
    scratch = np.zeros(field_words, np.int64)
    cheapest = np.inf
    for field in range(len(costs)):
        cheapest = min(cheapest, costs[field])
    found = used = 0

    while depth >= 0 and depth + 1 < len(path) and steps > 0 and found < len(sizes):
        level = unsigned(depth)
        if entering:
            entering, steps = False, steps - 1
            uncovered = 0
            for word in range(edge_words):
                uncovered |= edge_sets[level, 0, word]
            for word in range(field_words):
                field_sets[level, 1, word] = 0
            if not uncovered:
                for member in range(depth):
                    out[used + member] = path[member]
                sizes[found], found, used = depth, found + 1, used + depth
                continue

            # Each member has edges that only it hits. A field that hits all of one member's is ruled out.
            for member in range(depth):
                own, left = unsigned(path[member]), 0
                for word in range(field_words):
                    scratch[word] = field_sets[level, 0, word]
                    left |= scratch[word]
                for edge_word in range(edge_words):
                    private = edge_sets[level, 1, edge_word] & hits[1, own, edge_word]
                    while private and left:
                        edge, left = unsigned(64 * edge_word + lowest(private)), 0
                        private &= signed(unsigned(private) - unsigned(1))
                        for word in range(field_words):
                            scratch[word] &= edges[edge, word]
                            left |= scratch[word]
                    if not left:
                        break
                for word in range(field_words):
                    field_sets[level, 0, word] &= ~scratch[word]

            # Branch on the edge with the fewest fields. Edges with none in common each need their own.
            best, fewest, looked, disjoint = 0, 1 << 62, 0, 0
            for word in range(field_words):
                scratch[word] = 0
            for edge_word in range(edge_words):
                waiting = edge_sets[level, 0, edge_word]
                while waiting and fewest > 1 and looked < _EDGES_TO_COMPARE:
                    candidate, count, shared = 64 * edge_word + lowest(waiting), 0, 0
                    waiting &= signed(unsigned(waiting) - unsigned(1))
                    looked += 1
                    for word in range(field_words):
                        allowed = edges[unsigned(candidate), word] & field_sets[level, 0, word]
                        count, shared = count + ones(allowed), shared | allowed & scratch[word]
                    if not shared:
                        disjoint += 1
                        for word in range(field_words):
                            scratch[word] |= edges[unsigned(candidate), word]
                    if count < fewest:
                        best, fewest = candidate, count
            if spent[level] + disjoint * cheapest < ceiling:
                for word in range(field_words):
                    field_sets[level, 1, word] = edges[best, word] & field_sets[level, 0, word]
                    field_sets[level, 0, word] &= ~edges[best, word]

        field = -1
        for word in range(field_words):
            if field_sets[level, 1, word]:
                field = 64 * word + lowest(field_sets[level, 1, word])
                break
        if field < 0:
            depth -= 1
            continue
        own, bit, below = unsigned(field), 1 << (field & 63), unsigned(depth + 1)
        field_sets[level, 1, field >> 6] &= ~bit
        field_sets[level, 0, field >> 6] |= bit  # Later branches may use it.
        spent[below] = spent[level] + costs[own]
        if spent[below] >= ceiling:
            continue
        if spent[below] + cheapest >= ceiling:  # Nothing more can be paid for, so it must finish the job.
            missed = 0
            for word in range(edge_words):
                missed = edge_sets[level, 0, word] & ~hits[0, own, word]
                if missed:
                    break
            if missed:
                continue
        useful = 0
        for word in range(edge_words):
            uncovered, hit = edge_sets[level, 0, word], hits[0, own, word]
            useful |= uncovered & hits[1, own, word]
            edge_sets[below, 0, word] = uncovered & ~hit
            edge_sets[below, 1, word] = edge_sets[level, 1, word] & ~hit | uncovered & hit
        if useful:
            for word in range(field_words):
                field_sets[below, 0, word] = field_sets[level, 0, word]
            sibling = field
            while sibling > 0 and owners[sibling - 1] == owners[own]:
                sibling -= 1
            while sibling < len(owners) and owners[sibling] == owners[own]:
                field_sets[below, 0, sibling >> 6] &= ~(1 << (sibling & 63))
                sibling += 1
            path[level], depth, entering = field, depth + 1, True
    return depth, entering, found, used
