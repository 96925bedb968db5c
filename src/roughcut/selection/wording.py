"""The answer of `select` in words."""

from roughcut.model import wording
from roughcut.model.answer import Answer, Details
from roughcut.words import counted

METHOD = "predictive"

_SCORE = "similarity: the mean share of a row's block that has the row's class, on these rows only"


def summary(answer: Answer, details: Details, evaluated: bool) -> wording.Summary:
    notes = [] if answer.cost is None else [("Cost", f"{answer.cost:,.10g}")]
    if answer.columns and not evaluated:
        notes.append(
            ("New rows", "these rows chose the columns; `roughcut evaluate` measures on rows that did not")
        )
    notes += wording.row_notes(answer)
    if answer.columns:
        notes.append(("Alone", wording.share_alone(details)))
    notes += wording.column_notes(answer, details)
    return wording.Summary(
        _headline(answer), wording.legend(METHOD, _SCORE), notes, details.steps, has_core=False
    )


def _headline(answer: Answer) -> str:
    if not answer.columns:
        return wording.none_kept(answer, f"more about {answer.target!r} than chance would")
    subject, verb = wording.kept_of_all(answer), "is" if len(answer.columns) == 1 else "are"
    return f"{subject} {verb} chosen to predict {answer.target!r}, from {counted(answer.rows, 'row')}."
