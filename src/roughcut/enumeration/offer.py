"""The cuts on offer to `reducts` and `shortest` under scales="auto".

A ladder's 16 bins lose rows, and they let any few columns of noise tell all rows apart. So a binned column
keeps only the cuts that pass the Fayyad–Irani test, and gains those that `reduce` needed, which lose nothing.
Numbers that are really codes, as postcodes are, also get a cut wherever the class changes.
"""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np
from msgspec.structs import replace

from roughcut import progress
from roughcut.engine.granules import MemoryGranules
from roughcut.engine.methods import Method
from roughcut.engine.protocol import KEEP_TWINS
from roughcut.engine.records import CLASS
from roughcut.entropy import x_log_x_of
from roughcut.reduction.placing import needed_ladders
from roughcut.scales.ladders import CutLadder, Ladder
from roughcut.scales.rounding import cut_between
from roughcut.table.encoded_table import EncodedTable
from roughcut.table.values import RawValues

_BITS_OF_EVIDENCE = 20  # Luck gives so many about once in a million columns.


def with_cuts_on_offer(table: EncodedTable, method: Method, keep: Sequence[int]) -> EncodedTable:
    if not (binned := table.hiding_values()):
        return table
    needed = needed_ladders(table, method, Fraction(1), keep)
    progress.report("Choosing the cuts on offer")
    values = table.raw_values(binned)
    rows = _without_repeats(table, values)
    ladders = {column: _offered(table, column, needed.get(column), rows) for column in binned}
    return table.with_ladders(values, ladders).binned_again()


def _without_repeats(table: EncodedTable, values: RawValues) -> np.ndarray:
    """One of each set of equal rows, as a truth value for each row. Copies agree, and are no evidence."""
    assert isinstance(values.granules, MemoryGranules)
    copies = values.granules.twins.refine([CLASS], KEEP_TWINS)
    rows, kept = copies.rows(), np.ones(len(table.target.codes), bool)
    kept[rows] = False
    kept[rows[copies.sizes().cumsum() - 1]] = True
    return kept


def _offered(table: EncodedTable, column: int, needed: Ladder | None, distinct_rows: np.ndarray) -> Ladder:
    """Scale 1 has the needed cuts, if there are any, so that an answer can be as coarse as `reduce`'s."""
    ladder, target = table.catalog.ladder(column), table.target
    if not isinstance(ladder, CutLadder):  # Ordered text.
        return needed or ladder
    codes, classes = table.codes(column), len(target.classes)
    cells = np.bincount(codes * classes + target.codes, target.weights, ladder.size * classes)
    counts = cells.reshape(-1, classes)[: len(ladder.cuts) + 1] / target.unit  # Without the missing values.
    gaps = dict(_passing(counts, 0, 1))
    depths = {ladder.cuts[gap]: depth for gap, depth in gaps.items()}
    numbers = table.original(column)
    rows = np.flatnonzero(distinct_rows & ~numbers.missing() & np.isfinite(numbers.data))
    bins = np.searchsorted(sorted(gaps), codes[rows])
    if _are_codes(numbers.data[rows], bins, target.codes[rows]):
        finest = _class_boundaries(ladder.kind, numbers.data[rows], target.codes[rows])
        depths = dict.fromkeys(finest, len(ladder.cuts) + 1) | depths
    if isinstance(needed, CutLadder):
        depths |= dict.fromkeys(needed.cuts, 0)
        ladder = replace(ladder, upper=needed.upper)
    scale_of = {depth: scale for scale, depth in enumerate(sorted({*depths.values()}), 1)}
    return replace(ladder, cuts=sorted(depths), depths=[scale_of[depths[cut]] for cut in sorted(depths)])


def _passing(counts: np.ndarray, first_gap: int, depth: int) -> Iterator[tuple[int, int]]:
    """Fayyad and Irani's recursion on bins × classes: each gap that pays for itself, and its depth."""
    below = counts.cumsum(axis=0)
    whole, below = below[-1], below[:-1]
    if not len(below) or np.count_nonzero(whole) < 2 or whole.sum() <= 1:
        return
    gap = int((_bits(below) + _bits(whole - below)).argmin())
    parts = np.array([whole, below[gap], whole - below[gap]])
    bits, kinds, signs = _bits(parts), np.count_nonzero(parts, axis=1), np.array([1, -1, -1])
    entropies = bits / parts.sum(axis=1).clip(np.finfo(float).tiny)
    price = math.log2(whole.sum() - 1) + math.log2(3 ** int(kinds[0]) - 2) - signs @ (kinds * entropies)
    if signs @ bits > max(price, 0):
        yield first_gap + gap, depth
        yield from _passing(counts[: gap + 1], first_gap, depth + 1)
        yield from _passing(counts[gap + 1 :], first_gap + gap + 1, depth + 1)


def _are_codes(numbers: np.ndarray, bins: np.ndarray, classes: np.ndarray) -> bool:
    """Whether a row's class is better guessed from earlier rows with its very number than from its bin.

    The earlier rows vote, and the bin has one vote. So numbers that occur once count neither way.
    """
    if 2 * len(np.unique(numbers)) >= len(numbers):
        return False
    order = np.lexsort([classes, numbers])
    numbers, bins, classes = numbers[order], bins[order], classes[order]
    cells = bins * (int(classes.max()) + 1) + classes
    by_bin = np.bincount(cells)[cells] / np.bincount(bins)[bins]
    places = np.arange(len(numbers))
    first_of_number = np.searchsorted(numbers, numbers)
    kinds = first_of_number * (int(classes.max()) + 1) + classes
    by_number = (places - np.searchsorted(kinds, kinds) + by_bin) / (places - first_of_number + 1)
    return bool(np.log2(by_number / by_bin).sum() > _BITS_OF_EVIDENCE)


def _class_boundaries(kind: str, numbers: np.ndarray, classes: np.ndarray) -> list[int | float]:
    """A cut between each two neighbouring numbers, unless all their rows have one class."""
    order = np.lexsort([classes, numbers])
    distinct, firsts, counts = np.unique(numbers[order], return_index=True, return_counts=True)
    lowest, highest = classes[order][firsts], classes[order][firsts + counts - 1]
    gaps = np.flatnonzero((lowest[:-1] != highest[1:]) | (highest[:-1] != lowest[1:]))
    return [cut_between(kind, distinct[gap].item(), distinct[gap + 1].item()) for gap in gaps]


def _bits(counts: np.ndarray) -> np.ndarray:
    """For each row of class counts, its entropy times its size."""
    return x_log_x_of(counts.sum(axis=1)) - x_log_x_of(counts).sum(axis=1)
