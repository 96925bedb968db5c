"""`roughcut apply`."""

from typing import Annotated, Any

import roughcut as rc
from roughcut.cli.app import command
from roughcut.cli.options import File, Model, Reading, option

Out = Annotated[
    str,
    option("OUT", "A .csv, .tsv, .parquet or .xlsx file [default: CSV on standard output].", "--out", "-o"),
]


@command
def apply(
    model: Model,
    file: File,
    reading: Reading,
    out: Out = "-",
    output: Annotated[
        str, option("labels|codes|values", "How the kept columns are written [default: labels].")
    ] = "labels",
) -> None:
    """Write a table's kept columns, at their scales."""
    from roughcut.cli import files
    from roughcut.cli.running import watched
    from roughcut.results.applying import file_options
    from roughcut.tables.files import write_table

    def transformed() -> Any:
        result = rc.load(model)
        if not result.columns:
            raise rc.RoughcutError("The model keeps no column, so there is nothing to write.")
        table = files.read(file, reading, result.options, result.ladders, **file_options(result))
        return result.transform(table, output)  # type: ignore[arg-type]

    files.check_output(out, file, model)
    write_table(watched(transformed), out)
