"""polars' threads do not survive a fork, and the child would wait for them for ever."""

import os
import sys
from functools import cache
from pathlib import Path

import polars as pl

from roughcut.errors import RoughcutError

_THREADS = Path("/proc/self/task")  # Linux has it, and only there do Python's pools fork by default.
_IMPORTED_IN = os.getpid()


def refuse_broken_fork() -> None:
    if _is_broken(os.getpid()):
        raise RoughcutError(
            "This process was forked after its parent had used polars, which would now hang. Start the "
            'workers with "spawn": multiprocessing.get_context("spawn").Pool().'
        )


@cache
def _is_broken(process: int) -> bool:
    pools = sys.modules.get("multiprocessing")
    in_pool = pools and pools.parent_process() and pools.get_start_method(allow_none=True) == "fork"
    if not (in_pool or process != _IMPORTED_IN) or not _THREADS.is_dir():
        return False
    before = set(_THREADS.iterdir())
    pl.thread_pool_size()  # This starts polars' threads, unless it believes that they are running.
    names = ((thread / "comm").read_text() for thread in before)
    return set(_THREADS.iterdir()) == before and not any(name.startswith("polars-") for name in names)
