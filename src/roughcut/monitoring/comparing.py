"""New rows against a model's baseline."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
from scipy.special import chdtrc

from roughcut.model.answer import Answer
from roughcut.model.applying import BinnedRows
from roughcut.monitoring.findings import ColumnCheck, Movement, Shift
from roughcut.scales.spelling import UNSEEN

# The thresholds that are customary in credit scoring.
_MOVED_A_LITTLE, _MOVED = 0.1, 0.25
_BY_CHANCE = 0.01


def mix_of(bins: Sequence[str], then: Sequence[float] | None, now: np.ndarray) -> Shift:
    """Bins that had no rows and have none are left out."""
    old = np.zeros(len(now)) if then is None else np.array(then, float)
    used = (old > 0) | (now > 0)
    labels, old, now = list(compress(bins, used)), old[used], now[used]
    if then is None:
        return Shift(labels, None, now.tolist(), None, "unknown")
    # An empty bin would make the index infinite, so each side gets one more row, shared out as all rows are.
    pooled = (old / old.sum() + now / now.sum()) / 2
    before, after = ((rows + pooled) / (rows.sum() + 1) for rows in (old, now))
    psi = float((after - before) @ np.log(after / before))
    # If nothing has changed, the index is about χ² × (1 / old rows + 1 / new rows).
    verdict: Movement = "stable"
    if psi >= _MOVED_A_LITTLE and chdtrc(len(now) - 1, psi / (1 / old.sum() + 1 / now.sum())) < _BY_CHANCE:
        verdict = "moved" if psi >= _MOVED else "moved a little"
    return Shift(labels, list(compress(then, used)), now.tolist(), psi, verdict)


def column_check(
    answer: Answer, rows: BinnedRows, name: str, then: Sequence[float] | None, blank: float
) -> ColumnCheck:
    """Values far out of range and unseen ones are bins of their own, which had no rows."""
    bins = [*answer.ladders[name].labels(answer.scales[name].scale), "(out of range)", UNSEEN]
    codes = rows.codes[name].astype(np.int64) % len(bins)
    for unusual in rows.unusual:
        if (unusual.name, unusual.kind) == (name, "out of range"):
            codes[unusual.rows] = len(bins) - 2
    now = np.bincount(codes, minlength=len(bins))
    mix = mix_of(bins, None if then is None else [*then, *[0] * (len(bins) - len(then))], now)
    far, unseen = (now[-2:] / len(codes)).tolist()
    return ColumnCheck(mix.bins, mix.then, mix.now, mix.psi, mix.verdict, unseen, blank, far)
