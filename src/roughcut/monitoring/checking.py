"""One check, from a model and a table."""

import numpy as np
from msgspec.structs import replace

from roughcut.errors import RoughcutError
from roughcut.frames.adapting import as_column
from roughcut.frames.column import Column, Value
from roughcut.frames.sources import Source
from roughcut.frames.types import Table, Target
from roughcut.model.answer import Answer
from roughcut.model.applying import BinnedRows, as_trained, binned, file_options
from roughcut.monitoring.baseline import Baseline
from roughcut.monitoring.comparing import column_check, mix_of
from roughcut.monitoring.findings import BrokenRule, Check
from roughcut.points.points_model import PointsModel
from roughcut.rules.rule_model import RuleModel
from roughcut.scales.ladders import CutLadder, from_stored
from roughcut.scales.spelling import as_kind, find_values, spell
from roughcut.table.opening import open_as_given


def check_options(answer: Answer, target: object) -> dict[str, object]:
    """How to read a file: as for a prediction, and with the target typed too."""
    return file_options(answer) | {
        "columns": [*answer.columns, target if isinstance(target, str) else answer.target]
    }


def check(model: RuleModel | PointsModel, baseline: Baseline, data: Table, target: Target | None) -> Check:
    answer = model.answer
    rows = binned(
        answer,
        open_as_given(data, answer.options, answer.ladders, **check_options(answer, target)),
        quiet=True,
    )
    if not rows.source.rows:
        raise RoughcutError("The table has no rows to check.")
    columns = {
        name: column_check(
            answer,
            rows,
            name,
            baseline.bin_rows.get(name),
            float(as_trained(answer, rows.source, name).missing().mean()),
        )
        for name in answer.columns
    }
    truth = _truth(answer, rows.source, target)
    known = np.flatnonzero(~truth.missing())
    found = Check(
        target=answer.target,
        rows=rows.source.rows,
        columns=columns,
        predictions=None,
        mean_prediction=None,
        labelled=len(known),
        figures={},
        broken=[],
    )
    if isinstance(model, PointsModel) and model.is_measurement:
        return _with_measurements(found, model, rows, truth, known)
    return _with_classes(found, model, rows, truth, known)


def _truth(answer: Answer, source: Source, target: Target | None) -> Column:
    """The new rows' target, read as the old one was. All of it is missing if the table has none."""
    if target is None and answer.target not in source.positions:
        return Column("number", np.full(source.rows, np.nan))
    if isinstance(target, str | None):
        column = source.column(source.position(target or answer.target))
    elif len(column := as_column(target)[1]) != source.rows:
        raise RoughcutError(f"The table has {source.rows:,} rows, but the target has {len(column):,} values.")
    return answer.options.reading.applied(answer.target, column, answer.options.missing, answer.classes)


def _with_measurements(
    found: Check, model: PointsModel, rows: BinnedRows, truth: Column, known: np.ndarray
) -> Check:
    [predicted] = model.scores(rows)
    found = replace(found, mean_prediction=[model.scorecard.cards[0].base.mean, float(predicted.mean())])
    if not len(known):
        return found
    from roughcut.evaluation.measuring import of_values  # scikit-learn is slow to import.

    values = as_kind(truth, "number", found.target).data[known].astype(float)
    return replace(found, figures=of_values(values, predicted[known], np.ones(len(known))).figures)


def _with_classes(
    found: Check, model: RuleModel | PointsModel, rows: BinnedRows, truth: Column, known: np.ndarray
) -> Check:
    answer, names = model.answer, list(model.answer.classes)
    if isinstance(model, PointsModel):
        scores, stored = model.scores(rows), model.scorecard.class_values
        predicted, shares = model.decisions(scores), model.shares(scores).T
        then = np.array(model.scorecard.predicted) * sum(answer.classes.values())
    else:
        places, rule_set, stored = _first_rules(model, rows), model.rule_set, model.rule_set.class_values
        predicted, shares = rule_set.answers[places], rule_set.shares(places)
        then = np.bincount(
            [rule.then for rule in rule_set.tried], [rule.decides for rule in rule_set.tried], len(names)
        )
    found = replace(
        found, predictions=mix_of(names, then.tolist(), np.bincount(predicted, minlength=len(names)))
    )
    if not len(known):
        return found
    from roughcut.evaluation import measuring

    classes, new_classes = _class_numbers(answer, [*map(from_stored, stored)], truth.take(known))
    names += new_classes
    shares, ones = np.pad(shares[known], [(0, 0), (0, len(new_classes))]), np.ones(len(known))
    event = int(np.argmin(list(answer.classes.values()))) if len(names) == 2 == len(answer.classes) else None
    figures = measuring.of_classes(classes, predicted[known], ones, names).figures
    figures |= measuring.of_ranking(classes, shares, ones, event) | {
        "log_loss": measuring.log_loss(classes, shares, ones)
    }
    broken = _broken(model, rows, known, classes, names) if isinstance(model, RuleModel) else []
    return replace(found, figures=figures, broken=broken)


def _first_rules(model: RuleModel, rows: BinnedRows) -> np.ndarray:
    return model.matcher.first(list(rows.codes.values()), rows.source.rows)


def _class_numbers(answer: Answer, classes: list[Value], truth: Column) -> tuple[np.ndarray, list[str]]:
    """Each row's class, and the labels of those that the model has never seen, which are numbered last."""
    if (cuts := answer.options.target_cuts) is not None and not set(truth.categories) & set(classes):
        ladder = CutLadder("date" if truth.kind == "date" else "number", cuts, [1] * len(cuts), missing=False)
        return ladder.encode(truth, answer.target), []
    values, codes = truth.distinct()
    numbers = np.array(find_values(values, classes, loosely_cased=not answer.options.case_sensitive))
    new = np.flatnonzero(numbers < 0)
    numbers[new] = len(classes) + np.arange(len(new))
    return numbers[codes], [spell(values[at]) for at in new]


def _broken(
    model: RuleModel, rows: BinnedRows, known: np.ndarray, classes: np.ndarray, names: list[str]
) -> list[BrokenRule]:
    """By the first certain rule that each row meets, even one that "otherwise" stands in for."""
    rules = model.rule_set.rules
    places = [place for place, rule in enumerate(rules) if rule.kind == "certain"]
    certain = replace(model.rule_set, rules=[*(rules[place] for place in places), rules[-1]])
    met = _first_rules(RuleModel(model.answer, certain), rows)[known]
    breaking = np.flatnonzero((met < len(places)) & (certain.answers[met] != classes))
    return [
        BrokenRule(int(known[at]), places[met[at]] + 1, names[certain.answers[met[at]]], names[classes[at]])
        for at in breaking.tolist()
    ]
