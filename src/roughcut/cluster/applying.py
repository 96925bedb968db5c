"""An answer applied to a Dask frame, part by part. What comes back is lazy, and has the frame's index."""

import pickle
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np
import pandas as pd
from dask.dataframe.dispatch import make_meta

from roughcut.cluster.frames import DaskSource
from roughcut.frames.types import Names
from roughcut.model.answer import Answer
from roughcut.model.applying import carried_positions, open_for


def by_part(answer: Answer, frame: Any, apply: Callable[[pd.DataFrame], Any], carry: Names = ()) -> Any:
    """`apply` may give a frame, a value for each row, or a matrix with a column for each class."""
    source = open_for(answer, DaskSource(frame))
    needed = {*map(source.position, answer.columns), *carried_positions(source, carry, ())} or {0}
    kept = frame[[frame.columns[position] for position in sorted(needed)]]
    framed = partial(_framed, apply, answer.target, list(answer.classes))
    # Dask would pickle a model several times to name the tasks, and a worker unpickle it for each of them.
    return kept.map_partitions(partial(_applied, pickle.dumps(framed)), meta=framed(make_meta(kept)))


_unpickled = lru_cache(maxsize=1)(pickle.loads)


def _applied(pickled: bytes, part: pd.DataFrame) -> Any:
    return _unpickled(pickled)(part)


def _framed(apply: Callable[[pd.DataFrame], Any], target: str, classes: list[str], part: pd.DataFrame) -> Any:
    made = apply(part)
    if not isinstance(made, np.ndarray):
        return made
    if made.ndim == 1:
        return pd.Series(made, part.index, made.dtype, target)
    return pd.DataFrame(made, part.index, classes)
