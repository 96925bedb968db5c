"""How a selection scores on the rows that it was made from, in the terms of `reduce`."""

import numpy as np

from roughcut.engine.criterion import TIE
from roughcut.engine.halving import core_of
from roughcut.engine.methods import ADAS
from roughcut.engine.partition import condensed
from roughcut.engine.requirements import Tolerance
from roughcut.model.found import Found
from roughcut.model.training import Training
from roughcut.table.encoded_table import EncodedTable, Regrouped, Scales


def scored_on_table(table: EncodedTable, scales: Scales, order: list[int], regrouped: Regrouped) -> Training:
    """The scores are similarities."""
    criterion = table.criterion(ADAS)
    maps = table.maps(scales.items(), regrouped)
    root, fields = criterion.root, np.arange(len(maps))
    if maps and root.size:
        # Condensing keeps only the classes, which are the labels where the table is consistent.
        consistent = table.granules.consistent
        root = condensed(root, maps, len(criterion.class_weights)) if consistent else root.recode(maps)
    blocks = root.refine(fields) if maps else root
    as_good = Tolerance(criterion, float(criterion.distance(blocks)) * (1 + TIE))
    minimal = len(core_of(as_good, root, fields)) == len(maps)
    found = Found(
        scales=scales,
        score=criterion.score(blocks),
        exact=blocks.decided,
        minimal=minimal,
        order=order,
        regrouped=regrouped,
    )
    return Training(table, criterion, found)
