"""How a table lies in memory: one record of 64-bit words for each row.

A column is a *field*, the few bits that its codes need. A set of columns is then a mask, and two rows
agree on it if their masked words are equal. A record carries all that is known about its row, so it can
move: blocks stay contiguous, and can be sent to another machine.

    word 0    row number << 24 | class
    word 1    weight << 28 | label
    words 2…  the fields

The *class* is the row's target. The *label* is what a method must tell apart, and starts as the class. The
*weight* is the number of rows that the record stands for. In every kernel, `records` is rows × words, and
`layout` or `fields` is fields × (WORD, SHIFT, MASK, SIZE); both are int64.
"""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from roughcut.parallel import flat_cells, inlined, kernel, run, signed, spans, subkernel, task_count, unsigned

Fields = Sequence[int] | np.ndarray
Maps = Sequence[tuple[int, np.ndarray]]  # Fields, each with a new code for each of its codes.

ROW_WORD, WEIGHT_WORD = CLASS_WORD, LABEL_WORD = 0, 1
HEAD = 2  # The words before the fields.
ROW_SHIFT, WEIGHT_SHIFT = 24, 28
CLASS_MASK, LABEL_MASK = (1 << ROW_SHIFT) - 1, (1 << WEIGHT_SHIFT) - 1

# A layout has a row for each field. Its code is `record[WORD] >> SHIFT & MASK`, and is below SIZE.
WORD, SHIFT, MASK, SIZE = range(4)
# A kernel's *plan* is a layout that has, in place of SIZE, where each field's codes start in a flat array.
OFFSET = SIZE
# `bounds` has a row for each block: its first record, and the one past its last.
START, STOP = range(2)

# Every layout ends with three fields that are not columns. NOTHING is constant: it stands for a dropped one.
LABEL, CLASS, NOTHING = -3, -2, -1
_BUILT_IN = np.array([[LABEL_WORD, 0, LABEL_MASK, 0], [CLASS_WORD, 0, CLASS_MASK, 0], [0, 0, 0, 1]], np.int64)


def lay_out(sizes: np.ndarray, after: np.ndarray = _BUILT_IN) -> np.ndarray:
    """A layout for fields with this many codes each, in bits that the layout `after` leaves free."""
    layout = np.empty((len(sizes) + len(_BUILT_IN), 4), np.int64)
    layout[LABEL:] = _BUILT_IN
    layout[:LABEL, SIZE] = sizes
    _place(layout[:LABEL], after[:LABEL])
    return layout


@kernel
def _place(fields: np.ndarray, taken: np.ndarray) -> None:
    """Fill in WORD, SHIFT and MASK of `fields`, after the last of `taken`. No field straddles two words."""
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


@subkernel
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
    """`classes` and `weights` have an entry for each record."""
    for row in range(len(records)):
        records[row, ROW_WORD] = (first_row + row) << ROW_SHIFT | classes[row]
        records[row, WEIGHT_WORD] = weights[row] << WEIGHT_SHIFT | classes[row]


def widened(
    records: np.ndarray, layout: np.ndarray, staying: Fields, sizes: np.ndarray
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
    """`masks` has the bits to keep for each word of `out`, which may be wider than `records`."""
    for row in range(len(records)):
        for word in range(len(masks)):
            out[row, word] = records[row, word] & masks[word] if word < records.shape[1] else 0


def joined(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """`np.concatenate`, on all threads. `top` is much the larger."""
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
    cells, pieces = flat_cells(codes), spans(len(records), task_count(codes.size))
    run(_pack_bytes, [(records, fields, *cells, a, b) for a, b in pieces])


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
    """Pack rows start:stop. `cells` and the two steps are a rows × fields matrix, from `flat_cells`."""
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


def codes_in_use(layout: np.ndarray, maps: Maps) -> Maps:
    """The maps without the code for missing values, where a field has none."""
    return [(field, codes[: layout.item(field, SIZE)]) for field, codes in maps]


def change_nothing(layout: np.ndarray, maps: Maps) -> bool:
    """Whether every code in use is mapped to itself."""
    sizes = layout[:, SIZE]
    return all(np.array_equal(codes[: sizes[field]], np.arange(sizes[field])) for field, codes in maps)


def recode(records: np.ndarray, layout: np.ndarray, maps: Maps) -> tuple[np.ndarray, np.ndarray]:
    """Records and their layout, with one field for each (old field, old code → new code)."""
    maps = codes_in_use(layout, maps)
    new_layout = lay_out(np.array([max(codes.tolist()) + 1 for _, codes in maps], np.int64))
    # One look-up writes all the scales of a column that share a word.
    tables: dict[tuple[int, int], np.ndarray] = {}
    for (field, codes), (word, shift, _, _) in zip(maps, new_layout.tolist(), strict=False):
        tables[word, field] = tables.get((word, field), 0) | codes << shift
    plan, lookup = lookup_plan(layout, [(field, table) for (_, field), table in tables.items()])
    new_words = np.array([word for word, _ in tables], np.int64)
    out = np.empty((len(records), width_of(new_layout)), np.int64)
    pieces = spans(len(records), task_count(len(records) * (len(plan) + 4)))
    run(_recode, [(records[a:b], plan, lookup, new_words, out[a:b]) for a, b in pieces])
    return out, new_layout


def lookup_plan(layout: np.ndarray, maps: Maps) -> tuple[np.ndarray, np.ndarray]:
    """A plan with a row for each (field, value of each code), and those values end to end."""
    plan = layout.take([field for field, _ in maps], axis=0)
    plan[:, OFFSET] = list(accumulate((len(values) for _, values in maps), initial=0))[:-1]
    return plan, np.concatenate([np.empty(0, np.int64), *(values for _, values in maps)])


@kernel
def _recode(
    records: np.ndarray, plan: np.ndarray, lookup: np.ndarray, new_words: np.ndarray, out: np.ndarray
) -> None:
    """`plan` and `lookup` come from `lookup_plan`. `new_words` has the word of `out` that each step fills."""
    for tile in range(0, len(records), 256):
        rows = range(unsigned(tile), unsigned(min(tile + 256, len(records))))
        for word in range(out.shape[1]):
            for row in rows:
                out[row, word] = records[row, word] if word < HEAD else 0
        for step in range(len(plan)):
            word, shift, mask = unsigned(plan[step, WORD]), plan[step, SHIFT], plan[step, MASK]
            offset, new_word = plan[step, OFFSET], unsigned(new_words[step])
            for row in rows:
                out[row, new_word] |= lookup[unsigned(offset + (records[row, word] >> shift & mask))]


def codes_of(records: np.ndarray, layout: np.ndarray, fields: int | Fields) -> np.ndarray:
    """One field's codes, or a rows × fields matrix of several."""
    word, shift, mask, _ = layout[fields].T
    return records[:, word] >> shift & mask


def rows_of(records: np.ndarray) -> np.ndarray:
    return records[:, ROW_WORD] >> ROW_SHIFT


def classes_of(records: np.ndarray) -> np.ndarray:
    return records[:, CLASS_WORD] & CLASS_MASK


def weights_of(records: np.ndarray) -> np.ndarray:
    return records[:, WEIGHT_WORD] >> WEIGHT_SHIFT


def labels_of(records: np.ndarray) -> np.ndarray:
    return records[:, LABEL_WORD] & LABEL_MASK


@inlined
def class_at(records: np.ndarray, row: int) -> int:
    return records[row, CLASS_WORD] & CLASS_MASK


@inlined
def weight_at(records: np.ndarray, row: int) -> int:
    return records[row, WEIGHT_WORD] >> WEIGHT_SHIFT


@inlined
def label_at(records: np.ndarray, row: int) -> int:
    return records[row, LABEL_WORD] & LABEL_MASK


@inlined
def slot_at(records: np.ndarray, row: int, plan: np.ndarray, field: int) -> int:
    """Where the record's code in one field of a plan lies in the plan's flat array."""
    at = unsigned(field)
    code = records[row, unsigned(plan[at, WORD])] >> plan[at, SHIFT] & plan[at, MASK]
    return unsigned(plan[at, OFFSET] + code)


def renumber(records: np.ndarray, rows: np.ndarray) -> None:
    records[:, ROW_WORD] = rows << ROW_SHIFT | classes_of(records)


def content_keys(records: np.ndarray) -> list[np.ndarray]:
    """Keys for `lexsort` that hold all of a record but its row number and its class."""
    return list(records[:, WEIGHT_WORD:].T)


def restamp(records: np.ndarray, classes: np.ndarray, weights: np.ndarray, labels: np.ndarray) -> None:
    """Give the records these classes, weights and labels, in place."""
    records[:, CLASS_WORD] = records[:, CLASS_WORD] & ~CLASS_MASK | classes
    records[:, WEIGHT_WORD] = weights << WEIGHT_SHIFT | labels
