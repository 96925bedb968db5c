"""`roughcut compile`."""

from roughcut.cli.app import command, note


@command
def compile() -> None:
    """Compile the usual kernels now, so that first jobs do not wait for them."""
    from roughcut.api.tour import take_tour
    from roughcut.cli.running import watched

    note("Compiling the usual kernels.")
    watched(take_tour, compile_notice=False)
    note("Done. An unusual table can still need one more.")
