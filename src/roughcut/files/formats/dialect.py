"""How a text file divides its lines into cells."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice

from roughcut.errors import RoughcutError
from roughcut.files.limits import cell_too_long
from roughcut.files.options import BLANKS, SEPARATOR_NAMES, option

SAMPLE_ROWS = 300
_SAMPLE_BYTES = 2**18
_FEWEST_SAMPLE_ROWS = 12


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str = '"'

    @property
    def description(self) -> str:
        name = SEPARATOR_NAMES.get(self.separator, repr(self.separator))
        return "separated by blanks" if self.separator == BLANKS else f"{name}-separated"

    @property
    def standard_separator(self) -> str:
        return "\t" if self.separator == BLANKS else self.separator


def sample_of(data: bytes) -> str:
    """The first lines: many of a narrow table, and a few of a wide one."""
    lines, size, rows, quotes = [], 0, 0, 0
    # A header of questions can hold hundreds of line breaks, so only those outside quotes end a row.
    for line in islice(io.BytesIO(data), 10 * SAMPLE_ROWS):
        lines.append(line)
        size, quotes = size + len(line), quotes + line.count(b'"')
        rows += quotes % 2 == 0
        if rows == SAMPLE_ROWS or (size > _SAMPLE_BYTES and len(lines) >= _FEWEST_SAMPLE_ROWS):
            break
    return b"".join(lines).decode()


def split_rows(
    text: str, dialect: Dialect, first_line: int = 1, *, strict: bool = False
) -> tuple[list[list[str]], list[int]]:
    """The rows of trimmed cells, and the line on which each starts, with one more for the end."""
    if dialect.separator == BLANKS:
        text = re.sub(r"(?m)^ +|(?<! ) +$", "", text.replace("\t", " "))
    elif strict:
        text = re.sub(rf"{dialect.quote} +(?={re.escape(dialect.separator)}|\n|\Z)", dialect.quote, text)
    reader = csv.reader(
        io.StringIO(text),
        delimiter=dialect.separator,
        quotechar=dialect.quote,
        skipinitialspace=True,
        strict=strict,
    )
    rows, lines = [], [first_line]
    try:
        for row in reader:
            rows.append(list(map(str.strip, row)))
            lines.append(first_line + reader.line_num)
    except csv.Error as error:
        if "field limit" in str(error):
            raise cell_too_long(f"line {lines[-1]}") from error
        raise RoughcutError(
            f"A quote on line {lines[-1]} does not close at the end of its cell. Close it, or double it "
            f"if it is part of the value. If the cells are not {dialect.description}, "
            f"give the {option('separator')}."
        ) from error
    return rows, lines


def find_dialect(sample: str, separator: str | None) -> Dialect:
    """The dialect in which most lines have the same number of cells.

    clevercsv only breaks ties: it splits a column of `New York` at the blank, does not know runs of blanks,
    and takes longer to import than most files take to read.
    """
    if separator is not None:
        return _with_quote(sample, separator)
    sample = re.sub(r"(?m)^#[ #].*\n", "", sample).strip("\n") or sample
    fits = {mark: _fit(sample, mark) for mark in ",;\t|" if mark in sample}
    best_share = max((share for share, _ in fits.values()), default=0.0)
    best = [mark for mark, (share, _) in fits.items() if share > 0 and share >= best_share - 0.02]
    if best_share < 1 and _blanks_fit_better(sample, {mark: fits[mark] for mark in best}):
        return _with_quote(sample, BLANKS)
    if len(best) > 1:
        return _with_quote(sample, _break_tie(sample, best))
    return _with_quote(sample, best[0] if best else ",")


def _fit(sample: str, separator: str) -> tuple[float, int]:
    """The share of rows that have the usual number of cells, where that is two or more; and that number."""
    try:
        rows, _ = split_rows(sample, _with_quote(sample, separator))
    except RoughcutError:
        return 0.0, 1  # Under the wrong separator, a wide row is one overlong cell.
    widths = Counter(len(row) for row in rows if row)
    width = max(widths, key=lambda width: (width > 1, widths[width], width), default=1)
    return (widths[width] / widths.total() if width > 1 else 0.0), width


def _blanks_fit_better(sample: str, rivals: dict[str, tuple[float, int]]) -> bool:
    share, width = _fit(sample, BLANKS)
    # Blanks are common inside cells, so a rival loses only if it is padding, a decimal comma or a rarity.
    return share > 0.6 and all(
        share > rival_share
        and (
            rival_share < 0.3
            or (mark == "\t" and rival_width >= width)
            or (mark == "," and not re.search(r"\D,|,\D", sample))
        )
        for mark, (rival_share, rival_width) in rivals.items()
    )


def _break_tie(sample: str, separators: list[str]) -> str:
    # Commas that only ever stand between digits are part of the numbers.
    if len(separators) == 2 and "," in separators and not re.search(r"\D,|,\D|,\d\d?,", sample):
        return separators[1]
    import clevercsv  # Slow to import, and few files get this far.

    found = clevercsv.Detector().detect(sample[:10_000], delimiters=separators)
    if found is None or found.delimiter not in separators:
        choices = " or ".join(repr(mark) for mark in separators)
        raise RoughcutError(f"From line 1 on, cells could end at {choices}. Give the {option('separator')}.")
    return str(found.delimiter)


def _with_quote(sample: str, separator: str) -> Dialect:
    """Single quotes count, as Weka writes them, only where each one that opens a cell also closes it."""
    if "'" in sample and '"' not in sample and separator != "'":
        edge = re.escape(separator) + r"\n"
        opening = rf"(?<![^{edge}]) ?'"
        rest, closed = re.subn(rf"{opening}[^'\n]*'(?![^{edge}])", "", sample)
        if closed and not re.search(opening, rest):
            return Dialect(separator, "'")
    return Dialect(separator)


def standardise(data: bytes, dialect: Dialect, first_line: int) -> bytes:
    """The same rows on the same lines, in the strict form of CSV that polars reads."""
    if dialect.separator == BLANKS and dialect.quote.encode() not in data:
        return b"\n".join(b"\t".join(line.split()) for line in data.split(b"\n"))
    rows, _ = split_rows(data.decode(), dialect, first_line, strict=True)
    output = io.StringIO()
    csv.writer(output, delimiter=dialect.standard_separator, lineterminator="\n").writerows(rows)
    return output.getvalue().encode()
