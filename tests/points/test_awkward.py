"""Tables at the edges give a model that works, and whose saved form predicts the same."""

import pickle

import numpy as np
import pandas as pd
import pytest

import roughcut as rc
from tests.tables import random_frame

pytestmark = pytest.mark.filterwarnings("ignore::roughcut.errors.RoughcutWarning")


def check(result, frame):
    again = pickle.loads(pickle.dumps(result))
    assert np.array_equal(again.predict(frame), result.predict(frame)) and str(again) == str(result)
    assert np.isfinite(result.points()["points"].to_numpy()).all() and len(result.explain(frame)) == len(
        frame
    )
    assert result.to_sql(output="probability") and result.to_html()
    if result.target_type == "classes":
        assert result.predict_proba(frame).sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize("seed", range(12))
def test_any_table(seed):
    frame, rng = random_frame(seed + 200, most_rows=120), np.random.default_rng(seed)
    options = {"n_columns": frame.shape[1] - 1} if seed % 2 else {}
    if seed % 3 == 0:
        frame["y"], options["target_type"] = rng.normal(size=len(frame)), "measurement"
    if seed % 4 == 1:
        options["sample_weight"] = rng.exponential(size=len(frame))
    check(rc.select(frame, model="points", **options), frame)


@pytest.mark.parametrize(
    ("y", "options"),
    [
        ([5.5] * 40, {"target_type": "measurement"}),
        (["only"] * 40, {}),
        (np.arange(40) * 1e-200, {}),
        (np.arange(40) * 1e140, {}),
        (np.arange(40), {"target_cuts": [-5, 20, 99]}),
        (np.arange(40) > 38, {"n_columns": 2}),
        (np.arange(40) > 19, {"groups": np.arange(40) // 20}),
        (np.arange(40) > 35, {"time": np.arange(40), "keep": "x"}),
    ],
)
def test_extreme_targets(y, options):
    frame = pd.DataFrame({"x": np.arange(40) / 7, "constant": 1.0})
    check(rc.select(frame, y, **options), frame)


def test_too_many_classes_get_rules():
    codes = np.arange(1_500) % 150
    result = rc.select({"code": codes}, codes.astype(str), categorical="code")
    assert pickle.loads(pickle.dumps(result)).model == "rules"
    with pytest.raises(rc.RoughcutError, match="limited to 100 classes"):
        result.points()
