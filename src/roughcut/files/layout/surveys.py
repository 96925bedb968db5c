"""Headers of two or three rows, as survey tools and people write them."""

import re
from itertools import zip_longest
from typing import NamedTuple

from roughcut.files.layout.figures import Rows, cells_at, has_word_over_figures, is_figure

_IMPORT_ID = re.compile(r"""\{["']ImportId["']""").match
_QUALTRICS_FIELDS = {
    "startdate",
    "enddate",
    "recordeddate",
    "responseid",
    "responseset",
    "ipaddress",
    "progress",
}
_QUESTION_NUMBER = re.compile(r"Q(?:ID)?\d").match
_PLAIN_ANSWER = ("response", "open-ended response")  # SurveyMonkey's, under a question without parts.


class TallHeader(NamedTuple):
    height: int
    names: list[str]
    labels: list[str]  # The questions, where the names are only their codes.
    kind: str


def tall_header(rows: Rows, gaps: set[str]) -> TallHeader | None:
    """The header that these rows start with, if it has more than one row."""
    if len(rows) < 2:
        return None
    first, second = rows[:2]
    # Qualtrics ends its header with a row of ids. Above the names, a title has fewer cells than that.
    for height, row in enumerate(rows[1:3], 2):
        if any(map(_IMPORT_ID, row)) and sum(map(bool, first)) >= sum(map(bool, row)):
            return TallHeader(height, first, second if height == 3 else [], "Qualtrics header")
    below = [["" if cell in gaps else cell for cell in row] for row in rows[2:30]]
    if _are_questions(first, second, below, gaps):
        return TallHeader(2, first, second, "Qualtrics header")
    if _are_parts(first, second, below, gaps):
        names, question = [], ""
        for above, part in zip_longest(first, second, fillvalue=""):
            question = above or question  # It stands only above the first of its parts.
            names.append(_joined(question, part) if above or part else "")
        return TallHeader(2, names, [], "two-row header")
    return None


def _are_questions(names: list[str], second: list[str], below: Rows, gaps: set[str]) -> bool:
    """Qualtrics' workbooks and older files have the questions under the names, and no row of ids."""
    pairs = [(name, cell) for name, cell in zip(names, second, strict=False) if name]
    if (
        len(names) != len(second)
        or len(pairs) < 2
        or any(cell in gaps or is_figure(cell) for _, cell in pairs)
    ):
        return False
    fields = {
        name.lower(): cell.lower().replace(" ", "")
        for name, cell in pairs
        if name.lower() in _QUALTRICS_FIELDS
    }
    if any(name == cell for name, cell in fields.items()) or pairs[0] == ("V1", "ResponseID"):
        return True
    numbered = sum(bool(_QUESTION_NUMBER(name)) for name, _ in pairs)
    asks = any(cell.endswith("?") and cell not in cells_at(at, below) for at, cell in enumerate(second))
    return (len(fields) > 1 or numbered * 2 > len(pairs)) and (asks or has_word_over_figures(second, below))


def _are_parts(first: list[str], second: list[str], below: Rows, gaps: set[str]) -> bool:
    """Whether the second row names the parts of what the first one names."""
    named = [cell for cell in first if cell]
    if len(named) < 2 or any(map(is_figure, named[:2])) or not any(second):
        return False
    plain = sum(
        cell.lower() in _PLAIN_ANSWER and cell not in cells_at(at, below) for at, cell in enumerate(second)
    )
    if second[0] not in ("", first[0]):
        return plain > 1 and bool(below)
    # A merged cell repeats its value, and one that is centred over several columns leaves blanks.
    spans = [
        at for at, cell in enumerate(first) if at and cell in ("", first[at - 1]) and any(second[at : at + 1])
    ]
    if plain or (spans and re.fullmatch(r"(?i)respondent[ _]?id", first[0])):
        return True
    words = ["" if cell in gaps else cell for cell in second]
    return (
        bool(spans)
        and first != second
        and not any(map(is_figure, words))
        and has_word_over_figures(words, below)
    )


def _joined(question: str, part: str) -> str:
    if part.lower() in _PLAIN_ANSWER or part in ("", question):
        return question
    return f"{question} - {part}" if question else part
