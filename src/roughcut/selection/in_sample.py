"""How a selection stands on the rows that it was made from, in the terms of `reduce`."""

from dataclasses import replace

import numpy as np

from roughcut.engine.criterion import TIE, Criterion
from roughcut.engine.halving import core_of
from roughcut.engine.partition import condensed
from roughcut.reduction.search import Reduction
from roughcut.selection.search import Selection
from roughcut.table.encoded_table import EncodedTable


def fit_on_table(table: EncodedTable, criterion: Criterion, selection: Selection) -> Reduction:
    maps = table.maps_through(selection.scales, selection.regrouped)
    root, fields = criterion.root, np.arange(len(maps))
    if maps and root.size:
        # Condensing keeps only the classes, which are the labels where the table is consistent.
        root = (
            condensed(root, maps, len(criterion.class_weights))
            if criterion.granules.consistent
            else root.recode(maps)
        )
    blocks = root.refine(fields) if maps else root
    as_good = replace(criterion, slack=float(criterion.distance(blocks)) * (1 + TIE))
    return Reduction(
        scales=selection.scales,
        score=criterion.score(blocks),
        full_score=criterion.score(),
        exact=blocks.decided,
        minimal=len(core_of(as_good, root, fields)) == len(maps),
        order=selection.order,
    )
