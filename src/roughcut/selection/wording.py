"""The answer of `select` in words."""

from collections.abc import Iterator

from roughcut.model import wording
from roughcut.model.answer import Answer, Details
from roughcut.model.path import Path, Reason
from roughcut.words import Note, counted, listed

METHOD = "predictive"

_SIMILARITY = "similarity: the mean share of a row's block that has the row's class, on these rows only"


def summary(answer: Answer, details: Details, path: Path | None, evaluated: bool) -> wording.Summary:
    """A model of format 1, or of `RuleClassifier`, has no path."""
    notes = [("Stopped", path.stopped)] if path and answer.columns else []
    if answer.cost is not None:
        notes.append(("Cost", f"{answer.cost:,.10g}"))
    if answer.columns and not evaluated:
        notes.append(
            ("New rows", "these rows chose the columns; `roughcut evaluate` measures on rows that did not")
        )
    notes += _target_notes(answer)
    notes += wording.column_notes(answer, details)
    legend = path_legend(path) if path else wording.legend(METHOD, _SIMILARITY)
    return wording.Summary(_headline(answer, path), legend, notes, details.steps, has_core=False)


def path_legend(path: Path) -> str:
    legend = f"The {path.metric} is that of the columns so far, ± its standard error, "
    legend += f"tested on {path.tested_on}."
    if any(runner_up.stands_in for step in path.steps for runner_up in step.runners_up):
        legend += " A runner-up marked * could stand in for the column."
    return legend


def _target_notes(answer: Answer) -> Iterator[Note]:
    if answer.target_type == "classes":
        # Rows that agree on every column and differ in class are noise, which is no news here.
        yield from (note for note in wording.row_notes(answer) if note[0] != "Undecided")
        return
    yield (
        "Target",
        "taken as a measurement; for classes, give target_type (--target-type classes) or target_bins",
    )
    if answer.wild_rows:
        yield (
            "Wild",
            f"{counted(answer.wild_rows, 'value')} far from all others, counted as the nearest of those",
        )
    yield from (note for note in wording.row_notes(answer) if note[0] == "No target")


def _headline(answer: Answer, path: Path | None) -> str:
    if answer.columns:
        subject, verb = wording.kept_of_all(answer), "is" if len(answer.columns) == 1 else "are"
        return f"{subject} {verb} chosen to predict {answer.target!r}, from {counted(answer.rows, 'row')}."
    if answer.target_type == "measurement" and len(answer.classes) == 1:
        return f"No column is needed: the target {answer.target!r} has only one value."
    if path and path.reason not in ("chance", "exhausted") and len(answer.classes) > 1:
        return f"No column is kept to predict {answer.target!r}. {path.stopped}"
    return wording.none_kept(answer, f"more about {answer.target!r} than chance would")


def why_stopped(reason: Reason, kept: int, tolerance: float, fleeting: list[str], elsewhere: str) -> str:
    """The `fleeting` columns do not hold `elsewhere`."""
    other = "other " if kept else ""
    sentence = {
        "chance": f"No {other}column or pair of columns says more than chance would.",
        "no gain": f"Some {other}columns are related to the target, but gain too little on unseen rows.",
        "fleeting": f"No {other}column both beats chance and holds in {elsewhere}.",
        "perfect": "Nothing is left to gain.",
        "exhausted": f"There is no {other}column to try.",
        "tolerance": f"More columns would add at most {100 * tolerance:g}% of the whole gain (tolerance).",
        "limit": f"The limit of {counted(kept, 'column')} is reached (max_columns). More might help.",
        "count": f"Exactly {kept:,} {'was' if kept == 1 else 'were'} asked for (n_columns), needed or not.",
    }[reason]
    return sentence + f" Left out for not holding in {elsewhere}: {listed(fleeting)}." * bool(fleeting)
