"""Bireducts against their definition, and the ensemble as its user reads it."""

import json
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import roughcut as rc
from roughcut.cli import application

WINE = str(Path(__file__).parents[2] / "examples" / "wine.csv")


def decides(X, y, columns, rows):
    seen = {}
    return all(seen.setdefault(tuple(X[row, columns]), y[row]) == y[row] for row in rows)


def planted(rows=600, noise=0.0):
    """The first three columns decide, and the last repeats the first."""
    rng = np.random.default_rng(0)
    X = rng.integers(0, 3, (rows, 10))
    X[:, 9] = X[:, 0]
    return X, (X[:, :3].sum(axis=1) > 3) ^ (rng.random(rows) < noise)


@pytest.mark.parametrize("tolerance", [0, 0.3])
def test_no_column_can_go_and_no_row_can_be_added(tolerance, tiny_tasks):
    for seed in range(6):
        rng = np.random.default_rng(seed)
        X, y = rng.integers(0, 2 + seed % 2, (50, 6)), rng.integers(0, 3, 50).astype(float)
        y[seed] = np.nan
        for member in rc.bireducts(X, y, count=4, seed=seed, tolerance=tolerance, threads=2):
            columns, rows = [int(name[1:]) for name in member.columns], member.rows.tolist()
            assert sorted([*rows, *member.left_out, seed]) == list(range(50))
            assert decides(X, y, columns, rows)
            assert not any(decides(X, y, sorted(set(columns) - {column}), rows) for column in columns)
            assert not any(decides(X, y, columns, [*rows, row]) for row in member.left_out)


def test_the_seed_alone_decides_the_ensemble():
    X, y = planted(200, noise=0.1)
    shuffle = np.random.default_rng(1).permutation(200)
    first = rc.bireducts(X, y, count=12, tolerance=0.3, threads=1)
    shuffled = rc.bireducts(X[shuffle], y[shuffle], count=20, tolerance=0.3, threads=2)
    for one, other in zip(first, shuffled, strict=False):
        assert (one.columns, one.left_out.tolist()) == (other.columns, sorted(shuffle[other.left_out]))
    assert rc.bireducts(X, y, count=12, tolerance=0.3, seed=1).to_dict() != first.to_dict()


def test_shares_find_a_planted_answer_and_split_between_equal_columns():
    shares = rc.bireducts(*planted()).shares
    assert min(shares["x1"], shares["x2"], shares["x0"] + shares["x9"]) > 0.9
    assert min(shares["x0"], shares["x9"]) > 0.3
    assert max(shares[f"x{column}"] for column in range(3, 9)) < 0.2


def test_stability_is_the_mean_overlap_of_two_members():
    found = rc.bireducts(*planted(), count=8)
    pairs = [(one, other) for one in found for other in found if one is not other]
    shared = sum(len(set(one.columns) & set(other.columns)) for one, other in pairs)
    assert found.stability == pytest.approx(shared / sum(len(one.columns) for one, _ in pairs))


def test_kept_columns_are_in_every_member():
    assert rc.bireducts(*planted(), count=5, keep="x5").shares["x5"] == 1


@pytest.mark.parametrize("y", [[0, 0, 0, 0], [0, 1, 0, 1]])
def test_a_table_with_nothing_to_find_keeps_no_column(y):
    found = rc.bireducts(np.array([[0], [0], [1], [1]]), y, count=3)
    assert all(not member.columns and len(member.rows) == y.count(0) for member in found)
    assert "0 of 1 column" in str(found)


@pytest.mark.parametrize("options", [{"count": 0}, {"seed": -1}, {"tolerance": 1}, {"candidates": 0}])
def test_bad_options_are_named(options):
    with pytest.raises(rc.RoughcutError, match=f"{next(iter(options))} must be"):
        rc.bireducts(*planted(20), **options)


def test_the_command_prints_what_the_function_gives():
    line = ["bireducts", WINE, "--count", "5", "--seed", "3", "--candidates", "2"]
    found = rc.bireducts(WINE, count=5, seed=3, candidates=2)
    assert json.loads(CliRunner().invoke(application(), [*line, "--json"]).stdout) == found.to_dict()
    assert CliRunner().invoke(application(), line).stdout.split() == str(found).split()
