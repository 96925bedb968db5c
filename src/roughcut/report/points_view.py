"""The points as the template draws them: a small table of bars for each column, and one for the rules."""

from dataclasses import dataclass
from itertools import groupby

from roughcut.points.listing import lines_of
from roughcut.points.points_model import PointsModel
from roughcut.points.scorecard import Term
from roughcut.rules.listing import rows_in_words

_MOST_CARDS, _MOST_TABLES, _MOST_LINES = 6, 24, 33


@dataclass(frozen=True)
class PointsLine:
    label: str
    rows: str
    mean: str
    # For each card that is drawn: its points, and their bar's length from -50 to 50. None if it has none.
    bars: list[tuple[str, float] | None]


@dataclass(frozen=True)
class PointsView:
    legend: str
    mean_heading: str | None  # With several cards, there is no room for their means.
    headings: list[str]
    tables: list[tuple[str | None, list[PointsLine], int]]  # Column (None for rules), lines, lines left out.
    abridged: bool


def _number(value: float, size: float, sign: str = "") -> str:
    """With the decimals that suit numbers of about this size."""
    decimals = 0 if size >= 100 else 1 if size >= 10 else 2
    return f"{value:{sign}z,.{decimals}f}" if size >= 0.1 else f"{value:{sign}z.2g}"


def points_view(model: PointsModel) -> PointsView:
    cards, labels, event = model.scorecard.cards, list(model.answer.classes), model.scorecard.event
    shown = sorted(sorted(range(len(cards)), key=lambda place: -cards[place].base.mean)[:_MOST_CARDS])
    terms: dict[tuple[str | None, str], dict[int, Term]] = {}
    for place in shown:
        for line in lines_of(model, cards[place]):
            if line.words is not None:
                terms.setdefault((line.column, line.words), {})[place] = line.term
    size = max((abs(term.points) for by_card in terms.values() for term in by_card.values()), default=0) or 1

    def line_of(label: str, by_card: dict[int, Term]) -> PointsLine:
        first = next(iter(by_card.values()))
        mean = _number(first.mean, size) if model.is_measurement else f"{first.mean:.1%}"
        bars = {
            place: (_number(term.points, size, "+"), 50 * term.points / size)
            for place, term in by_card.items()
        }
        return PointsLine(label, rows_in_words(first.rows), mean, [bars.get(place) for place in shown])

    order = {name: place for place, name in enumerate([*model.answer.columns[:_MOST_TABLES], None])}
    keys = sorted((key for key in terms if key[0] in order), key=lambda key: order[key[0]])
    tables = []
    for column, group in groupby(keys, lambda key: key[0]):
        every = list(group)
        largest = set(
            sorted(every, key=lambda key: -max(term.rows for term in terms[key].values()))[:_MOST_LINES]
        )
        tables.append(
            (
                column,
                [line_of(key[1], terms[key]) for key in every if key in largest],
                len(every) - len(largest),
            )
        )

    bases = [_number(cards[place].base.points, size) for place in shown]
    if len(cards) > 1:
        starts = ", ".join(f"{labels[place]} {base}" for place, base in zip(shown, bases, strict=True))
        legend = (
            f"For each class, add a row's points to the base ({starts}). The greatest sum is the likeliest."
        )
    elif event is None:
        legend = (
            f"Add a row's points to the base of {bases[0]}. The sum is its predicted {model.answer.target!r}."
        )
    else:
        legend = (
            f"Add a row's points to the base of {bases[0]}. The sum is the log-odds of {labels[event]!r}: "
        )
        legend += "a bar to the right makes that likelier, and +0.69 doubles its odds."
    return PointsView(
        legend,
        None if len(cards) > 1 else "Mean" if event is None else "Rate",
        [labels[place] for place in shown] if len(cards) > 1 else ["Points"],
        tables,
        abridged=len(shown) < len(cards) or len(model.answer.columns) > _MOST_TABLES,
    )
