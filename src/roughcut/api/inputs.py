"""What every function does with its first arguments."""

from collections.abc import Iterable, Mapping
from inspect import isfunction, signature
from typing import Any

from msgspec import convert
from msgspec.structs import asdict

import roughcut
from roughcut.api.decision_system import DecisionSystem
from roughcut.api.engines import encode, open_anywhere
from roughcut.errors import RoughcutError, needs_memory
from roughcut.frames.names import matching
from roughcut.model.answer import Answer
from roughcut.model.naming import answer_of
from roughcut.model.options import SearchOptions
from roughcut.model.training import Training
from roughcut.results.parts import FreshParts
from roughcut.results.result import Result
from roughcut.scales.ladders import Ladder
from roughcut.table.encoded_table import EncodedTable
from roughcut.table.options import TableKeywords, TableOptions, as_names
from roughcut.words import listed

_NO_OPTIONS = TableOptions()


def refuse_foreign(keywords: Iterable[str]) -> None:
    """Name the functions that take an option which this one does not."""
    for option in keywords:
        if option not in TableKeywords.__annotations__:
            functions = {name: getattr(roughcut, name) for name in sorted(roughcut.__all__) if name.islower()}
            takers = [
                name
                for name, function in functions.items()
                if isfunction(function) and option in signature(function).parameters
            ]
            if takers:
                raise RoughcutError(f"{option} is an option of {listed(takers)}, and not of this function.")


def table_of(
    data: Any,
    target: Any,
    keywords: Mapping[str, Any],
    sample_weight: Any = None,
    start: Answer | None = None,
    relearn: bool = False,
    in_memory: str | None = None,
) -> tuple[EncodedTable, list[int]]:
    """The encoded table, and the columns that must be kept. A start lends its options and its ladders.

    `in_memory` names a job that cannot run on Dask.
    """
    refuse_foreign(keywords)
    if isinstance(data, DecisionSystem):
        table = data.table
        if in_memory:
            table.in_memory(in_memory)
        options = _NO_OPTIONS.updated(keywords)
        given = {**keywords, "target": target, "sample_weight": sample_weight, "relearn": relearn or None}
        if misplaced := [name for name, value in given.items() if value is not None and name != "keep"]:
            raise RoughcutError(
                f"A DecisionSystem is encoded already, so {misplaced[0]} cannot be given with it."
            )
        keep = matching(options.keep, table.catalog.positions)
        if keywords.get("keep") is None:
            inherited = start.options.restricted(table.catalog.names).keep if start else []
            keep = as_names([*table.options.keep, *inherited])
        return table, [table.position(name) for name in keep]

    ladders: dict[str, Ladder] = {}
    if start is None:
        options = _NO_OPTIONS.updated(keywords)
        source = open_anywhere(data, options)
    else:
        before = convert(start.options, TableOptions, from_attributes=True)
        source = open_anywhere(data, before.updated(keywords), start.ladders)
        options = before.restricted([*source.names, start.target]).updated(keywords)
        ladders = {} if relearn else start.ladders
        target = start.target if target is None else target
    if in_memory and source.on_cluster:
        raise needs_memory(in_memory)
    table = encode(source, target, options, sample_weight, pinned=ladders)
    return table, [table.position(name) for name in table.options.keep]


def options_used(table: EncodedTable, keep: list[int], **search: Any) -> SearchOptions:
    """The options as a result holds them. A target's bins are fixed, so that an update keeps its classes."""
    used: dict[str, Any] = asdict(table.options)
    used["keep"] = [table.catalog.names[column] for column in keep]
    if table.target.cuts:
        used |= {"target_bins": None, "target_cuts": table.target.cuts.cuts}
    return SearchOptions(**used, **search)


def result_of(training: Training, task: str, options: SearchOptions, **more: Any) -> Result:
    """`more` has the fields of the answer that only some tasks fill in."""
    return Result(FreshParts(answer_of(training, task, options, **more), training))
