"""From a path to bytes, and from bytes to UTF-8."""

import codecs
import gzip
import io
import os
import re
import sys
import zlib
from pathlib import Path

from roughcut.errors import RoughcutError
from roughcut.files.limits import check_memory, check_unpacked
from roughcut.files.options import option

_UNPACKED_AT_ONCE = 2**27


def read_bytes(source: str | os.PathLike[str]) -> bytes:
    try:
        data = sys.stdin.buffer.read() if source == "-" else _read_file(Path(source).expanduser())
        return _unpack(data) if data.startswith(b"\x1f\x8b") else data
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise RoughcutError(f"The gzip file is damaged or cut short ({error}).") from error
    except OSError as error:
        raise RoughcutError(f"{error.strerror or error}.") from error


def _read_file(path: Path) -> bytes:
    if path.is_dir() or (not path.exists() and "*" in str(path)):
        raise RoughcutError(
            "This is a folder or a pattern. To read many files as one table, add --scheduler local."
        )
    check_memory(3 * path.stat().st_size)  # The bytes, the parser's copy of them, and the table.
    return path.read_bytes()


def _unpack(data: bytes) -> bytes:
    with gzip.open(io.BytesIO(data)) as stream:
        start = stream.read(_UNPACKED_AT_ONCE)
        # The rest is measured before it is kept, so that a refusal needs little memory.
        while stream.read(2**22):
            check_unpacked(stream.tell())
        check_unpacked(stream.tell())
        return start if stream.tell() == len(start) else gzip.decompress(data)


def to_utf8(data: bytes, encoding: str | None) -> tuple[bytes, str]:
    """The text as UTF-8 with Unix line ends, and the name of the encoding that it had."""
    if encoding is None and data.isascii() and b"\0" not in data:
        encoding = "UTF-8"  # There is nothing to decode.
    else:
        encoding = encoding or _detected(data)
        try:
            data = data.decode(encoding or "UTF-8").encode().removeprefix(codecs.BOM_UTF8)
        except (LookupError, ValueError) as error:
            raise RoughcutError(
                f"It cannot be read as text ({error}). If it is text, give its {option('encoding')}."
            ) from error
    if b"\0" in data:
        line = data.count(b"\n", 0, data.index(b"\0")) + 1
        raise RoughcutError(
            f"There is a NUL character on line {line}, so the file is damaged or is not text. "
            f"If it is text, give its {option('encoding')}."
        )
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data.removesuffix(b"\x1a"), (encoding or "UTF-8").replace("utf", "UTF")


def _detected(data: bytes) -> str | None:
    import chardet

    era = chardet.EncodingEra.MODERN_WEB
    return chardet.detect(data, encoding_era=era, max_bytes=len(data), prefer_superset=True)["encoding"]


def first_word_outside_ascii(utf8: bytes) -> str:
    """A word by which a reader can tell whether the encoding was the right one."""
    if found := re.search(rb"[\x80-\xff][A-Za-z\x80-\xff]{0,60}", utf8):
        before = re.split(rb"[^A-Za-z]", utf8[max(0, found.start() - 20) : found.start()])[-1]
        return (before + found[0]).decode(errors="ignore")
    return ""
