"""A result as JSON: what `--json` prints, and the model file, which adds what is needed without the table."""

import math
import os
from pathlib import Path
from typing import Any

import msgspec

from roughcut.errors import RoughcutError
from roughcut.files.atomic import atomic_path
from roughcut.files.paths import refuse_input
from roughcut.results.result import Result
from roughcut.results.wording import SCORES

FORMAT = 1
LARGEST_FILE = 1 << 30

_MODEL_ONLY = ("options", "ladders", "needs", "table_columns")


def _answer_document(result: Result) -> dict[str, Any]:
    details = msgspec.to_builtins(result.details)
    document = {**msgspec.to_builtins(result), **details}
    del document["details"]
    _spell_infinities(document["scales"])
    return document


def model_document(result: Result) -> dict[str, Any]:
    learned = {"portraits": msgspec.to_builtins(result.portraits), **msgspec.to_builtins(result.rule_set)}
    return {"format": FORMAT, **_answer_document(result), **learned}


def public_document(result: Result) -> dict[str, Any]:
    shown = {key: value for key, value in _answer_document(result).items() if key not in _MODEL_ONLY}
    return shown | {"beta": result.options.beta, "tolerance": result.options.tolerance}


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


def save(result: Result, path: str | os.PathLike[str]) -> None:
    document = model_document(result)
    # These take one line an item: with one for each number, they would bury the rest.
    lists = {
        key: b",\n  ".join(map(msgspec.json.encode, document.pop(key))) for key in ("portraits", "rules")
    }
    tail = b"".join(b',\n "%b": [\n  %b\n ]' % (key.encode(), items) for key, items in lists.items())
    write(path, as_json(document).removesuffix(b"\n}\n") + tail + b"\n}\n")


def write(path: str | os.PathLike[str], text: bytes) -> None:
    refuse_input(path)
    with atomic_path(path) as temporary:
        temporary.write_bytes(text)


def load(path: str | os.PathLike[str]) -> Result:
    """The result that `Result.save` or `--save` wrote."""
    name = os.fspath(path)
    try:
        with Path(path).expanduser().open("rb") as file:
            if os.fstat(file.fileno()).st_size > LARGEST_FILE:
                raise RoughcutError(
                    f"{name!r} is larger than a model file can be ({LARGEST_FILE >> 30} GiB)."
                )
            document = msgspec.json.decode(file.read().removeprefix(b"\xef\xbb\xbf"))
    except OSError as error:
        raise RoughcutError(f"Cannot read the model {name!r}: {error.strerror}.") from None
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise RoughcutError(f"{name!r} is not a roughcut model, or is damaged: {error}.") from None
    version = document.get("format") if isinstance(document, dict) else None
    if type(version) is not int or version < 1:
        raise RoughcutError(
            f"{name!r} is not a roughcut model: it has no format number. Make one with --save."
        )
    if version > FORMAT:
        raise RoughcutError(
            f"{name!r} has format {version}, and this roughcut reads up to {FORMAT}. Upgrade roughcut."
        )
    try:
        return from_document(document)
    except (msgspec.ValidationError, ValueError, OverflowError) as error:
        raise RoughcutError(f"The model {name!r} is damaged: {error}.") from None


def from_document(document: dict[str, Any]) -> Result:
    result = msgspec.convert({**document, "details": document}, Result)
    if result.method not in SCORES:
        raise ValueError(f"it has the unknown method {result.method!r}")
    if list(result.scales) != result.columns or list(result.ladders) != result.columns:
        raise ValueError("its columns, scales and ladders do not match")
    if len(result.steps) != len(result.columns) or not set(result.columns) <= set(result.table_columns):
        raise ValueError("its columns do not match its steps or its table")
    if any(len(pair) != 2 for pair in (*result.needs.values(), *result.witnesses.values())):
        raise ValueError("a witness is not two rows")
    for name, ladder in result.ladders.items():
        try:
            ladder.check()
        except ValueError as error:
            raise ValueError(f"in the ladder of {name!r}, {error}") from None
        if not 1 <= result.scales[name].scale <= ladder.height:
            raise ValueError(f"{name!r} has no scale {result.scales[name].scale}")
        # The ladder is what counts, and it has the values' types.
        result.scales[name] = ladder.describe(result.scales[name].scale)
    described = _spell_infinities(msgspec.to_builtins(result.scales))
    if changed := [name for name in result.columns if described[name] != document["scales"][name]]:
        raise ValueError(f"the scale of {changed[0]!r} is not on its ladder")
    _restore_learned(result, document)
    return result


def _restore_learned(result: Result, document: dict[str, Any]) -> None:
    from roughcut.report.portrait import Portraits
    from roughcut.rules.rule_set import RuleSet

    rule_set, drawn = msgspec.convert(document, RuleSet), msgspec.convert(document, Portraits)
    rule_set.check(result)
    drawn.check(result)
    vars(result).update(rule_set=rule_set, portraits=drawn.portraits)
