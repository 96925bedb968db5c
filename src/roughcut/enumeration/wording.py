"""The answer of `shortest` in words."""

from roughcut.model.answer import Answer, Details
from roughcut.model.wording import Summary
from roughcut.reduction import wording
from roughcut.words import Note, counted


def summary(answer: Answer, details: Details) -> Summary:
    if answer.cost is None or answer.lower_bound is None:
        return wording.summary(answer, details)
    proof = optimality(answer.cost, answer.lower_bound, priced=answer.options.costs is not None)
    return wording.summary(answer, details, [proof])


def optimality(cost: float, lower_bound: float, priced: bool) -> Note:
    amount = f"a cost of {cost:,.10g}" if priced else counted(cost, "column")
    unproven = f"time ran out before a proof; none is below {lower_bound:,.10g}"
    return "Cheapest" if priced else "Shortest", f"{amount}: {'proven' if lower_bound == cost else unproven}"
