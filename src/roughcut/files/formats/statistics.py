"""SPSS, Stata and SAS files, with the labels of their variables and values."""

import pickle
import subprocess
import sys
from collections import Counter
from collections.abc import Mapping
from typing import Any

import polars as pl

from roughcut.errors import RoughcutError
from roughcut.files.formats import readstat_script
from roughcut.files.formats.columnar import grid_of
from roughcut.files.grid import Grid, listing
from roughcut.files.limits import MAX_EXPANDED_CELLS, check_shape
from roughcut.files.options import ReadOptions, option

READERS = {
    "SPSS": "read_sav",
    "SPSS portable": "read_por",
    "Stata": "read_dta",
    "SAS": "read_sas7bdat",
    "SAS transport": "read_xport",
}


def read_statistics(data: bytes, kind: str, options: ReadOptions) -> Grid:
    arguments = [READERS[kind], str(max(MAX_EXPANDED_CELLS, len(data))), options.encoding or ""]
    # -P keeps the script's folder off the path, where this file would hide Python's own `statistics`.
    run = subprocess.run(
        [sys.executable, "-P", readstat_script.__file__, *arguments], input=data, capture_output=True
    )
    if run.returncode:
        cause = run.stderr.decode(errors="replace").strip().rpartition("\n")[2] or "its reader crashed"
        raise RoughcutError(
            f"The {kind} file is damaged or cut short, or needs an {option('encoding')} ({cause})."
        )
    frame, (rows, width), descriptions, value_labels = pickle.loads(run.stdout)
    check_shape(rows, width, stored_cells=len(data))
    columns, unlabelled = [], []
    for column in frame.get_columns():
        labels = value_labels.get(column.name, {})
        labelled = _labelled(column, labels, options) if labels else None
        columns.append(column if labelled is None else labelled)
        unlabelled += [column.name] if labelled is None and labels.keys() & set(column.unique()) else []
    grid = grid_of(pl.DataFrame(columns), kind, options, whole_floats=True)
    grid.label(descriptions)
    if unlabelled:
        grid.notes.append(
            f"Kept as numbers, since only some of their values have labels: {listing(unlabelled)}."
        )
    return grid


def _labelled(column: pl.Series, labels: Mapping[Any, str], options: ReadOptions) -> pl.Series | None:
    """The labels in place of the codes, in the codes' order. None where the numbers say more."""
    name, role = column.name, options.role(column.name)
    column = column.alias("codes")  # polars would take some names for patterns.
    codes = set(column.drop_nulls().unique()) - {""}
    if column.dtype.is_numeric():
        codes -= set(options.missing_numbers)
        # A scale with a label at each end only, or an age with one for "refused", is a measurement.
        if role == "number" or (role not in ("text", "exact") and not codes <= labels.keys()):
            return None
    elif column.dtype != pl.String or not codes:
        return column.alias(name)
    ordered = sorted(codes)
    words = [labels.get(code, "").strip() or str(code).removesuffix(".0") for code in ordered]
    times = Counter(words)
    words = [
        f"{word} ({str(code).removesuffix('.0')})" if times[word] > 1 else word
        for code, word in zip(ordered, words, strict=True)
    ]
    dtype = pl.Enum(list(dict.fromkeys(words))) if column.dtype.is_numeric() else pl.String
    return column.replace_strict(ordered, words, default=None, return_dtype=pl.String).cast(dtype).alias(name)
