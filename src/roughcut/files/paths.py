"""The tables that this process has read, so that nothing is ever written over one.

They are remembered here, and not by what is made of them: a frame may go through any library on its way.
"""

import os
from pathlib import Path

from roughcut.errors import RoughcutError

AnyPath = str | os.PathLike[str]

_read: set[Path] = set()


def resolved(path: AnyPath) -> Path:
    return Path(os.path.realpath(Path(path).expanduser()))


def note_input(path: AnyPath) -> None:
    _read.add(resolved(path))


def refuse_input(path: AnyPath, *others: AnyPath) -> None:
    """`others` are inputs that are yet to be read."""
    output = resolved(path)
    if not os.path.lexists(output):
        _read.discard(output)  # What was read there is gone.
    elif any(own.exists() and own.samefile(output) for own in [*_read, *map(resolved, others)]):
        raise RoughcutError(
            f"{os.fspath(path)!r} is an input, and is never written over. Choose another name."
        )
