"""From a fresh result's table to the class mixes and the pairs of rows that its report shows."""

import numpy as np

from roughcut.engine.records import SIZE, codes_of
from roughcut.engine.rule_cells import BlockCounts
from roughcut.parallel import using_threads
from roughcut.results.report.portrait import MOST_COLUMNS, REST, Bin, Portrait, Witness, class_groups
from roughcut.results.result import Result
from roughcut.scales.encoded import values_column
from roughcut.scales.ladders import CutLadder, Ladder
from roughcut.system.state import State
from roughcut.tables.column import Column

MOST_BINS = 40


def finest_counts(result: Result, name: str) -> BlockCounts:
    """All that the mixes read of the table: its blocks under one kept column at its finest scale."""
    state = vars(result)["state"]
    field = state.position(name)
    return BlockCounts.of(state.table, [(field, _finest_codes(state, field, result.ladders[name]))])


def witness_rows(result: Result, positions: list[int]) -> list[Witness]:
    state, maps = vars(result)["state"], vars(result)["_maps"]()[:MOST_COLUMNS]
    rows = [state.used_row(position) for position in positions]
    codes = codes_of(state.table.records[rows], state.table.layout, [field for field, _ in maps]).tolist()
    return [
        Witness(
            int(state.target.codes[row]), [int(own[code]) for code, (_, own) in zip(cells, maps, strict=True)]
        )
        for row, cells in zip(rows, codes, strict=True)
    ]


def portray(result: Result) -> list[Portrait]:
    colours, groups = np.zeros(len(result.classes), np.int64), class_groups(result)
    for colour, classes in enumerate(groups):
        colours[classes] = colour
    portraits = []
    with using_threads(None):
        for name in result.columns[:MOST_COLUMNS]:
            counts, ladder, scales = finest_counts(result, name), result.ladders[name], []
            for scale in range(1, ladder.height + 1):
                table = np.zeros((len(ladder.labels(scale)), len(groups)), np.int64)
                codes = ladder.parents(scale)[counts.codes[:, 0]]
                np.add.at(table, (codes, colours[counts.classes]), counts.weights)
                scales.append(_bins(table, vars(result)["state"]))
            portraits.append(Portrait(scales, witness_rows(result, result.witnesses.get(name, []))))
    return portraits


def _bins(table: np.ndarray, state: State) -> list[Bin]:
    totals = table.sum(axis=1)
    used = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)]
    own = len(used) if len(used) <= MOST_BINS else MOST_BINS - 1
    mixes = {code: table[code] for code in sorted(used[:own].tolist())}
    if own < len(used):
        mixes[REST] = table[used[own:]].sum(axis=0)
    return [
        Bin(code, [state.target.as_rows(weight) for weight in mix.tolist()]) for code, mix in mixes.items()
    ]


def _finest_codes(state: State, field: int, ladder: Ladder) -> np.ndarray:
    """The ladder's finest code for each of the table's. `select` makes ladders by merging the table's bins."""
    own, size = state.catalog.ladder(field), int(state.table.layout[field, SIZE])
    if ladder is own:
        return np.arange(size)
    if isinstance(own, CutLadder):
        lower_ends = np.array([own.cuts[0] - max(1, abs(own.cuts[0])) if own.cuts else 0, *own.cuts, 0])
        missing = np.arange(len(lower_ends)) == len(lower_ends) - 1
        if lower_ends.dtype.kind == "f":
            lower_ends[-1] = np.nan
        examples = Column(own.kind, lower_ends, missing)
    else:
        examples = values_column(own)
    name, theirs = state.catalog.names[field], own.encode(examples, "")
    codes = np.zeros(max(size, theirs.max() + 1), np.int64)
    codes[theirs] = ladder.encode(examples, name).clip(0)
    return codes
