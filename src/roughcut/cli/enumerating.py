"""`roughcut reducts` and `roughcut scales`."""

from dataclasses import replace
from typing import Annotated, Any

import roughcut as rc
from roughcut.cli.app import command
from roughcut.cli.options import (
    AsJson,
    Encoding,
    File,
    Measure,
    ReadFlags,
    Saving,
    flag,
    option,
    split_list,
)

Limit = Annotated[int | None, option("N", "Stop after this many.")]
TimeLimit = Annotated[float | None, option("S", "Stop after this many seconds of searching.")]


@command
def reducts(
    file: File,
    measure: Measure,
    saving: Saving,
    encoding: Encoding,
    reading: ReadFlags,
    tolerance: Annotated[
        float, option("T", "The share of what all columns gain that may be lost [default: 0].")
    ] = 0,
    limit: Limit = None,
    max_size: Annotated[int | None, option("K", "Only reducts of at most this many columns.")] = None,
    count: Annotated[bool, flag("--count", "Count them, and list none.")] = False,
    shortest: Annotated[bool, flag("--shortest", "Find one with the fewest columns, and prove it.")] = False,
    costs: Annotated[
        str | None, option("COSTS.csv", "Find the cheapest: rows of a name and its cost.")
    ] = None,
    time_limit: TimeLimit = None,
) -> None:
    """List every reduct, or find the shortest or the cheapest.

    A reduct is a set of columns that loses nothing and has none to spare. --shortest and --costs stop after
    60 seconds unless --time-limit says otherwise.
    """
    from roughcut.cli import files, listing
    from roughcut.cli.running import watched

    reading.refuse_scheduler("reducts")
    limits = {"limit": limit, "max_size": max_size, "time_limit": time_limit}
    given: dict[str, Any] = {name: value for name, value in limits.items() if value is not None}

    def search(function: Any, **more: Any) -> Any:
        table, keywords = files.read_for_analysis(file, reading, encoding)
        return function(table, **keywords, **measure.keywords(), **given, **more, tolerance=tolerance)

    if shortest or costs:
        if count or given.keys() - {"time_limit"}:
            raise rc.RoughcutError(
                "--shortest and --costs find one reduct, so --count, --limit and --max-size do not apply."
            )
        other_inputs = [costs] if costs else []
        files.deliver(lambda: search(rc.shortest, costs=costs), saving, file, encoding, *other_inputs)
    elif replace(saving, as_json=False) != Saving():
        raise rc.RoughcutError("Only one reduct can be saved or reported: add --shortest or --costs.")
    else:
        stream = watched(lambda: search(rc.reducts))
        listing.list_reducts(stream, count, saving.as_json, max_size, tolerance)


@command
def scales(
    file: File,
    measure: Measure,
    encoding: Encoding,
    reading: ReadFlags,
    columns: Annotated[str | None, option("A,B,C", "The columns to scale [default: all].")] = None,
    limit: Limit = None,
    time_limit: TimeLimit = None,
    as_json: AsJson = False,
) -> None:
    """List every combination of scales that loses nothing and cannot be coarser."""
    from roughcut.cli import files, listing
    from roughcut.cli.running import watched

    reading.refuse_scheduler("scales")

    def search() -> Any:
        table, keywords = files.read_for_analysis(file, reading, encoding)
        names = None if columns is None else split_list(columns)
        keywords["keep"] = [*keywords.get("keep", ()), *(names or ())]  # So that none is set aside.
        system = rc.DecisionSystem(table, **keywords)
        limits: dict[str, Any] = {"limit": limit, "time_limit": time_limit, "threads": encoding.threads}
        return rc.optimal_scales(system, names, **measure.keywords(), **limits)

    listing.list_scales(watched(search), as_json)
