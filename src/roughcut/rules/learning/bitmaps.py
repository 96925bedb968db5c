"""Which entries meet a rule, or fail just one of its conditions, found 64 at a time.

A *bitmap* has a bit for each entry. A column's slots are divided into *bands*, one to a slot unless they are
very many. For each band, a bitmap has the entries in it or below it, so any run of bands is two of those.
"""

from typing import NamedTuple

import numpy as np

from roughcut.engine.bits import lowest
from roughcut.parallel import kernel, subkernel, unsigned
from roughcut.rules.slots import Slots

_MOST_BANDS = 64
EXACTLY, NEARLY = range(2)


class Bitmaps(NamedTuple):
    cells: np.ndarray  # [entry, column] Slots.
    bands: np.ndarray  # [slot] Its band, where all columns' bands are numbered in one run.
    up_to: np.ndarray  # [band, word]
    # What `meet` leaves: the entries that meet each column's condition, and those that meet them all EXACTLY
    # or NEARLY, which is all but at most one.
    by_column: np.ndarray  # [column, word]
    meeting: np.ndarray  # [EXACTLY or NEARLY, word]

    @classmethod
    def of(cls, slots: Slots, cells: np.ndarray) -> "Bitmaps":
        counts, words = np.minimum(slots.sizes, _MOST_BANDS), -(-len(cells) // 64)
        codes = (np.arange(len(slots.columns)) - slots.starts[slots.columns]).clip(0)
        firsts = counts.cumsum() - counts
        bands = firsts[slots.columns] + codes * counts[slots.columns] // slots.sizes[slots.columns]
        up_to = np.zeros((counts.sum(), words), np.int64)
        _mark(cells, bands, up_to)
        for first, count in zip(firsts.tolist(), counts.tolist(), strict=True):
            np.bitwise_or.accumulate(up_to[first : first + count], out=up_to[first : first + count])
        return cls(
            cells, bands, up_to, np.zeros((len(counts), words), np.int64), np.zeros((2, words), np.int64)
        )


@kernel
def _mark(cells: np.ndarray, bands: np.ndarray, bitmaps: np.ndarray) -> None:
    """Set each entry's bit in `bitmaps` (bands × words), once for each column."""
    for entry in range(len(cells)):
        for column in range(cells.shape[1]):
            bitmaps[unsigned(bands[unsigned(cells[entry, column])]), entry >> 6] |= 1 << (entry & 63)


@subkernel
def meet(bitmaps: Bitmaps, slots: Slots, allowed: np.ndarray, asked: np.ndarray) -> int:
    """Fill in `by_column` and `meeting` for a rule (`allowed` slots, `asked` columns). Returns the work."""
    cells, bands, up_to, by_column, meeting = bitmaps
    words, work, banded = up_to.shape[1], len(allowed), False
    for column in range(len(asked)):
        if not asked[column]:
            continue
        for word in range(words):
            by_column[column, word] = 0
        # A band is let in if any of its slots is. From the top down, each change turns over all below it.
        bottom, above, inside = slots.starts[column], False, False
        for slot in range(bottom + slots.sizes[column] - 1, bottom - 1, -1):
            inside |= allowed[slot]
            if slot == bottom or bands[slot - 1] != bands[slot]:
                band = unsigned(bands[slot])
                for word in range(words if inside != above else 0):
                    by_column[column, word] ^= up_to[band, word]
                work, above, inside = work + words // 4 * (inside != above), inside, False
        banded |= slots.sizes[column] > _MOST_BANDS

    for turn in range(1 + banded):
        everyone = unsigned(bands[slots.starts[0] + slots.sizes[0] - 1])
        for word in range(words):
            meeting[EXACTLY, word] = meeting[NEARLY, word] = up_to[everyone, word]
        for column in range(len(asked)):
            for word in range(words if asked[column] else 0):
                meeting[NEARLY, word] = (
                    meeting[NEARLY, word] & by_column[column, word] | meeting[EXACTLY, word]
                )
                meeting[EXACTLY, word] &= by_column[column, word]
            work += words // 2 * asked[column]
        # Bands of several slots have let too many in. Those that are still near are tested one by one.
        for column in range(len(asked) if banded and not turn else 0):
            for word in range(words if asked[column] and slots.sizes[column] > _MOST_BANDS else 0):
                bits = meeting[NEARLY, word] & by_column[column, word]
                while bits:
                    place = lowest(bits)
                    by_column[column, word] ^= (not allowed[cells[64 * word + place, column]]) << place
                    bits, work = bits & bits - 1, work + 2
    return work


@kernel
def members(bitmaps: Bitmaps, slots: Slots, allowed: np.ndarray, asked: np.ndarray, out: np.ndarray) -> int:
    """List in `out` the entries that meet a rule, and return their number."""
    meet(bitmaps, slots, allowed, asked)
    count = 0
    for word in range(bitmaps.meeting.shape[1]):
        bits = bitmaps.meeting[EXACTLY, word]
        while bits:
            out[count] = 64 * word + lowest(bits)
            bits, count = bits & bits - 1, count + 1
    return count
