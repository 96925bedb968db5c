"""The groups of options that commands share. None means "not given", so that the library's default holds."""

from dataclasses import asdict, dataclass
from typing import Annotated, Any

from typer import Argument, Option

from roughcut.errors import RoughcutError
from roughcut.frames.names import split_list

File = Annotated[str, Argument(metavar="FILE", help="A table, or - for standard input.", show_default=False)]
Model = Annotated[str, Argument(metavar="MODEL", help="A file that --save wrote.", show_default=False)]
AsJson = Annotated[bool, Option("--json", help="Print one JSON document and nothing else.")]
Names = list[str] | None


def option(metavar: str, text: str, *flags: str) -> Any:
    return Option(*flags, metavar=metavar, help=text, show_default=False)


def flag(names: str, text: str) -> Any:
    return Option(names, help=text, show_default=False)


def _by_column(name: str, example: str, settings: Names) -> dict[str, str]:
    by_column = {}
    for setting in settings or ():
        column, equals, value = setting.partition("=")
        if not (equals and value) or column in by_column:
            raise RoughcutError(f"--{name} takes {example}, once for each column, not {setting!r}.")
        by_column[column] = value
    return by_column


@dataclass
class Keywords:
    """A group of options that a function takes under the same names."""

    def keywords(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}


@dataclass
class ReadFlags:
    """How one file is laid out."""

    sheet: Annotated[str | None, option("NAME", "The workbook's sheet, by name or by position from 1.")] = (
        None
    )
    header: Annotated[bool | None, flag("--header/--no-header", "Whether the first row holds names.")] = None
    separator: Annotated[str | None, option("MARK", "What stands between cells: a mark, tab or blanks.")] = (
        None
    )
    encoding: Annotated[str | None, option("NAME", "The file's text encoding.")] = None
    decimal: Annotated[str | None, option("MARK", "The decimal mark: . or ,")] = None
    day_first: Annotated[bool | None, flag("--day-first/--month-first", "How to read 01/02/2024.")] = None
    skip_rows: Annotated[int | None, option("N", "The number of lines above the table.")] = None
    pad_rows: Annotated[bool, flag("--pad-rows", "Fill short rows with missing values.")] = False
    transpose: Annotated[bool, flag("--transpose", "The file has a column for each sample.")] = False

    scheduler: Annotated[
        str | None, option("ADDRESS|local", "Work on Dask. FILE may then be a folder or a pattern of files.")
    ] = None

    def keywords(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if name != "scheduler"}

    def refuse_scheduler(self, command: str) -> None:
        if self.scheduler:
            raise RoughcutError(f"{command} needs the table in memory, so it cannot run with --scheduler.")


@dataclass
class Encoding:
    """What a table's columns mean."""

    target: Annotated[
        str | None, option("COL", "The column to decide, by name or by position from 0 [default: the last].")
    ] = None
    target_bins: Annotated[int | None, option("N", "Cut a numeric target into N classes of equal size.")] = (
        None
    )
    target_cuts: Annotated[
        str | None, option("A,B", "Cut a numeric target into classes at these values.")
    ] = None
    ignore: Annotated[Names, option("COL", "Leave it out. Wherever COL stands, so can A,B or 'A*'.")] = None
    keep: Annotated[Names, option("COL", "This column must be in the result.")] = None
    categorical: Annotated[Names, option("COL", "Take this column's values as categories.")] = None
    ordinal: Annotated[Names, option("COL=LOW,MID,HIGH", "This column's values, in their order.")] = None
    hierarchy: Annotated[
        Names, option("COL=FILE", "This column's scales: a row for each value, finest first.")
    ] = None
    levels: Annotated[
        Names, option("COL=COARSER,COARSEST", "Other columns that are this one's coarser scales.")
    ] = None
    scales: Annotated[
        str | None,
        option("KIND", "auto (the default: reduce places its own cuts), ladder, quantile, uniform or none."),
    ] = None
    bins: Annotated[
        int | None, option("N", "The most bins of a column [default: 16 on a ladder, else no cap].")
    ] = None
    keep_identifiers: Annotated[bool, flag("--keep-identifiers", "Set no column aside as an identifier.")] = (
        False
    )
    missing: Annotated[Names, option("TEXT", "One more way that the file writes a missing value.")] = None
    case_sensitive: Annotated[bool, flag("--case-sensitive", "Keep Aa and AA apart.")] = False
    threads: Annotated[int | None, option("N", "The number of threads [default: one for each core].")] = None

    def hierarchy_files(self) -> dict[str, str]:
        return _by_column("hierarchy", "COL=FILE", self.hierarchy)

    def keywords(self) -> dict[str, Any]:
        """The library's options for a table, without `target` and `threads`."""
        given: dict[str, Any] = asdict(self)
        given |= {
            "target_cuts": self.target_cuts and split_list(self.target_cuts),
            "hierarchies": self.hierarchy_files(),
        }
        for name, example in (("ordinal", "COL=LOW,MID,HIGH"), ("levels", "COL=COARSER,COARSEST")):
            given[name] = {
                column: split_list(text) for column, text in _by_column(name, example, given[name]).items()
            }
        return {
            name: value
            for name, value in given.items()
            if name not in ("target", "threads", "hierarchy") and (value or type(value) is int)
        }


@dataclass
class Measure(Keywords):
    """What must not be lost."""

    method: Annotated[
        str | None,
        option(
            "NAME",
            "adas (the default), vppe, positive-region or entropy. "
            "To reduce, also incomplete, neighbourhood, fuzzy or dominance.",
        ),
    ] = None
    beta: Annotated[
        float | None, option("B", "For vppe and positive-region: the share that a class needs [default: 1].")
    ] = None


@dataclass
class Relating:
    """The options of the methods in which rows are alike without being equal."""

    radius: Annotated[
        float | None, option("R", "For --method neighbourhood [default: 0.15] and fuzzy [default: 0.25].")
    ] = None
    direction: Annotated[
        Names, option("COL=up|down", "For --method dominance: which way is better [default: inferred].")
    ] = None

    def keywords(self) -> dict[str, Any]:
        given = {
            "radius": self.radius,
            "directions": _by_column("direction", "COL=up", self.direction) or None,
        }
        return {name: value for name, value in given.items() if value is not None}


@dataclass
class Relaxing(Keywords):
    """What `reduce` makes small, and ways to ask it for less than an exact, minimal answer."""

    tolerance: Annotated[
        float | None, option("T", "The share of what all columns gain that may be lost [default: 0].")
    ] = None
    fewest: Annotated[
        str | None, option("WHAT", "Make small: size (columns × splits) or splits [default: size].")
    ] = None
    effort: Annotated[
        float | None, option("X", "A multiple of the search's effort; 0 is greedy [default: 1].")
    ] = None
    prune: Annotated[
        bool | None, flag("--prune/--no-prune", "Drop spare columns after the search [default: prune].")
    ] = None
    classifier: Annotated[
        str | None,
        option("NAME", "Keep as many of the first columns as suit knn, tree, svm, bayes or forest."),
    ] = None
    cv: Annotated[int | None, option("N", "The classifier's folds [default: 5].")] = None
    scoring: Annotated[str | None, option("NAME", "The classifier's score, by its name in scikit-learn.")] = (
        None
    )


@dataclass
class Saving:
    """Where a result goes."""

    save: Annotated[str | None, option("MODEL.json", "Write the result as a model file.")] = None
    report: Annotated[str | None, option("OUT.html", "Write a report: one page that needs no network.")] = (
        None
    )
    max_rules: Annotated[
        int | None, option("N", "The most rules that the model and the report hold [default: 10000].")
    ] = None
    as_json: AsJson = False
