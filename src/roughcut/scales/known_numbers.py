"""The codes of small whole numbers that have a bin to themselves, for many columns at once.

More rows of such numbers can then be encoded without spelling out any column's ladder.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class KnownNumbers:
    offsets: np.ndarray
    codes: np.ndarray  # By column, and by number less the column's offset. -1 for one that is not known.

    @classmethod
    def none(cls, columns: int) -> "KnownNumbers":
        return cls(np.zeros(columns, np.int64), np.empty((columns, 0), np.int16))

    @classmethod
    def joined(cls, parts: Sequence["KnownNumbers"]) -> "KnownNumbers":
        if len(parts) == 1:
            return parts[0]
        offsets = np.concatenate([np.empty(0, np.int64), *(part.offsets for part in parts)])
        codes = np.full((len(offsets), max((part.codes.shape[1] for part in parts), default=0)), -1, np.int16)
        first = 0
        for part in parts:
            codes[first : first + len(part.codes), : part.codes.shape[1]] = part.codes
            first += len(part.codes)
        return cls(offsets, codes)

    def take(self, columns: np.ndarray) -> "KnownNumbers":
        return KnownNumbers(self.offsets[columns], self.codes[columns])

    def encode(self, matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which columns of a matrix hold only known numbers, and their codes."""
        width = self.codes.shape[1]
        known = (matrix.min(axis=0) >= self.offsets) & (matrix.max(axis=0) < self.offsets + width)
        if matrix.dtype.kind == "f":
            known &= (np.floor(matrix) == matrix).all(axis=0)
        columns = np.flatnonzero(known)
        slots = matrix.compress(known, axis=1).astype(np.int64) + (columns * width - self.offsets[columns])
        codes = self.codes.take(slots)
        complete = codes.min(axis=0) >= 0
        return columns[complete], codes.compress(complete, axis=1).astype(np.uint8)
