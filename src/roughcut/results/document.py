"""A result as plain data: what `--json` prints, and the model file, which adds what replaces the table."""

import math
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from roughcut.engine.methods import METHODS
from roughcut.errors import RoughcutError
from roughcut.evaluation.figures import Evaluation
from roughcut.model.answer import Answer, Details
from roughcut.model.path import Path
from roughcut.monitoring.baseline import Baseline
from roughcut.points.scorecard import Modelled
from roughcut.relations.methods import RELATIONS
from roughcut.report.portrait import Portraits
from roughcut.results.migrations import FORMAT, Document, migrated
from roughcut.results.parts import Parts, RawParts, StoredParts
from roughcut.rules.rule_model import RuleModel
from roughcut.rules.rule_set import RuleSet
from roughcut.selection import wording as selection

_MODEL_ONLY = ("options", "ladders", "needs", "table_columns", "ranges")


def _answer_document(parts: Parts, evaluation: Evaluation | None) -> Document:
    document = msgspec.to_builtins(parts.answer) | msgspec.to_builtins(parts.details)
    _spell_infinities(document["scales"])
    return document | {
        "splits": parts.answer.splits,
        "size": parts.answer.size,
        "path": msgspec.to_builtins(parts.path),
        "model": parts.model,
        "held_out": msgspec.to_builtins(parts.held_out),
        "evaluation": msgspec.to_builtins(evaluation),
    }


def model_document(parts: Parts, evaluation: Evaluation | None) -> Document:
    """The rules, which can be very many, are left as they are: JSON is written from them directly."""
    rules = {"rules": []} if parts.answer.raw else asdict(parts.rules.rule_set)
    learned = {
        "points": msgspec.to_builtins(parts.scorecard),
        "portraits": msgspec.to_builtins(parts.portraits),
        **msgspec.to_builtins(parts.baseline),
        **rules,
    }
    return {"format": FORMAT, **_answer_document(parts, evaluation), **learned}


def public_document(parts: Parts, evaluation: Evaluation | None) -> Document:
    shown = {
        key: value for key, value in _answer_document(parts, evaluation).items() if key not in _MODEL_ONLY
    }
    return shown | {name: getattr(parts.answer.options, name) for name in ("beta", "radius", "tolerance")}


def _spell_infinities(scales: dict[str, Any]) -> dict[str, Any]:
    for scale in scales.values():
        for values in scale.get("groups", {}).values():
            values[:] = [
                str(value) if type(value) is float and math.isinf(value) else value for value in values
            ]
    return scales


def as_json(document: Any) -> bytes:
    try:
        return msgspec.json.format(msgspec.json.encode(document), indent=1) + b"\n"
    except UnicodeEncodeError as error:
        raise RoughcutError(f"JSON cannot hold {error.object!r}, which is not valid text.") from None


def as_model_file(document: Document) -> bytes:
    # These take one line an item: with one for each number, they would bury the rest.
    lists = {key: b",\n  ".join(map(msgspec.json.encode, document[key])) for key in ("portraits", "rules")}
    head = as_json({key: value for key, value in document.items() if key not in (*lists, "points")})
    tail = b',\n "points": ' + msgspec.json.encode(document["points"])
    tail += b"".join(b',\n "%b": [\n  %b\n ]' % (key.encode(), items) for key, items in lists.items())
    return head.removesuffix(b"\n}\n") + tail + b"\n}\n"


def parsed(document: Document) -> tuple[StoredParts | RawParts, Evaluation | None]:
    """What a model's document holds. If it is damaged, the error says how."""
    document = migrated(document)
    answer, details = msgspec.convert(document, Answer), msgspec.convert(document, Details)
    _check(answer, details, document["scales"])
    evaluation = msgspec.convert(document.get("evaluation"), Evaluation | None)
    if answer.raw:
        return RawParts(answer, details), evaluation
    rule_set, drawn = msgspec.convert(document, RuleSet), msgspec.convert(document, Portraits)
    rule_set.check(answer)
    drawn.check(answer)
    path = msgspec.convert(document.get("path"), Path | None)
    if path and [step.column for step in path.steps[: path.kept + 1]] != [None, *answer.columns]:
        raise ValueError("its path does not lead to its columns")
    modelled = msgspec.convert(document, Modelled)
    modelled.check(answer)
    baseline = msgspec.convert(document, Baseline)
    baseline.check(answer)
    rules = RuleModel(answer, rule_set)
    return StoredParts(
        answer,
        details,
        rules,
        drawn.portraits,
        path,
        modelled.model,
        modelled.points,
        modelled.held_out,
        baseline,
    ), evaluation


def _check(answer: Answer, details: Details, stored_scales: Document) -> None:
    if answer.method not in (METHODS | RELATIONS if answer.task != "select" else [selection.METHOD]):
        raise ValueError(f"it has the unknown method {answer.method!r}")
    if answer.raw != (answer.method in RELATIONS and not RELATIONS[answer.method].on_scales):
        raise ValueError("its bins do not fit its method")
    if list(answer.scales) != answer.columns or list(answer.ladders) != answer.columns:
        raise ValueError("its columns, scales and ladders do not match")
    if len(details.steps) != len(answer.columns) or not set(answer.columns) <= set(answer.table_columns):
        raise ValueError("its columns do not match its steps or its table")
    of_cuts = [pair for scale in answer.scales.values() for pair in scale.witnesses or ()]
    if any(len(pair) != 2 for pair in (*answer.needs.values(), *answer.witnesses.values(), *of_cuts)):
        raise ValueError("a witness is not two rows")
    for name, ladder in answer.ladders.items():
        try:
            ladder.check()
        except ValueError as error:
            raise ValueError(f"in the ladder of {name!r}, {error}") from None
        if not 1 <= answer.scales[name].scale <= ladder.height:
            raise ValueError(f"{name!r} has no scale {answer.scales[name].scale}")
        # The ladder is what counts, and it has the values' types.
        stored = answer.scales[name]
        answer.scales[name] = replace(ladder.describe(stored.scale), witnesses=stored.witnesses)
    described = _spell_infinities(msgspec.to_builtins(answer.scales))
    if changed := [name for name in answer.columns if described[name] != stored_scales[name]]:
        raise ValueError(f"the scale of {changed[0]!r} is not on its ladder")
