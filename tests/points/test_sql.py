"""SQL equals `predict`, `predict_proba` and `transform`, with points and with rules; and so does Dask."""

from functools import partial

import numpy as np
import polars as pl
import pytest

import roughcut as rc
from tests.cluster.test_dask import client, in_parts  # noqa: F401
from tests.databases import in_duckdb, in_postgres, in_sqlite
from tests.points.cases import KINDS, fitted, loans

pytestmark = pytest.mark.filterwarnings("ignore::roughcut.errors.RoughcutWarning")


@pytest.fixture(params=["sqlite", "duckdb", pytest.param("postgres", marks=pytest.mark.slow)])
def database(request):
    if request.param == "postgres":
        return "postgres", partial(in_postgres, request.getfixturevalue("postgres"))
    return request.param, {"sqlite": in_sqlite, "duckdb": in_duckdb}[request.param]


def new_rows(kind):
    """With a category and a gap that the model has never seen."""
    frame = loans(kind, 1, 200)[0]
    return frame.with_columns(frame["home"].scatter([0, 1], ["boat", None]), frame["debt"].scatter(2, None))


@pytest.mark.parametrize(("kind", "model"), [*((kind, "auto") for kind in KINDS), ("three classes", "rules")])
def test_sql_equals_the_model(kind, model, database):
    (dialect, query), result, frame = database, fitted(kind, model), new_rows(kind)
    if kind == "measurement":
        assert list(map(float, query(result.to_sql(dialect), frame))) == pytest.approx(result.predict(frame))
        return
    assert query(result.to_sql(dialect), frame) == result.predict(frame).tolist()
    each = [result.to_sql(dialect, "probability", label) for label in result.class_values]
    shares = np.array([query(expression, frame) for expression in each], float).T
    assert shares == pytest.approx(result.predict_proba(frame), abs=1e-12)
    named = ",\n".join(f'{sql} AS "p({label})"' for sql, label in zip(each, result.classes, strict=True))
    assert result.to_sql(dialect, "probability") == (each[1] if len(each) == 2 else named)


def test_sql_gives_the_bins(database):
    (dialect, query), result, frame = database, fitted("two classes"), new_rows("two classes")
    expressions = result.to_sql(dialect, "bins").split(",\nCASE")
    for place, labels in enumerate(result.transform(frame)):
        assert query("CASE" * bool(place) + expressions[place], frame) == labels.to_list()


@pytest.mark.parametrize("classes", [1, 2, 3])
def test_a_tie_goes_to_the_same_class(classes, database):
    frame = pl.DataFrame({"x": [0, 1] * 18, "y": np.arange(36) // 2 % classes})
    result, (dialect, query) = rc.select(frame, n_columns=1, model="points"), database
    assert query(result.to_sql(dialect), frame) == result.predict(frame).tolist() == [0] * 36


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["two classes", "measurement"])
def test_dask_fits_and_predicts_as_memory_does(kind, client):  # noqa: F811
    frame, expected = loans(kind)[0].to_pandas(), fitted(kind)
    parts = in_parts(frame, [1_000])
    result = rc.select(parts)
    assert result.model == "points" and result.points().equals(expected.points())
    assert result.predict(parts).compute().tolist() == expected.predict(frame).tolist()
    assert result.explain(parts).compute().because.tolist() == expected.explain(frame).because.tolist()
