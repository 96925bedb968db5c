import json
import runpy

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import roughcut as rc
from roughcut.cli import application
from tests.tables import METHODS, random_frame


@pytest.mark.slow
@pytest.mark.parametrize(("log", "deciding"), [("loans", 7), ("shipping", 6)])
def test_the_shortest_reduct_of_a_log_is_its_policy(shared, log, deciding):
    frame = runpy.run_path(str(shared / "rulebooks.py"))[log](0)
    result = rc.shortest(frame)
    assert sorted(result.columns) == sorted(frame.columns[:deciding])
    assert result.optimal and result.exact and not result.undecided
    assert "proven, for the cuts on offer" in str(result)


@pytest.mark.parametrize("rows", [1000, 3000])
def test_postcodes_that_decide_a_region(rows):
    rng = np.random.default_rng(0)
    place = rng.integers(0, 300, rows)
    frame = pd.DataFrame(rng.normal(size=(rows, 5))).add_prefix("noise")
    frame["postcode"] = rng.choice(90_000, 300, replace=False)[place]
    frame["region"] = rng.choice(list("abcdefgh"), 300)[place]
    stream = rc.reducts(frame)
    assert ["postcode"] in list(stream) and stream.summary().undecided == 0
    assert rc.shortest(frame).columns == ["postcode"]


def test_noise_gets_no_cut_even_if_every_row_is_repeated():
    frame = pd.DataFrame(np.random.default_rng(0).random((400, 8))).add_prefix("x")
    frame["y"] = (frame.x0 > 0.3) & (frame.x1 > 0.6)
    stream = rc.reducts(pd.concat([frame] * 3))
    assert list(stream) == [["x0", "x1"]]
    assert sum(stream.summary().cuts.values()) < 10


@pytest.mark.slow
def test_nothing_of_the_raw_values_is_lost():
    for seed in range(24):
        frame, rng = random_frame(seed, most_rows=60, most_columns=4), np.random.default_rng(seed)
        frame.insert(0, "fine", rng.integers(0, 40, len(frame)) / 4)
        method = METHODS[seed % len(METHODS)][0]
        raw = rc.DecisionSystem(frame, "y", scales="none", keep_identifiers=True)
        options = {"method": method, "keep_identifiers": True}
        expected = rc.reduce(raw, method=method)
        if expected.score:
            result = rc.shortest(frame, "y", **options)
            assert result.exact and result.score == pytest.approx(expected.score)
            assert len(result.columns) == min(map(len, rc.reducts(frame, "y", **options)))


def test_the_command_says_what_was_set_aside_or_left_undecided(tmp_path):
    rows = [f"{row},{row % 20 / 2},{'ab'[row % 20 < 9 or row == 39]}\n" for row in range(40)]
    (path := tmp_path / "table.csv").write_text("".join(["id,x,y\n", *rows]))
    for options in ([], ["--shortest"], ["--tolerance", "0.1"]):
        text = CliRunner().invoke(application(), ["reducts", str(path), *options]).stdout
        assert "id (consecutive" in text and "rows agree on every column" in text
    printed = json.loads(CliRunner().invoke(application(), ["reducts", str(path), "--json"]).stdout)
    assert (printed["reducts"], list(printed["set_aside"]), printed["undecided"]) == ([["x"]], ["id"], 2)
