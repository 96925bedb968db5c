import re

import numpy as np
import pandas as pd
import pytest

import roughcut as rc
from roughcut.evaluation.figures import Evaluation
from roughcut.evaluation.scores import Scores, Spread
from roughcut.report.portrait import MOST_COLUMNS, REST
from tests.report.browser import CHROMIUM, browser_tab
from tests.rules.awkward import CLASSES, NAMES, WORDS, awkward_frame
from tests.tables import at_scale, random_frame


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    if CHROMIUM is None:
        pytest.skip("Chromium is not installed")
    with browser_tab(tmp_path_factory.mktemp("profile")) as own:
        yield own


def awkward_result():
    frame = awkward_frame(0).rename({"y": "</title><i>y</i>"})
    return rc.reduce(
        frame.with_columns(**{"<iframe src=//example.invalid>": 1}), "</title><i>y</i>", keep=NAMES
    )


@pytest.mark.slow
@pytest.mark.parametrize("width", [1100, 360])
def test_in_a_browser_markup_stays_text_and_nothing_is_fetched(tab, tmp_path, width):
    awkward_result().to_html(page := tmp_path / "report.html")
    tab.open(page, width)
    assert tab.complaints() == [] and tab.requests() == [page.as_uri()]
    assert tab.evaluate("document.querySelectorAll('script, img, iframe, a').length") == 0
    text = tab.evaluate("document.body.textContent")
    shown = [*NAMES, CLASSES[1], WORDS[8], "{{ 7*7 }}", "\\x1b[31mred", "<iframe src=//example.invalid>"]
    assert [own for own in shown if own not in text] == []
    assert tab.evaluate("document.title").startswith("</title><i>y</i>")
    assert tab.evaluate("document.documentElement.scrollWidth") <= width


def test_the_browser_would_notice_a_request(tab, tmp_path):
    (page := tmp_path / "page.html").write_text('<img src="lacking.png">')
    tab.open(page)
    assert len(tab.requests()) > 1 and tab.complaints()


def test_the_notebook_form_is_a_compact_fragment():
    fragment = awkward_result()._repr_html_()
    assert "&lt;b&gt;from" in fragment and "<b>from" not in fragment and "<html" not in fragment
    assert len(fragment) < 10_000


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(30))
def test_mixes_and_witnesses_are_those_of_the_rows(seed):
    frame = random_frame(seed, most_rows=250)
    result = rc.select(frame, n_columns=min(3, frame.shape[1] - 1)) if seed % 2 else rc.reduce(frame)
    classes, codes = result.class_values.tolist(), result.transform(frame, "codes")
    for name, portrait in zip(result.columns, result.parts.portraits, strict=True):
        for scale, bins in enumerate(portrait.scales, 1):
            described = result.ladders[name].describe(scale)
            table = pd.crosstab([str(at_scale(value, described)) for value in frame[name]], frame["y"])[
                classes
            ]
            assert sorted(own.rows for own in bins) == sorted(table.to_numpy().tolist())
            assert all(own.leading == own.rows[own.leader] == max(own.rows) for own in bins)
        assert {own.code: sum(own.rows) for own in portrait.scales[result.scales[name].scale - 1]} == dict(
            codes[name].value_counts()
        )
        for row, witness in zip(result.witnesses.get(name, []), portrait.witnesses, strict=True):
            assert (classes[witness.label], witness.codes) == (frame["y"][row], codes.iloc[row].tolist())


def test_no_cell_of_a_dropped_column_is_in_the_page_or_the_model(tmp_path):
    frame = pd.DataFrame({"a": [1.2345, 2.3456] * 20, "note": ["secret"] * 40, "y": ["p", "q"] * 20})
    result = rc.reduce(frame)
    result.save(tmp_path / "model.json")
    for text in (result.to_html(), (tmp_path / "model.json").read_text()):
        assert "note" in text and "secret" not in text and "2345" not in text


def test_many_columns_classes_and_values_keep_the_page_small():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 3, (400, 10_000))
    X[:, 0] = rng.integers(0, 150, 400)
    kept = [f"x{position}" for position in range(60)]
    result = rc.reduce(
        X, [f"k{code % 26}" for code in range(400)], keep=kept, categorical="x0", scales="ladder"
    )
    page = result.to_html()
    assert len(page) < 250_000 and "19 other classes" in page and "9,880 more" in page
    assert page.count("<article") == MOST_COLUMNS
    bins = result.parts.portraits[0].scales[0]
    assert bins[-1].code == REST and sum(sum(own.rows) for own in bins) == 400


def test_only_an_evaluation_speaks_of_accuracy():
    X = np.random.default_rng(0).integers(0, 3, (90, 4))
    result = rc.reduce(X, X[:, 0] > X[:, 1], classifier="tree")
    assert "optimistic" in result.to_html() and not re.search("accura", result.to_html(), re.IGNORECASE)
    scores = Scores(Spread(0.875, 0.01, []), Spread(0.75, 0.02, []))
    result.evaluation = Evaluation(
        task="reduce", classifier="forest", folds=5, kept=scores, all_columns=scores, guessing=scores,
        column_counts=[2] * 5, chosen={"x0": 1.0},
    )  # fmt: skip
    assert "Accuracy" in result.to_html() and "87.5% ± 1.0" in result.to_html()


def test_the_first_two_columns_are_counted_against_each_other():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.integers(0, 30, 600), "b": rng.choice(list("pq"), 600)})
    frame["y"] = (frame.a % 2 == 0) ^ (frame.b == "p")
    result = rc.reduce(frame)
    codes, cells = result.transform(frame, "codes"), result.parts.portraits[0].crossing
    for cell in (cell for cell in cells if REST not in cell.codes):
        inside = frame.y[(codes == list(cell.codes)).all(axis=1)]
        assert cell.rows == [(~inside).sum(), inside.sum()]
    assert len(cells) == 20 and sum(sum(cell.rows) for cell in cells) == 600
    assert "the rows in each pair of bins" in result.to_html()


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["two classes", "three classes", "measurement"])
def test_a_report_of_points_leads_with_new_rows(tab, tmp_path, kind):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"<b>x</b>": rng.normal(size=900), "town": rng.choice(["<i>a", "b", "c"], 900)})
    value = frame["<b>x</b>"] + (frame.town == "b") + rng.normal(size=900)
    y = {"two classes": value > 1, "three classes": np.digitize(value, [0, 1]), "measurement": value}[kind]
    result = rc.select(frame, y, model="points")
    result.to_html(page := tmp_path / "report.html")
    result.save(tmp_path / "model.json")
    assert rc.load(tmp_path / "model.json").to_html() == page.read_text()
    tab.open(page)
    assert tab.complaints() == [] and tab.requests() == [page.as_uri()]
    headings = tab.evaluate("[...document.querySelectorAll('h2')].map(each => each.textContent)")
    assert [heading.split()[-1] for heading in headings] == [
        "needed",
        "knowing",
        "points",
        "believed?",
        "rules",
    ]
    score = result.path.steps[result.path.kept].score
    shown = tab.evaluate("document.querySelector('.verdict b').textContent")
    assert shown in (f"{score:.3f}", f"{score:.1%}")
    assert tab.evaluate("document.querySelector('.chart').getBoundingClientRect().bottom") < 800
    assert (
        tab.evaluate("document.querySelectorAll('.signed').length")
        == (result.points()["term"] != "base").sum()
    )
    assert "<b>x</b>" in tab.evaluate("document.querySelector('.points').textContent")
    tab.open(page, 360)
    assert tab.evaluate("document.documentElement.scrollWidth") <= 360
