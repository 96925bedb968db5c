"""What `bireducts` returns: the members, and each column's share of them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from rich.console import Group
from rich.text import Text

from roughcut.display import as_text, notes_grid, plain, table_of
from roughcut.model.wording import set_aside_note
from roughcut.words import Note, counted, listed, share_in_words

_MOST_SHOWN = 30
_STEADY = 0.9  # A column in this share of the members is hardly ever replaced.


@dataclass(frozen=True, eq=False)
class Bireduct:
    """Columns, and rows that they decide. No column can go, and no row can be added.

    Attributes:
        columns: The names, in table order.
        left_out: The positions of the rows that have a target and are not among `rows`.
    """

    columns: list[str]
    left_out: np.ndarray
    _used: np.ndarray = field(repr=False)  # All members share it, so the ensemble stays small.

    @property
    def rows(self) -> np.ndarray:
        """The positions of the rows that the columns decide."""
        return np.setdiff1d(self._used, self.left_out, assume_unique=True)


@dataclass(frozen=True, repr=False)
class Bireducts:
    """An ensemble, which can be indexed and iterated over like a list of `Bireduct`.

    Attributes:
        members: The bireducts.
        target: The target's name.
        rows: The number of rows that have a target.
        columns: All that could be chosen.
        set_aside: The columns that look like identifiers, each with the reason.
    """

    members: list[Bireduct]
    target: str
    rows: int
    columns: list[str]
    set_aside: dict[str, str]

    def __len__(self) -> int:
        return len(self.members)

    def __iter__(self) -> Iterator[Bireduct]:
        return iter(self.members)

    def __getitem__(self, index: int) -> Bireduct:
        return self.members[index]

    @property
    def shares(self) -> dict[str, float]:
        """For each column, the share of the members that hold it. The largest comes first."""
        counts = Counter(dict.fromkeys(self.columns, 0))
        counts.update(name for member in self for name in member.columns)
        return {name: count / len(self) for name, count in counts.most_common()}

    @property
    def stability(self) -> float:
        """The chance that a column of one member is in another member too. At 1, all are the same."""
        counts = np.array(list(self.shares.values())) * len(self)
        if len(self) == 1 or not counts.any():
            return 1.0
        return float((counts * (counts - 1)).sum() / (counts.sum() * (len(self) - 1)))

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        members = [{"columns": member.columns, "left_out": member.left_out.tolist()} for member in self]
        facts = {"target": self.target, "rows": self.rows, "set_aside": self.set_aside}
        return facts | {"shares": self.shares, "stability": self.stability, "bireducts": members}

    def __rich__(self) -> Group:
        size = np.mean([len(member.columns) for member in self])
        decided = 1 - np.mean([len(member.left_out) for member in self]) / self.rows
        columns = f"{size:.3g} of {counted(len(self.columns), 'column')}"
        rows = f"{share_in_words(float(decided))} of {counted(self.rows, 'row')}"
        headline = (
            f"{counted(len(self), 'bireduct')}: on average, {columns} decide {self.target!r} in {rows}."
        )
        used = [(name, share) for name, share in self.shares.items() if share]
        table = table_of("column", "share", "", right=["share"])
        for name, share in used[:_MOST_SHOWN]:
            table.add_row(plain(name, "bold"), share_in_words(share), "█" * round(20 * share))
        return Group(plain(headline, "bold"), table if used else Text(), notes_grid(self._notes(used)))

    def _notes(self, used: list[tuple[str, float]]) -> Iterator[Note]:
        if rarer := used[_MOST_SHOWN:]:
            yield "Rarer", listed(f"{name} {share_in_words(share)}" for name, share in rarer)
        if never := [name for name, share in self.shares.items() if not share]:
            yield "In none", listed(never)
        if used and len(self) > 1:
            text = f"two bireducts share {share_in_words(self.stability)} of their columns"
            if self.stability < _STEADY:
                text += ". Many sets do about as well: a kept column with a low share is easily replaced"
            yield "Stability", text
        if self.set_aside:
            yield set_aside_note(self.set_aside)

    def __str__(self) -> str:
        return as_text(self)

    def __repr__(self) -> str:
        return (
            f"<Bireducts for {self.target!r}: {counted(len(self), 'member')}; stability {self.stability:.2f}>"
        )
