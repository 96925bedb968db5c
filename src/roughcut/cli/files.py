"""What commands read and write."""

import glob
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from rich.console import Console, RenderableType

from roughcut import progress
from roughcut.cli.app import note
from roughcut.cli.options import Encoding, ReadFlags, Saving
from roughcut.cli.running import watched
from roughcut.cluster import client as cluster
from roughcut.display import as_text
from roughcut.errors import RoughcutError
from roughcut.files.paths import refuse_input, resolved
from roughcut.files.reading import read_table
from roughcut.results.document import as_json
from roughcut.results.result import Result
from roughcut.results.writing import MODEL, WEB_PAGE
from roughcut.rules.listing import coverage_in_words
from roughcut.scales.ladders import Ladder
from roughcut.table.opening import reading_options
from roughcut.table.options import TableOptions, whole_number


def read(
    file: str,
    reading: ReadFlags,
    options: TableOptions,
    ladders: Mapping[str, Ladder],
    threads: int | None = None,
    **more: Any,
) -> Any:
    """The table, after saying how it was read."""
    reader: Any = read_table
    if reading.scheduler:
        cluster.connect(reading.scheduler, threads)
        from roughcut.cluster.files.parts import FileParts as reader
    progress.report("Reading")
    table = reader(file, **reading.keywords(), **reading_options(options, ladders) | more)
    note(f"Read {table.description}.")
    for text in table.notes:
        note(f"Note: {text}")
    return table


def read_for_analysis(
    file: str, reading: ReadFlags, encoding: Encoding, start: Result | None = None
) -> tuple[Any, dict[str, Any]]:
    """The table, and the keywords for the function that takes it."""
    keywords = encoding.keywords()
    options = (start.options if start else TableOptions()).updated(keywords)
    if "hierarchies" in keywords:
        keywords["hierarchies"] = options.hierarchies  # Their files are read once.
    table = read(file, reading, options, start.ladders if start else {}, encoding.threads)
    return table, keywords | {"target": encoding.target, "threads": encoding.threads}


def check_output(path: str | None, *inputs: str) -> None:
    """Refuse a path that cannot or must not be written, before any work is done."""
    if path is None or path == "-":
        return
    for name in inputs:
        matches = glob.glob(str(Path(name).expanduser()), recursive=True)  # noqa: PTH207
        refuse_input(path, "/dev/stdin" if name == "-" else name, *matches)
        if resolved(name).is_dir() and resolved(path).is_relative_to(resolved(name)):
            raise RoughcutError(
                f"{path!r} is inside the folder that is read as the table. Choose another place."
            )
    if not Path(path).expanduser().parent.is_dir():
        raise RoughcutError(f"Cannot write {path}: its folder does not exist.")


def print_json(document: Any) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write(as_json(document))
    sys.stdout.buffer.flush()


def show(content: RenderableType) -> None:
    if sys.stdout.isatty():
        Console(highlight=False).print(content)
    else:
        print(as_text(content, width=110))


def _check_saving(saving: Saving, inputs: tuple[str, ...]) -> None:
    if saving.save == "-":
        raise RoughcutError("--save takes the name of a file. For standard output, use --json.")
    if saving.max_rules is not None:
        whole_number("--max-rules", saving.max_rules, 1)
    check_output(saving.save, *inputs)
    if saving.save and saving.report and resolved(saving.save) == resolved(saving.report):
        raise RoughcutError("--save and --report name the same file. Choose another name for one.")
    check_report(saving.report, *inputs)
    if saving.save:
        MODEL.check(saving.save)


def check_report(path: str | None, *inputs: str) -> None:
    if path is not None:
        check_output(path, *inputs)
        if not path.lower().endswith((".html", ".htm")):
            raise RoughcutError(f"--report takes the name of a file that ends in .html, not {path!r}.")
        WEB_PAGE.check(path)


def deliver(
    search: Callable[[], Result], saving: Saving, file: str, encoding: Encoding, *other_inputs: str
) -> None:
    """Run a search, write its result where the user said, and show it."""
    result = written(search, saving, file, encoding, *other_inputs)
    if saving.as_json:
        print_json(result.to_dict())
    else:
        show(result)


def written(
    search: Callable[[], Result], saving: Saving, file: str, encoding: Encoding, *other_inputs: str
) -> Result:
    inputs = file, *encoding.hierarchy_files().values(), *other_inputs
    _check_saving(saving, inputs)

    def described() -> Result:
        result = search()
        progress.report("Describing the result")
        _ = result.parts.details, result.parts.path
        if saving.max_rules is not None:
            result.limit_rules(saving.max_rules)
        if (saving.save or saving.report) and not result.raw:
            _ = result.parts.rules, result.parts.portraits, result.parts.scorecard
        if saving.save or saving.report or saving.as_json:
            _ = result.held_out
        return result

    result = watched(described)
    if saving.save:
        result.save(saving.save)
        coverage = "" if result.raw else f" {coverage_in_words(result.parts.rules)}."
        how = " It predicts by points." if result.model == "points" else coverage
        note(f"Saved the model to {saving.save}.{how}")
    if saving.report:
        result.to_html(saving.report)
        note(f"Wrote the report to {saving.report}.")
    return result
