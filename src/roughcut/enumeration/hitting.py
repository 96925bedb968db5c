"""The minimal sets of fields that hit every edge (see `edges`), by Murakami and Uno's MMCS.

The search is depth first, and adds one field at each level. It meets a set only after all of its subsets that
hit every edge, which is why edges may be added while it runs.
"""

import numpy as np

from roughcut.engine.bits import lowest, ones
from roughcut.enumeration.edges import as_bit_sets, as_matrix
from roughcut.parallel import inlined, kernel, signed, unsigned

_VISITS_TO_ENTER = 8
_EDGES_TO_COMPARE = 48  # How many unhit edges are looked at for the one with the fewest branches.

# For each field, two sets of edges: all that it hits, and those that its column's next coarser scale misses.
_ALL, _BEYOND_COARSER = range(2)
# For each level, two sets of edges: those that no chosen field hits, and those that just one does.
_UNHIT, _HIT_ONCE = range(2)
# For each level, two sets of fields: those that deeper levels may add, and those still to try at this one.
_ALLOWED, _TO_TRY = range(2)

_Bookmark = tuple[list[np.ndarray], int, bool]


class HittingSets:
    """A search that can pause. `owners` gives each field's column, whose scales are adjacent, coarsest first.

    A set has at most one field of each column, and is minimal: no field can go, or be the next coarser one.
    """

    def __init__(self, edges: np.ndarray, owners: np.ndarray, costs: np.ndarray) -> None:
        self.owners, self.costs = owners, costs
        self.visited = 0  # The `visits` spent so far.
        self._edges, self._depth = edges[:0], 0
        self._hits = np.zeros((2, len(owners), 0), np.int64)
        self._edge_sets: np.ndarray = np.zeros((2, 2, 0), np.int64)
        self._field_sets: np.ndarray = np.zeros((2, 2, edges.shape[1]), np.int64)
        self._field_sets[0, _ALLOWED] = as_bit_sets(np.ones((1, len(owners)), bool))
        self._path: np.ndarray = np.zeros(2, np.int64)
        self._spent: np.ndarray = np.zeros(2)
        self.add(edges)

    @property
    def finished(self) -> bool:
        return self._depth < 0

    def add(self, edges: np.ndarray) -> None:
        """More edges, of which the set that was found last misses some. The search goes on below that set."""
        word = len(self._edges) // 64
        self._edges = np.concatenate([self._edges, edges])
        if more := -(-len(self._edges) // 64) - self._hits.shape[2]:
            padding = (0, 0), (0, 0), (0, more)
            self._hits, self._edge_sets = np.pad(self._hits, padding), np.pad(self._edge_sets, padding)
        matrix = as_matrix(self._edges[64 * word :], len(self.owners)).T
        hits = as_bit_sets(matrix)
        self._hits[:, :, word:] = hits
        finer = np.flatnonzero(self.owners[1:] == self.owners[:-1]) + 1
        self._hits[_BEYOND_COARSER, finer, word:] &= ~hits[finer - 1]
        times_hit = np.zeros((self._depth + 1, matrix.shape[1]), np.int64)  # By the fields above each level.
        matrix[self._path[: self._depth]].cumsum(axis=0, out=times_hit[1:])
        self._edge_sets[: self._depth + 1, _UNHIT, word:] = as_bit_sets(times_hit == 0)
        self._edge_sets[: self._depth + 1, _HIT_ONCE, word:] = as_bit_sets(times_hit == 1)
        self._entering = True

    def search(self, ceiling: float, most: int, visits: int) -> tuple[np.ndarray, np.ndarray]:
        """Up to `most` more sets that cost less than `ceiling`: their fields end to end, and their sizes."""
        levels = [self._edge_sets, self._field_sets, self._path, self._spent]
        if self._depth + 2 >= len(self._path):
            levels = [np.concatenate([array, array]) for array in levels]
            self._edge_sets, self._field_sets, self._path, self._spent = levels
        fields, sizes = np.empty(most * len(self._path), np.int64), np.empty(most, np.int64)
        problem = self._edges, self._hits, self.owners, self.costs, ceiling
        self._depth, self._entering, found, used, left = _search(
            *problem, *levels, self._depth, self._entering, visits, fields, sizes
        )
        self.visited += visits - left
        return fields[:used], sizes[:found]

    def bookmark(self) -> _Bookmark:
        """Where the search is now. It holds until edges are added."""
        levels = self._edge_sets, self._field_sets, self._path, self._spent
        return [array.copy() for array in levels], self._depth, self._entering

    def return_to(self, bookmark: _Bookmark) -> None:
        levels, self._depth, self._entering = bookmark
        self._edge_sets, self._field_sets, self._path, self._spent = levels


@inlined
def _without_lowest(word: int) -> int:
    return word & signed(unsigned(word) - unsigned(1))


@kernel
def _search(
    edges: np.ndarray,  # Edges × field words.
    hits: np.ndarray,  # (_ALL, _BEYOND_COARSER) × fields × edge words.
    owners: np.ndarray,  # Each field's column.
    costs: np.ndarray,  # Each field's cost.
    ceiling: float,
    edge_sets: np.ndarray,  # Levels × (_UNHIT, _HIT_ONCE) × edge words.
    field_sets: np.ndarray,  # Levels × (_ALLOWED, _TO_TRY) × field words.
    path: np.ndarray,  # The field chosen at each level.
    spent: np.ndarray,  # The cost of the fields above each level.
    depth: int,
    entering: bool,  # Whether the level at `depth` has yet to choose its branches.
    visits: int,  # Pause after so many: one for each field that is tried, and more for a level entered.
    out: np.ndarray,  # Receives the fields of the sets that are found, end to end.
    sizes: np.ndarray,  # Receives their sizes. The search pauses when it is full.
) -> tuple[int, bool, int, int, int]:
    """Returns `depth` and `entering`, how much of `sizes` and of `out` is filled, and the `visits` left."""
    edge_words, field_words = hits.shape[2], edges.shape[1]
    scratch = np.zeros(field_words, np.int64)
    cheapest = np.inf
    for cost in costs:
        cheapest = min(cheapest, cost)
    found = used = 0

    while depth >= 0 and depth + 1 < len(path) and visits > 0 and found < len(sizes):
        level = unsigned(depth)
        if entering:
            entering, visits = False, visits - _VISITS_TO_ENTER
            unhit = 0
            for word in range(edge_words):
                unhit |= edge_sets[level, _UNHIT, word]
            for word in range(field_words):
                field_sets[level, _TO_TRY, word] = 0
            if not unhit:
                for place in range(depth):
                    out[used + place] = path[place]
                sizes[found], found, used = depth, found + 1, used + depth
                continue

            # Each chosen field has edges that only it hits. A field that hits them all would make it spare.
            for place in range(depth):
                member, left = unsigned(path[place]), 0
                for word in range(field_words):
                    scratch[word] = field_sets[level, _ALLOWED, word]
                    left |= scratch[word]
                for at in range(edge_words):
                    private = edge_sets[level, _HIT_ONCE, at] & hits[_BEYOND_COARSER, member, at]
                    while private and left:
                        edge, left = unsigned(64 * at + lowest(private)), 0
                        private = _without_lowest(private)
                        for word in range(field_words):
                            scratch[word] &= edges[edge, word]
                            left |= scratch[word]
                    if not left:
                        break
                for word in range(field_words):
                    field_sets[level, _ALLOWED, word] &= ~scratch[word]

            # Branch on the unhit edge with the fewest allowed fields. Edges that share no field need one
            # each, which bounds the cost that is still to come.
            best, fewest, looked, disjoint = 0, 1 << 62, 0, 0
            for word in range(field_words):
                scratch[word] = 0
            for at in range(edge_words):
                waiting = edge_sets[level, _UNHIT, at]
                while waiting and fewest > 1 and looked < _EDGES_TO_COMPARE:
                    candidate, count, shared = 64 * at + lowest(waiting), 0, 0
                    waiting, looked = _without_lowest(waiting), looked + 1
                    for word in range(field_words):
                        allowed = edges[unsigned(candidate), word] & field_sets[level, _ALLOWED, word]
                        count, shared = count + ones(allowed), shared | allowed & scratch[word]
                    if not shared:
                        disjoint += 1
                        for word in range(field_words):
                            scratch[word] |= edges[unsigned(candidate), word]
                    if count < fewest:
                        best, fewest = candidate, count
            if spent[level] + disjoint * cheapest < ceiling:
                for word in range(field_words):
                    field_sets[level, _TO_TRY, word] = edges[best, word] & field_sets[level, _ALLOWED, word]
                    field_sets[level, _ALLOWED, word] &= ~edges[best, word]

        field = -1
        for word in range(field_words):
            if field_sets[level, _TO_TRY, word]:
                field = 64 * word + lowest(field_sets[level, _TO_TRY, word])
                break
        if field < 0:
            depth -= 1
            continue
        visits -= 1
        tried, bit, below = unsigned(field), 1 << (field & 63), unsigned(depth + 1)
        field_sets[level, _TO_TRY, field >> 6] &= ~bit
        field_sets[level, _ALLOWED, field >> 6] |= bit  # Later branches may use it.
        spent[below] = spent[level] + costs[tried]
        if spent[below] >= ceiling:
            continue
        if spent[below] + cheapest >= ceiling:  # Nothing more can be paid for, so it must finish the job.
            word = 0
            while word < edge_words and not edge_sets[level, _UNHIT, word] & ~hits[_ALL, tried, word]:
                word += 1
            if word < edge_words:
                continue
        useful = 0
        for word in range(edge_words):
            unhit, hit = edge_sets[level, _UNHIT, word], hits[_ALL, tried, word]
            useful |= unhit & hits[_BEYOND_COARSER, tried, word]
            edge_sets[below, _UNHIT, word] = unhit & ~hit
            edge_sets[below, _HIT_ONCE, word] = edge_sets[level, _HIT_ONCE, word] & ~hit | unhit & hit
        if useful:
            for word in range(field_words):
                field_sets[below, _ALLOWED, word] = field_sets[level, _ALLOWED, word]
            sibling = field  # No other scale of its column may follow.
            while sibling > 0 and owners[sibling - 1] == owners[tried]:
                sibling -= 1
            while sibling < len(owners) and owners[sibling] == owners[tried]:
                field_sets[below, _ALLOWED, sibling >> 6] &= ~(1 << (sibling & 63))
                sibling += 1
            path[level], depth, entering = field, depth + 1, True
    return depth, entering, found, used, visits
