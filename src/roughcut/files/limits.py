"""The sizes past which a file is refused, before it can exhaust memory."""

import os
from pathlib import Path

from roughcut.errors import RoughcutError

MAX_COLUMNS = 250_000
MAX_CELL_LENGTH = 131_072  # That of the csv module, whose setting is global and so not ours to raise.
MAX_UNPACKED_BYTES = 2 * 2**30
MAX_EXPANDED_CELLS = 200_000_000


def check_shape(rows: int, columns: int, stored_cells: int = 0) -> None:
    """Refuse too many columns, and a small file that stands for a huge, nearly empty table."""
    if columns > MAX_COLUMNS:
        raise RoughcutError(f"There are {columns:,} columns, and the limit is {MAX_COLUMNS:,}.")
    if rows * columns > max(MAX_EXPANDED_CELLS, stored_cells):
        raise RoughcutError(
            f"The table spans {rows:,} rows and {columns:,} columns, and the limit for a sheet or a sparse "
            f"file is {MAX_EXPANDED_CELLS:,} cells."
        )


def check_unpacked(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise RoughcutError(
            f"It unpacks to more than the limit of {MAX_UNPACKED_BYTES / 2**30:g} GiB. "
            "Save it as plain CSV or Parquet."
        )


def check_memory(needed: int) -> None:
    """Refuse a table that is certain not to fit."""
    if needed > 2**28 and needed > (available := memory_size()):
        raise RoughcutError(
            f"It needs at least {needed / 1e9:,.1f} GB of memory, and there are {available / 1e9:,.1f} GB. "
            "Use --scheduler local, or a Dask frame in Python, to work through it in pieces."
        )


def memory_size() -> float:
    """The machine's memory, or what its container or this process may use."""
    if os.name != "posix":
        return float("inf")  # Windows pages to disk, and says so itself when that runs out.
    import resource

    sizes = [
        os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"),
        resource.getrlimit(resource.RLIMIT_AS)[0],
    ]
    container = Path("/sys/fs/cgroup/memory.max")
    if container.exists() and (limit := container.read_text().strip()).isdecimal():
        sizes.append(int(limit))
    return min(size for size in sizes if size > 0)


def cell_too_long(place: str) -> RoughcutError:
    return RoughcutError(
        f"A cell on {place} is longer than the limit of {MAX_CELL_LENGTH:,} characters. Is a quote left open?"
    )
