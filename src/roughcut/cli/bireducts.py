"""`roughcut bireducts`."""

from dataclasses import dataclass
from typing import Annotated

import roughcut as rc
from roughcut.cli.app import command
from roughcut.cli.options import AsJson, Encoding, File, Keywords, ReadFlags, option


@dataclass
class Drawing(Keywords):
    """How the ensemble is drawn."""

    count: Annotated[int | None, option("N", "The number of bireducts [default: 100].")] = None
    seed: Annotated[int | None, option("N", "The same seed gives the same ensemble [default: 0].")] = None
    tolerance: Annotated[
        float | None, option("T", "The share of what all columns gain that each may lose [default: 0.05].")
    ] = None
    candidates: Annotated[
        int | None, option("N", "The random columns that each step chooses among [default: a third].")
    ] = None


@command
def bireducts(
    file: File, drawing: Drawing, encoding: Encoding, reading: ReadFlags, as_json: AsJson = False
) -> None:
    """Show how often each column is in a random ensemble of near-reducts.

    A bireduct is some columns with the rows that they decide: no column can go, and no row can be added.
    --json lists them all.
    """
    from roughcut.cli import files
    from roughcut.cli.running import watched

    reading.refuse_scheduler("bireducts")

    def search() -> rc.Bireducts:
        table, keywords = files.read_for_analysis(file, reading, encoding)
        return rc.bireducts(table, **keywords, **drawing.keywords())

    found = watched(search)
    if as_json:
        files.print_json(found.to_dict())
    else:
        files.show(found)
