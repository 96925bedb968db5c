"""More rows for one column: on its ladder while that fits, and on a new one when it no longer does."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from roughcut.errors import RoughcutError
from roughcut.frames.column import Column, inferred, stacked, text_column
from roughcut.frames.sources import Source
from roughcut.parallel import spans
from roughcut.scales import hierarchies
from roughcut.scales.encoded import Encoded, Scaled
from roughcut.scales.ladders import CutLadder, GroupLadder, Ladder
from roughcut.scales.learning import Learner
from roughcut.scales.small_numbers import ByteColumns
from roughcut.scales.spelling import as_kind, find_values, spell
from roughcut.table.catalog import Catalog
from roughcut.table.encoded_table import EncodedTable
from roughcut.table.encoder import encode_column

_FEWEST_FOR_A_TREND = 8
_CELLS_A_BATCH = 1 << 20


def known_numbers_in(source: Source, catalog: Catalog) -> list[tuple[np.ndarray, np.ndarray]]:
    """The columns whose new rows hold only numbers that have been seen, in batches, with their codes."""
    types, groups = source.number_types(), defaultdict(list)
    for column, entry in enumerate(catalog.entries):
        if isinstance(entry, tuple) and isinstance(entry[0], ByteColumns):
            position = source.position(catalog.names[column])
            if types[position] is not None:
                groups[entry[0], types[position]].append((position, column, entry[1]))
    batches = []
    for (known, _), group in groups.items():
        group.sort()
        for a, b in spans(len(group), len(group) * source.rows // _CELLS_A_BATCH):
            positions, columns, places = np.array(group[a:b]).T
            fitting, codes = known.encode(places, source.matrix(positions.tolist()))
            batches += [(columns[fitting], codes)] if len(fitting) else []
    return batches


def extend_column(
    old: EncodedTable, column: int, source: Source, learner: Learner
) -> tuple[Scaled, np.ndarray] | Encoded:
    """The new rows' codes if the old codes can stay, and otherwise the whole column encoded again."""
    name, scaled = old.catalog.names[column], old.catalog.scaled(column)
    ladder: Ladder | None = scaled.ladder
    new = source.column(source.position(name))
    if name in old.options.levels:
        assert isinstance(ladder, GroupLadder)
        coarser = [source.column(source.position(other)) for other in old.options.levels[name]]
        new = _as_categories(new, ladder)
        ladder = hierarchies.ladder_of_columns(name, new, coarser, ladder)

    if isinstance(scaled.ladder, CutLadder):
        new = as_kind(new, scaled.ladder.kind, name)
    codes = scaled.ladder.encode(new, name)
    given = name in old.options.hierarchies or name in old.options.levels
    fits = codes.min() >= 0 and (given or _bins_fit(scaled, new, codes, old.options.ladder_bins))
    if fits and codes.max() < scaled.ladder.size:
        if scaled.by_code is None:
            piece = (
                _as_categories(new, ladder)
                if isinstance(ladder, GroupLadder)
                else new.take(np.arange(len(new)))
            )
            scaled = replace(scaled, pieces=(*scaled.pieces, piece))
        return scaled, codes.astype(np.uint8 if scaled.ladder.size <= 256 else np.int32)

    top = old.original(column)
    if scaled.ladder.kind == new.kind != "text":
        top = inferred(top)  # Numbers that are taken as categories are stacked faster as numbers.
    if isinstance(scaled.ladder, GroupLadder) and "text" in (top.kind, new.kind):
        whole = _stacked_categories(name, top, new, scaled.ladder, name in old.options.ordinal)
    else:
        whole = stacked(top, new)
    return encode_column(
        name, whole, old.options, learner, ladder if fits or name in old.options.levels else None
    )


def _bins_fit(scaled: Scaled, new: Column, codes: np.ndarray, bins: int) -> bool:
    if isinstance(ladder := scaled.ladder, GroupLadder):
        if scaled.by_code is not None:
            return True
        # An order may list values that had no row, and so share a bin with their neighbours.
        seen = {value for piece in scaled.pieces for value in piece.distinct()[0]}
        return len(seen) > ladder.size - ladder.missing or seen >= set(
            _as_categories(new, ladder).distinct()[0]
        )
    present = ~new.missing()
    numbers = new.data[present]
    if scaled.by_code is not None:  # Each value had a bin to itself, so a new value needs one too.
        return np.array_equal(scaled.by_code.data[codes[present]], numbers)
    if not (ladder.cuts and len(numbers)):
        return not len(numbers)
    # Rows that fit the range of some of the first rows fit that of them all.
    later = [*scaled.pieces[1:], new]
    return any(_within(scaled.pieces[0].take(slice(None, None, step)), later, bins) for step in (64, 1))


def _within(first: Column, later: list[Column], bins: int) -> bool:
    """Bins no longer fit when rows pile up beyond the range that they were learned from."""
    learned = first.data[np.isfinite(first.data) & ~first.missing()]
    if not len(learned):
        return False
    low, high = learned.min(), learned.max()

    def beyond(piece: Column) -> int:
        outside = (piece.data < low) | (piece.data > high)
        return int((outside & np.isfinite(piece.data) & ~piece.missing()).sum())

    if beyond(later[-1]) >= max(_FEWEST_FOR_A_TREND, (~later[-1].missing()).sum() / 2):
        return False
    return sum(map(beyond, later)) <= max(_FEWEST_FOR_A_TREND, len(learned) / bins)


def _as_categories(new: Column, ladder: GroupLadder) -> Column:
    """The column as text, with each value that the ladder knows in the ladder's spelling and type."""
    values, codes = (new.categories, new.data) if new.kind == "text" else new.distinct()
    found = find_values(values, ladder.values, new.loosely_cased)
    known = [value if at < 0 else ladder.values[at] for value, at in zip(values, found, strict=True)]
    return text_column(codes.copy(), known, new.ordered)


def _stacked_categories(name: str, top: Column, new: Column, ladder: GroupLadder, reordered: bool) -> Column:
    top, bottom = top if top.kind == "text" else top.as_text(), _as_categories(new, ladder)
    whole = stacked(top, bottom)
    if not ladder.values:  # Every old value is missing, so the new ones say what kind of column this is.
        return replace(whole, ordered=new.ordered) if new.kind == "text" else inferred(whole)
    if ladder.ordered and not reordered and (unseen := set(bottom.distinct()[0]) - set(ladder.values)):
        if not (new.ordered and set(ladder.values) <= set(bottom.categories)):
            raise RoughcutError(
                f"Column {name!r} is ordered, and {min(map(spell, unseen))!r} has no place in its order. "
                "Give the new rows as an ordered categorical that lists all the values."
            )
        return hierarchies.in_order(name, whole, bottom.categories)
    return whole if ladder.kind == "text" else inferred(whole)
