"""Whole numbers under a name that ends in `id`."""

import numpy as np
import pandas as pd
import pytest

import roughcut as rc

ROWS = np.arange(120)
PLANS = pd.DataFrame({"user_id": ROWS * 7 % 1009, "plan_id": ROWS % 5, "has_valid_id": ROWS // 5 % 2})
TARGET = PLANS.plan_id.isin([1, 3]) & (PLANS.has_valid_id == 1)


def test_few_values_are_categories_and_many_are_set_aside():
    result = rc.reduce(PLANS, TARGET)
    assert (sorted(result.columns), list(result.set_aside)) == (["has_valid_id", "plan_id"], ["user_id"])
    as_text = rc.reduce(PLANS.astype({"plan_id": str}), TARGET)
    assert list(result.scales["plan_id"].groups) == list(as_text.scales["plan_id"].groups)


@pytest.mark.slow
def test_an_estimator_warns_of_what_it_sets_aside():
    from roughcut.estimators import ReductSelector

    with pytest.warns(rc.RoughcutWarning, match="Set aside: user_id"):
        ReductSelector().fit(PLANS, TARGET)
