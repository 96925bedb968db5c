"""An answer's columns and scales, applied to any table that has those columns."""

import sys
import warnings
from typing import Any, Literal, get_args

import numpy as np
from msgspec.structs import replace

from roughcut.errors import RoughcutError, RoughcutWarning, unknown
from roughcut.frames.adapting import by_position
from roughcut.frames.column import Column
from roughcut.frames.from_arrays import ArraySource
from roughcut.frames.sources import Source
from roughcut.frames.types import Table
from roughcut.model.answer import Answer
from roughcut.parallel import run, task_count, using_threads
from roughcut.scales.ladders import CutLadder, Ladder, codes_at
from roughcut.scales.sorting import in_columns
from roughcut.scales.spelling import UNSEEN, spell, unique_labels
from roughcut.table.opening import open_table

Output = Literal["labels", "codes", "values"]

_CACHED_CELLS = 1 << 19


def file_options(answer: Answer) -> dict[str, Any]:
    """Read only the kept columns, as they are spelled: the ladders say which spellings are one value."""
    return {"ignore": (), "columns": answer.columns, "case_sensitive": True, "compact": False}


def open_for(answer: Answer, data: Table | Source) -> Source:
    """The table, after checking that it has the kept columns."""
    source = open_table(data, answer.options, answer.ladders, **file_options(answer))
    source = by_position(source, answer.table_columns, answer.target)
    if lacking := [name for name in answer.columns if name not in source.positions]:
        others = [name for name in source.names if name not in answer.scales]
        hint = f" {unknown('column', lacking[0], others)}" if others else ""
        hint = hint if "Did you mean" in hint else ""
        raise RoughcutError(f"The table lacks {', '.join(map(repr, lacking))}, which the result keeps.{hint}")
    return source


def _by_column(source: Source, names: list[str]) -> Source:
    """An array that lies by row would be read whole for each column, so take them all in one pass."""
    array = source.native
    if not (
        isinstance(array, np.ndarray)
        and array.flags.c_contiguous
        and array.size > _CACHED_CELLS
        and names[1:]
    ):
        return source
    return ArraySource(in_columns(array, [source.positions[name] for name in names]), names)


def _encoded(column: Column, name: str, ladder: Ladder, scale: int) -> np.ndarray:
    if isinstance(ladder, CutLadder):  # Compare with this scale's cuts alone.
        cuts = [cut for cut, depth in zip(ladder.cuts, ladder.depths, strict=True) if depth <= scale]
        coarse = replace(ladder, cuts=cuts, depths=[1] * len(cuts))
        return coarse.encode(column, name, np.int8 if len(cuts) < 127 else np.int32)
    return codes_at(ladder, ladder.encode(column, name), scale)


def kept_codes(answer: Answer, source: Source) -> dict[str, np.ndarray]:
    """Each kept column's codes at its scale. Categories never seen before are reported, and get -1."""
    source = _by_column(source, answer.columns)

    def encode(name: str) -> tuple[str, np.ndarray]:
        column = source.column(source.position(name))
        return name, _encoded(column, name, answer.ladders[name], answer.scales[name].scale)

    with using_threads(None if task_count(source.rows * len(answer.columns)) > 1 else 1):
        codes = dict(run(encode, [(name,) for name in answer.columns]))
    for name, column in codes.items():
        if len(column) and column.min() < 0:
            _warn_of_unseen(name, source.column(source.position(name)).take(np.flatnonzero(column < 0)))
    return codes


def _warn_of_unseen(name: str, unseen: Column) -> None:
    values = unseen.distinct()[0]
    shown = ", ".join(repr(spell(value)) for value in values[:5]) + (", …" if len(values) > 5 else "")
    where = "1 row has a value" if len(unseen) == 1 else f"{len(unseen):,} rows have values"
    warn = getattr(sys.modules.get("distributed"), "warn", warnings.warn)  # On a worker, it tells the client.
    warn(f"In {name!r}, {where} never seen before: {shown}.", RoughcutWarning, stacklevel=5)


def transform(answer: Answer, data: Table | Source, output: Output) -> Any:
    if output not in get_args(Output):
        raise unknown("output", output, get_args(Output))
    source = open_for(answer, data)
    if output == "values":
        return source.select([source.position(name) for name in answer.columns])
    codes = kept_codes(answer, source)
    if output == "codes":
        return source.like({name: (column, None) for name, column in codes.items()})
    labels = {name: answer.ladders[name].labels(answer.scales[name].scale) for name in codes}
    return source.like(
        {name: (column, unique_labels([*labels[name], UNSEEN])) for name, column in codes.items()}
    )
