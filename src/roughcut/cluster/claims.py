"""Raw values on Dask: enough to check a key or a dependency, and to find one key.

Rows are shuffled so that each group lies whole in one partition, and is judged there as it is in memory.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import accumulate
from operator import getitem
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl

from roughcut.cluster import tasks as cluster
from roughcut.cluster.frames import Parts, deaths_explained
from roughcut.frames.adapting import as_source
from roughcut.profiling.checks import Claim, ClaimCheck, GroupFigures, tally, verdict
from roughcut.profiling.raw import Facts, check_size

_TEXT = "string[pyarrow]"


class RowsOnCluster:
    """`Profiled`, on the workers. A cell is its value's `repr`, so no part needs to know another's values."""

    def __init__(self, source: Parts, positions: Sequence[int]) -> None:
        cluster.client()
        names = [source.names[position] for position in positions]
        parts = cluster.start(
            cluster.each(_spelled, source.tasks(names or source.names[:1]), names, positions)
        )
        surveys = cluster.results(cluster.each(_survey, parts))
        *first_rows, self.rows = accumulate((rows for rows, _ in surveys), initial=0)
        check_size(self.rows)
        self.facts = [
            replace(
                by_part[0],
                missing=any(facts.missing for facts in by_part),
                measurement=any(facts.measurement for facts in by_part),
            )
            for by_part in zip(*(facts for _, facts in surveys), strict=True)
        ]
        numbered = [
            cluster.task(_numbered, [part], first) for part, first in zip(parts, first_rows, strict=True)
        ]
        types = dict.fromkeys(map(str, range(len(names))), _TEXT) | {"row": "int64", "all": "bool"}
        self._frame = dd.from_delayed(numbered, types, verify_meta=False)

    @cached_property
    def repeats(self) -> int:
        return self.rows - self.distinct(range(len(self.facts)))

    def distinct(self, fields: Sequence[int]) -> int:
        with deaths_explained():
            return len(self._frame[_labels(fields)].drop_duplicates(split_out=self._frame.npartitions))

    def check(self, claim: Claim) -> ClaimCheck:
        fields = {facts.name: field for field, facts in enumerate(self.facts)}
        by = _labels([fields[name] for name in claim.columns])
        finer = by if claim.of is None else list(dict.fromkeys([*by, str(fields[claim.of])]))
        grouped = self._frame[[*finer, "row"]].shuffle(by).to_delayed()
        tallies = cluster.results(cluster.each(_tallied, grouped, claim, by, finer))
        return verdict(claim, [part for part in tallies if part])


def rows_of_parts(source: Parts, positions: np.ndarray) -> pl.DataFrame:
    """These rows of files in parts, brought to the client. `positions` ascend."""
    frames = cluster.start(source.tasks(source.names))
    starts = list(accumulate(cluster.results(cluster.each(len, frames)), initial=0))
    wanted = np.split(positions, np.searchsorted(positions, starts[1:-1]))
    tasks = [
        cluster.task(getitem, [frame], rows - start)
        for frame, rows, start in zip(frames, wanted, starts, strict=False)
    ]
    return pl.concat(cluster.results(tasks), how="vertical_relaxed")


def _labels(fields: Sequence[int]) -> list[str]:
    """pandas cannot group by no columns, so the constant column "all" stands for none."""
    return list(map(str, fields)) or ["all"]


def _spelled(frame: Any, names: Sequence[str], positions: Sequence[int]) -> tuple[pd.DataFrame, list[Facts]]:
    source, cells, facts = as_source(frame), {}, []
    for field, (name, position) in enumerate(zip(names, positions, strict=True)):
        column = source.column(source.position(name))
        values, codes = column.distinct()
        cells[str(field)] = pd.array([*map(repr, values), "None"], _TEXT).take(codes)
        facts.append(Facts.of(name, position, column))
    return pd.DataFrame(cells, index=pd.RangeIndex(source.rows)), facts


def _survey(part: tuple[pd.DataFrame, list[Facts]]) -> tuple[int, list[Facts]]:
    return len(part[0]), part[1]


def _numbered(part: tuple[pd.DataFrame, list[Facts]], first_row: int) -> pd.DataFrame:
    return part[0].assign(row=first_row + np.arange(len(part[0])), all=True)


def _tallied(frame: pd.DataFrame, claim: Claim, by: list[str], finer: list[str]) -> GroupFigures | None:
    if frame.empty:
        return None
    groups, kinds = (frame.groupby(labels, sort=False).ngroup().to_numpy() for labels in (by, finer))
    part = tally(claim, groups, kinds, np.ones(len(frame), np.int64))
    return replace(part, offending=frame["row"].to_numpy()[part.offending])
