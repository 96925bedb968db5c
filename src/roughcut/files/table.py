"""What reading a file gives."""

from typing import Any

import polars as pl


class FileTable(pl.DataFrame):
    """A polars frame that also carries what its file declared, and how the file was read."""

    target: str | None = None
    ignored: tuple[str, ...] = ()
    description: str = ""
    notes: tuple[str, ...] = ()

    def __reduce__(self) -> tuple[Any, ...]:
        # polars pickles the columns alone.
        return _restore, (pl.DataFrame(self), self.target, self.ignored, self.description, self.notes)


def _restore(frame: pl.DataFrame, *carried: Any) -> FileTable:
    table = FileTable(frame)
    table.target, table.ignored, table.description, table.notes = carried
    return table
