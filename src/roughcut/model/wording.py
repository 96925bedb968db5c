"""An answer in words, for someone new to rough sets: what the searches' own wording has in common."""

from collections.abc import Iterator
from dataclasses import dataclass

from roughcut.model.answer import Answer, Details
from roughcut.scales.ladders import CutLadder, used_labels
from roughcut.words import Note, counted, listed, share_in_words


@dataclass(frozen=True)
class Summary:
    """What the terminal and the report both say."""

    headline: str  # The answer in one sentence.
    legend: str
    notes: list[Note]  # What qualifies the answer.
    steps: list[float]
    has_core: bool = True
    best_score: float = 1
    remarks: dict[str, list[str]] | None = None  # In place of scales: a heading, and a cell for each column.


def scale_in_words(answer: Answer, name: str, most: int = 10) -> str:
    labels = used_labels(answer.ladders[name], answer.scales[name].scale)
    if (cuts := answer.scales[name].cuts) and len(cuts) > 4:
        ladder = answer.ladders[name]
        assert isinstance(ladder, CutLadder)
        inner = listed(
            (bound.above.removeprefix("≥ ") for bound in ladder.bounds_at(answer.scales[name].scale)), 31
        )
        return f"{counted(len(cuts) + 1, 'bin')}, cut at {inner}" + f" | {labels[-1]}" * (
            len(labels) > len(cuts) + 1
        )
    if len(labels) > most:
        return f"{counted(len(labels), 'value')}: {' | '.join(labels[: most // 2])} | … | {labels[-1]}"
    return " | ".join(labels)


def none_kept(answer: Answer, says: str) -> str:
    """The headline of an answer with no column. `says` is what no column says."""
    if sum(count > 0 for count in answer.classes.values()) == 1:
        only = max(answer.classes, key=answer.classes.__getitem__)
        return f"No column is needed: the target {answer.target!r} has only one class, {only!r}."
    if not answer.dropped:
        return f"No column is left to decide {answer.target!r}: every one was set aside."
    return f"No column is kept: none says {says} in these {counted(answer.rows, 'row')}."


def kept_of_all(answer: Answer) -> str:
    return f"{len(answer.columns):,} of {counted(len(answer.columns) + len(answer.dropped), 'column')}"


def legend(method: str, score: str) -> str:
    return f"A block is the rows that agree on the columns so far. The score ({method}) is {score}."


def row_notes(answer: Answer) -> Iterator[Note]:
    labels = answer.options.reading.labels  # Such as a survey's questions, where the names are only codes.
    yield from ((name, labels[name]) for name in (answer.target, *answer.columns) if name in labels)
    yield "Classes", listed(f"{label} ({count:,.10g})" for label, count in answer.classes.items())
    if answer.unlabelled:
        yield "No target", f"{counted(answer.unlabelled, 'row')} left out"
    if answer.undecided:
        text = f"{counted(answer.undecided, 'row')} agree on every column with a row of another class"
        if answer.undecided_by_binning:
            text += f"; for {answer.undecided_by_binning:,.10g} of them binning is the cause"
        yield "Undecided", text


def share_alone(details: Details) -> str:
    return f"{share_in_words(details.alone)} of rows are alone in their block"


def column_notes(answer: Answer, details: Details) -> Iterator[Note]:
    if answer.set_aside:
        yield set_aside_note(answer.set_aside)
    for name, how in details.giveaways.items():
        yield (
            "Too good?",
            f"{name}: {how}. If it is known only afterwards, leave it out with ignore (--ignore).",
        )


def set_aside_note(reasons: dict[str, str]) -> Note:
    text = listed((f"{name} ({reason})" for name, reason in reasons.items()), 6, "; ")
    return "Set aside", f"{text}. Name one in categorical or keep to use it."
