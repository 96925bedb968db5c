"""From a fresh result's table to the class mixes and the pairs of rows that its report shows."""

from collections.abc import Callable
from itertools import chain

import numpy as np

from roughcut.model.answer import Answer
from roughcut.model.training import Training
from roughcut.parallel import using_threads
from roughcut.report.portrait import MOST_COLUMNS, REST, Bin, Portrait, Witness, class_groups
from roughcut.rules.slots import BlockCounts

MOST_BINS = 40


def portray(answer: Answer, training: Training) -> list[Portrait]:
    table, columns, portraits = training.table, training.found.scales, []
    with using_threads(None):
        for name, column, witnesses in zip(answer.columns, columns, _witnesses(training), strict=False):
            ladder, regrouped = answer.ladders[name], training.found.regrouped.get(column)
            finest = regrouped[1] if regrouped else ladder.parents(ladder.height)
            counts = BlockCounts.of(table.whole, [(column, finest)], len(answer.classes))
            scales = [
                _bins(answer, table.target.as_rows, ladder.parents(scale)[counts.codes[:, 0]], counts)
                for scale in range(1, ladder.height + 1)
            ]
            portraits.append(Portrait(scales, witnesses))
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
    totals = np.bincount(codes, counts.weights)
    used = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)]
    drawn = sorted(used[: MOST_BINS - (len(used) > MOST_BINS)].tolist())
    places = np.full(len(totals), len(drawn))
    places[drawn] = np.arange(len(drawn))
    table = np.zeros((len(drawn) + 1, len(answer.classes)), np.int64)
    np.add.at(table, (places[codes], counts.classes), counts.weights)
    groups, rows = class_groups(answer), table.tolist()
    return [
        Bin(code, [as_rows(sum(mix[k] for k in group)) for group in groups], mix.index(top), as_rows(top))
        for code, mix in zip([*drawn, REST], rows, strict=True)
        if (top := max(mix))
    ]
