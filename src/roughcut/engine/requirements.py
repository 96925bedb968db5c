"""What a search asks of a set of columns: a `Criterion` itself, or one of the variations here."""

from dataclasses import dataclass
from typing import Protocol, TypeVar

from roughcut.engine.criterion import TIE, Criterion, undecided_in
from roughcut.engine.protocol import BlocksLike, Fields, Undecided

U = TypeVar("U", bound=Undecided)


class Goal(Protocol[U]):
    @property
    def root(self) -> U:
        """What is undecided before any column is chosen."""

    def met(self, blocks: U) -> bool:
        """Whether these blocks, split from `root`, are good enough."""


class Requirement(Goal[BlocksLike], Protocol):
    @property
    def loses_nothing(self) -> bool:
        """Whether columns that meet it meet the criterion."""


@dataclass(frozen=True)
class Tolerance:
    """Met by blocks that lose no more than `slack` against all columns."""

    criterion: Criterion
    slack: float
    loses_nothing = False

    @property
    def root(self) -> BlocksLike:
        return self.criterion.root

    def met(self, blocks: BlocksLike) -> bool:
        return blocks.decided or (self.slack > 0 and self.criterion.distance(blocks) <= self.slack)


@dataclass(frozen=True)
class Separation:
    """Met when no block holds two of the labels in `root`, which stands in for the criterion's."""

    root: BlocksLike
    loses_nothing: bool

    def met(self, blocks: BlocksLike) -> bool:
        return blocks.decided


def tolerating(criterion: Criterion, tolerance: float, best: BlocksLike | None = None) -> Requirement:
    """Cover 1 − `tolerance` of the way from no column to all columns, or to the blocks `best`."""
    if not tolerance:
        return criterion
    nearest = 0.0 if best is None else float(criterion.distance(best))
    way = float(criterion.distance(criterion.root)) - nearest
    slack = (nearest + tolerance * way) * (1 + TIE)
    return Tolerance(criterion, slack) if slack else criterion


def keeping_value(criterion: Criterion, fields: Fields, items: BlocksLike | None = None) -> Requirement:
    """Met by blocks that score as well as those of `fields`, even if those do not meet the criterion.

    `items` replace the criterion's labelled records.
    """
    if items is None and criterion.root.refine(fields).decided:
        return criterion
    labelling = criterion.method.merging(criterion.labelling.class_count)
    return Separation(undecided_in((items or criterion.items).relabelled(fields, labelling)), False)


def among(criterion: Criterion, sufficient: Fields) -> Requirement:
    """The criterion on fewer rows, for a search that will only drop or coarsen the `sufficient` fields.

    Rows that agree on all those fields have one label, and such a search never parts them. So one row can
    stand for the others.
    """
    return Separation(criterion.root.representatives(sufficient), True)
