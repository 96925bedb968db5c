"""From a fresh result's table to the class mixes and the pairs of rows that its report shows."""

import numpy as np

from roughcut.engine.records import SIZE, classes_of, codes_of
from roughcut.frames.column import Column
from roughcut.parallel import using_threads
from roughcut.report.portrait import MOST_COLUMNS, REST, Bin, Portrait, Witness, class_groups
from roughcut.results.result import Result
from roughcut.rules.learning.cells import BlockCounts
from roughcut.scales.encoded import values_column
from roughcut.scales.ladders import CutLadder, Ladder
from roughcut.table.encoded_table import EncodedTable

MOST_BINS = 40


def finest_counts(result: Result, name: str) -> BlockCounts:
    """All that the mixes read of the table: its blocks under one kept column at its finest scale."""
    table = vars(result)["table"]
    field = table.position(name)
    maps = [(field, _finest_codes(table, field, result.ladders[name]))]
    return BlockCounts.of(table.whole, maps, len(result.classes))


def witnesses_of(result: Result) -> list[list[Witness]]:
    table, maps = vars(result)["table"], vars(result)["_maps"]()[:MOST_COLUMNS]
    pairs = [result.witnesses.get(name, []) for name in result.columns[:MOST_COLUMNS]]
    records = table.whole.records_of([table.used_row(position) for pair in pairs for position in pair])
    codes = codes_of(records, table.whole.layout, [field for field, _ in maps]).tolist()
    rows = (
        Witness(own_class, [int(own[code]) for code, (_, own) in zip(cells, maps, strict=True)])
        for own_class, cells in zip(classes_of(records).tolist(), codes, strict=True)
    )
    return [[next(rows) for _ in pair] for pair in pairs]


def portray(result: Result) -> list[Portrait]:
    portraits = []
    with using_threads(None):
        for name, witnesses in zip(result.columns, witnesses_of(result), strict=False):
            counts, ladder = finest_counts(result, name), result.ladders[name]
            scales = [
                _bins(result, ladder.parents(scale)[counts.codes[:, 0]], counts)
                for scale in range(1, ladder.height + 1)
            ]
            portraits.append(Portrait(scales, witnesses))
    return portraits


def _bins(result: Result, codes: np.ndarray, counts: BlockCounts) -> list[Bin]:
    """`codes` are the entries' at one scale."""
    totals, as_rows = np.bincount(codes, counts.weights), vars(result)["table"].target.as_rows
    used = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)]
    drawn = sorted(used[: MOST_BINS - (len(used) > MOST_BINS)].tolist())
    places = np.full(len(totals), len(drawn))
    places[drawn] = np.arange(len(drawn))
    table = np.zeros((len(drawn) + 1, len(result.classes)), np.int64)
    np.add.at(table, (places[codes], counts.classes), counts.weights)
    groups = class_groups(result)
    return [
        Bin(
            code, [as_rows(int(mix[own].sum())) for own in groups], int(mix.argmax()), as_rows(int(mix.max()))
        )
        for code, mix in zip([*drawn, REST], table, strict=True)
        if mix.any()
    ]


def _finest_codes(table: EncodedTable, field: int, ladder: Ladder) -> np.ndarray:
    """The ladder's finest code for each of the table's, since `select` merges the table's bins."""
    own, size = table.catalog.ladder(field), int(table.whole.layout[field, SIZE])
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
    name, theirs = table.catalog.names[field], own.encode(examples, "")
    codes = np.zeros(max(size, theirs.max() + 1), np.int64)
    codes[theirs] = ladder.encode(examples, name).clip(0)
    return codes
