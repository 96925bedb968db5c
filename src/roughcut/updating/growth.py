"""A system with more columns, more rows or fewer columns, made from one that stays as it is."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from roughcut.engine import records as record
from roughcut.engine.blocks import Blocks
from roughcut.engine.granules import MemoryGranules
from roughcut.engine.protocol import Fields
from roughcut.errors import RoughcutError, unknown
from roughcut.frames.adapting import by_position
from roughcut.frames.from_arrays import ArraySource
from roughcut.table.codes import Codes, Part, pack_columns
from roughcut.table.encoded_table import EncodedTable
from roughcut.table.encoder import Encoder, learner_for
from roughcut.table.encoding import candidate_columns
from roughcut.table.opening import open_table
from roughcut.table.options import TableOptions
from roughcut.table.target import extend_target, find_target
from roughcut.updating.extending import extend_column, known_numbers_in
from roughcut.updating.granules import with_columns, with_rows

# A table, and whether what was proved of the old one still holds for the rows that it had.
Grown = tuple[EncodedTable, bool]


def add_columns(old: EncodedTable, data: Any, keywords: Mapping[str, Any]) -> Grown:
    before = old.in_memory("add_columns")
    inherited = TableOptions(
        scales=old.options.scales, bins=old.options.bins, keep_identifiers=old.options.keep_identifiers
    )
    options = inherited.updated(keywords)
    source = open_table(
        data.reshape(-1, 1) if isinstance(data, np.ndarray) and data.ndim == 1 else data, options
    )
    if source.is_array:
        numbers = [int(name[1:]) + 1 for name in old.given_names if name[:1] == "x" and name[1:].isdecimal()]
        first = max([len(old.given_names), *numbers])
        source = ArraySource(source.native, [f"x{first + offset}" for offset in range(len(source.names))])
    if source.rows != old.target.given_rows:
        raise RoughcutError(
            f"The table has {old.target.given_rows:,} rows, but the new columns have {source.rows:,}."
        )
    if taken := source.positions.keys() & {*old.given_names, old.target.name}:
        raise RoughcutError(f"The table already has a column named {min(taken)!r}.")

    options = options.for_table(source)
    positions = candidate_columns(source, options)
    codes, set_aside = Encoder(source, old.target, options, True, {}).encode(positions)
    table = _with_fields(before.table, before.fields, codes)
    granules, same_labels = with_columns(before, table)
    grown = replace(
        old,
        granules=granules,
        catalog=old.catalog + codes.catalog,
        options=old.options.joined(options),
        set_aside=old.set_aside | set_aside,
        given_names=old.given_names + source.names,
    )
    return grown, same_labels


def _with_fields(table: Blocks, staying: Fields, codes: Codes) -> Blocks:
    """A copy of the table with only the `staying` fields, and after them new ones for these codes."""
    records, layout = record.widened(table.records, table.layout, staying, codes.sizes)
    codes.pack(records, layout[len(staying) :])
    return Blocks.whole(records, layout)


def drop_columns(old: EncodedTable, names: list[str]) -> EncodedTable:
    for name in names:
        if name == old.target.name or name in old.options.coarser_columns:
            raise RoughcutError(
                f"{name!r} cannot be dropped: it is the target, or a level of another column."
            )
        if name not in old.given_names:
            raise unknown("column", name, old.given_names)
    dropped = set(names)
    kept = [column for column, name in enumerate(old.catalog.names) if name not in dropped]
    if not kept:
        raise RoughcutError("That would drop every column.")
    remaining = [name for name in old.given_names if name not in dropped]
    return replace(
        old,
        granules=old.granules.with_fields(kept),
        catalog=old.catalog.take(kept),
        options=old.options.restricted([*remaining, old.target.name]),
        set_aside={name: reason for name, reason in old.set_aside.items() if name not in dropped},
        given_names=remaining,
    )


def add_rows(old: EncodedTable, data: Any, target: Any, sample_weight: Any) -> Grown:
    before, catalog = old.in_memory("add_rows"), old.catalog
    names = catalog.names if isinstance(data, str | os.PathLike) else ()  # A file is read with their types.
    ladders = {name: catalog.ladder(column) for column, name in enumerate(names)}
    source = open_table(data, old.options, ladders)
    source = by_position(source, old.given_names, old.target.name if old.target_is_column else None)
    if target is None and old.target.name not in source.positions:
        raise RoughcutError(
            f"The new rows need their classes: a column {old.target.name!r}, or a second argument."
        )
    _, values, _ = find_target(source, old.target.name if target is None else target)
    longer, used = extend_target(old.target, values, sample_weight)
    source = source if used is None else source.take(used)
    if not source.rows:
        return replace(old, target=longer), True

    learner = learner_for(longer, old.options, copy=True)
    entries, appended = list(catalog.entries), known_numbers_in(source, catalog)
    staying = [column for columns, _ in appended for column in columns.tolist()]
    moving: list[Part] = []
    for column in sorted(set(range(len(catalog.names))).difference(staying)):
        extended = extend_column(old, column, source, learner)
        if isinstance(extended, tuple):
            entries[column], codes = extended
            appended.append((np.array([column]), codes[:, np.newaxis]))
            staying.append(column)
        else:
            moving.append(([column], extended))

    rows, records, layout = before.table.size, before.table.records, before.table.layout
    more = record.new_records(records.shape[1], longer.codes[rows:], longer.weights[rows:], rows)
    pack_columns(more, layout, appended)
    table, catalog = Blocks.whole(record.joined(records, more), layout), replace(catalog, entries=entries)
    if not moving:
        return replace(
            old, granules=with_rows(before, table, len(longer.classes)), catalog=catalog, target=longer
        ), True
    # These columns have new ladders, so all their rows get new codes, in new fields.
    moved = Codes.of(catalog.names, moving)
    order = np.argsort([*staying, *(columns[0] for columns, _ in moving)])
    granules = MemoryGranules(_with_fields(table, staying, moved).with_fields(order), len(longer.classes))
    catalog = (catalog.take(staying) + moved.catalog).take(order.tolist())
    return replace(old, granules=granules, catalog=catalog, target=longer), False
