"""What the report draws for a kept column, as a model file holds it. Its size is bounded."""

from msgspec import Struct

from roughcut.results.result import Result
from roughcut.results.rules.rule_set import Count

MOST_COLUMNS = 24
MOST_COLOURS = 8
REST = -1  # In place of a code: all the bins that are not drawn by themselves.


class Bin(Struct, frozen=True, array_like=True):
    code: int
    rows: list[Count]  # For each of `class_groups`.


class Witness(Struct, frozen=True):
    """A row, by no more than its class and its bins in the portrayed columns."""

    label: int
    codes: list[int]


class Portrait(Struct, frozen=True):
    scales: list[list[Bin]]  # Coarsest first.
    witnesses: list[Witness]  # Two or none.


def class_groups(result: Result) -> list[list[int]]:
    """The classes that each colour stands for: the commonest have their own, and the others share one."""
    counts = list(result.classes.values())
    if len(counts) <= MOST_COLOURS:
        return [[code] for code in range(len(counts))]
    ranked = sorted(range(len(counts)), key=lambda code: -counts[code])
    return [*([code] for code in sorted(ranked[: MOST_COLOURS - 1])), ranked[MOST_COLOURS - 1 :]]


class Portraits(Struct, frozen=True):
    portraits: list[Portrait]  # Of the first kept columns.

    def check(self, result: Result) -> None:
        names, colours = result.columns[:MOST_COLUMNS], len(class_groups(result))
        if len(self.portraits) != len(names):
            raise ValueError("its portraits do not match its columns")
        sizes = [len(result.ladders[name].labels(result.scales[name].scale)) for name in names]
        for name, portrait in zip(names, self.portraits, strict=True):
            ladder = result.ladders[name]
            fits = len(portrait.scales) == ladder.height and all(
                REST <= own.code < len(ladder.labels(scale))
                and len(own.rows) == colours
                and sum(own.rows) > 0
                for scale, bins in enumerate(portrait.scales, 1)
                for own in bins
            )
            fits &= len(portrait.witnesses) == len(result.witnesses.get(name, ())) and all(
                0 <= row.label < len(result.classes)
                and len(row.codes) == len(sizes)
                and all(0 <= code < size for code, size in zip(row.codes, sizes, strict=True))
                for row in portrait.witnesses
            )
            if not fits:
                raise ValueError(f"the portrait of {name!r} does not fit its ladder")
