"""An earlier answer beside the table as it is now, and beside the answer that replaces it."""

from roughcut.model.answer import Answer, Changes
from roughcut.scales.ladders import Scale
from roughcut.splits.starting import Earlier, Start
from roughcut.table.encoded_table import EncodedTable


def start_of(table: EncodedTable, old: Answer) -> Start:
    """The old columns that the table still has."""
    start, positions = {}, table.catalog.positions
    for name, scale in old.scales.items():
        if name in positions:
            rows = [(table.used_row(one), table.used_row(other)) for one, other in scale.witnesses or ()]
            pairs = [(one, other) for one, other in rows if one is not None and other is not None]
            start[positions[name]] = Earlier(old.ladders[name], scale.scale, pairs)
    return start


def changes_between(old: Answer, new: Answer) -> Changes:
    return Changes(
        added=[name for name in new.columns if name not in old.scales],
        removed=[name for name in old.columns if name not in new.scales],
        rescaled={
            name: [old.scales[name].scale, new.scales[name].scale]
            for name in new.columns
            if name in old.scales and _moved(old.scales[name], new.scales[name])
        },
    )


def _moved(before: Scale, after: Scale) -> bool:
    """A new category moves nothing by joining a group, or by having one to itself."""
    was, now = (
        {value: label for label, values in (scale.groups or {}).items() for value in values}
        for scale in (before, after)
    )
    pairs = {(was[value], now[value]) for value in was.keys() & now.keys()}
    regrouped = any(len(set(labels)) < len(pairs) for labels in zip(*pairs, strict=True))
    return regrouped or (before.scale, before.cuts) != (after.scale, after.cuts)
