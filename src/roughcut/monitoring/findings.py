"""What a check found, as plain data and in words."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, Literal

from msgspec import Struct, to_builtins
from rich.console import Group, RenderableType
from rich.text import Text

from roughcut.display import as_text, notes_grid, plain, table_of
from roughcut.evaluation.scores import HEADINGS, figure_in_words
from roughcut.words import Note, counted, listed, share_in_words

Movement = Literal["stable", "moved a little", "moved", "unknown"]

_MOST_BREACHES = 5
_MOST_BINS = 12

LEGEND = (
    "The population stability index (PSI) is 0 if the rows fall into the bins as they did in training. "
    "From 0.1 a column has moved a little and from 0.25 it has moved, unless so few rows could differ as "
    "much by chance."
)


class Shift(Struct, frozen=True):
    """How rows fall into some bins. `then` and `psi` are None if the model lacks the old counts."""

    bins: list[str]
    then: list[float] | None
    now: list[int]
    psi: float | None
    verdict: Movement

    def shares(self) -> list[tuple[str, float | None, float]]:
        """Each bin's share then and now. Of many, only those that changed most."""
        then = [rows / sum(self.then) for rows in self.then] if self.then else [None] * len(self.bins)
        shares = [
            (label, old, rows / sum(self.now))
            for label, old, rows in zip(self.bins, then, self.now, strict=True)
        ]
        by_shift = sorted(range(len(shares)), key=lambda at: -abs(shares[at][2] - (shares[at][1] or 0)))
        return [shares[at] for at in sorted(by_shift[:_MOST_BINS])]


class ColumnCheck(Shift, frozen=True):
    """The three shares are of the new rows."""

    unseen: float
    blank: float
    out_of_range: float


class BrokenRule(Struct, frozen=True):
    row: int  # From 0.
    rule: int  # Its number in `Result.rules()`.
    expected: str
    found: str


class Check(Struct, frozen=True, kw_only=True):
    """How new rows differ from the training rows, and how the model does on them."""

    target: str
    rows: int
    columns: dict[str, ColumnCheck]
    predictions: Shift | None  # The mix of predicted classes…
    mean_prediction: list[float] | None  # …or, for a measurement, the mean prediction then and now.
    labelled: int  # The rows that have a target.
    figures: dict[str, float]  # The model's, on those rows.
    broken: list[BrokenRule]  # Rows that meet a certain rule, and do not have its class.

    @property
    def psi(self) -> float:
        """The largest stability index of any column."""
        return max((column.psi or 0.0 for column in self.columns.values()), default=0.0)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return to_builtins(self) | {"psi": self.psi}

    def headline(self) -> str:
        rows, by_verdict = counted(self.rows, "new row"), self.ranked()
        for verdict in ("moved", "moved a little"):
            if names := [name for name, column in by_verdict.items() if column.verdict == verdict]:
                verb = "has" if len(names) == 1 else "have"
                columns = counted(len(self.columns), "column")
                return f"In {rows}, {len(names)} of {columns} {verb} {verdict}: {listed(names, 6)}."
        return f"In {rows}, no column has moved further than chance explains or than matters."

    def ranked(self) -> dict[str, ColumnCheck]:
        return dict(sorted(self.columns.items(), key=lambda item: -(item[1].psi or 0)))

    def notes(self) -> Iterator[Note]:
        if mix := self.predictions:
            yield "Predictions", "; ".join(shift_in_words(*shares) for shares in mix.shares())
        if self.mean_prediction:
            yield "Predictions", "a mean of {:,.4g} → {:,.4g}".format(*self.mean_prediction)
        if not self.labelled:
            yield "No target", f"the rows have no {self.target!r}, so the model cannot be scored on them"
            return
        figures = ", ".join(
            f"{HEADINGS[name]} {figure_in_words(name, value)}" for name, value in self.figures.items()
        )
        yield "The model", f"on {counted(self.labelled, 'row')} with a target: {figures}"
        rows_by_breach = defaultdict(list)
        for one in self.broken:
            rows_by_breach[one.rule, one.expected, one.found].append(str(one.row))
        breaches = sorted(rows_by_breach.items(), key=lambda item: -len(item[1]))
        for (rule, expected, found), rows in breaches[:_MOST_BREACHES]:
            yield (
                f"Rule {rule}",
                f"says {expected}, but {found} is in {counted(len(rows), 'row')}, "
                f"counted from 0: {listed(rows, 6)}",
            )
        if rest := breaches[_MOST_BREACHES:]:
            yield "Other rules", f"are broken by {counted(sum(len(rows) for _, rows in rest), 'row')}"

    def __rich__(self) -> Group:
        numbers = "PSI", "unseen", "blank", "out of range"
        table = table_of("column", "", *numbers, "rows by bin, then → now", right=numbers)
        for name, column in self.ranked().items():
            shares = map(share_in_words, (column.unseen, column.blank, column.out_of_range))
            bins = Text("\n").join(plain(shift_in_words(*shift)) for shift in column.shares())
            table.add_row(
                plain(name, "bold"), *map(plain, (column.verdict, psi_in_words(column.psi), *shares)), bins
            )
        parts: list[RenderableType] = [table, plain(LEGEND, "dim")] if self.columns else []
        return Group(plain(self.headline(), "bold"), *parts, Text(), notes_grid(self.notes()))

    def __str__(self) -> str:
        return as_text(self, width=110)


def psi_in_words(psi: float | None) -> str:
    return "–" if psi is None else f"{psi:.2f}"


def shift_in_words(label: str, then: float | None, now: float) -> str:
    return f"{label}: " + ("" if then is None else f"{share_in_words(then)} → ") + share_in_words(now)
