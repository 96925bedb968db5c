"""What searches have found sufficient, which a system hands on to those that grow from it.

A block that gets no new row keeps its labels. So where some scales were sufficient, only the blocks that
new rows fall in can be undecided, under those scales and under any finer.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from roughcut.engine.labels import Labelling
from roughcut.engine.protocol import BlocksLike, Fields, Pair
from roughcut.table.encoded_table import EncodedTable, Scales
from roughcut.updating.granules import labelled_near

_REMEMBERED = 8


@dataclass(frozen=True, eq=False)
class SufficientScales:
    labelling: Labelling
    scales: Scales
    rows: int  # They were sufficient for so many of the first rows.


@dataclass(frozen=True)
class EarlierCore:
    columns: dict[int, Pair]
    rows: int  # Every other column was spare in so many of the first rows.


def rows_since(table: EncodedTable, labelling: Labelling, rows: int, fields: Fields) -> BlocksLike:
    """One block with every record that agrees on the fields with a row after the first so many."""
    if rows == table.whole.size:
        return table.whole.emptied()
    return labelled_near(table.in_memory("Updating"), labelling, rows, fields)


class SufficiencyCache:
    """It belongs to one table."""

    def __init__(
        self, known: tuple[SufficientScales, ...] = (), earlier_cores: Mapping[Labelling, EarlierCore] = {}
    ) -> None:
        self._known = known
        self._suspects: dict[SufficientScales, BlocksLike] = {}
        self.earlier_cores = earlier_cores  # Of the tables that this one grew from.
        self.cores: dict[Labelling, EarlierCore] = {}  # Of this very table.

    def suspects(self, table: EncodedTable, labelling: Labelling, scales: Scales) -> BlocksLike | None:
        """One block of the only rows that these scales might leave undecided; None if nothing is known."""
        for known in reversed(self._known):
            if known.labelling == labelling and all(
                scales.get(column, 0) >= scale for column, scale in known.scales.items()
            ):
                if known not in self._suspects:
                    # Records hold finest codes, so only those columns can narrow the search for new rows.
                    finest = [
                        column
                        for column, _ in sorted(known.scales.items() & table.finest(known.scales).items())
                    ]
                    self._suspects[known] = rows_since(table, labelling, known.rows, finest)
                return self._suspects[known]
        return None

    def note(self, sufficient: SufficientScales) -> None:
        key = sufficient.labelling, sufficient.scales
        others = [known for known in self._known if (known.labelling, known.scales) != key]
        self._known = (*others, sufficient)[-_REMEMBERED:]

    def handed_on(self) -> "SufficiencyCache":
        return SufficiencyCache(self._known, {**self.earlier_cores, **self.cores})
