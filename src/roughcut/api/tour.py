"""Small jobs that between them call the usual kernels, and so compile them."""

from collections import deque

import numpy as np
import polars as pl

from roughcut.api.bireducts import bireducts
from roughcut.api.enumerating import reducts, shortest
from roughcut.api.keys import check_key, dependencies, keys
from roughcut.api.reducing import reduce
from roughcut.api.selecting import select


def _table(rows: int) -> pl.DataFrame:
    """Floats, whole numbers and text. The last column is three classes, with noise."""
    rng = np.random.default_rng(0)
    size, count, kind = rng.random(rows), rng.integers(0, 9, rows), rng.choice([*"abcde"], rows)
    noise = rng.random(rows) < 0.05
    classes = ((size > 0.5) * 1 + ((count > 3) & (kind < "c")) + noise) % 3
    idle = {"weight": rng.random(rows), "rank": rng.integers(0, 50, rows), "shop": rng.choice([*"xyz"], rows)}
    return pl.DataFrame({"size": size, "count": count, "kind": kind, **idle, "y": classes})


def take_tour() -> None:
    # Short and long tables take different routes, and their codes have different widths.
    # The command line reads text as categories.
    for table in (_table(200).cast({pl.String: pl.Categorical}), _table(12_000)):
        result = reduce(table, effort=0.1)
        for each in (
            result,
            reduce(table, start=result),
            reduce(table, scales="ladder", tolerance=0.1),
            select(table),
            select(table, "size"),
            shortest(table, time_limit=1),
        ):
            each.to_html(), each.explain(table), each.__getstate__()
        for stream in (reducts(table, limit=2), keys(table, limit=2), dependencies(table, limit=2)):
            deque(stream, maxlen=0)
        check_key(table, ["count", "kind"]), bireducts(table, count=2)
    for method in ("incomplete", "neighbourhood", "fuzzy", "dominance"):
        reduce(_table(200), method=method)
