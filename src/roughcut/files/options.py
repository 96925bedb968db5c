"""What the user has said about a file."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from roughcut.errors import RoughcutError, unknown
from roughcut.frames.names import is_pattern, matching
from roughcut.numerals import parse_number

ColumnType = Literal["text", "number", "date"]
# Beyond the types, "exact" is text whose spellings stay apart, and "any" takes its type from its cells.
# "tolerant" is text where "any" would be an error, and "category" also where a number would be respelled.
Role = ColumnType | Literal["exact", "any", "tolerant", "category"]
INFERRED = ("any", "tolerant", "category")
MAY_BE_NUMBERS = (*INFERRED, "number")

# Missing among numbers, dates and truth values. Among text, each may be a real value.
ABSENT = {
    "-",
    "--",
    "–",
    "—",
    ".",
    "NaN",
    "NaT",
    "\\N",
    "#N/A",
    "#DIV/0!",
    "#VALUE!",
    "#REF!",
    "#NUM!",
    "#NAME?",
}
for _word in ("na", "n/a", "n.a.", "nan", "null", "<null>", "<na>"):
    ABSENT |= {_word, _word.upper(), _word.title(), _word.capitalize()}

BLANKS = " "
SEPARATOR_NAMES = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", BLANKS: "blanks"}
_SEPARATORS = {name: mark for mark, name in SEPARATOR_NAMES.items()} | {"\\t": "\t", "space": BLANKS}


@dataclass
class ReadOptions:
    """The keywords of `read_table`, which explains them."""

    sheet: str | int | None = None
    header: bool | None = None
    separator: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    day_first: bool | None = None
    skip_rows: int | None = None
    pad_rows: bool = False
    transpose: bool = False
    case_sensitive: bool = False
    missing: frozenset[str] = frozenset()
    categorical: frozenset[str] = frozenset()
    all_categorical: bool = False
    ignore: frozenset[str] = frozenset()
    types: Mapping[str, ColumnType] = field(default_factory=dict)
    columns: frozenset[str] | None = None
    compact: bool = False
    keep_empty_rows: bool = False
    conventions: Mapping[str, str] = field(default_factory=dict)
    # For one part of a large table: what the other parts show, as in `Grid.shown`, and whether more follow.
    shown_elsewhere: frozenset[str] = frozenset()
    continues: bool = False

    @classmethod
    def of(cls, **given: Any) -> "ReadOptions":
        """From the keywords of `read_table`."""
        if isinstance(given.get("categorical"), bool):
            given["all_categorical"] = given.pop("categorical")
        for name in ("missing", "categorical", "ignore", "columns"):
            if (values := given.get(name)) is not None:
                given[name] = frozenset([values] if isinstance(values, str) else map(str, values))
        return cls(**{name: value for name, value in given.items() if value is not None})

    def __post_init__(self) -> None:
        if self.separator is not None:
            mark = self.separator = _SEPARATORS.get(self.separator, self.separator)
            if len(mark) != 1 or not mark.isascii() or mark.isalnum() or mark in '"\r\n\0':
                raise RoughcutError(
                    f"{option('separator')} takes one punctuation mark, 'tab' or 'blanks', not {mark!r}."
                )
        if self.decimal not in (None, ".", ","):
            raise RoughcutError(f"{option('decimal')} takes '.' or ',', not {self.decimal!r}.")
        if self.skip_rows is not None and self.skip_rows < 0:
            raise RoughcutError(f"{option('skip_rows')} cannot be negative.")
        for column_type in self.types.values():
            if column_type not in ("text", "number", "date"):
                raise unknown("column type", column_type, ("text", "number", "date"))

    @property
    def missing_marks(self) -> list[str]:
        """The cells that are missing in a column of any type."""
        return ["", "?", *sorted(mark.strip() for mark in self.missing)]

    @property
    def gaps(self) -> set[str]:
        """The cells that are missing in a column of numbers, dates or truth values."""
        return ABSENT.union(self.missing_marks)

    @cached_property
    def missing_numbers(self) -> list[float]:
        """The marks of missing values that are numbers, such as -999."""
        return [float(number) for mark in self.missing if (number := parse_number(mark.strip())) is not None]

    @cached_property
    def earlier(self) -> set[str]:
        """The conventions that some column had in an earlier file."""
        return set(self.conventions.values())

    @property
    def widens(self) -> bool:
        """Whether small whole numbers become Int64, as they must if codes such as -999 are to be blanked."""
        return bool(self.missing) or not self.compact

    @property
    def expected_names(self) -> frozenset[str]:
        """Columns that the caller knows to exist."""
        return frozenset(self.types) | (self.columns or frozenset())

    def may_be_ignored(self, name: str) -> bool:
        """A pattern spares the target and the columns to keep, which the reader does not know."""
        return name in self.ignore or _fits(name, self._patterns[1])

    @cached_property
    def _patterns(self) -> list[list[str]]:
        """The lists and patterns in `categorical`, and those in `ignore`."""
        return [
            [text for text in given if "," in text or is_pattern(text)]
            for given in (self.categorical, self.ignore)
        ]

    def role(self, name: str, declared: Role = "any") -> Role:
        """How to read a column: the user's word counts before what the file `declared`."""
        if name in self.ignore or (self.columns is not None and name not in self.columns):
            return "exact"
        if name in self.types:
            return "exact" if (self.types[name], declared) == ("text", "exact") else self.types[name]
        if declared not in ("any", "number") or not (self.all_categorical or self.categorical or self.ignore):
            return declared
        if self.all_categorical or name in self.categorical or _fits(name, self._patterns[0]):
            return "category"
        return "tolerant" if self.may_be_ignored(name) else declared


def _fits(name: str, patterns: list[str]) -> bool:
    return bool(patterns) and name in matching(patterns, [name])


def option(name: str) -> str:
    """An option as users of the command line and of Python each know it."""
    return f"--{name.replace('_', '-')} ({name}=)"
