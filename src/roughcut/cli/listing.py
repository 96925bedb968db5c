"""Streams of answers, printed as they are found."""

import sys
from collections.abc import Callable
from typing import Any

import msgspec

from roughcut.cli import files
from roughcut.cli.running import watched
from roughcut.display import notes_grid, plain
from roughcut.enumeration.streams import Reducts, ScaleCombinations, Stream
from roughcut.terminal import printable
from roughcut.words import counted, listed, share_in_words


def _print_each(stream: Stream[Any], line: Callable[[Any], str]) -> None:
    for answer in stream:
        print(printable(line(answer)))
    print()


def _print_json(key: str, stream: Stream[Any], totals: Callable[[], Any]) -> None:
    """One JSON object. The answers are written as they are found, and `totals()` gives its other keys."""
    write = sys.stdout.buffer.write
    write(b'{"%s": [' % key.encode())
    for answer in stream:
        write((b"\n " if stream.count == 1 else b",\n ") + msgspec.json.encode(answer))
    write(b"],\n" + msgspec.json.encode(totals())[1:] + b"\n")


def _headline(stream: Stream[Any], noun: str, qualifier: str = "") -> None:
    ending = "in all" if stream.complete else "before a limit stopped the search; there may be more"
    files.show(plain(f"{counted(stream.count, noun)}{qualifier} {ending}.", "bold"))


def list_reducts(stream: Reducts, count_only: bool, as_json: bool, max_size: int | None) -> None:
    if as_json and count_only:
        files.print_json(watched(stream.summary))
    elif as_json:
        _print_json("reducts", stream, stream.summary)
    else:
        if not count_only:
            _print_each(stream, lambda names: ", ".join(names) or "(no columns)")
        _print_summary(stream, max_size)


def _print_summary(stream: Reducts, max_size: int | None) -> None:
    summary = watched(stream.summary)
    _headline(stream, "reduct", "" if max_size is None else f" of at most {counted(max_size, 'column')}")
    sizes = (f"{count:,} with {counted(size, 'column')}" for size, count in summary.by_size.items())
    notes = {
        "By size": listed(sizes, 40),
        "Core": listed(summary.core, 60) or "none: every column can be replaced by others",
        "Share": listed((f"{name} {share_in_words(share)}" for name, share in summary.shares.items()), 60),
    }
    files.show(notes_grid((heading, text) for heading, text in notes.items() if text))


def list_scales(stream: ScaleCombinations, as_json: bool) -> None:
    if as_json:
        _print_json("combinations", stream, lambda: {"count": stream.count, "complete": stream.complete})
        return
    heights = stream.heights
    _print_each(
        stream, lambda scales: ", ".join(f"{name} {scale}/{heights[name]}" for name, scale in scales.items())
    )
    _headline(stream, "combination")
