"""The report: plain facts, poured into templates that escape every one of them."""

import re
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from roughcut.report.ladder_view import ladder_view, shares_of
from roughcut.report.portrait import MOST_COLOURS, class_groups
from roughcut.results import wording
from roughcut.results.result import Result
from roughcut.rules import listing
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
    templates.filters.update(
        score=wording.score_in_words, share=wording.share_in_words, counted=wording.counted
    )
    templates.filters["around_commands"] = re.compile("`(roughcut [a-z]+)`").split
    return templates


def _summary(result: Result, most_steps: int) -> dict[str, Any]:
    """What both forms show. It needs no rules, so a notebook displays a result at once."""
    top = max([*result.steps, result.full_score, 1.0 if result.method not in ("entropy", "vppe") else 1e-12])
    steps = [
        {
            "name": name,
            "core": name in result.core,
            "scale": result.scales[name],
            "values": wording.scale_in_words(result, name, 8),
            "score": score,
            "width": 100 * score / top,
        }
        for name, score in zip(result.columns[:most_steps], result.steps, strict=False)
    ]
    return {
        "result": result,
        "headline": wording.headline(result),
        "legend": wording.legend(result),
        "steps": steps,
        "full_width": 100 * result.full_score / top,
        "column_count": len(result.columns) + len(result.dropped),
        "notes": wording.notes(result),
    }


def as_notebook_html(result: Result) -> str:
    return _templates().get_template("notebook.html").render(_summary(result, _MOST_RULES))


def as_html(result: Result) -> str:
    summary, labels, counts = (
        _summary(result, _MOST_STEPS),
        list(result.classes),
        list(result.classes.values()),
    )
    groups = class_groups(result)
    colours = [labels[own[0]] if len(own) == 1 else f"{len(own):,} other classes" for own in groups]
    totals = [sum(counts[code] for code in own) for own in groups]
    colour_of = {labels[code]: colour for colour, own in enumerate(groups) for code in own}
    rules, words = listing.main_rules(result), listing.RuleWords(result, _MOST_VALUES)
    # The rules that decide most rows, in the order in which they are tried.
    leading = sorted(sorted(range(len(rules)), key=lambda place: -rules[place].decides)[:_MOST_RULES])
    return (
        _templates()
        .get_template("report.html")
        .render(
            summary,
            notes=[note for note in summary["notes"] if note[0] not in _DRAWN],
            colours=list(zip(colours, map(listing.rows_in_words, totals), strict=True)),
            colour_of=colour_of,
            has_rest=len(labels) > MOST_COLOURS,
            everyone=shares_of(totals),
            ladders=[
                ladder_view(result, *pair, colours)
                for pair in zip(result.columns, result.portraits, strict=False)
            ],
            rule_count=len(rules),
            rules=[
                (
                    place + 1,
                    words.conditions(rules[place]),
                    words.answer(rules[place]),
                    listing.figures(rules[place]),
                )
                for place in leading
            ],
            rules_summary=listing.rules_summary(result),
            rules_legend=listing.RULES_LEGEND,
            most_names=_MOST_NAMES,
            most_steps=_MOST_STEPS,
        )
    )
