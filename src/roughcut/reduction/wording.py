"""The answer of `reduce` in words."""

from collections.abc import Iterable, Iterator
from itertools import islice

from roughcut.engine.methods import METHODS
from roughcut.frames.column import Value
from roughcut.model import wording
from roughcut.model.answer import Answer, Details
from roughcut.scales.ladders import GroupLadder, used_labels
from roughcut.scales.spelling import MISSING, spell
from roughcut.table.identifiers import FEWEST_ROWS
from roughcut.words import Note, counted, listed, score_in_words

MOSTLY_ALONE = 0.5
_ROWS_A_SPLIT = 4
_MOST_GROUPS, _WIDEST_GROUP = 10, 60  # In the table of columns; the width is in characters.


def summary(answer: Answer, details: Details, more_promises: Iterable[Note] = ()) -> wording.Summary:
    method, beta = METHODS[answer.method], answer.options.beta
    legend = wording.legend(method.name if beta is None else f"{method.name}, β = {beta:g}", method.wording)
    if has_core := bool(set(answer.core) & set(answer.columns)):
        legend += " A core column is in every answer that loses nothing."
    notes = [*_changes(answer), *promises(answer), *more_promises, *wording.row_notes(answer)]
    notes += [*_rows(answer, details), *wording.column_notes(answer, details)]
    remarks = _splits_by_column(answer) if has_placed_splits(answer) else None
    return wording.Summary(
        _headline(answer, details), legend, notes, details.steps, has_core, method.best_score, remarks
    )


def _splits_by_column(answer: Answer) -> dict[str, list[str]]:
    """A placed split has no scale to show. A hierarchy's follows the number of its splits."""
    counts, values = [], []
    for name, scale in answer.scales.items():
        splits = len(used_labels(answer.ladders[name], scale.scale)) - 1
        counts.append(f"{splits:,}" + f" (scale {scale.scale}/{scale.of})" * (scale.of > 1))
        ladder = answer.ladders[name]
        regrouped = (
            isinstance(ladder, GroupLadder) and not ladder.ordered and name not in _with_hierarchy(answer)
        )
        values.append(
            _groups_in_words(scale.groups or {}) if regrouped else wording.scale_in_words(answer, name)
        )
    return {"splits": counts, "values told apart": values}


def _with_hierarchy(answer: Answer) -> set[str]:
    return {*answer.options.hierarchies, *answer.options.levels}


def _groups_in_words(groups: dict[str, list[Value]]) -> str:
    """A group's own label names only its first few values, however short they are."""
    spelled = []
    for label, values in islice(groups.items(), _MOST_GROUPS):
        in_full = ", ".join(MISSING if value is None else spell(value) for value in values[:_WIDEST_GROUP])
        spelled.append(in_full if len(in_full) <= _WIDEST_GROUP else label)
    more = len(groups) - len(spelled)
    return " | ".join(spelled) + f" | and {counted(more, 'more group')}" * (more > 0)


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
            "Splits moved" if has_placed_splits(answer) else "Scales moved": listed(moved),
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
