"""The options that say how a table is encoded."""

import math
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any, Literal, TypedDict, get_args

from msgspec import Struct, field
from msgspec.structs import replace

from roughcut.errors import RoughcutError, unknown
from roughcut.frames.column import Value, plain_value
from roughcut.frames.names import listed_names, matching
from roughcut.frames.reading import Reading
from roughcut.frames.sources import Source
from roughcut.frames.types import Hierarchies, Names, Orders
from roughcut.scales.hierarchies import Hierarchy, as_cuts, read_hierarchy
from roughcut.scales.spelling import spell

ScaleKind = Literal["auto", "ladder", "quantile", "uniform", "none"]
SCALES = get_args(ScaleKind)
MOST_BINS, LADDER_BINS = 4096, 16


class TableKeywords(TypedDict, total=False):
    """The keyword arguments of every function that takes a table.

    Wherever a column is named, so can a list (`"a,b"`) or a pattern (`"Q*"`). A real name always wins.

    Attributes:
        scales: With "auto" (the default), `reduce` places its own cuts and groups. The others are fixed
            scales: "ladder" (cut where the classes change), "quantile" (equal frequencies), "uniform" (equal
            widths) and "none" (the values). Wherever cuts are not searched for, "auto" means "ladder".
        bins: The most bins of a column, from 2 to 4,096. By default a ladder has 16, and a search no cap.
        categorical: Columns whose values are taken as categories, though they are numbers.
        ordinal: For a column, its values in their order, lowest first.
        hierarchies: For a column, its scales: a file or frame with a row for each value and the finest level
            first, or nested lists of cuts such as `[[40], [20, 40, 60]]`.
        levels: For a column, other columns that are its coarser scales, finest first.
        ignore: Columns to leave out.
        keep: Columns that must be in the result.
        keep_identifiers: Set no column aside for looking like an identifier.
        target_bins: Cut a numeric target into so many classes of equal size.
        target_cuts: Cut a numeric target into classes at these values.
        missing: More ways in which the table writes a missing value, such as -999.
        case_sensitive: Keep a file's `Yes` and `yes` apart.
    """

    scales: ScaleKind
    bins: int
    categorical: Names
    ordinal: Orders
    hierarchies: Hierarchies
    levels: Mapping[str, Names]
    ignore: Names
    keep: Names
    keep_identifiers: bool
    target_bins: int
    target_cuts: Sequence[Value]
    missing: Names
    case_sensitive: bool


class TableOptions(Struct, frozen=True, kw_only=True):
    """`TableKeywords`, checked and made plain."""

    scales: ScaleKind = "auto"
    bins: int | None = None
    categorical: list[str] = field(default_factory=list)
    ordinal: dict[str, list[str]] = field(default_factory=dict)
    hierarchies: dict[str, Hierarchy] = field(default_factory=dict)
    levels: dict[str, list[str]] = field(default_factory=dict)
    ignore: list[str] = field(default_factory=list)
    keep: list[str] = field(default_factory=list)
    keep_identifiers: bool = False
    target_bins: int | None = None
    target_cuts: list[int | float] | None = None
    # These two say what a file's cells mean, so a model needs them for the next file.
    missing: list[str] = field(default_factory=list)
    case_sensitive: bool = False
    reading: Reading = field(default_factory=Reading)  # Found, and not given.

    def updated(self, keywords: Mapping[str, Any]) -> "TableOptions":
        """These options with the given ones in their place. None is the same as not given."""
        changes = {name: _checked(name, value) for name, value in keywords.items() if value is not None}
        if "target_bins" in changes and "target_cuts" in changes:
            raise RoughcutError("Give target_bins or target_cuts, not both.")
        if "target_bins" in changes or "target_cuts" in changes:
            changes = {"target_bins": None, "target_cuts": None, **changes}
        return replace(self, **changes) if changes else self

    def for_table(self, source: Source, target: str | None = None) -> "TableOptions":
        """With how the table was read, and with its columns in place of lists and patterns.

        A column that is named outright, and the target, are spared by patterns that contradict that.
        """
        marks = getattr(source.file_table, "missing", ())
        options = replace(self, reading=Reading.of(source), missing=as_names([*self.missing, *marks]))
        if all(name in source.positions for option in _BY_COLUMN for name in getattr(self, option)):
            return options
        columns = source.positions

        def outright(*given: Iterable[str]) -> set[str]:
            return {
                name for names in given for text in names for name in listed_names(text, columns)
            } & columns.keys()

        levels = {name: matching(coarser, columns) for name, coarser in self.levels.items()}
        no_candidates = {target or "", *(name for names in levels.values() for name in names)}
        keep = matching(self.keep, columns, no_candidates | outright(self.ignore))
        changes: dict[str, Any] = {
            "keep": keep,
            "ignore": matching(self.ignore, columns, {target or "", *keep} | outright(self.described)),
        }
        described = outright(self.described)
        for option, settings in (
            ("ordinal", self.ordinal),
            ("hierarchies", self.hierarchies),
            ("levels", levels),
        ):
            changes[option] = {
                name: setting
                for given, setting in settings.items()
                for name in matching([given], columns, described | no_candidates)
            }
            described |= changes[option].keys()
        return replace(
            options, **changes, categorical=matching(self.categorical, columns, described | no_candidates)
        )

    def restricted(self, names: Iterable[str]) -> "TableOptions":
        """Without what they say about columns other than these."""
        known = set(names)
        changes: dict[str, Any] = {}
        for option in _BY_COLUMN:
            value = getattr(self, option)
            kept = [name for name in value if name in known]
            changes[option] = {name: value[name] for name in kept} if isinstance(value, dict) else kept
        return replace(self, **changes)

    def joined(self, other: "TableOptions") -> "TableOptions":
        """With what the other options say about their columns."""
        changes = {}
        for option in _BY_COLUMN:
            mine, more = getattr(self, option), getattr(other, option)
            changes[option] = mine | more if isinstance(mine, dict) else mine + more
        return replace(self, **changes)

    @property
    def ladder_bins(self) -> int:
        return self.bins or LADDER_BINS

    @property
    def coarser_columns(self) -> list[str]:
        return [name for names in self.levels.values() for name in names]

    @property
    def described(self) -> list[str]:
        """The columns whose scales the user has spoken about."""
        return [*self.categorical, *self.ordinal, *self.hierarchies, *self.levels]


_BY_COLUMN = ("categorical", "ordinal", "hierarchies", "levels", "ignore", "keep")


def as_names(names: Any) -> list[str]:
    if isinstance(names, str) or not isinstance(names, Iterable):
        return [str(names)]
    return list(dict.fromkeys(map(str, names)))


def whole_number(name: str, value: Any, least: int, most: int | None = None) -> int:
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= (most or math.inf)
    ):
        allowed = f"from {least} to {most:,}" if most else f"of at least {least}"
        raise RoughcutError(f"{name} must be a whole number {allowed}, not {value!r}.")
    return int(value)


def _checked(option: str, value: Any) -> Any:
    if option in ("ordinal", "hierarchies", "levels") and not isinstance(value, Mapping):
        raise RoughcutError(f"{option} must map column names to their settings, as a dict does.")
    match option:
        case "scales":
            if value not in SCALES:
                raise unknown("kind of scales", value, SCALES)
            return value
        case "bins" | "target_bins":
            return whole_number(option, value, 2, MOST_BINS)
        case "categorical" | "ignore" | "keep" | "missing":
            return as_names(value)
        case "ordinal":
            return {str(name): _order(str(name), order) for name, order in value.items()}
        case "hierarchies":
            return {str(name): read_hierarchy(str(name), given) for name, given in value.items()}
        case "levels":
            return {str(name): as_names(coarser) for name, coarser in value.items()}
        case "keep_identifiers" | "case_sensitive":
            return bool(value)
        case "target_cuts":
            return as_cuts(
                value if isinstance(value, Iterable) and not isinstance(value, str) else [value], "the target"
            )
    raise unknown("option", option, TableKeywords.__annotations__)


def _order(name: str, values: Any) -> list[str]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise RoughcutError(f"The order of {name!r} must be a list of its values, lowest first.")
    order = [spell(plain_value(value)) for value in values]
    if len(set(order)) < len(order):
        twice = next(value for value in order if order.count(value) > 1)
        raise RoughcutError(f"The order given for {name!r} has {twice!r} twice.")
    return order
