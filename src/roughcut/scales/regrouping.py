"""A ladder of its own for a chosen column, made by joining the table's finest codes in other ways."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from roughcut.scales.ladders import CutLadder, Grouping, Ladder, ordered_ladder
from roughcut.scales.spelling import MISSING, spell, unique_labels

_NAMED = 4  # The most values that a group's label spells out.


def regrouped(ladder: Ladder, levels: Sequence[np.ndarray]) -> tuple[Ladder, np.ndarray]:
    """The ladder with these nested levels, coarsest first, and its finest code for each of the old ones.

    A level has a bin for each finest code that the table used. Bins of an ordered column must be runs.
    """
    if isinstance(ladder, CutLadder):
        return _recut(ladder, levels)
    old_codes = np.array(ladder.groupings[-1].codes[:-1])
    if ladder.ordered:
        firsts: list[int | float] = [*(np.flatnonzero(np.diff(old_codes)) + 1).tolist()]
        ranks, codes = _recut(CutLadder("number", firsts, [1] * len(firsts), ladder.missing), levels)
        return ordered_ladder(ladder.values, ranks), codes
    words = [*map(spell, ladder.values), MISSING]
    groupings = [
        _grouping(words, level[old_codes], level[-1] if ladder.missing else None) for level in levels
    ]
    new = replace(ladder, levels=groupings)
    codes = np.empty(len(ladder.parents(1)), np.int64)
    codes[ladder.groupings[-1].codes] = groupings[-1].codes
    return new, codes


def _recut(ladder: CutLadder, levels: Sequence[np.ndarray]) -> tuple[CutLadder, np.ndarray]:
    gaps = np.array([np.diff(level[: len(ladder.cuts) + 1]) != 0 for level in levels])
    kept = gaps[-1]
    cuts = [cut for cut, stays in zip(ladder.cuts, kept.tolist(), strict=True) if stays]
    new = replace(ladder, cuts=cuts, depths=(gaps.argmax(axis=0)[kept] + 1).tolist())
    return new, np.concatenate([[0], kept.cumsum(), [len(cuts) + 1]])


def _grouping(words: list[str], bins: np.ndarray, of_missing: int | None) -> Grouping:
    """Groups in the order of their first values. Missing values may have joined one."""
    numbers: dict[int | None, int] = {}
    codes = [numbers.setdefault(bin_, len(numbers)) for bin_ in bins.tolist()]
    members: list[list[str]] = [[] for _ in range(len(numbers) + 1)]
    codes.append(numbers.get(of_missing, len(numbers)))
    for word, code in zip(words, codes, strict=True):
        members[code].append(word)
    return Grouping(unique_labels([_label(group or [MISSING]) for group in members]), codes)


def _label(words: list[str]) -> str:
    if len(words) > _NAMED:
        return f"{', '.join(words[: _NAMED - 1])} and {len(words) - _NAMED + 1:,} more"
    return ", ".join(words)
