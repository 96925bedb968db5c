"""Write a model or a report, in one step and only over a file of the same kind."""

import re
from dataclasses import dataclass
from pathlib import Path

from roughcut.errors import RoughcutError
from roughcut.files.atomic import atomic_path
from roughcut.frames.types import FilePath

_HEAD_BYTES = 4096


@dataclass(frozen=True)
class FileKind:
    name: str
    start: bytes  # A pattern for what such a file starts with, after any byte-order mark and blanks.

    def check(self, path: FilePath) -> None:
        """Refuse a path that holds anything but such a file, or an empty one."""
        try:
            if not (file := Path(path).expanduser()).is_file():
                return
            with file.open("rb") as opened:
                head = opened.read(_HEAD_BYTES)
        except OSError as error:
            raise RoughcutError(f"Cannot write {path}: {error.strerror}.") from None
        if head and not re.match(rb"(\xef\xbb\xbf)?\s*" + self.start, head, re.IGNORECASE | re.DOTALL):
            raise RoughcutError(
                f"{str(path)!r} exists and is not {self.name}, so it is never written over. Name another."
            )

    def write(self, path: FilePath, text: bytes) -> None:
        self.check(path)
        with atomic_path(path) as temporary:
            temporary.write_bytes(text)


MODEL = FileKind("a roughcut model", rb'\{\s*"format"\s*:\s*\d+\s*,\s*"task"')
WEB_PAGE = FileKind("a web page", rb"(<!--.*?-->\s*)*<(!doctype\s+html|html)\b")
