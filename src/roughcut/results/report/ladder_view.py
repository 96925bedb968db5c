"""A kept column as the template draws it: a strip of bins for each scale, and its two witnesses."""

from collections.abc import Sequence
from dataclasses import dataclass

from roughcut.results import wording
from roughcut.results.report.portrait import REST, Bin, Portrait
from roughcut.results.result import Result
from roughcut.results.rules.listing import rows_in_words
from roughcut.scales.ladders import used_labels

_ALL_LISTED, _MOST_LISTED = 17, 12  # Lines for the chosen scale's bins: all of a few, or the largest of many.
_MOST_SCALES = 8
_ACROSS_WIDE, _ACROSS_NARROW = 120, 38  # The characters that a strip has room for.


@dataclass(frozen=True)
class Mix:
    label: str
    rows: str
    width: float  # Percent of all rows.
    shares: list[tuple[int, float]]  # Colour, and percent of the bin.
    leader: str
    hint: str

    def fits(self, narrow: bool = False) -> bool:
        """Whether a strip has room for the label, or for enough of a long one."""
        return self.width / 100 * (_ACROSS_NARROW if narrow else _ACROSS_WIDE) >= min(len(self.label) + 1, 16)


@dataclass(frozen=True)
class Strip:
    scale: int
    chosen: bool
    size: str
    bins: list[Mix]


@dataclass(frozen=True)
class Proof:
    claim: str
    rows: list[int]
    classes: list[str]
    own: list[str]
    shared: list[tuple[str, str]]


@dataclass(frozen=True)
class LadderView:
    name: str
    strips: list[Strip]
    listed: list[Mix]
    unlisted: bool
    proof: Proof | None


def mix_of(label: str, rows: Sequence[float], total: float, colours: list[str]) -> Mix:
    size = sum(rows)
    shares = [(colour, 100 * own / size) for colour, own in enumerate(rows) if own]
    words = {colour: f"{wording.share_in_words(share / 100)} {colours[colour]}" for colour, share in shares}
    leader = max(shares, key=lambda pair: pair[1])[0]
    hint = f"{label}: {wording.counted(size, 'row')}; {', '.join(words.values())}"
    return Mix(label, rows_in_words(size), 100 * size / total, shares, words[leader], hint)


def ladder_view(result: Result, name: str, portrait: Portrait, colours: list[str]) -> LadderView:
    ladder, chosen, total = result.ladders[name], result.scales[name].scale, sum(result.classes.values())

    def mixes(scale: int, bins: list[Bin]) -> list[Mix]:
        labels = ladder.labels(scale)
        return [
            mix_of("all others" if own.code == REST else labels[own.code], own.rows, total, colours)
            for own in bins
        ]

    nearest = sorted(range(1, ladder.height + 1), key=lambda scale: abs(scale - chosen))[:_MOST_SCALES]
    strips = []
    for scale in sorted(nearest):
        bins = portrait.scales[scale - 1]
        count = len(used_labels(ladder, scale)) if bins[-1].code == REST else len(bins)
        strips.append(Strip(scale, scale == chosen, wording.counted(count, "bin"), mixes(scale, bins)))
    bins = portrait.scales[chosen - 1]
    largest = sorted((own for own in bins if own.code != REST), key=lambda own: -sum(own.rows))
    shown = bins if len(bins) <= _ALL_LISTED else sorted(largest[:_MOST_LISTED], key=lambda own: own.code)
    return LadderView(
        name, strips, mixes(chosen, shown), len(shown) < len(bins), _proof(result, name, portrait)
    )


def _proof(result: Result, name: str, portrait: Portrait) -> Proof | None:
    if not portrait.witnesses:
        return None
    cells = {
        column: [result.ladders[column].labels(result.scales[column].scale)[code] for code in codes]
        for column, *codes in zip(result.columns, *(row.codes for row in portrait.witnesses), strict=False)
    }
    classes = [list(result.classes)[row.label] for row in portrait.witnesses]
    change = "Without this column" if result.scales[name].scale == 1 else "One scale coarser"
    if classes[0] != classes[1]:
        claim = f"{change}, these two rows of different classes could not be told apart."
    else:
        claim = f"{change}, these two rows could not be told apart, though their equals differ in class mix."
    own = cells.pop(name)
    shared = [(column, labels[0]) for column, labels in cells.items()]
    return Proof(claim, result.witnesses[name], classes, own, shared)
