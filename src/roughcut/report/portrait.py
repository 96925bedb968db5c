"""What the report draws for a kept column, as a model file holds it. Its size is bounded."""

from math import inf

from msgspec import Struct, field

from roughcut.model.answer import Answer
from roughcut.rules.rule_set import Count

MOST_COLUMNS = 24
MOST_COLOURS = 8
REST = -1  # In place of a code: all the bins that are not drawn by themselves.


class Bin(Struct, frozen=True, array_like=True):
    code: int
    rows: list[Count]  # For each of `class_groups`.
    leader: int  # The commonest class, which may have no colour of its own.
    leading: Count  # The rows of that class.


class Witness(Struct, frozen=True):
    """A row, by no more than its class and its bins in the portrayed columns."""

    label: int
    codes: list[int]


class Cell(Struct, frozen=True, array_like=True):
    codes: tuple[int, int]  # Its bins in the first two kept columns.
    rows: list[Count]  # For each of `class_groups`.


class Portrait(Struct, frozen=True, omit_defaults=True):
    scales: list[list[Bin]]  # Coarsest first.
    witnesses: list[Witness]  # Two or none.
    crossing: list[Cell] = field(default_factory=list)  # Only the first column's: it against the second.


def class_groups(answer: Answer) -> list[list[int]]:
    """The classes that each colour stands for: the commonest have their own, and the others share one."""
    counts = list(answer.classes.values())
    if len(counts) <= MOST_COLOURS:
        return [[code] for code in range(len(counts))]
    ranked = sorted(range(len(counts)), key=lambda code: -counts[code])
    return [*([code] for code in sorted(ranked[: MOST_COLOURS - 1])), ranked[MOST_COLOURS - 1 :]]


class Portraits(Struct, frozen=True):
    portraits: list[Portrait]  # Of the first kept columns.

    def check(self, answer: Answer) -> None:
        names, colours = answer.columns[:MOST_COLUMNS], len(class_groups(answer))
        if len(self.portraits) != len(names):
            raise ValueError("its portraits do not match its columns")
        sizes = [len(answer.ladders[name].labels(answer.scales[name].scale)) for name in names]
        for name, portrait in zip(names, self.portraits, strict=True):
            ladder = answer.ladders[name]
            fits = len(portrait.scales) == ladder.height and all(
                _fits(drawn, len(ladder.labels(scale)), colours, len(answer.classes))
                for scale, bins in enumerate(portrait.scales, 1)
                for drawn in bins
            )
            fits &= all(portrait.scales)
            fits &= len(portrait.witnesses) == len(answer.witnesses.get(name, ())) and all(
                0 <= row.label < len(answer.classes)
                and len(row.codes) == len(sizes)
                and all(0 <= code < size for code, size in zip(row.codes, sizes, strict=True))
                for row in portrait.witnesses
            )
            fits &= all(
                len(sizes) > 1
                and all(REST <= code < size for code, size in zip(cell.codes, sizes, strict=False))
                and len(cell.rows) == colours
                and 0 < sum(cell.rows) < inf
                for cell in portrait.crossing
            )
            if not fits:
                raise ValueError(f"the portrait of {name!r} does not fit its ladder")


def _fits(drawn: Bin, codes: int, colours: int, classes: int) -> bool:
    known = REST <= drawn.code < codes and 0 <= drawn.leader < classes
    return known and len(drawn.rows) == colours and 0 < drawn.leading <= sum(drawn.rows) < inf
