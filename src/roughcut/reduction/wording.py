"""The answer of `reduce` in words."""

from collections.abc import Iterable, Iterator

from roughcut.engine.methods import METHODS
from roughcut.model import wording
from roughcut.model.answer import Answer, Details
from roughcut.words import Note, counted, listed, score_in_words

MOSTLY_ALONE = 0.5


def summary(answer: Answer, details: Details, more_promises: Iterable[Note] = ()) -> wording.Summary:
    method, beta = METHODS[answer.method], answer.options.beta
    legend = wording.legend(method.name if beta is None else f"{method.name}, β = {beta:g}", method.wording)
    if set(answer.core) & set(answer.columns):
        legend += " A core column is in every answer that loses nothing."
    notes = [*_changes(answer), *promises(answer), *more_promises, *wording.row_notes(answer)]
    notes += [*_rows(answer, details), *wording.column_notes(answer, details)]
    return wording.Summary(_headline(answer), legend, notes, details.steps, best_score=method.best_score)


def _headline(answer: Answer) -> str:
    target, rows = repr(answer.target), counted(answer.rows, "row")
    if not answer.columns:
        return wording.none_kept(answer, f"anything about {target}")
    subject, verb = wording.kept_of_all(answer), "decides" if len(answer.columns) == 1 else "decide"
    if answer.exact and not answer.undecided:
        return f"{subject} {verb} {target} in all {rows}."
    if answer.exact:
        total = len(answer.columns) + len(answer.dropped)
        return f"{subject} {verb} {target} as well as all {total:,} do, in {rows}."
    scores = f"a score of {score_in_words(answer.score)}, against {score_in_words(answer.full_score)} for all"
    return f"{subject} partly {verb} {target} in {rows}, with {scores}."


def _changes(answer: Answer) -> Iterator[Note]:
    if changes := answer.changes:
        moved = (
            f"{name} (other bins)" if old == new else f"{name} ({old} → {new})"
            for name, (old, new) in changes.rescaled.items()
        )
        parts = {
            "Columns in": listed(changes.added),
            "Columns out": listed(changes.removed),
            "Scales moved": listed(moved),
        }
        yield from ((heading, text) for heading, text in parts.items() if text)
        if not any(parts.values()):
            yield "No change", "the same columns, at the same scales"


def promises(answer: Answer) -> Iterator[Note]:
    if (prefixes := answer.prefixes) and prefixes.scores and prefixes.baseline is not None:
        scores = listed((f"{length}: {score:.3f}" for length, score in enumerate(prefixes.scores, 1)), 30)
        yield (
            "Prefixes",
            f"{prefixes.classifier}'s cross-validated score by number of columns: {scores}. Always "
            f"answering with the commonest class scores {prefixes.baseline:.3f}. These rows also chose the "
            "columns, so the scores are optimistic; `roughcut evaluate` measures on rows that did not.",
        )
    if answer.options.tolerance:
        yield "Tolerance", f"up to {answer.options.tolerance:.4g} of what all columns gain may be lost"
    if not answer.minimal:
        yield "Not minimal", "some kept column could go without loss"


def _rows(answer: Answer, details: Details) -> Iterator[Note]:
    if answer.left_out:
        rows, fate = counted(answer.left_out, "row"), METHODS[answer.method].below_beta
        yield "Below β", f"{rows} {fate}: no class has a share of β among their equals"
    if answer.lost_classes:
        yield "Classes lost", f"{listed(answer.lost_classes)}: a share of β in no group of equal rows"
    if answer.columns:
        text = wording.share_alone(details)
        if details.alone >= MOSTLY_ALONE:
            text += ": these columns mostly memorise the rows, and may say little about new ones"
            text += " (try `roughcut select`)"
        yield "Alone", text
