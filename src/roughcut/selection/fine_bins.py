"""A column's *atoms*: the few pieces that the search builds its bins and groups from."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from roughcut.scales.ladders import CutLadder
from roughcut.selection.chance import deviances, surprise
from roughcut.table.encoded_table import EncodedTable

MOST_VIEWS = 4
_MOST_BINS, _MOST_CATEGORIES, _PILES = 65, 32, 16
_CUTS_TRIED = np.log(30)  # A cut that was fitted to the classes is the best of about 30 independent ones.
_RELATED = np.log(100)


@dataclass(frozen=True)
class Atoms:
    of_code: np.ndarray  # The atom of each finest code.
    size: int
    ordered: bool  # If so, missing values have the last atom to themselves.
    views: np.ndarray  # Ways to bin the atoms for a test, coarsest first.
    handicap: float = 0.0  # The surprise that the column owes to having been fitted to the classes.
    fitted: int = 0  # How many categories were piled up by their classes…
    evidence: float = 0.0  # …and their surprise before that, which is then the only one to be trusted.


def atoms_of(table: EncodedTable, column: int, size: int, code_counts: Callable[[int], np.ndarray]) -> Atoms:
    name, options = table.catalog.names[column], table.options
    handicap = _CUTS_TRIED if options.scales == "auto" and table.catalog.binned[column] else 0.0
    if size <= 2:
        return _halved(size, 0.0)
    # Spelling out a ladder is slow, and one that halves every bin at every level is known without that.
    if size == 1 << table.catalog.heights[column] < _MOST_BINS and name not in options.described:
        return _halved(size, handicap)
    codes, ladder = np.arange(size), table.catalog.ladder(column)
    ordered = isinstance(ladder, CutLadder) or ladder.ordered
    scales = [ladder.parents(scale)[:size] for scale in range(1, ladder.height + 1)]
    fitting = [scale for scale in scales if scale.max() < (_MOST_BINS if ordered else _MOST_CATEGORIES)]
    if ordered and fitting:
        of_code = fitting[-1]
        return Atoms(of_code, int(of_code.max()) + 1, True, _views(of_code, fitting), handicap)
    if size <= _MOST_CATEGORIES:
        return Atoms(codes, size, False, _views(codes, scales))

    counts = code_counts(column)
    if ordered:
        return _unfitted(_equal_runs(counts.sum(axis=1), ladder.missing), True)
    # The finest scale that says something is piled up. With a hierarchy that may be a coarser one.
    evidence = surprise(*deviances(counts[np.newaxis, np.newaxis], np.array([scales], np.int32)))[0]
    best = scales[int(evidence.argmax())]
    if best.max() >= _MOST_CATEGORIES and evidence.max() > _RELATED:
        by_value = joined(counts, best)
        of_code = _piles(by_value)[best]
        atoms = np.arange(of_code.max() + 1)
        return Atoms(of_code, len(atoms), False, atoms[np.newaxis], 0.0, len(by_value), float(evidence.max()))
    if fitting:
        return Atoms(fitting[-1], int(fitting[-1].max()) + 1, False, _views(fitting[-1], fitting))
    ranks = (-counts.sum(axis=1)).argsort(kind="stable").argsort()
    return _unfitted(ranks.clip(max=_MOST_CATEGORIES - 1), False)


@cache
def _halved(size: int, handicap: float) -> Atoms:
    codes = np.arange(size)
    scales = [codes >> shift for shift in reversed(range(max(size.bit_length() - 1, 1)))]
    return Atoms(codes, size, size > 2, _views(codes, scales), handicap)


def _unfitted(of_code: np.ndarray, ordered: bool) -> Atoms:
    atoms = np.arange(of_code.max() + 1)
    return Atoms(of_code, len(atoms), ordered, atoms[np.newaxis])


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
    """Rows by value and class, as rows by bin and class."""
    by_bin = np.zeros((int(bins.max()) + 1, counts.shape[1]), np.int64)
    np.add.at(by_bin, bins, counts)
    return by_bin


def class_rates(counts: np.ndarray) -> np.ndarray:
    """How each value's class shares differ from the table's, damped where its rows are few."""
    rows = counts.sum(axis=1, keepdims=True)
    return (counts - rows * (counts.sum(axis=0) / max(rows.sum(), 1))) / (rows + 2)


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
