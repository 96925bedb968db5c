"""The manual's examples: `pycon` blocks must print what they show, and the others must run."""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from roughcut.cli import application

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCKS = re.compile(r"^```(pycon|python|console)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def words(text):
    return re.sub("─+", "─", text).split()


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCKS.search(page.read_text("utf-8"))], ids=lambda page: page.name
)
def test_examples(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, text in BLOCKS.findall(page.read_text("utf-8")):
        if language == "python":
            exec(text, names)
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), 0)
            test.globs = names
            assert (
                not doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE)
                .run(test, clear_globs=False)
                .failed
            )
        else:
            for command, shown in re.findall(r"^\$ roughcut (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
                done = CliRunner().invoke(application(), shlex.split(command))
                assert done.exit_code == 0, done.output
                assert not shown or words(shown) == words(done.stdout)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]
