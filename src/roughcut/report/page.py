"""The report: plain facts, poured into templates that escape every one of them."""

import re
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from roughcut import words
from roughcut.evaluation.figures import Evaluation
from roughcut.model.answer import Answer
from roughcut.model.wording import Summary, scale_in_words
from roughcut.report.ladder_view import ladder_view, shares_of
from roughcut.report.portrait import MOST_COLOURS, Portrait, class_groups
from roughcut.rules import listing
from roughcut.rules.rule_model import RuleModel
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
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("roughcut.report"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_as_text,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(score=words.score_in_words, share=words.share_in_words, counted=words.counted)
    templates.filters["around_commands"] = re.compile("`(roughcut [a-z]+)`").split
    return templates


def _facts(answer: Answer, summary: Summary, most_steps: int) -> dict[str, Any]:
    """What both forms show. It needs no rules, so a notebook displays a result at once."""
    top = max([*summary.steps, answer.full_score, summary.best_score, 1e-12])
    steps = [
        {
            "name": name,
            "core": name in answer.core,
            "scale": answer.scales[name],
            "values": scale_in_words(answer, name, 8),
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
        "headings": list(summary.remarks or ()),
        "full_width": 100 * answer.full_score / top,
        "column_count": len(answer.columns) + len(answer.dropped),
        "notes": summary.notes,
    }


def as_notebook_html(answer: Answer, summary: Summary) -> str:
    return _templates().get_template("notebook.html").render(_facts(answer, summary, _MOST_RULES))


def as_html(
    answer: Answer,
    model: RuleModel | None,
    summary: Summary,
    portraits: list[Portrait],
    evaluation: Evaluation | None,
) -> str:
    rules = listing.shown_rules(model) if model else []
    labels, counts, groups = list(answer.classes), list(answer.classes.values()), class_groups(answer)
    colours = [labels[group[0]] if len(group) == 1 else f"{len(group):,} other classes" for group in groups]
    totals = [sum(counts[code] for code in group) for group in groups]
    # The rules that decide most rows, in the order in which they are tried.
    leading = sorted(sorted(rules, key=lambda numbered: -numbered[1].decides)[:_MOST_RULES])
    ladders = [ladder_view(answer, *pair, colours) for pair in zip(answer.columns, portraits, strict=False)]
    template = _templates().get_template("report.html")
    return template.render(
        _facts(answer, summary, _MOST_STEPS),
        evaluation=evaluation,
        notes=[note for note in summary.notes if note[0] not in _DRAWN],
        colours=list(zip(colours, map(listing.rows_in_words, totals), strict=True)),
        colour_of={labels[code]: colour for colour, group in enumerate(groups) for code in group},
        has_rest=len(labels) > MOST_COLOURS,
        everyone=shares_of(totals),
        ladders=ladders,
        rule_count=len(rules),
        rules=[(number, rule, listing.figures(model, rule)) for number, rule in leading if model],
        rule_words=listing.RuleWords(answer, _MOST_VALUES),
        rules_summary=model and listing.rules_summary(model),
        rules_legend=model and listing.rules_legend(model),
        most_names=_MOST_NAMES,
        most_steps=_MOST_STEPS,
    )
