"""Numba's cache on disk, made safe against upgrades and full disks.

Numba watches only a kernel's own file, though it compiles in the constants and helpers that the kernel
imports, and pip leaves the cache in place. Numba has no public way to add to a kernel's key.
"""

import hashlib
import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile

_FOLDER = Path(__file__).parents[1]
_IMPORT = re.compile(rb"^from (roughcut[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


@cache
def _source(module: str) -> bytes:
    """Empty for a name that is no module's, such as a function's."""
    file = _FOLDER / f"{module.replace('.', '/')}.py"
    return file.read_bytes() if file.is_file() else b""


@cache
def source_digest(module: str) -> bytes:
    """Of a module and of all in this package that it imports. They form no circle."""
    digest = hashlib.sha256(_source(module))
    for home, names in _IMPORT.findall(_source(module)):
        is_package = not _source(home.decode())
        for imported in (
            [b"%b.%b" % (home, name) for name in re.findall(rb"\w+", names)] if is_package else [home]
        ):
            digest.update(source_digest(imported.decode()))
    return digest.digest()


class _SignedFiles(IndexDataCacheFile):
    """Each kernel's file holds its own key.

    Numba numbers these files, and lists one in the index before it writes it. So after a kill, or two
    processes that save at once, the index can point to another kernel's code.
    """

    def save(self, key: Any, data: Any) -> None:
        super().save(key, (key, data))

    def load(self, key: Any) -> Any:
        stored = super().load(key)
        return stored[1] if stored and stored[0] == key else None


class KernelCache(FunctionCache):
    def __init__(self, function: Any) -> None:
        super().__init__(function)
        self._module = function.__module__
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _SignedFiles(self.cache_path, self._impl.filename_base, stamp)

    def _index_key(self, *arguments: Any) -> tuple[Any, ...]:
        return (*super()._index_key(*arguments), source_digest(self._module))

    def load_overload(self, *arguments: Any) -> Any:
        with suppress(Exception):  # Whatever is wrong with the files, compiling again mends it.
            return super().load_overload(*arguments)
        with suppress(OSError):
            self.flush()  # Or an index that cannot be read would never be written again.
        return None

    def save_overload(self, *arguments: Any) -> None:
        with suppress(Exception):
            super().save_overload(*arguments)
