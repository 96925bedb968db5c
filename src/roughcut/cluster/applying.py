"""A result applied to a Dask frame, part by part. What comes back is lazy, and has the frame's index."""

import pickle
from collections.abc import Callable
from functools import lru_cache, partial
from types import SimpleNamespace
from typing import Any

import pandas as pd

from roughcut.model.applying import open_for, transform
from roughcut.results.result import Output, Result


def _by_part(result: Result, frame: Any, apply: Callable[[pd.DataFrame], Any]) -> Any:
    source = open_for(result, frame)
    kept = frame[[frame.columns[source.position(name)] for name in result.columns or source.names[:1]]]
    # Dask would pickle a model several times to name the tasks, and a worker unpickle it for each of them.
    return kept.map_partitions(partial(_applied, pickle.dumps(apply)), meta=apply(kept._meta))


_unpickled = lru_cache(maxsize=1)(pickle.loads)


def _applied(pickled: bytes, part: pd.DataFrame) -> Any:
    return _unpickled(pickled)(part)


def transformed(result: Result, frame: Any, output: Output) -> Any:
    # Pickling the result itself would build its rules.
    needed = ("columns", "scales", "ladders", "options", "table_columns", "target")
    scales: Any = SimpleNamespace(**{name: getattr(result, name) for name in needed})
    return _by_part(result, frame, partial(transform, scales, output=output))


def predicted(result: Result, frame: Any) -> Any:
    return _by_part(result, frame, partial(_predictions, result))


def shares(result: Result, frame: Any) -> Any:
    return _by_part(result, frame, partial(_shares, result))


def explained(result: Result, frame: Any, probabilities: bool) -> Any:
    return _by_part(result, frame, partial(Result.explain, result, probabilities=probabilities))


def _predictions(result: Result, part: pd.DataFrame) -> pd.Series:
    classes = result.predict(part)
    return pd.Series(classes, part.index, classes.dtype, result.target)


def _shares(result: Result, part: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(result.predict_proba(part), part.index, list(result.classes))
