"""The answer of `reduce` in words."""

from collections.abc import Iterable, Iterator

from roughcut.engine.methods import METHODS
from roughcut.model import wording
from roughcut.model.answer import Answer, Details
from roughcut.table.identifiers import FEWEST_ROWS
from roughcut.words import Note, counted, listed, score_in_words

MOSTLY_ALONE = 0.5
_ROWS_A_SPLIT = 4


def summary(answer: Answer, details: Details, more_promises: Iterable[Note] = ()) -> wording.Summary:
    method, beta = METHODS[answer.method], answer.options.beta
    legend = wording.legend(method.name if beta is None else f"{method.name}, β = {beta:g}", method.wording)
    if set(answer.core) & set(answer.columns):
        legend += " A core column is in every answer that loses nothing."
    notes = [*_changes(answer), *promises(answer), *more_promises, *wording.row_notes(answer)]
    notes += [*_rows(answer, details), *wording.column_notes(answer, details)]
    return wording.Summary(
        _headline(answer, details), legend, notes, details.steps, best_score=method.best_score
    )


def has_placed_splits(answer: Answer) -> bool:
    """Whether the search placed the cuts, and did not choose among fixed scales."""
    options = answer.options
    judged = options.classifier or "classifier" in options.objects
    return answer.task == "reduce" and options.scales == "auto" and options.prune and not judged


def _headline(answer: Answer, details: Details) -> str:
    target, rows, options = repr(answer.target), counted(answer.rows, "row"), answer.options
    if not answer.columns:
        return wording.none_kept(answer, f"anything about {target}")
    subject = f"{wording.kept_of_all(answer)}, with {counted(answer.splits, 'split')},"
    verb = "decides" if len(answer.columns) == 1 else "decide"
    allows_for_noise = options.tolerance or (options.beta or 1) < 1
    binned = answer.binned and bool(allows_for_noise or answer.undecided_by_binning)
    total = len(answer.columns) + len(answer.dropped)
    others = f"all {total:,}{' binned columns' * binned}" if total > 1 else f"the {'binned ' * binned}column"
    if not answer.exact:
        scores = f"a score of {score_in_words(answer.score)}, against {score_in_words(answer.full_score)}"
        sentence = f"{subject} partly {verb} {target} in {rows}, with {scores} for {others}."
    elif answer.undecided:
        sentence = (
            f"{subject} {verb} {target} as well as {others} {'do' if total > 1 else 'does'}, in {rows}."
        )
    else:
        sentence = f"{subject} {verb} {target} in all {rows}{', from binned values' * binned}."
    if _memorises(answer, details):
        sentence += " The answer mostly memorises the rows."
    return sentence


def _memorises(answer: Answer, details: Details) -> bool:
    """With one column, blocks of two or three rows may be as common as single ones. The splits then tell."""
    crowded = answer.rows >= FEWEST_ROWS and answer.splits * _ROWS_A_SPLIT > answer.rows
    return details.alone >= MOSTLY_ALONE or crowded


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
    yield from _caps(answer)
    if not answer.minimal:
        yield "Not minimal", "some kept column could go without loss"


def _caps(answer: Answer) -> Iterator[Note]:
    """Says so if a cap is why the answer loses more than was allowed."""
    options = answer.options
    caps = [f"{name}={cap}" for name in ("max_columns", "bins") if (cap := getattr(options, name))]
    if caps and answer.capped:
        goal = "answer within the tolerance" if options.tolerance else "exact answer"
        yield "Not exact", f"no {goal} was found with {' and '.join(caps)}; this is the nearest that was"


def _rows(answer: Answer, details: Details) -> Iterator[Note]:
    if answer.left_out:
        rows, fate = counted(answer.left_out, "row"), METHODS[answer.method].below_beta
        yield "Below β", f"{rows} {fate}: no class has a share of β among their equals"
    if answer.lost_classes:
        yield "Classes lost", f"{listed(answer.lost_classes)}: a share of β in no group of equal rows"
    if answer.columns:
        text = wording.share_alone(details)
        if _memorises(answer, details):
            text += ": these columns mostly memorise the rows, and may say little about new ones"
            text += " (try `roughcut select`)"
        yield "Alone", text
