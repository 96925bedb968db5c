"""How a selection stands on the rows that it was made from, in the terms of `reduce`."""

from roughcut.engine.goal import TIE
from roughcut.search.reduce import Reduction
from roughcut.search.selection.select import Selection
from roughcut.system.state import State


def standing(state: State, selection: Selection) -> tuple[Reduction, list[float]]:
    """The selection with its similarity, and the similarity of its first column, first two, and so on."""
    goal, maps = state.goal("adas"), []
    for column, scale in selection.scales.items():
        ladder, codes = selection.regrouped.get(column) or (state.catalog.ladder(column), slice(None))
        maps.append((column, ladder.parents(scale)[codes]))
    root = goal.root.recode(maps) if maps else goal.root
    prefixes = [root]
    for field in range(len(maps)):
        prefixes.append(prefixes[-1].refine([field]))
    distance = goal.distance(prefixes[-1])

    def is_needed(field: int) -> bool:
        later = range(field + 1, len(maps))
        return goal.distance(prefixes[field].refine(later) if later else prefixes[field]) > distance * (
            1 + TIE
        )

    steps = [goal.score(blocks) for blocks in prefixes[1:]]
    found = Reduction(
        scales=selection.scales,
        score=steps[-1] if steps else goal.score(root),
        full_score=goal.score(),
        exact=prefixes[-1].decided,
        minimal=all(map(is_needed, reversed(range(len(maps))))),
        order=selection.order,
    )
    return found, steps
