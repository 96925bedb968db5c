"""What a search knows before it starts. Here that is nothing; an update passes in more."""

from collections.abc import Collection, Iterable

from roughcut.engine.criterion import Criterion
from roughcut.engine.halving import core_of
from roughcut.engine.protocol import BlocksLike, Pair
from roughcut.engine.requirements import Requirement
from roughcut.table.encoded_table import EncodedTable, Scales


def find_core(table: EncodedTable, criterion: Criterion) -> dict[int, Pair]:
    """The columns that all the others cannot do without, each with two rows that only it tells apart."""
    return core_of(criterion, criterion.root, table.varying_columns())


class Prior:
    def __init__(self, table: EncodedTable, criterion: Criterion, scales: Scales | None = None) -> None:
        self.table, self.criterion = table, criterion
        self.scales = scales  # The columns and scales to start from.
        self.new_columns: Collection[int] = ()  # Those that were not on offer when they were chosen.

    def core(self) -> dict[int, Pair]:
        return find_core(self.table, self.criterion)

    def root(self, requirement: Requirement, scales: Scales) -> BlocksLike:
        """The requirement's root, less any rows that these scales, and all finer, are known to decide."""
        return requirement.root

    def undecided(self, requirement: Requirement, columns: Iterable[int]) -> BlocksLike:
        """The blocks that these columns leave undecided at their finest."""
        scales = self.table.finest(columns)
        blocks = self.root(requirement, scales).refine(list(scales))
        if blocks.decided:
            self.note_sufficient(scales)
        return blocks

    def needs(self, requirement: Requirement, columns: list[int]) -> dict[int, Pair]:
        """Those of the columns that the others are known not to replace, with two rows that show it."""
        return {}

    def witnesses(self, requirement: Requirement, scales: Scales) -> dict[int, Pair]:
        """The columns that are known not to stand a coarser scale, with two rows that show it."""
        return {}

    def note_sufficient(self, scales: Scales) -> None:
        """Told of scales that lose nothing, for the sake of later searches."""
