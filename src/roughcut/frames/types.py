"""What users may hand over, as types. The libraries named here are imported for type checkers only."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, Union

from roughcut.frames.column import Value

if TYPE_CHECKING:
    import dask.dataframe as dd
    import numpy as np
    import pandas as pd
    import polars as pl
    import pyarrow as pa
    from scipy import sparse

FilePath: TypeAlias = str | os.PathLike[str]

Frame: TypeAlias = Union["pd.DataFrame", "pl.DataFrame", "pl.LazyFrame", "pa.Table", "dd.DataFrame"]

# A frame, a 2-D array, a sparse matrix, a mapping of columns, a list of rows, or the path of a file.
Table: TypeAlias = Union[
    Frame, "np.ndarray", "sparse.sparray", Mapping[str, Any], Sequence[Sequence[Any]], FilePath
]

# One value for each row, paired by position.
RowValues: TypeAlias = Union["pd.Series", "pl.Series", "pa.Array", "dd.Series", "np.ndarray", Sequence[Any]]

# A column's name or position, or the values themselves.
Target: TypeAlias = str | int | RowValues

Names: TypeAlias = str | Iterable[str]

# Each column's cost, or one for each of its scales; or a file that lists them.
Costs: TypeAlias = Union[Mapping[str, float | Sequence[float] | Mapping[int, float]], "pd.Series", FilePath]

# For a column, its values from the lowest.
Orders: TypeAlias = Mapping[str, Sequence[Value]]

# For a column, a table with a row for each value and the finest level first, or nested lists of cuts.
Hierarchies: TypeAlias = Mapping[str, Table]
