"""The first release wrote the files in format-1/. Never write them again: every release must open them."""

import json
import re
from datetime import datetime
from pathlib import Path

import polars as pl
import pytest

import roughcut as rc

SAMPLES = Path(__file__).parent / "format-1"


def test_the_sample_of_reduce():
    """Lost if unweighed; late if to France and from 10 kg, or sent from July 2024 with no carrier."""
    result = rc.load(SAMPLES / "reduce.json")
    new = pl.DataFrame(
        {
            "weight": [2.5, 15.0, 15.0, 2.5, None],
            "city": ["Lyon", "Nice", "Bergen", "Oslo", "Oslo"],
            "sent": [datetime(2024, month, 3) for month in (1, 1, 1, 12, 1)],
            "carrier": ["post", "courier", "post", None, "post"],
        }
    )
    assert result.predict(new).tolist() == ["on time", "late", "on time", "late", "lost"]
    assert result.transform(new).to_dict(as_series=False) == {
        "weight": ["< 10", "≥ 10", "≥ 10", "< 10", "(missing)"],
        "city": ["France", "France", "Norway", "Norway", "Norway"],
        "sent": ["< 2024-07-01"] * 3 + ["≥ 2024-07-01", "< 2024-07-01"],
        "carrier": ["post", "courier", "post", "(missing)", "post"],
    }
    assert result.predict_proba(new).max(axis=1).tolist() == [1] * 5
    assert "'Lyon', 'Nice'" in result.to_sql() and "Norway" in result.to_html()


def test_the_sample_of_select():
    """The class is 1 for a basic or trial plan with 5 calls or more, apart from some noise."""
    result = rc.load(SAMPLES / "select.json")
    new = pl.DataFrame({"calls": [0, 8, 8, 9], "plan": ["basic", "basic", "gold", "trial"]})
    assert result.predict(new).tolist() == [0, 1, 0, 1]
    assert result.transform(new).to_dict(as_series=False) == {
        "calls": ["< 5", "≥ 5", "≥ 5", "≥ 5"],
        "plan": ["basic, trial", "basic, trial", "gold, silver", "basic, trial"],
    }
    assert 0.8 < result.predict_proba(new)[1, 1] < 1 and "gold, silver" in result.to_html()


def test_the_manual_names_every_key(tmp_path):
    docs = Path(__file__).parents[2] / "docs"
    manual = "".join((docs / page).read_text("utf-8") for page in ("model-format.md", "python.md"))
    rc.load(SAMPLES / "reduce.json").save(tmp_path / "model.json")
    model = json.loads((tmp_path / "model.json").read_bytes())
    assert {*model, *model["options"], *model["rules"][0]} <= set(re.findall(r"`(\w+)`", manual))


DAMAGE = {
    "no rules": lambda model: model.pop("rules"),
    "empty rules": lambda model: model["rules"].clear(),
    "no default": lambda model: model["rules"].pop(),
    "early default": lambda model: model["rules"].reverse(),
    "unknown column": lambda model: model["rules"][0]["when"].update(other=[0]),
    "unknown code": lambda model: model["rules"][0]["when"].update(weight=[99]),
    "negative code": lambda model: model["rules"][0]["when"].update(weight=[-1]),
    "no codes": lambda model: model["rules"][0]["when"].update(weight=[]),
    "unknown class": lambda model: model["rules"][0].update(then=3),
    "wrong type": lambda model: model["rules"][0].update(support="many"),
    "no counts": lambda model: model["rules"][0].update(classes=[], counts=[]),
    "uneven counts": lambda model: model["rules"][0]["counts"].append(1),
    "fewer classes": lambda model: model["class_values"].pop(),
    "bad date": lambda model: model["class_values"].__setitem__(0, {"type": "date", "text": "soon"}),
    "bad priors": lambda model: model.update(priors=[0, 0, 0]),
    "fewer portraits": lambda model: model["portraits"].pop(),
    "empty scale": lambda model: model["portraits"][0]["scales"][0].clear(),
    "unknown bin": lambda model: model["portraits"][0]["scales"][0][0].__setitem__(0, 99),
    "bad witness": lambda model: model["portraits"][0]["witnesses"][0]["codes"].pop(),
    "bad cap": lambda model: model["options"].update(max_rules=0),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_gets_one_clear_error(tmp_path, damage):
    model = json.loads((SAMPLES / "reduce.json").read_bytes())
    DAMAGE[damage](model)
    (tmp_path / "model.json").write_text(json.dumps(model))
    with pytest.raises(rc.RoughcutError, match="is damaged"):
        rc.load(tmp_path / "model.json")
