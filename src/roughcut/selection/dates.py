"""A date can fit the past without saying anything of the future, as a list of stormy days does."""

import numpy as np

_RECENT = 0.25  # The share of the earlier rows that stand for the latest level of the target.
_LASTING = 0.2  # The share of a date's effect that must carry over to later rows.


def helps_later(rows: np.ndarray, sums: np.ndarray, in_order: int, freedom: int) -> bool:
    """Whether a date's latest bins predict the next one better than all earlier rows do, and by enough.

    `sums` are residuals by bin and output, in units of one row's noise. Bins from `in_order` on are for
    missing values, which say the same at any time.
    """
    means = sums / rows.clip(1e-12)[:, np.newaxis]
    rows_before = np.append(0, rows[:in_order].cumsum())
    sums_before = np.vstack([0 * sums[:1], sums[:in_order].cumsum(axis=0)])
    gain = float((sums[in_order:] * means[in_order:]).sum())
    for bin_ in range(1, in_order):
        start = np.searchsorted(rows_before, (1 - _RECENT) * rows_before[bin_], side="right") - 1
        overall = sums_before[bin_] / max(rows_before[bin_], 1e-12)
        recent = (sums_before[bin_] - sums_before[start]) / max(rows_before[bin_] - rows_before[start], 1e-12)
        gain += rows[bin_] * (((means[bin_] - overall) ** 2).sum() - ((means[bin_] - recent) ** 2).sum())
    fitted = float((sums * means).sum()) - (len(rows) - 1) * freedom
    return gain > _LASTING * max(fitted, 0)
