"""Pack codes that are nearly all the same in each column, without ever holding one for each cell."""

import numpy as np

from roughcut.engine.records import SHIFT, WORD


def pack_sparse(
    records: np.ndarray,
    fields: np.ndarray,
    usual: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    codes: np.ndarray,
) -> None:
    """Fill each empty field with its `usual` code, but for the cells listed in the last three arrays."""
    words, shifts = fields[:, WORD], fields[:, SHIFT]
    usual_record = np.zeros(records.shape[1], np.int64)
    np.bitwise_or.at(usual_record, words, usual << shifts)
    if len(filled := np.flatnonzero(usual_record)):
        span = slice(filled[0], filled[-1] + 1)
        records[:, span] |= usual_record[span]
    np.bitwise_xor.at(records, (rows, words[columns]), (codes ^ usual[columns]) << shifts[columns])
