"""The first two kept columns against each other, as the template draws them: counts by bin."""

from dataclasses import dataclass

from roughcut.model.answer import Answer
from roughcut.report.ladder_view import shares_of
from roughcut.report.portrait import REST, Cell
from roughcut.rules.listing import rows_in_words


@dataclass(frozen=True)
class CrossingView:
    across: list[str]  # The labels of the second column's bins.
    # For each bin of the first: its label, and each cell's rows and colours, or None where it has no row.
    lines: list[tuple[str, list[tuple[str, list[tuple[int, float]]] | None]]]


def crossing_view(answer: Answer, cells: list[Cell]) -> CrossingView:
    def bins(side: int) -> dict[int, str]:
        name = answer.columns[side]
        labels = answer.ladders[name].labels(answer.scales[name].scale)
        codes = sorted({cell.codes[side] for cell in cells}, key=lambda code: (code == REST, code))
        return {code: "all others" if code == REST else labels[code] for code in codes}

    drawn = {cell.codes: (rows_in_words(sum(cell.rows)), shares_of(cell.rows)) for cell in cells}
    down, across = bins(0), bins(1)
    lines = [(label, [drawn.get((first, second)) for second in across]) for first, label in down.items()]
    return CrossingView(list(across.values()), lines)
