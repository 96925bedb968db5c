"""From what a user hands over to an encoded table."""

import os
from collections.abc import Mapping
from typing import Any

from roughcut.engine import records as record
from roughcut.engine.blocks import Blocks
from roughcut.frames.sources import Source, as_source
from roughcut.scales.ladders import GroupLadder, Ladder
from roughcut.table.encoded_table import EncodedTable
from roughcut.table.encoding import Encoder, candidate_columns
from roughcut.table.options import TableOptions
from roughcut.table.target import find_target, make_target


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
        "case_sensitive": options.case_sensitive,
        "types": {name: ladder.kind for name, ladder in ladders.items() if not _holds_truths(ladder)},
    }


def _holds_truths(ladder: Ladder) -> bool:
    return isinstance(ladder, GroupLadder) and any(isinstance(value, bool) for value in ladder.stored[:2])


def open_table(
    data: Any, options: TableOptions, ladders: Mapping[str, Ladder] | None = None, **reading: Any
) -> Source:
    if isinstance(data, str | os.PathLike):
        from roughcut.files import read_table

        data = read_table(data, **reading_options(options, ladders or {}) | reading)
    source = as_source(data)
    source.loosely_cased &= not options.case_sensitive
    return source


def encode_table(
    source: Source,
    target: Any,
    options: TableOptions,
    sample_weight: Any = None,
    copy: bool = False,
    pinned: Mapping[str, Ladder] | None = None,
) -> EncodedTable:
    """`copy` makes the state safe from later changes to the source. `pinned` ladders stay while they fit."""
    if source.on_cluster:
        from roughcut.cluster.encoding.table import encode_on_cluster

        return encode_on_cluster(source, target, options, sample_weight, pinned or {})
    name, values, own_position = find_target(source, target)
    positions = candidate_columns(source, options, name, own_position)
    made = make_target(name, values, options, sample_weight)
    codes, set_aside = Encoder(source, made, options, copy, pinned or {}).encode(positions)
    layout = record.lay_out(codes.sizes)
    records = record.new_records(record.width_of(layout), made.codes, made.weights)
    codes.pack(records, layout)
    table = Blocks.whole(records, layout)
    return EncodedTable(
        table, codes.catalog, made, options, set_aside, source.names, own_position is not None
    )
