"""Compile the kernels that `reduce` calls last, without those that it calls first.

The command line runs this in a second process while a job is compiling. The two work towards each other, and
the job finds the rest in the cache.
"""

import gc

import numpy as np

from roughcut.engine import records as record
from roughcut.engine.blocks import Blocks
from roughcut.engine.partition import add_up
from roughcut.engine.scoring import GINI
from roughcut.splits.columns import Ordered, Unordered
from roughcut.splits.goals import Sufficiency
from roughcut.splits.problem import Problem, Wishes
from roughcut.splits.scanning import best_gaps
from roughcut.splits.search import search
from roughcut.splits.weighted import WeightedSearch

_ROWS, _CODES, _WORK = 40, 8, 2e7


def compile_last_kernels() -> None:
    rng = np.random.default_rng(0)
    codes, labels = rng.integers(_CODES, size=(4, _ROWS), dtype=np.int32), rng.integers(2, size=_ROWS)

    # What describes an answer.
    layout = record.lay_out(np.array([_CODES]))
    records = record.new_records(record.width_of(layout), labels.astype(np.int32), np.ones(_ROWS, np.int64))
    blocks, maps = Blocks.whole(records, layout), [(0, np.arange(_CODES))]
    add_up(blocks, maps, 2, lambda counts: counts.leaders)
    blocks.recode(maps).loss(GINI)

    # What moves cuts, and then what finds them.
    problem = Problem(codes, [Ordered(_CODES)] * len(codes), labels, Wishes())
    every_cut = problem.splits_of(dict.fromkeys(range(len(codes)), np.arange(_CODES, dtype=np.int32)))
    WeightedSearch(problem, every_cut, list(every_cut)).run(_WORK)
    Sufficiency(problem).trimmed(every_cut, list(every_cut))
    rows = problem.rows
    best_gaps(
        problem.lists, problem.codes, np.arange(len(codes)), rows, rows, problem.ones, True, problem.weights
    )
    search(Sufficiency(Problem(codes, [Unordered(_CODES)] * len(codes), labels, Wishes())), _WORK)


if __name__ == "__main__":
    gc.disable()  # Compiling makes many objects, and this process is short.
    compile_last_kernels()
