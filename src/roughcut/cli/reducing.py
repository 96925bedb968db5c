"""`roughcut reduce` and `roughcut update`."""

from typing import Annotated

import roughcut as rc
from roughcut.cli.app import command
from roughcut.cli.options import Encoding, File, Measure, Model, Reading, Relating, Relaxing, Saving, flag


@command
def reduce(
    file: File,
    measure: Measure,
    relating: Relating,
    relaxing: Relaxing,
    saving: Saving,
    encoding: Encoding,
    reading: Reading,
) -> None:
    """Find the fewest, coarsest columns that lose nothing on this table."""
    from roughcut.cli import files

    def search() -> rc.Result:
        table, keywords = files.read_for_analysis(file, reading, encoding)
        return rc.reduce(
            table, **keywords, **measure.keywords(), **relating.keywords(), **relaxing.keywords()
        )

    files.deliver(search, saving, file, encoding)


@command
def update(
    model: Model,
    file: File,
    saving: Saving,
    measure: Measure,
    relaxing: Relaxing,
    encoding: Encoding,
    reading: Reading,
    relearn: Annotated[bool, flag("--relearn", "Learn the kept columns' cuts again.")] = False,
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
            table, start=start, relearn=relearn, **keywords, **measure.keywords(), **relaxing.keywords()
        )

    files.deliver(search, saving, file, encoding)
