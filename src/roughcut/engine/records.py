"""How a table lies in memory: one record of 64-bit words for each row.

A column is a *field*, the few bits that its codes need. A set of columns is then a mask, and two rows
agree on it if their masked words are equal. A record carries all that is known about its row, so it can
move: blocks stay contiguous, and can be sent to another machine.

    word 0    row number << 24 | class
    word 1    weight << 28 | label
    words 2…  the fields

Numba freezes these constants into cached kernels: after changing one, delete the `__pycache__` folders.
"""

from collections.abc import Sequence

import numpy as np

from roughcut.parallel import flat_cells, kernel, run, signed, spans, task_count, unsigned

HEAD = 2
ROW_SHIFT, WEIGHT_SHIFT = 24, 28
CLASS_MASK, LABEL_MASK = (1 << ROW_SHIFT) - 1, (1 << WEIGHT_SHIFT) - 1

# A layout has one row for each field, with these four numbers.
WORD, SHIFT, MASK, SIZE = range(4)

# Every layout ends with three fields that are not columns. NOTHING is constant: it stands for a dropped one.
LABEL, CLASS, NOTHING = -3, -2, -1
_BUILT_IN = np.array([[1, 0, LABEL_MASK, 0], [0, 0, CLASS_MASK, 0], [0, 0, 0, 1]], np.int64)


def lay_out(sizes: np.ndarray, after: np.ndarray = _BUILT_IN) -> np.ndarray:
    """A layout for fields with this many codes each, in bits that the layout `after` leaves free."""
    layout = np.empty((len(sizes) + len(_BUILT_IN), 4), np.int64)
    layout[LABEL:] = _BUILT_IN
    layout[:LABEL, SIZE] = sizes
    _place(layout[:LABEL], after[:LABEL])
    return layout


@kernel
def _place(fields: np.ndarray, taken: np.ndarray) -> None:
    free = HEAD * 64
    for field in range(len(taken)):
        free = max(free, taken[field, WORD] * 64 + taken[field, SHIFT] + _bits(taken[field, MASK] + 1))
    for field in range(len(fields)):
        bits = _bits(fields[field, SIZE])
        if free % 64 + bits > 64:
            free += 64 - free % 64
        fields[field, WORD] = free // 64 if bits else 0
        fields[field, SHIFT] = free % 64
        fields[field, MASK] = (1 << bits) - 1
        free += bits


@kernel
def _bits(size: int) -> int:
    bits = 0
    while (1 << bits) < size:
        bits += 1
    return bits


def select_fields(*parts: np.ndarray) -> np.ndarray:
    """A layout made of rows of other layouts."""
    return np.concatenate([*parts, _BUILT_IN])


def field_sizes(layout: np.ndarray) -> np.ndarray:
    """The number of codes of each field that is a column."""
    return layout[:LABEL, SIZE]


def varying_fields(layout: np.ndarray) -> np.ndarray:
    return (field_sizes(layout) > 1).nonzero()[0]


def width_of(layout: np.ndarray) -> int:
    return max(HEAD, int(layout[:, WORD].max()) + 1)


def new_records(width: int, classes: np.ndarray, weights: np.ndarray, first_row: int = 0) -> np.ndarray:
    """Records with empty fields, each labelled with its class."""
    records = np.zeros((len(classes), width), np.int64)
    pieces = spans(len(records), task_count(records.size))
    run(_write_heads, [(records[a:b], classes[a:b], weights[a:b], first_row + a) for a, b in pieces])
    return records


@kernel
def _write_heads(records: np.ndarray, classes: np.ndarray, weights: np.ndarray, first_row: int) -> None:
    for row in range(len(records)):
        records[row, 0] = (first_row + row) << ROW_SHIFT | classes[row]
        records[row, 1] = weights[row] << WEIGHT_SHIFT | classes[row]


def widened(
    records: np.ndarray, layout: np.ndarray, staying: Sequence[int] | np.ndarray, sizes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A copy of the records and its layout: the `staying` fields, and then empty ones of these sizes."""
    fields = layout[np.asarray(staying, np.int64)]
    layout = select_fields(fields, lay_out(sizes, select_fields(fields))[:LABEL])
    width = width_of(layout)
    masks = np.zeros(width, np.int64)
    np.bitwise_or.at(masks, fields[:, WORD], fields[:, MASK] << fields[:, SHIFT])
    masks[:HEAD] = -1
    out = np.empty((len(records), width), np.int64)
    run(_copy_masked, [(records[a:b], masks, out[a:b]) for a, b in spans(len(out), task_count(out.size))])
    return out, layout


@kernel
def _copy_masked(records: np.ndarray, masks: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(records)):
        for word in range(len(masks)):
            out[row, word] = records[row, word] & masks[word] if word < records.shape[1] else 0


def joined(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    out = np.empty((len(top) + len(bottom), top.shape[1]), np.int64)
    run(np.copyto, [(out[a:b], top[a:b]) for a, b in spans(len(top), task_count(top.size))])
    out[len(top) :] = bottom
    return out


def pack(records: np.ndarray, fields: np.ndarray, codes: np.ndarray) -> None:
    """Write a rows × fields matrix of codes into empty fields."""
    if codes.dtype != np.uint8:
        for (word, shift, _, _), column in zip(fields, codes.T, strict=True):
            records[:, word] |= column.astype(np.int64) << shift
        return
    cells = flat_cells(codes)
    run(
        _pack_bytes, [(records, fields, *cells, a, b) for a, b in spans(len(records), task_count(codes.size))]
    )


@kernel
def _pack_bytes(
    records: np.ndarray,
    fields: np.ndarray,
    cells: np.ndarray,
    row_step: int,
    column_step: int,
    start: int,
    stop: int,
) -> None:
    # Tiles of rows by one word's columns stay in the cache whether the cells lie by row or by column.
    for tile in range(start, stop, 512):
        first = 0
        while first < len(fields):
            word, last = fields[first, WORD], first + 1
            while last < len(fields) and fields[last, WORD] == word:
                last += 1
            for row in range(tile, min(tile + 512, stop)):
                packed = 0
                for field in range(first, last):
                    cell = cells[unsigned(row * row_step + field * column_step)]
                    packed |= signed(cell) << fields[unsigned(field), SHIFT]
                records[row, word] |= packed
            first = last


def change_nothing(layout: np.ndarray, maps: Sequence[tuple[int, np.ndarray]]) -> bool:
    """Whether every code in use is mapped to itself."""
    sizes = layout[:, SIZE]
    return all(np.array_equal(codes[: sizes[field]], np.arange(sizes[field])) for field, codes in maps)


def recode(
    records: np.ndarray, layout: np.ndarray, maps: Sequence[tuple[int, np.ndarray]]
) -> tuple[np.ndarray, np.ndarray]:
    """Records and their layout, with one field for each (old field, old code → new code)."""
    old = {field: layout[field].tolist() for field, _ in maps}
    maps = [(field, codes[: old[field][SIZE]]) for field, codes in maps]
    new_layout = lay_out(np.array([max(codes.tolist()) + 1 for _, codes in maps], np.int64))
    # One look-up writes all the scales of a column that share a word.
    tables: dict[tuple[int, int], np.ndarray] = {}
    for (field, codes), (word, shift, _, _) in zip(maps, new_layout.tolist(), strict=False):
        tables[word, field] = tables.get((word, field), 0) | codes << shift
    plan, offset = [], 0
    for (word, field), table in tables.items():
        plan.append((*old[field][:SIZE], offset, word))
        offset += len(table)
    steps = np.array(plan, np.int64).reshape(-1, 5)
    lookup = np.concatenate([*tables.values(), np.empty(0, np.int64)])
    out = np.empty((len(records), width_of(new_layout)), np.int64)
    pieces = spans(len(records), task_count(len(records) * (len(plan) + 4)))
    run(_recode, [(records[a:b], steps, lookup, out[a:b]) for a, b in pieces])
    return out, new_layout


@kernel
def _recode(records: np.ndarray, steps: np.ndarray, lookup: np.ndarray, out: np.ndarray) -> None:
    for tile in range(0, len(records), 256):
        rows = range(unsigned(tile), unsigned(min(tile + 256, len(records))))
        for word in range(out.shape[1]):
            for row in rows:
                out[row, word] = records[row, word] if word < HEAD else 0
        for step in range(len(steps)):
            word, shift, mask = unsigned(steps[step, 0]), steps[step, 1], steps[step, 2]
            offset, new_word = steps[step, 3], unsigned(steps[step, 4])
            for row in rows:
                out[row, new_word] |= lookup[unsigned(offset + (records[row, word] >> shift & mask))]


def codes_of(records: np.ndarray, layout: np.ndarray, fields: int | Sequence[int] | np.ndarray) -> np.ndarray:
    """One field's codes, or a rows × fields matrix of several."""
    word, shift, mask, _ = layout[fields].T
    return records[:, word] >> shift & mask


def rows_of(records: np.ndarray) -> np.ndarray:
    return records[:, 0] >> ROW_SHIFT


def classes_of(records: np.ndarray) -> np.ndarray:
    return records[:, 0] & CLASS_MASK


def weights_of(records: np.ndarray) -> np.ndarray:
    return records[:, 1] >> WEIGHT_SHIFT


def labels_of(records: np.ndarray) -> np.ndarray:
    return records[:, 1] & LABEL_MASK


def renumber(records: np.ndarray, rows: np.ndarray) -> None:
    records[:, 0] = rows << ROW_SHIFT | classes_of(records)


def content_keys(records: np.ndarray) -> list[np.ndarray]:
    """Keys for `lexsort` that hold all of a record but its row number and its class."""
    return list(records[:, 1:].T)


def restamp(records: np.ndarray, classes: np.ndarray, weights: np.ndarray, labels: np.ndarray) -> None:
    records[:, 0] = records[:, 0] & ~CLASS_MASK | classes
    records[:, 1] = weights << WEIGHT_SHIFT | labels
