"""An answer's columns and scales, applied to any table that has those columns."""

import dataclasses
from collections.abc import Collection, Mapping
from typing import Any, Literal, get_args

import numpy as np
from msgspec.structs import replace

from roughcut.errors import RoughcutError, unknown
from roughcut.frames.adapting import by_position
from roughcut.frames.column import Column
from roughcut.frames.from_arrays import ArraySource
from roughcut.frames.names import matching
from roughcut.frames.sources import Coded, Source
from roughcut.frames.types import Names, Table
from roughcut.model.answer import Answer
from roughcut.model.unusual import Unusual, remarks, unusual_in
from roughcut.parallel import run, task_count, using_threads
from roughcut.scales.ladders import CutLadder, Ladder, codes_at
from roughcut.scales.sorting import in_columns
from roughcut.scales.spelling import UNSEEN, as_kind, unique_labels
from roughcut.table.opening import open_as_given
from roughcut.table.options import as_names

Output = Literal["labels", "codes", "values"]

_CACHED_CELLS = 1 << 19


def no_bins(answer: Answer, wanted: str) -> RoughcutError:
    return RoughcutError(
        f"The method {answer.method!r} keeps columns and learns no bins, so its result has no {wanted}. "
        "transform gives the kept columns' values, for a model of your own."
    )


def file_options(answer: Answer) -> dict[str, Any]:
    """Read every row, and type only the kept columns. The model says which spellings are one value."""
    return {
        "ignore": (),
        "columns": answer.columns,
        "case_sensitive": True,
        "compact": False,
        "keep_empty_rows": True,
    }


def open_for(answer: Answer, data: Table | Source) -> Source:
    """The table, after checking that it has the kept columns."""
    source = open_as_given(data, answer.options, answer.ladders, **file_options(answer))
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


def as_trained(answer: Answer, source: Source, name: str) -> Column:
    """A kept column, with its values read as they were in training."""
    column, ladder, options = source.column(source.position(name)), answer.ladders[name], answer.options
    known = set(ladder.values) if column.kind == "text" and not isinstance(ladder, CutLadder) else ()
    column = options.reading.applied(name, column, options.missing, known)
    if isinstance(ladder, CutLadder):
        return as_kind(column, ladder.kind, name)
    loosely_cased = (source.loosely_cased or options.reading.from_file) and not options.case_sensitive
    return dataclasses.replace(column, loosely_cased=loosely_cased)


@dataclasses.dataclass(frozen=True)
class BinnedRows:
    """A new table, as a model sees it."""

    answer: Answer
    source: Source
    codes: dict[str, np.ndarray]  # Of each kept column, at its scale. A category never seen before has -1.
    unusual: list[Unusual]

    def columns(self, labelled: bool) -> dict[str, Coded]:
        """The kept columns as codes, with or without their labels."""

        def labels(name: str) -> list[str]:
            return unique_labels([*self.answer.ladders[name].labels(self.answer.scales[name].scale), UNSEEN])

        return {name: (codes, labels(name) if labelled else None) for name, codes in self.codes.items()}

    def explanation(self, columns: Mapping[str, Coded], carry: Names) -> Any:
        """A table of these columns, after the carried ones and before what is unusual about each row."""
        return _beside(self.source, {**columns, "unusual": remarks(self.unusual, self.source.rows)}, carry)


def binned(answer: Answer, data: Table | Source, quiet: bool = False) -> BinnedRows:
    """Every route to a prediction goes through here. Unless `quiet`, unusual values give a warning."""
    if answer.raw:
        raise no_bins(answer, "codes")
    source = open_for(answer, data)
    by_column = _by_column(source, answer.columns)

    def encode(name: str) -> tuple[np.ndarray, list[Unusual]]:
        column = as_trained(answer, by_column, name)
        codes = _encoded(column, name, answer.ladders[name], answer.scales[name].scale)
        return codes, unusual_in(answer, name, column, codes)

    with using_threads(None if task_count(source.rows * len(answer.columns)) > 1 else 1):
        encoded = run(encode, [(name,) for name in answer.columns])
    unusual = [one for _, found in encoded for one in found]
    for one in () if quiet else unusual:
        one.warn()
    return BinnedRows(
        answer,
        source,
        {name: codes for name, (codes, _) in zip(answer.columns, encoded, strict=True)},
        unusual,
    )


def carried_positions(source: Source, carry: Names, taken: Collection[str]) -> list[int]:
    """`taken` are the names of the output's other columns."""
    names = matching(as_names(carry), source.positions, spared=taken)
    if clash := next((name for name in names if name in taken), None):
        raise RoughcutError(f"{clash!r} cannot be carried: the output has a column of that name already.")
    return [source.position(name) for name in names]


def _beside(source: Source, columns: Mapping[str, Coded], carry: Names) -> Any:
    return source.like(columns, carried_positions(source, carry, columns))


def transform(answer: Answer, data: Table | Source, output: Output, carry: Names = ()) -> Any:
    if output not in get_args(Output):
        raise unknown("output", output, get_args(Output))
    if output == "values" or (answer.raw and output == "labels"):
        source = open_for(answer, data)
        return source.select(
            [*carried_positions(source, carry, answer.columns), *map(source.position, answer.columns)]
        )
    rows = binned(answer, data)
    return _beside(rows.source, rows.columns(labelled=output == "labels"), carry)
