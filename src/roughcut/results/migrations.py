"""Documents of earlier model formats, brought up to the present one. Each step adds one to the format."""

from collections.abc import Callable, Mapping
from typing import Any

Document = dict[str, Any]

_MOST_EMPTY_BINS = 1 << 20  # So that a damaged code cannot ask for an endless list.


def scales_of_format_1(options: Mapping[str, Any]) -> dict[str, Any]:
    """What "auto" meant is now "ladder", and 16 bins are no longer asked for unless they are given."""
    scales, bins = options["scales"], options["bins"]
    return {"scales": "ladder" if scales == "auto" else scales, "bins": None if bins == 16 else bins}


def _from_format_1(document: Document) -> Document:
    options = document["options"] | scales_of_format_1(document["options"])
    bin_rows = {}
    for name, portrait in zip(document["columns"], document["portraits"], strict=False):
        rows = {
            code: sum(by_colour)
            for code, by_colour, *_ in portrait["scales"][document["scales"][name]["scale"] - 1]
        }
        if (
            rows and min(rows) >= 0 and max(rows) < len(rows) + _MOST_EMPTY_BINS
        ):  # Otherwise it lumps some together.
            bin_rows[name] = [rows.get(code, 0) for code in range(max(rows) + 1)]
    return document | {
        "options": options,
        "binned": bool(document["undecided_by_binning"]),
        "bin_rows": bin_rows,
    }


_STEPS: dict[int, Callable[[Document], Document]] = {1: _from_format_1}

FORMAT = len(_STEPS) + 1


def migrated(document: Document) -> Document:
    try:
        for version in range(document["format"], FORMAT):
            document = _STEPS[version](document)
    except (LookupError, TypeError) as error:
        raise ValueError(f"it lacks a part of format {document.get('format')}: {error}") from None
    return document
