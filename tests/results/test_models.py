import json
import pickle
import subprocess
import sys
from datetime import datetime

import numpy as np
import pandas as pd
import pytest

import roughcut as rc


@pytest.fixture
def frame():
    return pd.DataFrame(
        {
            "dose": [0.1 + 0.2, 0.3, np.nan, 7.0],
            "count": [2**60, 2**60 + 1, 3, 3],
            "code": ["007", "7", "=1+1", None],
            "odd": [np.inf, 1.0, 2.5, 1.0],
            "mix": [True, "True", 5, datetime(2020, 1, 1)],
            "day": pd.to_datetime(["2020-01-01 00:00", "2021-05-05 10:30", None, "2020-01-01 00:00"]),
            "y": [0, 1, 2, 3],
        }
    )


@pytest.fixture
def result(frame):
    return rc.reduce(frame, keep=frame.columns[:-1], categorical="odd", scales="ladder")


def test_a_saved_result_is_the_same_result(frame, result, tmp_path):
    result.save(tmp_path / "model.json")
    assert json.loads((tmp_path / "model.json").read_bytes())["format"] == 2
    for loaded in (rc.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(result))):
        assert loaded == result and str(loaded) == str(result)
        assert repr(loaded.scales) == repr(result.scales)
        assert loaded.ladders["dose"].cuts[0] == 0.1 + 0.2
        pd.testing.assert_frame_equal(loaded.transform(frame), result.transform(frame))


def test_new_data_by_name_with_end_bins_and_unseen_categories():
    result = rc.reduce(pd.DataFrame({"age": [20, 60, 20], "town": ["a", "a", "b"], "y": [0, 1, 1]}))
    new = pd.DataFrame({"extra": 1, "town": ["b", "c", None], "age": [-5, 500, None]})
    with pytest.warns(rc.RoughcutWarning, match="'town', 1 row has a value never seen before: 'c'"):
        labels, codes = result.transform(new), result.transform(new, "codes")
    assert labels.to_dict("list") == {
        "age": ["< 40", "≥ 40", "(missing)"],
        "town": ["b", "(unseen)", "(missing)"],
    }
    assert codes.to_dict("list") == {"age": [0, 1, 2], "town": [1, -1, 2]}
    pd.testing.assert_frame_equal(result.transform(new, "values"), new[["age", "town"]])
    with pytest.raises(rc.RoughcutError, match=r"lacks 'age'.*Did you mean 'Age'"):
        result.transform(new.rename(columns={"age": "Age"}))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda model: model.update(format=3), "Upgrade roughcut"),
        (lambda model: model.pop("format"), "not a roughcut model"),
        (lambda model: model.pop("ladders"), "damaged"),
        (lambda model: model.update(rows="many"), "damaged"),
        (lambda model: model.update(method="other"), "damaged"),
        (lambda model: model["columns"].pop(), "do not match"),
        (lambda model: model["ladders"]["dose"]["cuts"].reverse(), "do not ascend"),
        (lambda model: model["scales"]["dose"].update(scale=9), "no scale 9"),
        (lambda model: model["scales"]["dose"].update(cuts=[1]), "not on its ladder"),
    ],
)
def test_a_damaged_model_gets_a_clear_error(result, tmp_path, damage, message):
    path = tmp_path / "model.json"
    result.save(path)
    model = json.loads(path.read_bytes())
    damage(model)
    path.write_text(json.dumps(model))
    with pytest.raises(rc.RoughcutError, match=message):
        rc.load(path)


def test_a_file_that_is_cut_short_or_absent(result, tmp_path):
    path = tmp_path / "model.json"
    with pytest.raises(rc.RoughcutError, match="Cannot read"):
        rc.load(path)
    result.save(path)
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(rc.RoughcutError, match="damaged"):
        rc.load(path)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
@pytest.mark.parametrize("killed", [False, True])
def test_a_save_that_fails_or_is_killed_half_way_leaves_the_old_file(result, tmp_path, killed):
    path = tmp_path / "model.json"
    result.save(path)
    before = path.read_bytes()
    script = f"""
import resource, signal, sys, roughcut as rc
result = rc.load(sys.argv[1])
signal.signal(signal.SIGXFSZ, signal.SIG_DFL if {killed} else signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))
result.save(sys.argv[1])
"""
    done = subprocess.run([sys.executable, "-B", "-c", script, path], capture_output=True, text=True)
    assert done.returncode < 0 if killed else "RoughcutError: Cannot write" in done.stderr
    assert path.read_bytes() == before


@pytest.mark.parametrize("method", ["save", "to_html"])
@pytest.mark.parametrize(
    "text", ["a,y\n1,p\n", '{"format": "csv"}\n', '{"a": 1}\n{"a": 2}\n', "<a>,y\n", " "]
)
def test_no_other_kind_of_file_is_written_over(result, method, text, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    path = tmp_path / "never-read.json"
    path.write_text(text)
    for spelling in (path, "~/never-read.json"):
        with pytest.raises(rc.RoughcutError, match="never written over"):
            getattr(result, method)(spelling)
    assert path.read_text() == text


@pytest.mark.parametrize(("method", "other"), [("save", "to_html"), ("to_html", "save")])
def test_an_empty_file_and_one_of_its_own_kind_are_replaced(result, method, other, tmp_path):
    path = tmp_path / "file"
    path.touch()
    getattr(result, method)(path)
    written = path.read_bytes()
    getattr(rc.reduce({"a": [1, 2], "y": [0, 1]}), method)(path)
    assert written and path.read_bytes() != written
    with pytest.raises(rc.RoughcutError, match="never written over"):
        getattr(result, other)(path)


def test_an_answer_cannot_be_changed(result):
    with pytest.raises(AttributeError):
        result.columns = []


def test_a_model_can_be_saved_and_loaded_where_a_table_once_was(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    path = tmp_path / "file"
    path.write_text("a,y\n1,p\n2,q\n")
    result = rc.reduce(path)
    path.unlink()
    result.save("~/file")
    result.save("~/file")
    assert rc.load("~/file") == result
