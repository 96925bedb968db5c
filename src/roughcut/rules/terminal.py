"""Rules for a terminal."""

from rich.console import Group

from roughcut.display import plain, table_of
from roughcut.rules import listing
from roughcut.rules.rule_model import RuleModel

_MOST_RULES, _MOST_VALUES = 200, 30


def rendered_rules(model: RuleModel, fallbacks: bool) -> Group:
    rules = listing.shown_rules(model, fallbacks)
    summary = plain(listing.rules_summary(model), "bold")
    if not rules:
        return Group(summary)
    headings = list(listing.figures(model, rules[0][1]))
    table = table_of("#", "rule", *headings, "kind", right=["#", *headings])
    words = listing.RuleWords(model.answer, _MOST_VALUES)
    for number, rule in rules[:_MOST_RULES]:
        figures = listing.figures(model, rule).values()
        table.add_row(*map(plain, (str(number), words.sentence(rule), *figures, rule.kind)))
    more = f"{len(rules) - _MOST_RULES:,} more follow. For all of them, use --out rules.csv or --json."
    legend = plain(listing.rules_legend(model), "dim")
    return Group(summary, table, *[plain(more)] * (len(rules) > _MOST_RULES), legend)
