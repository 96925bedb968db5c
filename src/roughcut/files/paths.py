"""Paths, and the check that an output is not one of the inputs."""

import os
from pathlib import Path

from roughcut.errors import RoughcutError

AnyPath = str | os.PathLike[str]


def resolved(path: AnyPath) -> Path:
    return Path(os.path.realpath(Path(path).expanduser()))


def refuse_input(path: AnyPath, *inputs: AnyPath) -> None:
    output = resolved(path)
    if output.exists() and any(file.exists() and file.samefile(output) for file in map(resolved, inputs)):
        raise RoughcutError(
            f"{os.fspath(path)!r} is an input, and is never written over. Choose another name."
        )
