"""`roughcut reduce` and `roughcut update`."""

from typing import Annotated

import roughcut as rc
from roughcut.cli.app import command
from roughcut.cli.options import (
    Encoding,
    File,
    Measure,
    Model,
    ReadFlags,
    Relating,
    Relaxing,
    Saving,
    flag,
    option,
)

MaxColumns = Annotated[int | None, option("N", "Keep at most this many columns.")]


@command
def reduce(
    file: File,
    *,
    max_columns: MaxColumns = None,
    measure: Measure,
    relating: Relating,
    relaxing: Relaxing,
    saving: Saving,
    encoding: Encoding,
    reading: ReadFlags,
) -> None:
    """Find the fewest columns, cuts and groups that lose nothing on this table."""
    from roughcut.cli import files

    def search() -> rc.Result:
        table, keywords = files.read_for_analysis(file, reading, encoding)
        return rc.reduce(
            table,
            max_columns=max_columns,
            **keywords,
            **measure.keywords(),
            **relating.keywords(),
            **relaxing.keywords(),
        )

    files.deliver(search, saving, file, encoding)


@command
def update(
    model: Model,
    file: File,
    *,
    saving: Saving,
    max_columns: MaxColumns = None,
    measure: Measure,
    relaxing: Relaxing,
    encoding: Encoding,
    reading: ReadFlags,
    relearn: Annotated[
        bool, flag("--relearn", "Place the cuts anew, in place of starting from the old ones.")
    ] = False,
) -> None:
    """Bring a model up to date with the table as it is now.

    FILE is the whole table. Options that are not given are taken from the model, which is written only where
    --save says.
    """
    from roughcut.cli import files

    def search() -> rc.Result:
        start = rc.load(model)
        table, keywords = files.read_for_analysis(file, reading, encoding, start)
        return rc.reduce(
            table,
            start=start,
            relearn=relearn,
            max_columns=max_columns,
            **keywords,
            **measure.keywords(),
            **relaxing.keywords(),
        )

    files.deliver(search, saving, file, encoding)
