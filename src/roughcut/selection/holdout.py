"""Which rows test a fit: each row left out in turn, later periods, or other groups."""

from dataclasses import dataclass

import numpy as np

_PERIODS, _GROUP_PARTS = 6, 8
_STEADY = 2.0  # Standard errors.


@dataclass(frozen=True)
class Holdout:
    """The rows fall into *parts*, and each part is predicted from a fit on some of them."""

    tested_on: str  # In words.
    fitted_on: np.ndarray  # Parts × parts: 1 where the second is fitted to predict the first.
    part_of_row: np.ndarray | None = None  # None if all rows are one part.

    @property
    def parts(self) -> int:
        return len(self.fitted_on)

    @property
    def leaves_one_out(self) -> bool:
        """Whether a part is fitted to itself, so that each row must be taken out of its own prediction."""
        return self.part_of_row is None

    @property
    def tested(self) -> list[int]:
        """The first period has none before it, so it is only fitted."""
        return np.flatnonzero(self.fitted_on.any(axis=1)).tolist()

    def training(self, sums: np.ndarray) -> np.ndarray:
        """From sums by part, on the first axis, to those of the rows that predict each part."""
        return sums if self.leaves_one_out else np.tensordot(self.fitted_on, sums, 1)


EACH_ROW = Holdout("each row, left out in turn", np.ones((1, 1), np.int64))


def by_period(moments: np.ndarray, weights: np.ndarray) -> Holdout:
    """Periods of about equal weight. `moments` has each row's rank among the distinct times."""
    totals = np.bincount(moments, weights)
    periods = ((totals.cumsum() - totals / 2) * _PERIODS // totals.sum()).astype(np.int64)
    periods = np.unique(periods, return_inverse=True)[1]
    return Holdout("later periods", np.tri(periods[-1] + 1, k=-1, dtype=np.int64), periods[moments])


def by_group(groups: np.ndarray, weights: np.ndarray) -> Holdout:
    """The groups are dealt into parts, the heaviest first. `groups` has each row's, counted from 0."""
    totals = np.bincount(groups, weights)
    parts = min(len(totals), _GROUP_PARTS)
    part_of_group = (-totals).argsort(kind="stable").argsort() % parts
    return Holdout("other groups", 1 - np.eye(parts, dtype=np.int64), part_of_group[groups])


def is_steady(gains: np.ndarray) -> bool:
    """Whether a gain holds from one tested part to the next, and is not owed to a few of them."""
    if (gains > 0).all():
        return True
    return len(gains) > 1 and bool(gains.mean() > _STEADY * gains.std(ddof=1) / np.sqrt(len(gains)))
