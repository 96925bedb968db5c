"""What a search hands back, by position. `naming` turns it into an `Answer`."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from roughcut.engine.protocol import Pair
from roughcut.scales.ladders import Ladder
from roughcut.table.encoded_table import EncodedTable, Regrouped, Scales


@dataclass(frozen=True, kw_only=True)
class Found:
    scales: Scales  # The kept columns, in the order chosen.
    score: float
    steps: list[float] | None = None  # The score after each column, if the criterion does not give it.
    exact: bool
    minimal: bool
    capped: bool = False  # Whether a cap on columns or bins kept the search from its goal.
    order: list[int]
    core: list[int] = field(default_factory=list)
    needs: Mapping[int, Pair] = field(default_factory=dict)  # Two rows that only this column tells apart.
    witnesses: Mapping[int, Pair] = field(default_factory=dict)  # Two that merge if it is one step coarser.
    cut_witnesses: Mapping[int, list[Pair]] = field(default_factory=dict)  # Two that only each cut parts.
    regrouped: Regrouped = field(
        default_factory=dict
    )  # The columns whose scale is not on the table's ladder.

    def ladder(self, table: EncodedTable, column: int) -> Ladder:
        return self.regrouped[column][0] if column in self.regrouped else table.catalog.ladder(column)
