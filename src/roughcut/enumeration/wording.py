"""The answers of `reducts` and `shortest` in words."""

from collections.abc import Iterator

from roughcut.enumeration.streams import ReductSummary
from roughcut.model.answer import Answer, Details
from roughcut.model.wording import Summary, set_aside_note
from roughcut.reduction import wording
from roughcut.words import Note, counted, listed, share_in_words


def summary(answer: Answer, details: Details) -> Summary:
    if answer.cost is None or answer.lower_bound is None:
        return wording.summary(answer, details)
    proof = optimality(answer.cost, answer.lower_bound, answer.options.costs is not None, answer.binned)
    return wording.summary(answer, details, [proof])


def reduct_notes(found: ReductSummary, tolerance: float) -> Iterator[Note]:
    yield "Core", listed(found.core, 60) or "none: every column can be replaced by others"
    yield "Share", listed((f"{name} {share_in_words(share)}" for name, share in found.shares.items()), 60)
    if found.cuts:
        uncut = [name for name, count in found.cuts.items() if not count]
        text = f"these reducts are for the {counted(sum(found.cuts.values()), 'cut')} on offer"
        yield "Cuts", text + f". None is worth making in {listed(uncut)}" * bool(uncut)
    if tolerance:
        yield "Tolerance", f"up to {tolerance:.4g} of what all columns gain may be lost"
    if found.undecided:
        text = f"{counted(found.undecided, 'row')} agree on every column with a row of another class"
        cause = f"; for {found.undecided_by_binning:,.10g} of them binning is the cause"
        yield "Undecided", text + cause * bool(found.undecided_by_binning)
    if found.set_aside:
        yield set_aside_note(found.set_aside)


def optimality(cost: float, lower_bound: float, priced: bool, binned: bool = False) -> Note:
    amount = f"a cost of {cost:,.10g}" if priced else counted(cost, "column")
    unproven = f"time ran out before a proof; none is below {lower_bound:,.10g}"
    proof = "proven" if lower_bound == cost else unproven
    return "Cheapest" if priced else "Shortest", f"{amount}: {proof}" + ", for the cuts on offer" * binned
