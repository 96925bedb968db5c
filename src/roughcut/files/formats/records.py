"""JSON Lines and LIBSVM, where each row names the values that it has."""

import io
import re

import msgspec
import numpy as np
import polars as pl

from roughcut.errors import RoughcutError
from roughcut.files.formats.columnar import grid_of
from roughcut.files.grid import VERBATIM, Grid
from roughcut.files.limits import check_shape
from roughcut.files.options import ReadOptions

_Record = dict[str, object]


def read_json(data: bytes, kind: str, options: ReadOptions) -> Grid:
    """One object on each line, or an array of objects. One inside another gives names like `address.city`."""
    try:
        if kind == "JSON":
            objects = msgspec.json.decode(data, type=list[_Record])
        else:
            objects = msgspec.json.Decoder(_Record).decode_lines(data)
        rows = list(map(_flat, objects))
    except (msgspec.MsgspecError, RecursionError) as error:
        raise RoughcutError(
            f"It looks like JSON, but is neither an object on each line nor an array of objects ({error})."
        ) from error
    if len(rows) == 1 and b"\n" in data.strip() and kind != "JSON":
        raise RoughcutError(
            "It is one JSON document, not a table. Write an object for each row, one on each line."
        )
    names = list({name: None for row in rows for name in row})
    check_shape(len(rows), len(names), stored_cells=len(data))
    grid = Grid.named(names)
    grid.facts.append(kind)
    grid.line_word, grid.declared = "object", dict.fromkeys(grid.names, "any")
    grid.fill([[row.get(name) for name in names] for row in rows], range(1, len(rows) + 1))
    return grid


def _flat(record: _Record, prefix: str = "") -> dict[str, str]:
    """The values as text, so that they get their meaning where all cells do. A list stays in JSON."""
    cells: dict[str, str] = {}
    for name, value in record.items():
        if isinstance(value, dict):
            cells |= _flat(value, f"{prefix}{name}.")
        elif isinstance(value, str | None):
            cells[prefix + name] = value or ""
        else:
            cells[prefix + name] = VERBATIM * isinstance(value, float) + msgspec.json.encode(value).decode()
    return cells


def read_libsvm(data: bytes, kind: str, options: ReadOptions) -> Grid:
    """The columns are named by their indexes, `x1`, `x2` and so on, and the label `y` comes last."""
    from sklearn.datasets import load_svmlight_file

    try:
        matrix, labels = load_svmlight_file(io.BytesIO(data), zero_based=True)
    except (ValueError, OverflowError) as error:
        raise RoughcutError(
            f"It looks like LIBSVM, but a line is not `label index:value …` ({error})."
        ) from error
    # A later file may have only zeros in the first or last columns that a model needs.
    needed = [int(name[1:]) for name in options.expected_names if re.fullmatch("x[0-9]{1,6}", name)]
    first, end = 0 if 0 in needed or 0 in matrix.indices else 1, max([matrix.shape[1] - 1, *needed]) + 1
    check_shape(len(labels), end + 1, stored_cells=len(data))
    matrix.resize(len(labels), end)
    cells = np.column_stack([matrix.toarray()[:, first:], labels])
    frame = pl.DataFrame(cells, [*(f"x{index}" for index in range(first, end)), "y"], orient="row")
    grid = grid_of(frame, kind, options, whole_floats=True)
    grid.target = grid.frame.columns[-1]
    return grid
