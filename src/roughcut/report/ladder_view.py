"""A kept column as the template draws it: a strip of bins for each scale, and its two witnesses."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from roughcut.model.answer import Answer
from roughcut.report.portrait import REST, Bin, Portrait
from roughcut.rules.listing import rows_in_words
from roughcut.scales.ladders import CutLadder, used_labels
from roughcut.scales.spelling import spell
from roughcut.words import counted, share_in_words

_ALL_LISTED, _MOST_LISTED = 17, 12  # Lines for the chosen scale's bins: all of a few, or the largest of many.
_MOST_SCALES = 8
_ACROSS_WIDE, _ACROSS_NARROW = 112, 34  # The characters that a strip has room for.


@dataclass(frozen=True)
class Mix:
    label: str
    caption: str  # What stands under it in a strip: its label or, if `ticked`, the cut at which it starts.
    ticked: bool
    rows: str
    width: float  # Percent of all rows.
    shares: list[tuple[int, float]]
    leader: str
    hint: str

    def fits(self, narrow: bool = False) -> bool:
        """Whether a strip has room for the caption, or for enough of a long one."""
        room = self.width / 100 * (_ACROSS_NARROW if narrow else _ACROSS_WIDE)
        return bool(self.caption) and room >= min(len(self.caption) + 1.5, 20 if self.ticked else 12)


@dataclass(frozen=True)
class Strip:
    scale: int
    chosen: bool
    size: str
    bins: list[Mix]


@dataclass(frozen=True)
class WitnessView:
    claim: str
    rows: list[int]
    classes: list[str]
    bins: list[str]  # The two rows' bins in this column.
    shared: list[tuple[str, str]]


@dataclass(frozen=True)
class LadderView:
    name: str
    strips: list[Strip]
    listed: list[Mix]
    unlisted: bool
    proof: WitnessView | None


def shares_of(rows: Sequence[float]) -> list[tuple[int, float]]:
    """Each colour that has rows, with its percent of them."""
    return [(colour, 100 * count / sum(rows)) for colour, count in enumerate(rows) if count]


def _mixes(answer: Answer, name: str, scale: int, bins: list[Bin], colours: list[str]) -> list[Mix]:
    ladder, classes, total = answer.ladders[name], list(answer.classes), sum(answer.classes.values())
    labels, cuts = ladder.labels(scale), ladder.bounds_at(scale) if isinstance(ladder, CutLadder) else []

    def mix(drawn: Bin) -> Mix:
        label, size = "all others" if drawn.code == REST else labels[drawn.code], sum(drawn.rows)
        shares = shares_of(drawn.rows)
        words = ", ".join(f"{share_in_words(share / 100)} {colours[colour]}" for colour, share in shares)
        ticked = bool(cuts) and 0 <= drawn.code <= len(cuts)
        return Mix(
            label=label,
            caption=label if not ticked else spell(cuts[drawn.code - 1].value) if drawn.code else "",
            ticked=ticked,
            rows=rows_in_words(size),
            width=100 * size / total,
            shares=shares,
            leader=f"{share_in_words(drawn.leading / size)} {classes[drawn.leader]}",
            hint=f"{label}: {counted(size, 'row')}; {words}",
        )

    return [mix(drawn) for drawn in bins]


def ladder_view(answer: Answer, name: str, portrait: Portrait, colours: list[str]) -> LadderView:
    ladder, chosen = answer.ladders[name], answer.scales[name].scale
    mixes = partial(_mixes, answer, name, colours=colours)
    nearest = sorted(range(1, ladder.height + 1), key=lambda scale: abs(scale - chosen))[:_MOST_SCALES]
    strips = []
    for scale in sorted(nearest):
        bins = portrait.scales[scale - 1]
        count = len(used_labels(ladder, scale)) if bins[-1].code == REST else len(bins)
        strips.append(Strip(scale, scale == chosen, counted(count, "bin"), mixes(scale, bins)))
    bins = portrait.scales[chosen - 1]
    largest = sorted((drawn for drawn in bins if drawn.code != REST), key=lambda drawn: -sum(drawn.rows))
    shown = bins if len(bins) <= _ALL_LISTED else [drawn for drawn in bins if drawn in largest[:_MOST_LISTED]]
    proof = _proof(answer, name, portrait)
    return LadderView(name, strips, mixes(chosen, shown), len(shown) < len(bins), proof)


def _proof(answer: Answer, name: str, portrait: Portrait) -> WitnessView | None:
    if not portrait.witnesses:
        return None
    cells = {
        column: [answer.ladders[column].labels(answer.scales[column].scale)[code] for code in codes]
        for column, *codes in zip(answer.columns, *(row.codes for row in portrait.witnesses), strict=False)
    }
    classes = [list(answer.classes)[row.label] for row in portrait.witnesses]
    change = "Without this column" if answer.scales[name].scale == 1 else "One scale coarser"
    if classes[0] != classes[1]:
        claim = f"{change}, these two rows of different classes could not be told apart."
    else:
        claim = f"{change}, these two rows could not be told apart, though their equals differ in class mix."
    bins = cells.pop(name)
    shared = [(column, labels[0]) for column, labels in cells.items()]
    return WitnessView(claim, answer.witnesses[name], classes, bins, shared)
