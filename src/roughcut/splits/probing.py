"""A start for rules whose columns say nothing alone.

No first split gains anything on an exclusive-or, and the second gains everything. So a *probe* splits a few
columns blindly, and is judged by what one more split then gains.
"""

import numpy as np

from roughcut.splits.columns import Ordered
from roughcut.splits.greedy import Repair, Taste
from roughcut.splits.problem import Problem, Splits

_ROWS_A_BLOCK = 32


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


def _blindly_split(problem: Problem, column: int) -> np.ndarray:
    """Numbers at their median, and text into its categories."""
    if problem.is_text[column]:
        return np.arange(problem.sizes[column], dtype=np.int32)
    codes = problem.codes[column, problem.lists[column]]
    gap = codes.searchsorted(codes[len(codes) // 2]) or codes.searchsorted(codes[0], "right")
    return problem.kinds[column].split(problem.bins_of({}, column), codes, np.array([gap]))
