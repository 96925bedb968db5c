"""A result in words, for someone new to rough sets. The terminal and the report both show these."""

from collections.abc import Iterable

from roughcut.evaluation.figures import Evaluation, Spread
from roughcut.results.result import Result
from roughcut.scales.ladders import used_labels
from roughcut.scales.spelling import spell

MOSTLY_ALONE = 0.5

SCORES = {
    "adas": "similarity: the mean share of a row's block that has the row's class (1 is best)",
    "entropy": "conditional entropy: the bits still unknown about the target (0 is best)",
    "vppe": "VPPE: the share of pairs of rows that are in one block but differ in class (0 is best)",
    "positive-region": "the share of rows in blocks that decide their class (1 is best)",
    "predictive": "similarity: the mean share of a row's block that has the row's class, on these rows only",
}


def counted(count: float, noun: str, plural: str | None = None) -> str:
    number = f"{count:,.0f}" if count == int(count) else f"{count:,.1f}"
    return f"{number} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Iterable[str], most: int = 12, between: str = ", ") -> str:
    items = list(items)
    return between.join(
        items if len(items) <= most else [*items[: most - 1], f"and {len(items) - most + 1:,} more"]
    )


def score_in_words(score: float) -> str:
    """Four decimals, but never so that a score which is not perfect looks it."""
    if 0 < score < 0.001:
        return f"{score:.2e}"
    return ">0.9999" if 0.9999 < score < 1 else f"{score:.4f}"


def share_in_words(share: float) -> str:
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def scale_in_words(result: Result, name: str, most: int = 10) -> str:
    labels = used_labels(result.ladders[name], result.scales[name].scale)
    if (cuts := result.scales[name].cuts) and len(cuts) > 4:
        inner = listed(map(spell, cuts), 31)
        return f"{counted(len(cuts) + 1, 'bin')}, cut at {inner}" + f" | {labels[-1]}" * (
            len(labels) > len(cuts) + 1
        )
    if len(labels) > most:
        return f"{counted(len(labels), 'value')}: {' | '.join(labels[: most // 2])} | … | {labels[-1]}"
    return " | ".join(labels)


def headline(result: Result) -> str:
    """The answer in one sentence."""
    kept, total, target = len(result.columns), len(result.columns) + len(result.dropped), repr(result.target)
    if not kept:
        if sum(count > 0 for count in result.classes.values()) == 1:
            only = max(result.classes, key=result.classes.__getitem__)
            return f"No column is needed: the target {target} has only one class, {only!r}."
        if not total:
            return f"No column is left to decide {target}: every one was set aside."
        says = "more about {} than chance would" if result.task == "select" else "anything about {}"
        return f"No column is kept: none says {says.format(target)} in these {counted(result.rows, 'row')}."
    subject = f"{kept:,} of {counted(total, 'column')}"
    if result.task == "select":
        verb = "is" if kept == 1 else "are"
        return f"{subject} {verb} chosen to predict {target}, from {counted(result.rows, 'row')}."
    verb = "decides" if kept == 1 else "decide"
    if result.exact and not result.undecided:
        return f"{subject} {verb} {target} in all {counted(result.rows, 'row')}."
    if result.exact:
        return f"{subject} {verb} {target} as well as all {total:,} do, in {counted(result.rows, 'row')}."
    scores = f"a score of {score_in_words(result.score)}, against {score_in_words(result.full_score)} for all"
    return f"{subject} partly {verb} {target} in {counted(result.rows, 'row')}, with {scores}."


def legend(result: Result) -> str:
    method = result.method if result.options.beta is None else f"{result.method}, β = {result.options.beta:g}"
    core = (
        " A core column is in every answer that loses nothing."
        if set(result.core) & set(result.columns)
        else ""
    )
    block = "A block is the rows that agree on the columns so far."
    return f"{block} The score ({method}) is {SCORES[result.method]}.{core}"


def notes(result: Result) -> list[tuple[str, str]]:
    """What qualifies the answer, each with a heading."""
    return [*_changes(result), *_promises(result), *_rows(result), *_columns(result)]


def _changes(result: Result) -> Iterable[tuple[str, str]]:
    if changes := result.changes:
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


def _promises(result: Result) -> Iterable[tuple[str, str]]:
    if (prefixes := result.prefixes) and prefixes.scores and prefixes.baseline is not None:
        scores = listed((f"{length}: {score:.3f}" for length, score in enumerate(prefixes.scores, 1)), 30)
        yield (
            "Prefixes",
            f"{prefixes.classifier}'s cross-validated score by number of columns: {scores}. Always "
            f"answering with the commonest class scores {prefixes.baseline:.3f}. These rows also chose the "
            "columns, so the scores are optimistic; `roughcut evaluate` measures on rows that did not.",
        )
    if result.options.tolerance:
        yield "Tolerance", f"up to {result.options.tolerance:.4g} of what all columns gain may be lost"
    if result.task == "shortest" and result.cost is not None and result.lower_bound is not None:
        priced = result.options.costs is not None
        amount = f"a cost of {result.cost:,.10g}" if priced else counted(result.cost, "column")
        doubt = f"time ran out before a proof; none is below {result.lower_bound:,.10g}"
        yield "Cheapest" if priced else "Shortest", f"{amount}: {'proven' if result.optimal else doubt}"
    if result.task == "select":
        if result.cost is not None:
            yield "Cost", f"{result.cost:,.10g}"
        if result.columns and not result.evaluation:
            yield (
                "New rows",
                "these rows chose the columns; `roughcut evaluate` measures on rows that did not",
            )
    elif not result.minimal:
        yield "Not minimal", "some kept column could go without loss"


def _rows(result: Result) -> Iterable[tuple[str, str]]:
    yield "Classes", listed(f"{label} ({count:,.10g})" for label, count in result.classes.items())
    if result.unlabelled:
        yield "No target", f"{counted(result.unlabelled, 'row')} left out"
    if result.undecided:
        text = f"{counted(result.undecided, 'row')} agree on every column with a row of another class"
        if result.undecided_by_binning:
            text += f"; for {result.undecided_by_binning:,.10g} of them binning is the cause (try more bins)"
        yield "Undecided", text
    if result.left_out:
        fate = "left out" if result.method == "vppe" else "kept apart as the boundary"
        yield (
            "Below β",
            f"{counted(result.left_out, 'row')} {fate}: no class has a share of β among their equals",
        )
    if result.lost_classes:
        yield "Classes lost", f"{listed(result.lost_classes)}: a share of β in no group of equal rows"
    if result.columns:
        text = f"{share_in_words(result.alone)} of rows are alone in their block"
        if result.alone >= MOSTLY_ALONE and result.task != "select":
            text += ": these columns mostly memorise the rows, and may say little about new ones"
            text += " (try `roughcut select`)"
        yield "Alone", text


def _columns(result: Result) -> Iterable[tuple[str, str]]:
    if result.set_aside:
        yield _set_aside(result.set_aside)
    for name, how in result.giveaways.items():
        yield (
            "Too good?",
            f"{name}: {how}. If it is known only afterwards, leave it out with ignore (--ignore).",
        )


def _set_aside(reasons: dict[str, str]) -> tuple[str, str]:
    text = listed((f"{name} ({reason})" for name, reason in reasons.items()), 6, "; ")
    return "Set aside", f"{text}. Name one in categorical or keep to use it."


def spread_in_words(spread: Spread) -> str:
    return f"{spread.mean:.1%} ± {100 * spread.sd:.1f}"


def evaluation_headline(evaluation: Evaluation) -> str:
    """What the cut costs, in one sentence."""
    fewest, most = min(evaluation.column_counts), max(evaluation.column_counts)
    count = f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}"
    kept, whole = evaluation.kept.accuracy.mean, evaluation.all_columns.accuracy.mean
    return (
        f"On unseen rows, the {count} of {counted(evaluation.candidates, 'column')} that {evaluation.task} "
        f"keeps get {evaluation.target!r} right for {kept:.1%}, against {whole:.1%} with all columns."
    )


def evaluation_notes(evaluation: Evaluation) -> list[tuple[str, str]]:
    chosen = (f"{name} ({round(share * evaluation.folds)})" for name, share in evaluation.chosen.items())
    judge = evaluation.classifier + ", which also chose the best prefix" * evaluation.best_prefix
    inside = "The scales and the columns were chosen anew inside each, and ± is their standard deviation."
    return [
        (
            "Folds",
            f"{evaluation.folds} of {counted(evaluation.rows, 'row')}, {evaluation.splitting}. {inside}",
        ),
        ("Classifier", judge),
        ("Times chosen", listed(chosen, 30) or "no column, in any fold"),
        *([_set_aside(evaluation.set_aside)] if evaluation.set_aside else []),
    ]
