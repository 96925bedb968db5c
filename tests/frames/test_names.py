"""Lists and patterns, wherever an option names columns."""

import numpy as np
import pandas as pd
import pytest

import roughcut as rc
from tests.cli.test_commands import document, run

WORDS = ["never", "sometimes", "often"]


@pytest.fixture
def answers():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {name: rng.choice(WORDS, 200) for name in ("Q1", "Q2", "Q3", "A1", "A2", "A*", "b,c")}
    )
    return frame.assign(Ay=(frame.Q1 != "never") & (frame.Q2 == "often"))


def candidates(frame, **options):
    return rc.DecisionSystem(frame, **options).columns


def test_a_real_name_wins_over_a_pattern_or_a_list(answers):
    assert candidates(answers, ignore=["A*", "b,c"]) == ["Q1", "Q2", "Q3", "A1", "A2"]
    assert candidates(answers, ignore='A?,Q[23],"b,c"') == ["Q1"]


def test_a_pattern_spares_the_target_and_what_is_named_outright(answers):
    assert candidates(answers, ignore="[Ab]*", keep="A2") == ["Q1", "Q2", "Q3", "A2"]
    system = rc.DecisionSystem(answers, ordinal={"Q*": WORDS}, categorical="Q3")
    assert [len(system.ladder(name)) for name in ("Q1", "Q2", "Q3")] == [2, 2, 1]
    assert rc.reduce(system, keep="A[12]").columns[:2] == ["A1", "A2"]
    assert candidates(answers, keep="Q*", ignore="Q1")[0] == "Q2"


def test_a_pattern_that_fits_nothing_is_refused(answers):
    with pytest.raises(rc.RoughcutError, match=r"no column 'Z\*'"):
        candidates(answers, ignore="Z*")


def test_a_questionnaire_takes_one_flag(answers, tmp_path):
    answers.to_csv(tmp_path / "t.csv", index=False)
    found = document("reduce", tmp_path / "t.csv", "--ordinal", "Q*=" + ",".join(WORDS), "--ignore", "A1,A2")
    assert list(found["scales"]["Q1"]["groups"].values()) == [["never"], ["sometimes", "often"]]
    assert "A1" not in found["dropped"]


def test_an_option_of_another_verb_says_which(answers):
    with pytest.raises(rc.RoughcutError, match="n_columns is an option of select, and not of this"):
        rc.shortest(answers, n_columns=2)
    with pytest.raises(rc.RoughcutError, match="Did you mean 'ignore'"):
        rc.reduce(answers, ignor="A1")
    assert (
        "--n-columns is an option of select, evaluate, and not of reduce"
        in run("reduce", "t.csv", "--n-columns", 2, status=2).stderr
    )
