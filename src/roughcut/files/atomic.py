"""Replace a file in one step, so that a save that fails or is killed leaves the old file whole."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from roughcut.errors import RoughcutError
from roughcut.files.paths import resolved


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Give a temporary path to write to, which takes the place of `path` if the block ends well."""
    try:
        given = Path(path).expanduser()
        if given.is_dir():
            raise RoughcutError(f"Cannot write {path}: it is a folder.")
        if given.exists() and not given.is_file():
            yield given  # A pipe or a device must be written to, never replaced.
            return
        destination = resolved(given)  # A link keeps pointing at the new contents.
        temporary = _beside(destination)
        replaces = destination.exists()
        temporary.touch(mode=0o600 if replaces else 0o666, exist_ok=False)
        try:
            yield temporary
            with temporary.open("rb+") as written:
                os.fsync(written.fileno())
            if replaces:
                shutil.copymode(destination, temporary)
            temporary.replace(destination)
        finally:
            with suppress(OSError):
                temporary.unlink()
    except OSError as error:
        raise RoughcutError(f"Cannot write {path}: {error.strerror or error}.") from error


@contextmanager
def atomic_folder(path: str | os.PathLike[str]) -> Iterator[Path]:
    """The same for a folder that does not exist yet."""
    destination = resolved(path)
    temporary = _beside(destination)
    try:
        temporary.mkdir()
        yield temporary
        temporary.rename(destination)
    except OSError as error:
        raise RoughcutError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        shutil.rmtree(temporary, ignore_errors=True)


def _beside(destination: Path) -> Path:
    return destination.with_name(f".{destination.name[:40]}.{os.urandom(6).hex()}.tmp")
