from datetime import datetime

import numpy as np
import polars as pl
import pytest
import sqlglot

import roughcut as rc
from tests import databases
from tests.rules.awkward import NAMES, awkward_frame
from tests.rules.naive_rules import shuffled_cells
from tests.tables import random_frame, synthetic

pytestmark = pytest.mark.filterwarnings("ignore::roughcut.RoughcutWarning")


def in_sqlite(result, frame, spell_date=str):
    return databases.in_sqlite(result.to_sql(), frame, spell_date)


def in_duckdb(result, frame):
    return databases.in_duckdb(result.to_sql("duckdb"), frame)


def check(result, frame):
    assert in_sqlite(result, frame) == in_duckdb(result, frame) == result.predict(frame).tolist()


@pytest.mark.slow
@pytest.mark.parametrize("search", [rc.reduce, rc.select])
@pytest.mark.parametrize("seed", range(3))
def test_awkward_names_values_gaps_and_unseen_categories(search, seed):
    result = search(awkward_frame(seed), categorical=NAMES[4], keep=NAMES)
    new = awkward_frame(seed + 10, new=True)
    check(result, new)
    assert in_sqlite(result, new, datetime.isoformat) == result.predict(new).tolist()
    assert "\x1b" not in result.to_sql() and len(set(result.predict(new))) > 1


@pytest.mark.parametrize("seed", range(25))
def test_random_tables(seed):
    frame = random_frame(seed, most_rows=150)
    result = rc.select(frame) if seed % 3 == 0 else rc.reduce(frame, scales=("auto", "none")[seed % 2])
    check(result, pl.from_pandas(shuffled_cells(frame, seed)))


@pytest.mark.parametrize("dtype", [pl.Float32, pl.Float64])
def test_numbers_at_and_beside_the_cuts(dtype):
    values = np.array([0.05, 0.15, 0.65, 0.75, 1e-7, 3e20, -0.25, -0.35])
    result = rc.reduce(pl.DataFrame({"v": values, "y": np.argsort(np.argsort(values)) % 2}))
    cuts = np.array(result.scales["v"].cuts, float)
    near = np.concatenate([cuts, np.nextafter(cuts, np.inf), np.nextafter(cuts, -np.inf)])
    check(result, pl.DataFrame({"v": pl.Series(near).cast(dtype)}))


def test_hierarchies_truth_values_and_no_columns():
    frame = pl.DataFrame({"city": ["Oslo", "Bergen", "Lyon", "Nice"], "y": [True, True, False, False]})
    countries = frame.select("city", country=pl.Series(["Norway", "Norway", "France", "France"]))
    result = rc.reduce(frame, hierarchies={"city": countries})
    assert set(result.rules()["if"]) == {"city in {Norway}", "city in {France}"}
    check(result, pl.DataFrame({"city": ["Bergen", "Nice", "Norway", None]}))
    check(rc.reduce(frame[:2]), frame)


@pytest.mark.slow
def test_thousands_of_rules_run_in_sqlite():
    X, y = synthetic(12_300, 12)
    frame = pl.DataFrame(X)
    result = rc.reduce(frame[300:], np.random.default_rng(0).permutation(y)[300:])
    assert len(result.rules()) > 2_000
    assert in_sqlite(result, frame[:300]) == result.predict(frame[:300]).tolist()


@pytest.mark.slow
@pytest.mark.parametrize("dialect", ["postgres", "mysql", "tsql", "bigquery", "snowflake", "spark", "oracle"])
def test_other_dialects_parse_as_one_case_over_the_kept_columns(dialect):
    result = rc.reduce(awkward_frame(0, 60), keep=NAMES)
    [tree] = sqlglot.parse(result.to_sql(dialect), dialect)
    assert isinstance(tree, sqlglot.exp.Case)
    asked = {name for rule in result.parts.rules.rule_set.rules for name in rule.when}
    assert {column.name for column in tree.find_all(sqlglot.exp.Column)} == asked


def test_an_unknown_dialect_is_refused():
    with pytest.raises(rc.RoughcutError, match="Did you mean 'duckdb'"):
        rc.reduce(random_frame(1)).to_sql("duckbd")
