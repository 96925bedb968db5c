"""From a fresh result's table to the class mixes and the pairs of rows that its report shows."""

from collections.abc import Callable
from itertools import chain

import numpy as np

from roughcut.model.answer import Answer
from roughcut.model.training import Training
from roughcut.parallel import using_threads
from roughcut.report.portrait import MOST_COLUMNS, REST, Bin, Cell, Portrait, Witness, class_groups
from roughcut.rules.slots import BlockCounts

MOST_BINS, MOST_CROSSED = 40, 10


def portray(answer: Answer, training: Training) -> list[Portrait]:
    table, columns = training.table, training.found.scales
    portraits: list[Portrait] = []
    with using_threads(None):
        for name, column, witnesses in zip(answer.columns, columns, _witnesses(training), strict=False):
            ladder, regrouped = answer.ladders[name], training.found.regrouped.get(column)
            finest = regrouped[1] if regrouped else ladder.parents(ladder.height)
            counts = BlockCounts.of(table.whole, [(column, finest)], len(answer.classes))
            scales = [
                _bins(answer, table.target.as_rows, ladder.parents(scale)[counts.codes[:, 0]], counts)
                for scale in range(1, ladder.height + 1)
            ]
            crossing = _crossing(answer, training) if len(columns) > 1 and not portraits else []
            portraits.append(Portrait(scales, witnesses, crossing))
    return portraits


def _witnesses(training: Training) -> list[list[Witness]]:
    """Two rows or none, for each column that is portrayed."""
    maps = training.maps[:MOST_COLUMNS]
    pairs = [training.found.witnesses.get(column, ()) for column, _ in maps]
    codes, classes = training.table.whole.rows_at(list(chain(*pairs)), [column for column, _ in maps])
    rows = (
        Witness(label, [int(coarse[code]) for code, (_, coarse) in zip(cells, maps, strict=True)])
        for label, cells in zip(classes.tolist(), codes.tolist(), strict=True)
    )
    return [[next(rows) for _ in pair] for pair in pairs]


def _bins(
    answer: Answer, as_rows: Callable[[int], float], codes: np.ndarray, counts: BlockCounts
) -> list[Bin]:
    """The largest bins of one scale, and the rest as one. `codes` has each entry's bin."""
    drawn, places = np.unique(_largest(codes, counts.weights, MOST_BINS), return_inverse=True)
    table = np.zeros((len(drawn), len(answer.classes)), np.int64)
    np.add.at(table, (places, counts.classes), counts.weights)
    groups = class_groups(answer)
    bins = [
        Bin(code, _by_colour(groups, as_rows, mix), int(mix.argmax()), as_rows(int(mix.max())))
        for code, mix in zip(drawn.tolist(), table, strict=True)
    ]
    return sorted(bins, key=lambda each: each.code == REST)


def _crossing(answer: Answer, training: Training) -> list[Cell]:
    counts = BlockCounts.of(training.table.whole, training.maps[:2], len(answer.classes))
    pairs = np.column_stack([_largest(codes, counts.weights, MOST_CROSSED) for codes in counts.codes.T])
    cells, places = np.unique(pairs, axis=0, return_inverse=True)
    table = np.zeros((len(cells), len(answer.classes)), np.int64)
    np.add.at(table, (places.ravel(), counts.classes), counts.weights)
    groups = class_groups(answer)
    return [
        Cell((first, second), _by_colour(groups, training.table.target.as_rows, mix))
        for (first, second), mix in zip(cells.tolist(), table, strict=True)
    ]


def _largest(codes: np.ndarray, weights: np.ndarray, most: int) -> np.ndarray:
    """The same codes, with REST for the lightest if there are more than `most` different ones."""
    totals = np.bincount(codes, weights)
    if np.count_nonzero(totals) <= most:
        return codes
    return np.where(np.isin(codes, np.argsort(-totals, kind="stable")[: most - 1]), codes, REST)


def _by_colour(groups: list[list[int]], as_rows: Callable[[int], float], mix: np.ndarray) -> list[float]:
    return [as_rows(int(mix[group].sum())) for group in groups]
