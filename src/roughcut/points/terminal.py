"""The points for a terminal."""

from rich.console import Group
from rich.table import Table
from rich.text import Text

from roughcut.display import plain, table_of
from roughcut.points.listing import Scaling, lines_of, weight_of_evidence
from roughcut.points.points_model import PointsModel
from roughcut.points.scorecard import Card


def rendered_points(model: PointsModel, scaling: Scaling | None, in_use: bool) -> Group:
    cards = model.scorecard.cards
    parts: list[Text | Table] = [plain(what_points_mean(model, scaling), "bold")]
    for label, card in zip(model.answer.classes, cards, strict=False):
        if len(cards) > 1:
            parts.append(plain(f"\nFor {label}", "bold"))
        parts.append(_table(model, card, scaling))
    legend = (
        "A row gets the base, the points of its bin in each column, and those of each rule that it meets."
    )
    if not model.is_measurement:
        legend += (
            " The weight of evidence is of the bin by itself, and the points allow for the other columns."
        )
    if not in_use:
        legend += " This model predicts by its rules (roughcut rules), and not by these points."
    return Group(*parts, plain(legend, "dim"))


def what_points_mean(model: PointsModel, scaling: Scaling | None = None) -> str:
    target, event = model.answer.target, model.scorecard.event
    if model.is_measurement:
        return f"A row's points add up to its {target!r}."
    if event is None:
        return f"A row's points add up to a score for each class of {target!r}. Two differ by their log-odds."
    happens = f"{target!r} being {list(model.answer.classes)[event]!r}"
    if scaling is None:
        return f"A row's points add up to the log-odds of {happens}."
    return (
        f"At {scaling.base_score:,g} points the odds against {happens} are {scaling.base_odds:,g} to 1, "
        f"and each {scaling.pdo:,g} more double them."
    )


def _table(model: PointsModel, card: Card, scaling: Scaling | None) -> Table:
    figures = [
        "rows",
        *(["mean"] if model.is_measurement else ["event rate", "weight of evidence"]),
        "points",
    ]
    table, last = table_of("column", "bin", *figures, right=figures), None
    for line in lines_of(model, card):
        term, is_base, name = line.term, line.kind == "base", line.column or f"({line.kind})"
        if model.is_measurement:
            rates = [f"{term.mean:,.{model.decimals}f}"]
        else:
            rates = [f"{term.mean:.1%}", "" if is_base else f"{weight_of_evidence(term, card.base):+.2f}"]
        points = (
            f"{scaling.whole(term.points, is_base):+,}" if scaling else f"{term.points:+,.{model.decimals}f}"
        )
        cells = line.words or "all rows", f"{term.rows:,.10g}", *rates, points
        table.add_row(plain(name if name != last else "", "bold"), *map(plain, cells))
        last = name
    return table
