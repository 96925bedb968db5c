"""What every function does with its first arguments."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import asdict

from roughcut.errors import RoughcutError, needs_memory
from roughcut.results.result import Options, Result
from roughcut.scales.ladders import Ladder
from roughcut.system import DecisionSystem
from roughcut.system.building import encode_table, open_table
from roughcut.system.options import TableOptions
from roughcut.system.state import State

_NO_OPTIONS = TableOptions()


def state_of(
    data: Any,
    target: Any,
    keywords: Mapping[str, Any],
    sample_weight: Any = None,
    start: Result | None = None,
    relearn: bool = False,
    in_memory: str | None = None,
) -> tuple[State, list[int]]:
    """The encoded table, and the columns that must be kept. A start lends its options and its ladders.

    `in_memory` names a job that cannot run on Dask.
    """
    if isinstance(data, DecisionSystem):
        state = data.state.in_memory(in_memory) if in_memory else data.state
        options = _NO_OPTIONS.updated(keywords)
        given = {**keywords, "target": target, "sample_weight": sample_weight, "relearn": relearn or None}
        if misplaced := [name for name, value in given.items() if value is not None and name != "keep"]:
            raise RoughcutError(
                f"A DecisionSystem is encoded already, so {misplaced[0]} cannot be given with it."
            )
        keep = options.keep
        if keywords.get("keep") is None:
            inherited = (
                [name for name in start.options.keep if name in state.catalog.positions] if start else []
            )
            keep = list(dict.fromkeys([*state.options.keep, *inherited]))
        return state, [state.position(name) for name in keep]

    ladders: dict[str, Ladder] = {}
    if start is None:
        options = _NO_OPTIONS.updated(keywords)
        source = open_table(data, options)
    else:
        before = table_options(start.options)
        source = open_table(data, before.updated(keywords), start.ladders)
        options = before.restricted([*source.names, start.target]).updated(keywords)
        ladders = {} if relearn else start.ladders
        target = start.target if target is None else target
    if in_memory and source.is_spread:
        raise needs_memory(in_memory)
    state = encode_table(source, target, options, sample_weight, pinned=ladders)
    return state, [state.position(name) for name in options.keep]


def table_options(options: TableOptions) -> TableOptions:
    return TableOptions(**{name: getattr(options, name) for name in TableOptions.__struct_fields__})


def options_used(state: State, keep: list[int], **search: Any) -> Options:
    """The options as a result holds them. A target's bins are fixed, so that an update keeps its classes."""
    used: dict[str, Any] = asdict(state.options)
    used["keep"] = [state.catalog.names[column] for column in keep]
    if state.target.cuts:
        used |= {"target_bins": None, "target_cuts": state.target.cuts.cuts}
    return Options(**used, **search)
