"""Where a table starts among the first rows of a file, and whether it has a header."""

import re
from collections import Counter
from itertools import pairwise

from roughcut.errors import RoughcutError
from roughcut.files.formulas import unguard_name
from roughcut.files.grid import Grid, listing, quoted
from roughcut.files.layout.figures import Rows, is_figure
from roughcut.files.layout.orange import orange_layout
from roughcut.files.layout.surveys import tall_header
from roughcut.files.limits import check_shape
from roughcut.files.options import ReadOptions, option

_VOTING_COLUMNS = 200
_TITLE_ROWS = 10  # The most that are looked past for a header of several rows.
_YEAR = re.compile(r"(?:19|20)\d\d(?:-\d\d){0,2}(?: 00:00:00)?").fullmatch
_SAY_WHICH = "Say which with --header or --no-header (header=True or False)."


def find_layout(
    rows: Rows, lines: list[int], options: ReadOptions, line_word: str = "line", named_tab: bool = False
) -> tuple[Grid, int]:
    """From a file's first rows and their lines: the columns, and the index of the first row of data."""
    may_be_tall = options.header is not False and not options.transpose
    if may_be_tall and (orange := orange_layout(rows, named_tab)):
        orange[0].line_word = line_word
        return orange
    filled = [index for index, row in enumerate(rows) if any(row)]
    if not filled:
        raise RoughcutError("There is no table in it." if rows else "It is empty.")
    widths = Counter(len(rows[index]) for index in filled if not is_comment(rows[index]))
    width = max(widths, key=lambda width: (width > 1, widths[width], width), default=len(rows[filled[0]]))
    check_shape(0, width)
    top = filled[0] if options.skip_rows is not None else _first_table_row(rows, filled, width)
    # The upper row of a tall header may be so sparse that it passes for a title.
    for index in [index for index in filled if index <= top][-_TITLE_ROWS:] if may_be_tall else ():
        if tall := tall_header(rows[index:], options.gaps):
            grid = _named(tall.names, width, line_word)
            grid.label(tall.labels)
            grid.facts.append(f"{tall.kind} from {line_word} {lines[index]}")
            _note_title(grid, rows[:index], lines[index])
            return grid, index + tall.height
    first, below = rows[top], [rows[index] for index in filled if index > top]
    shifted = _lacks_first_name(first, below, width)
    header = options.header
    if header is None:
        header = _has_header(first, [row[1:] for row in below] if shifted else below, options)
    if header is None:
        raise RoughcutError(
            f"{line_word.capitalize()} {lines[top]} could be a header or data: {listing(first)}. {_SAY_WHICH}"
        )
    titles = [index for index in filled if index < top]
    if titles and not header and titles[-1] == top - 1 and not is_comment(rows[top - 1]):
        raise RoughcutError(
            f"{line_word.capitalize()} {lines[top - 1]} has fewer cells than the rows below it, and could be "
            f"a title or part of the table. Give the number of {line_word}s above the table with "
            f"{option('skip_rows')}, or check the {option('separator')}."
        )
    if header and shifted:
        grid = _named(["", *first], width, line_word)
        grid.notes.append("The header is one name short, as R writes it, so the first column has no name.")
    elif header:
        grid = _named(first, width, line_word)
    else:
        grid = Grid.named([""] * width)
        grid.line_word = line_word
    grid.facts.append(f"header on {line_word} {lines[top]}" if header else "no header")
    _note_title(grid, rows[:top], lines[top])
    # A rule under the names, or a row of units that has none to give.
    dashed = [set("".join(row)) == {"-"} for row in rows[top + 1 : top + 10]]
    if header and dashed[:1] == [True] and sum(dashed) == 1 < width and not options.keep_empty_rows:
        grid.notes.append(f"Skipped {line_word} {lines[top + 1]}, which has only dashes.")
        return grid, top + 2
    return grid, top + header


def _named(names: list[str], width: int, line_word: str) -> Grid:
    headings = [unguard_name(name) for name in names]
    while len(headings) > width and not headings[-1]:
        headings.pop()
    check_shape(0, len(headings))
    grid = Grid.named(headings)
    grid.headings, grid.line_word = headings, line_word
    return grid


def _note_title(grid: Grid, above: Rows, line: int) -> None:
    if title := next((cell for row in above for cell in row if cell), None):
        grid.notes.append(
            f"Skipped what is above {grid.line_word} {line} as a title ({quoted(title)}). "
            f"To start elsewhere, use {option('skip_rows')}."
        )


def is_comment(row: list[str]) -> bool:
    return bool(row) and row[0].startswith(("# ", "##", "//"))


def _first_table_row(rows: Rows, filled: list[int], width: int) -> int:
    """The index of the first row that is no title, comment or `key, value` line. Those fill few columns."""
    counts = {index: len(rows[index]) - rows[index].count("") for index in filled}
    usual = sorted(counts.values())[len(counts) * 3 // 4]
    for index, following in pairwise(filled):
        row, count, gap = rows[index], counts[index], following > index + 1
        if usual == 2 and count == 1 and len(row) == width and not row[0] and row[-1] and not gap:
            return index  # pandas' header over an index and one column.
        is_remark = is_comment(row) and (len(row) != width or count < usual)
        is_label = count == 2 < usual and (len(row) < width - 1 or _precedes_gap(index, filled, counts))
        if not (is_remark or is_label or (usual > 1 and count * 2 <= usual)):
            return index
    return filled[-1] if len(filled) > 1 and counts[filled[-1]] > counts[filled[0]] else filled[0]


def _precedes_gap(index: int, filled: list[int], counts: dict[int, int]) -> bool:
    """Whether only short rows lie between this one and an empty row."""
    while counts.get(index, 3) <= 2:
        index += 1
    return index not in counts and index < filled[-1] and counts.get(index - 2, 0) > 0


def _lacks_first_name(names: list[str], below: Rows, width: int) -> bool:
    """R gives its row names no heading. Any other excess is ragged rows, which are reported later."""
    if len(names) != width - 1 or len(below) < 2 or not any(any(row[len(names) :]) for row in below):
        return False
    starts = {row[0] for row in below}
    return len(starts) == len(below) or not any(map(is_figure, starts))


def _has_header(first: list[str], below: Rows, options: ReadOptions) -> bool | None:
    """Whether the first row is unlike those below it. None where the evidence points both ways."""
    if expected := options.expected_names:
        if len(expected.intersection(first)) * 2 > len(expected):
            return True
        if all(re.fullmatch(r"x\d+", name) for name in expected):
            return False
    if len(first) > _VOTING_COLUMNS:
        half = _VOTING_COLUMNS // 2
        first, *below = (row[:half] + row[-half:] for row in (first, *below) if len(row) >= len(first))
    below = [row for row in below if row != first] or below
    absent = options.gaps
    # Each column votes. Words over figures, and words that never recur among recurring ones, are names.
    # Figures, and words that recur below, are data.
    names_over_figures = new_words = known_words = 0
    figures, new_figures = [], 0
    for position, cell in enumerate(first):
        cells = [row[position] for row in below if len(row) > position and row[position] not in absent]
        values = set(cells)
        if cell == "?":
            known_words += 1
        elif not cell or (cell in absent and all(map(is_figure, values))):
            continue
        elif is_figure(cell):
            figures.append(cell)
            new_figures += cell not in values
        elif cell in values:
            known_words += 1
        elif cells and sum(map(is_figure, values)) >= 0.8 * len(values):
            names_over_figures += 1
        elif len(values) * 2 <= len(cells):
            new_words += 1
    if len(figures) > 1 and not known_words and new_figures * 2 >= len(figures) and _are_labels(figures):
        named = names_over_figures or new_words or _YEAR(figures[0]) or len(figures) > 3
        return True if named else None
    if names_over_figures:
        return True if names_over_figures + new_words >= len(figures) + known_words else None
    if figures:
        return None if new_words > known_words and new_figures else False
    if new_words >= 2 * known_words:
        return True
    return False if known_words >= max(2, 3 * new_words) else None


def _are_labels(figures: list[str]) -> bool:
    """Years, dates, wavelengths or positions name columns: they rise steadily from left to right."""
    if all(map(_YEAR, figures)):
        return len(set(figures)) == len(figures) and figures in (sorted(figures), sorted(figures)[::-1])
    try:
        steps = [float(right) - float(left) for left, right in pairwise(figures)]
    except ValueError:
        return False
    if len(steps) == 1:
        return figures == ["0", "1"]
    return min(steps) > 0 and max(steps) <= min(steps) * (1.5 if len(steps) > 8 else 1)
