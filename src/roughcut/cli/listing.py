"""Streams of answers, printed as they are found."""

import sys
from collections.abc import Callable, Iterable
from typing import Any

import msgspec

from roughcut.cli import files
from roughcut.cli.running import watched
from roughcut.display import notes_grid, plain
from roughcut.enumeration.streams import Reducts, ScaleCombinations, Stream
from roughcut.enumeration.wording import optimality, reduct_notes
from roughcut.profiling import wording
from roughcut.profiling.streams import Dependencies, Keys
from roughcut.terminal import printable
from roughcut.words import Note, counted, listed


def _print_each(stream: Stream[Any], line: Callable[[Any], str]) -> None:
    for answer in stream:
        print(printable(line(answer)))
    print()


def _print_json(
    key: str,
    stream: Stream[Any],
    totals: Callable[[], Any],
    entry: Callable[[Any], Any] = lambda answer: answer,
) -> None:
    """One JSON object. The answers are written as they are found, and `totals()` gives its other keys."""
    write = sys.stdout.buffer.write
    write(b'{"%s": [' % key.encode())
    for answer in stream:
        write((b"\n " if stream.count == 1 else b",\n ") + msgspec.json.encode(entry(answer)))
    write(b"],\n" + msgspec.json.encode(totals())[1:] + b"\n")


def _headline(stream: Stream[Any], noun: str, plural: str | None = None, max_size: int | None = None) -> None:
    qualifier = "" if max_size is None else f" of at most {counted(max_size, 'column')}"
    ending = "in all" if stream.complete else "before a limit stopped the search; there may be more"
    files.show(plain(f"{counted(stream.count, noun, plural)}{qualifier} {ending}.", "bold"))


def _show_notes(by_size: dict[int, int], notes: Iterable[Note]) -> None:
    sizes = listed((f"{count:,} with {counted(size, 'column')}" for size, count in by_size.items()), 40)
    files.show(notes_grid((heading, text) for heading, text in [("By size", sizes), *notes] if text))


def list_reducts(
    stream: Reducts, count_only: bool, as_json: bool, max_size: int | None, tolerance: float
) -> None:
    if as_json and count_only:
        files.print_json(watched(stream.summary))
    elif as_json:
        _print_json("reducts", stream, stream.summary)
    else:
        if not count_only:
            _print_each(stream, wording.joined)
        summary = watched(stream.summary)
        _headline(stream, "reduct", max_size=max_size)
        _show_notes(summary.by_size, reduct_notes(summary, tolerance))


def list_keys(stream: Keys, count_only: bool, as_json: bool, max_size: int | None, priced: bool) -> None:
    def totals() -> dict[str, Any]:
        proof = {"cost": stream.cost, "lower_bound": stream.lower_bound, "optimal": stream.optimal}
        return msgspec.structs.asdict(stream.summary()) | (proof if stream.cost is not None else {})

    if as_json and count_only:
        files.print_json(watched(totals))
    elif as_json:
        _print_json("keys", stream, totals, stream.describe)
    else:
        if not count_only:
            _print_each(stream, lambda names: wording.key_line(stream.describe(names)))
        notes = wording.table_notes(stream.rows, stream.repeats, stream.tolerance, of_keys=True)
        if stream.cost is None or stream.lower_bound is None:
            by_size = watched(stream.summary).by_size
            _headline(stream, "minimal key", max_size=max_size)
            _show_notes(by_size, notes)
        else:
            _show_notes({}, [optimality(stream.cost, stream.lower_bound, priced), *notes])


def list_dependencies(stream: Dependencies, count_only: bool, as_json: bool, max_size: int | None) -> None:
    def described(answer: tuple[list[str], str]) -> Any:
        """An exact one has no rows to show, and counting those that it constrains would slow the list."""
        return stream.describe(*answer) if stream.tolerance else {"columns": answer[0], "of": answer[1]}

    def line(answer: tuple[list[str], str]) -> str:
        return wording.dependency_line(*answer, stream.describe(*answer) if stream.tolerance else None)

    if as_json and count_only:
        files.print_json(watched(stream.summary))
    elif as_json:
        _print_json("dependencies", stream, stream.summary, described)
    else:
        if not count_only:
            _print_each(stream, line)
        by_size = watched(stream.summary).by_size
        _headline(stream, "minimal dependency", "minimal dependencies", max_size)
        _show_notes(
            by_size, wording.table_notes(stream.rows, stream.repeats, stream.tolerance, of_keys=False)
        )


def list_scales(stream: ScaleCombinations, as_json: bool) -> None:
    if as_json:
        _print_json("combinations", stream, lambda: {"count": stream.count, "complete": stream.complete})
        return
    heights = stream.heights
    _print_each(
        stream, lambda scales: ", ".join(f"{name} {scale}/{heights[name]}" for name, scale in scales.items())
    )
    _headline(stream, "combination")
