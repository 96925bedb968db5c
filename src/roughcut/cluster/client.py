"""`--scheduler`: a Dask client for the length of one command."""

import os
import signal
import warnings
from contextlib import ExitStack
from importlib.util import find_spec
from multiprocessing import resource_tracker
from typing import Any

from roughcut import progress
from roughcut.errors import RoughcutError

_SECONDS_TO_CONNECT = 5

# Closed when the command ends, however it ends.
opened = ExitStack()


def local_cluster(workers: int, **options: Any) -> Any:
    from distributed import LocalCluster

    # Even with no dashboard a scheduler serves status pages, by default on a port that may be taken.
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs="CRITICAL",  # Errors reach the client, and workers that close log harmless ones.
        **options,
    )


def _shield_from_ctrl_c() -> None:
    """Processes started from this thread do not get the signal, for which each would print a traceback."""
    if os.name == "posix":
        resource_tracker.ensure_running()  # Starting it later would lift the mask.
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})


def connect(scheduler: str, threads: int | None = None) -> None:
    if not (find_spec("distributed") and find_spec("pandas") and find_spec("pyarrow")):
        raise RoughcutError(
            '--scheduler needs Dask. Install roughcut[dask]; in a clone: pip install ".[dask]"'
        )
    from distributed import Client

    progress.report("Starting Dask")
    if scheduler == "local":
        _shield_from_ctrl_c()
        scheduler = opened.enter_context(local_cluster(threads or os.cpu_count() or 1))
    try:
        client = Client(scheduler, timeout=_SECONDS_TO_CONNECT)
    except (OSError, ValueError, TypeError) as error:
        raise RoughcutError(f"No Dask scheduler answers at {scheduler!r}: {error}") from None
    opened.callback(client.close)  # Not as a context, which only the thread that entered it can leave.
    if client.cluster:  # Its workers share this terminal, and their warnings reach the client anyway.
        client.run(warnings.simplefilter, "ignore")
    if not client.nthreads():
        progress.report("Waiting for a worker")
        client.wait_for_workers(1)
