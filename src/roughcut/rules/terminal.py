"""Rules for a terminal."""

from rich.console import Group

from roughcut.display import plain, table_of
from roughcut.rules import listing
from roughcut.rules.rule_model import RuleModel

_MOST_RULES, _MOST_VALUES = 200, 30
_FIGURES = ("support", "confidence", "decides")


def rendered_rules(model: RuleModel, fallbacks: bool) -> Group:
    rules = model.rule_set.rules if fallbacks else listing.main_rules(model)
    summary = plain(listing.rules_summary(model), "bold")
    if not rules:
        return Group(summary)
    table = table_of("#", "rule", *_FIGURES, "kind", right=["#", *_FIGURES])
    words = listing.RuleWords(model.answer, _MOST_VALUES)
    for number, rule in enumerate(rules[:_MOST_RULES], 1):
        table.add_row(*map(plain, (str(number), words.sentence(rule), *listing.figures(rule), rule.kind)))
    more = f"{len(rules) - _MOST_RULES:,} more follow. For all of them, use --out rules.csv or --json."
    return Group(
        summary, table, *[plain(more)] * (len(rules) > _MOST_RULES), plain(listing.RULES_LEGEND, "dim")
    )
