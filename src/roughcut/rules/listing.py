"""Rules in words, and as a frame."""

from functools import cache
from typing import TYPE_CHECKING

from roughcut.model.answer import Answer
from roughcut.rules.conditions import Conditions
from roughcut.rules.rule_model import RuleModel
from roughcut.rules.rule_set import FALLBACKS, Rule
from roughcut.words import counted, share_in_words

if TYPE_CHECKING:
    import polars as pl


def conditions_of(answer: Answer) -> dict[str, Conditions]:
    return {name: Conditions(name, answer.ladders[name], at.scale) for name, at in answer.scales.items()}


class RuleWords:
    """`most` limits the values that one condition spells out."""

    def __init__(self, answer: Answer, most: int | None = None) -> None:
        columns, self._classes = conditions_of(answer), list(answer.classes)
        self._condition = cache(lambda name, *codes: columns[name].in_words(list(codes), most))

    def conditions(self, rule: Rule) -> list[str]:
        asked = {} if rule.kind == "otherwise" else rule.when
        return [self._condition(name, *codes) for name, codes in asked.items()]

    def premise(self, rule: Rule) -> str:
        return " and ".join(self.conditions(rule)) or "otherwise"

    def answer(self, rule: Rule) -> str:
        return self._classes[rule.then]

    def sentence(self, rule: Rule) -> str:
        answer = self.answer(rule)
        return f"if {self.premise(rule)} then {answer}" if self.conditions(rule) else f"otherwise {answer}"


def main_rules(model: RuleModel) -> list[Rule]:
    return [rule for rule in model.rule_set.rules if rule.kind not in FALLBACKS]


def shown_rules(model: RuleModel, fallbacks: bool = False) -> list[tuple[int, Rule]]:
    """The list that a person reads, with each rule's number in `rules(fallbacks=True)`."""
    rule_set = model.rule_set
    numbered = [(place + 1, rule_set.rules[place]) for place in rule_set.tried_places]
    if fallbacks or shows_probability(model):
        return numbered
    return [(number, rule) for number, rule in numbered if rule.kind not in ("fallback", "default")]


def shows_probability(model: RuleModel) -> bool:
    """Such rules may differ from each other, and from the default, in nothing else."""
    return model.rule_set.by_log_loss and model.rule_set.rules[0].kind == "smoothed"


def rules_frame(model: RuleModel, fallbacks: bool) -> "pl.DataFrame":
    import polars as pl

    rule_set, words = model.rule_set, RuleWords(model.answer)
    rules = rule_set.rules if fallbacks else main_rules(model)
    classes = pl.Series(rule_set.class_array.tolist(), strict=False)
    rows = pl.Int64 if all(type(rule.support) is int for rule in rules) else pl.Float64
    return pl.DataFrame(
        {
            "rule": pl.Series(range(1, len(rules) + 1), dtype=pl.Int64),
            "if": pl.Series([words.premise(rule) for rule in rules], dtype=pl.String),
            "then": classes.gather(rule_set.answers[: len(rules)]),
            "support": pl.Series([rule.support for rule in rules], dtype=rows, strict=False),
            "confidence": pl.Series([rule.confidence for rule in rules], dtype=pl.Float64),
            "decides": pl.Series([rule.decides for rule in rules], dtype=rows, strict=False),
            "probability": pl.Series([rule_set.probability(rule) for rule in rules], dtype=pl.Float64),
            "kind": pl.Series([rule.kind for rule in rules], dtype=pl.String),
        }
    )


def coverage_in_words(model: RuleModel) -> str:
    count, coverage = len(main_rules(model)), model.rule_set.coverage
    if not count:
        return "It has no rules"
    share = "every row" if coverage == 1 else f"{share_in_words(coverage)} of the rows"
    if model.rule_set.learned_from < 1:
        share += f" in a sample of {share_in_words(model.rule_set.learned_from)} of the table"
    if count == model.answer.options.max_rules and coverage < 1:
        share += " (max_rules allows no more)"
    return f"{counted(count, 'rule')} {'covers' if count == 1 else 'cover'} {share}"


def rules_summary(model: RuleModel) -> str:
    """How many rules there are, what they cover, and what becomes of other rows."""
    rules, count = model.rule_set.rules, len(main_rules(model))
    classes, last = list(model.answer.classes), rules[-1].then
    default = repr(classes[last])
    if not model.rule_set.by_log_loss:
        which = "heaviest" if isinstance(model.answer.options.class_weight, dict) else "commonest"
        default = f"the {which} class, {default}"
    if not count:
        return f"There are no rules: every row gets {default}."
    fallbacks = sum(rule.kind == "fallback" for rule in rules)
    general = f"falls back to {counted(fallbacks, 'more general rule')}, and last to" if fallbacks else "gets"
    first = "The first rule that a row meets decides it."
    if otherwise := model.rule_set.otherwise:
        spelled = sum(rule.then != otherwise.then for rule in main_rules(model))
        return (
            f'{counted(spelled, "rule")} and "otherwise {classes[otherwise.then]}" cover every row. {first} '
            f"A row that meets none, and has a category or a gap never seen before, {general} {default}."
        )
    return f"{coverage_in_words(model)}. {first} A row that meets none {general} {default}."


def rules_legend(model: RuleModel) -> str:
    probability = ", and they give the probability of its class" * shows_probability(model)
    return (
        "Support is the rows that meet a rule's conditions, and confidence the share of them that have its "
        f"class. A rule decides those that meet no earlier rule{probability}. These rows also chose the "
        "rules, so new rows may do worse."
    )


def figures(model: RuleModel, rule: Rule) -> dict[str, str]:
    """What stands beside a rule, by heading."""
    shown = {
        "support": rows_in_words(rule.support),
        "confidence": _percent(rule.confidence),
        "decides": rows_in_words(rule.decides),
    }
    if shows_probability(model):
        shown["probability"] = _percent(model.rule_set.probability(rule))
    return shown


def _percent(share: float) -> str:
    """Never 100% if there is an exception."""
    return "100%" if share == 1 else f"{min(share, 0.999):.1%}"


def rows_in_words(rows: float) -> str:
    return f"{rows:,.0f}" if rows == int(rows) or rows >= 100 else f"{rows:.3g}"
