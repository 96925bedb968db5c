"""A column's *fine bins*: the finest distinctions that the search makes in it, which fit in a byte.

They are usually the table's finest codes. A column with too many has its codes joined first.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from roughcut.scales.encoded import LazyCuts
from roughcut.scales.ladders import CutLadder
from roughcut.selection.chance import CUTS_TRIED, deviances, surprise
from roughcut.selection.holdout import Holdout
from roughcut.table.encoded_table import EncodedTable

MOST_VIEWS = 4
_MOST_BINS, _MOST_CATEGORIES, _PILES = 65, 32, 16
_RELATED = np.log(100)  # The surprise from which categories are piled up by their classes.
_AGREEMENT = 2.5  # Standard errors.


@dataclass(frozen=True)
class FineBins:
    of_code: np.ndarray  # The bin of each of the table's finest codes.
    in_order: int  # How many bins lie in order: none, all, or all but the last, which is for missing values.
    views: np.ndarray  # Views × bins: ways to join the bins for a test of chance, coarsest first.
    handicap: float = 0.0  # What a test's surprise must pay because the cuts were placed to suit the classes.
    piled: int = 0  # How many categories were piled up by their classes. No later test of them is fair…
    evidence: float = 0.0  # …so this keeps their surprise from before.

    @property
    def size(self) -> int:
        return self.views.shape[1]


def fine_bins_of(
    table: EncodedTable, column: int, size: int, code_counts: Callable[[int], np.ndarray], holdout: Holdout
) -> FineBins:
    """`size` is the column's number of codes, and `code_counts` gives its rows by part, code and class."""
    name, options = table.catalog.names[column], table.options
    fitted_cuts = options.scales in ("auto", "ladder") and table.catalog.binned[column]
    handicap = float(np.log(CUTS_TRIED)) if fitted_cuts else 0.0
    if size <= 2:
        return _halved(size, 0.0)
    # Spelling out a ladder is slow, and one that halves every bin at every level is known without that.
    # Should its last bin be for missing values, that does a test no harm: see `Sample.bins_of`.
    if size == 1 << table.catalog.heights[column] < _MOST_BINS and name not in options.described:
        return _halved(size, handicap)
    if size < _MOST_BINS and isinstance(outline := table.catalog.outline(column), LazyCuts):
        return _by_depths(tuple(outline.depths.tolist()), outline.missing, handicap)
    codes, ladder = np.arange(size), table.catalog.ladder(column)
    ordered = isinstance(ladder, CutLadder) or ladder.ordered
    scales = [ladder.parents(scale)[:size] for scale in range(1, ladder.height + 1)]
    fitting = [scale for scale in scales if scale.max() < (_MOST_BINS if ordered else _MOST_CATEGORIES)]
    if ordered:
        fitting = fitting or [_equal_runs(code_counts(column).sum(axis=(0, 2)), ladder.missing)]
        in_order = int(fitting[-1].max()) + 1 - ladder.missing
        return FineBins(fitting[-1], in_order, _views(fitting[-1], fitting), handicap)
    if size <= _MOST_CATEGORIES:
        return FineBins(codes, 0, _views(codes, scales))

    by_part = code_counts(column)
    counts = by_part.sum(axis=0)
    # The scale that says most is piled up. With a hierarchy that may be a coarser one.
    evidence = surprise(*deviances(counts[np.newaxis, np.newaxis], np.array([scales], np.int32)))[0]
    best = scales[int(evidence.argmax())]
    if best.max() >= _MOST_CATEGORIES and evidence.max() > _RELATED and _parts_agree(by_part, best, holdout):
        by_value = joined(counts, best)
        of_code = _piles(by_value)[best]
        return FineBins(of_code, 0, _views(of_code, [of_code]), 0.0, len(by_value), float(evidence.max()))
    commonest = (-counts.sum(axis=1)).argsort(kind="stable").argsort().clip(max=_MOST_CATEGORIES - 1)
    fitting = fitting or [commonest]
    return FineBins(fitting[-1], 0, _views(fitting[-1], fitting))


@cache
def _halved(size: int, handicap: float) -> FineBins:
    codes = np.arange(size)
    scales = [codes >> shift for shift in reversed(range(max(size.bit_length() - 1, 1)))]
    return FineBins(codes, size if size > 2 else 0, _views(codes, scales), handicap)


@lru_cache(1 << 12)
def _by_depths(depths: tuple[int, ...], missing: bool, handicap: float) -> FineBins:
    """Where the cuts lie does not matter, so they need not be rounded."""
    ladder = CutLadder("number", list(range(len(depths))), list(depths), missing)
    scales = [ladder.parents(scale)[: ladder.size] for scale in range(1, ladder.height + 1)]
    return FineBins(scales[-1], len(depths) + 1, _views(scales[-1], scales), handicap)


def _views(of_code: np.ndarray, scales: list[np.ndarray]) -> np.ndarray:
    scales = [*scales[:-1][: MOST_VIEWS - 1], scales[-1]]
    views = np.zeros((len(scales), of_code.max() + 1), np.int32)
    views[:, of_code] = scales
    return views


def _equal_runs(rows: np.ndarray, missing: bool) -> np.ndarray:
    """Neighbours joined into runs with about equal rows."""
    middles = rows.cumsum() - rows / 2
    runs = (middles * _MOST_CATEGORIES // (rows.sum() + 1)).astype(np.int64)
    runs[-1] += missing
    return np.unique(runs, return_inverse=True)[1]


def joined(counts: np.ndarray, bins: np.ndarray) -> np.ndarray:
    """Sums by value, on the first axis, as sums by each value's bin."""
    by_bin = np.zeros((int(bins.max()) + 1, *counts.shape[1:]), counts.dtype)
    np.add.at(by_bin, bins, counts)
    return by_bin


def class_rates(counts: np.ndarray) -> np.ndarray:
    """How each value's class shares differ from the table's, damped where its rows are few."""
    rows = counts.sum(axis=1, keepdims=True)
    return (counts - rows * (counts.sum(axis=0) / max(rows.sum(), 1))) / (rows + 2)


def _parts_agree(by_part: np.ndarray, bins: np.ndarray, holdout: Holdout) -> bool:
    """Whether categories lean the same way in later periods or other groups as in the rows that fit those.

    Piles are made from all rows, so afterwards they would seem to hold anywhere.
    """
    if holdout.leaves_one_out:
        return True
    pairs = zip(holdout.training(by_part), by_part, strict=True)
    agreements = sum(class_rates(joined(fit, bins)) * class_rates(joined(test, bins)) for fit, test in pairs)
    by_category = np.sum(agreements, axis=1)
    return bool(by_category.sum() > _AGREEMENT * np.linalg.norm(by_category))


def _piles(counts: np.ndarray) -> np.ndarray:
    """Many categories as a few piles: the most varied pile is halved along its principal direction."""
    rates, rows = class_rates(counts), counts.sum(axis=1).clip(1)

    def offsets(members: np.ndarray) -> np.ndarray:
        return rates[members] - np.average(rates[members], axis=0, weights=rows[members])

    def spread(members: np.ndarray) -> float:
        return float(rows[members] @ (offsets(members) ** 2).sum(axis=1))

    piles = [np.arange(len(counts))]
    spreads = [spread(piles[0])]
    while len(piles) < min(max(_PILES, 2 * counts.shape[1]), _MOST_BINS) and max(spreads) > 1e-6:
        at = int(np.argmax(spreads))
        members, centred = piles[at], offsets(piles[at])
        direction = np.linalg.eigh((centred.T * rows[members]) @ centred)[1][:, -1]
        first = centred @ direction > 0
        piles[at : at + 1] = sorted([members[first], members[~first]], key=min)
        spreads[at : at + 1] = map(spread, piles[at : at + 2])
    of_value = np.empty(len(counts), np.int64)
    for pile, members in enumerate(piles):
        of_value[members] = pile
    return of_value
