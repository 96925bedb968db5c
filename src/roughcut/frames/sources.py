"""Arrays and frames behind one interface: named columns, and plain numbers many columns at a time."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from roughcut.errors import RoughcutError, unknown
from roughcut.frames.column import Column

# Numbers, and the values that they index (-1 is the last) unless they stand for themselves.
Coded = tuple[np.ndarray, Sequence[Any] | None]

# Up to so many rows, whole numbers with gaps come as floats, many columns at a time, if floats hold them.
SHORT_TABLE, EXACT_IN_FLOATS = 1 << 13, 1 << 53


class Source(ABC):
    native: Any
    names: list[str]
    rows: int
    is_array = False  # Its names are made up, so none of its columns is set aside.
    on_cluster = False  # Its rows are on Dask's workers.
    may_change = True  # Its owner can write to it later.
    loosely_cased = False  # It was read from a file.
    file_table: Any = None  # If so, what `read_table` says of it: see `FileTable`.
    declared_target: str | None = None
    declared_ignored: Sequence[str] = ()

    @abstractmethod
    def column(self, position: int) -> Column: ...

    @abstractmethod
    def number_types(self) -> Sequence[Any]:
        """For each column that `matrix` can give, a key that columns of its dtype share; else None."""

    @abstractmethod
    def matrix(self, positions: Sequence[int], rows: slice = slice(None)) -> np.ndarray:
        """Columns of one number type, rows × columns."""

    def sparse(self, positions: Sequence[int]) -> Any:
        """Columns of one number type as a CSC copy with no repeated entry, if the table is sparse."""
        return None

    @abstractmethod
    def text_types(self, positions: Sequence[int]) -> Sequence[Any]:
        """For each of these columns that may be unordered text, a key that those of its dtype share."""

    @abstractmethod
    def texts(self, positions: Sequence[int]) -> Column | None:
        """Columns of one text type, end to end. None if some turn out to hold something else."""

    @abstractmethod
    def take(self, rows: np.ndarray) -> "Source": ...

    @abstractmethod
    def select(self, positions: Sequence[int]) -> Any:
        """These columns unchanged, as the kind of table that was given."""

    @abstractmethod
    def like(self, columns: Mapping[str, Coded], carried: Sequence[int] = ()) -> Any:
        """New columns for the same rows, after the `carried` ones, as the kind of table that was given."""

    def durations(self) -> list[str]:
        """The columns of durations and times of day, which `column` gives as seconds."""
        return []

    @cached_property
    def positions(self) -> dict[str, int]:
        return dict(zip(self.names, range(len(self.names)), strict=True))

    def position(self, name: object) -> int:
        if str(name) not in self.positions:
            raise unknown("column", name, self.names)
        return self.positions[str(name)]


def widened(numbers: np.ndarray) -> np.ndarray:
    """Codes are kept narrow for speed, but a user's sums of them must not overflow."""
    return numbers.astype(np.result_type(np.int32, numbers), copy=False)


def as_slice(positions: Sequence[int]) -> slice | list[int]:
    """Ascending positions as a slice where they can be one, so that nothing is copied."""
    if positions[-1] - positions[0] == len(positions) - 1:
        return slice(positions[0], positions[-1] + 1)
    return list(positions)


def only_text(stacked: Column) -> Column | None:
    """Columns of objects, if all are strings. Otherwise each has to find its own kind."""
    return stacked if stacked.kind == "text" and set(map(type, stacked.categories)) <= {str} else None


def refuse_repeats(names: Sequence[str]) -> None:
    if len(set(names)) < len(names):
        name, times = Counter(names).most_common(1)[0]
        raise RoughcutError(f"{times} columns are named {name!r}. Give each column a name of its own.")


def library_of(data: object) -> str:
    """The top-level package that defines this object's class or a base of it, among those known here."""
    packages = (kind.__module__.partition(".")[0] for kind in type(data).__mro__)
    return next((name for name in packages if name in ("pandas", "polars", "pyarrow", "dask")), "")
