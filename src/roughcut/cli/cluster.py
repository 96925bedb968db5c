"""`--scheduler`: a Dask client for the length of one command."""

import os
from contextlib import ExitStack
from importlib.util import find_spec
from typing import Any

from roughcut import progress
from roughcut.errors import RoughcutError

_SECONDS_TO_CONNECT = 5
_ENVIRONMENT = "distributed.nanny.pre-spawn-environ"

# Closed when the command ends, however it ends.
opened = ExitStack()


def local_cluster(workers: int, **options: Any) -> Any:
    import dask
    from distributed import LocalCluster

    # Dask has glibc return all freed memory at once, so that a third of the time goes to page faults.
    allocation = {"MALLOC_TRIM_THRESHOLD_": 1 << 26, "MALLOC_MMAP_THRESHOLD_": 1 << 25}
    # Arrow's own allocator keeps hundreds of megabytes that Dask can neither use nor spill.
    environment = dask.config.get(_ENVIRONMENT) | allocation | {"ARROW_DEFAULT_MEMORY_POOL": "system"}
    # Even with no dashboard a scheduler serves status pages, by default on a port that may be taken.
    private = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "scheduler_kwargs": {"dashboard": False},
    }
    # A shuffle's buffers count against a worker's memory, and by default may take a gigabyte.
    buffers = {"distributed.p2p.comm.buffer": "64 MiB", "distributed.p2p.storage.buffer": "32 MiB"}
    with dask.config.set({_ENVIRONMENT: environment, **buffers}):
        return LocalCluster(
            n_workers=workers, threads_per_worker=1, silence_logs="ERROR", **private, **options
        )


def connect(scheduler: str, threads: int | None = None) -> None:
    if not (find_spec("distributed") and find_spec("pandas") and find_spec("pyarrow")):
        raise RoughcutError(
            '--scheduler needs Dask. Install roughcut[dask]; in a clone: pip install ".[dask]"'
        )
    from distributed import Client

    progress.report("Starting Dask")
    if scheduler == "local":
        scheduler = opened.enter_context(local_cluster(threads or os.cpu_count() or 1))
    try:
        client = opened.enter_context(Client(scheduler, timeout=_SECONDS_TO_CONNECT))
    except (OSError, ValueError, TypeError) as error:
        raise RoughcutError(f"No Dask scheduler answers at {scheduler!r}: {error}") from None
    if not client.nthreads():
        progress.report("Waiting for a worker")
        client.wait_for_workers(1)
