"""From a table to an `EncodedTable`: its target, the columns on offer, and their records."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from msgspec.structs import replace

from roughcut.engine.granules import MemoryGranules
from roughcut.engine.sparse.blocks import SparseBlocks
from roughcut.engine.sparse.cells import SparseCells
from roughcut.errors import RoughcutError
from roughcut.frames.sources import Source
from roughcut.scales.ladders import Ladder
from roughcut.table.encoded_table import EncodedTable
from roughcut.table.encoder import Encoder
from roughcut.table.options import TableOptions
from roughcut.table.target import EncodedTarget, find_target, make_target


def candidate_columns(
    source: Source, options: TableOptions, target: str | None = None, target_position: int | None = None
) -> list[int]:
    """The positions of the columns that may be chosen, after checking the names in the options."""
    for name in (*options.described, *options.coarser_columns, *options.ignore, *options.keep):
        if name not in source.positions and name != target:
            source.position(name)
    for name in options.keep:
        if name in options.ignore or name in options.coarser_columns:
            raise RoughcutError(f"Column {name!r} cannot be kept: it is also named in ignore or levels.")
    scaled = [name for name in options.described if name != target]
    if twice := next((name for name in scaled if scaled.count(name) > 1), None):
        raise RoughcutError(f"Name {twice!r} in only one of categorical, ordinal, hierarchies and levels.")
    declared = set(source.declared_ignored).difference(options.keep, options.described)
    left_out = {*options.ignore, *options.coarser_columns, *declared}
    if target_position is not None:
        if target in (*options.keep, *options.ignore, *options.coarser_columns):
            raise RoughcutError(f"{target!r} is the target, so it cannot be named in keep, ignore or levels.")
        left_out.add(source.names[target_position])
    positions = [position for position, name in enumerate(source.names) if name not in left_out]
    if target and not positions:
        raise RoughcutError(f"The table has no columns to choose from, only the target {target!r}.")
    return positions


def encode_table(
    source: Source,
    target: Any,
    options: TableOptions,
    sample_weight: Any = None,
    copy: bool = False,
    pinned: Mapping[str, Ladder] | None = None,
) -> EncodedTable:
    """`copy` makes the table safe from later changes to the source. `pinned` ladders stay while they fit."""
    name, values, target_position = find_target(source, target)
    positions = candidate_columns(source, options, name, target_position)
    made = make_target(name, values, options, sample_weight)
    codes, set_aside = Encoder(source, made, options, copy, pinned or {}).encode(positions)
    # A table that is copied is one that may grow, and only records can.
    whole = codes.blocks(made.codes, made.weights, may_be_sparse=not copy)
    ranks = partial(_ranks, source, made, options, codes.catalog.names)
    return EncodedTable(
        MemoryGranules(whole, len(made.classes)),
        codes.catalog,
        made,
        options,
        set_aside,
        source.names,
        target_position is not None,
        rank_values=ranks if isinstance(whole, SparseBlocks) else None,
    )


def _ranks(
    source: Source, target: EncodedTarget, options: TableOptions, names: list[str], columns: Sequence[int]
) -> SparseCells:
    encoder = Encoder(source, target, replace(options, scales="none"), False, {})
    return encoder.encode([source.position(names[column]) for column in columns])[0].cells(len(target.codes))
