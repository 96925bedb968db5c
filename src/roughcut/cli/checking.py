"""`roughcut check`."""

from typing import Annotated

import typer

import roughcut as rc
from roughcut.cli.app import command, note
from roughcut.cli.options import AsJson, File, Model, ReadFlags, option


@command
def check(
    model: Model,
    file: File,
    reading: ReadFlags,
    target: Annotated[str | None, option("COL", "The file's target, if it has another name there.")] = None,
    fail_above: Annotated[
        float | None,
        option("PSI", "Exit with status 1 if a column's stability index is above this, such as 0.25."),
    ] = None,
    report: Annotated[str | None, option("OUT.html", "Write the check as one page.")] = None,
    as_json: AsJson = False,
) -> None:
    """Say how new rows differ from the old, and how the model does on them."""
    from roughcut.cli import files
    from roughcut.cli.running import watched
    from roughcut.monitoring.checking import check_options
    from roughcut.results.writing import WEB_PAGE

    reading.refuse_scheduler("check")
    if fail_above is not None and not fail_above >= 0:
        raise rc.RoughcutError(f"--fail-above takes a stability index of 0 or more, not {fail_above}.")
    files.check_report(report, file, model)

    def checked() -> rc.Check:
        result = rc.load(model)
        options = check_options(result.parts.answer, target)
        return result.check(
            files.read(file, reading, result.options, result.ladders, None, **options), target
        )

    found = watched(checked)
    if report:
        from roughcut.report.check_page import as_html

        WEB_PAGE.write(report, as_html(found).encode())
        note(f"Wrote the report to {report}.")
    if as_json:
        files.print_json(found.to_dict())
    else:
        files.show(found)
    if fail_above is not None and found.psi > fail_above:
        note(f"A stability index of {found.psi:.2f} is above {fail_above:g}.")
        raise typer.Exit(1)
