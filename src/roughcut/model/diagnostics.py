"""What qualifies an answer: rows that nothing decides, rows that are memorised, columns that give it away."""

import numpy as np

from roughcut.engine.counts import ClassCounts
from roughcut.engine.criterion import Criterion
from roughcut.engine.partition import add_up
from roughcut.engine.protocol import Maps
from roughcut.model.answer import Details
from roughcut.model.training import Training
from roughcut.parallel import using_threads
from roughcut.table.encoded_table import EncodedTable
from roughcut.table.identifiers import FEWEST_ROWS

# The most that a column may get wrong, alone and by being missing, and still give the target away.
_WRONG_ALONE, _WRONG_BY_MISSING = 0.01, 0.03
_OF_GUESSING = 0.2  # And at most this share of what guessing gets wrong, lest a rare class flag every column.


def undecided_weights(table: EncodedTable) -> tuple[int, int]:
    """The rows in granules of several classes, and those of them that their raw values would decide."""
    total = int(table.granules.mixed_weights.sum())
    if not (total and table.binned_in_granules()):
        return total, 0
    return total, total - table.raw_values(np.flatnonzero(table.catalog.binned).tolist()).mixed_weight()


def details_of(training: Training) -> Details:
    table, maps = training.table, training.maps
    with using_threads(None):
        steps = training.found.steps or scores_so_far(training.criterion, maps)
        return Details(steps, share_alone(table, maps), giveaways(table, list(training.found.scales)))


def scores_so_far(criterion: Criterion, maps: Maps) -> list[float]:
    """The score of the first column at its scale, of the first two, and so on."""
    blocks, scores = criterion.root.recode(maps), []
    for field in range(len(maps)):
        blocks = blocks.refine([field])
        scores.append(criterion.score(blocks))
    return scores


def share_alone(table: EncodedTable, maps: Maps) -> float:
    """The share of rows that no other row agrees with on these columns."""
    unit, weights = table.target.unit, table.target.class_weights
    alone = add_up(table.whole, maps, len(weights), lambda counts: counts.totals[counts.totals <= unit].sum())
    return float(alone / weights.sum())


def _right_and_blocks(counts: ClassCounts) -> np.ndarray:
    return np.array([counts.weights[counts.leaders].sum(), len(counts.totals)])


def giveaways(table: EncodedTable, columns: list[int]) -> dict[str, str]:
    """The columns that decide nearly every row alone, or by being missing, with how."""
    weights = table.target.class_weights
    rows, guessing = int(weights.sum()), int(weights.sum() - weights.max())
    found = {}
    for column, codes in table.maps(table.finest(columns if table.whole.size >= FEWEST_ROWS else ()).items()):
        ladder = table.catalog.ladder(column)
        ways = [("being missing or not", (codes == len(codes) - 1).astype(np.int64), _WRONG_BY_MISSING)]
        for how, groups, limit in [*(ways if ladder.missing else []), ("it alone", codes, _WRONG_ALONE)]:
            right, blocks = add_up(table.whole, [(column, groups)], len(weights), _right_and_blocks).tolist()
            wrong, memorised = rows - right, 4 * blocks > table.whole.size
            if guessing and wrong <= min(limit * rows, _OF_GUESSING * guessing) and not memorised:
                share = "every row" if not wrong else f"{1 - wrong / rows:.1%} of rows"
                found[table.catalog.names[column]] = f"{how} decides the target for {share}"
                break
    return found
