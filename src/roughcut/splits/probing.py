"""Starts for rules that no first split gains much on.

No first split gains anything on an exclusive-or, and the second gains everything. So a *probe* splits a few
columns blindly, and is judged by what one more split then gains.
"""

import numpy as np

from roughcut.splits.columns import Ordered
from roughcut.splits.greedy import Repair, Taste
from roughcut.splits.problem import Problem, Splits

_ROWS_A_BLOCK = 32
_MANY_VALUES = 24


def best_probe(problem: Problem, until: float) -> Splits:
    """Of those that can be tried before the problem's work reaches `until`."""
    wishes, most_blocks = problem.wishes, len(problem.rows) // _ROWS_A_BLOCK
    columns = [
        column
        for column in problem.varying.tolist()
        if isinstance(problem.kinds[column], Ordered) or problem.is_text[column]
    ]
    spare = (wishes.max_columns or len(problem.kinds)) - len(wishes.keep) - 1
    count = min(most_blocks.bit_length() - 1, len(columns) // 2, spare)
    best: tuple[float, Splits] = 0.0, {}
    for _ in range(2 * len(columns) if count > 0 else 0):
        if problem.work >= until:
            break
        bins, blocks = {}, 1
        for column in problem.rng.choice(columns, count, replace=False).tolist():
            more = problem.sizes[column] if problem.is_text[column] else 2
            if blocks * more <= most_blocks:
                bins[column], blocks = _blindly_split(problem, column), blocks * more
        probe = problem.splits_of(bins)
        best = max(best, (Repair(problem, probe).step(Taste()), probe), key=lambda each: each[0])
    return best[1]


def as_a_code(problem: Problem) -> Splits:
    """The column of numbers that most looks like a code for the label, with a bin for each value; if any.

    Postcodes may decide a region, though in no order. Rows with one value then mostly share a label.
    """
    if problem.wishes.fewest == "splits" or len(problem.wishes.keep) == problem.wishes.max_columns:
        return {}
    columns = [
        column
        for column in np.flatnonzero(problem.sizes > _MANY_VALUES).tolist()
        if isinstance(problem.kinds[column], Ordered)
        and problem.room({}, column) >= problem.sizes[column] - 1
    ]
    lists = problem.lists[columns]
    codes, labels = np.take_along_axis(problem.codes[columns], lists, axis=1), problem.labels[lists]
    repeats = codes[:, 1:] == codes[:, :-1]
    by_chance = np.sum((np.bincount(problem.labels) / len(problem.rows)) ** 2)
    beyond_chance = (repeats * ((labels[:, 1:] == labels[:, :-1]) - by_chance)).sum(axis=1)
    problem.work += 12 * lists.size
    if beyond_chance.max(initial=0) <= (1 - by_chance) * len(problem.rows) / 3:  # Of the most there could be.
        return {}
    column = columns[int(beyond_chance.argmax())]
    return problem.splits_of({column: np.arange(problem.sizes[column], dtype=np.int32)})


def _blindly_split(problem: Problem, column: int) -> np.ndarray:
    """Numbers at their median, and text into its categories."""
    if problem.is_text[column]:
        return np.arange(problem.sizes[column], dtype=np.int32)
    codes = problem.codes[column, problem.lists[column]]
    gap = codes.searchsorted(codes[len(codes) // 2]) or codes.searchsorted(codes[0], "right")
    return problem.kinds[column].split(problem.bins_of({}, column), codes, np.array([gap]))
