"""From what a user hands over, which may be a path, to named columns."""

import os
from collections.abc import Mapping
from typing import Any

from roughcut.frames.adapting import as_source
from roughcut.frames.reading import WithoutMarks
from roughcut.frames.sources import Source
from roughcut.scales.ladders import GroupLadder, Ladder
from roughcut.table.options import TableOptions


def reading_options(options: TableOptions, ladders: Mapping[str, Ladder]) -> dict[str, Any]:
    """What a file's reader must know: which columns may mix numbers and words, and a model's types."""
    listed = [name for name, hierarchy in options.hierarchies.items() if hierarchy.cuts is None]
    return {
        "categorical": [
            *options.categorical,
            *options.ordinal,
            *listed,
            *options.levels,
            *options.coarser_columns,
        ],
        "ignore": options.ignore,
        "compact": True,
        "missing": options.missing,
        "conventions": options.reading.conventions,
        "case_sensitive": options.case_sensitive,
        "types": {name: ladder.kind for name, ladder in ladders.items() if not _holds_truths(ladder)},
    }


def _holds_truths(ladder: Ladder) -> bool:
    return isinstance(ladder, GroupLadder) and any(isinstance(value, bool) for value in ladder.stored[:2])


def open_as_given(
    data: Any, options: TableOptions, ladders: Mapping[str, Ladder] | None = None, **reading: Any
) -> Source:
    if isinstance(data, str | os.PathLike):
        from roughcut.files.reading import read_table  # polars is slow to import.

        data = read_table(data, **reading_options(options, ladders or {}) | reading)
    source = as_source(data)
    source.loosely_cased &= not options.case_sensitive
    return source


def open_table(data: Any, options: TableOptions, ladders: Mapping[str, Ladder] | None = None) -> Source:
    """A table to learn from: the marks for missing values are gone, whether or not it comes from a file."""
    source = open_as_given(data, options, ladders)
    marks = set(options.missing).difference(getattr(source.file_table, "missing", ()))
    return WithoutMarks(source, options.missing) if marks and not source.on_cluster else source
