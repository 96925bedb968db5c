"""The answer of `shortest` in words."""

from roughcut.model.answer import Answer, Details
from roughcut.model.wording import Summary
from roughcut.reduction import wording
from roughcut.words import counted


def summary(answer: Answer, details: Details) -> Summary:
    if answer.cost is None or answer.lower_bound is None:
        return wording.summary(answer, details)
    priced = answer.options.costs is not None
    amount = f"a cost of {answer.cost:,.10g}" if priced else counted(answer.cost, "column")
    unproven = f"time ran out before a proof; none is below {answer.lower_bound:,.10g}"
    proof = "proven" if answer.optimal else unproven
    return wording.summary(answer, details, [("Cheapest" if priced else "Shortest", f"{amount}: {proof}")])
