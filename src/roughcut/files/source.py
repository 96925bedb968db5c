"""From a path to bytes, and from bytes to UTF-8."""

import codecs
import gzip
import io
import os
import re
import sys
import zlib
from itertools import islice
from pathlib import Path

from roughcut.errors import RoughcutError
from roughcut.files.limits import check_memory, check_unpacked
from roughcut.files.options import option

# Left to choose among all that it knows, the library takes a short Western file for Hebrew or Big5.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "gb18030")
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
        import chardet

        encoding = encoding or chardet.detect(_telling_part(data), include_encodings=_ENCODINGS)["encoding"]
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


def _telling_part(data: bytes) -> bytes:
    """The words outside ASCII: in a table they may be few and far down, and digits would drown them."""
    if b"\0" in data:
        return data  # In UTF-16 every character tells.
    lines = b"".join(islice((line for line in io.BytesIO(data) if not line.isascii()), 200))
    words = dict.fromkeys(re.findall(rb"[0-9@-~\x80-\xff]+", lines))
    return b" ".join(word for word in words if not word.isascii()) + b" "
