"""The one enumerator: minimal hitting sets of the edges known so far, each checked on the table."""

from collections.abc import Iterator

import numpy as np

from roughcut.enumeration.conflicts import CALL, Batch, Conflicts
from roughcut.enumeration.hitting import HittingSets

_VISITS = 1 << 17  # Between two looks at the clock.
_LARGEST_BATCH = 1 << 14
_WORK_A_BATCH = 1 << 18


class Search(HittingSets):
    """The minimal sufficient sets of steps."""

    def __init__(self, conflicts: Conflicts, costs: np.ndarray) -> None:
        super().__init__(conflicts.edges, conflicts.owners, costs)
        self._conflicts = conflicts
        self._streak = 4  # Rises with each set that was sufficient, and halves at a failure.

    def advance(self, ceiling: float, most: int) -> Batch:
        """Search a little, for up to `most` sets that cost less than `ceiling`. It may fall between calls."""
        conflicts, visited = self._conflicts, self.visited
        if conflicts.complete:
            batch = self.search(ceiling, most, _VISITS)
        else:
            batch = self._checked(ceiling, min(most, 1 + self._streak) if conflicts.checks_batches else 1)
        # A visit costs as much as splitting a record or two, and more as the bit sets grow.
        price = 2 + len(conflicts.edges) // 1024 + len(conflicts.owners) // 512
        conflicts.work += 2 * CALL + price * (self.visited - visited)
        return batch

    def _checked(self, ceiling: float, most: int) -> Batch:
        bookmark = self.bookmark() if most > 1 else None
        steps, sizes = self.search(ceiling, most, _VISITS)
        if bookmark and len(sizes):
            failure = self._conflicts.first_failure(steps, sizes)
            if failure == len(sizes):
                self._streak += len(sizes)
                return steps, sizes
            # The search has gone past a set that needs more steps, so it goes back and stops there.
            self.return_to(bookmark)
            steps, sizes = self.search(ceiling, failure + 1, _VISITS)
        if not len(sizes):
            return steps, sizes
        last = len(steps) - sizes[-1]
        if (edges := self._conflicts.missed_by(steps[last:].tolist())) is None:
            self._streak += 1
            return steps, sizes
        self.add(edges)
        self._streak //= 2
        return steps[:last], sizes[:-1]


def minimal_sets(conflicts: Conflicts, most_steps: float) -> Iterator[Batch]:
    """A batch, perhaps empty, for each moment's work. They are small at first, so that one comes soon."""
    search, most = Search(conflicts, np.ones(len(conflicts.owners))), 256
    while most_steps >= 0 and not search.finished:
        parts, pause = [], conflicts.work + _WORK_A_BATCH
        while not search.finished and conflicts.work < pause:
            parts.append(search.advance(most_steps + 0.5, most))
            most = min(most + 4 * len(parts[-1][1]), _LARGEST_BATCH)
        steps, sizes = map(np.concatenate, zip(*parts, strict=True))
        yield steps, sizes
