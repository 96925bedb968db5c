"""`roughcut compile`."""

from roughcut.cli.app import command, note


@command
def compile() -> None:
    """Compile the usual kernels now, so that first jobs do not wait for them."""
    from roughcut.api.tour import take_tour
    from roughcut.cli.first_run import first_run
    from roughcut.cli.running import watched

    first_run.tell("Compiling the usual kernels.")
    watched(take_tour)
    note("Done. An unusual table can still need one more.")
