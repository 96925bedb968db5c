"""One claim, tested on every row: that some columns are a key, or that they decide another."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from fractions import Fraction
from typing import Any

import numpy as np

REPORTED_K = 5


@dataclass(frozen=True)
class Claim:
    columns: list[str]
    of: str | None = None  # The column that they decide. Without one, they are said to be a key…
    k: int | None = None  # …or, with this, to leave every row in a group of at least k.
    tolerance: float = 0.0


@dataclass(frozen=True)
class GroupFigures:
    """The figures of some whole groups. A group is the rows that agree on the claim's columns."""

    rows: int
    groups: int
    broken: int
    smallest_group: int
    below_k: int
    offending: np.ndarray


@dataclass(frozen=True)
class ClaimCheck:
    """How a claim fared. It is true, as in `assert check`, if the claim holds.

    Attributes:
        columns: The columns that were checked.
        of: The column that they should decide, or None for a key.
        holds: Whether `broken` is within the tolerance.
        tolerance: The share of the rows that may go.
        rows: All rows, repeats included.
        groups: The distinct combinations of values in `columns`.
        broken: The fewest rows that must go for the claim to hold.
        smallest_group: The rows of the rarest combination.
        k: The size that every group was asked to have, if any.
        below_k: The rows in groups of fewer than `k`, or than 5 if none was asked for.
        offending: Positions, from 0, of the rows at fault. For a key, those that share a group; with `k`,
            those in smaller groups; for a dependency, those without their group's single commonest value.
    """

    columns: list[str]
    of: str | None
    holds: bool
    tolerance: float
    rows: int
    groups: int
    broken: int
    smallest_group: int
    k: int | None
    below_k: int
    offending: np.ndarray

    def __bool__(self) -> bool:
        return self.holds

    def to_dict(self) -> dict[str, Any]:
        """As plain data, which is what `--json` prints."""
        return asdict(self) | {"offending": self.offending.tolist()}


def rows_allowed(tolerance: float, rows: int) -> int:
    """0.29 of 100 rows is 29, which floats would make 28."""
    return math.floor(Fraction(str(tolerance)) * rows)


def commonest_counts(
    groups: np.ndarray, kinds: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each group, the rows of its commonest kind; and for each kind, whether it alone is that one."""
    counts = np.bincount(kinds, weights).astype(np.int64)
    group_of, commonest = np.empty_like(counts), np.zeros(groups.max() + 1, np.int64)
    group_of[kinds] = groups
    np.maximum.at(commonest, group_of, counts)
    leading = counts == commonest[group_of]
    return commonest, leading & (np.bincount(group_of, leading) == 1)[group_of]


def tally(claim: Claim, groups: np.ndarray, kinds: np.ndarray, weights: np.ndarray) -> GroupFigures:
    """Each row has a weight, a group, and a kind: its group together with its value of `claim.of`.

    Groups and kinds are numbered from 0, with no gaps. `offending` is a truth value for each row.
    """
    sizes = np.bincount(groups, weights).astype(np.int64)
    small = sizes < (claim.k or REPORTED_K)
    if claim.of is not None:
        commonest, leading = commonest_counts(groups, kinds, weights)
        staying, offending = commonest.sum(), ~leading[kinds]
    elif claim.k:
        staying, offending = sizes[~small].sum(), small[groups]
    else:
        staying, offending = len(sizes), (sizes > 1)[groups]
    rows = int(sizes.sum())
    return GroupFigures(
        rows, len(sizes), rows - int(staying), int(sizes.min()), int(sizes[small].sum()), offending
    )


def verdict(claim: Claim, tallies: Sequence[GroupFigures]) -> ClaimCheck:
    """From tallies that share no group, and whose `offending` are positions in the table."""
    rows, broken = sum(part.rows for part in tallies), sum(part.broken for part in tallies)
    return ClaimCheck(
        **asdict(claim),
        holds=broken <= rows_allowed(claim.tolerance, rows),
        rows=rows,
        groups=sum(part.groups for part in tallies),
        broken=broken,
        smallest_group=min(part.smallest_group for part in tallies),
        below_k=sum(part.below_k for part in tallies),
        offending=np.sort(np.concatenate([part.offending for part in tallies])),
    )
