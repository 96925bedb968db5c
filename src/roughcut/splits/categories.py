"""Text is scanned as if it were ordered: before each step its categories get an order worth cutting.

The kernels' arrays are those that `scanning` describes. All columns' categories are numbered together.
"""

import numpy as np

from roughcut.parallel import kernel, unsigned
from roughcut.splits.columns import CATEGORIES_A_SPLIT
from roughcut.splits.problem import CALL, Problem, Splits

# `texts` has a row for each text column: its list, its column, and the range of its categories among all.
LIST, COLUMN, FIRST, LAST = range(4)

_ROUNDS = 3  # Of averaging.


class Categories:
    """Those of the text columns among some candidates."""

    def __init__(self, problem: Problem, candidates: np.ndarray) -> None:
        self._problem = problem
        places = np.flatnonzero(problem.is_text[candidates])
        sizes = problem.sizes[candidates[places]]
        self._texts = np.column_stack([places, candidates[places], sizes.cumsum() - sizes, sizes.cumsum()])
        self._keys = np.repeat(places << 32, sizes)  # They keep each column's categories together.
        # Of the categories with undecided rows, in the latest order: their groups, and where their rows end.
        self._groups = self._ends = self._keys

    def order(
        self, lists: np.ndarray, rows: np.ndarray, blocks: np.ndarray, cells: np.ndarray, splits: Splits
    ) -> None:
        """Rewrite the text columns' lists: group by group, and within a group by the categories' scores."""
        problem, texts, groups = self._problem, self._texts, self._keys.copy()
        scores, members = problem.rng.random(len(groups)), np.zeros(len(groups), np.int64)
        _score(rows, problem.codes, texts, blocks, cells, scores, members)
        for column in filter(problem.is_text.__getitem__, splits):
            for _, _, first, last in texts[texts[:, COLUMN] == column].tolist():
                groups[first:last] += splits[column].bins
        present = np.flatnonzero(members)
        order, starts = present[np.lexsort([scores[present], groups[present]])], np.empty_like(members)
        self._groups, self._ends = groups[order], members[order].cumsum()
        starts[order] = self._ends - members[order]
        _write_lists(rows, problem.codes, texts, starts, lists)
        problem.work += 3 * CALL + 20 * len(rows) * len(texts) + 20 * len(groups) + 150 * len(present)

    def prices(self, gaps: np.ndarray) -> np.ndarray:
        """What each candidate's split at its gap costs: more than 1 if it lists many categories."""
        places, rows = self._texts[:, LIST], self._ends[-1] // len(self._texts)
        at = self._ends.searchsorted(np.arange(len(places)) * rows + gaps[places], "right")
        before = at - self._groups.searchsorted(self._groups[at])
        after = self._groups.searchsorted(self._groups[at], "right") - at
        prices = np.ones(len(gaps))
        prices[places] = np.maximum(np.minimum(before, after) / CATEGORIES_A_SPLIT, 1)
        return prices


@kernel
def _score(
    rows: np.ndarray,
    codes: np.ndarray,
    texts: np.ndarray,
    blocks: np.ndarray,
    cells: np.ndarray,
    scores: np.ndarray,
    members: np.ndarray,
) -> None:
    """Turn random `scores` into ones whose order a cut divides well, and count each category's rows.

    This is reciprocal averaging: a category's score becomes the mean, over its rows, of how far the scores
    in the row's cell lie from those in its block. With two classes in one block, that orders them by rate.
    """
    # Rows × (cells, blocks): each row's share of a mean, and for each cell and block the mean of its scores.
    shares, means = np.empty((len(rows), 2)), np.zeros((len(rows), 2))
    cell_count = 0
    for row in rows:
        means[cells[row], 0] += 1
        means[blocks[row], 1] += 1
        cell_count = max(cell_count, cells[row] + 1)
    for place in range(len(rows)):
        shares[place, 0], shares[place, 1] = (
            1 / means[cells[rows[place]], 0],
            1 / means[blocks[rows[place]], 1],
        )
    for text in range(len(texts)):
        column, first, last = unsigned(texts[text, COLUMN]), texts[text, FIRST], texts[text, LAST]
        for row in rows:
            members[unsigned(first + codes[column, row])] += 1
        for _ in range(_ROUNDS):
            for cell in range(cell_count):
                means[cell, 0] = means[cell, 1] = 0.0
            for place in range(len(rows)):
                row = unsigned(rows[place])
                score = scores[unsigned(first + codes[column, row])]
                means[unsigned(cells[row]), 0] += score * shares[place, 0]
                means[unsigned(blocks[row]), 1] += score * shares[place, 1]
            for category in range(first, last):
                scores[category] = 0.0
            for place in range(len(rows)):
                row = unsigned(rows[place])
                away = means[unsigned(cells[row]), 0] - means[unsigned(blocks[row]), 1]
                scores[unsigned(first + codes[column, row])] += away
            for category in range(first, last):
                scores[category] /= max(members[category], 1)


@kernel
def _write_lists(
    rows: np.ndarray, codes: np.ndarray, texts: np.ndarray, starts: np.ndarray, lists: np.ndarray
) -> None:
    """Write the text columns' lists. `starts` is where each category begins in those lists end to end."""
    for text in range(len(texts)):
        column, first, out = texts[text, COLUMN], texts[text, FIRST], lists[texts[text, LIST]]
        for row in rows:
            category = unsigned(first + codes[column, row])
            out[unsigned(starts[category] - text * len(rows))] = row
            starts[category] += 1
