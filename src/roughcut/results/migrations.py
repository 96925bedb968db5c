"""Documents of earlier model formats, brought up to the present one. Each step adds one to the format."""

from collections.abc import Callable, Mapping
from typing import Any

Document = dict[str, Any]


def scales_of_format_1(options: Mapping[str, Any]) -> dict[str, Any]:
    """What "auto" meant is now "ladder", and 16 bins are no longer asked for unless they are given."""
    scales, bins = options["scales"], options["bins"]
    return {"scales": "ladder" if scales == "auto" else scales, "bins": None if bins == 16 else bins}


def _from_format_1(document: Document) -> Document:
    options = document["options"] | scales_of_format_1(document["options"])
    return document | {"options": options, "binned": bool(document["undecided_by_binning"])}


_STEPS: dict[int, Callable[[Document], Document]] = {1: _from_format_1}

FORMAT = len(_STEPS) + 1


def migrated(document: Document) -> Document:
    try:
        for version in range(document["format"], FORMAT):
            document = _STEPS[version](document)
    except (KeyError, TypeError) as error:
        raise ValueError(f"it lacks a part of format {document.get('format')}: {error}") from None
    return document
