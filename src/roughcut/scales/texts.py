"""Many columns of text at a time. They share one list of words, so a column has no fixed cost."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from roughcut.frames.column import Column, Value
from roughcut.parallel import kernel, unsigned
from roughcut.scales.encoded import Encoded, Scaled, scaled_values
from roughcut.scales.ladders import GroupLadder


@dataclass(frozen=True)
class Texts:
    """Columns end to end, and the words that each of them uses."""

    stacked: Column
    cells: np.ndarray  # Columns × rows.
    words: np.ndarray  # Those of the first column, then of the second, and so on. Missing is none of them.
    counts: np.ndarray  # How many words each column has…
    gaps: np.ndarray  # …and how many missing cells.

    @classmethod
    def of(cls, stacked: Column, cells: np.ndarray) -> "Texts":
        cells = np.ascontiguousarray(cells, np.int32)
        cells.flags.writeable = False  # One signature for the kernels.
        words, (counts, gaps) = np.empty(cells.size + 1, np.int32), np.zeros((2, len(cells)), np.int64)
        _list_words(cells, np.full(len(stacked.categories) + 1, -1, np.int32), words, counts, gaps)
        return cls(stacked, cells, words[: counts.sum()], counts, gaps)

    def encoded(self) -> Encoded:
        """One scale for each column: its values, as `encode_values` gives for one."""
        values, ranks = Column("text", self.words, categories=self.stacked.categories).distinct()
        order = (np.repeat(np.arange(len(self.counts)) * len(values), self.counts) + ranks).argsort()
        sizes, ends = self.counts + (self.gaps > 0), self.counts.cumsum()
        codes = np.empty(self.cells.shape, np.uint8 if sizes.max() <= 256 else np.int32)
        _number(
            self.cells, self.words[order], ends, np.empty(len(self.stacked.categories) + 1, np.int32), codes
        )
        scaled = partial(_scaled, values, ranks[order], ends, self.gaps)
        return Encoded(codes.T, sizes, np.ones_like(sizes), np.zeros(len(sizes), bool), scaled)


def _scaled(
    values: list[Value], ranks: np.ndarray, ends: np.ndarray, gaps: np.ndarray, column: int
) -> Scaled:
    used = ranks[ends[column - 1] if column else 0 : ends[column]].tolist()
    return scaled_values(GroupLadder.of("text", [values[rank] for rank in used], bool(gaps[column])))


@kernel
def _list_words(
    cells: np.ndarray, last_seen_in: np.ndarray, words: np.ndarray, counts: np.ndarray, gaps: np.ndarray
) -> None:
    """Fill in the three fields of `Texts`. `last_seen_in` is the last column with each word, at word + 1."""
    listed = 0
    for column in range(len(cells)):
        first, missing, last_seen_in[0] = listed, 0, column
        for row in range(cells.shape[1]):
            word = cells[column, row]
            missing += word < 0
            if last_seen_in[unsigned(word + 1)] != column:
                last_seen_in[unsigned(word + 1)], words[listed] = column, word
                listed += 1
        counts[column], gaps[column] = listed - first, missing


@kernel
def _number(
    cells: np.ndarray, words: np.ndarray, ends: np.ndarray, code_of: np.ndarray, codes: np.ndarray
) -> None:
    """Give each cell its word's place among its column's `words`, which end at `ends`. Missing comes last."""
    first = 0
    for column in range(len(cells)):
        for place in range(first, ends[column]):
            code_of[words[place] + 1] = place - first
        code_of[0], first = ends[column] - first, ends[column]
        for row in range(cells.shape[1]):
            codes[column, row] = code_of[unsigned(cells[column, row] + 1)]
