import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import estimator_checks

import roughcut as rc
from roughcut.estimators import PredictiveSelector, ReductSelector

SELECTORS = [ReductSelector(), PredictiveSelector(), PredictiveSelector(n_columns=1, output="codes")]
# scikit-learn runs these on its own estimators only.
MORE_CHECKS = [
    "check_dataframe_column_names_consistency",
    "check_get_feature_names_out_error",
    "check_transformer_get_feature_names_out",
    "check_transformer_get_feature_names_out_pandas",
    "check_set_output_transform",
    "check_set_output_transform_pandas",
    "check_set_output_transform_polars",
    "check_global_output_transform_pandas",
    "check_global_set_output_transform_polars",
]


@pytest.mark.slow
@estimator_checks.parametrize_with_checks(SELECTORS)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize("name", MORE_CHECKS)
@pytest.mark.parametrize("selector", SELECTORS, ids=repr)
def test_names_and_set_output(selector, name):
    getattr(estimator_checks, name)(type(selector).__name__, selector)


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "size": pd.array(rng.choice([1, 2, 3, None], 400), "Int64"),
            "other": rng.integers(0, 2, 400),
            "town": rng.choice(["a", "b", "c", None], 400),
        },
        index=np.arange(400)[::-1],
    )
    return frame, (frame.town.isin(["a", "c"]) & frame["size"].gt(1).fillna(False)).to_numpy(bool)


@pytest.mark.parametrize("kind", [ReductSelector, PredictiveSelector])
def test_frames_pass_through_unchanged_or_as_codes(table, kind):
    frame, y = table
    selector = pickle.loads(pickle.dumps(kind(n_jobs=-1).fit(frame, y)))
    assert selector.get_feature_names_out().tolist() == ["size", "town"]
    pd.testing.assert_frame_equal(selector.transform(frame), frame[["size", "town"]])
    polar = pl.from_pandas(frame).cast({"town": pl.Categorical})
    assert kind().fit_transform(polar, y).schema == polar.select("size", "town").schema
    codes = selector.set_params(output="codes").transform(frame)
    pd.testing.assert_frame_equal(codes, selector.result_.transform(frame, "codes")[["size", "town"]])


def test_a_frame_and_an_array_pair_up_by_position(table):
    frame, y = table
    with pytest.warns(UserWarning, match="feature names"):
        assert PredictiveSelector().fit(frame, y).transform(frame.to_numpy()).shape == (400, 2)
    selector = PredictiveSelector(output="codes").fit(frame.to_numpy(), y)
    with pytest.warns(UserWarning, match="feature names"):
        assert np.array_equal(selector.transform(frame), selector.transform(frame.to_numpy()))


def test_sparse_input_stays_sparse():
    X = sparse.random_array((300, 20), density=0.3, format="csr", rng=0)
    kept = PredictiveSelector().fit_transform(X, X.toarray()[:, 7] > 0)
    assert kept.format == "csr" and np.array_equal(kept.toarray(), X.toarray()[:, [7]])


@pytest.mark.slow
def test_grid_search_in_two_processes(table):
    pipeline = make_pipeline(PredictiveSelector(output="codes"), DecisionTreeClassifier())
    search = GridSearchCV(pipeline, {"predictiveselector__max_columns": [1, 2]}, cv=2, n_jobs=2).fit(*table)
    assert search.best_params_ == {"predictiveselector__max_columns": 2} and search.best_score_ == 1


@pytest.mark.parametrize("options", [{"output": "bins"}, {"n_jobs": 0}, {"n_jobs": "all"}])
def test_bad_parameters(table, options):
    with pytest.raises(rc.RoughcutError, match=next(iter(options))):
        PredictiveSelector(**options).fit(*table)


@pytest.mark.parametrize("selector", [ReductSelector, PredictiveSelector])
def test_labels_are_those_of_the_result(selector):
    X = pd.DataFrame({"idle": 0, "age": [20, 60] * 40})
    fitted = selector(output="labels").fit(X, X.age > 40)
    assert fitted.transform(X[:2]).to_dict("list") == {"age": ["< 40", "≥ 40"]}
    assert selector(output="labels").fit_transform(X.to_numpy(), X.age > 40)[:2].tolist() == [
        ["< 40"],
        ["≥ 40"],
    ]
