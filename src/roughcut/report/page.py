"""The report: plain facts, poured into templates that escape every one of them."""

import re
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from roughcut import words
from roughcut.evaluation import figures, scores
from roughcut.evaluation.figures import Evaluation
from roughcut.model.answer import Answer
from roughcut.model.path import Path
from roughcut.model.wording import Summary, scale_in_words
from roughcut.points.points_model import PointsModel
from roughcut.points.scorecard import HeldOut
from roughcut.reduction.wording import has_placed_splits
from roughcut.report.charts import calibration_chart, path_chart
from roughcut.report.crossing import crossing_view
from roughcut.report.ladder_view import ladder_view, shares_of
from roughcut.report.points_view import points_view
from roughcut.report.portrait import MOST_COLOURS, Portrait, class_groups
from roughcut.report.verdict import verdict_of
from roughcut.rules import listing
from roughcut.rules.rule_model import RuleModel
from roughcut.scales.ladders import used_labels
from roughcut.terminal import printable

_MOST_STEPS, _MOST_RULES, _MOST_VALUES, _MOST_NAMES = 40, 15, 8, 60
_LONGEST_TEXT = 1_200
_DRAWN = {"Classes", "Prefixes"}  # Notes that the page shows as pictures instead.


def _as_text(value: Any) -> Any:
    if isinstance(value, float):
        return f"{value:.2f}".rstrip("0").rstrip(".")
    if not isinstance(value, str) or isinstance(value, Markup):
        return value
    return printable(value if len(value) <= _LONGEST_TEXT else value[:_LONGEST_TEXT] + "…")


@cache
def templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("roughcut.report"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_as_text,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(score=words.score_in_words, share=words.share_in_words, counted=words.counted)
    environment.filters["around_commands"] = re.compile("`(roughcut [a-z]+)`").split
    environment.globals.update(figure=scores.figure_in_words, spread=scores.spread_in_words)
    return environment


def _facts(answer: Answer, summary: Summary, path: Path | None, most_steps: int) -> dict[str, Any]:
    """What both forms show. It needs no rules, so a notebook displays a result at once."""
    top = max([*summary.steps, answer.full_score, summary.best_score, 1e-12])
    steps = [
        {
            "name": name,
            "core": name in answer.core,
            "scale": answer.scales[name],
            "values": scale_in_words(answer, name, 8),
            "splits": len(used_labels(answer.ladders[name], answer.scales[name].scale)) - 1,
            "score": score,
            "remarks": [cells[place] for cells in (summary.remarks or {}).values()],
            "width": 100 * score / top,
        }
        for place, (name, score) in enumerate(zip(answer.columns[:most_steps], summary.steps, strict=False))
    ]
    return {
        "result": answer,
        "headline": summary.headline,
        "legend": summary.legend,
        "steps": steps,
        "path": path,
        "placed": has_placed_splits(answer),
        "headings": list(summary.remarks or ()),
        "full_width": 100 * answer.full_score / top,
        "column_count": len(answer.columns) + len(answer.dropped),
        "notes": summary.notes,
    }


def as_notebook_html(answer: Answer, summary: Summary, path: Path | None) -> str:
    return templates().get_template("notebook.html").render(_facts(answer, summary, path, _MOST_RULES))


def as_html(
    answer: Answer,
    summary: Summary,
    *,
    rules: RuleModel | None,
    points: PointsModel | None,
    portraits: list[Portrait],
    path: Path | None,
    held_out: HeldOut | None,
    event: str | None,
    evaluation: Evaluation | None,
) -> str:
    """`points` are given only if they are what predicts."""
    of_shares = answer.target_type == "classes"
    template = templates().get_template("report.html")
    return template.render(
        _facts(answer, summary, path, _MOST_STEPS),
        # The points show each column's bins already.
        **_class_facts(answer, [] if points else portraits),
        **(_rule_facts(rules) if rules else {"rules_summary": None}),
        **(_evaluation_facts(evaluation) if evaluation else {}),
        evaluation=evaluation,
        verdict=verdict_of(evaluation, path),
        chart=path_chart(path) if path and path.kept else None,
        points=points_view(points) if points and answer.columns else None,
        held_out=held_out,
        event=event,
        calibration=calibration_chart(held_out, of_shares) if held_out and answer.columns else None,
        notes=[note for note in summary.notes if note[0] not in _DRAWN],
        most_names=_MOST_NAMES,
        most_steps=_MOST_STEPS,
    )


def _class_facts(answer: Answer, portraits: list[Portrait]) -> dict[str, Any]:
    """The classes' colours, and the kept columns as they are drawn in them."""
    labels, counts, groups = list(answer.classes), list(answer.classes.values()), class_groups(answer)
    colours = [labels[group[0]] if len(group) == 1 else f"{len(group):,} other classes" for group in groups]
    totals = [sum(counts[code] for code in group) for group in groups]
    cells = portraits[0].crossing if portraits else []
    return {
        "colours": list(zip(colours, map(listing.rows_in_words, totals), strict=True)),
        "colour_of": {labels[code]: colour for colour, group in enumerate(groups) for code in group},
        "has_rest": len(labels) > MOST_COLOURS,
        "everyone": shares_of(totals),
        "ladders": [
            ladder_view(answer, *pair, colours) for pair in zip(answer.columns, portraits, strict=False)
        ],
        "crossing": crossing_view(answer, cells) if cells else None,
    }


def _rule_facts(model: RuleModel) -> dict[str, Any]:
    rules = listing.shown_rules(model)
    # The rules that decide most rows, in the order in which they are tried.
    leading = sorted(sorted(rules, key=lambda numbered: -numbered[1].decides)[:_MOST_RULES])
    return {
        "rule_count": len(rules),
        "rules": [(number, rule, listing.figures(model, rule)) for number, rule in leading],
        "rule_words": listing.RuleWords(model.answer, _MOST_VALUES),
        "rules_summary": listing.rules_summary(model),
        "rules_legend": listing.rules_legend(model),
    }


def _evaluation_facts(evaluation: Evaluation) -> dict[str, Any]:
    return {
        "ways": figures.compared(evaluation),
        "figure_headings": figures.headings(evaluation),
        "by_class": figures.by_class(evaluation),
    }
