"""A column is the same column in every kind of frame, and after Parquet or Arrow."""

from datetime import time

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from roughcut.files.reading import read_table
from roughcut.frames.adapting import as_source

TOP = 2**63
COLUMNS = {
    "unsigned": pd.array([TOP - 1, None, TOP, TOP + 1], "UInt64"),
    "periods": pd.PeriodIndex(["2024-01", None, "2024-03", "2023-12"], freq="M"),
    "ordered text": pd.Categorical(["hi", "lo", "mid", None], ["lo", "mid", "hi"], ordered=True),
    "ordered numbers": pd.Categorical([30, 1, 2, None], ordered=True),
    "coded numbers": pd.Categorical([30, 1, 2, None]),
    "gaps in text": np.array(["a", np.nan, "b", None], object),
    "narrow floats": np.array([0.58, 0.1, np.nan, 0.3], np.float32),
    "durations": pd.to_timedelta([1, 2, 90_000, None], "s"),
    "times": [time(1), time(2, 30), None, time(23)],
}


def contents(table):
    column = as_source(table).take(np.arange(4)).column(0)
    values, codes = column.distinct()
    return column.kind, column.ordered, values, codes.tolist()


@pytest.mark.parametrize("name", COLUMNS)
def test_every_route(tmp_path, name):
    frame = pd.DataFrame({"a": COLUMNS[name]})
    frame.to_parquet(tmp_path / "t.parquet")
    frame.to_feather(tmp_path / "t.arrow")
    files = [
        read_table(path, compact=compact)[:4] for path in tmp_path.iterdir() for compact in (False, True)
    ]
    for table in (*files, pa.table(frame), {"a": frame["a"]}):
        assert contents(table) == contents(frame)


def test_an_arrow_dictionary_inside_pandas_keeps_its_order():
    coded = pa.DictionaryArray.from_arrays([2, 0, 1, None], ["lo", "mid", "hi"], ordered=True)
    assert contents(pd.DataFrame({"a": pd.arrays.ArrowExtensionArray(coded)})) == contents(
        pa.table({"a": coded})
    )


@pytest.mark.parametrize("gap", [float("nan"), pd.NA])
@pytest.mark.parametrize("cells", [["a", "b", "a"], [True, False, True]])
def test_gaps_among_the_objects_of_a_dict(cells, gap):
    assert contents({"a": [*cells, gap]}) == contents({"a": [*cells, None]})
