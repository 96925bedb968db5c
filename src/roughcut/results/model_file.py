"""Open a model file."""

import os
from pathlib import Path
from typing import Any

import msgspec

from roughcut.errors import RoughcutError
from roughcut.frames.types import FilePath
from roughcut.results.document import parsed
from roughcut.results.migrations import FORMAT
from roughcut.results.result import Result

LARGEST_FILE = 1 << 30


def load(path: FilePath) -> Result:
    """The result that `Result.save` or `--save` wrote.

    Args:
        path: The model file, of this release or any earlier one.
    """
    name = os.fspath(path)
    try:
        with Path(path).expanduser().open("rb") as file:
            if os.fstat(file.fileno()).st_size > LARGEST_FILE:
                raise RoughcutError(
                    f"{name!r} is larger than a model file can be ({LARGEST_FILE >> 30} GiB)."
                )
            document = msgspec.json.decode(file.read().removeprefix(b"\xef\xbb\xbf"))
    except OSError as error:
        raise RoughcutError(f"Cannot read the model {name!r}: {error.strerror}.") from None
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise RoughcutError(f"{name!r} is not a roughcut model, or is damaged: {error}.") from None
    version = document.get("format") if isinstance(document, dict) else None
    if type(version) is not int or version < 1:
        raise RoughcutError(
            f"{name!r} is not a roughcut model: it has no format number. Make one with --save."
        )
    if version > FORMAT:
        raise RoughcutError(
            f"{name!r} has format {version}, and this roughcut reads up to {FORMAT}. Upgrade roughcut."
        )
    try:
        return from_document(document)
    except (msgspec.ValidationError, ValueError, OverflowError) as error:
        raise RoughcutError(f"The model {name!r} is damaged: {error}.") from None


def from_document(document: dict[str, Any]) -> Result:
    """Pickles of the first release name this function, so it cannot move."""
    return Result(*parsed(document))
