"""`roughcut compile`."""

from roughcut.cli.app import command, note


@command
def compile() -> None:
    """Compile the code of the usual jobs now, so that their first runs do not wait."""
    from roughcut.api.tour import take_tour
    from roughcut.cli.first_run import first_run
    from roughcut.cli.running import watched

    first_run.tell("Compiling the code of the usual jobs.")
    watched(take_tour)
    note("Done. An unusual table can still need a little more.")
