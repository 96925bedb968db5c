"""How a selection stands on the rows that it was made from, in the terms of `reduce`."""

from dataclasses import replace

import numpy as np

from roughcut.engine.goal import TIE, Goal
from roughcut.engine.halving import core_of
from roughcut.engine.partition import condensed
from roughcut.search.reduce import Reduction
from roughcut.search.selection.select import Selection
from roughcut.system.state import State


def standing(state: State, goal: Goal, selection: Selection) -> Reduction:
    maps = state.maps_through(selection.scales, selection.regrouped)
    root, fields = goal.root, np.arange(len(maps))
    if maps and root.size:
        # Condensing keeps only the classes, which are the labels where the table is consistent.
        root = (
            condensed(root, maps, len(goal.class_weights)) if goal.granules.consistent else root.recode(maps)
        )
    blocks = root.refine(fields) if maps else root
    as_good = replace(goal, slack=float(goal.distance(blocks)) * (1 + TIE))
    return Reduction(
        scales=selection.scales,
        score=goal.score(blocks),
        full_score=goal.score(),
        exact=blocks.decided,
        minimal=len(core_of(as_good, root, fields)) == len(maps),
        order=selection.order,
    )
