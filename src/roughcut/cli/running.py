"""A long job under a terminal: a progress bar, a word while kernels compile, and a prompt Ctrl-C."""

import os
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextvars import copy_context
from typing import Any, TypeVar

from numba.core import event

from roughcut import progress
from roughcut.cli.app import note
from roughcut.cli.first_run import first_run
from roughcut.cluster import client as cluster

T = TypeVar("T")

_PATIENCE = 1.0  # Seconds before the bar appears.


class _Bar:
    def __init__(self) -> None:
        self.stage: tuple[str, float | None] = "Working", None
        self._started = time.monotonic()
        self._display: Any = None

    def listen(self, stage: str, share_done: float | None) -> None:
        self.stage = stage, share_done

    def refresh(self) -> None:
        if not sys.stderr.isatty() or time.monotonic() - self._started < _PATIENCE:
            return
        if self._display is None:
            from rich.console import Console
            from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

            columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
            self._display = Progress(
                *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
            )
            self._display.add_task("")
            self._display.start()
        task = self._display.tasks[0]
        task.description, task.completed = self.stage[0], self.stage[1] or 0
        task.total = None if self.stage[1] is None else 1

    def close(self) -> None:
        if self._display:
            self._display.stop()


def watched(job: Callable[[], T]) -> T:
    """Run a job that writes no file. It runs in a thread, because compiled code does not see Ctrl-C."""
    bar, outcome = _Bar(), Future[T]()

    def work() -> None:
        try:
            with progress.listening(bar.listen), event.install_listener("numba:compile", first_run):
                outcome.set_result(job())
        except BaseException as error:
            outcome.set_exception(error)

    try:
        threading.Thread(target=copy_context().run, args=[work], daemon=True).start()
        while not wait([outcome], timeout=0.1).done:
            bar.refresh()
    except KeyboardInterrupt:
        bar.close()
        sys.stdout.flush()
        note("Interrupted.")
        cluster.opened.close()
        os._exit(130)  # A normal exit would wait for the threads.
    bar.close()
    return outcome.result()
